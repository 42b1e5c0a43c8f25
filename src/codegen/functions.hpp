// The functions that machine code calls.
#pragma once

#include "codegen/emitter.hpp"

namespace odewire::codegen {

/// The interpreter's own function.
Callee maths_callee(graph::Op op);

/// What a `mend` asks for, in one word: its operation, its doubles, and its operands' registers.
std::uint32_t mend_request(const Instruction& mend, std::size_t doubles, const Operands& operands);

/// Carries out a request on the saved registers, each of which takes `stride` doubles.
void mend_saved(std::uint32_t request, std::size_t stride, double* saved);

/// `Series::search` or `Series::lookup`.
Callee series_callee(graph::Op op, const graph::Series& series);

} // namespace odewire::codegen
