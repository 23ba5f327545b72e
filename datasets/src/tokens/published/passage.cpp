#include "datasets/src/tokens/published/passage.h"

#include <heed/core/error.h>

#include <algorithm>

namespace heed::datasets::detail {

std::pair<Index, Index> Passage::origin() const {
  Index first = offset, last = offset + size();
  for (const Rewriting* layer = whole; layer != nullptr; layer = layer->source_.whole) {
    first = layer->source_.offset + layer->source_position(first, false);
    last = std::max(first, layer->source_.offset + layer->source_position(last, true));
  }
  return {first, last};
}

void Rewriting::replace(Index count, std::string_view replacement) {
  const Index begin = std::ssize(text_), source_begin = done_;
  text_.append(replacement);
  done_ += count;
  const bool moves_nothing = count == std::ssize(replacement) &&
                             (count == 0 || (utf8_size(replacement[0]) == count &&
                                             utf8_size(source_.text[source_begin]) == count));
  if (!moves_nothing) add_edit(begin, source_begin);
}

void Rewriting::absorb(Index count) {
  const bool follows_edit = !edits_.empty() && edits_.back().source_end == done_;
  if (!follows_edit) {
    const Index previous = text_.empty() ? 0 : done_ - character_start(source_.text, done_ - 1);
    add_edit(std::ssize(text_) - previous, done_ - previous);
  }
  done_ += count;
  edits_.back().source_end = done_;
}

void Rewriting::add_edit(Index begin, Index source_begin) {
  const auto narrow = [](Index position) { return static_cast<std::uint32_t>(position); };
  if (std::max(std::ssize(text_), source_.size()) > INT32_MAX)
    throw Error("tokenizer: a text of more than 2 GB must be divided first");
  edits_.push_back({narrow(begin), narrow(std::ssize(text_)), narrow(source_begin), narrow(done_)});
}

Index Rewriting::source_position(Index position, bool is_end) const {
  const auto later = std::partition_point(edits_.begin(), edits_.end(), [&](const Edit& edit) {
    return is_end ? edit.begin < position : edit.begin <= position;
  });
  if (later == edits_.begin()) return position;
  const Edit& edit = later[-1];
  return position < edit.end ? edit.source_begin : edit.source_end + (position - edit.end);
}

}  // namespace heed::datasets::detail
