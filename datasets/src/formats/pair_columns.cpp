#include "datasets/src/formats/pair_columns.h"

#include <algorithm>

#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

// The columns that could hold each text.
struct PairCandidates {
  std::vector<Index> text, pair;

  bool is_clear() const { return text.size() == 1 && pair.size() == 1 && text != pair; }
};

// For one text of a pair, where `other` are the candidates for the other text.
std::vector<Index> unrequested_side(std::vector<std::string> names, const ColumnRole& role,
                                    const std::string& preferred, const std::vector<Index>& other) {
  constexpr std::size_t longest_name = 100;
  std::string other_key;
  if (other.size() == 1) other_key = name_key(std::exchange(names[other[0]], ""));
  // A number would match any table.
  if (!preferred.empty() && !whole_number(trimmed(preferred))) {
    if (auto found = candidate_columns(names, role, preferred); !found.empty()) return found;
  }
  for (Index column = 0; column < std::ssize(names) && !other_key.empty(); ++column) {
    if (names[column].size() > longest_name) continue;
    const std::string key = name_key(names[column]);
    if (are_twin_keys(key, other_key) || are_twin_keys(other_key, key)) return {column};
  }
  return candidate_columns(names, role, "");
}

PairCandidates pair_candidates(std::vector<std::string> names, const ColumnRequest& request,
                               const PreferredPair& preferred, const std::vector<Index>& labels) {
  const std::string& second = request.pair.value();
  PairCandidates found;
  if (!request.text.empty()) found.text = candidate_columns(names, first_text_role, request.text);
  if (!second.empty()) found.pair = candidate_columns(names, second_text_role, second);
  for (const Index label : labels) names[label].clear();
  if (second.empty()) {
    const std::vector<Index> likely_text =
        request.text.empty() ? unrequested_side(names, first_text_role, preferred.text, {})
                             : found.text;
    found.pair = unrequested_side(names, second_text_role, preferred.pair, likely_text);
  }
  if (!request.text.empty()) return found;
  found.text = unrequested_side(names, first_text_role, preferred.text, found.pair);
  if (!found.text.empty() || found.pair.size() != 1 || second.empty()) return found;
  // The only column that is left.
  for (Index column = 0; column < std::ssize(names); ++column) {
    if (column != found.pair[0] && !is_blank(names[column]) &&
        !is_one_of(name_key(names[column]), "id idx index pairid"))
      found.text.push_back(column);
  }
  if (found.text.size() > 1) found.text.clear();
  return found;
}

}  // namespace

bool are_twin_keys(const std::string& first, const std::string& second) {
  constexpr std::pair<std::string_view, std::string_view> endings[] = {
      {"1", "2"}, {"a", "b"}, {"left", "right"}, {"", "pair"}, {"", "2"}, {"", "b"}};
  constexpr std::string_view stems =
      "text sentence sent s question q query string phrase document doc sequence seq passage "
      "paragraph title utterance 文本 句子 问题";
  if (first == "premise") return second == "hypothesis";
  if (first == "1string") return second == "2string";
  return std::ranges::any_of(endings, [&](const auto& ending) {
    if (!first.ends_with(ending.first)) return false;
    const std::string stem = first.substr(0, first.size() - ending.first.size());
    return second == stem + std::string(ending.second) && is_one_of(stem, stems);
  });
}

std::optional<Columns> find_text_pair(const std::vector<std::string>& names,
                                      const ColumnRequest& request, const PreferredPair& preferred,
                                      const std::vector<Index>& labels) {
  const PairCandidates found = pair_candidates(names, request, preferred, labels);
  if (!found.is_clear()) return std::nullopt;
  return Columns{.text = found.text[0], .labels = labels, .pair = found.pair[0]};
}

Columns choose_text_pair(const std::vector<std::string>& names, const ColumnRequest& request,
                         const std::string& where, const PreferredPair& preferred,
                         const std::vector<Index>& labels) {
  const PairCandidates found = pair_candidates(names, request, preferred, labels);
  if (found.is_clear()) return {.text = found.text[0], .labels = labels, .pair = found.pair[0]};
  const std::string problem =
      found.pair.size() != 1 ? column_problem(names, found.pair, second_text_role, *request.pair)
      : found.text.size() != 1
          ? column_problem(names, found.text, first_text_role, request.text)
          : fmt::format("{} cannot be both texts of a pair; the columns are {}",
                        excerpt(column_title(names, found.text[0])), excerpts(names));
  throw ColumnError(
      "{}: {}; choose the two texts with `text_column` and `pair_column`, by name or number from 1 "
      "(without a header, give all columns as numbers)",
      where, problem);
}

}  // namespace heed::datasets::detail
