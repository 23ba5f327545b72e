#include <heed/core/detail/files.h>

#include <filesystem>
#include <map>
#include <set>
#include <sstream>

#include "tests/support/catch.h"

namespace {

// What each folder may include, besides itself.
const std::map<std::string, std::set<std::string>> dependencies{
    {"core", {}},
    {"autograd", {"core"}},
    {"nn", {"core", "autograd"}},
    {"optim", {"core", "autograd", "nn"}},
    {"datasets", {"core"}},
    {"models", {"core", "autograd", "nn", "optim", "datasets"}},
    {"cli", {"core", "autograd", "nn", "optim", "datasets", "models"}},
    {"python", {"core", "autograd", "nn", "optim", "datasets", "models"}},
};

bool may_include(const std::string& folder, bool is_public, const std::string& header) {
  const auto reaches = [&](const std::string& other) {
    return other == folder || dependencies.at(folder).contains(other);
  };
  const std::string first = header.substr(0, header.find('/'));
  if (first == "heed") return reaches(header.substr(5, header.find('/', 5) - 5));
  if (first == "dlpack") return folder == "core";
  if (is_public) return first == "fmt" || header.find('.') == std::string::npos;
  if (header.starts_with("core/kernels/") || header.starts_with("core/internal/"))
    return folder != "cli" && folder != "python";
  if (header == "cli/program.h") return folder == "python";
  if (header.starts_with("autograd/internal/")) return folder == "autograd" || folder == "nn";
  if (header.starts_with("nn/internal/"))
    return reaches("nn") && folder != "cli" && folder != "python";
  if (first == "hwy") return folder == "core" || folder == "nn" || folder == "optim";
  if (header == "cblas.h") return folder == "core";
  return !dependencies.contains(first) || first == folder;
}

}  // namespace

TEST_CASE("The include rule catches what runs the wrong way") {
  CHECK(may_include("nn", true, "heed/autograd/tape.h"));
  CHECK_FALSE(may_include("autograd", false, "heed/nn/gru.h"));
  CHECK_FALSE(may_include("datasets", false, "heed/autograd/tape.h"));
  CHECK_FALSE(may_include("nn", false, "autograd/src/pass.h"));
  CHECK_FALSE(may_include("optim", false, "autograd/internal/op.h"));
  CHECK_FALSE(may_include("nn", false, "heed/heed.h"));
  CHECK_FALSE(may_include("nn", true, "core/kernels/gemm/gemm.h"));
  CHECK_FALSE(may_include("models", true, "nlohmann/json.hpp"));
}

TEST_CASE("No folder includes what it may not") {
  int includes = 0;
  for (const auto& [folder, others] : dependencies) {
    for (const auto& file : std::filesystem::recursive_directory_iterator(
             std::filesystem::path(HEED_SOURCE_DIR) / folder)) {
      if (file.path().extension() != ".h" && file.path().extension() != ".cpp") continue;
      const bool is_public = file.path().string().find(folder + "/include/") != std::string::npos;
      std::istringstream lines(heed::detail::read_file(file.path()));
      for (std::string line; std::getline(lines, line);) {
        if (!line.starts_with("#include ")) continue;
        CAPTURE(file.path().string(), line);
        CHECK(may_include(folder, is_public, line.substr(10, line.find_first_of(">\"", 10) - 10)));
        ++includes;
      }
    }
  }
  CHECK(includes > 300);
}
