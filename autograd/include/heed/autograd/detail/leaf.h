// Leaves and their gradients as they are stored, for the parameter store and the optimisers.
#pragma once

#include <heed/core/tensor.h>

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

namespace heed::detail {

/// A sum of gradients for one tensor. It stays row-sparse for as long as all its terms are.
class Gradient {
 public:
  /// Some rows of a matrix whose other rows are zero.
  struct Rows {
    Index total_rows = 0;
    std::vector<Index> rows;  ///< Ascending, without repeats.
    Tensor values;            ///< [rows, width]
  };

  /// left^T right, for a few rows. A weight that is used at many steps gets many, which are
  /// faster as one product.
  struct Outer {
    Tensor left, right;
  };

  bool empty() const { return !has_dense_term() && pieces_.empty(); }
  bool is_sparse() const { return !has_dense_term() && !pieces_.empty(); }

  void add(Tensor&& term);
  void add(Rows term);
  void add(Outer term);
  void add(Gradient term);

  /// The sum so far, in any layout, leaving this empty. Undefined if there is none.
  Tensor take();
  /// The sum so far, contiguous and shared with nothing, so that it can change in place.
  Tensor& dense();
  /// Likewise, where `is_sparse()`.
  Rows& sparse();
  /// Whichever of those two holds the numbers.
  Tensor& values() { return is_sparse() ? sparse().values : dense(); }

  /// The sum so far as a dense tensor, whose elements stay this sum's own: a write to it counts.
  Tensor share();
  const Tensor& shared() const { return dense_; }  ///< What `share` gave, if it was called.
  /// Undoes the expansion of a row-sparse sum by `share`.
  void restore_sparsity();

 private:
  bool has_dense_term() const { return dense_.defined() || !outers_.empty(); }
  void fold_outers();
  void fold_pieces();

  Tensor dense_;
  std::vector<Rows> pieces_;
  std::vector<Outer> outers_;
  Index outer_rows_ = 0;
  std::optional<std::vector<Index>> touched_rows_;
};

/// The time between two steps of one optimiser.
struct StepInterval {
  enum class State { open, stepped, discarded };
  std::atomic<State> state = State::open;
};
using StepIntervals = std::vector<std::shared_ptr<const StepInterval>>;

/// LoRA: some rows of a frozen weight count as those of W + scale * B A.
struct Adapter {
  std::string name;  ///< The layer's.
  Index first_row;
  Tensor a, b;  ///< [rank, in] and [rows, rank]
  double scale, dropout;
};

/// What leaves, their views and tapes do alike.
class TrackerBase : public Tracker {
 public:
  bool has_grad() const override { return false; }
  void on_elements_read(const Tensor& x) const override;
  void record_rows(const char* op, const Tensor& source, Tensor& result, std::vector<Index> rows,
                   Index width) const final;
};

class Leaf final : public TrackerBase {
 public:
  bool requires_grad() const override { return trainable; }
  bool is_followed() const override;
  bool has_grad() const override;
  Tensor grad() const override;

  /// Safe from several threads' tapes at once. `reached` are the intervals of all the optimisers to
  /// whose parameters the same pass adds.
  void accumulate(Gradient term, const StepIntervals& reached);
  void clear_grad();
  /// For optimisers, which do not run alongside a backward pass.
  Gradient& gradient() { return gradient_; }

  /// An optimiser that has this leaf begins an interval.
  void join(std::shared_ptr<const StepInterval> interval);
  bool has_optimizer() const;
  /// Adds the open intervals that it has joined to `intervals`, if they are not there.
  void list_intervals(StepIntervals& intervals) const;
  /// Whether the gradient mixes a pass that ended in another optimiser's step with a later pass
  /// that did not, as a GAN's discriminator's does after the generator's turn.
  bool has_leftovers() const;
  /// Counts all passes so far as meant for this leaf's next step.
  void keep_leftovers();

  std::atomic<bool> trainable = true;
  /// For a parameter, all the tensors of its model.
  std::weak_ptr<const NamedTensors> model;
  /// While there are any, every op refuses this leaf, so that no layer can overlook them.
  std::vector<Adapter> adapters;

  /// How many leaves this process has made, and had made before this one.
  static std::uint64_t count() { return count_; }
  const std::uint64_t serial = count_++;

 private:
  static inline std::atomic<std::uint64_t> count_ = 0;

  mutable Gradient gradient_;
  StepIntervals own_intervals_;
  StepIntervals sharing_intervals_;  // Those that the passes in the gradient also reached.
  bool carried_over_ = false;        // A pass was added after one of them had stepped.
};

/// Null unless `tensor` is a leaf.
Leaf* leaf_of(const Tensor& tensor);

}  // namespace heed::detail
