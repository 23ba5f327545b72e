// From what a network wrote to what a user gets.
#include <fmt/format.h>

#include <cmath>

#include "datasets/src/tokens/lexicon/lexicon_table.h"

namespace heed::datasets {
namespace {

// A shorter number in an output may be the translation of a word.
constexpr std::size_t digits_of_a_long_number = 3;

bool is_tag(UChar32 character) {
  return character >= Lexicon::Table::first_tag &&
         character < Lexicon::Table::first_tag + Lexicon::Table::most_tags;
}

Index times_in(std::string_view part, std::string_view text) {
  Index uses = 0;
  for (auto at = text.find(part); at != text.npos; at = text.find(part, at + part.size())) ++uses;
  return uses;
}

// "-3" is not in "-35", nor ".5" in "7.5".
Index times_apart_from_digits(std::string_view part, std::string_view text) {
  const auto is_digit = [&](std::size_t at) {
    return at < text.size() && text[at] >= '0' && text[at] <= '9';
  };
  Index uses = 0;
  for (auto at = text.find(part); at != text.npos; at = text.find(part, at + part.size()))
    uses += is_digit(at - 1) || is_digit(at + part.size()) ? 0 : 1;
  return uses;
}

// A number counts with any separators, even spaces.
Index times_copied(std::string_view output, const CopiedWord& copy) {
  const bool has_prefix =
      !detail::digits_of(copy.text).empty() &&
      detail::letter_class(detail::character_at(copy.text, 0)) == detail::LetterClass::none;
  if (copy.is_placeholder) return times_in(copy.text, output);
  if (has_prefix) return times_apart_from_digits(copy.text, output);
  const std::string key = detail::word_key(copy.text);
  if (key.empty()) return 1;
  if (key.find_first_not_of("0123456789.,:-/") != key.npos || copy.is_unknown) {
    const bool is_measure = !copy.is_unknown && !detail::digits_of(key).empty();
    const auto bare = [&](std::string text) {  // "1.5 kg" repeats "1,5kg".
      std::erase_if(text, [&](char c) { return is_measure && (c == ' ' || c == '.' || c == ','); });
      return text;
    };
    return times_in(bare(key), bare(detail::word_key(output)));
  }
  const std::string wanted = detail::digits_of(key);
  const detail::TextSpans spans = detail::spans_of(output);
  Index uses = 0;
  for (auto first = spans.begin(); first != spans.end(); ++first) {
    std::string digits;
    for (auto span = first; span != spans.end() && digits.size() < wanted.size(); ++span) {
      const std::string more = detail::digits_of(span->written);
      if (more.empty() && (span->is_word || span == first)) break;
      digits += more;
    }
    uses += digits == wanted ? 1 : 0;
  }
  return uses;
}

// A span that has become empty takes one of the spaces around it along.
std::string read_text(const detail::TextSpans& spans) {
  std::string text;
  for (std::size_t i = 0; i < spans.size(); ++i) {
    if (spans[i].read != " " || !text.ends_with(' ') || !spans[i - 1].read.empty())
      text += spans[i].read;
  }
  return std::string(detail::trimmed(text));
}

// Gives each placeholder of the output as many uses as the source has. One that is lacking takes
// the place of one too many, or else of a stray tag. Returns those that found no place.
std::vector<const CopiedWord*> balance_placeholders(const Passage& passage,
                                                    detail::TextSpans& output,
                                                    std::vector<detail::TextSpan*>& stray_tags) {
  std::vector<const CopiedWord*> lacking;
  for (const CopiedWord& copy : passage.copies) {
    if (copy.is_placeholder) lacking.push_back(&copy);
  }
  auto next_stray = stray_tags.begin();
  for (detail::TextSpan& span : output) {
    if (!span.is_placeholder) continue;
    if (const auto copy = std::ranges::find(lacking, span.read, &CopiedWord::text);
        copy != lacking.end()) {
      lacking.erase(copy);
    } else if (span.read.find('$') == std::string::npos) {  // "%2$s" reorders on purpose.
      span.written = span.read = "";
      next_stray = stray_tags.insert(next_stray, &span) + 1;
    }
  }
  for (; !lacking.empty() && !stray_tags.empty(); lacking.erase(lacking.begin())) {
    stray_tags[0]->written = stray_tags[0]->read = lacking[0]->text;
    stray_tags[0]->is_placeholder = true;
    stray_tags.erase(stray_tags.begin());
  }
  return lacking;
}

// At the same share of the way through its words. Symbols that follow all words go last.
void insert_copy(detail::TextSpans& output, const CopiedWord& copy) {
  std::vector<Index> starts;
  for (Index i = 0; i < std::ssize(output); ++i) {
    if (detail::letter_class(output[i].first) == detail::LetterClass::unspaced ||
        (!output[i].is_space() && (i == 0 || output[i - 1].is_space())))
      starts.push_back(i);
  }
  const auto word = std::lround(copy.place * static_cast<double>(starts.size()));
  if (word < std::ssize(starts)) {
    std::string& read = output[starts[word]].read;
    read.insert(read.size() - output[starts[word]].written.size(), copy.text + ' ');
  } else {
    output.push_back({"", "", (output.empty() ? "" : " ") + copy.text, ' ', false});
  }
}

}  // namespace

std::string Lexicon::restored(const Passage& passage, std::string_view output) const {
  detail::TextSpans spans = table_->spans_of(output);
  std::string source_digits = " ";
  for (const detail::TextSpan& span :
       with_whole_groups(detail::spans_of(passage.text), table_->regroups))
    source_digits += span.is_word ? detail::digits_of(span.written) + ' ' : "";
  // Where the network meant to copy: a tag that stands for nothing, a long number that is not in
  // the source, or the stand-in.
  std::vector<detail::TextSpan*> stray_tags, stray_numbers;
  const auto has_stand_in = [&](const CopiedWord& copy) {
    return copy.is_unknown || (copy.is_placeholder && table_->placeholders.empty());
  };
  for (detail::TextSpan& span : spans) {
    const std::string digits = detail::digits_of(span.written);
    if (span.is_placeholder) continue;
    if (is_tag(span.first)) {
      const auto copy = std::ranges::find(passage.copies, span.written, &CopiedWord::tag);
      span.written = span.read = copy == passage.copies.end() ? "" : copy->text;
      span.is_placeholder = copy != passage.copies.end() && copy->is_placeholder;
      if (span.read.empty()) stray_tags.push_back(&span);
    } else if (digits.size() >= digits_of_a_long_number &&
               source_digits.find(' ' + digits + ' ') == digits.npos) {
      stray_numbers.push_back(&span);
    } else if (span.written == table_->as_copied(table_->stand_in) &&
               std::ranges::any_of(passage.copies, has_stand_in)) {
      stray_tags.push_back(&span);
    }
  }

  std::vector<const CopiedWord*> unplaced = balance_placeholders(passage, spans, stray_tags);
  std::erase_if(unplaced, [](const CopiedWord* copy) { return !copy->is_unknown; });
  const std::string written = read_text(spans);
  for (const CopiedWord& copy : passage.copies) {
    if (!copy.is_expected || copy.is_placeholder) continue;
    const bool was_withheld = copy.is_unknown && copy.tag.empty();
    if (!was_withheld && times_copied(written, copy) > 0) continue;
    const bool is_long = detail::digits_of(copy.text).size() >= digits_of_a_long_number;
    auto& strays = is_long && !stray_numbers.empty() ? stray_numbers : stray_tags;
    if (!strays.empty() && (is_long || !was_withheld)) {
      strays[0]->written = strays[0]->read = copy.text;
      strays.erase(strays.begin());
    } else if (copy.is_unknown || passage.text.empty()) {
      unplaced.push_back(&copy);
    }
  }
  for (detail::TextSpan& span : spans) {
    if (passage.wants_capitals && !span.is_placeholder)
      span.written = span.read = with_casing(span.read, detail::Casing::upper);
  }
  std::ranges::sort(unplaced);
  for (const CopiedWord* copy : unplaced) insert_copy(spans, *copy);
  return passage.before + read_text(spans) + passage.after;
}

std::string Lexicon::with_visible_tags(std::string_view text) {
  std::string visible;
  for (Index begin = 0, end = 0; begin < std::ssize(text); begin = end) {
    const UChar32 character = detail::next_character(text, end);
    visible += is_tag(character) ? fmt::format("<copy{}>", character - Table::first_tag + 1)
                                 : std::string(text.substr(begin, end - begin));
  }
  return visible;
}

std::vector<std::string> Lexicon::unknown(const Passage& passage, std::string_view output) {
  std::vector<std::string> words;
  for (const CopiedWord& copy : passage.copies) {
    if (copy.is_unknown || (copy.is_new && times_copied(output, copy) == 0))
      words.push_back(copy.text);
  }
  return words;
}

std::vector<std::string> Lexicon::missing(const Passage& passage, std::string_view output) {
  std::vector<std::string> words;
  std::map<std::string_view, Index> wanted;
  for (const CopiedWord& copy : passage.copies) {
    if (!copy.is_expected) continue;
    // A pronoun may stand for a name that recurs.
    const bool counts = copy.is_placeholder || !detail::digits_of(copy.text).empty();
    if ((counts ? ++wanted[copy.text] : 1) > times_copied(output, copy)) words.push_back(copy.text);
  }
  return words;
}

}  // namespace heed::datasets
