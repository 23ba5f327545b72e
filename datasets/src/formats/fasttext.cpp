// fastText's lines: any word that starts with __label__ is a label, and the rest is the text.
#include <unicode/uchar.h>

#include <utility>

#include "datasets/src/formats/records.h"
#include "datasets/src/io/limits.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

constexpr std::string_view label_prefix = "__label__";

struct FastTextLine {
  std::string text;
  std::vector<std::string> labels;
};

// The bytes of the first white space from `at` on, of any kind; or else the line's end.
std::pair<std::size_t, std::size_t> next_space(std::string_view line, Index at) {
  while (at < std::ssize(line)) {
    const Index begin = at;
    if (u_isUWhiteSpace(next_character(line, at))) return {begin, at};
  }
  return {line.size(), line.size()};
}

FastTextLine parse_fasttext(std::string_view line) {
  FastTextLine parsed;
  std::size_t done = 0;
  for (auto at = line.find(label_prefix); at != std::string_view::npos;
       at = line.find(label_prefix, at + 1)) {
    if (at != done && line[at - 1] != ' ' && line[at - 1] != '\t') continue;
    const std::size_t name = at + label_prefix.size();
    const auto [end, after_space] = next_space(line, name);
    parsed.text.append(line.substr(done, at - done));
    parsed.labels.emplace_back(line.substr(name, end - name));
    done = after_space;
  }
  parsed.text.append(line.substr(done));
  return parsed;
}

// Not so "__label__a,text", which is a row of a table.
bool has_fasttext_label(std::string_view line) {
  const std::vector<std::string> labels = parse_fasttext(line).labels;
  return !labels.empty() && labels[0].find_first_of(",;") == std::string::npos;
}

}  // namespace

bool looks_like_fasttext(LineStream& lines) {
  if (has_fasttext_label(*lines.peek())) return true;
  if (lines.peek()->find('\t') != std::string::npos) return false;  // It may be a header.
  for (Index ahead = 1; ahead < sampled_lines && lines.peek(ahead) != nullptr; ++ahead) {
    const std::string& line = *lines.peek(ahead);
    if (line.starts_with(label_prefix) && has_fasttext_label(line)) return true;
  }
  return false;
}

std::string without_fasttext_labels(const std::string& line) { return parse_fasttext(line).text; }

void read_fasttext(LineStream& lines, RecordSink& sink) {
  sink.report().format = "fastText lines";
  for (; next_record(lines, sink); lines.drop()) {
    const FastTextLine parsed = parse_fasttext(*lines.peek());
    sink.add({.line = lines.number(), .text = parsed.text, .label_list = &parsed.labels});
  }
}

}  // namespace heed::datasets::detail
