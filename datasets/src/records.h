// The formats that hold many records in one file.
#pragma once

#include <heed/datasets/read_texts.h>

#include "datasets/src/example_list.h"
#include "datasets/src/line_stream.h"

namespace heed::datasets::detail {

// Reads whichever of the formats below the bytes are in, gzipped or not.
void read_records(ByteStream& bytes, Index max_bytes, const ReadOptions& options,
                  ExampleList& examples);

// For all of these, the first line is there and is not blank.
void read_table(LineStream& lines, const ReadOptions& options, ExampleList& examples);
void read_json_lines(LineStream& lines, const ReadOptions& options, ExampleList& examples);
void read_fasttext(LineStream& lines, ExampleList& examples);
bool looks_like_fasttext(LineStream& lines);

}  // namespace heed::datasets::detail
