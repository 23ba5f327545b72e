// What a lexicon learns from the training pairs.
#include <heed/core/error.h>

#include <array>
#include <functional>
#include <unordered_map>
#include <utility>

#include "datasets/src/tokens/lexicon/lexicon_table.h"

namespace heed::datasets {
namespace {

using detail::Casing, detail::TextSpan, detail::TextSpans;

constexpr Index uses_of_a_rare_word = 2;
constexpr double usual_line_share = 0.02, usual_share = 0.1, most_share = 0.7,
                 nearly_all_share = 0.9;
// Of the pairs that copy a tagged word: with fewer, tags are not worth their place.
constexpr Index fewest_copying_pairs = 10, pairs_for_each_copying = 200;
constexpr Index uses_to_learn_a_tag = 5;
constexpr std::size_t longest_abbreviation = 4;

// How often something held.
struct Share {
  void add(bool holds, Index times = 1) {
    yes += holds ? times : 0;
    all += times;
  }
  bool reaches(double share) const {
    return all > 0 && static_cast<double>(yes) >= share * static_cast<double>(all);
  }

  Index yes = 0, all = 0;
};

struct WordUses {
  // For each spelling: its uses within a sentence, and at the start of one.
  std::map<std::string, std::pair<Index, Index>> spellings;
  Share copied;
  Index stops_within = 0, stops_at_end = 0;  // Of the line: the full stops straight after it.
};

std::set<std::string> words_among(const TextSpans& spans) {
  std::set<std::string> words;
  for (const TextSpan& span : spans) {
    if (span.is_word) words.insert(span.written);
  }
  return words;
}

// Two letters of an unspaced script count as a word.
double spaced_length(const TextSpans& spans) {
  double words = 0;
  for (std::size_t i = 0; i < spans.size(); ++i) {
    if (detail::letter_class(spans[i].first) == detail::LetterClass::unspaced) words += 0.5;
    if (!spans[i].is_space() && (i == 0 || spans[i - 1].is_space())) words += 1;
  }
  return words;
}

// The tabs and line breaks between its words.
std::string inner_breaks(const TextSpans& spans) {
  std::string breaks, pending;
  bool follows_word = false;
  for (const TextSpan& span : spans) {
    if (span.is_break() && follows_word) pending += span.written;
    if (span.is_space()) continue;
    breaks += std::exchange(pending, {});
    follows_word = true;
  }
  return breaks;
}

// The digits of each stretch between white space.
std::vector<std::string> digits_by_stretch(const TextSpans& spans) {
  std::vector<std::string> all;
  for (const auto& [begin, end] : stretches_of(spans))
    all.push_back(detail::digits_of(written_text(std::span(spans).subspan(begin, end - begin))));
  return all;
}

class LexiconLearner {
 public:
  explicit LexiconLearner(const PairDataset& pairs) : pairs_(pairs) {
    validate(pairs);
    if (pairs.empty() || pairs.is_speech()) throw Error("Lexicon: it needs pairs of texts");
  }

  Lexicon::Table learn() && {
    learn_digit_groups();
    learn_style();
    learn_placeholders();
    learn_layout();
    if (table_.is_text && !table_.lowers_copies) learn_copy_casing();
    learn_words();
    if (table_.copies_numbers) learn_number_prefixes();
    if (table_.is_text) learn_sentences_and_tags();
    return std::move(table_);
  }

 private:
  template <class Visit>
  void for_each_pair(const Visit& visit) const {
    for (Index i = 0; i < pairs_.size(); ++i) {
      try {
        visit(table_.spans_of(pairs_.sources[i]), table_.spans_of(pairs_.targets[i]));
      } catch (const Error& error) {
        throw Error("Lexicon: example {}: {}", i, error.what());
      }
    }
  }

  // From the numbers that both sides have, where either groups their digits by spaces.
  void learn_digit_groups() {
    constexpr Index fewest_uses = 3;
    std::map<std::pair<std::string, std::string>, Index> uses;
    Share codes;  // Of the sources' spaced numbers with no fraction, those that stay so.
    for_each_pair([&](const TextSpans& source, const TextSpans& target) {
      std::map<std::string, detail::UngroupedNumber> numbers;
      for (const TextSpan& span : with_whole_groups(source, true)) {
        if (auto plain = detail::ungrouped(span.written, ".,"); !plain.separator.empty())
          numbers.emplace(detail::digits_of(span.written), std::move(plain));
      }
      if (numbers.empty()) return;
      for (const TextSpan& span : with_whole_groups(target, true)) {
        const auto from = numbers.find(detail::digits_of(span.written));
        const detail::UngroupedNumber to = detail::ungrouped(span.written, ".,");
        if (from == numbers.end()) continue;
        if (from->second.had_spaces() && detail::last_separator(from->second.number) == 0) {
          const bool stays = to.separator == from->second.separator;
          codes.add(stays);
          if (stays) continue;
        }
        if (from->second.had_spaces() || to.had_spaces())
          ++uses[{from->second.had_spaces() ? "" : from->second.separator, to.separator}];
      }
    });
    const auto usual =
        std::ranges::max_element(uses, {}, [](const auto& one) { return one.second; });
    table_.regroups = usual != uses.end() && usual->second >= fewest_uses;
    if (table_.regroups) std::tie(table_.source_groups, table_.target_groups) = usual->first;
    table_.keeps_spaced_codes = table_.regroups && codes.reaches(usual_share);
  }

  void learn_style() {
    std::array<double, 2> lengths{};
    std::map<Casing, Index> lines;
    std::unordered_map<UChar32, Index> characters;
    Share lettered, capital_starts, swapped, swapped_commas, swapped_points, to_comma, to_point;
    std::set<Casing> target_casings;
    for_each_pair([&](const TextSpans& source, const TextSpans& target) {
      lengths[0] += spaced_length(source);
      lengths[1] += spaced_length(target);
      lettered.add(
          std::ranges::any_of(source, [](const TextSpan& span) { return u_isalpha(span.first); }));
      ++lines[casing_of(source)];
      target_casings.insert(casing_of(target));
      const auto first = std::ranges::find(source, true, &TextSpan::is_word);
      if (first != source.end() && u_hasBinaryProperty(first->first, UCHAR_CASED))
        capital_starts.add(u_isupper(first->first));
      for (const TextSpan& span : source) {
        for (Index end = 0; end < std::ssize(span.written);)
          ++characters[detail::next_character(span.written, end)];
        const detail::UngroupedNumber plain = detail::ungrouped(span.written, table_.source_groups);
        const std::string other = detail::with_swapped_separators(plain.number);
        if (!span.is_word || other == plain.number) continue;
        const bool is_swapped = words_among(target).contains(
            plain.separator.empty() ? other : detail::grouped_by(other, table_.target_groups));
        swapped.add(is_swapped);
        (detail::last_separator(plain.number) == ',' ? swapped_commas : swapped_points)
            .add(is_swapped);
        if (const char decimal = detail::sure_decimal_separator(other);
            is_swapped && decimal != 0) {
          to_comma.add(decimal == ',');
          to_point.add(decimal == '.');
        }
      }
    });
    table_.is_text = lettered.reaches(most_share) &&
                     std::min(lengths[0], lengths[1]) >= 2.0 * static_cast<double>(pairs_.size());
    has_letters_ = lettered.reaches(most_share);
    table_.capitalises = table_.is_text && capital_starts.reaches(nearly_all_share);
    // Targets may settle on one decimal separator where the sources have both.
    const auto stays = [](const Share& share) {
      return share.all >= fewest_copying_pairs && !share.reaches(0.5);
    };
    table_.swaps_commas = swapped_commas.reaches(0.5) && stays(swapped_points);
    table_.swaps_points = swapped_points.reaches(0.5) && stays(swapped_commas);
    table_.swaps_separators = swapped.reaches(0.5) && !table_.swaps_commas && !table_.swaps_points;
    table_.decimal_comma = table_.swaps_separators && to_comma.reaches(nearly_all_share);
    table_.decimal_point = table_.swaps_separators && to_point.reaches(nearly_all_share);
    target_casings.erase(Casing::none);
    table_.lowers_copies = target_casings == std::set{Casing::lower};
    for (const auto& [casing, count] : lines) {
      if (Share{count, pairs_.size()}.reaches(usual_line_share)) table_.line_casings.insert(casing);
    }
    for (const auto& [character, count] : characters) {  // A rare emoji is as good as unseen.
      if (!table_.is_text || count > uses_of_a_rare_word || u_charType(character) != U_OTHER_SYMBOL)
        table_.alphabet.insert(character);
    }
  }

  void learn_placeholders() {
    std::map<std::string, Index> uses;
    Share copied;
    for (Index i = 0; i < pairs_.size(); ++i) {
      if (pairs_.sources[i].find_first_of("%{<") == std::string::npos) continue;
      for (const TextSpan& span : detail::spans_of(pairs_.sources[i], true)) {
        if (!span.is_placeholder) continue;
        ++uses[span.written];
        copied.add(pairs_.targets[i].find(span.written) != std::string::npos);
      }
    }
    table_.copies_placeholders = copied.all == 0 ? table_.is_text : copied.reaches(most_share);
    for (const auto& [text, count] : uses) {
      if (table_.copies_placeholders && count > uses_of_a_rare_word)
        table_.placeholders.push_back(text);
    }
    std::ranges::stable_sort(table_.placeholders, std::greater(),
                             [&](const std::string& text) { return uses.at(text); });
  }

  void learn_layout() {
    Share broken, same_breaks, word_for_word, same_digits, same_case;
    for_each_pair([&](const TextSpans& source, const TextSpans& target) {
      const std::string breaks = inner_breaks(source);
      broken.add(!breaks.empty());
      if (!breaks.empty()) same_breaks.add(breaks == inner_breaks(target));
      const std::vector<std::string> from = digits_by_stretch(source),
                                     to = digits_by_stretch(target);
      word_for_word.add(from.size() == to.size());
      if (std::ranges::any_of(from, [](const std::string& digits) { return !digits.empty(); }))
        same_digits.add(from == to);
      same_case.add(casing_of(source) == casing_of(target));
    });
    table_.reads_breaks =
        broken.reaches(usual_share) || (same_breaks.all > 0 && !same_breaks.reaches(0.5));
    if (!has_letters_ || !word_for_word.reaches(nearly_all_share)) return;
    table_.transliterates =
        !table_.is_text && (same_digits.all == 0 || same_digits.reaches(nearly_all_share));
    const std::set<Casing>& casings = table_.line_casings;
    table_.follows_case =
        same_case.reaches(nearly_all_share) && casings.size() - casings.count(Casing::none) > 1;
  }

  // As where addresses are normalised. Only rare words count, since a network learns the others.
  void learn_copy_casing() {
    std::map<std::string, Index> uses;
    std::vector<std::pair<std::string, std::string>> copies;  // In the source, and in the target.
    for_each_pair([&](const TextSpans& source, const TextSpans& target) {
      std::map<std::string, std::string> spellings;
      for (const std::string& word : words_among(target)) spellings[detail::word_key(word)] = word;
      for (const std::string& word : words_among(source)) {
        const std::string key = detail::word_key(word);
        if (++uses[key] <= uses_of_a_rare_word && spellings.contains(key))
          copies.emplace_back(word, spellings[key]);
      }
    });
    for (const bool are_codes : {false, true}) {
      const auto share_under = [&](Casing casing, bool recases_capitals) {
        Share right;
        for (const auto& [from, to] : copies) {
          if (uses[detail::word_key(from)] <= uses_of_a_rare_word &&
              detail::casing_of(from) != Casing::none &&
              detail::digits_of(from).empty() != are_codes)
            right.add(recased_words(from, casing, recases_capitals || are_codes) == to);
        }
        return right;
      };
      Index to_beat = share_under(Casing::none, false).yes + fewest_copying_pairs;
      for (const Casing casing : {Casing::lower, Casing::title, Casing::upper}) {
        for (const bool recases_capitals : {false, true}) {
          const Share right = share_under(casing, recases_capitals);
          if (right.yes < to_beat || !right.reaches(nearly_all_share)) continue;
          (are_codes ? table_.code_casing : table_.name_casing) = casing;
          if (!are_codes) table_.recases_capitals = recases_capitals;
          to_beat = right.yes + 1;
        }
      }
    }
  }

  std::map<std::string, WordUses> count_words() {
    std::map<std::string, WordUses> uses;
    Share ordinals;
    for_each_pair([&](const TextSpans& source, const TextSpans& target) {
      const std::set<std::string> targets = words_among(target);
      for (auto span = source.begin(); span != source.end(); ++span) {
        if (!span->is_word) continue;
        WordUses& word = uses[detail::word_key(span->written)];
        auto& [within, at_start] = word.spellings[span->written];
        ++(table_.capitalises && span->may_start_sentence ? at_start : within);
        word.copied.add(targets.contains(table_.as_copied(span->written)));
        if (span + 1 == source.end() || span[1].first != '.') continue;
        const bool is_within = std::any_of(span + 1, source.end(), std::mem_fn(&TextSpan::is_word));
        ++(is_within ? word.stops_within : word.stops_at_end);
        if (detail::abbreviation_key(span->written) == detail::ordinal_key) ordinals.add(is_within);
      }
    });
    if (ordinals.reaches(0.5)) table_.abbreviations.emplace(detail::ordinal_key);
    return uses;
  }

  static std::vector<std::string> usual_spellings(const WordUses& word) {
    std::vector<std::tuple<Index, Index, std::string>> ranked;  // Negated, so the commonest first.
    ranked.reserve(word.spellings.size());
    for (const auto& [spelling, uses] : word.spellings)
      ranked.emplace_back(-uses.first, -uses.second, spelling);
    std::ranges::sort(ranked);
    std::vector<std::string> usual;
    for (const auto& [within, at_start, spelling] : ranked) {
      if (usual.empty() || Share{-within, -std::get<0>(ranked[0])}.reaches(usual_share))
        usual.push_back(spelling);
    }
    return usual;
  }

  void learn_words() {
    std::map<Casing, Index> rare_casings;
    Share numbers, names;
    std::pair<bool, Index> best_stand_in{};
    for (const auto& [key, uses] : count_words()) {
      std::vector<std::string> spellings = usual_spellings(uses);
      const Casing casing = detail::casing_of(spellings[0]);
      const bool is_rare = uses.copied.all <= uses_of_a_rare_word;
      const bool is_number = !detail::digits_of(key).empty();
      const Casing copied = table_.name_casing == Casing::title ? Casing::title : casing;
      const bool is_name = !is_number && key.size() > 1 && casing != Casing::none &&
                           (uses.copied.reaches(0.5) ? copied : casing) != Casing::lower;
      const bool is_copied = (is_number || is_name) && uses.copied.reaches(nearly_all_share);
      if (!is_number && (is_rare || is_copied) && casing < Casing::mixed) ++rare_casings[casing];
      if ((is_rare || is_copied) && (is_number || is_name))
        (is_number ? numbers : names).add(uses.copied.reaches(0.5));
      if (const std::pair merit{!is_number, uses.copied.yes};
          (is_rare || is_copied) && uses.copied.reaches(1) && key.size() > 2 &&
          merit > best_stand_in) {
        best_stand_in = merit;
        table_.stand_in = spellings[0];
      }
      if (!is_number && key.size() <= longest_abbreviation &&
          uses.stops_within > uses.stops_at_end && 2 * uses.stops_within >= uses.copied.all)
        table_.abbreviations.insert(key);
      // A word that is not listed is tagged too, so a rare one is only kept for its spelling.
      const auto has_space = [](const std::string& one) { return one.find(' ') != one.npos; };
      if (std::ranges::any_of(spellings, has_space)) continue;  // A file divides its words there.
      if (!is_rare || (table_.is_text && !is_number))
        table_.words[key] = {std::move(spellings), is_rare || is_copied};
    }
    if (!rare_casings.empty()) {
      table_.rare_casing = std::ranges::max_element(rare_casings, {}, [](const auto& one) {
                             return one.second;
                           })->first;
    }
    table_.copies_numbers = table_.is_text && (numbers.all == 0 || numbers.reaches(0.5));
    table_.copies_names = table_.is_text && names.reaches(most_share);
  }

  void learn_number_prefixes() {
    std::map<std::string, Index> uses;
    for_each_pair([&](const TextSpans& source, const TextSpans& /*target*/) {
      for (std::size_t i = 0; i < source.size(); ++i) {
        const std::size_t length = number_prefix_length(source, i);
        if (length == 0) continue;
        const std::string prefix = written_text(std::span(source).subspan(i - length, length));
        if (++uses[prefix] == fewest_copying_pairs) table_.number_prefixes.insert(prefix);
      }
    });
  }

  void learn_sentences_and_tags() {
    table_.tags = Lexicon::Table::most_tags;
    std::array<Index, Lexicon::Table::most_tags> copies{};
    Index copying_pairs = 0;
    std::vector<Index> sentences;
    Share aligned, aligned_if_divided;
    for_each_pair([&](const TextSpans& source, const TextSpans& target) {
      sentences.push_back(std::ssize(sentence_breaks(source, table_.abbreviations)));
      const bool is_aligned =
          sentences.back() == std::ssize(sentence_breaks(target, table_.abbreviations));
      aligned.add(is_aligned);
      if (sentences.back() > 1) aligned_if_divided.add(is_aligned);
      const std::string text = table_.tagged(source, target).second;
      bool has_copy = false;
      for (Index end = 0; end < std::ssize(text);) {
        const Index tag = detail::next_character(text, end) - Lexicon::Table::first_tag;
        if (tag < 0 || tag >= std::ssize(copies)) continue;
        ++copies[tag];
        has_copy = true;
      }
      copying_pairs += has_copy ? 1 : 0;
    });
    while (table_.tags > 1 && copies[table_.tags - 1] < uses_to_learn_a_tag) --table_.tags;
    if (copying_pairs < std::max(fewest_copying_pairs, pairs_.size() / pairs_for_each_copying))
      table_.tags = 0;
    // A summary, say, is not the sum of its sentences' summaries.
    std::ranges::sort(sentences);
    if (!aligned.reaches(most_share)) return;
    // Full stops that the targets do not repeat end no sentence, as in "12 in. x 3 ft".
    const bool are_breaks_false =
        aligned_if_divided.all >=
            std::max(fewest_copying_pairs, pairs_.size() / pairs_for_each_copying) &&
        !aligned_if_divided.reaches(usual_share);
    table_.sentences =
        sentences[are_breaks_false ? sentences.size() - 1 : sentences.size() * 9 / 10];
  }

  const PairDataset& pairs_;
  Lexicon::Table table_;
  bool has_letters_ = false;  // In most sources.
};

}  // namespace

Lexicon Lexicon::build(const PairDataset& pairs) {
  return Lexicon(std::make_shared<const Table>(LexiconLearner(pairs).learn()));
}

Lexicon Lexicon::extended(const PairDataset& pairs) const {
  Table added = LexiconLearner(pairs).learn();
  const auto both = std::make_shared<Table>(*table_);
  for (auto& [key, word] : added.words) {
    Table::Word& known = both->words.emplace(key, word).first->second;
    known.is_tagged = known.is_tagged && word.is_tagged;
    for (std::string& spelling : word.spellings) {
      if (std::ranges::count(known.spellings, spelling) == 0)
        known.spellings.push_back(std::move(spelling));
    }
  }
  both->alphabet.merge(added.alphabet);
  both->line_casings.merge(added.line_casings);
  both->number_prefixes.merge(added.number_prefixes);
  both->abbreviations.merge(added.abbreviations);
  both->capitalises = both->capitalises && added.capitalises;
  both->lowers_copies = both->lowers_copies && added.lowers_copies;
  if (added.name_casing != Casing::none) {
    both->recases_capitals = added.recases_capitals ||
                             (both->recases_capitals && both->name_casing == added.name_casing);
    both->name_casing = added.name_casing;
  }
  if (added.code_casing != Casing::none) both->code_casing = added.code_casing;
  if (both->sentences > 0) both->sentences = std::max(both->sentences, added.sentences);
  if (both->is_text) both->tags = std::max(both->tags, added.tags);
  both->transliterates = both->transliterates && added.transliterates;
  both->reads_breaks = both->reads_breaks || added.reads_breaks;
  for (const std::string& placeholder : added.placeholders) {
    if (std::ranges::count(both->placeholders, placeholder) == 0)
      both->placeholders.push_back(placeholder);
  }
  if (!std::exchange(both->regroups, both->regroups || added.regroups)) {
    both->source_groups = added.source_groups;
    both->target_groups = added.target_groups;
  }
  both->keeps_spaced_codes = both->keeps_spaced_codes || added.keeps_spaced_codes;
  if (both->stand_in.empty()) both->stand_in = added.stand_in;
  return Lexicon(both);
}

}  // namespace heed::datasets
