// A HeatMap as grids of shades from 0 to 1, for a terminal or a page.
#pragma once

#include <heed/models/display.h>

namespace heed::cli {

using Grid = std::vector<std::vector<double>>;

Grid rows_of(const Tensor& matrix);
// In at most `most` columns. Each row is over its largest, as a weight is shared among many frames.
Grid frame_weights(const models::HeatMap& map, Index most);
// At most [bands, frames], the highest band first.
Grid loudness(const models::HeatMap& map, Index bands, Index frames);
// Short and printable, with a leading space made visible.
std::string token_label(const std::string& token);

}  // namespace heed::cli
