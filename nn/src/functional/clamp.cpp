// `maximum` or `minimum` alone would share the gradient of an element that equals its bound.
#include <heed/nn/functional/clamp.h>

namespace heed {

Tensor clamp_min(const Tensor& x, const Operand& low) {
  return where(ge(x, low), x, maximum(x, low));
}

Tensor clamp_max(const Tensor& x, const Operand& high) {
  return where(le(x, high), x, minimum(x, high));
}

Tensor clamp(const Tensor& x, const Operand& low, const Operand& high) {
  return clamp_max(clamp_min(x, low), high);
}

}  // namespace heed
