// Files have Oniguruma's regular expressions. ICU's are the same, but for what is rewritten or
// refused here.
#include "datasets/src/tokens/published/stages/pattern.h"

#include <unicode/regex.h>

namespace heed::datasets::detail {
namespace {

// The first byte, or two for an escape.
std::string_view first_regex_item(std::string_view rest) {
  return rest.substr(0, rest[0] == '\\' ? 2 : 1);
}

// `rest` is what follows `before` in the expression.
void refuse_other_meanings(std::string_view before, std::string_view rest, bool is_in_set) {
  const auto refuse = [&](std::initializer_list<std::string_view> constructs) {
    for (const std::string_view construct : constructs) {
      if (rest.starts_with(construct)) throw Error("ICU gives {} another meaning", construct);
    }
  };
  refuse({"\\h", "\\H", "\\K", "\\N", "\\O", "\\g", "\\v", "\\V", "\\y", "\\Y", "\\Q", "\\U"});
  if (is_in_set) return refuse({"--", "\\b", "[:punct:", "[:^punct:", "[:xdigit:", "[:^xdigit:"});
  refuse({"(?m", "(?im", "(?x"});
  if (!before.empty()) refuse({"(?i)"});
  const std::string_view stem = before.substr(0, before.find_last_not_of("0123456789") + 1);
  if (stem.size() < before.size()) refuse({"}+"});
  if (stem.ends_with('{')) refuse({"}?"});
}

std::string from_oniguruma(std::string_view expression) {
  std::string rewritten;
  Index open_sets = 0;
  for (std::string_view rest = expression, item; !rest.empty(); rest.remove_prefix(item.size())) {
    refuse_other_meanings(expression.substr(0, expression.size() - rest.size()), rest,
                          open_sets > 0);
    item = first_regex_item(rest);
    if (item == "[") ++open_sets;
    if (item == "]" && open_sets > 0) --open_sets;
    // Its words lack the zero-width joiners. Outside a set, they have Latin-1's other numbers.
    rewritten += item != "\\w" && item != "\\W"
                     ? std::string(item)
                     : fmt::format(R"([{}[\w--[\u200c\u200d]]{}])", item == "\\W" ? "^" : "",
                                   open_sets > 0 ? "" : "²³¹¼½¾");
  }
  return rewritten;
}

// ICU repeats a set without using its backtracking stack, but not a class such as \s.
std::string with_classes_as_sets(std::string_view expression) {
  std::string rewritten;
  for (std::string_view item; !expression.empty(); expression.remove_prefix(item.size())) {
    item = first_regex_item(expression);
    const bool is_class = is_one_of(item, R"(\s \S \w \W \d \D)");
    rewritten += is_class ? fmt::format("[{}]", item) : std::string(item);
  }
  return rewritten;
}

void find_regex(const icu::RegexPattern& pattern, std::string_view text, MatchVisitor visit) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUTextPointer input(
      utext_openUTF8(nullptr, text.data(), std::ssize(text), &status));
  const std::unique_ptr<icu::RegexMatcher> matcher(pattern.matcher(status));
  if (U_SUCCESS(status)) {
    matcher->reset(input.getAlias());
    // In units of 10,000 steps: a pattern that backtracks without end is an error.
    matcher->setTimeLimit(static_cast<std::int32_t>(1000 + text.size() / 100), status);
    if (text.size() > 10'000) matcher->setStackLimit(1 << 30, status);
  }
  for (Index done = -1; U_SUCCESS(status) && matcher->find(status);) {
    const Index begin = matcher->start64(status), end = matcher->end64(status);
    if (end > done) visit(begin, end);  // An empty match right after another does not count.
    done = end;
  }
  if (U_FAILURE(status)) {
    throw Error("tokenizer: its regular expression failed on a text of {} bytes, with {}",
                text.size(), u_errorName(status));
  }
}

}  // namespace

TextPattern literal_pattern(std::string literal) {
  return [literal = std::move(literal)](std::string_view text, MatchVisitor visit) {
    if (literal.empty()) return;
    for (std::size_t at = 0; (at = text.find(literal, at)) != text.npos; at += literal.size())
      visit(static_cast<Index>(at), static_cast<Index>(at + literal.size()));
  };
}

TextPattern regex_pattern(const std::string& expression) {
  UErrorCode status = U_ZERO_ERROR;
  const std::shared_ptr<const icu::RegexPattern> pattern(
      icu::RegexPattern::compile(icu::UnicodeString::fromUTF8(with_classes_as_sets(expression)),
                                 UREGEX_MULTILINE | UREGEX_UNIX_LINES, status));
  if (U_FAILURE(status)) throw Error("ICU gives {}", u_errorName(status));
  return
      [pattern](std::string_view text, MatchVisitor visit) { find_regex(*pattern, text, visit); };
}

TextPattern character_pattern(bool (*test)(UChar32)) {
  return [test](std::string_view text, MatchVisitor visit) {
    for (Index begin = 0, end = 0; begin < std::ssize(text); begin = end) {
      if (test(next_character(text, end))) visit(begin, end);
    }
  };
}

TextPattern read_pattern(const PublishedJson& pattern) {
  if (pattern["String"]) return literal_pattern(pattern["String"].text());
  const std::string expression = pattern["Regex"].text();
  try {
    return regex_pattern(from_oniguruma(expression));
  } catch (const Error& error) {
    pattern["Regex"].refuse(fmt::format("a regular expression that it can run ({})", error.what()));
  }
}

}  // namespace heed::datasets::detail
