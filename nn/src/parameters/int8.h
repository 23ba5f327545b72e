// Weights as whole numbers and scales. The tensor NAME has its scales in NAME:scale, and the
// metadata's int8:NAME says how many consecutive elements share each.
#pragma once

#include <heed/core/safetensors.h>

namespace heed::detail {

// Vectors stay as they are: they are few, and each of their elements counts for much.
NamedTensors to_int8(const NamedTensors& tensors, Metadata& metadata);

// `source` starts an error's message.
NamedTensors from_int8(NamedTensors stored, const Metadata& metadata, const std::string& source);

}  // namespace heed::detail
