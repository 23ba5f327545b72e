// Each of heed's parsers, given any bytes. It must answer or throw heed::Error, and nothing else.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace heed::testing {

struct FuzzTarget {
  std::string name;
  std::vector<std::string> seeds;  // Inputs that it accepts.
  std::function<void(const std::string& bytes)> read;
};

std::vector<FuzzTarget> fuzz_targets();
// Those of them that are the server's, if it is built.
std::vector<FuzzTarget> request_targets();

}  // namespace heed::testing
