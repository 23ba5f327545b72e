// The logarithm of the gamma function, and its derivatives of every order.
#include <heed/autograd/math.h>

#include <cmath>

#include "autograd/internal/formulas.h"

namespace heed {
using namespace detail;
namespace {

// The n-th derivative of digamma.
double polygamma_at(int n, double x) {
  const double sign = n % 2 == 0 ? -1 : 1;
  if (x < -30) {  // psi(x) + sign * psi(1 - x) has a period of 1.
    const double part = x - std::floor(x);
    return polygamma_at(n, part) + sign * (polygamma_at(n, 1 - part) - polygamma_at(n, 1 - x));
  }
  const double factorial = std::tgamma(n + 1);
  double sum = 0;
  // Steps up to where the asymptotic series holds (Abramowitz and Stegun, 6.4.6 and 6.4.11).
  while (x < 15 + n) sum += factorial * std::pow(std::exchange(x, x + 1), -n - 1);
  double term = factorial * std::pow(x, -n);  // (n + k)! / (k! x^(n + k))
  sum += (n == 0 ? -std::log(x) : term / n) + term / (2 * x);
  int k = 0;
  for (const double bernoulli : {1. / 6, -1. / 30, 1. / 42, -1. / 30, 5. / 66, -691. / 2730}) {
    k += 2;
    term *= (n + k) * (n + k - 1.) / (k * (k - 1) * x * x);
    sum += bernoulli * term / (n + k);
  }
  return sign * sum;
}

// Order -1 is lgamma.
Tensor polygamma(const char* name, int n, const Tensor& x) {
  check_floating(name, x);
  Tensor y = map_floats(
      [n]<class T>(T value) {
        int sign = 0;  // std::lgamma writes this to a global.
        return static_cast<T>(n < 0 ? lgamma_r(value, &sign) : polygamma_at(n, value));
      },
      x);
  if (Op op{name, x}) {
    op.record_formula(y, [name, n, x = op.save(x)](const Tensor& grad) {
      x.add(times(grad, polygamma(name, n + 1, x.value())));
    });
  }
  return y;
}

}  // namespace

Tensor lgamma(const Tensor& x) { return polygamma("lgamma", -1, x); }
Tensor digamma(const Tensor& x) { return polygamma("digamma", 0, x); }

}  // namespace heed
