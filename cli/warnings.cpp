#include "warnings.h"

#include <algorithm>

namespace heed::cli {
namespace {

std::vector<std::string> given_warnings;

}  // namespace

void add_warning(const std::string& sentence) {
  if (std::ranges::count(given_warnings, sentence) > 0) return;
  given_warnings.push_back(sentence);
  note("Warning: {}", sentence);
}

const std::vector<std::string>& warnings() { return given_warnings; }

}  // namespace heed::cli
