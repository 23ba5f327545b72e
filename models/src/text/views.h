// An Attribution as a front end shows it.
#pragma once

#include <heed/models/display.h>
#include <heed/models/prediction.h>

#include <optional>

#include "models/src/store/model_files.h"

namespace heed::models {

// That of a pair, and nothing for a single text.
using SecondText = std::optional<std::string_view>;

// `text`, shaded by its tokens' attention or saliency.
Highlights token_highlights(std::string_view text, const Attribution& reasons,
                            double ExplainedToken::*field, SecondText pair = {});

// Attention, saliency, any sentences, each head where there are several, and any n-grams. The
// saliency is for and against `subject`.
std::vector<Section> attribution_views(std::string_view text, const Attribution& reasons,
                                       const std::string& subject, SecondText pair = {});

Json attribution_json(std::string_view text, const Attribution& reasons, SecondText pair = {});

}  // namespace heed::models
