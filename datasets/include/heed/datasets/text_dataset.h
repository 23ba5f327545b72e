// Labelled texts, and seeded ways to divide them.
#pragma once

#include <heed/core/dtype.h>
#include <heed/core/error.h>
#include <heed/datasets/row_record.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace heed::datasets {

/// UTF-8 texts, each with one label, a set of labels or a number.
///
///     const TextDataset reviews{{"Dull.", "Great!"}, {0, 1}, {"neg", "pos"}};
///     const TextDataset posts{.texts = {"Oven repair?", "Hello"},
///                             .classes = {"baking", "tools"},
///                             .label_sets = {{0, 1}, {}}};
///     const TextDataset ratings{.texts = {"Dull.", "Great!"}, .values = {1.5, 5}};
struct TextDataset {
  std::vector<std::string> texts = {};
  std::vector<Index> labels = {};  ///< Positions in `classes`.
  std::vector<std::string> classes = {};
  /// In place of `labels`, where a text may have any number. Each set is in rising order.
  std::vector<std::vector<Index>> label_sets = {};
  /// For regression: each text's number, in place of `labels`, `classes` and `label_sets`.
  std::vector<double> values = {};
  /// Empty, or for each text the second text of its pair, such as a hypothesis or a passage.
  std::vector<std::string> pairs = {};

  Index size() const { return static_cast<Index>(texts.size()); }
  bool empty() const { return texts.empty(); }
  bool is_multi_label() const { return !label_sets.empty(); }
  bool has_values() const { return !values.empty(); }
  bool has_pairs() const { return !pairs.empty(); }
  /// One example's labels, from whichever of the two holds them. An example with a value has none.
  std::span<const Index> labels_of(Index example) const {
    if (has_values()) return {};
    if (is_multi_label()) return label_sets[example];
    return {&labels[example], 1};
  }
};

/// The data lacks a column or side that was asked for, or none was and the choice is open.
class ColumnError : public Error {
 public:
  using Error::Error;
};

/// Rows or files that gave no example, for one reason.
struct Skipped {
  std::string reason = {};  ///< Such as "no text".
  Index count = 0;
  std::string first = {};  ///< Where the first is, such as "line 7" or a file's name.
};

/// How one table, or one tree of class folders, was read.
struct ReadReport {
  std::string name = {};    ///< Such as "reviews.zip: train.csv".
  std::string format = {};  ///< Such as "comma-separated table".
  std::string text_column = {};
  std::string label_column = {};
  Index examples = 0;
  std::vector<Skipped> skipped = {};
  /// For pairs: nothing said which side is the source, so the order did.
  bool direction_assumed = false;
  /// Labels that were read as another spelling of theirs, each with that one.
  std::vector<std::pair<std::string, std::string>> respelled = {};
  std::string pair_column = {};
  /// Such as "'predicted_labels'", if unread beside empty label sets.
  std::string unused_answers = {};
};

/// A split that the data lacks is empty. Data that names no splits is all in `train`.
template <class Data>
struct DataSplits {
  Data train = {};
  Data validation = {};
  Data test = {};
  std::vector<ReadReport> read_reports = {};
};

using TextSplits = DataSplits<TextDataset>;

/// Throws unless each text has its labels or a finite value, all or none have a second text, each
/// label names a class and no two classes share a name.
void validate(const TextDataset& data);

/// The same for labels that differ only in case, spacing, Unicode form or number format, such as
/// "Sci Fi" and "scifi", or "1", "1.0" and "true".
std::string label_key(std::string_view label);

/// The number of examples of each class.
std::vector<Index> class_counts(const TextDataset& data);

/// Copies of the examples at the positions `rows`, in that order, with the same classes.
TextDataset select_rows(const TextDataset& data, std::span<const Index> rows);

/// One for each text. That of a pair is of both its texts, in either order.
std::vector<Fingerprint> fingerprints(const TextDataset& data);
/// Adds the rows to `record`, and unless they are pairs, a few parts of each.
void record_rows(RowRecord& record, RowUse use, const TextDataset& data);
/// The fingerprints, but a row of `record` that has been edited, as by adding a signature or
/// cutting its headline, keeps its old one.
std::vector<Fingerprint> recorded_fingerprints(const TextDataset& data, const RowRecord& record);

enum class SplitMethod {
  /// By seeded hashes of the rows, so their order plays no part. Copies of a text stay on one side,
  /// and so do texts that largely contain each other, and pairs that share a text.
  by_content,
  /// By a seeded shuffle of the rows. Only for resuming a checkpoint of release 1.0, which did so.
  by_position,
};

/// `count` random examples in their original order, or all if there are no more. The classes keep
/// their shares, except that none is left out if `count` is enough for one of each. Here and
/// below, an example with several labels belongs to the rarest, and values are stratified by
/// up to 10 quantile bins, which stand for classes.
TextDataset sample(TextDataset data, Index count, std::uint64_t seed);

/// Removes about `fraction` (0 to 1) of each class and returns it; both sides keep their order. A
/// class keeps an example, and gives one if it has two texts, unless the fraction is too small for
/// over 10 classes. A text with very many copies stays behind, and counts as one example.
TextDataset hold_out(TextDataset& from, double fraction, std::uint64_t seed,
                     SplitMethod method = SplitMethod::by_content);

struct SplitOptions {
  std::uint64_t seed = 0;
  Index limit = 0;  ///< Examples in each split; 0 is no limit.
  /// That of a model which will go on training. The rows that it knows keep their use, and only the
  /// others are divided.
  RowRecord record = {};
  SplitMethod method = SplitMethod::by_content;
};

/// Fills an empty test or validation split with a tenth of the training data, held out, and then
/// samples each split down to the limit.
TextSplits prepare_splits(TextSplits data, const SplitOptions& options = {});

/// For each example, the position of the first one that must stay on its side of any split. For
/// folds of your own, as in cross-validation.
std::vector<Index> copy_groups(const TextDataset& data);

/// Without the rows that `record` has seen, and any that would have to stay on their side. If the
/// data is the training file with some rows edited, only its old test rows are left.
TextDataset unseen_rows(TextDataset data, const RowRecord& record);

}  // namespace heed::datasets
