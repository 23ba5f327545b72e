// What a path says about its file.
#pragma once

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
std::string_view without_gz(std::string_view path);

// By its extension, before any ".gz".
bool is_surely_table(std::string_view path);
bool is_sound_file(std::string_view path);
// A README, a licence or the like.
bool is_note(std::string_view path);
// Below a folder named unsup, where IMDB keeps its unlabelled reviews.
bool is_unlabelled(std::string_view path);

// The split that exactly one word of a name stands for, as in "reviews_train.csv".
Split split_named_in(std::string_view path);

}  // namespace heed::datasets::detail
