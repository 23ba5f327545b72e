#include "optim/src/optimizers/lazy_adam.h"

#include "core/internal/tensor_access.h"
#include "core/kernels/parallel.h"

namespace heed::detail {
namespace {

constexpr Index smallest_lazy_table = 1 << 18;  // A smaller one stays in the cache.
constexpr Index narrowest_lazy_row = 16;  // A narrower one wastes its cache line and its vector.
constexpr Index most_postponed_steps = 1024;  // Bounds the pause when a whole table is read.

template <class T>
class PostponedAdam final : public PostponedWrites {
 public:
  PostponedAdam(const kernels::AdamRule& rule, const Tensor& weights, Tensor first, Tensor second)
      : rule_(rule),
        first_(std::move(first)),
        second_(std::move(second)),
        table_{elements<T>(weights), nullptr, elements<T>(first_), elements<T>(second_), 0},
        taken_(weights.size(0)) {
    row_width = weights.size(1);
  }

  bool can_take_step_of(const Tensor& first) const {
    return first_.defined() && elements<T>(first) == table_.first &&
           std::ssize(steps_) < most_postponed_steps;
  }

  void step(const kernels::AdamRule& rule, const optim::SparseGradient& gradient) {
    const kernels::Matrix<T> values = matrix<T>(gradient.values);
    for_each_row(gradient.rows, [&](Index i, Index row) {
      catch_up(row, 1);
      kernels::UpdateRun<T> run = rows_at(row, 1);
      run.gradient = values.row(i);
      kernels::update<T>(rule, run);
      ++taken_[row];
    });
    steps_.emplace_back(rule);
  }

  void finish_rows(std::span<const Index> rows) override {
    if (!steps_.empty()) for_each_row(rows, [&](Index, Index row) { catch_up(row, 1); });
  }

  void finish() override {
    const Index block = kernels::items_per_grain(row_width);
    kernels::parallel_blocks(std::ssize(taken_), block, [&](Index begin, Index end) {
      for (Index row = begin, next = begin; row < end; row = next) {
        while (next < end && taken_[next] == taken_[row]) ++next;
        catch_up(row, next - row);
      }
    });
    steps_ = {};
    first_ = second_ = {};  // The table may outlive its optimiser.
  }

 private:
  kernels::UpdateRun<T> rows_at(Index row, Index count) const {
    const Index at = row * row_width;
    return {table_.weights + at, nullptr, table_.first + at, table_.second + at, count * row_width};
  }

  // For rows that have taken the same steps.
  void catch_up(Index row, Index count) {
    if (taken_[row] == std::ssize(steps_)) return;
    kernels::coast<T>(rule_, std::span(steps_).subspan(taken_[row]), rows_at(row, count));
    std::fill_n(taken_.begin() + row, count, std::ssize(steps_));
  }

  template <class Visit>
  void for_each_row(std::span<const Index> rows, const Visit& visit) const {
    const Index block = kernels::items_per_grain(4 * row_width);
    kernels::parallel_blocks(std::ssize(rows), block, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        const kernels::UpdateRun<T> soon = rows_at(rows[std::min(i + 2, end - 1)], 1);
        for (Index j = 0; j < std::min<Index>(row_width, 256); j += 64 / sizeof(T)) {
          for (const T* part : {soon.weights, soon.first, soon.second})
            __builtin_prefetch(part + j);
        }
        visit(i, rows[i]);
      }
    });
  }

  const kernels::AdamRule rule_;
  Tensor first_, second_;
  const kernels::UpdateRun<T> table_;  // The weights' storage owns this object.
  std::vector<kernels::AdamStep<T>> steps_;
  std::vector<std::int32_t> taken_;  // How many of `steps_` each row has had.
};

}  // namespace

bool stepped_lazily(const kernels::AdamRule& rule, const Tensor& weights, const Tensor& first,
                    const Tensor& second, const optim::SparseGradient& gradient) {
  Storage& table = storage(weights);
  // With l2, each step's gradient depends on the weight that the last one left.
  if (rule.decay.l2 != 0 || !table.may_postpone() || weights.numel() < smallest_lazy_table ||
      weights.size(1) < narrowest_lazy_row ||
      std::cmp_not_equal(weights.numel() * element_size(weights.dtype()), table.size()) ||
      6 * std::ssize(gradient.rows) > weights.size(0)) {
    return false;
  }
  kernels::with_float(weights.dtype(), [&]<class T>() {
    auto postponed = std::dynamic_pointer_cast<PostponedAdam<T>>(table.postponed());
    if (!postponed || !postponed->can_take_step_of(first))
      postponed = std::make_shared<PostponedAdam<T>>(rule, weights, first, second);
    table.postpone(postponed);
    postponed->step(rule, gradient);
  });
  return true;
}

}  // namespace heed::detail
