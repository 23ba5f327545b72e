#include "optim/src/optimizers/apply_update.h"

#include <numeric>

#include "core/internal/tensor_access.h"
#include "core/kernels/parallel.h"
#include "optim/src/optimizers/lazy_adam.h"

namespace heed::detail {
namespace {

// One contiguous parameter and its running averages, which are null where a rule has none.
template <class T>
struct UpdateTarget {
  T *weights, *first, *second;
};

template <class T>
void update_range(const kernels::UpdateRule& rule, const UpdateTarget<T>& target, Index first,
                  Index count, const T* gradient) {
  const auto at = [&](T* x) { return x != nullptr ? x + first : nullptr; };
  kernels::update<T>(rule,
                     {at(target.weights), gradient, at(target.first), at(target.second), count});
}

template <class T>
void update_rows(const kernels::UpdateRule& rule, const UpdateTarget<T>& target, Index total_rows,
                 const optim::SparseGradient& gradient, bool sparse_rows) {
  const kernels::Matrix<T> values = matrix<T>(gradient.values);
  const Index width = values.columns;
  const Index block = kernels::items_per_grain(width);
  if (sparse_rows) {
    return kernels::parallel_blocks(values.rows, block, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i)
        update_range(rule, target, gradient.rows[i] * width, width, values.row(i));
    });
  }
  // A few rows at a time are spread out in a buffer that stays in the L1 cache.
  const Index rows_at_once = std::max<Index>(1, 2048 / std::max<Index>(1, width));
  kernels::parallel_blocks(total_rows, block, [&](Index begin, Index end) {
    const kernels::Scratch<T> spread(rows_at_once * width);
    auto next = std::lower_bound(gradient.rows.begin(), gradient.rows.end(), begin);
    for (Index top = begin; top < end; top += rows_at_once) {
      const Index rows = std::min(rows_at_once, end - top);
      std::fill_n(spread.data(), rows * width, 0);
      for (; next != gradient.rows.end() && *next < top + rows; ++next) {
        std::copy_n(values.row(next - gradient.rows.begin()), width,
                    spread.data() + (*next - top) * width);
      }
      update_range(rule, target, top * width, rows * width, spread.data());
    }
  });
}

}  // namespace

void apply_update(const kernels::UpdateRule& rule, const optim::Update& update,
                  const std::vector<std::string>& averages, bool sparse_rows) {
  const Tensor& weights = update.weights;
  const auto sparse = update.sparse_gradient();
  if (const auto* adam = std::get_if<kernels::AdamRule>(&rule);
      adam != nullptr && sparse && !sparse_rows &&
      stepped_lazily(*adam, weights, update.state.at(averages[0]), update.state.at(averages[1]),
                     *sparse)) {
    return;
  }
  storage(weights).raise_version();
  kernels::with_float(weights.dtype(), [&]<class T>() {
    const auto average = [&](std::size_t i) {
      return i < averages.size() ? elements<T>(update.state.at(averages[i])) : nullptr;
    };
    const UpdateTarget<T> target{elements<T>(weights), average(0), average(1)};
    if (sparse) return update_rows<T>(rule, target, weights.size(0), *sparse, sparse_rows);
    const Tensor& gradient = update.gradient();
    kernels::parallel_blocks(weights.numel(), kernels::parallel_grain, [&](Index begin, Index end) {
      update_range(rule, target, begin, end - begin, elements<T>(gradient) + begin);
    });
  });
}

double sum_of_squares(const Tensor& contiguous) {
  std::vector<double> parts(kernels::ceil_div(contiguous.numel(), kernels::parallel_grain));
  kernels::with_float(contiguous.dtype(), [&]<class T>() {
    const T* values = elements<T>(contiguous);
    kernels::parallel_blocks(contiguous.numel(), kernels::parallel_grain,
                             [&](Index begin, Index end) {
                               parts[begin / kernels::parallel_grain] =
                                   kernels::sum_of_squares(values + begin, end - begin);
                             });
  });
  return std::accumulate(parts.begin(), parts.end(), 0.0);
}

}  // namespace heed::detail
