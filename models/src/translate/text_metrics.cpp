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
#include "models/src/translate/scripts.h"

namespace heed::models {
namespace {

using TextParts = std::vector<std::string_view>;

constexpr Index longest_ngram = 4;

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

// From the first word to the last. All kinds of space are one, and so are all line ends.
TextParts scored_characters(std::string_view text) {
  const TextParts words = scored_words(text);
  if (words.empty()) return {};
  TextParts characters = code_points({words[0].data(), words.back().data() + words.back().size()});
  std::erase_if(characters,
                [](std::string_view one) { return one == "\r" && one.data()[1] == '\n'; });
  for (std::string_view& one : characters) {
    if (is_word_gap(one) && one != "\t") one = one == "\n" || one == "\r" ? "\n" : " ";
  }
  return characters;
}

// The mixed error rate's words, as speech recognition counts Chinese.
TextParts words_or_ideographs(std::string_view text) {
  TextParts parts;
  for (const std::string_view word : scored_words(text)) {
    bool follows_spaced = false;
    for (const std::string_view character : code_points(word)) {
      const bool is_spaced = script_of(code_of(character)) == Script::spaced;
      if (!std::exchange(follows_spaced, is_spaced) || !is_spaced)
        parts.push_back(character.substr(0, 0));
      parts.back() = {parts.back().data(), parts.back().size() + character.size()};
    }
  }
  return parts;
}

// What sacreBLEU's `zh` sets apart. In effect that takes in general punctuation and many symbols,
// and nothing beyond the basic plane.
bool is_apart_in_zh(char32_t character) {
  constexpr std::array<std::pair<char32_t, char32_t>, 13> ranges{{{0x2001, 0x2a6d},
                                                                  {0x2e80, 0x2fdf},
                                                                  {0x2ff0, 0x303f},
                                                                  {0x3100, 0x312f},
                                                                  {0x31a0, 0x31ef},
                                                                  {0x3200, 0x4db5},
                                                                  {0x4e00, 0x9fbb},
                                                                  {0xf900, 0xfa2d},
                                                                  {0xfa30, 0xfa6a},
                                                                  {0xfa70, 0xfad9},
                                                                  {0xfe10, 0xfe1f},
                                                                  {0xfe30, 0xfe4f},
                                                                  {0xff00, 0xffef}}};
  return std::ranges::any_of(
      ranges, [&](auto range) { return character >= range.first && character <= range.second; });
}

// The punctuation rules of mteval-v13a. Each pass takes pairs of bytes that do not overlap.
std::string with_punctuation_apart(std::string_view line) {
  std::string text;
  for (const char byte : line) {
    const bool is_apart =
        std::string_view("{|}~[\\]^_` !\"#$%&()*+:;<=>?@/").find(byte) != line.npos;
    text += is_apart ? std::string{' ', byte, ' '} : std::string{byte};
  }
  const auto separate = [&](const auto& matches, bool pads_before) {
    std::string spaced;
    for (std::size_t i = 0; i < text.size(); ++i) {
      if (i + 1 == text.size() || !matches(text[i], text[i + 1])) {
        spaced += text[i];
        continue;
      }
      const std::string pair{text[i], ' ', text[i + 1]};
      spaced += pads_before ? ' ' + pair : pair + ' ';
      ++i;
    }
    text = spaced;
  };
  const auto is_digit = [](char byte) { return byte >= '0' && byte <= '9'; };
  const auto is_stop = [](char byte) { return byte == '.' || byte == ','; };
  separate([&](char first, char second) { return !is_digit(first) && is_stop(second); }, false);
  separate([&](char first, char second) { return is_stop(first) && !is_digit(second); }, true);
  separate([&](char first, char second) { return is_digit(first) && second == '-'; }, false);
  return text;
}

// With white space around each token.
std::string tokenized_for_bleu(std::string_view line, BleuTokenizer tokenizer) {
  const TextParts words = scored_words(line);
  if (tokenizer == BleuTokenizer::none || words.empty()) return std::string(line);
  line = {words.front().data(), words.back().data() + words.back().size()};
  std::string text;
  if (tokenizer != BleuTokenizer::v13a) {
    for (const std::string_view character : code_points(line)) {
      const bool is_apart = tokenizer != BleuTokenizer::zh || is_apart_in_zh(code_of(character));
      text += is_apart ? fmt::format(" {} ", character) : std::string(character);
    }
    return tokenizer == BleuTokenizer::zh ? with_punctuation_apart(text) : text;
  }
  text = line;
  constexpr std::array<std::array<std::string_view, 2>, 6> replacements{{{"<skipped>", ""},
                                                                         {"-\n", ""},
                                                                         {"&quot;", "\""},
                                                                         {"&amp;", "&"},
                                                                         {"&lt;", "<"},
                                                                         {"&gt;", ">"}}};
  for (const auto& [from, to] : replacements) {
    for (auto at = text.find(from); at != text.npos; at = text.find(from, at + to.size()))
      text.replace(at, from.size(), to);
  }
  return with_punctuation_apart(' ' + text + ' ');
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

BleuTokenizer bleu_tokenizer_for(const std::vector<std::string>& references) {
  const Script script = script_of(references);
  if (script == Script::spaced) return BleuTokenizer::v13a;
  return script == Script::chinese ? BleuTokenizer::zh : BleuTokenizer::characters;
}

std::string name_of(BleuTokenizer tokenizer) {
  return std::array{"none", "13a", "zh", "char"}.at(static_cast<std::size_t>(tokenizer));
}

double bleu(const std::vector<std::string>& outputs, const References& references,
            std::optional<BleuTokenizer> tokenizer) {
  check_references("bleu", outputs, references);
  if (!tokenizer) {
    std::vector<std::string> firsts(references.size());
    std::ranges::transform(references, firsts.begin(), [](const auto& all) { return all[0]; });
    tokenizer = bleu_tokenizer_for(firsts);
  }
  std::array<double, longest_ngram> matched{}, written{};  // By the n-gram's length, less one.
  Index reference_length = 0;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const std::string output_text = tokenized_for_bleu(outputs[i], *tokenizer);
    const TextParts output = scored_words(output_text);
    std::vector<std::string> texts = references[i];
    for (std::string& text : texts) text = tokenized_for_bleu(text, *tokenizer);
    std::map<TextParts, Index> allowed;            // The most that any one reference has.
    std::vector<std::pair<Index, Index>> lengths;  // The nearest wins, and then the shorter.
    lengths.reserve(references[i].size());
    for (const std::string& text : texts) {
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
  return error_rate("word_error_rate", words_or_ideographs, outputs, references);
}

double character_error_rate(const std::vector<std::string>& outputs, const References& references) {
  return error_rate("character_error_rate", scored_characters, outputs, references);
}

double exact_match(const std::vector<std::string>& outputs, const References& references) {
  check_references("exact_match", outputs, references);
  Index right = 0;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const TextParts output = scored_characters(outputs[i]);
    const auto is_same = [&](const std::string& text) { return scored_characters(text) == output; };
    right += std::any_of(references[i].begin(), references[i].end(), is_same) ? 1 : 0;
  }
  return static_cast<double>(right) / std::max<Index>(1, std::ssize(outputs));
}

}  // namespace heed::models
