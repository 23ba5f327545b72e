#include <heed/autograd/arithmetic.h>
#include <heed/autograd/indexing.h>
#include <heed/autograd/math.h>
#include <heed/core/creation.h>
#include <heed/nn/functional/padding.h>

#include "core/internal/window_checks.h"

namespace heed {

Tensor pad(const Tensor& x, Axis axis, WholeNumber before, WholeNumber after, PadMode mode) {
  const Index size = x.size(detail::checked_axis("pad", x, axis)), last = size - 1;
  for (const Index amount : {Index{before}, Index{after}}) {
    detail::check_window("pad", "amount", amount, 0);
    if (size == 0 || (mode == PadMode::reflect && amount > last))
      throw Error("pad: axis {} of {} is too short to give {} elements", Index{axis}, x.shape(),
                  amount);
  }
  const Tensor at = arange(-Index{before}, size + Index{after});
  if (mode == PadMode::reflect) return index_select(x, axis, last - abs(last - abs(at)));
  if (mode == PadMode::circular) return index_select(x, axis, at % size);
  return index_select(x, axis, minimum(maximum(at, 0), last));
}

Sequences pad(const Sequences& x, Axis axis, WholeNumber before, WholeNumber after, PadMode mode) {
  return x.with_values(pad(detail::token_features("pad", x, axis), axis, before, after, mode));
}

}  // namespace heed
