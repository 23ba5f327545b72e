#include "heat_grid.h"

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/shaping.h>
#include <heed/autograd/windows.h>

#include "terminal/output.h"

namespace heed::cli {
namespace {

// At most `most` columns, each the mean of some.
Tensor narrowed_to(const Tensor& matrix, Index most) {
  const Index span = (matrix.size(1) + most - 1) / most;
  return squeeze(avg_pool1d(unsqueeze(matrix, -1), span, {.ceil_mode = true}), -1);
}

}  // namespace

Grid rows_of(const Tensor& matrix) {
  Grid rows(matrix.size(0));
  for (Index i = 0; i < matrix.size(0); ++i) rows[i] = matrix[i].to_vector<double>();
  return rows;
}

Grid frame_weights(const models::HeatMap& map, Index most) {
  const Tensor weights = narrowed_to(map.weights, most);
  return rows_of(weights / maximum(max(weights, 1, {.keepdim = true}), 1e-30));
}

Grid loudness(const models::HeatMap& map, Index bands, Index frames) {
  const Tensor sound =
      flip(narrowed_to(transpose(narrowed_to(map.spectrogram, bands)), frames), {0});
  return rows_of(pow((sound - min(sound)) / maximum(max(sound) - min(sound), 1e-6), 2));
}

std::string token_label(const std::string& token) {
  return token.starts_with(' ') ? "␣" + token_label(token.substr(1))
                                : printable(shortened(token, 15));
}

}  // namespace heed::cli
