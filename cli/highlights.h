// A text with a shade behind each token, for a terminal or a page.
#pragma once

#include <heed/models/prediction.h>

#include <vector>

#include "html.h"

namespace heed::cli {

// Some bytes of the text, as the user spelt them.
struct Highlight {
  std::string_view text;
  double strength = 0;  // From -1 to 1.
  bool is_token = false;
  double value = 0;
  bool known = true;
};

using Highlights = std::vector<Highlight>;

// Only attention above an even share shows, since a short text gives every word a good deal.
Highlights attention_highlights(std::string_view text, const models::Explanation& explanation,
                                const std::vector<double>& weights);
Highlights attention_highlights(std::string_view text, const models::Explanation& explanation);
Highlights sentence_highlights(std::string_view text, const models::Explanation& explanation);
Highlights saliency_highlights(std::string_view text, const models::Explanation& explanation);

// Whether standard output takes colours, and the user wants them.
bool shows_colour();

// Orange for, and blue against. Without colour, the strongest are marked *for* and ~against~.
std::string for_terminal(const Highlights& highlights, bool colour);
Html for_page(const Highlights& highlights);

}  // namespace heed::cli
