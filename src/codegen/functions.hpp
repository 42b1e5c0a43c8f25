// The functions that machine code calls.
#pragma once

#include "codegen/listing.hpp"

namespace odewire::codegen {

/// The interpreter's own function.
Callee maths_callee(graph::Op op);

/// What a `mend` calls: replaces each value by the operation's result.
void apply_to_each(graph::Op op, std::size_t count, double* values);

/// `Series::search` or `Series::lookup`.
Callee series_callee(graph::Op op, const graph::Series& series);

} // namespace odewire::codegen
