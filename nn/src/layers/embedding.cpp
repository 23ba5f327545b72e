#include <heed/autograd/arithmetic.h>
#include <heed/autograd/detail/leaf.h>
#include <heed/autograd/indexing.h>
#include <heed/autograd/products.h>
#include <heed/core/creation.h>
#include <heed/nn/embedding.h>

#include "nn/src/layer_support.h"
#include "nn/src/parameters/adapters.h"

namespace heed::nn {
namespace {

Initializer new_table(const EmbeddingOptions& options) {
  return [&](const Shape& shape, DType dtype, Generator& random) {
    const Initializer fill = options.weight_init ? options.weight_init : normal();
    Tensor table = fill(shape, dtype, random);
    if (options.padding_index && table.shape() == shape) {
      table = clone(table);
      table[*options.padding_index].assign(zeros({shape[1]}, table.dtype()));
    }
    return table;
  };
}

}  // namespace

Embedding::Embedding(const Scope& scope, Index rows, Index width, const EmbeddingOptions& options)
    : Embedding(scope, {rows, width}, new_table(options), options) {}

Embedding::Embedding(const Scope& scope, const Tensor& vectors, const EmbeddingOptions& options)
    : Embedding(scope, vectors.shape(), copy_of(vectors), options) {}

Embedding::Embedding(const Scope& scope, const Shape& shape, const Initializer& initializer,
                     const EmbeddingOptions& options)
    : padding_index_(options.padding_index) {
  if (shape.rank() != 2) throw Error("Embedding: the vectors must be [rows, width], not {}", shape);
  detail::check_positive("Embedding", "the number of rows", shape[0]);
  detail::check_positive("Embedding", "the width", shape[1]);
  if (padding_index_ && (*padding_index_ < 0 || *padding_index_ >= shape[0])) {
    throw Error("Embedding: the padding index {} is outside a table of {} rows", *padding_index_,
                shape[0]);
  }
  weight_ = scope.parameter("weight", shape, initializer);
  if (options.frozen) detail::leaf_of(weight_)->trainable = false;
}

Tensor Embedding::operator()(const Tensor& ids) const {
  // The table has an adapter if a Linear that is tied to it does.
  const detail::Adapter* adapter = detail::find_adapter(weight_, 0, weight_.size(0));
  if (adapter == nullptr) return embedding(ids, weight_, padding_index_);
  return embedding(ids, weight_.detach()) +
         matmul(embedding(ids, adapter->b, padding_index_) * adapter->scale, adapter->a);
}

Sequences Embedding::operator()(const Sequences& ids) const {
  return ids.with_values((*this)(ids.values()));
}

}  // namespace heed::nn
