// The fused ops behind layers. The layers check the arguments, and are the public face.
#pragma once

#include <heed/core/sequences.h>

#include <vector>

namespace heed::detail {

enum class CellKind { gru, lstm };

/// One direction of one layer, in PyTorch's layout. The biases may be undefined.
struct RecurrentWeights {
  Tensor weight_ih, weight_hh, bias_ih, bias_hh;
};

struct RecurrentValues {
  Tensor outputs;  ///< [tokens, directions * width]
  Tensor hidden;   ///< [directions, batch, width]
  Tensor memory;   ///< Likewise; undefined for a GRU.
};

/// One layer as one tape entry. A second direction runs backwards. Undefined first states are
/// zeros.
RecurrentValues recurrent_layer(CellKind kind, const Sequences& x,
                                const std::vector<RecurrentWeights>& directions,
                                const Tensor& first_hidden, const Tensor& first_memory);

struct CellValues {
  Tensor hidden;  ///< [batch, width]
  Tensor memory;  ///< Likewise; undefined for a GRU.
};

/// One step for x [batch, in]. Undefined states are zeros.
CellValues cell_step(CellKind kind, const Tensor& x, const RecurrentWeights& weights,
                     const CellValues& before);

/// u . tanh(x[i]) for x [rows, width] and u [1, width]: [rows, 1]. Keeps no copy of the tanh.
Tensor tanh_dot(const Tensor& x, const Tensor& u);

struct LinearWeights {
  Tensor weight, bias;
};

/// linear(relu(linear(x))) for x [rows, width]. Both layers have biases.
Tensor relu_feed_forward(const Tensor& x, const LinearWeights& first, const LinearWeights& second);

}  // namespace heed::detail
