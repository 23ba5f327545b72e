#include "autograd/internal/severed.h"

#include "autograd/internal/op.h"

namespace heed::detail {
namespace {

class Severed final : public TrackerBase {
 public:
  explicit Severed(Severance cause) : cause(cause) {}

  bool requires_grad() const override { return false; }
  bool is_followed() const override { return false; }
  Tensor grad() const override {
    throw Error("grad: this tensor is a constant; use with_grad() to make a leaf");
  }
  void on_elements_read(const Tensor&) const override {}

  const Severance cause;
  const std::uint64_t earlier_tapes = Recording::count();
};

// Another thread's result is meant for a tape only if that was waiting for it. To any later tape it
// is a constant, like all that is computed outside one.
Severance cause_here(const Severed& severed) {
  const Recording* tape = Recording::innermost();
  if (tape == nullptr)
    return severed.cause == Severance::other_thread ? severed.cause : Severance::none;
  const bool came_later = tape->serial >= severed.earlier_tapes;
  return severed.cause == Severance::other_thread && came_later ? Severance::none : severed.cause;
}

}  // namespace

Severance severance_of(const Tensor& x) {
  const Slot& slot = TensorAccess::slot(x);
  if (slot.value == Slot::severed) return cause_here(static_cast<const Severed&>(*slot.tracker));
  return slot.value >= 0 && is_recording() &&
                 static_cast<const Recording&>(*slot.tracker).left_unspent(slot.value)
             ? Severance::ended_tape
             : Severance::none;
}

void sever(Tensor& x, Severance cause) {
  TensorAccess::slot(x) = {std::make_shared<Severed>(cause), Slot::severed};
}

void throw_severed(const char* op, Severance cause) {
  const char* const what =
      cause == Severance::gradient
          ? "a result of gradients(), whose own derivative would be lost; pass {.create_graph = "
            "true} to gradients() to keep it, or detach() that result to use it as a constant"
      : cause == Severance::other_thread
          ? "a tensor that another thread computed from a parameter, with no tape, so its gradient "
            "would be lost; give that thread a Tape and a backward pass of its own, or detach() "
            "the tensor if it is a constant"
      : cause == Severance::ended_tape
          ? "a tensor from a tape that ended without differentiating it, so its gradient would be "
            "lost; compute it on this tape, or detach() it if it is a constant"
          : "a copy of a parameter that reshape or contiguous made before the tape, so its "
            "gradient would be lost; make it on the tape, or detach() it if it is a constant";
  throw Error("{}: the loss depends on {}", op, what);
}

}  // namespace heed::detail
