#include <heed/core/files.h>
#include <heed/datasets/imdb.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <tuple>
#include <utility>

#include "core/kernels/parallel.h"
#include "datasets/src/archive_reader.h"
#include "datasets/src/imdb_layout.h"
#include "datasets/src/utf8.h"

namespace heed::datasets {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 2> imdb_splits = {"train", "test"};
constexpr std::array<std::string_view, 2> imdb_classes = {"neg", "pos"};
constexpr Index max_review_bytes = 16 << 20;
constexpr Index reviews_per_task = 256;

struct Review {
  Index split = 0;
  Index label = 0;
  std::string file_name = {};
  std::string text = {};

  auto place() const { return std::tie(split, label, file_name); }
  std::string path() const {
    return fmt::format("{}/{}/{}", imdb_splits[split], imdb_classes[label], file_name);
  }
};

// Removes the last part of a path and returns it.
std::string_view pop_path_part(std::string_view& path) {
  const auto slash = path.rfind('/');
  if (slash == std::string_view::npos) return std::exchange(path, {});
  const std::string_view part = path.substr(slash + 1);
  path = path.substr(0, slash);
  return part;
}

// A review still without its text, if `path` ends in SPLIT/CLASS/NAME.txt.
std::optional<Review> review_at(std::string_view path) {
  const std::string_view file_name = pop_path_part(path);
  const auto label = std::find(imdb_classes.begin(), imdb_classes.end(), pop_path_part(path));
  const auto split = std::find(imdb_splits.begin(), imdb_splits.end(), pop_path_part(path));
  const bool is_text = file_name.ends_with(".txt") || file_name.ends_with(".TXT");
  if (!is_text || file_name.starts_with('.')) return std::nullopt;
  if (label == imdb_classes.end() || split == imdb_splits.end()) return std::nullopt;
  return Review{split - imdb_splits.begin(), label - imdb_classes.begin(), std::string(file_name)};
}

[[noreturn]] void throw_oversized(const fs::path& source, const Review& review) {
  throw Error("{}: {} is over the limit of {} MB for one review", source.string(), review.path(),
              max_review_bytes >> 20);
}

std::vector<Review> read_archived_reviews(const fs::path& path) {
  std::vector<Review> reviews;
  detail::ArchiveReader archive(path);
  while (const std::optional<std::string> member = archive.next()) {
    std::optional<Review> review = review_at(*member);
    if (!review) continue;
    std::optional<std::string> text = archive.read(max_review_bytes);
    if (!text) throw_oversized(path, *review);
    review->text = std::move(*text);
    reviews.push_back(std::move(*review));
  }
  return reviews;
}

std::vector<Review> list_unpacked_reviews(const fs::path& root) {
  std::vector<Review> reviews;
  for (const std::string_view split : imdb_splits) {
    for (const std::string_view label : imdb_classes) {
      const fs::path folder = root / split / label;
      if (!fs::is_directory(folder)) continue;
      for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        std::optional<Review> review = review_at(entry.path().native());
        if (review && !entry.is_directory()) reviews.push_back(std::move(*review));
      }
    }
  }
  return reviews;
}

std::vector<Review> read_unpacked_reviews(const fs::path& root) try {
  std::vector<Review> reviews = list_unpacked_reviews(root);
  kernels::parallel_blocks(std::ssize(reviews), reviews_per_task, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const fs::path file = root / reviews[i].path();
      if (std::cmp_greater(fs::file_size(file), max_review_bytes)) {
        throw_oversized(root, reviews[i]);
      }
      reviews[i].text = heed::detail::read_file(file);
    }
  });
  return reviews;
} catch (const fs::filesystem_error& error) {
  const fs::path& culprit = error.path1().empty() ? root : error.path1();
  throw Error("{}: cannot read: {}", culprit.string(), error.code().message());
}

// Checks the encoding and drops a byte-order mark.
void decode_review(const fs::path& source, Review& review) {
  for (Index end = 0; end < std::ssize(review.text);) {
    const Index begin = end;
    // NUL is valid UTF-8, but no part of a text: it is what UTF-16 looks like.
    if (detail::next_character(review.text, end) <= 0) {
      throw Error("{}: {} is not UTF-8 text (at byte {}); save it as UTF-8", source.string(),
                  review.path(), begin);
    }
  }
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (review.text.starts_with(byte_order_mark)) review.text.erase(0, byte_order_mark.size());
}

[[noreturn]] void throw_no_reviews(const fs::path& path) {
  throw Error(
      "{}: no reviews found; expected aclImdb_v1.tar.gz or its contents, "
      "{{train,test}}/{{neg,pos}}/*.txt",
      path.string());
}

// `reviews` is sorted.
void check_reviews_complete(const fs::path& source, const std::vector<Review>& reviews) {
  if (reviews.empty()) throw_no_reviews(source);
  const auto twin =
      std::adjacent_find(reviews.begin(), reviews.end(),
                         [](const Review& a, const Review& b) { return a.place() == b.place(); });
  if (twin != reviews.end()) throw Error("{}: {} occurs twice", source.string(), twin->path());

  for (Index split = 0; split < std::ssize(imdb_splits); ++split) {
    for (Index label = 0; label < std::ssize(imdb_classes); ++label) {
      const auto is_here = [&](const Review& review) {
        return review.split == split && review.label == label;
      };
      if (std::none_of(reviews.begin(), reviews.end(), is_here)) {
        throw Error("{}: no reviews in {}/{}; both train and test need neg and pos",
                    source.string(), imdb_splits[split], imdb_classes[label]);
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

  std::vector<Review> reviews = fs::is_directory(*source, failure) ? read_unpacked_reviews(*source)
                                                                   : read_archived_reviews(*source);
  std::sort(reviews.begin(), reviews.end(),
            [](const Review& a, const Review& b) { return a.place() < b.place(); });
  check_reviews_complete(*source, reviews);
  kernels::parallel_blocks(std::ssize(reviews), reviews_per_task, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) decode_review(*source, reviews[i]);
  });

  TextSplits splits;
  splits.train.classes = splits.test.classes = {imdb_classes.begin(), imdb_classes.end()};
  for (Review& review : reviews) {
    TextDataset& split = imdb_splits[review.split] == "train" ? splits.train : splits.test;
    split.texts.push_back(std::move(review.text));
    split.labels.push_back(review.label);
  }
  return splits;
}

}  // namespace heed::datasets
