// How near written texts are to the right ones.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace heed::models {

/// For each output, one right answer or more.
using References = std::vector<std::vector<std::string>>;

/// How BLEU splits a text, as sacreBLEU's `--tokenize` does.
enum class BleuTokenizer {
  none,        ///< At white space.
  v13a,        ///< Also at ASCII punctuation. It is sacreBLEU's default.
  zh,          ///< Also around each Chinese character.
  characters,  ///< Around every character.
};

/// `zh` for Chinese, `characters` for the other scripts without spaces, and otherwise `v13a`.
BleuTokenizer bleu_tokenizer_for(const std::vector<std::string>& references);
/// As sacreBLEU spells it: "none", "13a", "zh" or "char".
std::string name_of(BleuTokenizer tokenizer);

/// Corpus BLEU from 0 to 100 (Papineni et al. 2002), equal to sacreBLEU's. By default, the
/// tokeniser is the one for each output's first reference, taken together.
double bleu(const std::vector<std::string>& outputs, const References& references,
            std::optional<BleuTokenizer> tokenizer = {});

/// All edits over all reference words, each output against its nearest reference. It can exceed 1.
/// A word is whatever stands between white space, or one character of a script without spaces.
double word_error_rate(const std::vector<std::string>& outputs, const References& references);
/// Likewise for characters, with one space for each stretch of white space.
double character_error_rate(const std::vector<std::string>& outputs, const References& references);

/// The share of outputs that equal one of their references, but for the kind and amount of space.
double exact_match(const std::vector<std::string>& outputs, const References& references);

}  // namespace heed::models
