// A library names an option as its C++ caller knows it, as in `text_column`. Only the command line
// knows flags.
#include <heed/core/detail/files.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <vector>

#include "tests/support/catch.h"

namespace {

using Literals = std::vector<std::string>;

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

// What stands between the quotes of each string literal in C++ `source`.
Literals string_literals(const std::string& source) {
  Literals literals;
  const auto find = [&](const std::string& text, std::size_t from) {
    return std::min(source.find(text, from), source.size());
  };
  for (std::size_t i = 0; i < source.size(); ++i) {
    const char c = source[i], before = i > 0 ? source[i - 1] : ' ';
    if (source.compare(i, 2, "//") == 0) {
      i = find("\n", i);
    } else if (source.compare(i, 2, "/*") == 0) {
      i = find("*/", i + 2) + 1;
    } else if (c == '"' && before == 'R') {
      const std::size_t begin = find("(", i) + 1;
      const std::string closing = ")" + source.substr(i + 1, begin - i - 2) + '"';
      const std::size_t end = find(closing, begin);
      literals.push_back(source.substr(begin, end - begin));
      i = end + closing.size() - 1;
    } else if (c == '"' || (c == '\'' && std::isxdigit(static_cast<unsigned char>(before)) == 0)) {
      const std::size_t begin = ++i;
      while (i < source.size() && source[i] != c) i += source[i] == '\\' ? 2 : 1;
      if (c == '"') literals.push_back(source.substr(begin, i - begin));
    }
  }
  return literals;
}

// Slurm's flags, straight after `srun`, are the same for every caller.
bool names_a_flag(const std::string& text) {
  for (auto at = text.find("--"); at != std::string::npos; at = text.find("--", at + 1)) {
    const std::string_view before(text.data(), at);
    const bool starts_word = before.empty() || !is_word_character(before.back());
    const bool has_name = is_word_character(text[at + 2]) || text[at + 2] == '{';
    if (starts_word && has_name && !before.ends_with("srun ")) return true;
  }
  return false;
}

}  // namespace

TEST_CASE("The rule on flags reads strings, and nothing else") {
  CHECK(string_literals("--i; f('\"', 1'000, \"a \\\" // b\"); // \"c\"\n/* \"d\" */ \"e\"") ==
        Literals{"a \\\" // b", "e"});
  CHECK(string_literals("R\"x(a \")\" b)x\" \"c\"") == Literals{"a \")\" b", "c"});
  for (const char* text : {"--lines", "give --text-column", "(--init)", "--{}"})
    CHECK(names_a_flag(text));
  for (const char* text : {"`text_column`", "--", "models--{}", "a -- b", "srun --mpi=pmix"})
    CHECK_FALSE(names_a_flag(text));
}

TEST_CASE("No library names a command-line flag") {
  // identity_keys::init_in_release_1, a key in the checkpoints that release 1.0 stored.
  const std::string stored_key = "the first model (--init)";
  int strings = 0;
  for (const char* library : {"core", "autograd", "nn", "optim", "datasets", "models"}) {
    for (const auto& file : std::filesystem::recursive_directory_iterator(
             std::filesystem::path(HEED_SOURCE_DIR) / library)) {
      if (file.path().extension() != ".h" && file.path().extension() != ".cpp") continue;
      Literals with_flags;
      for (const std::string& text : string_literals(heed::detail::read_file(file.path()))) {
        if (names_a_flag(text) && text != stored_key) with_flags.push_back(text);
        ++strings;
      }
      CAPTURE(file.path().string());
      CAPTURE(with_flags);
      CHECK(with_flags.empty());
    }
  }
  CHECK(strings > 2000);
}
