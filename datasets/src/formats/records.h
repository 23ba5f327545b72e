// The formats that hold many records in one file.
#pragma once

#include <heed/datasets/read_texts.h>

#include "core/kernels/function_ref.h"
#include "datasets/src/examples/labelled_list.h"
#include "datasets/src/examples/pair_list.h"
#include "datasets/src/formats/delimited/header.h"
#include "datasets/src/io/line_stream.h"

namespace heed::datasets::detail {

inline constexpr std::string_view json_array_message =
    "cannot read a JSON array; export JSON Lines, one object on each line, as jq -c '.[]' does";

// Whether `line` is `bracket` alone or before one of `followers`. A title or a text may start with
// a bracket too.
bool opens_json(std::string_view line, char bracket, std::string_view followers);

// Inflates the bytes if need be, refuses what holds no records, and calls `read` at the first line
// that is not blank.
void open_records(ByteStream& bytes, Index max_bytes, const std::string& encoding,
                  SourceTally& examples,
                  kernels::FunctionRef<void(LineStream&, bool is_json)> read);

// Calls `take` on each row that is a record, while it is the first of `lines`.
void read_rows(LineStream& lines, const TableLayout& layout, SourceTally& examples,
               kernels::FunctionRef<void(const Row&)> take);

// Reads whichever of the formats below the bytes are in, gzipped or not.
void read_records(ByteStream& bytes, Index max_bytes, const TextReadOptions& options,
                  ExampleList& examples);

// For all of these, the first line is there and is not blank.
void read_table(LineStream& lines, const TextReadOptions& options, ExampleList& examples);
void read_json_lines(LineStream& lines, const TextReadOptions& options, ExampleList& examples);
void read_json_texts(LineStream& lines, const TextReadOptions& options,
                     kernels::FunctionRef<void(std::string_view)> take);
void read_fasttext(LineStream& lines, ExampleList& examples);
bool looks_like_fasttext(LineStream& lines);
std::string without_fasttext_labels(const std::string& line);
void read_pair_table(LineStream& lines, const PairReadOptions& options, PairList& pairs);
void read_json_pairs(LineStream& lines, const PairReadOptions& options, PairList& pairs);

}  // namespace heed::datasets::detail
