// How near written texts are to the right ones. Words are whatever stands between white space.
#pragma once

#include <string>
#include <vector>

namespace heed::models {

/// For each output, one right answer or more.
using References = std::vector<std::vector<std::string>>;

/// Corpus BLEU from 0 to 100 (Papineni et al. 2002), equal to sacreBLEU's with `--tokenize none`.
double bleu(const std::vector<std::string>& outputs, const References& references);

/// All edits over all reference words, each output against its nearest reference. It can exceed 1.
double word_error_rate(const std::vector<std::string>& outputs, const References& references);
/// Likewise for characters, with one space between words.
double character_error_rate(const std::vector<std::string>& outputs, const References& references);

/// The share of outputs that have the words of one of their references.
double exact_match(const std::vector<std::string>& outputs, const References& references);

}  // namespace heed::models
