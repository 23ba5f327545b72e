// What `predict` does alike for every kind of model.
#pragma once

#include <heed/datasets/row_reader.h>

#include <algorithm>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace heed::cli {

// As in label, probability, label_2, probability_2.
inline std::vector<std::string> ranked_columns(std::string_view answer, std::string_view score,
                                               Index ranks) {
  std::vector<std::string> columns;
  for (Index rank = 1; rank <= ranks; ++rank) {
    for (const std::string_view name : {answer, score})
      columns.push_back(rank == 1 ? std::string(name) : fmt::format("{}_{}", name, rank));
  }
  return columns;
}

// Calls `give(row, answer)` for each of `rows`. After a failure it goes one at a time, so that the
// rows before the bad one still get theirs. `place` and a row's line name it in a message, as in
// "reviews.txt, line" 7. Answerer is Labeller or Writer.
template <class Answerer, class Give>
void answer_in_order(Answerer& answerer, std::span<const datasets::InputRow> rows,
                     std::string_view place, const Give& give) {
  for (std::size_t most = answerer.most_at_once(); !rows.empty();) {
    std::vector<std::string> texts(std::min(most, rows.size()));
    for (std::size_t i = 0; i < texts.size(); ++i) texts[i] = rows[i].text;
    std::vector<typename Answerer::Answer> answers;
    try {
      answers = answerer.answer(texts);
    } catch (const Error& error) {
      if (std::exchange(most, 1) == 1) throw Error("{} {}: {}", place, rows[0].line, error.what());
    }
    for (std::size_t i = 0; i < answers.size(); ++i) {
      answerer.take(answers[i], fmt::format("{} {}", place, rows[i].line));
      give(rows[i], answers[i]);
    }
    rows = rows.subspan(answers.size());
  }
}

}  // namespace heed::cli
