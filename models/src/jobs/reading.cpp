#include "models/src/jobs/reading.h"

#include <heed/datasets/line_reader.h>

#include <algorithm>

namespace heed::models {

bool is_utf8(const std::string& path) {
  constexpr Index telling_characters = 3;  // Other encodings seldom spell so many by chance.
  try {
    Index beyond_ascii = 0;
    datasets::LineReader reader(path);
    for (auto lines = reader.next(); !lines.empty(); lines = reader.next()) {
      for (const std::string& line : lines)
        beyond_ascii +=
            std::ranges::count_if(line, [](unsigned char byte) { return byte >= 0xC0; });
      if (beyond_ascii >= telling_characters) break;
    }
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool are_numbers(const std::string& columns) {
  return columns.find_first_not_of("0123456789,") == std::string::npos;
}

bool is_pipe(const std::string& path) {
  std::error_code absent;
  return path == "-" || std::filesystem::is_other(path, absent);
}

Reading reading_of(const std::vector<datasets::ReadReport>& reports, const std::string& encoding,
                   const Reading& earlier, const Reading& noted) {
  Reading reading = earlier;
  if (!noted.label_types.empty()) reading.label_types = noted.label_types;
  if (!noted.output_column.empty()) reading.output_column = noted.output_column;
  if (!noted.input_column.empty()) {
    reading.input_column = noted.input_column;
    reading.pair_column = noted.pair_column;
  }
  if (!encoding.empty()) reading.encoding = encoding;
  if (!reports.empty() && !reports[0].text_column.empty()) {
    reading.input_column = reports[0].text_column;
    reading.output_column = reports[0].label_column;
    reading.pair_column = reports[0].pair_column;
  }
  return reading;
}

Reading first_named_columns(const std::vector<datasets::ReadReport>& reports) {
  const auto named = std::ranges::find_if(
      reports, [](const datasets::ReadReport& report) { return !are_numbers(report.text_column); });
  return reading_of({named, reports.end()}, {}, {}, {});
}

std::string encoding_of(const std::string& path, const std::string& given, const Reading& earlier,
                        const Job& job) {
  if (!given.empty() || earlier.encoding.empty() || is_pipe(path) || is_utf8(path)) return given;
  job.note("Reading {} as {}, like the training data", path, earlier.encoding);
  return earlier.encoding;
}

std::vector<Reading> column_choices(const std::string& path, const Reading& given,
                                    const Reading& earlier) {
  if (earlier.input_column.empty()) return {given};
  // With the earlier model's columns for its texts, for its labels or for both.
  const auto filled = [&](bool inputs, bool output) {
    Reading choice = given;
    if (inputs && choice.input_column.empty()) choice.input_column = earlier.input_column;
    if (inputs && choice.pair_column.empty()) choice.pair_column = earlier.pair_column;
    if (output && choice.output_column.empty()) choice.output_column = earlier.output_column;
    return choice;
  };
  const Reading both = filled(true, true);
  if (is_pipe(path)) return {both};
  // Any table has columns of those numbers, so its names come first.
  if (are_numbers(earlier.input_column)) return {given, both};
  // Beside true labels, such a column holds answers that a RowWriter wrote.
  if (given.output_column.empty() && may_hold_answers(both.output_column))
    return {filled(true, false), given, both};
  return {both, filled(false, true), filled(true, false), given};
}

}  // namespace heed::models
