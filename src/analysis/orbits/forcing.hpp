#pragma once

#include "analysis/common/vector_field.hpp"

namespace odewire::analysis {

/// The time after which the rates and the events repeat, or 0 if nothing follows time. It is read
/// from their sines, remainders and schedules unless it is `given`, and checked either way. Throws
/// ModelError if there is none.
double forcing_period(const VectorField& field, std::optional<double> given);

} // namespace odewire::analysis
