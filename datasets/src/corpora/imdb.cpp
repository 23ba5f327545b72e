#include <heed/core/error.h>
#include <heed/datasets/imdb.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "datasets/src/corpora/published_sets.h"
#include "datasets/src/examples/class_files.h"
#include "datasets/src/io/file_stream.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 2> imdb_splits = {"train", "test"};
constexpr std::array<std::string_view, 2> imdb_classes = {"neg", "pos"};

// The split of a path that is SPLIT/CLASS/NAME.txt, in an archive below any folders.
std::optional<Index> review_split(const std::string& path, bool is_archived) {
  if (!path.ends_with(".txt") && !path.ends_with(".TXT")) return std::nullopt;
  const std::vector<std::string> parts = detail::split_at(path, "/");
  if (parts.size() < 3 || (parts.size() > 3 && !is_archived)) return std::nullopt;
  const auto label = std::find(imdb_classes.begin(), imdb_classes.end(), parts.end()[-2]);
  const auto split = std::find(imdb_splits.begin(), imdb_splits.end(), parts.end()[-3]);
  if (label == imdb_classes.end() || split == imdb_splits.end()) return std::nullopt;
  return split - imdb_splits.begin();
}

[[noreturn]] void throw_no_reviews(const fs::path& path) {
  throw Error(
      "{}: no reviews found; expected aclImdb_v1.tar.gz or its contents, "
      "{{train,test}}/{{neg,pos}}/*.txt",
      path.string());
}

void check_reviews_complete(const fs::path& source, const std::vector<detail::ClassFile>& reviews) {
  if (reviews.empty()) throw_no_reviews(source);
  for (Index split = 0; split < std::ssize(imdb_splits); ++split) {
    for (const std::string_view label : imdb_classes) {
      const auto is_here = [&](const detail::ClassFile& review) {
        return review.group == split && review.label == label;
      };
      if (std::none_of(reviews.begin(), reviews.end(), is_here)) {
        throw Error("{}: no reviews in {}/{}; both train and test need neg and pos",
                    source.string(), imdb_splits[split], label);
      }
    }
  }
}

}  // namespace

std::optional<fs::path> detail::find_imdb(const fs::path& path) {
  std::error_code ignored;
  const auto holds_splits = [&](const fs::path& folder) {
    return fs::is_directory(folder / "train", ignored) ||
           fs::is_directory(folder / "test", ignored);
  };
  if (!fs::exists(path, ignored)) return std::nullopt;
  if (!fs::is_directory(path, ignored) || holds_splits(path)) return path;
  // An archive comes before its unpacked copy, which has no checksum to show that it is whole.
  for (const char* name : {"aclImdb_v1.tar.gz", "aclImdb.tar.gz"}) {
    if (fs::is_regular_file(path / name, ignored)) return path / name;
  }
  if (holds_splits(path / "aclImdb")) return path / "aclImdb";
  return std::nullopt;
}

TextSplits load_imdb(const fs::path& path) {
  std::error_code failure;
  if (!fs::exists(fs::status(path, failure))) {
    throw Error("{}: cannot read: {}", path.string(), failure.message());
  }
  const std::optional<fs::path> source = detail::find_imdb(path);
  if (!source) throw_no_reviews(path);

  const detail::FileTree tree(*source, detail::unpacked_limit(*source));
  const auto split_of = [&](const std::string& file) {
    return review_split(file, !tree.is_folder());
  };
  std::vector<detail::ClassFile> reviews = detail::read_class_files(tree, split_of, "");
  check_reviews_complete(*source, reviews);

  TextSplits splits;
  splits.train.classes = splits.test.classes = {imdb_classes.begin(), imdb_classes.end()};
  for (detail::ClassFile& review : reviews) {
    TextDataset& split = imdb_splits[review.group] == "train" ? splits.train : splits.test;
    split.texts.push_back(std::move(review.text));
    split.labels.push_back(review.label == imdb_classes[0] ? 0 : 1);
  }
  return splits;
}

}  // namespace heed::datasets
