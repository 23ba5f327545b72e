#include "datasets/src/io/line_stream.h"

#include <heed/core/error.h>

#include "datasets/src/io/limits.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

std::string long_line_message() {
  return fmt::format("the line is over the limit of {} MB", max_record_bytes >> 20);
}

}  // namespace

const std::string* LineStream::peek(Index ahead) {
  while (ahead >= ready()) {
    if (!fault_.empty()) fail(fault_, ready());
    if (has_ended_) return nullptr;
    read_block();
  }
  return &lines_[ahead].text;
}

void LineStream::drop(Index count) {
  lines_.erase(lines_.begin(), lines_.begin() + count);
  dropped_ += count;
}

std::string_view LineStream::opening() {
  while (ready() == 0 && fault_.empty() && !has_ended_) read_block();
  for (const Line& line : lines_) {
    if (!is_blank(line.text) && !is_fence(line.text)) return line.text;
  }
  return fault_ == long_line_message() ? std::string_view(partial_) : std::string_view();
}

std::string LineStream::take_rest(Index max_bytes) {
  std::string text;
  for (; ready() > 0; lines_.pop_front()) text.append(lines_.front().text).append("\n");
  text += std::exchange(partial_, {});
  if (fault_ == long_line_message()) fault_.clear();
  while (fault_.empty() && !has_ended_ && std::ssize(text) <= max_bytes) {
    decode_block();
    text += decoded_;
  }
  if (!fault_.empty()) fail(fault_, std::ranges::count(text, '\n'));
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  return text;
}

bool LineStream::skip_blank_lines() {
  while (peek() != nullptr && is_blank(*peek())) drop();
  return peek() != nullptr;
}

std::string LineStream::place(Index ahead) const {
  return fmt::format("{}, {} {}", name(), unit(), number() + ahead);
}

void LineStream::fail(std::string_view cause, Index ahead) const {
  throw Error("{}: {}", place(ahead), cause);
}

void LineStream::convert_block() {
  constexpr Index block_bytes = 1 << 16;
  for (Index bytes = 0; bytes < block_bytes;) {
    std::string line;
    has_ended_ = !converted_.next(line);
    if (std::ssize(line) > max_record_bytes)
      fault_ = fmt::format("the {} is over the limit of {} MB", unit(), max_record_bytes >> 20);
    if (has_ended_ || !fault_.empty()) return;
    bytes += std::ssize(line) + 1;
    lines_.push_back({std::move(line), "\n"});
  }
}

void LineStream::decode_block() {
  if (!std::exchange(has_begun_, true)) {
    refuse_binary_formats(*bytes_);
    decoder_.apply_bom(bytes_->peek_signature());
  }
  const std::string_view block = bytes_->read();
  has_ended_ = block.empty();
  decoded_.clear();
  if (!decoder_.decode(block, has_ended_, decoded_)) fault_ = decoder_.error_message();
}

void LineStream::read_block() {
  if (bytes_ == nullptr) return convert_block();
  decode_block();

  // Two searches for one byte each run at memchr's speed, and neither covers any byte twice.
  std::size_t next_feed = decoded_.find('\n');
  std::size_t next_return = keeps_returns_ ? std::string::npos : decoded_.find('\r');
  for (std::size_t begin = 0; begin < decoded_.size();) {
    if (std::exchange(is_after_return_, false) && decoded_[begin] == '\n') {
      if (!lines_.empty()) lines_.back().end = "\r\n";
      ++begin;
      continue;
    }
    if (next_feed < begin) next_feed = decoded_.find('\n', begin);
    if (next_return < begin) next_return = decoded_.find('\r', begin);
    const std::size_t end = std::min({next_feed, next_return, decoded_.size()});
    partial_.append(decoded_, begin, end - begin);
    if (std::ssize(partial_) > max_record_bytes) {
      if (fault_.empty()) fault_ = long_line_message();
      partial_.append(decoded_, end);  // For `take_rest`.
      return;
    }
    if (end == decoded_.size()) break;
    is_after_return_ = end == next_return;
    end_line(is_after_return_ ? "\r" : "\n");
    begin = end + 1;
  }
  if (has_ended_ && fault_.empty() && !partial_.empty() && partial_ != byte_order_mark)
    end_line("\n");
}

void LineStream::end_line(std::string_view end) {
  // Any line may have a mark, because files get joined.
  lines_.push_back(
      {partial_.substr(partial_.starts_with(byte_order_mark) ? byte_order_mark.size() : 0), end});
  partial_.clear();
}

}  // namespace heed::datasets::detail
