// Which words get a tag, and a training pair with its tags in place.
#include <deque>
#include <functional>
#include <utility>

#include "datasets/src/tokens/lexicon/lexicon_table.h"

namespace heed::datasets {

using detail::Casing, detail::TextSpan, detail::TextSpans;

std::string Lexicon::Table::tag_text(Index tag) {
  std::string text;
  detail::append_character(text, first_tag + static_cast<UChar32>(tag));
  return text;
}

TextSpans Lexicon::Table::spans_of(std::string_view text) const {
  const TextSpans spans = with_whole_groups(detail::spans_of(text, copies_placeholders), regroups);
  return regroups || swaps_separators || swaps_commas || swaps_points ? with_units_apart(spans)
                                                                      : spans;
}

bool Lexicon::Table::wants_tag(const TextSpan& span) const {
  if (!span.is_word) return span.is_placeholder;
  if (span.is_unknown) return !stand_in.empty();
  if (span.hides_prefix) return true;
  const Word* const word = find(span.read);
  return word == nullptr || word->is_tagged;
}

TextSpans Lexicon::Table::with_whole_numbers(const TextSpans& spans) const {
  TextSpans merged;
  for (std::size_t i = 0; i < spans.size(); ++i) {
    TextSpan span = spans[i];
    const std::size_t length = copies_numbers ? number_prefix_length(spans, i) : 0;
    const std::string prefix = written_text(std::span(spans).subspan(i - length, length));
    if (length > 0 && !number_prefixes.contains(prefix)) {
      merged.resize(merged.size() - length);
      span.cased = span.written = prefix + span.written;
      span.hides_prefix = true;
    }
    merged.push_back(std::move(span));
  }
  return merged;
}

TextSpans Lexicon::Table::with_whole_names(TextSpans spans) const {
  if (!copies_names) return spans;
  const auto is_name = [&](const TextSpan& span) {
    Index at = 0;
    return span.is_word && u_isupper(detail::next_character(span.cased, at)) && !has_digit(span) &&
           wants_tag(span) && (rare_casing == Casing::title || !span.may_start_sentence);
  };
  TextSpans merged;
  for (TextSpan& span : spans) {
    const auto follows = [&](std::string_view gap) { return merged.back().written == gap; };
    const bool follows_gap =
        merged.size() >= 2 && (merged.back().is_space() || follows("-") ||
                               ((follows("'") || follows("’")) && span.written.size() > 2));
    if (!follows_gap || !is_name(span) || !is_name(merged[merged.size() - 2])) {
      merged.push_back(std::move(span));
      continue;
    }
    const TextSpan gap = merged.back();
    merged.pop_back();
    TextSpan& name = merged.back();
    name.cased += gap.cased + span.cased;
    name.written += gap.written + span.written;
    name.read += (gap.is_unknown ? " " : gap.read) + span.read;
    name.is_unknown = name.is_unknown || span.is_unknown;
  }
  return merged;
}

std::vector<Index> Lexicon::Table::tags_of(const TextSpans& spans) const {
  std::vector<std::pair<int, std::size_t>> wanted;  // By priority, and then by position.
  for (std::size_t i = 0; i < spans.size() && tags > 0; ++i) {
    const TextSpan& span = spans[i];
    if (wants_tag(span))
      wanted.emplace_back(span.is_placeholder     ? -1
                          : has_digit(span)       ? 0
                          : span.is_unknown       ? 1
                          : u_isupper(span.first) ? 2
                                                  : 3,
                          i);
  }
  std::ranges::sort(wanted);
  std::set<std::string_view> chosen;
  for (auto one = wanted.begin(); one != wanted.end() && std::ssize(chosen) < tags; ++one)
    chosen.insert(spans[one->second].written);

  // A network seldom meets a tag twice, so a word that recurs gets another while there are spare
  // ones. Placeholders often recur, and keep theirs.
  std::map<std::string_view, Index> latest;
  std::vector<Index> all(spans.size(), -1);
  Index next = 0, spare = tags - std::ssize(chosen);
  for (std::size_t i = 0; i < spans.size(); ++i) {
    if (!chosen.contains(spans[i].written)) continue;
    const auto [tag, is_first] = latest.emplace(spans[i].written, next);
    if (is_first || (!spans[i].is_placeholder && spare-- > 0)) tag->second = next++;
    all[i] = tag->second;
  }
  return all;
}

std::string Lexicon::Table::with_tags(const TextSpans& spans,
                                      const std::vector<Index>& given) const {
  std::string text;
  for (std::size_t i = 0; i < spans.size(); ++i) {
    const TextSpan& span = spans[i];
    if (given[i] >= 0) text += tag_text(given[i]) + ' ';
    if (given[i] < 0 || !span.is_placeholder || std::ranges::count(placeholders, span.read) > 0) {
      text += span.read;
    } else if (!placeholders.empty()) {
      text += placeholders[0];
    } else {
      text += stand_in + (i + 1 < spans.size() && spans[i + 1].is_word ? " " : "");
    }
  }
  return text;
}

std::string Lexicon::Table::as_copied(const std::string& word) const {
  if (const auto plain = detail::ungrouped(word, source_groups); !plain.separator.empty()) {
    const bool is_code =
        keeps_spaced_codes && plain.had_spaces() && detail::last_separator(plain.number) == 0;
    return detail::grouped_by(as_copied(plain.number),
                              regroups && !is_code ? target_groups : plain.separator);
  }
  const char decimal = detail::sure_decimal_separator(word);
  const bool is_as_in_targets = decimal == ',' ? decimal_comma : decimal == '.' && decimal_point;
  const bool swaps =
      !is_as_in_targets &&
      (swaps_separators || (detail::last_separator(word) == ',' ? swaps_commas : swaps_points));
  const std::string copy = swaps ? detail::with_swapped_separators(word) : word;
  if (lowers_copies && detail::casing_of(copy) != Casing::lower)
    return with_casing(copy, Casing::lower);
  return detail::digits_of(copy).empty() ? recased_words(copy, name_casing, recases_capitals)
                                         : recased_words(copy, code_casing, true);
}

std::pair<std::string, std::string> Lexicon::Table::tagged(TextSpans source,
                                                           const TextSpans& target) const {
  source = with_whole_names(with_whole_numbers(source));
  const std::vector<Index> all = tags_of(source);
  // The tags of each word's uses. A name comes before its first part.
  std::map<std::string, std::deque<Index>, std::greater<>> copies;
  for (std::size_t i = 0; i < source.size(); ++i) {
    const std::string& word = source[i].written;
    if (all[i] >= 0) copies[source[i].is_placeholder ? word : as_copied(word)].push_back(all[i]);
  }
  std::string text;
  for (std::size_t begin = 0, end = 0; begin < target.size(); begin = end) {
    end = begin + 1;
    std::string part = target[begin].written;
    for (auto& [copy, its_tags] : copies) {
      std::string joined = target[begin].written;
      std::size_t next = begin + 1;
      while (next < target.size() && joined != copy && copy.starts_with(joined))
        joined += target[next++].written;
      if (joined != copy) continue;
      part = tag_text(its_tags.front());
      if (its_tags.size() > 1) its_tags.pop_front();
      end = next;
      break;
    }
    text += part;
  }
  return {with_tags(source, all), text};
}

Index Lexicon::tags() const { return table_->tags; }

PairDataset Lexicon::tagged(const PairDataset& pairs) const {
  PairDataset all{pairs.sources, pairs.targets};
  for (Index i = 0; i < pairs.size() && table_->tags > 0; ++i) {
    std::tie(all.sources[i], all.targets[i]) =
        table_->tagged(table_->spans_of(pairs.sources[i]), table_->spans_of(pairs.targets[i]));
  }
  return all;
}

}  // namespace heed::datasets
