// How an op puts its derivative on the tape:
//
//     Tensor y = ...;
//     if (Op op{"mul", a, b}) {
//       op.record(y, [a = op.save(a), b = op.save(b)](const Tensor& grad) {
//         if (a.wanted()) a.add(map_gradient(std::multiplies(), grad, b.value()));
//         if (b.wanted()) b.add(map_gradient(std::multiplies(), grad, a.value()));
//       });
//     }
//
// Where no gradient arrives, none may leave, even if a saved value is NaN or infinite. An
// elementwise derivative gets that from `map_gradient`, and any other from `Op::shield_unless`.
#pragma once

#include "autograd/src/recording.h"
#include "autograd/src/shield.h"
#include "core/internal/checks.h"
#include "core/internal/tensor_access.h"
#include "core/kernels/laps.h"

namespace heed::detail {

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
  const Shape& shape() const;
  void add(Gradient::Rows term) const;
  // The gradient so far, or zeros: contiguous, and to be added to in place.
  const Tensor& destination() const;
  // Whether no term has been added yet.
  bool is_untouched() const;

 private:
  int value_ = -1;
};

// An input, or a result, whose values the backward function needs.
class Saved : public Input {
 public:
  Saved() = default;
  Saved(Input input, const Tensor& x)
      : Input(input), tensor_(x.detach()), version_(x.defined() ? storage(x).version() : 0) {}

  // An error if the elements have changed since.
  const Tensor& value() const;

 private:
  Tensor tensor_;
  std::uint64_t version_ = 0;
};

// Whether the running pass is `backward`, after which the tape is gone and no intermediate
// gradient is asked for. It may then overwrite what it saved, and skip over values.
bool is_last_pass();

class Op {
 public:
  // Undefined inputs are allowed, and constant.
  template <std::same_as<Tensor>... Tensors>
  explicit Op(const char* name, const Tensors&... inputs) : name_(name) {
    (consider(inputs), ...);
  }
  Op(const Op&) = delete;
  Op& operator=(const Op&) = delete;
  ~Op() { kernels::Laps::end(name_); }
  void consider(const Tensor& input) {
    if (TensorAccess::slot(input).tracker) consider_tracked(input);
    if (tape_ != nullptr && tape_->checks_nan) note_nan(input);
  }

  // Whether `record` must be called.
  explicit operator bool() const {
    return tracked_ || severed_ != Severance::none || (tape_ != nullptr && tape_->checks_nan);
  }

  Input input(const Tensor& x);
  Saved save(const Tensor& x) { return {input(x), x}; }

  // Call before `record`. Unless `finite`, the backward function runs under a Shield.
  void shield_unless(bool finite) { shielded_ = !finite; }

  // `backward` takes the gradient of `result`.
  template <class Backward>
  void record(Tensor& result, Backward&& backward) {
    record_all({&result}, [backward = std::forward<Backward>(backward)](
                              std::span<const Tensor> grads) { backward(grads[0]); });
  }
  // For several results, of which some may be undefined.
  void record_all(std::initializer_list<Tensor*> results, BackwardFunction backward);

 private:
  void consider_tracked(const Tensor& input);
  void note_nan(const Tensor& input);

  const char* name_;
  Recording* tape_ = Recording::innermost();
  int input_count_ = 0;
  bool tracked_ = false;
  bool given_nan_ = false;
  bool shielded_ = false;
  Severance severed_ = Severance::none;
};

bool has_nan(const Tensor& x);

// Sums a gradient over the axes that were broadcast to reach its shape.
Tensor sum_to(const Tensor& grad, const Shape& shape);

// See Tracker::record_rows. The second also notes a result that is a view of a leaf.
void record_row_sources(const char* op, const Tensor& source, Tensor& result,
                        std::vector<Index> rows, Index width);
void record_picked_rows(const char* op, const Tensor& source, Tensor& result,
                        std::vector<Index> rows, Index width);

}  // namespace heed::detail
