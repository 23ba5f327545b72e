#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace heed::datasets::detail {

// Bytes a block at a time. What a call returns is valid until the next `read` or `peek`.
class ByteStream {
 public:
  explicit ByteStream(std::string name, std::string part = {})
      : name_(std::move(name)), part_(std::move(part)) {}
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;
  virtual ~ByteStream() = default;

  // For messages.
  const std::string& name() const { return name_; }
  // The sheet or key that was asked for, as in "book.xlsx#Reviews". Mostly empty.
  const std::string& part() const { return part_; }

  // The next block. Empty once the whole stream has proved sound.
  std::string_view read();
  // The next `count` bytes or more, unless the stream ends first. They stay unread.
  std::string_view peek(std::size_t count);
  // Enough to tell a format by. It never waits beyond a line's end, so a terminal gets its answer.
  std::string_view peek_signature();
  // Passes over bytes that were peeked.
  void skip(std::size_t count) { unread_.remove_prefix(count); }

 protected:
  static constexpr std::size_t block_bytes = 1 << 16;

 private:
  virtual std::string_view fetch() = 0;

  std::string name_;
  std::string part_;
  std::string_view unread_;
  std::string joined_;  // Backs `unread_` where that spans blocks.
  bool has_ended_ = false;
};

// The rest of the stream. Over `max_bytes` is an error, which calls that the limit for `what`.
std::string read_all(ByteStream& bytes, std::ptrdiff_t max_bytes, std::string_view what);

// Throws if a part was asked for.
void refuse_part(const ByteStream& bytes);
// Throws, saying what to do instead, if the stream starts like a well-known format that is no text.
void refuse_binary_formats(ByteStream& bytes);

}  // namespace heed::datasets::detail
