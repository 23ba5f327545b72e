// How an op puts its derivative on the tape:
//
//     Tensor y = ...;
//     if (Op op{"mul", a, b}) {
//       op.record_formula(y, [a = op.save(a), b = op.save(b)](const Tensor& grad) {
//         if (a.wanted()) a.add(times(grad, b.value()));
//         if (b.wanted()) b.add(times(grad, a.value()));
//       });
//     }
//
// A formula is made of ops, so a pass with `create_graph` can record it, to any order. A fused op
// gives `record` a function that calls kernels, and names a composed twin for such a pass.
//
// Where no gradient arrives, none may leave, even if a saved value is NaN or infinite. An
// elementwise derivative gets that from formulas.h, and any other from `Op::guard_nans_unless`.
#pragma once

#include "autograd/internal/nan_guard.h"
#include "autograd/internal/recording.h"
#include "core/internal/checks.h"
#include "core/internal/stamp.h"
#include "core/internal/tensor_access.h"
#include "core/kernels/profiler.h"

namespace heed::detail {

// In a backward function: whether its ops are being recorded, for a higher derivative.
inline bool creates_graph() { return Recording::innermost()->records; }

// See Input::add_part.
struct GradientPart {
  Tensor grad;
  std::function<void(const Tensor& to, const Tensor& grad)> scatter;
  std::function<Tensor(const Tensor& whole)> pick;
};

// Where one input's gradient goes. Its members are for use inside a backward function.
class Input {
 public:
  Input() = default;
  explicit Input(int value) : value_(value) {}
  bool operator==(const Input&) const = default;

  bool wanted() const;

  // Adds to the gradient, if it is wanted. `term` may have a shape that the input broadcast to.
  void add(Tensor term) const;

  void add(Gradient::Outer term) const;

  // The rest are only for a wanted input.
  Shape shape() const;
  // For an op that picks some of its input's elements, as `pick(input)` does. `scatter(to, grad)`
  // adds their gradients in place, so that many parts cost no more than the whole.
  template <class Scatter, class Pick>
  void add_part(const Tensor& grad, const Scatter& scatter, const Pick& pick) const {
    creates_graph() ? add_recorded({grad, scatter, pick}) : scatter(destination(), grad);
  }
  // Likewise for `pick_rows`.
  void add_rows(const char* op, const Tensor& grad, const std::vector<Index>& rows,
                Index width) const;

  // And these are not for a pass that creates a graph.
  void add(Gradient::Rows term) const;
  // The gradient so far, or zeros: contiguous, and to be added to in place.
  const Tensor& destination() const;
  // Whether no term has been added yet.
  bool is_untouched() const;

 private:
  friend class Op;
  friend class Saved;
  static constexpr int constant = -1, own_result = -2;

  void add_recorded(GradientPart part) const;
  // Gives a twin's results the gradients of the op's own.
  static void seed(const std::vector<Tensor>& results, std::span<const Tensor> grads);

  int value_ = constant;
};

// An input, or a result, whose values the backward function needs.
class Saved : public Input {
 public:
  Saved() = default;
  Saved(Input input, const Tensor& x) : Input(input), tensor_(x.detach()), stamp_(x) {}

  // An error if the elements have changed since. In a pass that creates a graph, it is on the tape.
  const Tensor& value() const;

 private:
  Tensor tensor_;
  Stamp stamp_;
};

// Whether the running pass is `backward`, after which the tape is gone and no intermediate
// gradient is asked for. It may then overwrite what it saved, and skip over values.
bool is_last_pass();

bool has_nan(const Tensor& x);

class Op {
 public:
  // Undefined inputs are allowed, and constant.
  template <std::same_as<Tensor>... Tensors>
  explicit Op(const char* name, const Tensors&... inputs) : name_(name) {
    (consider(inputs), ...);
  }
  Op(const Op&) = delete;
  Op& operator=(const Op&) = delete;
  ~Op() { kernels::Profiler::charge(name_); }
  void consider(const Tensor& input) {
    if (TensorAccess::slot(input).tracker) consider_tracked(input);
    if (tape_ != nullptr && tape_->checks_nan && has_nan(input)) given_nan_ = true;
  }

  // Whether `record` must be called.
  explicit operator bool() const {
    return tracked_ || severed_ != Severance::none || (tape_ != nullptr && tape_->checks_nan);
  }

  Input input(const Tensor& x);
  Saved save(const Tensor& x) { return {input(x), x}; }
  // For the op's first result.
  Saved save_result(const Tensor& y) const { return {Input(Input::own_result), y}; }

  // Call before `record`. Unless `finite`, the backward function runs under a NanGuard.
  void guard_nans_unless(bool finite) { guards_nans_ = !finite; }

  // Call before `record`. `twin(inputs...)` computes the op's result, or a vector of its results,
  // from other ops. A pass that creates a graph runs that, and differentiates it instead.
  template <class Twin, std::same_as<Tensor>... Tensors>
  void fall_back_on(Twin twin, const Tensors&... inputs) {
    twin_ = [twin = std::move(twin), ... saved = save(inputs)](std::span<const Tensor> grads) {
      Input::seed({twin(saved.value()...)}, grads);
    };
  }
  void fall_back_on_all(std::function<std::vector<Tensor>(const std::vector<Tensor>&)> twin,
                        const std::vector<Tensor>& inputs);

  // `backward` takes the gradient of `result`, and computes with ops alone.
  template <class Backward>
  void record_formula(Tensor& result, Backward&& backward) {
    is_formula_ = true;
    record(result, std::forward<Backward>(backward));
  }
  // Here it may compute in any way.
  template <class Backward>
  void record(Tensor& result, Backward&& backward) {
    record_all({&result}, [backward = std::forward<Backward>(backward)](
                              std::span<const Tensor> grads) { backward(grads[0]); });
  }
  // For several results, of which some may be undefined.
  void record_all(std::initializer_list<Tensor*> results, BackwardFunction backward);

 private:
  void consider_tracked(const Tensor& input);

  const char* name_;
  Recording* tape_ = Recording::innermost();
  int input_count_ = 0;
  bool tracked_ = false;
  bool given_nan_ = false;
  bool guards_nans_ = false;
  bool is_formula_ = false;
  BackwardFunction twin_;
  Severance severed_ = Severance::none;
};

// Sums a gradient over the axes that were broadcast to reach its shape.
Tensor sum_to(const Tensor& grad, const Shape& shape);

// A copy of `gradient`, which is on the tape even if it is constant. See Pass::give_zeros.
Tensor recorded_gradient(const Tensor& gradient, const Tensor& of);

// Records `y` as a linear function of `x`, whose gradient is `adjoint(grad)`, and returns it.
template <class Adjoint>
Tensor record_linear(const char* name, const Tensor& x, Tensor y, Adjoint adjoint) {
  if (Op op{name, x})
    op.record_formula(y, [x = op.input(x), adjoint](const Tensor& grad) { x.add(adjoint(grad)); });
  return y;
}

// As Tracker::record_rows, for a result that is not a view.
void record_row_sources(const char* op, const Tensor& source, Tensor& result,
                        std::vector<Index> rows, Index width);

}  // namespace heed::detail
