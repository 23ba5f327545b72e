// Text repeats itself: about a fifth of the tokens in a batch of reviews are distinct. An embedding
// records which of its result's rows are copies, and a product over that result skips the copies.
#pragma once

#include "core/internal/tensor_access.h"

namespace heed::detail {

struct RepeatedRows {
  Tensor distinct;           // [distinct rows, width], on the tape.
  std::vector<Index> index;  // Row i of the whole is row index[i] of `distinct`.
  Slot whole;                // Which value this describes: a leaf on the same elements is another.
};

// Null unless `x` is the whole of an embedding's result, and has not changed since.
inline std::shared_ptr<const RepeatedRows> find_repeated_rows(const Tensor& x) {
  auto found = storage(x).repeated_rows();
  const bool is_whole = found && found->whole == TensorAccess::slot(x) && x.is_contiguous() &&
                        x.size(-1) == found->distinct.size(1) &&
                        x.numel() == std::ssize(found->index) * x.size(-1);
  return is_whole ? found : nullptr;
}

}  // namespace heed::detail
