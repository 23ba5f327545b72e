#include "datasets/src/examples/class_files.h"

#include <heed/core/error.h>

#include <algorithm>
#include <tuple>

#include "core/kernels/parallel.h"
#include "datasets/src/io/charset_decoder.h"
#include "datasets/src/io/limits.h"
#include "datasets/src/io/strings.h"
#include "datasets/src/io/text_files.h"

namespace heed::datasets::detail {
namespace {

constexpr Index files_per_task = 256;

// Names are UTF-8 whatever the files hold, except in a zip from Windows, which has one encoding.
std::string label_from_folder(const FileTree& tree, const std::string& encoding,
                              const std::string& path) {
  const std::vector<std::string> parts = split_at(path, "/");
  const std::string& folder = parts[parts.size() - 2];
  if (printable(folder) == folder) return folder;
  CharsetDecoder decoder(encoding);
  std::string label;
  if (!decoder.decode(folder, /*is_last=*/true, label)) {
    throw Error("{}: the folder's name is {}", tree.name_of(path), decoder.error_message());
  }
  return label;
}

auto place_of(const ClassFile& file) {
  const std::string_view name = std::string_view(file.path).substr(file.path.rfind('/'));
  return std::tuple(file.group, std::string_view(file.label), name);
}

}  // namespace

std::vector<ClassFile> read_class_files(
    const FileTree& tree, kernels::FunctionRef<std::optional<Index>(const std::string&)> group_of,
    const std::string& encoding) {
  std::vector<ClassFile> files;
  tree.visit([&](const std::string& path) { return group_of(path).has_value(); },
             [&](const std::string& path, ByteStream& bytes) {
               files.push_back({.group = *group_of(path), .path = path});
               files.back().text = read_all(bytes, max_record_bytes, "one text");
             });

  // Only now has an archive proved sound, so that damage is not blamed on the encoding.
  kernels::parallel_blocks(std::ssize(files), files_per_task, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      files[i].label = label_from_folder(tree, encoding, files[i].path);
      files[i].text = decoded_text(std::move(files[i].text), encoding, tree.name_of(files[i].path));
    }
  });
  std::ranges::sort(files, {}, place_of);
  const auto twin = std::ranges::adjacent_find(files, {}, place_of);
  if (twin != files.end()) throw Error("{} occurs twice", tree.name_of(twin->path));
  return files;
}

}  // namespace heed::datasets::detail
