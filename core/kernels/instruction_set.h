#pragma once

#include <string>

namespace heed::kernels {

enum class InstructionSet { portable, neon, avx2, avx512 };

// The widest that this CPU has, or no wider than HEED_ISA names.
InstructionSet instruction_set();

// Whether that set has, on this CPU, an instruction for the dot product of four bytes.
bool has_int8_dot();

std::string to_string(InstructionSet set);

}  // namespace heed::kernels
