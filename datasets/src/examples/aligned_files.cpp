#include <algorithm>

#include "datasets/src/examples/pair_files.h"
#include "datasets/src/io/file_stream.h"
#include "datasets/src/io/line_stream.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

// Without the blank ones at the end.
Index filled_lines(const AlignedFile& file) {
  return file.lines.rend() - std::find_if_not(file.lines.rbegin(), file.lines.rend(), is_blank);
}

}  // namespace

AlignedFile read_aligned_file(ByteStream& bytes, Index max_bytes, const std::string& encoding) {
  InflatedStream inflated(bytes, max_bytes);
  // Corpora have stray CRs inside lines, and one taken for a line's end would shift all below.
  LineStream lines(inflated, encoding, /*keeps_returns=*/true);
  AlignedFile file{bytes.name()};
  Index nuls = 0;
  for (; const std::string* line = lines.peek(); lines.drop()) {
    nuls += std::count(line->begin(), line->end(), '\0');
    file.lines.push_back(*line);
  }
  // UTF-16 has one at each line's end.
  if (nuls > 1 && nuls >= std::ssize(file.lines)) throw Error("{}: {}", file.name, nul_message);
  if (file.lines.size() == 1) file.lines = split_at(file.lines[0], "\r");  // CR is all that it has.
  if (filled_lines(file) == 0) throw Error("{}: the file is empty", file.name);
  return file;
}

PairList pair_lines(const AlignedFile& sources, const AlignedFile& targets,
                    const PairReadOptions& options) {
  const Index count = std::max(filled_lines(sources), filled_lines(targets));
  if (std::ssize(sources.lines) < count || std::ssize(targets.lines) < count) {
    const auto length = [&](const AlignedFile& file) {
      return std::min(std::ssize(file.lines), count);
    };
    throw Error("{} has {} lines, but {} has {}; aligned files need one line for each pair",
                sources.name, length(sources), targets.name, length(targets));
  }
  // What the names share is said once, as in "data/train.de and train.en".
  const auto shared = std::ranges::mismatch(sources.name, targets.name).in1;
  const std::size_t folder = std::string_view(sources.name.begin(), shared).rfind('/') + 1;
  PairList pairs(fmt::format("{} and {}", sources.name, targets.name.substr(folder)), options);
  pairs.report().format = "aligned files";
  const std::string from = side_of(sources.name), to = side_of(targets.name);
  const bool are_told_apart = !from.empty() && !to.empty() && from != to;
  pairs.name_sides(printable(are_told_apart ? from : sources.name),
                   printable(are_told_apart ? to : targets.name));
  for (Index line = 0; line < count; ++line) {
    pairs.add_pair(sources.lines[line], targets.lines[line], line + 1);
  }
  return pairs;
}

}  // namespace heed::datasets::detail
