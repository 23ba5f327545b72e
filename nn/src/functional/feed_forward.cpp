#include <heed/autograd/math.h>
#include <heed/autograd/products.h>
#include <heed/nn/detail/fused.h>

#include "autograd/internal/cache_blocking.h"
#include "nn/src/kernels/layer_loops.h"

namespace heed::detail {
namespace {

// x W^T + b on the calling thread.
template <class T>
class BlockedLinear {
 public:
  explicit BlockedLinear(const LinearWeights& layer)
      : right_(transposed(layer.weight)),
        bias_(dense(layer.bias)),
        packed_(packed_copy<T>(right_)) {}

  void operator()(kernels::Matrix<T> y, kernels::Matrix<const T> x) const {
    kernels::gemm<T>({y, x, matrix<T>(right_), false, elements<T>(bias_), packed_.get()});
  }

 private:
  Tensor right_, bias_;
  std::shared_ptr<const kernels::Packed<T>> packed_;
};

Tensor composed_feed_forward(const Tensor& x, const Tensor& w1, const Tensor& b1, const Tensor& w2,
                             const Tensor& b2) {
  return linear(relu(linear(x, w1, b1)), w2, b2);
}

struct SavedLinear {
  SavedLinear(Op& op, const LinearWeights& layer)
      : weight(op.save(layer.weight)), bias(op.input(layer.bias)) {}

  Saved weight;
  Input bias;
};

template <class T>
void differentiate_feed_forward(const Tensor& grad, const Saved& x, const Tensor& units,
                                const SavedLinear& first, const SavedLinear& second) {
  const Tensor dy = dense(grad);
  const Tensor& rows = x.value();
  const RowBlocks blocks(rows.size(0));
  const BlockedProjection<T> expand(blocks, first.weight, first.bias);
  const BlockedProjection<T> contract(blocks, second.weight, second.bias);
  const Destination dx(x, dtype_of<T>);
  blocks.for_each([&](const RowBlock& block) {
    const kernels::Matrix<const T> h = block.of<T>(units);
    const kernels::Scratch<T> buffer(h.rows * h.columns);
    const kernels::Matrix<T> dh{buffer.data(), h.rows, h.columns};
    // These four outgrow the cache, so each fetches for the next.
    kernels::Prefetcher later;
    contract.to_input(dh, block.of<T>(dy), false, later.want(h, contract.partial_sum(block)));
    contract.to_parameters(block, block.of<T>(dy), h,
                           later.want(block.of<T>(rows), expand.partial_sum(block)));
    kernels::keep_where_positive<T>(dh.data, h.data, h.rows * h.columns);
    expand.to_parameters(block, dh, block.of<T>(rows), later.want(expand.packed_weight()));
    if (dx.rows.defined()) {
      expand.to_input(block.of<T>(dx.rows), dh, dx.accumulate,
                      later.want(block.next().of<T>(dy), contract.packed_weight()));
    }
  });
  expand.finish();
  contract.finish();
}

}  // namespace

Tensor relu_feed_forward(const Tensor& x, const LinearWeights& first, const LinearWeights& second) {
  const bool is_int8 =
      quantized_source(first.weight) != nullptr || quantized_source(second.weight) != nullptr;
  if (is_int8 || !RowBlocks::suit(x.size(0), first.weight))
    return composed_feed_forward(x, first.weight, first.bias, second.weight, second.bias);

  Op op{"feed-forward", x, first.weight, first.bias, second.weight, second.bias};
  const Index width = first.weight.size(0);
  const Tensor units = op ? empty({x.size(0), width}, x.dtype()) : Tensor();
  Tensor y = empty({x.size(0), second.weight.size(0)}, x.dtype());
  kernels::with_float(x.dtype(), [&]<class T>() {
    const BlockedLinear<T> expand(first), contract(second);
    RowBlocks(x.size(0)).for_each([&](const RowBlock& block) {
      const kernels::Scratch<T> unsaved(op ? 0 : block.rows * width);
      const auto h =
          op ? block.of<T>(units) : kernels::Matrix<T>{unsaved.data(), block.rows, width};
      expand(h, block.of<T>(x));
      kernels::keep_where_positive<T>(h.data, h.data, block.rows * width);
      contract(block.of<T>(y), h);
    });
    if (!op) return;
    op.guard_nans_unless(product_looks_finite(y) && looks_finite(dense(x)));
    op.fall_back_on(composed_feed_forward, x, first.weight, first.bias, second.weight, second.bias);
    op.record(y, [x = op.save(x), units, first = SavedLinear(op, first),
                  second = SavedLinear(op, second)](const Tensor& grad) {
      differentiate_feed_forward<T>(grad, x, NanGuard::applied_to(units), first, second);
    });
  });
  return y;
}

}  // namespace heed::detail
