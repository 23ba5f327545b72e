// What a task has to show, on standard output or in a file.
#pragma once

#include <heed/models/display.h>

#include <filesystem>

namespace heed::cli {

// Charts and figures are for pages, and are left out.
void print_sections(const std::vector<models::Section>& sections);

// All of it, as an HTML file.
void write_page(const std::filesystem::path& path, const models::Page& page);

// Whether standard output takes colours, and the user wants them.
bool shows_colour();

}  // namespace heed::cli
