#pragma once

#include <algorithm>

#include "datasets/src/io/line_stream.h"

namespace heed::datasets::detail {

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
