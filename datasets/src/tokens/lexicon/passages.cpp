// From a user's text to what a network reads: sentences, case, characters and tags.
#include <heed/core/error.h>
#include <unicode/normalizer2.h>

#include <functional>
#include <optional>
#include <utility>

#include "datasets/src/tokens/lexicon/lexicon_table.h"

namespace heed::datasets {
namespace {

using detail::Casing, detail::TextSpan, detail::TextSpans;

// Invisible characters would split a word. They stay within an emoji or a foreign word.
std::string without_invisibles(std::string_view text, const Lexicon::Table& table) {
  if (!detail::is_utf8(text)) return std::string(text);  // For `spans_of` to refuse.
  std::string visible;
  UChar32 last = ' ';
  for (Index begin = 0, end = 0; begin < std::ssize(text); begin = end) {
    const UChar32 character = detail::next_character(text, end);
    if (!u_hasBinaryProperty(character, UCHAR_DEFAULT_IGNORABLE_CODE_POINT)) {
      last = character;
    } else if (!table.alphabet.contains(character) &&
               (last < 0x80 || table.alphabet.contains(last))) {
      continue;
    }
    visible += text.substr(begin, end - begin);
  }
  return visible;
}

// Truecasing. A line in capitals, Title Case or lower case says nothing of its words' own case,
// unless the training sources were written so too. In other lines, a capital may mark a name.
// Tells whether the line was in capitals that it has now lost.
bool recase(TextSpans& line, const Lexicon::Table& table) {
  const Casing whole = casing_of(line);
  const bool is_uniform = whole < Casing::mixed && !table.line_casings.contains(whole);
  if (!is_uniform && !table.is_text) return false;
  const auto usual_if_odd = [&](const TextSpan& span) -> const std::string* {
    const Lexicon::Table::Word* word = span.is_word ? table.find(span.written) : nullptr;
    if (word == nullptr) return nullptr;
    const Casing casing = detail::casing_of(span.written);
    const bool fits = (table.capitalises && span.may_start_sentence && casing == Casing::title) ||
                      std::ranges::any_of(word->spellings, [&](const std::string& spelling) {
                        return detail::casing_of(spelling) == casing;
                      });
    return fits ? nullptr : word->spellings.data();
  };
  const auto odd = std::ranges::count_if(
      line, [&](const TextSpan& span) { return usual_if_odd(span) != nullptr; });
  const bool is_headline =
      odd >= 2 && 4 * odd >= std::ranges::count(line, true, &TextSpan::is_word);

  bool is_first = true;
  for (TextSpan& span : line) {
    if (!span.is_word) continue;
    if (is_uniform) {
      if (const Lexicon::Table::Word* word = table.find(span.written)) {
        span.read = word->spellings[0];
      } else if (!has_digit(span)) {
        span.read = with_casing(span.written, table.rare_casing);
      }
    } else if (const std::string* usual = usual_if_odd(span)) {
      if (is_headline || detail::casing_of(span.written) != Casing::title) span.read = *usual;
    }
    span.cased = span.read;
    const bool starts = is_first || (span.may_start_sentence && span.read != span.written);
    if (table.capitalises && starts && detail::casing_of(span.read) == Casing::lower)
      span.read = detail::with_capital(span.read);
    is_first = false;
  }
  // A lone capital may as well start a word.
  return is_uniform && std::ranges::any_of(line, [](const TextSpan& span) {
           return span.is_word && !has_digit(span) &&
                  detail::casing_of(span.written) == Casing::upper;
         });
}

bool is_in_alphabet(std::string_view text, const Lexicon::Table& table) {
  for (Index end = 0; end < std::ssize(text);) {
    const UChar32 character = detail::next_character(text, end);
    if (!table.alphabet.contains(character) && !u_isUWhiteSpace(character)) return false;
  }
  return true;
}

// The nearest that the alphabet has to one character: in another case, folded, or without accents.
std::optional<std::string> nearest_spelling(const std::string& character,
                                            const Lexicon::Table& table) {
  if (is_in_alphabet(character, table)) return character;
  const std::string folded = detail::word_key(character);
  // Such as ½ and ², which as digits would change a number.
  if (folded.empty() || u_charType(detail::character_at(character, 0)) == U_OTHER_NUMBER)
    return std::nullopt;
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* form = icu::Normalizer2::getNFDInstance(status);
  detail::check_icu(status);
  std::string bare;
  detail::append_character(
      bare, form->normalize(icu::UnicodeString::fromUTF8(folded), status).char32At(0));
  const bool is_capital = detail::casing_of(character) == Casing::title;
  for (const std::string& plain : {with_casing(character, Casing::lower), folded, bare}) {
    const std::string capital = with_casing(plain, Casing::upper);
    for (const std::string& spelling : {is_capital ? capital : plain, plain, capital}) {
      if (is_in_alphabet(spelling, table)) return spelling;
    }
  }
  for (const UChar32 known : table.alphabet) {  // Such as a curly apostrophe for a straight one.
    std::string spelling;
    detail::append_character(spelling, known);
    if (known < 0x3000 && detail::word_key(spelling) == folded) return spelling;
  }
  return std::nullopt;
}

void respell(TextSpan& span, const Lexicon::Table& table) {
  if (span.is_placeholder) return;
  if (is_in_alphabet(span.read, table)) {
    if (span.is_space() && !span.is_break() && !table.alphabet.contains(span.first))
      span.read = " ";
    return;
  }
  std::string respelt;
  for (Index begin = 0, end = 0; begin < std::ssize(span.read); begin = end) {
    detail::next_character(span.read, end);
    const std::string character = span.read.substr(begin, end - begin);
    const std::optional<std::string> nearest = nearest_spelling(character, table);
    span.is_unknown = span.is_unknown || !nearest;
    respelt += nearest.value_or(character);
  }
  span.read = respelt;
}

bool is_letter(const TextSpan& span) {
  return detail::letter_class(span.first) != detail::LetterClass::none;
}

// Makes one span of each foreign phrase, and of each row of unknown symbols.
TextSpans with_unknown_runs(TextSpans line) {
  TextSpans merged;
  for (TextSpan& span : line) {
    const std::size_t gap = !merged.empty() && merged.back().is_space() ? 1 : 0;
    TextSpan* const run = merged.size() > gap ? &merged[merged.size() - 1 - gap] : nullptr;
    const bool attaches =
        gap == 0 && (detail::is_mark(span.first) || u_charType(span.first) == U_FORMAT_CHAR);
    if (!span.is_unknown || run == nullptr || !run->is_unknown ||
        (is_letter(span) != is_letter(*run) && !attaches)) {
      span.is_word = span.is_word || (span.is_unknown && is_letter(span));
      merged.push_back(std::move(span));
      continue;
    }
    run->written += (gap > 0 ? merged.back().written : "") + span.written;
    run->cased = run->written;
    if (gap > 0) merged.pop_back();
  }
  return merged;
}

// What goes around the network, which would invent a sentence.
Passage copied_whole(const TextSpans& line) {
  const std::string whole(detail::trimmed(written_text(line)));
  if (whole.empty()) return {};
  const bool is_unknown = std::ranges::any_of(line, &TextSpan::is_unknown);
  return {"", {{.text = whole, .is_unknown = is_unknown, .is_expected = true}}};
}

bool has_readable_word(std::span<const TextSpan> line) {
  return std::ranges::any_of(line, [](const TextSpan& span) {
    return !span.is_unknown && is_letter(span) && !u_isdigit(span.first);
  });
}

// Numbers, and what has no letter that the network knows.
bool passes_transliterator(std::span<const TextSpan> spans, const Lexicon::Table& table) {
  bool is_wanted = false;
  for (const TextSpan& span : spans) {
    for (Index begin = 0, end = 0; begin < std::ssize(span.written); begin = end) {
      const UChar32 character = detail::next_character(span.written, end);
      const bool is_known =
          nearest_spelling(span.written.substr(begin, end - begin), table).has_value();
      if (is_known && u_isalpha(character)) return false;
      is_wanted = is_wanted || !is_known || u_isdigit(character);
    }
  }
  return is_wanted;
}

// Of data that is not text.
Passage untagged_passage(const TextSpans& line, const Lexicon::Table& table) {
  if (table.transliterates && passes_transliterator(line, table)) return copied_whole(line);
  Passage passage{table.with_tags(line, std::vector<Index>(line.size(), -1))};
  for (const TextSpan& span : line) {
    if (span.is_placeholder) {
      passage.copies.push_back({.text = span.written, .is_expected = true, .is_placeholder = true});
    } else if (table.transliterates && has_digit(span)) {
      passage.copies.push_back({.text = detail::digits_of(span.written), .is_expected = true});
    }
  }
  return passage;
}

Passage tagged_passage(TextSpans line, const Lexicon::Table& table) {
  line = table.with_whole_names(with_unknown_runs(table.with_whole_numbers(line)));
  const auto is_number = [](const TextSpan& span) { return span.is_word && has_digit(span); };
  if (!has_readable_word(line) && (table.copies_numbers || std::ranges::none_of(line, is_number))) {
    for (TextSpan& span : line) {
      if (is_number(span) && detail::casing_of(span.written) == Casing::none)
        span.written = table.as_copied(span.written);
    }
    return copied_whole(line);
  }

  const std::vector<Index> tags = table.tags_of(line);
  const auto is_read = [](const TextSpan& span) { return !span.is_unknown && is_letter(span); };
  const auto length = static_cast<double>(std::max<Index>(1, std::ranges::count_if(line, is_read)));
  Passage passage;
  double done = 0;
  for (std::size_t i = 0; i < line.size(); done += is_read(line[i++]) ? 1 : 0) {
    TextSpan& span = line[i];
    if (!span.is_unknown && !table.wants_tag(span)) continue;
    const std::string tag = tags[i] < 0 ? "" : Lexicon::Table::tag_text(tags[i]);
    if (span.is_placeholder) {
      const bool is_withheld = tag.empty() && !is_in_alphabet(span.written, table);
      passage.copies.push_back({span.written, tag, done / length, is_withheld, true, true});
      if (is_withheld) span.read = " ";
      continue;
    }
    const bool has_capital = detail::casing_of(span.cased) != Casing::lower &&
                             detail::casing_of(span.cased) != Casing::none;
    const bool is_name = has_capital && !span.may_start_sentence;
    const bool is_foreign = span.is_unknown && !has_digit(span);
    passage.copies.push_back(
        {is_foreign ? span.written : table.as_copied(has_capital ? span.cased : span.written), tag,
         done / length, span.is_unknown,
         span.is_unknown ||
             (has_digit(span) ? table.copies_numbers : is_name && table.copies_names)});
    CopiedWord& copy = passage.copies.back();
    copy.is_new = !copy.is_expected && !has_digit(span) && table.find(span.read) == nullptr &&
                  detail::spans_of(span.written).size() == 1;
    if (span.is_unknown) span.read = tags[i] < 0 ? " " : table.stand_in;
  }
  passage.text = table.with_tags(line, tags);
  return passage;
}

Passage passage_of(TextSpans line, const Lexicon::Table& table) {
  const bool was_in_capitals = recase(line, table);
  for (TextSpan& span : line) respell(span, table);
  Passage passage =
      table.is_text ? tagged_passage(std::move(line), table) : untagged_passage(line, table);
  passage.wants_capitals = was_in_capitals && table.follows_case;
  return passage;
}

// Where each passage ends, after its white space.
std::set<std::size_t> passage_ends(const TextSpans& text, const Lexicon::Table& table) {
  std::set<std::size_t> ends{text.size()};
  const auto stretches = stretches_of(text);
  const auto between = [&](std::size_t begin, std::size_t end) {
    return std::span(text).subspan(begin, end - begin);
  };
  const auto passes = [&](const std::pair<std::size_t, std::size_t>& word) {
    return table.transliterates && passes_transliterator(between(word.first, word.second), table);
  };
  for (std::size_t i = 1; i < stretches.size(); ++i) {
    const auto gap = between(stretches[i - 1].second, stretches[i].first);
    if ((!table.reads_breaks && std::ranges::any_of(gap, &TextSpan::is_break)) ||
        passes(stretches[i - 1]) != passes(stretches[i]))
      ends.insert(stretches[i].first);
  }
  if (table.sentences == 0) return ends;
  std::size_t begin = 0;
  for (const std::size_t end : std::set(ends)) {
    const std::span<const TextSpan> line = between(begin, end);
    const auto breaks = detail::sentence_breaks({line.begin(), line.end()}, table.abbreviations);
    for (Index done = 0; std::ssize(breaks) - done > table.sentences;) {
      done += table.sentences;
      ends.insert(begin + breaks[done - 1]);
    }
    begin = end;
  }
  return ends;
}

}  // namespace

const Lexicon::Table::Word* Lexicon::Table::find(std::string_view word) const {
  const auto found = words.find(detail::word_key(word));
  return found == words.end() ? nullptr : &found->second;
}

std::vector<Passage> Lexicon::passages(std::string_view source) const {
  const TextSpans text = table_->spans_of(without_invisibles(source, *table_));
  // A date or a summary does not follow its source's layout.
  if (table_->sentences == 0 && !table_->transliterates) return {passage_of(text, *table_)};
  std::vector<Passage> all;
  auto begin = text.begin();
  for (const std::size_t position : passage_ends(text, *table_)) {
    const auto end = text.begin() + static_cast<Index>(position);
    const auto first = std::find_if_not(begin, end, std::mem_fn(&TextSpan::is_space));
    auto last = end;
    while (last != first && last[-1].is_space()) --last;
    Passage& passage = all.emplace_back(passage_of({first, end}, *table_));
    passage.before = detail::written_text({begin, first});
    if (end == text.end() || end - last > 1 || end[-1].is_break())
      passage.after = detail::written_text({last, end});
    begin = end;
  }
  return all;
}

}  // namespace heed::datasets
