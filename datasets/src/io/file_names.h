// What a path says about its file.
#pragma once

#include <heed/datasets/audio.h>
#include <heed/datasets/text_dataset.h>

#include <array>
#include <string>
#include <string_view>

namespace heed::datasets::detail {

enum class Split { none, train, validation, test };

// Data that names no split is for training.
template <class Data>
Data& split_of(DataSplits<Data>& splits, Split split) {
  if (split == Split::validation) return splits.validation;
  return split == Split::test ? splits.test : splits.train;
}

inline constexpr std::array<std::pair<Split, std::string_view>, 3> split_names = {
    {{Split::train, "train training"},
     {Split::validation, "dev val valid validation"},
     {Split::test, "test testing"}}};

// The last part of a path, which for a folder ends in '/'.
std::string_view last_part(std::string_view path);
// In lower case: what stands before the name's first dot, and after its last.
std::string stem_key(std::string_view path);
std::string extension_key(std::string_view path);
// Without any .gz, .xz or the like.
std::string_view without_compression(std::string_view path);

// These go by the extension, before that of any compression. The first is for tables of lines, and
// the second for workbooks, Parquet and JSON, which may also be notes beside the data.
bool is_surely_table(std::string_view path);
bool is_document_name(std::string_view path);
// The likeliest tables: those of lines, or else workbooks and Parquet, or else JSON.
std::vector<std::string> tables_among(const std::vector<std::string>& paths);
// Without the compressed files whose unpacked copies are there. `paths` is sorted.
std::vector<std::string> without_packed_copies(const std::vector<std::string>& paths);
// A README, a licence or the like.
bool is_note(std::string_view path);
// Whether its name suits a file that is one text.
bool is_text_file(std::string_view path);
// Below a folder named unsup, where IMDB keeps its unlabelled reviews.
bool is_unlabelled(std::string_view path);

// The split that exactly one word of a name stands for, as in "reviews_train.csv".
Split split_named_in(std::string_view path);

}  // namespace heed::datasets::detail
