#include "labeller.h"

#include <algorithm>

#include "answer_in_order.h"
#include "scores.h"

namespace heed::cli {
namespace {

// Each answer holds a probability for every class, and this many are held at once.
constexpr std::size_t probabilities_held = 1 << 20;
constexpr std::size_t answers_held = 1024;

}  // namespace

std::size_t Labeller::most_at_once() const {
  return std::clamp<std::size_t>(probabilities_held / classifier_.labels().size(), 1, answers_held);
}

std::vector<Labeller::Answer> Labeller::answer(const std::vector<std::string>& texts) const {
  return classifier_.predict_all(texts);
}

void Labeller::take(const Answer& prediction, const std::string& place) {
  if (prediction.tokens_cut > 0 && texts_cut_++ == 0) {
    note("{} is cut to the model's max_length of {} tokens", printable(place),
         classifier_.settings().at("max_length"));
  }
}

void Labeller::finish() const {
  if (texts_cut_ > 1) note("{} texts were cut in all", grouped(texts_cut_));
}

std::vector<Index> Labeller::shown(const Answer& prediction) const {
  return prediction.top(arguments_.top.value_or(std::ssize(prediction.chosen)));
}

void Labeller::print(const Answer& prediction) const {
  const std::vector<std::string>& labels = classifier_.labels();
  if (arguments_.json) {
    Json json = prediction_json(classifier_, prediction);
    for (const Index label : prediction.top(arguments_.top.value_or(0)))
      json["top"].push_back(
          {{"label", labels[label]}, {"probability", prediction.probabilities[label]}});
    return print_json(json);
  }
  std::string line;
  for (const Index label : shown(prediction)) {
    line += fmt::format("{}{}\t{:.4f}", line.empty() ? "" : "\t", printable(labels[label]),
                        prediction.probabilities[label]);
  }
  print_line("{}", line);
}

std::vector<std::string> Labeller::columns() const {
  if (gives_lists()) return {"labels", "probabilities"};
  return ranked_columns(
      "label", "probability",
      std::min<Index>(arguments_.top.value_or(1), std::ssize(classifier_.labels())));
}

std::vector<datasets::AnswerCell> Labeller::cells(const Answer& prediction) const {
  std::vector<std::string> labels;
  std::vector<double> probabilities;
  for (const Index label : shown(prediction)) {
    labels.push_back(classifier_.labels()[label]);
    probabilities.push_back(prediction.probabilities[label]);
  }
  if (gives_lists()) return {labels, probabilities};
  std::vector<datasets::AnswerCell> cells;
  for (std::size_t i = 0; i < labels.size(); ++i)
    cells.insert(cells.end(), {labels[i], probabilities[i]});
  return cells;
}

}  // namespace heed::cli
