// `predict` for a classifier.
#pragma once

#include <heed/datasets/row_writer.h>
#include <heed/models/text_classifier.h>

#include "commands.h"

namespace heed::cli {

class Labeller {
 public:
  using Answer = models::Prediction;

  Labeller(const models::TextClassifier& classifier, const Arguments& arguments)
      : classifier_(classifier), arguments_(arguments) {}

  std::size_t most_at_once() const;
  std::vector<Answer> answer(const std::vector<std::string>& texts) const;
  // Reports the first text that is cut. `place` is as in "reviews.txt, line 7".
  void take(const Answer& prediction, const std::string& place);
  void finish() const;

  void print(const Answer& prediction) const;
  std::vector<std::string> columns() const;
  std::vector<datasets::AnswerCell> cells(const Answer& prediction) const;

 private:
  // Those of --top, or else the model's choice; the likeliest first.
  std::vector<Index> shown(const Answer& prediction) const;
  bool gives_lists() const { return classifier_.is_multi_label() && !arguments_.top; }

  const models::TextClassifier& classifier_;
  const Arguments& arguments_;
  Index texts_cut_ = 0;
};

}  // namespace heed::cli
