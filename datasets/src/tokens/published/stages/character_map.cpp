// The "Precompiled" normaliser. Its table is SentencePiece's: the size of a double-array trie, that
// trie, and the replacements, each ended by a null. The tokenizers library applies it by grapheme,
// and so not quite as SentencePiece does.

#include "datasets/src/tokens/published/stages/stages.h"
#include "datasets/src/tokens/scanners.h"

namespace heed::datasets::detail {
namespace {

std::string bytes_of_base64(const PublishedJson& field) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  std::size_t bits = 0, count = 0;
  for (const char digit : field.text_or("")) {
    if (digit == '=') break;
    const std::size_t value = digits.find(digit);
    if (value == digits.npos) field.refuse("base64");
    bits = bits << 6 | value;
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes += static_cast<char>(bits >> count);
  }
  return bytes;
}

class CharacterMap {
 public:
  explicit CharacterMap(const PublishedJson& field) {
    const std::string table = bytes_of_base64(field);
    if (table.empty()) return;
    const auto word_at = [&](std::size_t at) {
      std::uint32_t word = 0;
      for (std::size_t byte = std::min(at + 4, table.size()); byte-- > at;)
        word = word << 8 | static_cast<unsigned char>(table[byte]);
      return word;
    };
    const std::size_t end = std::size_t{4} + word_at(0);
    if (end > table.size() || end % 4 != 0 || !is_utf8(std::string_view(table).substr(end)))
      field.refuse("a whole table of SentencePiece's");
    for (std::size_t at = 4; at < end; at += 4) units_.push_back(word_at(at));
    replacements_ = table.substr(end);
  }

  void operator()(const Passage& passage, PassageVisitor next) const {
    Rewriting normal(passage);
    for_each_grapheme(passage.text, [&](std::string_view grapheme) {
      const bool is_single = std::ssize(grapheme) == utf8_size(grapheme[0]);
      const char* whole = !is_single && grapheme.size() < 6 ? replacement(grapheme) : nullptr;
      if (whole != nullptr) return normal.replace(std::ssize(grapheme), whole);
      for (Index size = 0; !grapheme.empty(); grapheme.remove_prefix(size)) {
        size = utf8_size(grapheme[0]);
        const char* found = replacement(grapheme.substr(0, size));
        found != nullptr ? normal.replace(size, found) : normal.keep(size);
      }
    });
    next(normal.result());
  }

 private:
  template <class Visit>
  static void for_each_grapheme(std::string_view text, const Visit& visit) {
    if (is_ascii(text)) {
      for (std::size_t size = 0; !text.empty(); text.remove_prefix(size)) {
        size = text.starts_with("\r\n") ? 2 : 1;
        visit(text.substr(0, size));
      }
      return;
    }
    icu::BreakIterator& breaks = breaks_in<icu::BreakIterator::createCharacterInstance>(text);
    for (int begin = 0, end = 0; (end = breaks.next()) != icu::BreakIterator::DONE; begin = end)
      visit(text.substr(begin, end - begin));
  }

  // That of the shortest key that `text` starts with, or null. A unit has its label in bits 0 to 7,
  // whether a key ends there in bit 8, and the offset of its children from bit 10.
  const char* replacement(std::string_view text) const {
    const auto unit = [&](std::size_t at) { return at < units_.size() ? units_[at] : 0; };
    const auto children = [](std::uint32_t its) { return its >> 10 << ((its & 0x200) >> 6); };
    std::size_t at = children(unit(0));
    for (const unsigned char byte : text) {
      const std::uint32_t found = unit(at ^ byte);
      if (byte == 0 || (found & 0x800000FF) != byte) break;
      at ^= byte ^ children(found);
      if ((found & 0x100) == 0) continue;
      const Index start = std::min<Index>(unit(at) & 0x7FFFFFFF, std::ssize(replacements_));
      return replacements_.c_str() + character_start(replacements_, start);
    }
    return nullptr;
  }

  std::vector<std::uint32_t> units_;
  std::string replacements_;
};

}  // namespace

TextStage read_character_map(const PublishedJson& table) { return CharacterMap(table); }

}  // namespace heed::datasets::detail
