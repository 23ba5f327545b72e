// Elementwise arithmetic, comparisons and choices. Shapes broadcast as in NumPy. Tensors must share
// a dtype, and a plain number takes theirs. Comparisons give booleans.
//
// Any argument may be Sequences, and then so is the result. A plain tensor beside them broadcasts
// against their `values()`; to give each sequence a row of its own, use broadcast().
#pragma once

#include <heed/autograd/detail/on_sequences.h>

#include <optional>

namespace heed {

namespace detail {
struct OperandAccess;
}

/// A tensor or a number. It borrows the tensor, so it is only for parameters.
class Operand {
 public:
  Operand(const Tensor& tensor) : tensor_(&tensor) {}
  template <Number T>
  Operand(T number) : real_(static_cast<double>(number)) {
    if constexpr (std::integral<T>) integer_ = static_cast<Index>(number);
  }

 private:
  friend struct detail::OperandAccess;

  const Tensor* tensor_ = nullptr;
  double real_ = 0;
  std::optional<Index> integer_;
};

Tensor add(const Operand& left, const Operand& right);
Tensor sub(const Operand& left, const Operand& right);
Tensor mul(const Operand& left, const Operand& right);
/// For floats: cast integers first, or see floor_divide().
Tensor div(const Operand& left, const Operand& right);
Tensor pow(const Operand& base, const Operand& exponent);  ///< For floats.
/// The quotient rounded down, as Python's `//`. Dividing integers by zero is an error.
Tensor floor_divide(const Operand& left, const Operand& right);
Tensor remainder(const Operand& left, const Operand& right);  ///< With the sign of `right`.
Tensor fmod(const Operand& left, const Operand& right);       ///< With the sign of `left`, as in C.
/// Here and in `minimum`, NaN wins, and equal values share the gradient.
Tensor maximum(const Operand& left, const Operand& right);
Tensor minimum(const Operand& left, const Operand& right);
/// The gradient passes where `low <= x <= high`.
[[nodiscard]] Tensor clamp(const Tensor& x, double low, double high);
Tensor clamp(const Tensor& x, detail::NoBound, double high) = delete;  ///< Use `clamp_max`.
Tensor clamp(const Tensor& x, double low, detail::NoBound) = delete;   ///< Use `clamp_min`.

Tensor eq(const Operand& left, const Operand& right);
Tensor ne(const Operand& left, const Operand& right);
Tensor lt(const Operand& left, const Operand& right);
Tensor le(const Operand& left, const Operand& right);
Tensor gt(const Operand& left, const Operand& right);
Tensor ge(const Operand& left, const Operand& right);

Tensor logical_and(const Tensor& left, const Tensor& right);
Tensor logical_or(const Tensor& left, const Tensor& right);
Tensor logical_not(const Tensor& x);

/// With two numbers, the result is f32.
Tensor where(const Tensor& condition, const Operand& if_true, const Operand& if_false);
/// `x` with `value` wherever `mask`, which broadcasts to it, is true.
[[nodiscard]] Tensor masked_fill(const Tensor& x, const Tensor& mask, double value);

HEED_DETAIL_ON_SEQUENCES(add)
HEED_DETAIL_ON_SEQUENCES(sub)
HEED_DETAIL_ON_SEQUENCES(mul)
HEED_DETAIL_ON_SEQUENCES(div)
HEED_DETAIL_ON_SEQUENCES(pow)
HEED_DETAIL_ON_SEQUENCES(floor_divide)
HEED_DETAIL_ON_SEQUENCES(remainder)
HEED_DETAIL_ON_SEQUENCES(fmod)
HEED_DETAIL_ON_SEQUENCES(maximum)
HEED_DETAIL_ON_SEQUENCES(minimum)
HEED_DETAIL_ON_SEQUENCES(clamp)
HEED_DETAIL_ON_SEQUENCES(eq)
HEED_DETAIL_ON_SEQUENCES(ne)
HEED_DETAIL_ON_SEQUENCES(lt)
HEED_DETAIL_ON_SEQUENCES(le)
HEED_DETAIL_ON_SEQUENCES(gt)
HEED_DETAIL_ON_SEQUENCES(ge)
HEED_DETAIL_ON_SEQUENCES(logical_and)
HEED_DETAIL_ON_SEQUENCES(logical_or)
HEED_DETAIL_ON_SEQUENCES(logical_not)
HEED_DETAIL_ON_SEQUENCES(where)
HEED_DETAIL_ON_SEQUENCES(masked_fill)

namespace detail {

template <class T>
concept Values = std::same_as<T, Tensor> || std::same_as<T, Sequences>;

template <class A, class B>
concept Operands = (Values<A> && (Values<B> || Number<B>)) || (Number<A> && Values<B>);

/// Refuses what could only be meant as an update in place of a parameter or a buffer.
void check_rebindable(const char* op, const Tensor& x, const Operand& change);

}  // namespace detail

// There is no == or !=: generic code expects those to give one bool. Use eq and ne.
#define HEED_OPERATOR(symbol, name) \
  template <class A, class B>       \
  requires detail::Operands<A, B>   \
  auto operator symbol(const A& a, const B& b) { return name(a, b); }
HEED_OPERATOR(+, add)
HEED_OPERATOR(-, sub)
HEED_OPERATOR(*, mul)
HEED_OPERATOR(/, div)
HEED_OPERATOR(%, remainder)
HEED_OPERATOR(<, lt)
HEED_OPERATOR(<=, le)
HEED_OPERATOR(>, gt)
HEED_OPERATOR(>=, ge)
#undef HEED_OPERATOR

// `a += b` is `a = a + b`: other handles to the old elements see no change.
#define HEED_COMPOUND(symbol, name)                                                \
  template <detail::Values A, class B>                                             \
  A& operator symbol(A& a, const B& b) {                                           \
    detail::check_rebindable(#symbol, detail::values_of(a), detail::values_of(b)); \
    return a = name(a, b);                                                         \
  }
HEED_COMPOUND(+=, add)
HEED_COMPOUND(-=, sub)
HEED_COMPOUND(*=, mul)
HEED_COMPOUND(/=, div)
HEED_COMPOUND(%=, remainder)
#undef HEED_COMPOUND

template <detail::Values A>
A operator-(const A& a) {
  return mul(a, -1);
}

}  // namespace heed
