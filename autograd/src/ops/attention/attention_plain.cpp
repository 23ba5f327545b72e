// Attention on plain tensors, as sequences of one length.
#include <heed/autograd/arithmetic.h>
#include <heed/autograd/attention.h>
#include <heed/autograd/products.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>

#include "autograd/internal/mapping.h"
#include "core/internal/checks.h"

namespace heed {
using namespace detail;

namespace {

// [..., a, b, c] broadcast to `batch` in its leading axes, which then become one.
Tensor with_one_batch_axis(const Tensor& x, Shape batch) {
  const Shape flat{batch.numel(), x.size(-3), x.size(-2), x.size(-1)};
  for (int axis = 1; axis < 4; ++axis) batch.push_back(flat[axis]);
  return reshape(expand(x, batch), flat);
}

}  // namespace

Attended<Tensor> attention(const Tensor& queries, const Tensor& keys, const Tensor& values,
                           const AttentionOptions& options) {
  const char* op = "attention";
  for (const Tensor* x : {&queries, &keys, &values}) check_defined(op, *x);
  const int rank = queries.rank();
  if ((rank != 3 && rank != 4) || keys.rank() != rank || values.rank() != rank ||
      keys.shape().without(-1) != values.shape().without(-1) || queries.size(0) != keys.size(0) ||
      (rank == 4 && (queries.size(3) != keys.size(3) || keys.size(1) == 0))) {
    throw Error(
        "attention: the queries {}, keys {} and values {} do not fit together as [batch, time, "
        "width] or [batch, heads, time, width]",
        queries.shape(), keys.shape(), values.shape());
  }
  AttentionOptions own = options;
  if (rank == 4) {
    own.heads = queries.size(1);
    own.kv_heads = keys.size(1);
    if ((options.heads != 1 && options.heads != own.heads) ||
        (options.kv_heads != 0 && options.kv_heads != own.kv_heads)) {
      throw Error(
          "attention: read as [batch, heads, time, width], the queries {} and keys {} do not have "
          "{} heads and {} key-value heads",
          queries.shape(), keys.shape(), options.heads,
          options.kv_heads == 0 ? options.heads : options.kv_heads);
    }
  }
  const Index batch = queries.size(0), time = queries.size(-2);
  const auto tokens = [&](const Tensor& x) {
    return as_sequences(op, rank == 4 ? flatten(transpose(x, 1, 2), 2) : x);
  };
  const Attended<Sequences> result = attention(tokens(queries), tokens(keys), tokens(values), own);
  const Tensor& rows = result.outputs.values();
  return {rank == 4 ? transpose(reshape(rows, {batch, time, own.heads, values.size(3)}), 1, 2)
                    : reshape(rows, {batch, time, rows.size(1)}),
          result.weights};
}

Tensor scaled_dot_product_attention(const Tensor& queries, const Tensor& keys, const Tensor& values,
                                    const ScaledDotProductOptions& options) {
  const char* op = "scaled_dot_product_attention";
  const auto misfit = [&](const char* advice) {
    return Error("{}: the queries {}, keys {} and values {} do not fit together; {}", op,
                 queries.shape(), keys.shape(), values.shape(), advice);
  };
  const auto batch_axes = [](const Tensor& x) {
    return x.shape().without(-1).without(-1).without(-1);
  };
  std::vector<Tensor> x{queries, keys, values};
  Shape batch;
  int rank = 2;
  for (Tensor& part : x) {
    check_floating(op, part);
    if (part.rank() < 2) throw misfit("each must be [..., time, width]");
    rank = std::max(rank, part.rank());
    if (part.rank() == 2) part = unsqueeze(part, 0);
    batch = broadcast_shape(op, batch, batch_axes(part));
  }
  const Index kv_heads = std::max(x[1].size(-3), x[2].size(-3));
  const Index heads = x[0].size(-3) == 1 ? kv_heads : x[0].size(-3);
  if (heads == 0) return matmul(matmul(queries, transpose(keys)), values);  // All are empty.
  if (kv_heads != heads && kv_heads != 1 && !options.enable_gqa)
    throw misfit("fewer key-value heads need enable_gqa");
  for (int i = 0; i < 3; ++i) {
    if (x[i].size(-3) == 1) x[i] = expand(x[i], x[i].shape().with(-3, i == 0 ? heads : kv_heads));
    x[i] = with_one_batch_axis(x[i], batch);
  }

  AttentionOptions own{.dropout = options.dropout_p, .scale = options.scale};
  if (const Tensor& mask = options.attn_mask; mask.defined()) {
    const bool has_batch = mask.rank() > 3 && batch.rank() > 1;
    (mask.dtype() == DType::boolean ? own.mask : own.bias) = has_batch
                                                                 ? with_one_batch_axis(mask, batch)
                                                             : mask.rank() == 3 ? unsqueeze(mask, 0)
                                                                                : mask;
  }
  own.causal = options.is_causal && queries.size(-2) == keys.size(-2);
  if (options.is_causal && !own.causal) {
    const Tensor earlier = arange(keys.size(-2)) <= unsqueeze(arange(queries.size(-2)), 1);
    own.mask = own.mask.defined() ? logical_and(own.mask, earlier) : earlier;
  }
  const Tensor outputs = attention(x[0], x[1], x[2], own).outputs;
  for (int axis = rank == 2 ? 2 : 1; axis < 4; ++axis) batch.push_back(outputs.size(axis));
  return reshape(outputs, batch);
}

}  // namespace heed
