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
  explicit Tape(const TapeOptions& options = {});
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;
  ~Tape();

  /// Adds the gradient of a one-element `loss` to the `grad()` of each leaf that it depends on.
  /// From then on, code runs as if this tape were gone. What the pass went through, and anything
  /// computed from that, is a constant. The tape's other tensors need `detach()` to enter a later
  /// loss.
  void backward(const Tensor& loss);
  /// Likewise for `y` of any shape, given the gradient of some loss with respect to it.
  void backward(const Tensor& y, const Tensor& gradient);

  /// The gradient of `loss` for each of `tensors`, be they leaves or intermediate values.
  /// The tape goes on, and no `grad()` changes. To enter a loss, the results need `create_graph`,
  /// or else `detach()`.
  ///
  ///     const Tensor slope = tape.gradients(sum(sin(x)), {x}, {.create_graph = true})[0];
  ///     const Tensor bend = tape.gradients(sum(slope), {x})[0];
  std::vector<Tensor> gradients(const Tensor& loss, const std::vector<Tensor>& tensors,
                                const GradientsOptions& options = {});
  /// Likewise for `y` of any shape, given its gradient: a vector-Jacobian product.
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

/// What this thread's innermost tape says. Outside any tape, both are false.
bool is_recording();
bool is_training();
/// Whether a forward pass is only being repeated, by `checkpoint` or a gradient check. Side
/// effects, such as an update of running statistics, should then be skipped.
bool is_recomputing();

}  // namespace heed
