// The argument checks that convolution, pooling and the normalisation of channels share.
#pragma once

#include "core/internal/checks.h"

namespace heed::detail {

// The limit keeps products of two of these from overflowing.
inline void check_window(const char* op, const char* role, Index size, Index least = 1) {
  if (size < least || size > Index{1} << 30)
    throw Error("{}: the {} must be from {} to 2^30, not {}", op, role, least, size);
}

template <class Size2D>
void check_window_2d(const char* op, const char* role, const Size2D& size, Index least = 1) {
  check_window(op, role, size.height, least);
  check_window(op, role, size.width, least);
}

inline void check_images(const char* op, const Tensor& x) {
  check_floating(op, x);
  if (x.rank() != 4 || x.size(1) == 0 || x.size(2) == 0)
    throw Error("{}: takes images [batch, height, width, channels], not {}", op, x.shape());
}

inline void check_groups(const char* op, Index groups, const char* role, Index count) {
  if (groups < 1 || count % groups != 0)
    throw Error("{}: cannot divide {} {} into {} groups", op, count, role, groups);
}

inline void check_channels(const char* op, const Tensor& x, Index channels) {
  if (x.size(checked_axis(op, x, -1)) == channels) return;
  const char* order = x.rank() == 4 ? "permute(x, {0, 2, 3, 1})" : "transpose(x, 1, 2)";
  const bool come_first = (x.rank() == 3 || x.rank() == 4) && x.size(1) == channels;
  throw Error("{}: takes {} channels on the last axis, not {}{}", op, channels, x.shape(),
              come_first ? fmt::format("; if they come first, use {}", order) : "");
}

}  // namespace heed::detail
