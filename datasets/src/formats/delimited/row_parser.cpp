#include "datasets/src/formats/delimited/row_parser.h"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <new>

#include "datasets/src/io/limits.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

enum class Spaces { keep, trim };  // Around a cell.

// One row through libcsv. It is strict, or else a quote left open would swallow the rows below.
class QuotedRow {
 public:
  QuotedRow(char separator, Spaces spaces) : separator_(separator), spaces_(spaces) {
    csv_init(&parser_, CSV_STRICT | CSV_REPALL_NL);
    csv_set_delim(&parser_, separator);
    if (spaces == Spaces::keep) csv_set_space_func(&parser_, [](unsigned char) { return 0; });
  }
  QuotedRow(const QuotedRow&) = delete;
  QuotedRow& operator=(const QuotedRow&) = delete;
  ~QuotedRow() { csv_free(&parser_); }

  // False if text follows a closing quote, or a space that is kept comes before an opening one.
  bool add_line(const std::string_view whole, char end) {
    std::string_view line = whole;
    // libcsv's buffer grows by this much at a time.
    csv_set_blk_size(&parser_, std::max(line.size() + 2, csv_get_buffer_size(&parser_)));
    for (line.remove_prefix(parse(line)); !line.empty(); line.remove_prefix(parse(line))) {
      if (csv_error(&parser_) != CSV_EPARSE) throw std::bad_alloc();
      const char before = last_filled(whole.substr(0, whole.size() - line.size()));
      const bool has_closing_quote = before == '"' && plain_cell_ != std::ssize(cells_);
      if (line[0] != '"' || has_closing_quote) return false;
      if (spaces_ == Spaces::keep && before == separator_) return false;
      plain_cell_ = std::ssize(cells_);
      // A quote in the middle of a plain cell, as in 5" disk, can only be text.
      csv_set_opts(&parser_, CSV_REPALL_NL);
      line.remove_prefix(parse(line.substr(0, 1)));
      csv_set_opts(&parser_, CSV_STRICT | CSV_REPALL_NL);
    }
    parse({&end, 1});
    return true;
  }

  // The second byte of a CRLF inside a cell.
  void add_line_feed() { parse("\n"); }

  bool is_complete() const { return is_complete_; }
  std::vector<std::string> take_cells() { return std::move(cells_); }

 private:
  // The last byte that is not padding. The start of a line counts as a separator.
  char last_filled(std::string_view text) const {
    const std::size_t last = text.find_last_not_of(separator_ == '\t' ? " " : " \t");
    return last == std::string_view::npos ? separator_ : text[last];
  }

  std::size_t parse(std::string_view bytes) {
    const auto on_cell = [](void* cell, std::size_t size, void* self) {
      static_cast<QuotedRow*>(self)->cells_.emplace_back(static_cast<const char*>(cell), size);
    };
    const auto on_end = [](int, void* self) { static_cast<QuotedRow*>(self)->is_complete_ = true; };
    return csv_parse(&parser_, bytes.data(), bytes.size(), on_cell, on_end, this);
  }

  char separator_;
  Spaces spaces_;
  csv_parser parser_{};
  std::vector<std::string> cells_;
  Index plain_cell_ = -1;  // The last cell in which a quote was text.
  bool is_complete_ = false;
};

bool has_tabs_for(const std::string& line, Index width) {
  return std::count(line.begin(), line.end(), '\t') + 1 == width;
}

// Between tabs, quotes do not join lines that are whole rows of `width` by themselves.
Row parse_quoted_row(LineStream& lines, Index ahead, char separator, Index width, Spaces spaces) {
  bool are_whole = separator == '\t';  // All the lines so far.
  QuotedRow row(separator, spaces);
  Index bytes = 0;
  for (Index taken = 0; const std::string* line = lines.peek(ahead + taken); ++taken) {
    if ((bytes += std::ssize(*line) + 1) > max_record_bytes + 1) {
      return {.fault = fmt::format("a quote is not closed within the limit of {} MB for a row",
                                   max_record_bytes >> 20)};
    }
    are_whole = are_whole && has_tabs_for(*line, width);
    if (taken > 0 && lines.end_of(ahead + taken - 1) == "\r\n") row.add_line_feed();
    const bool is_sound = row.add_line(*line, lines.end_of(ahead + taken)[0]);
    if (are_whole && taken > 0 && (row.is_complete() || taken == sampled_lines))
      return {.fault = "a quote joins two rows"};
    if (!is_sound) {
      constexpr std::string_view advice = "a quote inside a quoted cell must be doubled";
      if (taken == 0) return {.fault = fmt::format("text follows a closing quote; {}", advice)};
      return {.fault = fmt::format("a quote is never closed, or line {} has a stray one; {}",
                                   lines.number() + ahead + taken, advice)};
    }
    if (row.is_complete()) return {row.take_cells(), taken + 1};
  }
  return {.fault = "a quote is never closed"};
}

// Spreadsheets quote the cells between tabs, while most programs write a quote as it is. So quotes
// count only if they are well formed, and do not join what would be whole rows without them.
bool are_quotes_text(const std::string& line, const Row& quoted, Index width) {
  return !quoted.fault.empty() || (has_tabs_for(line, width) && quoted.width() != width);
}

}  // namespace

Index Row::filled_cells() const {
  return width() - std::count_if(cells.begin(), cells.end(), is_blank);
}

Row parse_row(LineStream& lines, Index ahead, char separator, Index width) {
  const std::string& line = *lines.peek(ahead);
  if (line.find('"') != std::string::npos) {
    Row quoted = parse_quoted_row(lines, ahead, separator, width, Spaces::keep);
    // People pad quoted cells, as in: 1, "a" , 2
    if (!quoted.fault.empty())
      quoted = parse_quoted_row(lines, ahead, separator, width, Spaces::trim);
    if (separator != '\t' || !are_quotes_text(*lines.peek(ahead), quoted, width)) return quoted;
  }
  return {split_at(line, {&separator, 1})};
}

}  // namespace heed::datasets::detail
