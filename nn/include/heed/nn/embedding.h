// Embedding tables.
#pragma once

#include <heed/core/sequences.h>
#include <heed/nn/parameters.h>

#include <optional>

namespace heed::nn {

struct EmbeddingOptions {
  /// This row gets no gradient, and in a new table starts at zero.
  std::optional<Index> padding_index = {};
  /// By default standard normal, as in PyTorch. Smaller values usually learn faster.
  Initializer weight_init = {};
  bool frozen = false;
};

/// A vector for each token id. Parameter: `weight` [rows, width].
class Embedding : Layer {
 public:
  Embedding(const Scope& scope, Index rows, Index width, const EmbeddingOptions& options = {});
  /// Starts from a copy of `vectors` [rows, width].
  Embedding(const Scope& scope, const Tensor& vectors, const EmbeddingOptions& options = {});

  /// i64 ids [...] give [..., width].
  Tensor operator()(const Tensor& ids) const;
  Sequences operator()(const Sequences& ids) const;

  const Tensor& weight() const { return weight_; }

 private:
  Embedding(const Scope& scope, const Shape& shape, const Initializer& initializer,
            const EmbeddingOptions& options);

  Tensor weight_;
  std::optional<Index> padding_index_;
};

}  // namespace heed::nn
