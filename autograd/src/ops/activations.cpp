#include <heed/autograd/math.h>

#include "autograd/src/mapping.h"
#include "autograd/src/op.h"

namespace heed {
using namespace detail;
using kernels::Function;

Tensor gelu(const Tensor& x, const GeluOptions& options) {
  if (options.approximate == Approximate::none) return gelu(x);
  check_floating("gelu", x);
  Tensor y = map_function(Function::gelu_tanh, x);
  if (Op op{"gelu", x}) {
    op.record(y, [x = op.save(x)](const Tensor& grad) {
      x.add(map_gradient(std::multiplies(), grad,
                         map_function(Function::gelu_tanh_slope, x.value())));
    });
  }
  return y;
}

Sequences gelu(const Sequences& x, const GeluOptions& options) {
  return x.with_values(gelu(x.values(), options));
}

}  // namespace heed
