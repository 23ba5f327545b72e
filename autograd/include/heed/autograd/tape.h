#pragma once

#include <heed/core/tensor.h>

#include <memory>
#include <optional>
#include <vector>

namespace heed {

namespace detail {
class Recording;
}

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
};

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

  /// The gradient of `loss` for each of `tensors`, be they leaves or intermediate values.
  /// The tape goes on, and no `grad()` changes. The results have no derivatives of their own, so
  /// they need `detach()` to enter a loss.
  std::vector<Tensor> gradients(const Tensor& loss, const std::vector<Tensor>& tensors,
                                const GradientsOptions& options = {});

 private:
  std::shared_ptr<detail::Recording> recording_;
};

/// What this thread's innermost tape says. Outside any tape, both are false.
bool is_recording();
bool is_training();

}  // namespace heed
