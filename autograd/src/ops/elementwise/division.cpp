// Division with a whole quotient, and what it leaves.
#include "autograd/internal/formulas.h"
#include "autograd/src/ops/elementwise/operands.h"

namespace heed {
using namespace detail;

namespace {

enum class Rounding { down, toward_zero };

// The quotient and the remainder.
template <Rounding rounding, class T>
std::pair<T, T> divided(T a, T b) {
  T quotient, rest;
  if constexpr (std::integral<T>) {
    // The least integer over -1 would raise a signal. It wraps round, as products do.
    if (b == -1) return {static_cast<T>(-static_cast<std::uint64_t>(a)), 0};
    quotient = a / b;
    rest = a % b;
  } else {
    // Not trunc(a / b), which may round up to the next whole number.
    rest = std::fmod(a, b);
    quotient = b == 0 ? a / b : std::round((a - rest) / b);
  }
  const bool is_above = rounding == Rounding::down && (b < 0 ? rest > 0 : rest < 0);
  return is_above ? std::pair<T, T>(quotient - 1, rest + b) : std::pair(quotient, rest);
}

// Part 0 is the quotient, and part 1 the remainder.
template <Rounding rounding, int part>
Tensor whole_division(const char* name, const Pair& x) {
  check_numeric(name, x.a);
  if (x.b.dtype() == DType::i64 && std::ranges::count(x.b.to_vector<Index>(), 0) > 0)
    throw Error("{}: integer division by zero, in {} by {}", name, x.a.shape(), x.b.shape());
  Tensor y = empty(x.shape, x.a.dtype());
  kernels::with_number(y.dtype(), [&]<class T>() {
    kernels::map<T, T, T>(
        view(y), [](T a, T b) { return std::get<part>(divided<rounding>(a, b)); }, view(x.a),
        view(x.b));
  });
  if (Op op{name, x.a, x.b}) {
    op.record_formula(y, [name, a = op.save(x.a), b = op.save(x.b)](const Tensor& grad) {
      // The remainder is a - quotient * b, and the quotient is flat.
      const Tensor passed = part == 0 ? times(grad, like(grad, 0)) : grad;
      a.add(passed);
      if (b.wanted())
        b.add(times(passed, -whole_division<rounding, 0>(name, {name, a.value(), b.value()})));
    });
  }
  return y;
}

}  // namespace

Tensor floor_divide(const Operand& left, const Operand& right) {
  return whole_division<Rounding::down, 0>("floor_divide", {"floor_divide", left, right});
}

Tensor remainder(const Operand& left, const Operand& right) {
  return whole_division<Rounding::down, 1>("remainder", {"remainder", left, right});
}

Tensor fmod(const Operand& left, const Operand& right) {
  return whole_division<Rounding::toward_zero, 1>("fmod", {"fmod", left, right});
}

}  // namespace heed
