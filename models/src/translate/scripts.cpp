#include "models/src/translate/scripts.h"

#include <map>

namespace heed::models {

std::vector<std::string_view> code_points(std::string_view text) {
  std::vector<std::string_view> characters;
  for (std::size_t begin = 0, end = 1; begin < text.size(); begin = end++) {
    while (end < text.size() && (text[end] & 0xc0) == 0x80) ++end;
    characters.push_back(text.substr(begin, end - begin));
  }
  return characters;
}

char32_t code_of(std::string_view character) {
  char32_t code = static_cast<unsigned char>(character[0]);
  if (character.size() > 4) return 0xfffd;
  if (character.size() > 1) code &= 0x7fU >> character.size();
  for (const char byte : character.substr(1)) code = code << 6 | (byte & 0x3fU);
  return code;
}

Script script_of(char32_t character) {
  const auto within = [&](char32_t first, char32_t last) {
    return character >= first && character <= last;
  };
  if (within(0x3040, 0x30ff) || within(0xff66, 0xff9f)) return Script::japanese;
  if (within(0x3001, 0x303f) || within(0x3400, 0x9fff) || within(0xf900, 0xfaff) ||
      within(0xff01, 0xff65) || within(0x20000, 0x3ffff))
    return Script::chinese;
  if (within(0xe00, 0xeff) || within(0x1000, 0x109f) || within(0x1780, 0x17ff))
    return Script::southeast_asian;
  return Script::spaced;
}

Script script_of(const std::vector<std::string>& texts) {
  using enum Script;
  constexpr std::size_t sampled = 2000;
  std::map<Script, std::size_t> counts;
  for (std::size_t i = 0; i < texts.size(); i += texts.size() / sampled + 1) {
    for (const std::string_view character : code_points(texts[i])) {
      if (character != " ") ++counts[script_of(code_of(character))];
    }
  }
  const std::size_t east_asian = counts[chinese] + counts[japanese];
  if (3 * (east_asian + counts[southeast_asian]) <= counts[spaced]) return spaced;
  if (counts[southeast_asian] > east_asian) return southeast_asian;
  return 10 * counts[japanese] > east_asian ? japanese : chinese;
}

}  // namespace heed::models
