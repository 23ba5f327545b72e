// Reading a file as a model's training data was read, wherever the options are silent.
#pragma once

#include "models/src/jobs/job.h"

namespace heed::models {

// What a new model remembers. `encoding` is the option, and `noted` has what a front end knows of
// examples in memory.
Reading reading_of(const std::vector<datasets::ReadReport>& reports, const std::string& encoding,
                   const Reading& earlier, const Reading& noted);

// Those of the first file that has a header, if any.
Reading first_named_columns(const std::vector<datasets::ReadReport>& reports);

// `given`, or else that of the model if the file is not UTF-8.
std::string encoding_of(const std::string& path, const std::string& given, const Reading& earlier,
                        const Job& job);

// The columns to ask for, the best first. A pipe can be read only once, and so gets one choice.
std::vector<Reading> column_choices(const std::string& path, const Reading& given,
                                    const Reading& earlier);

// Whether columns are given by their positions, as in "2" or "1,3".
bool are_numbers(const std::string& columns);
bool is_pipe(const std::string& path);
// Whether a file of text is UTF-8, though perhaps damaged further on.
bool is_utf8(const std::string& path);
// Whether a RowWriter would write answers under that name.
inline bool may_hold_answers(const std::string& column) { return column.starts_with("predicted"); }

// `read(reading)` for the first choice of columns that the data has.
template <class Read>
auto read_columns_alike(const std::string& path, const Reading& given, const Reading& earlier,
                        Job& job, const Read& read) {
  const std::vector<Reading> choices = column_choices(path, given, earlier);
  const auto read_if_there = [&](const Reading& choice) -> std::optional<decltype(read(choice))> {
    try {
      return read(choice);
    } catch (const datasets::ColumnError&) {
      return std::nullopt;
    }
  };
  for (std::size_t i = 0; i + 1 < choices.size(); ++i) {
    auto data = read_if_there(choices[i]);
    if (!data) continue;
    if (data->read_reports.empty()) return std::move(*data);
    const datasets::ReadReport& report = data->read_reports[0];
    if (report.direction_assumed) continue;
    if (may_hold_answers(choices.back().output_column) && given.output_column.empty() &&
        report.label_column != earlier.output_column && read_if_there(choices.back())) {
      job.warn(
          "the model learnt from '{}', which may now hold its own answers, so heed is reading the "
          "labels in '{}'; `label_column` chooses",
          shortened(earlier.output_column), shortened(report.label_column));
    }
    return std::move(*data);
  }
  return read(choices.back());
}

// UTF-8 comes before the model's encoding: cp1252, say, would take it and misread it.
template <class Read>
auto read_alike(const std::string& path, Reading given, Reading earlier, Job& job,
                const Read& read) {
  if (earlier.input_column.empty() && !job.joined_columns.input_column.empty())
    earlier = job.joined_columns;
  if (given.encoding.empty() && !earlier.encoding.empty() && !is_pipe(path)) {
    try {
      return read_columns_alike(path, given, earlier, job, read);
    } catch (const Error&) {
      given.encoding = encoding_of(path, {}, earlier, job);
    }
  }
  return read_columns_alike(path, given, earlier, job, read);
}

}  // namespace heed::models
