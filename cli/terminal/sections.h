// What a task has to show, on standard output.
#pragma once

#include <heed/models/display.h>

namespace heed::cli {

// From 0, in the order in which the labels first occur. They choose the labels' colours.
std::map<std::string, std::size_t> label_numbers(const std::vector<models::TaggedText>& texts);

// Charts and figures are for pages, and are left out.
void print_sections(const std::vector<models::Section>& sections);

// Whether standard output takes colours, and the user wants them.
bool shows_colour();

}  // namespace heed::cli
