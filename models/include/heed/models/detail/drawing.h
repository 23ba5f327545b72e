// What a terminal and a page share in drawing a Section.
#pragma once

#include <heed/models/display.h>

namespace heed::detail {

// Shades from 0 to 1.
using Grid = std::vector<std::vector<double>>;

Grid rows_of(const Tensor& matrix);
// In at most `most` columns. Each row is over its largest, as a weight is shared among many frames.
Grid frame_weights(const models::HeatMap& map, Index most);
// At most [bands, frames], the highest band first.
Grid loudness(const models::HeatMap& map, Index bands, Index frames);
// Short and printable, with a leading space made visible.
std::string token_label(const std::string& token);
// Control characters spelt out, so that users' text stays on its line and cannot steer a terminal.
std::string printable(std::string_view text);

// From 0, in the order in which the labels first occur. They choose the labels' colours.
std::map<std::string, std::size_t> label_numbers(const std::vector<models::TaggedText>& texts);

bool has_highlights(const models::Page& page);

}  // namespace heed::detail
