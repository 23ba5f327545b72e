#include "datasets/src/io/strings.h"

#include <fmt/format.h>
#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <cctype>
#include <charconv>

namespace heed::datasets::detail {
namespace {

bool is_padding(UChar32 character) { return character == 0xfeff || u_isUWhiteSpace(character); }

template <class T>
std::optional<T> number_in_full(std::string_view text) {
  T value = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (failure != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace

void check_utf8(std::string_view text, std::string_view prefix) {
  for (Index begin = 0, end = 0; begin < std::ssize(text); begin = end) {
    if (next_character(text, end) < 0) throw Error("{}invalid UTF-8 at byte {}", prefix, begin);
  }
}

void check_icu(UErrorCode status) {
  if (U_FAILURE(status)) throw Error("ICU failed with {}", u_errorName(status));
}

std::string_view trimmed(std::string_view text) {
  for (Index end = 0; !text.empty() && is_padding(next_character(text, end)); end = 0) {
    text.remove_prefix(end);
  }
  while (!text.empty()) {
    const Index begin = character_start(text, std::ssize(text) - 1);
    if (Index end = begin; !is_padding(next_character(text, end))) break;
    text = text.substr(0, begin);
  }
  return text;
}

bool is_fence(std::string_view line) {
  line = trimmed(line);
  if (!line.starts_with("```")) return false;
  line = trimmed(line.substr(std::min(line.find_first_not_of('`'), line.size())));
  return std::ranges::all_of(line,
                             [](unsigned char c) { return c < 0x80 && std::isalpha(c) != 0; });
}

std::vector<std::string> split_at(std::string_view text, std::string_view separators) {
  std::vector<std::string> parts;
  while (true) {
    const auto end =
        separators.size() == 1 ? text.find(separators[0]) : text.find_first_of(separators);
    parts.emplace_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::string in_double_quotes(std::string_view text) {
  std::string cell = "\"";
  for (const char byte : text) cell.append(byte == '"' ? 2 : 1, byte);
  return cell + '"';
}

std::string with_plain_line_ends(std::string_view text) {
  std::string plain;
  for (auto end = text.find('\r'); end != std::string_view::npos; end = text.find('\r')) {
    plain.append(text.substr(0, end));
    text.remove_prefix(end + 1);
    if (!text.starts_with('\n')) plain += '\n';
  }
  return plain.empty() ? std::string(text) : plain.append(text);
}

std::string composed(std::string_view text, icu::Edits* edits) {
  UErrorCode status = U_ZERO_ERROR;
  std::string result;
  icu::StringByteSink<std::string> sink(&result);
  const icu::Normalizer2* form = icu::Normalizer2::getNFCInstance(status);
  if (U_SUCCESS(status)) form->normalizeUTF8(0, text, sink, edits, status);
  check_icu(status);
  return result;
}

std::string name_key(std::string_view name) {
  icu::UnicodeString kept;
  for (Index end = 0; end < std::ssize(name);) {
    const UChar32 character = next_character(name, end);
    if (u_isalnum(character)) kept.append(character);
  }
  std::string key;
  return kept.foldCase().toUTF8String(key);
}

bool is_one_of(std::string_view word, std::string_view words) {
  for (std::size_t begin = 0, end = 0; begin < words.size(); begin = end + 1) {
    end = std::min(words.find(' ', begin), words.size());
    if (words.substr(begin, end - begin) == word) return true;
  }
  return false;
}

std::optional<Index> whole_number(std::string_view text) {
  return text.starts_with('-') ? std::nullopt : number_in_full<Index>(text);
}

std::optional<double> real_number(std::string_view text) {
  return number_in_full<double>(
      text.substr(text.starts_with('+') && !text.starts_with("+-") ? 1 : 0));
}

std::string printable(std::string_view text) {
  std::string valid;
  icu::UnicodeString::fromUTF8(text).toUTF8String(valid);
  std::ranges::replace_if(
      valid, [](unsigned char byte) { return byte < ' '; }, ' ');
  return valid;
}

std::string excerpt(std::string_view text) {
  Index end = 0;
  for (int shown = 0; shown < 60 && end < std::ssize(text); ++shown) next_character(text, end);
  return fmt::format("'{}{}'", printable(text.substr(0, end)), end < std::ssize(text) ? "..." : "");
}

std::string excerpts(const std::vector<std::string>& texts) {
  constexpr std::size_t most = 30;
  std::string list;
  for (std::size_t i = 0; i < std::min(most, texts.size()); ++i) {
    list += (i == 0 ? "" : ", ") + excerpt(trimmed(texts[i]));
  }
  return texts.size() > most ? fmt::format("{} and {} more", list, texts.size() - most) : list;
}

}  // namespace heed::datasets::detail
