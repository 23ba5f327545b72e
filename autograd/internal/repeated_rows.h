// Text repeats itself: about a fifth of the tokens in a batch of reviews are distinct. An embedding
// notes which of its result's rows are copies, and a product over that result skips the copies.
#pragma once

#include <heed/core/tensor.h>

#include <memory>
#include <vector>

namespace heed::detail {

struct RepeatedRows {
  Tensor distinct;           // [distinct rows, width], on the tape.
  std::vector<Index> index;  // Row i of the whole is row index[i] of `distinct`.
  Slot whole;                // Which value this describes: a leaf on the same elements is another.
};

// The note lasts until the elements of `whole` change.
void set_repeated_rows(const Tensor& whole, Tensor distinct, std::vector<Index> index);
std::shared_ptr<const RepeatedRows> find_repeated_rows(const Tensor& x);

}  // namespace heed::detail
