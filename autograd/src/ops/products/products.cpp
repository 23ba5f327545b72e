#include <heed/autograd/products.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>

#include "autograd/internal/cache_blocking.h"
#include "autograd/internal/mapping.h"
#include "autograd/internal/products.h"

namespace heed {
using namespace detail;

namespace {

// [batch..., m, k] by [batch..., k, n], where both broadcast to `batch`.
Tensor batched_product(const Shape& batch, const Tensor& a, const Tensor& b) {
  const auto matrices = [&](Index rows, Index columns) {
    return batch.with_inserted(-1, rows).with_inserted(-1, columns);
  };
  const Tensor left = expanded(a, matrices(a.size(-2), a.size(-1)));
  const Tensor right = expanded(b, matrices(b.size(-2), b.size(-1)));
  Tensor y = empty(matrices(a.size(-2), b.size(-1)), a.dtype());
  kernels::with_float(
      y.dtype(), [&]<class T>() { kernels::gemm_batched<T>(view(y), view(left), view(right)); });
  return y;
}

Tensor matmul_batches(const Shape& batch, const Tensor& a, const Tensor& b) {
  Tensor y = batched_product(batch, a, b);
  if (Op op{"matmul", a, b}) {
    op.guard_nans_unless(product_looks_finite(y));
    op.record_formula(y, [a = op.save(a), b = op.save(b), batch](const Tensor& grad) {
      if (a.wanted()) a.add(matmul_batches(batch, grad, transpose(b.value())));
      if (b.wanted()) b.add(matmul_batches(batch, transpose(a.value()), grad));
    });
  }
  return y;
}

// The sum over all rows of a^T b, for a [..., m] and b [..., n].
Tensor sum_of_outer_products(const Tensor& a, const Tensor& b) {
  const auto rows = [](const Tensor& x) {
    return x.rank() == 2 ? x : reshape(x, {extent(x.shape(), 0, x.rank() - 1), x.size(-1)});
  };
  return matmul(transpose(rows(a)), rows(b));
}

// [..., k] by one matrix [k, n], as a single product.
Tensor matmul_rows(const Tensor& a, const Tensor& b) {
  const Right right = leaf_of(b) != nullptr ? Right::weight : Right::activation;
  Tensor y = empty(a.shape().with(-1, b.size(1)), a.dtype());
  kernels::with_float(y.dtype(), [&]<class T>() {
    Products<T> products;
    products.set(y, as_rows(a), b, right);
    products.run();
  });
  if (Op op{"matmul", a, b}) {
    op.guard_nans_unless(product_looks_finite(y));
    op.record_formula(y, [a = op.save(a), b = op.save(b), right](const Tensor& grad) {
      if (creates_graph()) {
        if (a.wanted()) a.add(linear(grad, b.value()));
        if (b.wanted()) b.add(sum_of_outer_products(a.value(), grad));
        return;
      }
      kernels::with_float(grad.dtype(), [&]<class T>() {
        const Tensor rows = as_rows(grad);
        Products<T> products;
        if (b.wanted()) products.add_to(b, transposed(as_rows(a.value())), rows, Right::activation);
        if (a.wanted()) products.add_to(a, rows, transposed(b.value()), right);
        products.run();
      });
    });
  }
  return y;
}

template <class T>
void differentiate_linear(const Tensor& grad, const SavedProjection& projection,
                          const Saved& weight, const Input& bias) {
  if (projection.has_repeats() || !RowBlocks::suit(grad.size(0), weight.value())) {
    Products<T> products;
    projection.backward(products, grad, weight);
    products.run();
    return bias.add(grad);
  }
  const Tensor dy = dense(grad), x = as_rows(projection.input().value());
  const RowBlocks blocks(dy.size(0));
  const BlockedProjection<T> blocked(blocks, weight, bias);
  const Destination dx(projection.input(), dtype_of<T>);
  blocks.for_each([&](const RowBlock& block) {
    kernels::Prefetcher later;
    if (dx.rows.defined()) {
      blocked.to_input(block.of<T>(dx.rows), block.of<T>(dy), dx.accumulate,
                       later.want(block.of<T>(x), blocked.partial_sum(block)));
    }
    blocked.to_parameters(block, block.of<T>(dy), block.of<T>(x),
                          later.want(block.next().of<T>(dy)));
  });
  blocked.finish();
}

}  // namespace

Tensor matmul(const Tensor& left, const Tensor& right) {
  check_floating("matmul", left);
  check_same_dtype("matmul", left, right);
  const auto mismatch = [&] {
    return Error("matmul: cannot multiply {} by {}", left.shape(), right.shape());
  };
  if (left.rank() == 0 || right.rank() == 0) throw mismatch();
  if (left.size(-1) != right.size(right.rank() == 1 ? 0 : -2)) throw mismatch();
  for (int axis = -3; axis >= -std::min(left.rank(), right.rank()); --axis) {
    if (left.size(axis) != right.size(axis) && left.size(axis) != 1 && right.size(axis) != 1)
      throw mismatch();
  }

  if (right.rank() == 1) return squeeze(matmul_rows(left, unsqueeze(right, 1)), -1);
  if (right.rank() == 2) return matmul_rows(left, right);
  if (left.rank() == 1) return squeeze(matmul(unsqueeze(left, 0), right), -2);
  const auto batch_of = [](const Tensor& x) { return x.shape().without(-1).without(-1); };
  return matmul_batches(broadcast_shape("matmul", batch_of(left), batch_of(right)), left, right);
}

Sequences matmul(const Sequences& left, const Tensor& right) {
  if (left.values().rank() < 2 || right.rank() > 2) {
    throw Error("matmul: cannot multiply the tokens of {} by {}", left.values().shape(),
                right.shape());
  }
  return left.with_values(matmul(left.values(), right));
}

Sequences linear(const Sequences& x, const Tensor& weight, const Tensor& bias) {
  return x.with_values(linear(token_features("linear", x), weight, bias));
}

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  check_floating("linear", x);
  check_same_dtype("linear", x, weight);
  check_rank("linear", "the weight", weight, 2);
  if (x.rank() == 0 || x.size(-1) != weight.size(1)) {
    throw Error("linear: the weight {} takes inputs of width {}, not {}", weight.shape(),
                weight.size(1), x.shape());
  }
  const Index width = weight.size(0);
  if (bias.defined()) {
    check_same_dtype("linear", x, bias);
    check_shape("linear", "the bias", bias, {width});
  }

  const ProjectionInput input(x);
  const Shape shape = x.shape().with(-1, width);
  Tensor y = empty(input.repeats ? Shape{input.rows.size(0), width} : shape, x.dtype());
  kernels::with_float(x.dtype(), [&]<class T>() {
    Products<T> products;
    products.set(y, input.rows, transposed(weight), Right::weight, bias);
    products.run();
  });
  if (input.repeats) y = pick_rows("linear", y, input.repeats->index, width, shape);

  if (Op op{"linear", x, weight, bias}) {
    op.guard_nans_unless(product_looks_finite(y));
    op.record_formula(y, [projection = SavedProjection(op, x, input), weight = op.save(weight),
                          bias = op.input(bias)](const Tensor& grad) {
      if (creates_graph()) {
        const Saved& x = projection.input();
        if (x.wanted()) x.add(matmul(grad, weight.value()));
        if (weight.wanted()) weight.add(sum_of_outer_products(grad, x.value()));
        return bias.add(grad);
      }
      kernels::with_float(grad.dtype(), [&]<class T>() {
        differentiate_linear<T>(as_rows(grad), projection, weight, bias);
      });
    });
  }
  return y;
}

}  // namespace heed
