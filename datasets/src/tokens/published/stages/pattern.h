// What a stage looks for in a text.
#pragma once

#include "datasets/src/tokens/published/stages/stages.h"

namespace heed::datasets::detail {

// Visits the bytes of each match, from the left. Matches do not overlap.
using MatchVisitor = kernels::FunctionRef<void(Index begin, Index end)>;
using TextPattern = std::function<void(std::string_view text, MatchVisitor)>;

TextPattern literal_pattern(std::string literal);
TextPattern regex_pattern(const std::string& expression);
// Each character that passes the test is a match.
TextPattern character_pattern(bool (*test)(UChar32));
// {"String": ...} or {"Regex": ...}
TextPattern read_pattern(const PublishedJson& pattern);

// Puts `content` in the place of each match.
TextStage replacing_stage(TextPattern pattern, std::string content);

}  // namespace heed::datasets::detail
