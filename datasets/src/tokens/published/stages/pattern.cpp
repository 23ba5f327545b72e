// Files have Oniguruma's regular expressions. ICU's are the same, but for what is rewritten or
// refused here.
#include "datasets/src/tokens/published/stages/pattern.h"

#include <unicode/regex.h>

namespace heed::datasets::detail {
namespace {

// ICU repeats a set without using its backtracking stack, but not a class such as \s.
std::string in_icu_syntax(std::string_view expression) {
  std::string rewritten;
  for (std::size_t at = 0; at < expression.size(); ++at) {
    const std::string_view rest = expression.substr(at);
    const bool follows_digit = at > 0 && expression[at - 1] >= '0' && expression[at - 1] <= '9';
    for (const std::string_view other : {"\\h", "\\H", "\\K", "\\N", "\\O", "\\g", "\\v", "\\y",
                                         "\\Y", "(?m", "(?im", "(?x", "}+"}) {
      if (rest.starts_with(other) && (other != "}+" || follows_digit))
        throw Error("ICU gives {} another meaning", other);
    }
    const std::string_view item = rest.substr(0, rest[0] == '\\' ? 2 : 1);
    const bool is_class = is_one_of(item, R"(\s \S \w \W \d \D)");
    rewritten += is_class ? fmt::format("[{}]", item) : std::string(item);
    at += item.size() - 1;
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
      icu::RegexPattern::compile(icu::UnicodeString::fromUTF8(in_icu_syntax(expression)),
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
    return regex_pattern(expression);
  } catch (const Error& error) {
    pattern["Regex"].refuse(fmt::format("a regular expression that it can run ({})", error.what()));
  }
}

}  // namespace heed::datasets::detail
