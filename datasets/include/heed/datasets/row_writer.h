// A table that was read, written again with answers beside its columns.
#pragma once

#include <heed/datasets/row_reader.h>

#include <variant>

namespace heed::datasets {

/// In CSV and TSV, `|` joins the items of a list.
using AnswerCell = std::variant<std::string, double, std::vector<std::string>, std::vector<double>,
                                std::vector<Index>>;

struct RowWriterOptions {
  bool overwrite = false;  ///< Replaces an existing file, though never the input.
};

/// Writes CSV, TSV, JSON Lines, a JSON array, .xlsx or Parquet, as the path's extension says; all
/// but Parquet in constant memory. A further extension such as .gz, .xz or .zip compresses the
/// first four. The file appears on `commit`, whole. In CSV and TSV, an apostrophe goes before any
/// cell that a spreadsheet would take for a formula.
///
///     RowReader reader("reviews.csv");
///     RowWriter writer("answers.csv", reader, {"label"});
///     for (auto rows = reader.next(); !rows.empty(); rows = reader.next()) {
///       for (const InputRow& row : rows) writer.write(row, {classifier.predict(row.text).label});
///     }
///     writer.commit();
class RowWriter {
 public:
  /// Each of `answers` names a new column: "label" becomes `predicted_label`, or `predicted2_label`
  /// and so on if the input has such a column. `reader` must outlive the writer.
  RowWriter(const std::filesystem::path& path, const RowReader& reader,
            std::vector<std::string> answers, const RowWriterOptions& options = {});
  RowWriter(RowWriter&&) noexcept;
  RowWriter& operator=(RowWriter&&) noexcept;
  ~RowWriter();

  /// Takes one cell for each new column.
  void write(const InputRow& row, const std::vector<AnswerCell>& answers);
  /// Returns the names that the new columns got.
  std::vector<std::string> commit();
  /// After `commit`: how many cells of the rows got an apostrophe.
  Index escaped_cells() const;

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace heed::datasets
