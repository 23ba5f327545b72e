#include "datasets/src/formats/read_log.h"

#include <heed/core/error.h>

#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

std::string place_name(Place place) {
  return place.line > 0 ? fmt::format("line {}", place.line) : printable(place.file);
}

}  // namespace

SourceTally::SourceTally(const std::string& name) : report_{.name = printable(name)} {}

void SourceTally::skip(std::string_view reason, Place place) {
  for (Skipped& skipped : report_.skipped) {
    if (skipped.reason != reason) continue;
    ++skipped.count;
    return;
  }
  report_.skipped.push_back({std::string(reason), 1, place_name(place)});
}

void SourceTally::fail(std::string_view cause, Place place) const {
  throw Error("{}, {}: {}", report_.name, place_name(place), cause);
}

void SourceTally::check_not_empty(std::string_view first, std::string_view second) const {
  if (report_.examples > 0) return;
  std::string reasons;
  for (const Skipped& skipped : report_.skipped) {
    reasons += fmt::format("{} {} ({}, first at {})", reasons.empty() ? "skipped:" : ",",
                           skipped.reason, skipped.count, skipped.first);
  }
  if (!reasons.empty() && !report_.label_column.empty()) {
    reasons += fmt::format("; the {} column is {} and the {} column {}", first,
                           excerpt(report_.text_column), second, excerpt(report_.label_column));
  }
  throw Error("{}: no examples; {}", report_.name,
              reasons.empty() ? "there is a header and no row below it" : reasons);
}

}  // namespace heed::datasets::detail
