// What a task has to show, as one self-contained file.
#pragma once

#include <heed/models/display.h>

#include "html/html.h"

namespace heed::cli {

// The page has no script, and forbids loading anything.
void write_page(const std::filesystem::path& path, const models::Page& page);

bool has_highlights(const models::Page& page);

Html markup_of(const models::Chart& chart);
Html markup_of(const models::HeatMap& map);

}  // namespace heed::cli
