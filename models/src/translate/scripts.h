// Telling the scripts that put no spaces between words.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace heed::models {

enum class Script {
  spaced,
  chinese,
  japanese,
  southeast_asian,  // Thai, Lao, Burmese and Khmer.
};

// A byte that is not UTF-8 goes with the character before it.
std::vector<std::string_view> code_points(std::string_view text);
char32_t code_of(std::string_view character);

// Japanese is only its kana, and Chinese includes the punctuation that they share.
Script script_of(char32_t character);
// An unspaced script counts once it has a quarter of the characters.
Script script_of(const std::vector<std::string>& texts);

}  // namespace heed::models
