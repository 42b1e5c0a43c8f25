#pragma once

#include "analysis/common/vector_field.hpp"

namespace odewire::analysis {

struct Forcing {
    double period = 0; ///< After which the rates and the events repeat, or 0 if none follows time.
    bool is_proved = true; ///< For all time. Otherwise only the first two periods were sampled.
};

/// The period is read from the sines, remainders and schedules unless it is `given`, and checked
/// either way. Throws ModelError if there is none.
Forcing forcing_of(const VectorField& field, std::optional<double> given);

} // namespace odewire::analysis
