#pragma once

#include <heed/datasets/row_reader.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <string>
#include <string_view>

#include "datasets/src/io/byte_stream.h"
#include "datasets/src/io/charset_decoder.h"

namespace heed::datasets::detail {

// The records of a file that has no lines, each written as one. It may hold line breaks in quotes.
struct ConvertedLines {
  std::string_view format = {};  // For a report.
  std::string_view unit = {};    // What a message calls one, such as "row".
  bool is_table = false;         // They are rows of a CSV, or else JSON objects.
  std::function<bool(std::string& empty_line)> next = {};  // False at the end.
  // Of a sheet: those of a row, from 1, up to its last cell.
  std::function<std::vector<CellValue>(Index row)> values = {};
};

// A stream's lines in UTF-8, without their ends (LF, CRLF or CR) or byte-order marks.
class LineStream {
 public:
  // With `keeps_returns`, only LF ends a line and any CR stays in it.
  LineStream(ByteStream& bytes, const std::string& encoding, bool keeps_returns = false)
      : name_(bytes.name()), bytes_(&bytes), decoder_(encoding), keeps_returns_(keeps_returns) {}
  LineStream(std::string name, ConvertedLines lines)
      : name_(std::move(name)), converted_(std::move(lines)), decoder_("") {}

  const std::string& name() const { return name_; }
  // Null for a file's own lines.
  const ConvertedLines* converted() const { return bytes_ == nullptr ? &converted_ : nullptr; }
  std::string_view unit() const { return bytes_ == nullptr ? converted_.unit : "line"; }
  // The first line's number, from 1.
  Index number() const { return dropped_ + 1; }
  // How many lines `peek` can give without waiting.
  Index ready() const { return std::ssize(lines_); }

  // The line `ahead` after the first, valid until it is dropped; null past the end.
  const std::string* peek(Index ahead = 0);
  // What ended a line that was peeked. A CR may still turn out a CRLF until the next line has come.
  std::string_view end_of(Index ahead) const { return lines_[ahead].end; }
  // Passes over lines that were peeked.
  void drop(Index count = 1);
  // Passes over blank lines, and tells whether any line is left.
  bool skip_blank_lines();
  // The first line that is neither blank nor a fence, if it has come; or the start of one that is
  // too long. Like `peek`, it waits for one line.
  std::string_view opening();
  // All the text that is left, with lines of any length. It stops soon after `max_bytes`.
  std::string take_rest(Index max_bytes);

  // Such as "reviews.csv, line 7".
  std::string place(Index ahead = 0) const;
  // Throws an Error that names the file and the line.
  [[noreturn]] void fail(std::string_view cause, Index ahead = 0) const;

 private:
  struct Line {
    std::string text;
    std::string_view end;
  };

  void read_block();
  void decode_block();
  void convert_block();
  void end_line(std::string_view end);

  std::string name_;
  ByteStream* bytes_ = nullptr;
  ConvertedLines converted_;
  CharsetDecoder decoder_;
  bool keeps_returns_ = false;
  std::deque<Line> lines_;
  std::string decoded_;
  std::string partial_;
  std::string fault_;  // Of the line after `lines_`, and thrown only when that is asked for.
  Index dropped_ = 0;
  bool has_begun_ = false;
  bool has_ended_ = false;
  bool is_after_return_ = false;
};

// A copy of the first lines that have come. Looking through it never waits for a pipe, and dropping
// its lines leaves the original as it is.
class LineSample : private ByteStream {
 public:
  LineSample(LineStream& original, Index most_lines) : ByteStream(original.name()) {
    for (Index ahead = 0; ahead < std::min(most_lines, original.ready()); ++ahead)
      text_.append(*original.peek(ahead)).append("\n");
  }

  LineStream& lines() { return lines_; }

 private:
  std::string_view fetch() override {
    return std::exchange(is_read_, true) ? std::string_view() : text_;
  }

  std::string text_{byte_order_mark};  // So that no text passes for another format's signature.
  bool is_read_ = false;
  LineStream lines_{*this, ""};
};

}  // namespace heed::datasets::detail
