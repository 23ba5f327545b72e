#include <heed/autograd/arithmetic.h>
#include <heed/autograd/detail/divisor_tracker.h>
#include <heed/core/creation.h>

#include <cmath>

#include "autograd/internal/formulas.h"
#include "autograd/src/ops/elementwise/operands.h"

namespace heed {
using namespace detail;

namespace {

enum class Integers { wrap, compare };

template <Integers integers = Integers::wrap, class F>
Tensor combine(const char* op, const Pair& x, F f) {
  check_numeric(op, x.a);
  Tensor y = empty(x.shape, x.a.dtype());
  kernels::with_number(y.dtype(), [&]<class T>() {
    // Unsigned arithmetic gives the same bits, and may overflow.
    using U = std::conditional_t<std::integral<T> && integers == Integers::wrap, std::uint64_t, T>;
    kernels::map<U, U, U>(view(y), f, view(x.a), view(x.b));
  });
  return y;
}

template <class F>
Tensor compare(const char* op, const Operand& left, const Operand& right, F f) {
  const kernels::Profiler::Scope timed(op);
  const Pair x(op, left, right);
  Tensor y = empty(x.shape, DType::boolean);
  kernels::with_element(
      x.a.dtype(), [&]<class T>() { kernels::map<bool, T, T>(view(y), f, view(x.a), view(x.b)); });
  return y;
}

// `wins(a, b)` is a strict order.
template <class Wins>
Tensor choose(const char* name, const Pair& x, Wins wins) {
  Tensor y = combine<Integers::compare>(
      name, x, [wins](auto a, auto b) { return wins(a, b) || std::isnan(a) ? a : b; });
  if (Op op{name, x.a, x.b}) {
    op.record_formula(y, [a = op.save(x.a), b = op.save(x.b), wins](const Tensor& grad) {
      const auto share = [wins](auto g, auto own, auto other) {
        return where(eq(own, other), g / 2, where(wins(other, own), 0, g));
      };
      if (a.wanted()) a.add(chain_rule(share, grad, a.value(), b.value()));
      if (b.wanted()) b.add(chain_rule(share, grad, b.value(), a.value()));
    });
  }
  return y;
}

Tensor select_where(const char* name, const Tensor& condition, const Pair& x) {
  check_dtype(name, "the condition", condition, DType::boolean);
  Tensor y = empty(broadcast_shape(name, condition.shape(), x.shape), x.a.dtype());
  kernels::with_element(y.dtype(), [&]<class T>() {
    kernels::map<T, bool, T, T>(
        view(y), [](auto first, auto a, auto b) { return first != 0 ? a : b; }, view(condition),
        view(x.a), view(x.b));
  });
  if (Op op{name, x.a, x.b}) {
    op.record_formula(y, [condition = op.save(condition), a = op.input(x.a),
                          b = op.input(x.b)](const Tensor& grad) {
      if (a.wanted()) a.add(where(condition.value(), grad, 0));
      if (b.wanted()) b.add(where(condition.value(), 0, grad));
    });
  }
  return y;
}

template <class F>
Tensor combine_booleans(const char* op, const Tensor& left, const Tensor& right, F f) {
  const kernels::Profiler::Scope timed(op);
  check_dtype(op, "its arguments", left, DType::boolean);
  const Pair x(op, left, right);
  Tensor y = empty(x.shape, DType::boolean);
  kernels::map<bool, bool, bool>(view(y), f, view(x.a), view(x.b));
  return y;
}

}  // namespace

void detail::check_rebindable(const char* op, const Tensor& x, const Operand& change) {
  check_defined(op, x);
  storage(x).was_rebound.store(true, std::memory_order_relaxed);
  const Leaf* leaf = leaf_of(x);
  // As in `w -= lr * g`, while the tape that gave g is alive.
  const Tensor* step = OperandAccess::tensor(change);
  const bool steps =
      leaf && !leaf->model.expired() && step && severance_of(*step) == Severance::gradient;
  if ((leaf == nullptr || leaf->is_followed()) && !steps && !storage(x).is_buffer) return;
  const char* kind = !leaf ? "buffer" : leaf->trainable ? "trainable leaf" : "frozen parameter";
  throw Error("{}: this would replace a {}, not update it; use x.assign(...)", op, kind);
}

Tensor add(const Operand& left, const Operand& right) {
  const Pair x("add", left, right);
  Tensor y = combine("add", x, std::plus());
  if (auto* divisors = DivisorTracker::active()) divisors->on_add(x.a, x.b, y);
  if (Op op{"add", x.a, x.b}) {
    op.record_formula(y, [a = op.input(x.a), b = op.input(x.b)](const Tensor& grad) {
      a.add(grad);
      b.add(grad);
    });
  }
  return y;
}

Tensor sub(const Operand& left, const Operand& right) {
  const Pair x("sub", left, right);
  Tensor y = combine("sub", x, std::minus());
  if (auto* divisors = DivisorTracker::active()) divisors->on_add(x.a, x.b, y);
  if (Op op{"sub", x.a, x.b}) {
    op.record_formula(y, [a = op.input(x.a), b = op.input(x.b)](const Tensor& grad) {
      a.add(grad);
      if (!b.wanted()) return;
      b.add(chain_rule(std::negate(), grad.shape() == b.shape() ? grad : sum_to(grad, b.shape())));
    });
  }
  return y;
}

Tensor mul(const Operand& left, const Operand& right) {
  const Pair x("mul", left, right);
  Tensor y = combine("mul", x, std::multiplies());
  if (auto* divisors = DivisorTracker::active()) divisors->on_mul(x.a, x.b, y);
  if (Op op{"mul", x.a, x.b}) {
    op.record_formula(y, [a = op.save(x.a), b = op.save(x.b)](const Tensor& grad) {
      // A factor of 0, as in a mask, lets nothing through, not even the infinite slope of sqrt(0).
      if (a == b && !creates_graph())
        return a.add(map_floats([](auto g, auto x) { return 2 * times(g, x); }, grad, a.value()));
      if (a.wanted()) a.add(times(grad, b.value()));
      if (b.wanted()) b.add(times(grad, a.value()));
    });
  }
  return y;
}

Tensor detail::times(const Tensor& a, const Tensor& b) {
  if (!is_recording()) {
    const auto product = [](auto a, auto b) { return times(a, b); };
    if (b.rank() == 0 || a.shape() == b.shape()) return map_floats(product, a, b);
    return map_floats(product, expanded(a, broadcast_shape("mul", a.shape(), b.shape())), b);
  }
  Tensor y = a * b;
  if (looks_finite(y)) return y;
  const Tensor absorbed = logical_and(ne(y, y), logical_or(eq(a, 0), eq(b, 0)));
  return where(absorbed, 0, a) * where(absorbed, 0, b);
}

Tensor div(const Operand& left, const Operand& right) {
  const Pair x("div", left, right);
  if (x.a.dtype() == DType::i64)
    throw Error("div: needs f32 or f64, not i64; cast first, or use floor_divide");
  check_floating("div", x.a);
  Tensor y = map_floats(std::divides(), expanded(x.a, x.shape), x.b);
  if (auto* divisors = DivisorTracker::active()) divisors->on_div(x.a, x.b, y);
  if (Op op{"div", x.a, x.b}) {
    op.record_formula(
        y, [a = op.input(x.a), b = op.save(x.b), y = op.save_result(y)](const Tensor& grad) {
          if (a.wanted()) a.add(chain_rule(std::divides(), grad, b.value()));
          if (b.wanted()) {
            b.add(chain_rule([](auto g, auto y, auto b) { return -g * y / b; }, grad, y.value(),
                             b.value()));
          }
        });
  }
  return y;
}

Tensor pow(const Operand& base, const Operand& exponent) {
  const Pair x("pow", base, exponent);
  check_floating("pow", x.a);
  const double p = OperandAccess::tensor(exponent) == nullptr ? x.b.item<double>() : NAN;
  const auto simply = [&](auto function, auto derivative) {
    Tensor y = map_floats(function, x.a);
    return from_input("pow", x.a, y, derivative);
  };
  if (p == 2) return mul(x.a, x.a);
  if (p == 3)
    return simply([](auto a) { return a * a * a; },
                  [](auto g, auto a) { return times(g * 3, a * a); });
  if (p == -1)
    return simply([](auto a) { return 1 / a; }, [](auto g, auto a) { return -g / a / a; });
  if (std::abs(p) == 0.5) return p > 0 ? sqrt(x.a) : rsqrt(x.a);
  Tensor y =
      map_runs([](auto* y, Index count, auto* a, auto* b) { kernels::power(y, a, b, count); },
               expanded(x.a, x.shape), x.b);
  if (Op op{"pow", x.a, x.b}) {
    op.record_formula(
        y, [a = op.save(x.a), b = op.save(x.b), y = op.save_result(y)](const Tensor& grad) {
          // The special cases are the limits of 0 times infinity.
          const auto by_base = [](auto g, auto b, auto lower) { return times(g * b, lower); };
          const auto by_exponent = [](auto g, auto b, auto y, auto log_a) {
            return where(logical_and(log_a <= -INFINITY, b >= 0), 0, g * y * log_a);
          };
          if (a.wanted())
            a.add(chain_rule(by_base, grad, b.value(), pow(a.value(), b.value() - 1)));
          if (b.wanted())
            b.add(chain_rule(by_exponent, grad, b.value(), y.value(), log(a.value())));
        });
  }
  return y;
}

Tensor maximum(const Operand& left, const Operand& right) {
  return choose("maximum", {"maximum", left, right}, std::greater());
}

Tensor minimum(const Operand& left, const Operand& right) {
  return choose("minimum", {"minimum", left, right}, std::less());
}

Tensor clamp(const Tensor& x, double low, double high) {
  check_numeric("clamp", x);
  if (!(low <= high)) throw Error("clamp: the bounds {} and {} are out of order", low, high);
  if (x.dtype() == DType::i64) {
    const Tensor y = low > -INFINITY ? choose("clamp", {"clamp", x, low}, std::greater()) : x;
    return high < INFINITY ? choose("clamp", {"clamp", y, high}, std::less()) : y;
  }
  const auto bounded = [=](auto v) {
    return v < like(v, low) ? like(v, low) : v > like(v, high) ? like(v, high) : v;
  };
  Tensor y = map_floats(bounded, x);
  return from_input("clamp", x, y, [=](auto g, auto v) {
    return where(v < like(g, low), 0, where(v > like(g, high), 0, g));
  });
}

Tensor eq(const Operand& left, const Operand& right) {
  return compare("eq", left, right, std::equal_to());
}
Tensor ne(const Operand& left, const Operand& right) {
  return compare("ne", left, right, std::not_equal_to());
}
Tensor lt(const Operand& left, const Operand& right) {
  return compare("lt", left, right, std::less());
}
Tensor le(const Operand& left, const Operand& right) {
  return compare("le", left, right, std::less_equal());
}
Tensor gt(const Operand& left, const Operand& right) {
  return compare("gt", right, left, std::less());
}
Tensor ge(const Operand& left, const Operand& right) {
  return compare("ge", right, left, std::less_equal());
}

Tensor logical_and(const Tensor& left, const Tensor& right) {
  return combine_booleans("logical_and", left, right, std::bit_and());
}

Tensor logical_or(const Tensor& left, const Tensor& right) {
  return combine_booleans("logical_or", left, right, std::bit_or());
}

Tensor logical_not(const Tensor& x) {
  check_dtype("logical_not", "its argument", x, DType::boolean);
  return compare("logical_not", x, false, std::equal_to());
}

Tensor where(const Tensor& condition, const Operand& if_true, const Operand& if_false) {
  return select_where("where", condition, {"where", if_true, if_false});
}

Tensor masked_fill(const Tensor& x, const Tensor& mask, double value) {
  if (broadcast_shape("masked_fill", x.shape(), mask.shape()) != x.shape()) {
    throw Error("masked_fill: the mask {} is larger than the tensor {}", mask.shape(), x.shape());
  }
  return select_where("masked_fill", mask, {"masked_fill", value, x});
}

}  // namespace heed
