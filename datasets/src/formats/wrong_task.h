// Data for another task. It often parses, and a model would learn the wrong thing from it.
#pragma once

#include <heed/core/error.h>

#include "datasets/src/formats/columns.h"
#include "datasets/src/io/file_tree.h"
#include "datasets/src/io/line_stream.h"

#include <map>

namespace heed::datasets::detail {

// Its message names the task.
class WrongTask : public Error {
 public:
  using Error::Error;
};

// Throws WrongTask for tagged tokens, spans, labelled pairs of texts or running text. It only
// peeks.
void refuse_other_tasks(LineStream& lines, const ColumnRequest& request, DataKind kind);
// The same for the first files of a folder or an archive that could not be read.
void refuse_other_tasks(const FileTree& tree, const ColumnRequest& request,
                        const std::string& encoding, DataKind kind);

// Throws WrongTask if the labels, with so many examples each, are quantities or the tags of tokens.
void refuse_other_labels(const std::map<std::string, Index>& counts, const ReadReport& source);
// The same for quantities as a translator's targets, where the user did not choose their column.
void refuse_other_targets(const std::vector<std::string>& targets, const ReadReport& source);

// O, or such as B-PER and I-PER.
bool is_span_tag(std::string_view word);
[[noreturn]] void refuse_tagging(std::string_view name, std::string_view evidence);
// CoNLL and CoNLL-U files, and JSON Lines of tokens and tags or of spans.
void refuse_tagged_lines(LineStream& sample, bool is_json, const ColumnRequest& request);

}  // namespace heed::datasets::detail
