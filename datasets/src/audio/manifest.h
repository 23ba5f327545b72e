// How a row of a table names a recording, or a part of one. Training and prediction share these.
#pragma once

#include <heed/core/error.h>

#include <cmath>
#include <filesystem>

#include "datasets/src/audio/sound_file.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {

// From the table's folder. A table made on Windows has backslashes.
inline std::filesystem::path path_beside(const std::filesystem::path& table, std::string cell) {
  std::ranges::replace(cell, '\\', '/');
  return table.parent_path() / cell;
}

// Common Voice lists bare names, and keeps the files in clips/.
inline std::filesystem::path path_among_clips(const std::filesystem::path& table,
                                              const std::string& cell) {
  return path_beside(table, "clips/" + cell);
}

// The first of those two, unless only the second is there.
inline std::filesystem::path find_recording(const std::filesystem::path& table,
                                            const std::string& cell) {
  const std::filesystem::path beside = path_beside(table, cell),
                              clip = path_among_clips(table, cell);
  std::error_code absent;
  return !exists(beside, absent) && exists(clip, absent) ? clip : beside;
}

// Seconds, or [hours:]minutes:seconds.
inline double seconds_in(std::string_view time) {
  double seconds = 0;
  for (const std::string& part : split_at(trimmed(time), ":")) {
    const double number = real_number(part).value_or(-1);
    if (!std::isfinite(number) || number < 0)
      throw Error("{} is not a time in seconds", excerpt(time));
    seconds = 60 * seconds + number;
  }
  return seconds;
}

// Either time may be blank.
inline Segment segment_between(std::string_view start, std::string_view end,
                               bool is_duration = false) {
  Segment segment{is_blank(start) ? 0 : seconds_in(start)};
  if (!is_blank(end)) segment.end = seconds_in(end) + (is_duration ? segment.start : 0);
  if (segment.end && *segment.end <= segment.start)
    throw Error("the segment from second {} to {} is empty", segment.start, *segment.end);
  return segment;
}

// A path may end in a W3C media fragment, as "talk.wav#t=1.5,4" does.
inline std::pair<std::string, Segment> split_segment(const std::string& path) {
  const std::size_t mark = path.rfind("#t=");
  if (mark == path.npos || path.find_first_not_of("0123456789.,:", mark + 3) != path.npos)
    return {path, {}};
  const std::string times = path.substr(mark + 3) + ',';
  const std::vector<std::string> parts = split_at(times, ",");
  return {path.substr(0, mark), segment_between(parts[0], parts[1])};
}

// The columns that say which part of its file a row is about. A duration alone only describes it.
struct SegmentColumns {
  explicit SegmentColumns(const std::vector<std::string>& names = {}) {
    const auto find = [&](std::string_view keys) -> Index {
      const auto found = std::ranges::find_if(
          names, [&](const std::string& name) { return is_one_of(name_key(name), keys); });
      return found == names.end() ? -1 : found - names.begin();
    };
    start = find("offset start starttime begin begintime");
    end = find("end endtime stop stoptime");
    is_duration = end < 0;
    if (is_duration) end = find("duration");
  }

  // To follow the row's path. `cell(column)` gives a string_view.
  std::string fragment(const auto& cell) const {
    if (start < 0) return "";
    const Segment segment = segment_between(cell(start), end < 0 ? "" : cell(end), is_duration);
    return fmt::format("#t={:f},{}", segment.start,
                       segment.end ? fmt::format("{:f}", *segment.end) : "");
  }

  Index start, end;  // -1 for none.
  bool is_duration;
};

}  // namespace heed::datasets::detail
