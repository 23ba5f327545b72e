// Einstein summation.
#pragma once

#include <heed/core/tensor.h>

#include <string_view>
#include <vector>

namespace heed {

/// Einstein summation, as in PyTorch. Each operand's axes get a letter each, and the letters that
/// the output lacks are summed over.
///
///     einsum("bhqd,bhkd->bhqk", queries, keys)
///
/// A letter that an operand repeats takes its diagonal, `...` stands for any further axes, and
/// sizes of 1 broadcast. Without `->`, the output is `...` and then the letters that occur once, in
/// alphabetical order. Operands are multiplied in pairs by `matmul`, the smallest result first.
Tensor einsum(std::string_view equation, const std::vector<Tensor>& operands);

template <std::same_as<Tensor>... Tensors>
Tensor einsum(std::string_view equation, const Tensor& first, const Tensors&... others) {
  return einsum(equation, std::vector<Tensor>{first, others...});
}

}  // namespace heed
