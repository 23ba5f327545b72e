// Finds out what a loss is a mean over, so that `fit` can weight a batch by its tokens without
// being told. While a DivisorTracker lives, its thread's reductions say what they divided by, and
// arithmetic on scalars passes that on. It needs no tape, so it also works in validation.
#pragma once

#include <heed/core/tensor.h>

#include <map>
#include <optional>
#include <utility>

namespace heed::detail {

/// One of the terms that a loss adds up.
struct MeanTerm {
  std::optional<double> count;  ///< What it was divided by, if that is known.
  double items = 0;             ///< The same, with any weights left out.
  double value = 0;
  bool is_loss = false;  ///< It comes from one of the library's losses.
  bool is_sum = false;   ///< Of a sum, so its count is the product of all that divides it.
};

class DivisorTracker {
 public:
  enum class Kind {
    unknown,
    number,        ///< A plain number in an expression.
    total,         ///< A sum, which a division would make a mean.
    summed_loss,   ///< A loss with `Reduction::sum`, not scaled since.
    partial_mean,  ///< A mean along some axes.
    means,         ///< A weighted sum of terms.
  };
  struct Origin {
    Kind kind = Kind::unknown;
    std::vector<MeanTerm> terms = {};
  };

  DivisorTracker() = default;
  DivisorTracker(const DivisorTracker&) = delete;
  DivisorTracker& operator=(const DivisorTracker&) = delete;
  ~DivisorTracker() { active_ = outer_; }

  static DivisorTracker* active() { return active_; }
  Origin origin_of(const Tensor& x) const;

  // For the ops. Each takes its inputs and then its result.
  void set_kind(const Tensor& result, Kind kind);
  void on_loss(const Tensor& result, double count, double items);
  void on_sum(const Tensor& x, const Tensor& result);
  void on_mean(const Tensor& x, const Tensor& result);
  void on_join(std::span<const Tensor> parts, const Tensor& result);
  void on_add(const Tensor& a, const Tensor& b, const Tensor& result);
  void on_mul(const Tensor& a, const Tensor& b, const Tensor& result);
  void on_div(const Tensor& a, const Tensor& b, const Tensor& result);

 private:
  void set(const Tensor& result, Origin origin);

  static inline thread_local DivisorTracker* active_ = nullptr;
  DivisorTracker* outer_ = std::exchange(active_, this);
  std::map<std::weak_ptr<Storage>, Origin, std::owner_less<>> origins_;  // Views share an origin.
};

}  // namespace heed::detail
