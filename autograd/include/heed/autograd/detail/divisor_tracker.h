// Finds out what a loss is a mean over, so that `fit` can weight a batch by its tokens without
// being told. While a Means lives, its thread's reductions say what they divided by, and arithmetic
// on scalars passes that on. It needs no tape, so it also works in validation.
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
};

class Means {
 public:
  enum class Kind {
    unknown,
    number,        ///< A plain number in an expression.
    total,         ///< A sum, which a division would make a mean.
    summed_loss,   ///< A loss with `Reduction::sum`, not scaled since.
    partial_mean,  ///< A mean along some axes.
    means,         ///< A weighted sum of terms.
  };
  struct Note {
    Kind kind = Kind::unknown;
    std::vector<MeanTerm> terms = {};
  };

  Means() = default;
  Means(const Means&) = delete;
  Means& operator=(const Means&) = delete;
  ~Means() { listening_ = outer_; }

  static Means* listening() { return listening_; }
  Note note_of(const Tensor& x) const;

  // For the ops. Each takes its inputs and then its result.
  void note_kind(const Tensor& result, Kind kind);
  void note_loss(const Tensor& result, double count, double items);
  void note_sum(const Tensor& x, const Tensor& result);
  void note_mean(const Tensor& x, const Tensor& result);
  void note_joined(std::span<const Tensor> parts, const Tensor& result);
  void note_addition(const Tensor& a, const Tensor& b, const Tensor& result);
  void note_product(const Tensor& a, const Tensor& b, const Tensor& result);
  void note_quotient(const Tensor& a, const Tensor& b, const Tensor& result);

 private:
  void set(const Tensor& result, Note note);

  static inline thread_local Means* listening_ = nullptr;
  Means* outer_ = std::exchange(listening_, this);
  std::map<std::weak_ptr<Storage>, Note, std::owner_less<>> notes_;  // Views share a note.
};

}  // namespace heed::detail
