// Reverse-mode automatic differentiation. A tape belongs to one thread at a time.
//
// | A tensor from before the tape | In the loss |
// |---|---|
// | A parameter, or a view of one such as `w[0]` | Its gradient reaches the parameter |
// | Computed outside any tape or under a paused one, or detached | A constant |
// | From an earlier tape whose `backward` went through it or its sources | A constant |
// | Any other value of an earlier, inner or other live tape | An error |
// | Computed meanwhile, by a thread with no tape, from an optimiser's parameter | An error |
// | A result of `gradients` without `create_graph`, or computed from one on a tape | An error |
// | A copy of a parameter that `reshape` or `contiguous` had to make | An error |
//
// So carried state needs no `detach()`. For each error, compute the tensor on this tape, or detach
// it. Whatever else would lose a gradient is an error too: a saved tensor that changes before
// `backward`, a write to or from a recorded value, or a custom op that reads an unlisted parameter.
//
// Where no gradient arrives, none leaves: `where(x > 0, sqrt(x), 0)` has the gradient 0 at -1 and
// 0, and a row of NaN that the loss leaves out does not reach a layer's weights. A factor of
// exactly 0 also stops an infinite gradient, as in `sqrt(x * mask)`.
#pragma once

#include <heed/core/tensor.h>

#include <memory>
#include <optional>
#include <vector>

namespace heed {

struct TapeOptions {
  bool record = true;
  /// Whether dropout is on. It follows `record` unless set.
  std::optional<bool> training = {};
  /// Throws at the first op that makes a NaN, forward or backward. Slow.
  bool check_nan = false;
};

struct GradientsOptions {
  /// Gives zeros, not an error, for a tensor that the loss does not depend on.
  bool allow_unused = false;
  /// Records the gradients' own computation, so that they can be differentiated or enter a loss.
  bool create_graph = false;
};

namespace detail {
class Recording;
/// On `tape`, or if that is null on the innermost.
std::vector<Tensor> weighted_gradients(Recording* tape, const Tensor& y,
                                       const std::vector<Tensor>& tensors, const Tensor& gradient,
                                       const GradientsOptions& options);
}  // namespace detail

/// What makes a pass a training pass: while a tape lives, its thread's ops are recorded and dropout
/// is on. Tapes nest, and the innermost decides.
///
///     Tape tape;
///     tape.backward(cross_entropy(model(x), y));
///     optimizer.step();
class Tape {
 public:
  [[nodiscard]] explicit Tape(const TapeOptions& options = {});
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;
  ~Tape();

  /// Adds the gradient of a one-element `loss` to the `grad()` of each leaf that it depends on, and
  /// ends the tape: from then on, code runs as if it were gone. If this throws partway, the tape
  /// has ended too, and no leaf has changed.
  void backward(const Tensor& loss);
  /// For `y` of any shape, given the gradient of some loss with respect to it.
  void backward(const Tensor& y, const Tensor& gradient);

  /// The gradient of `loss` for each of `tensors`, be they leaves or intermediate values.
  /// The tape goes on, and no `grad()` changes. To enter a loss, the results need `create_graph`,
  /// or else `detach()`.
  ///
  ///     const Tensor slope = tape.gradients(sum(sin(x)), {x}, {.create_graph = true})[0];
  ///     const Tensor bend = tape.gradients(sum(slope), {x})[0];
  std::vector<Tensor> gradients(const Tensor& loss, const std::vector<Tensor>& tensors,
                                const GradientsOptions& options = {});
  /// For `y` of any shape, given its gradient: a vector-Jacobian product.
  template <std::same_as<Tensor> T>  // So that `{}` means the options.
  std::vector<Tensor> gradients(const Tensor& y, const std::vector<Tensor>& tensors,
                                const T& gradient, const GradientsOptions& options = {}) {
    return detail::weighted_gradients(recording_.get(), y, tensors, gradient, options);
  }

 private:
  std::shared_ptr<detail::Recording> recording_;
};

/// `Tape::gradients` on this thread's innermost tape, as in a loss function that `fit` calls.
std::vector<Tensor> gradients(const Tensor& loss, const std::vector<Tensor>& tensors,
                              const GradientsOptions& options = {});
template <std::same_as<Tensor> T>
std::vector<Tensor> gradients(const Tensor& y, const std::vector<Tensor>& tensors,
                              const T& gradient, const GradientsOptions& options = {}) {
  return detail::weighted_gradients(nullptr, y, tensors, gradient, options);
}

/// Whether this thread's innermost tape records. Outside any tape, false.
bool is_recording();
bool is_training();  ///< Whether that tape has dropout on. Outside any tape, false.
/// Whether a forward pass is only being repeated, by `checkpoint` or a gradient check. Side
/// effects, such as an update of running statistics, should then be skipped.
bool is_recomputing();

}  // namespace heed
