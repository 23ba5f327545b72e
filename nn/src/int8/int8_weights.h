// Weights as whole numbers and scales, in a file and in memory. The tensor NAME has its scales in
// NAME:scale. Its steps are in rows, and load as floats, if the metadata has int8:NAME. They are an
// Int8Matrix's, and stay so, if it has int8_blocks:NAME.
#pragma once

#include "core/internal/safetensors_file.h"

namespace heed::detail {

// Moves the weights of `file` to the result, and leaves their scales. Vectors stay as they are:
// they are few, and each of their elements counts for much.
NamedBytes to_int8(SafetensorsFile& file);

// The inverse. `source` starts an error's message.
void from_int8(SafetensorsFile& file, NamedBytes steps, const std::string& source);

bool has_int8_blocks(const Metadata& metadata);

// Rounds the tensors in place, to what `to_int8` and `from_int8` would make of them.
void round_to_int8(const NamedTensors& tensors);

// As `Parameters::quantize`.
void quantize_in_place(const NamedTensors& tensors);

}  // namespace heed::detail
