// What a lexicon holds.
#pragma once

#include <heed/datasets/lexicon.h>

#include <map>
#include <nlohmann/json_fwd.hpp>

#include "datasets/src/tokens/lexicon/digit_groups.h"

namespace heed::datasets {

struct Lexicon::Table {
  // The tags are the noncharacters from U+FDD0 on, which Unicode keeps for such internal uses.
  static constexpr Index most_tags = 8;
  static constexpr UChar32 first_tag = 0xfdd0;
  static std::string tag_text(Index tag);

  struct Word {
    std::vector<std::string> spellings = {};  // Within a sentence, the commonest first.
    bool is_tagged = false;                   // It is rare, or a name or number that is copied.
  };

  static std::shared_ptr<const Table> from_json(const nlohmann::json& json);
  nlohmann::json json() const;

  // With whole numbers, each apart from its unit if a copy may change its separators.
  detail::TextSpans spans_of(std::string_view text) const;
  // Null if no training source had it.
  const Word* find(std::string_view word) const;
  // Whether it is unknown, has `is_tagged` or is a placeholder.
  bool wants_tag(const detail::TextSpan& span) const;
  // Makes one span of a number and its sign or leading point, unless that is in `number_prefixes`.
  detail::TextSpans with_whole_numbers(const detail::TextSpans& spans) const;
  // Makes one span of each name of several words, if names are copied.
  detail::TextSpans with_whole_names(detail::TextSpans spans) const;
  // For each span, its tag from 0, or -1. If there are too few, placeholders come first, and
  // then numbers and names.
  std::vector<Index> tags_of(const detail::TextSpans& spans) const;
  // What a network reads, given each span's tag.
  std::string with_tags(const detail::TextSpans& spans, const std::vector<Index>& given) const;
  // The pair as a network learns it.
  std::pair<std::string, std::string> tagged(detail::TextSpans source,
                                             const detail::TextSpans& target) const;
  // A source's word as a target would repeat it.
  std::string as_copied(const std::string& word) const;

  // Whether both sides have several words, unlike dates or pronunciations. Only such text is
  // divided, tagged and copied.
  bool is_text = false;
  Index sentences = 0;  // The most in a passage. 0 is any number.
  std::set<std::string> abbreviations;
  // The network reads line breaks and tabs. Otherwise a source that is divided is also cut there.
  bool reads_breaks = false;
  // It is not text, but each word gives one word, and numbers stay as they are.
  bool transliterates = false;
  bool follows_case = false;  // Each word gives one word, in the same case.

  std::map<std::string, Word> words;  // By `word_key`.
  std::set<UChar32> alphabet;
  std::set<detail::Casing> line_casings;  // Those that are usual.
  detail::Casing rare_casing = detail::Casing::lower;
  bool capitalises = false;  // Sentences start with a capital.

  Index tags = 0;
  std::string stand_in;  // A name that a network reads in place of a word that it cannot.
  bool copies_numbers = false, copies_names = false;
  std::set<std::string> number_prefixes;  // Such as "-", where the sources teach what it means.
  bool swaps_separators = false, lowers_copies = false;
  bool swaps_commas = false, swaps_points = false;    // Only where that is the last separator.
  bool decimal_comma = false, decimal_point = false;  // The targets' own, which is never swapped.
  // One side groups digits by spaces. Then these are each side's separators of groups: for the
  // sources, any other than a space.
  bool regroups = false;
  std::string source_groups, target_groups;
  bool keeps_spaced_codes = false;  // Groups with no fraction, as in 498 485 141, stay as they are.
  // The case that targets give to a copied word, and to one with a digit; `none` keeps its own.
  detail::Casing name_casing = detail::Casing::none, code_casing = detail::Casing::none;
  bool recases_capitals = false;  // Otherwise a name in capitals is an acronym, and stays so.
  bool copies_placeholders = false;
  // The usual ones, the commonest first. A network reads one of them in place of any other.
  std::vector<std::string> placeholders;
};

}  // namespace heed::datasets
