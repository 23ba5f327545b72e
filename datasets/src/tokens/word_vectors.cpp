#include <heed/core/creation.h>
#include <heed/datasets/word_vectors.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "datasets/src/io/file_names.h"
#include "datasets/src/io/file_stream.h"
#include "datasets/src/io/file_tree.h"
#include "datasets/src/io/limits.h"
#include "datasets/src/io/line_stream.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets {
namespace detail {
namespace {

constexpr std::size_t longest_binary_word = 1 << 14;

// Keeps the best vector so far for each token of a vocabulary.
class VectorTable {
 public:
  VectorTable(const Vocabulary& vocabulary, Index width)
      : vocabulary_(vocabulary),
        result_{zeros({vocabulary.size(), width}), std::vector<bool>(vocabulary.size())},
        is_exact_(vocabulary.size()) {}

  Index words() const { return result_.words_in_file; }
  WordVectors take() { return std::move(result_); }

  void offer(std::string_view word, std::span<const float> vector) {
    ++result_.words_in_file;
    Index id = vocabulary_.id(word);
    const Index unknown = vocabulary_.unknown_id();
    const bool is_exact = id != unknown;
    if (!is_exact) {
      for (const Token& token : vocabulary_.tokenize(word)) {
        if (token.end - token.begin == std::ssize(word)) id = vocabulary_.id(token.text);
      }
    }
    if (id == unknown || is_exact_[id] || (result_.found[id] && !is_exact)) return;
    result_.found[id] = true;
    is_exact_[id] = is_exact;
    result_.vectors.write<float>(
        [&](std::span<float> all) { std::ranges::copy(vector, &all[id * vector.size()]); });
  }

 private:
  const Vocabulary& vocabulary_;
  WordVectors result_;
  std::vector<bool> is_exact_;
};

// Removes the last field of a line that does not end in a space, and the spaces before that field.
std::string_view pop_field(std::string_view& line) {
  const auto is_space = [](char byte) { return byte == ' ' || byte == '\t'; };
  const auto begin = std::find_if(line.rbegin(), line.rend(), is_space);
  const std::string_view field(begin.base(), line.end());
  line = {line.begin(), std::find_if_not(begin, line.rend(), is_space).base()};
  return field;
}

// Only the end: a word may itself be a space of some kind.
std::string_view without_end_spaces(std::string_view line) {
  return line.substr(0, line.find_last_not_of(" \t\r") + 1);
}

// How many numbers follow the word. The first field is the word even if it is a number.
Index numbers_in(std::string_view line) {
  line = without_end_spaces(line);
  Index count = 0;
  while (real_number(pop_field(line)) && !line.empty()) ++count;
  return count;
}

// word2vec's first line.
struct VectorHeader {
  Index words = 0;
  Index width = 0;
};

std::optional<VectorHeader> parse_vector_header(std::string_view line) {
  line = trimmed(line);
  const std::optional<Index> width = whole_number(pop_field(line));
  const std::optional<Index> words = whole_number(line);
  return words && width ? std::optional(VectorHeader{*words, *width}) : std::nullopt;
}

void check_vector_width(const std::string& place, Index width) {
  if (width == 0)
    throw Error("{}: not word vectors; expected a word and its numbers, with spaces between",
                place);
  if (width > max_vector_width)
    throw Error("{}: a width of {} is over the limit of {}", place, width, max_vector_width);
}

void check_word_count(const std::string& name, const VectorHeader& header, Index words) {
  if (words == header.words) return;
  throw Error("{}: the first line promises {} words, but there are {}{}", name, header.words, words,
              words < header.words ? "; the file is cut off" : "");
}

// Fills `vector` from the first of `lines`, and returns the word, which may hold spaces.
std::string_view parse_vector_line(LineStream& lines, std::span<float> vector) {
  const std::string_view line = without_end_spaces(*lines.peek());
  const auto fail_on_count = [&](Index count) {
    lines.fail(fmt::format("expected a word and {} numbers, but found {}", vector.size(), count));
  };
  std::string_view word = line;
  for (Index i = std::ssize(vector) - 1; i >= 0; --i) {
    const std::string_view field = pop_field(word);
    if (field.data() == line.data()) fail_on_count(std::ssize(vector) - 1 - i);
    const std::optional<double> value = real_number(field);
    if (!value || !std::isfinite(vector[i] = static_cast<float>(*value))) {
      lines.fail(excerpt(field) + " is not a finite number");
    }
  }
  if (numbers_in(word) > 0) fail_on_count(numbers_in(line));
  return word.substr(std::min(word.find_first_not_of(" \t"), word.size()));
}

WordVectors read_text_vectors(ByteStream& bytes, const Vocabulary& vocabulary,
                              const std::string& encoding) {
  LineStream lines(bytes, encoding);
  if (!lines.skip_blank_lines()) throw Error("{}: the file is empty", bytes.name());
  if (lines.peek()->find('\0') != std::string::npos) lines.fail(nul_message);
  const std::optional<VectorHeader> header = parse_vector_header(*lines.peek());
  const Index width = header ? header->width : numbers_in(*lines.peek());
  check_vector_width(lines.place(), width);
  if (header) lines.drop();

  VectorTable table(vocabulary, width);
  std::vector<float> vector(width);
  for (; lines.skip_blank_lines(); lines.drop())
    table.offer(parse_vector_line(lines, vector), vector);
  if (header) check_word_count(bytes.name(), *header, table.words());
  return table.take();
}

// Each record is a word, a space and the floats. Some writers add a line feed.
WordVectors read_binary_vectors(ByteStream& bytes, const VectorHeader& header,
                                const Vocabulary& vocabulary, const std::string& encoding) {
  static_assert(std::endian::native == std::endian::little);
  VectorTable table(vocabulary, header.width);
  const auto fail = [&](std::string_view cause) {
    throw Error("{}, word {} of {}: {}", bytes.name(), table.words() + 1, header.words, cause);
  };
  CharsetDecoder decoder(encoding);
  std::vector<float> vector(header.width);
  const std::size_t vector_bytes = vector.size() * sizeof(float);
  while (true) {
    while (bytes.peek(1).starts_with('\n')) bytes.skip(1);
    const std::string_view record = bytes.peek(longest_binary_word + vector_bytes);
    if (record.empty()) break;
    const std::size_t space = std::min(record.find(' '), record.size());
    if (space >= longest_binary_word) fail("the word has no end; the file is damaged");
    if (record.size() < space + 1 + vector_bytes) fail("the file is cut off");

    std::string word;
    if (!decoder.decode(record.substr(0, space), /*is_last=*/true, word))
      fail(decoder.error_message());
    std::memcpy(vector.data(), &record[space + 1], vector_bytes);
    if (!std::all_of(vector.begin(), vector.end(), [](float x) { return std::isfinite(x); })) {
      fail(excerpt(word) + " has a value that is not a finite number");
    }
    table.offer(word, vector);
    bytes.skip(space + 1 + vector_bytes);
  }
  check_word_count(bytes.name(), header, table.words());
  return table.take();
}

// The two forms of word2vec have the same header, so the first record has to tell them apart.
bool is_binary_record(std::string_view record, Index width) {
  if (numbers_in(record.substr(0, record.find_first_of("\r\n"))) >= width) return false;
  const std::string_view floats = record.substr(record.find(' ') + 1, width * sizeof(float));
  return std::any_of(floats.begin(), floats.end(), [](unsigned char byte) {
    return byte > '~' || (byte < ' ' && byte != '\n' && byte != '\r' && byte != '\t');
  });
}

WordVectors read_vectors(ByteStream& bytes, const Vocabulary& vocabulary,
                         const std::string& encoding) {
  const std::string_view start = bytes.peek(longest_binary_word + 32 * max_vector_width);
  if (start.starts_with("\xba\x16\x4f\x2f")) {
    throw Error("{}: cannot read a fastText model; give its .vec file", bytes.name());
  }
  const std::size_t header_bytes = start.find('\n') + 1;
  if (const auto header = parse_vector_header(start.substr(0, header_bytes))) {
    check_vector_width(bytes.name() + ", line 1", header->width);
    if (is_binary_record(start.substr(header_bytes), header->width)) {
      bytes.skip(header_bytes);
      return read_binary_vectors(bytes, *header, vocabulary, encoding);
    }
  }
  return read_text_vectors(bytes, vocabulary, encoding);
}

WordVectors read_only_file(const FileTree& tree, const Vocabulary& vocabulary,
                           const std::string& encoding) {
  std::vector<std::string> paths = tree.list();
  std::erase_if(paths, is_note);
  if (paths.size() != 1) {
    throw Error("{}: expected one file of vectors, but it holds {}", tree.name_of(),
                paths.empty() ? "none" : excerpts(paths) + "; take out the one to use");
  }
  WordVectors vectors;
  tree.visit([&](const std::string& path) { return path == paths[0]; },
             [&](const std::string&, ByteStream& member) {
               InflatedStream bytes(member, any_unpacked_size);
               vectors = read_vectors(bytes, vocabulary, encoding);
             });
  return vectors;
}

}  // namespace
}  // namespace detail

WordVectors read_word_vectors(const std::filesystem::path& path, const Vocabulary& vocabulary,
                              const WordVectorOptions& options) {
  detail::FileStream file(path);
  detail::InflatedStream bytes(file, detail::any_unpacked_size);
  if (!detail::is_tree(path, bytes))
    return detail::read_vectors(bytes, vocabulary, options.encoding);
  return detail::read_only_file({path, detail::any_unpacked_size}, vocabulary, options.encoding);
}

}  // namespace heed::datasets
