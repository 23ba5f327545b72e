// A blend of linear models over n-grams, chosen by cross-validation and summed into one.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "models/src/text/linear/calibration.h"

namespace heed::models::sparse {

// The weights are a compressed sparse matrix, [columns, units].
struct LinearModel {
  Vectorizer vectorizer;
  std::vector<Index> starts = {};        // [columns + 1]: where each column's weights begin.
  std::vector<std::int32_t> units = {};  // For each weight.
  std::vector<float> weights = {};
  std::vector<float> bias = {};  // [units]
};

enum class HeldOut { perhaps, never, always };

struct LinearOptions {
  std::uint64_t seed = 0;
  std::span<const float> vectors = {};  // [texts, size], each of length 1; or empty.
  std::optional<double> cost = {};      // By default, it is chosen by cross-validation.
  std::vector<HeldOut> held_out = {};   // For each text; or empty.
  std::function<void(std::string_view stage, Index done, Index total)> on_progress = {};
};

struct LinearFit {
  struct Member {
    std::string name;
    double weight;
  };

  LinearModel model;
  float cost = 0;
  int folds = 0;  // That were held out.
  std::vector<Member> members = {};
  std::vector<Index> held_out_rows = {};
  Scores held_out_outputs = {};  // By models that did not train on the row.
};

LinearFit fit_linear(const TokenSource& tokens_of, const Targets& targets,
                     const LinearOptions& options = {});

}  // namespace heed::models::sparse
