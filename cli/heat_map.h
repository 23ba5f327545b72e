// An alignment, with a row for each output token. Speech has its spectrogram below, on the same
// axis.
#pragma once

#include <heed/models/translation.h>

#include "html.h"
#include "output.h"

namespace heed::cli {

std::string heat_map_text(const models::Alignment& alignment);
Html heat_map_page(const models::Alignment& alignment);
Json alignment_json(const models::Alignment& alignment);

}  // namespace heed::cli
