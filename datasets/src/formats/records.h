// Between file formats and tasks. A format finds records and their fields; a task's sink chooses
// the fields and makes examples of them. So each format is written once, for all tasks.
#pragma once

#include <heed/datasets/row_reader.h>

#include "core/kernels/function_ref.h"
#include "datasets/src/formats/delimited/header.h"
#include "datasets/src/formats/record_file.h"

namespace heed::datasets::detail {

// Where a record is in its source: on a line, or else in a file.
struct Place {
  Index line = 0;
  std::string_view file = {};
};

// Keeps the report of one source while it is read.
class ReadLog {
 public:
  // `unit` is what a message calls a record's place.
  explicit ReadLog(const std::string& name, std::string_view unit = "line");

  ReadReport& report() { return report_; }
  const ReadReport& report() const { return report_; }

  // Notes what the table's file says of it, and passes over blank lines. An empty table is an
  // error.
  void begin(const RecordTable& table);
  void skip(std::string_view reason, Place place);
  [[noreturn]] void fail(std::string_view cause, Place place) const;
  // Throws, saying what was skipped, if there is no example. It takes the two columns' roles.
  void check_not_empty(std::string_view first, std::string_view second) const;

 private:
  std::string name_of(Place place) const;

  ReadReport report_;
  std::string_view unit_;
};

// The chosen fields of one record. Each label is null where the record lacks it.
struct Record {
  Index line = 0;
  std::string_view text = {};
  std::vector<const std::string*> labels = {};
  const std::vector<std::string>* label_list = nullptr;  // In their place, from a list.
  // It has a word such as "Total", and else only figures. The sink knows if it is an example.
  bool may_be_total = false;
  bool is_last = false;        // Known only for such a record.
  std::string_view pair = {};  // The second text of a pair of texts.
};

class RecordSink : public ReadLog {
 public:
  using ReadLog::ReadLog;
  RecordSink(RecordSink&&) = default;
  // Whether rows that only look like a header count as examples.
  virtual bool takes_rows_as_given() const { return false; }
  virtual ~RecordSink() = default;

  virtual DataKind kind() const = 0;
  // For a format that names its fields. `where` starts a message.
  virtual Columns choose(const std::vector<std::string>& names, const std::string& where) = 0;
  // For a delimited table, whose header shows only by what the task looks for.
  virtual TableLayout find_layout(LineStream& lines) = 0;
  // Comes after either, and before the first record.
  virtual void start(const std::vector<std::string>& names, const Columns& columns) = 0;
  virtual void add(const Record& record) = 0;
};

// Both functions are given lines of which the first is there, and is not blank.
struct Format {
  RowFormat rows;
  bool (*matches)(LineStream& lines);  // It only peeks.
  void (*read)(LineStream& lines, RecordSink& sink);
};

// The first that matches. Labelled lines are no candidate for pairs.
const Format& find_format(LineStream& lines, DataKind kind);

// Counts blank lines and fences as it drops them, and tells whether any line is left.
bool next_record(LineStream& lines, ReadLog& log);

// Fills in the record's last two fields. `cells` are all of its row's, which takes up `taken`
// lines.
void mark_total(Record& record, std::span<const std::string> cells, LineStream& lines, Index taken);
// A number in any notation, such as $1,234.50 or 12%, or a formula.
bool is_figure(std::string_view cell);

void read_table(LineStream& lines, RecordSink& sink);

bool looks_like_json_lines(LineStream& lines);
void read_json_lines(LineStream& lines, RecordSink& sink);

// Whether `line` is `bracket` alone or before one of `followers`. A title or a text may start with
// a bracket too.
bool opens_json(std::string_view line, char bracket, std::string_view followers);

bool looks_like_fasttext(LineStream& lines);
void read_fasttext(LineStream& lines, RecordSink& sink);
std::string without_fasttext_labels(const std::string& line);

}  // namespace heed::datasets::detail
