#include <filesystem>
#include <map>

#include "tests/support/catch.h"

TEST_CASE("No folder has more than 22 source files") {
  namespace fs = std::filesystem;
  std::map<std::string, int> sources;
  for (fs::recursive_directory_iterator entry(HEED_SOURCE_DIR), end; entry != end; ++entry) {
    const fs::path& path = entry->path();
    const std::string name = path.filename().string();
    const bool is_generated = entry.depth() == 0 && entry->is_directory() &&
                              (name.starts_with("build") || exists(path / "CMakeCache.txt"));
    if (is_generated || name.starts_with('.')) entry.disable_recursion_pending();
    if (path.extension() == ".cpp")
      ++sources[path.parent_path().lexically_relative(HEED_SOURCE_DIR).string()];
  }
  CHECK(sources.contains("core/kernels/simd"));
  for (const auto& folder : sources) {
    INFO(folder.first << " needs subfolders");
    CHECK(folder.second <= 22);
  }
}
