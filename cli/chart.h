#pragma once

#include <vector>

#include "html.h"

namespace heed::cli {

struct Series {
  std::string name;
  std::vector<std::pair<double, double>> points;
  bool dots = false;
};

// An SVG of one or two series against the epochs done, from 0 to `epochs`.
Html line_chart(const std::string& title, const std::vector<Series>& all, double epochs);

}  // namespace heed::cli
