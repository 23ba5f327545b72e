// An Attribution as a front end shows it.
#pragma once

#include <heed/models/display.h>
#include <heed/models/prediction.h>

#include "models/src/store/model_files.h"

namespace heed::models {

// `text`, shaded by its tokens' attention or saliency.
Highlights token_highlights(std::string_view text, const Attribution& reasons,
                            double ExplainedToken::*field);

// Attention, saliency, any sentences, each head where there are several, and any n-grams. The
// saliency is for and against `subject`.
std::vector<Section> attribution_views(std::string_view text, const Attribution& reasons,
                                       const std::string& subject);

Json attribution_json(std::string_view text, const Attribution& reasons);

}  // namespace heed::models
