#include "datasets/src/formats/records.h"

#include "datasets/src/formats/wrong_task.h"
#include "datasets/src/io/archive_reader.h"
#include "datasets/src/io/limits.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

// JSON may also start below a comment or a Markdown fence, which is then the line that the error
// names.
bool looks_like_json_lines(LineStream& lines) {
  const Index lines_to_try = lines.peek()->find_first_of("#/`") == 0 ? sampled_lines : 1;
  for (Index ahead = 0; ahead < lines_to_try && lines.peek(ahead) != nullptr; ++ahead) {
    if (opens_json(*lines.peek(ahead), '{', "\"'}")) return true;
  }
  return false;
}

}  // namespace

bool opens_json(std::string_view line, char bracket, std::string_view followers) {
  line = trimmed(line);
  if (!line.starts_with(bracket)) return false;
  line = trimmed(line.substr(1));
  return line.empty() || followers.find(line[0]) != std::string_view::npos;
}

void open_records(ByteStream& bytes, Index max_bytes, const std::string& encoding,
                  SourceTally& examples, kernels::FunctionRef<void(LineStream&, bool)> read) {
  InflatedStream inflated(bytes, max_bytes);
  refuse_binary_formats(inflated);
  if (is_archive(bytes.name(), inflated)) {
    throw Error("{}: an archive is read only by its own path, not inside a folder or an archive",
                bytes.name());
  }
  LineStream lines(inflated, encoding);
  // The bytes come first, because an array is often one line that is over the limit.
  if (opens_json(inflated.peek(64).substr(0, 64), '[', "{") ||
      (lines.peek() != nullptr && opens_json(*lines.peek(), '[', "{"))) {
    lines.fail(json_array_message);
  }
  for (; lines.peek() != nullptr && is_blank(*lines.peek()); lines.drop()) {
    examples.skip("empty row", {lines.number()});
  }
  if (lines.peek() == nullptr) throw Error("{}: the file is empty", lines.name());
  if (lines.peek()->find('\0') != std::string::npos) lines.fail(nul_message);
  read(lines, looks_like_json_lines(lines));
}

void read_records(ByteStream& bytes, Index max_bytes, const TextReadOptions& options,
                  ExampleList& examples) {
  open_records(bytes, max_bytes, options.encoding, examples, [&](LineStream& lines, bool is_json) {
    if (!is_json && looks_like_fasttext(lines)) return read_fasttext(lines, examples);
    refuse_other_tasks(lines, is_json, class_request(options), DataKind::labelled);
    try {
      (is_json ? read_json_lines : read_table)(lines, options, examples);
    } catch (const Error&) {
      // Mending the row would not help.
      if (!options.labels_are_classes) examples.refuse_other_labels();
      throw;
    }
  });
}

}  // namespace heed::datasets::detail
