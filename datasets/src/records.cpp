#include "datasets/src/records.h"

#include "datasets/src/file_stream.h"
#include "datasets/src/spelling.h"

namespace heed::datasets::detail {
namespace {

// Whether `line` is `bracket` alone or before one of `followers`. A title or a text may start with
// a bracket too.
bool opens_json(std::string_view line, char bracket, std::string_view followers) {
  line = trimmed(line);
  if (!line.starts_with(bracket)) return false;
  line = trimmed(line.substr(1));
  return line.empty() || followers.find(line[0]) != std::string_view::npos;
}

}  // namespace

void read_records(ByteStream& bytes, Index max_bytes, const ReadOptions& options,
                  ExampleList& examples) {
  InflatedStream inflated(bytes, max_bytes);
  LineStream lines(inflated, options.encoding);
  // The bytes come first, because an array is often one line that is over the limit.
  if (opens_json(inflated.peek(64).substr(0, 64), '[', "{") ||
      (lines.peek() != nullptr && opens_json(*lines.peek(), '[', "{"))) {
    lines.fail(
        "cannot read a JSON array; export JSON Lines, one object on each line, as jq -c '.[]' "
        "does");
  }
  for (; lines.peek() != nullptr && is_blank(*lines.peek()); lines.drop()) {
    examples.skip("empty row", {lines.number()});
  }
  if (lines.peek() == nullptr) throw Error("{}: the file is empty", lines.name());
  const std::string& first = *lines.peek();
  if (first.find('\0') != std::string::npos) lines.fail(nul_complaint);

  if (opens_json(first, '{', "\"'}")) return read_json_lines(lines, options, examples);
  if (looks_like_fasttext(lines)) return read_fasttext(lines, examples);
  read_table(lines, options, examples);
}

}  // namespace heed::datasets::detail
