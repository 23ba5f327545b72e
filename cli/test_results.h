// A test's scores with its overlap, as text and as JSON, whatever the task.
#pragma once

#include "scores.h"

namespace heed::cli {

// Empty if there is no overlap.
template <class Scores>
std::string overlap_text(const models::TestScores<Scores>& scores) {
  if (scores.overlap == 0) return {};
  if (!scores.without_overlap) return "The model has trained or validated on every one of them";
  return fmt::format("Without the {} that the model trained or validated on: {}",
                     grouped(scores.overlap), score_text(*scores.without_overlap));
}

// As in "Test accuracy: 90.52% of 25,000 examples; ...", and then any overlap.
template <class Scores>
std::string test_text(const models::TestScores<Scores>& scores, std::string_view whose = {}) {
  return fmt::format("Test {}{}: {}{}{}", score_name(scores.all), whose, score_text(scores.all),
                     scores.overlap > 0 ? "\n" : "", overlap_text(scores));
}

template <class Scores>
Json overlap_json(const models::TestScores<Scores>& scores) {
  return {{"examples", scores.overlap},
          {"without", scores.without_overlap ? Json(scores.without_overlap->metrics()) : Json()}};
}

template <class Scores>
Json test_json(const models::TestScores<Scores>& scores) {
  Json json = scores_json(scores.all);
  json["overlap"] = overlap_json(scores);
  return json;
}

}  // namespace heed::cli
