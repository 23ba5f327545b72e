// Finding the pieces that a text starts with.
#pragma once

#include <heed/core/dtype.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace heed::datasets::detail {

// A trie of bytes, laid out breadth first, so that a node's children are neighbours.
class PieceTrie {
 public:
  using Entry = std::pair<std::string_view, std::int32_t>;  // A piece and its id.
  static constexpr std::int32_t root = 0, none = -1;

  // Empty pieces are left out. Of equal ones, the highest id counts.
  explicit PieceTrie(std::vector<Entry> entries = {}) {
    std::erase_if(entries, [](const Entry& entry) { return entry.first.empty(); });
    std::sort(entries.begin(), entries.end());
    std::vector<std::pair<std::size_t, std::size_t>> level{{0, entries.size()}}, next_level;
    for (std::size_t depth = 0; !level.empty(); ++depth) {
      for (auto [first, last] : level) {  // The entries below one node.
        nodes_.push_back({static_cast<std::int32_t>(labels_.size()), none});
        for (; first < last && entries[first].first.size() == depth; ++first)
          nodes_.back().id = entries[first].second;
        while (first < last) {
          const std::size_t start = first;
          labels_ += entries[first].first[depth];
          while (first < last && entries[first].first[depth] == labels_.back()) ++first;
          next_level.emplace_back(start, first);
        }
      }
      level.swap(next_level);
      next_level.clear();
    }
    nodes_.push_back({static_cast<std::int32_t>(labels_.size()), none});
  }

  bool empty() const { return labels_.size() == 1; }
  // The node that `text` leads to from `node`. Either may be `none`.
  std::int32_t walk(std::string_view text, std::int32_t node = root) const {
    for (std::size_t at = 0; at < text.size() && node != none; ++at) node = child(node, text[at]);
    return node;
  }
  std::int32_t id_at(std::int32_t node) const { return node == none ? none : nodes_[node].id; }
  std::int32_t find(std::string_view piece) const { return id_at(walk(piece)); }

  // Calls visit(id, size) for each piece that goes on from `node` as `text` starts, shortest first.
  template <class Visit>
  void for_each_prefix(std::string_view text, std::int32_t node, const Visit& visit) const {
    for (Index size = 1; size <= std::ssize(text) && node != none; ++size) {
      node = child(node, text[size - 1]);
      if (id_at(node) != none) visit(nodes_[node].id, size);
    }
  }
  // The id and size of the last of those, or else `none` and 0.
  std::pair<std::int32_t, Index> longest_prefix(std::string_view text,
                                                std::int32_t node = root) const {
    std::pair<std::int32_t, Index> longest{none, 0};
    for_each_prefix(text, node, [&](std::int32_t id, Index size) { longest = {id, size}; });
    return longest;
  }

 private:
  struct Node {
    std::int32_t first_child, id;
  };

  std::int32_t child(std::int32_t node, char byte) const {
    const std::int32_t first = nodes_[node].first_child;
    const std::size_t found =
        std::string_view(labels_.data() + first, nodes_[node + 1].first_child - first).find(byte);
    return found == std::string_view::npos ? none : first + static_cast<std::int32_t>(found);
  }

  std::vector<Node> nodes_;   // And one more, which ends the last one's children.
  std::string labels_{'\0'};  // The byte that leads to each node.
};

}  // namespace heed::datasets::detail
