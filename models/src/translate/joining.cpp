#include "models/src/translate/joining.h"

#include <heed/autograd/shaping.h>

#include <algorithm>
#include <cctype>

#include "models/src/translate/scripts.h"

namespace heed::models {
namespace {

std::string after_sentence(const std::string& first, const std::string& second) {
  // A passage may end with the source's own white space.
  if (first.empty() || second.empty() ||
      std::isspace(static_cast<unsigned char>(first.back())) != 0)
    return first + second;
  const std::string_view ending =
      std::string_view(first).substr(first.size() - std::min<std::size_t>(first.size(), 4));
  const Script script = script_of(code_of(code_points(ending).back()));
  return first + (script == Script::chinese || script == Script::japanese ? "" : " ") + second;
}

}  // namespace

void append(Translation& whole, const Translation& next) {
  const Candidate last = whole.candidates.back();
  whole.candidates.resize(std::max(whole.candidates.size(), next.candidates.size()), last);
  for (std::size_t i = 0; i < whole.candidates.size(); ++i) {
    Candidate& candidate = whole.candidates[i];
    const Candidate& more = next.candidates[std::min(i, next.candidates.size() - 1)];
    candidate = {after_sentence(candidate.text, more.text),
                 candidate.log_probability + more.log_probability, candidate.score + more.score,
                 candidate.ended && more.ended};
  }
  whole.text = whole.candidates[0].text;
  whole.tokens_cut += next.tokens_cut;
}

void append(Alignment& whole, const Alignment& next) {
  append(whole.translation, next.translation);
  whole.weights = cat({pad(whole.weights, 1, 0, next.weights.size(1)),
                       pad(next.weights, 1, whole.weights.size(1), 0)},
                      0);
  std::ranges::copy(next.source_tokens, std::back_inserter(whole.source_tokens));
  std::ranges::copy(next.output_tokens, std::back_inserter(whole.output_tokens));
}

}  // namespace heed::models
