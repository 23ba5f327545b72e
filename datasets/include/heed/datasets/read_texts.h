// Labelled texts from your own files.
#pragma once

#include <heed/core/error.h>
#include <heed/datasets/text_dataset.h>

#include <filesystem>
#include <functional>
#include <string>

namespace heed::datasets {

struct TextReadOptions {
  /// A name, a number from 1, or several to join, as in "Subject,Body". Empty for the usual names.
  std::string text_column = {};
  /// With `multi_label` it may also list several columns of 0 and 1, such as "spam,rude".
  std::string label_column = {};
  /// Any that ICU knows, such as "gb18030" or "cp1252"; else UTF-8. A byte-order mark overrides it.
  std::string encoding = {};
  /// Lets a text have any number of labels, and fills `label_sets` in place of `labels`.
  bool multi_label = false;
  /// For `load_text_splits`, as in `LocateOptions`.
  std::function<void(Index received, Index total)> on_download = {};
  /// Takes the labels for classes even if they look like quantities or like the tags of tokens.
  bool labels_are_classes = false;
  /// For regression: each label is a number, such as 4, -2.5, 1e-3 or 3,5, and goes into `values`.
  /// A row with an empty cell, NA, NaN or null there is skipped, as is a spreadsheet's total.
  /// Anything else is an error.
  bool numeric_labels = false;
  /// Takes labels as they are written: no spellings are merged, none is refused as a list, a total
  /// is a row like others, and only a comma, a semicolon or | divides a cell.
  bool exact_labels = false;
  /// A model's labels. Each stays whole and a class of its own, and gives its spelling to others.
  std::vector<std::string> known_labels = {};
  /// The column of each example's second text, which goes into `pairs`. A name, or a number from 1.
  std::string pair_column = {};
  /// For pairs: reads no labels, and puts all into one class without a name.
  bool no_labels = false;
  /// Reads pairs even without `pair_column`, by usual names such as premise and hypothesis.
  bool text_pairs = false;
};

/// Reads a delimited table, an .xlsx workbook, Parquet, JSON, JSON Lines, fastText's `__label__`
/// lines or a folder for each class, also compressed or inside an archive. Tables, folders, sheets
/// or keys named train, dev and test give those splits; anything else is all in `train`. A path
/// such as "book.xlsx#Reviews" chooses a sheet or a key.
///
/// The splits share their classes, sorted by name. Labels with the same `label_key` are one class,
/// under their commonest spelling. Texts and labels are trimmed, and their lines end in LF.
/// `read_reports` count whatever gave no example. Data for another task, such as tagging, is an
/// error that names the task.
///
///     const TextSplits data = read_texts("reviews.csv", {.label_column = "stars"});
TextSplits read_texts(const std::filesystem::path& path, const TextReadOptions& options = {});

/// Texts without labels: the lines of a file, the text column of a table in any
/// format, or each .txt file and table in a folder or an archive. There, whatever is named test is
/// not read, and where a folder is named unsup, nothing else is. Blank texts are left out.
std::vector<std::string> read_unlabelled(const std::filesystem::path& path,
                                         const TextReadOptions& options = {});

}  // namespace heed::datasets
