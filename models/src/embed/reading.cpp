// Reading pairs for an embedder. Without scores every pair counts as a match, so a table's other
// columns are first searched for signs that this is not so.
#include <heed/datasets/read_texts.h>

#include <cmath>

#include "models/src/embed/embedding_task.h"

namespace heed::models {
namespace {

using datasets::ColumnError, datasets::TextReadOptions, datasets::TextSplits;

constexpr const char* no_label_column = "none";
constexpr Index most_columns_searched = 50;
// A column with more whole numbers or names than these holds ids or topics.
constexpr std::size_t most_grades = 101;
constexpr std::size_t most_verdicts = 5;

const datasets::TextDataset& any_split_of(const TextSplits& data) {
  return !data.train.empty() ? data.train : !data.test.empty() ? data.test : data.validation;
}

bool look_like_scores(const std::vector<double>& values) {
  const std::set<double> distinct(values.begin(), values.end());
  if (distinct.size() < 2) return false;
  if (std::ranges::any_of(distinct, [](double x) { return x != std::floor(x); })) return true;
  return distinct.size() <= most_grades && 2 * distinct.size() <= values.size();
}

// Nothing if the column does not hold labels of that kind.
std::optional<TextSplits> read_if_labels(const std::string& path, const TextReadOptions& how) {
  try {
    return datasets::read_texts(path, how);
  } catch (const ColumnError&) {
    throw;
  } catch (const Error&) {
    return std::nullopt;
  }
}

// `found` is the report of reading the pairs alone.
void check_all_are_matches(Job& job, const std::string& path, TextReadOptions how,
                           const datasets::ReadReport& found) {
  how.text_column = found.text_column;
  how.pair_column = found.pair_column;
  how.no_labels = false;
  how.exact_labels = true;
  const auto refuse = [&](const TextSplits& data, const std::string& content, const char* remedy) {
    throw Error(
        "{}: the column '{}' has {}, but without `label_column` every pair counts as a match; {}. "
        "If they all match, give {} as `label_column`",
        found.name, shortened(data.read_reports[0].label_column), content, remedy, no_label_column);
  };
  std::optional<TextSplits> classes;
  // The two columns of texts are refused like those past the last.
  for (Index column = 1, refused = 0; column <= most_columns_searched && refused < 3; ++column) {
    job.check_interrupt();
    how.label_column = std::to_string(column);
    try {
      how.numeric_labels = true;
      how.labels_are_classes = false;
      if (const auto data = read_if_labels(path, how)) {
        if (look_like_scores(any_split_of(*data).values))
          refuse(*data, "numbers that may be scores", "name it, if they are");
        continue;
      }
      std::swap(how.numeric_labels, how.labels_are_classes);
      auto data = read_if_labels(path, how);
      const std::size_t count = data ? data->train.classes.size() : 0;
      if (!classes && count > 1 && count <= most_verdicts &&
          2 * count <= any_split_of(*data).texts.size())
        classes = std::move(data);
    } catch (const ColumnError&) {
      ++refused;
    }
  }
  if (classes) {
    refuse(*classes, "the classes " + detail::quoted_list(classes->train.classes),
           "if they say how alike the texts are, turn them into numbers or keep only the matches");
  }
}

TextSplits read_scored(const std::string& path, TextReadOptions how) {
  how.numeric_labels = true;
  try {
    return datasets::read_texts(path, how);
  } catch (const Error& error) {
    if (std::string_view(error.what()).find("is not a number") == std::string_view::npos) throw;
    throw Error(
        "{}. An embedder takes no classes: make them numbers, higher for texts that are more "
        "alike, or keep only the matches and give {} as `label_column`",
        error.what(), no_label_column);
  }
}

}  // namespace

TextSplits read_embedding_pairs(Job& job, const std::string& path, const Reading& earlier) {
  const Reading given{job.data.text_column, job.data.label_column, job.data.encoding,
                      job.data.pair_column};
  return read_alike(path, given, earlier, job, [&](const Reading& reading) {
    TextReadOptions how{.text_column = reading.input_column,
                        .encoding = reading.encoding,
                        .pair_column = reading.pair_column,
                        .text_pairs = true};
    const bool are_matches = reading.output_column == no_label_column;
    if (!are_matches && !(reading.output_column.empty() && is_pipe(path))) {
      try {
        how.label_column = reading.output_column;
        return read_scored(path, how);
      } catch (const ColumnError&) {
        if (!reading.output_column.empty()) throw;
      }
    }
    how.no_labels = true;
    TextSplits data = datasets::read_texts(path, how);
    if (are_matches) return data;
    if (is_pipe(path)) {
      job.warn("every pair of {} counts as a match; name any scores with `label_column`", path);
    } else {
      check_all_are_matches(job, path, how, data.read_reports.at(0));
    }
    return data;
  });
}

}  // namespace heed::models
