#include <heed/core/dtype.h>
#include <heed/core/error.h>
#include <heed/models/text_metrics.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string_view>
#include <utility>

#include "models/src/pipeline/lists.h"

namespace heed::models {
namespace {

using TextParts = std::vector<std::string_view>;

constexpr Index longest_ngram = 4;

// A byte that is not UTF-8 goes with the character before it.
TextParts code_points(std::string_view text) {
  TextParts characters;
  for (std::size_t begin = 0, end = 1; begin < text.size(); begin = end++) {
    while (end < text.size() && (text[end] & 0xc0) == 0x80) ++end;
    characters.push_back(text.substr(begin, end - begin));
  }
  return characters;
}

// As for Python's `split`, and so for sacreBLEU.
bool is_word_gap(std::string_view character) {
  if (character.size() == 1)
    return std::string_view(" \t\n\v\f\r\x1c\x1d\x1e\x1f").find(character) != character.npos;
  constexpr std::string_view wide = "\xc2\x85\u00a0\u1680\u2028\u2029\u202f\u205f\u3000";
  return wide.find(character) != wide.npos || (character >= "\u2000" && character <= "\u200a");
}

TextParts scored_words(std::string_view text) {
  TextParts words;
  bool is_in_word = false;
  for (const std::string_view character : code_points(text)) {
    const bool continues = std::exchange(is_in_word, !is_word_gap(character));
    if (!is_in_word) continue;
    if (!continues) words.push_back(character.substr(0, 0));
    words.back() = {words.back().data(), words.back().size() + character.size()};
  }
  return words;
}

TextParts scored_characters(std::string_view text) {
  TextParts characters;
  for (const std::string_view word : scored_words(text)) {
    if (!characters.empty()) characters.emplace_back(" ");
    for (const std::string_view character : code_points(word)) characters.push_back(character);
  }
  return characters;
}

void check_references(std::string_view metric, const std::vector<std::string>& outputs,
                      const References& references) {
  if (outputs.size() != references.size()) {
    throw Error("{}: {} outputs but references for {}", metric, outputs.size(), references.size());
  }
  for (std::size_t i = 0; i < references.size(); ++i) {
    if (references[i].empty()) throw Error("{}: output {} has no reference", metric, i);
  }
}

std::map<TextParts, Index> ngram_counts(const TextParts& words) {
  std::map<TextParts, Index> counts;
  for (auto first = words.begin(); first != words.end(); ++first) {
    for (Index n = 1; n <= std::min(longest_ngram, words.end() - first); ++n)
      ++counts[TextParts(first, first + n)];
  }
  return counts;
}

double error_rate(std::string_view metric, TextParts (*parts_of)(std::string_view),
                  const std::vector<std::string>& outputs, const References& references) {
  check_references(metric, outputs, references);
  Index edits = 0, length = 0;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const TextParts output = parts_of(outputs[i]);
    Index fewest = -1, its_length = 0;
    for (const std::string& text : references[i]) {
      const TextParts reference = parts_of(text);
      const Index distance = edit_distance(output, reference);
      if (fewest >= 0 && distance >= fewest) continue;
      fewest = distance;
      its_length = std::ssize(reference);
    }
    edits += fewest;
    length += its_length;
  }
  return static_cast<double>(edits) / std::max<Index>(1, length);
}

}  // namespace

double bleu(const std::vector<std::string>& outputs, const References& references) {
  check_references("bleu", outputs, references);
  std::array<double, longest_ngram> matched{}, written{};  // By the n-gram's length, less one.
  Index reference_length = 0;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const TextParts output = scored_words(outputs[i]);
    std::map<TextParts, Index> allowed;            // The most that any one reference has.
    std::vector<std::pair<Index, Index>> lengths;  // The nearest wins, and then the shorter.
    lengths.reserve(references[i].size());
    for (const std::string& text : references[i]) {
      const TextParts reference = scored_words(text);
      for (const auto& [ngram, count] : ngram_counts(reference))
        allowed[ngram] = std::max(allowed[ngram], count);
      lengths.emplace_back(std::abs(std::ssize(reference) - std::ssize(output)),
                           std::ssize(reference));
    }
    reference_length += std::min_element(lengths.begin(), lengths.end())->second;
    for (const auto& [ngram, count] : ngram_counts(output)) {
      written[ngram.size() - 1] += count;
      matched[ngram.size() - 1] += std::min(count, allowed[ngram]);
    }
  }
  if (matched[0] == 0 || written.back() == 0) return 0;

  // The lengths without a match count as half a match, a quarter, ... (Chen and Cherry 2014).
  double log_precisions = 0, stand_in = 1;
  for (Index n = 0; n < longest_ngram; ++n) {
    if (matched[n] == 0) stand_in /= 2;
    log_precisions += std::log((matched[n] == 0 ? stand_in : matched[n]) / written[n]);
  }
  const double log_brevity = std::min(0.0, 1 - reference_length / written[0]);
  return 100 * std::exp(log_brevity + log_precisions / longest_ngram);
}

double word_error_rate(const std::vector<std::string>& outputs, const References& references) {
  return error_rate("word_error_rate", scored_words, outputs, references);
}

double character_error_rate(const std::vector<std::string>& outputs, const References& references) {
  return error_rate("character_error_rate", scored_characters, outputs, references);
}

double exact_match(const std::vector<std::string>& outputs, const References& references) {
  check_references("exact_match", outputs, references);
  Index right = 0;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const TextParts output = scored_words(outputs[i]);
    const auto is_same = [&](const std::string& text) { return scored_words(text) == output; };
    right += std::any_of(references[i].begin(), references[i].end(), is_same) ? 1 : 0;
  }
  return static_cast<double>(right) / std::max<Index>(1, std::ssize(outputs));
}

}  // namespace heed::models
