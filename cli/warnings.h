// Doubts about the data or a score. Each is shown at once, and kept for the report and the JSON.
#pragma once

#include "output.h"

namespace heed::cli {

// Does nothing the second time.
void add_warning(const std::string& sentence);
const std::vector<std::string>& warnings();

template <class... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) {
  add_warning(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace heed::cli
