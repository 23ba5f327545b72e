// What a task has to show, on standard output.
#pragma once

#include <heed/models/display.h>

namespace heed::cli {

// Charts and figures are for pages, and are left out.
void print_sections(const std::vector<models::Section>& sections);

// Whether standard output takes colours, and the user wants them.
bool shows_colour();

}  // namespace heed::cli
