// Texts to be answered, one a row, with the rest of each row.
#pragma once

#include <heed/core/dtype.h>
#include <heed/core/error.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace heed::datasets {

namespace detail {
struct RowSource;
}

enum class RowFormat { lines, table, json_lines };

/// What the column holds, which decides its usual names. `text_pairs` take two columns.
enum class RowContent { texts, sources, recordings, text_pairs };

struct RowReaderOptions {
  /// As in `TextReadOptions`. It also says that the input is a table or JSON Lines.
  std::string text_column = {};
  /// A name that outranks the usual ones, if `text_column` is empty and the table has it.
  std::string preferred_column = {};
  std::string encoding = {};  ///< As in `TextReadOptions`.
  RowContent content = RowContent::texts;
  bool lines = false;      ///< Each line is one text, whatever it looks like.
  bool no_header = false;  ///< The table's first row is a row like the others.
  /// The column of each row's second text: a name, or a number from 1. It implies `text_pairs`.
  std::string pair_column = {};
  std::string preferred_pair_column = {};  ///< As `preferred_column`, for the second text.
  /// Keeps the white space at a cell's ends, and its kinds of line break.
  bool verbatim = false;
};

/// What a workbook's cell holds, which its text does not tell.
struct CellValue {
  enum class Type { text, number, boolean, date, time };

  Type type = Type::text;
  double days = 0;  ///< Of a time, or of a date as Excel counts them from 1900.
};

struct InputRow {
  /// Empty if the row has none. A recording's path in a table starts from the table's folder.
  std::string text = {};
  Index line = 0;  ///< Where the row starts, from 1.
  /// As they were read, in the order of `columns()`. Those at the end may be missing.
  std::vector<std::string> cells = {};
  std::string json = {};               ///< Of JSON Lines: the whole object.
  std::string pair = {};               ///< The second text of a pair.
  std::vector<CellValue> values = {};  ///< Of a workbook: one for each of `cells`.
  std::string file = {};               ///< Of a folder: the path of the row's file.
};

/// The rows of a table, of JSON Lines or of a plain file of lines, as they arrive and in constant
/// memory. The input may be compressed, a pipe, or an archive of one file. One that could be either
/// a table or plain lines is an error.
///
/// Pairs may also come as lines of two fields with a tab between them, and no header.
///
/// A workbook counts as a table, and Parquet or a JSON array as JSON Lines, but these are held in
/// memory. A path such as "book.xlsx#Reviews" chooses a sheet or a key. A folder counts as JSON
/// Lines, with the `file` and `text` of each text file, or the `file` of each recording.
///
///     RowReader reader("reviews.csv");
///     for (auto rows = reader.next(); !rows.empty(); rows = reader.next()) { /* ... */ }
class RowReader {
 public:
  /// "-" is standard input. Waits for the first line.
  explicit RowReader(const std::filesystem::path& path, const RowReaderOptions& options = {});
  RowReader(RowReader&&) noexcept;
  RowReader& operator=(RowReader&&) noexcept;
  ~RowReader();

  /// Waits for one row and returns all that have come, a bounded number; none at the end. A row
  /// that cannot be read is an error, once the rows before it have been returned.
  std::vector<InputRow> next();

  const std::filesystem::path& path() const;
  /// The path, or "standard input".
  const std::string& name() const;
  /// What `InputRow::line` counts: "line", or the "row", "record" or "file" of other input.
  std::string unit() const;
  RowFormat format() const;
  /// Between a table's cells; otherwise a comma.
  char separator() const;
  /// False only for a table without one, whose `columns()` are blank.
  bool has_header() const;
  /// The header, the keys of JSON Lines that have occurred so far, or "text" for plain lines.
  const std::vector<std::string>& columns() const;
  /// The position of the texts in `columns()`: the first, if several are joined.
  Index text_column() const;
  /// That of the second texts of pairs, or -1.
  Index pair_column() const;
  /// The lines so far that repeat the header, and so gave no row.
  const std::vector<Index>& repeated_headers() const;
  /// The files of a folder that give no row.
  std::vector<std::string> other_files() const;

 private:
  std::unique_ptr<detail::RowSource> state_;
};

}  // namespace heed::datasets
