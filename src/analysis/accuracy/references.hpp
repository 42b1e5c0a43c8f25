// Solves to check a run by. Tightening the tolerance alone repeats whatever the run overlooked, so
// each of these also takes short steps, and gives up one more thing that the run relied on.
#pragma once

#include "analysis/accuracy/row_sample.hpp"
#include "odewire/result.hpp"
#include "run/family.hpp"

namespace odewire::analysis {

/// A run that is to be checked.
struct SampledRun {
    run::Instance instance;
    Options options;
    Rows rows{};
    Stats stats{};
    bool stopped = false; ///< By an event.
};

/// Another solve, at the times of a run's rows. One that an event stops ends at its own time.
struct Reference {
    Rows rows{};
    double reached = 0;
    bool finished = false;
    std::string failure{};
};

/// So tight that a solve's error is far below the run's. Where there is no such tolerance, the
/// distance to a looser solve still bounds the run's error.
double reference_rtol(const Options& options);
/// One that took none of the run's steps, and suits a model that is as stiff.
Method other_method(const SampledRun& run);

// These three give up once they have cost many times as much as the run.

/// None if it is sure to cost more.
std::optional<Reference> by_other_method(const SampledRun& run);
/// With atol 0, so that no value is too small to keep its digits.
Reference with_relative_control(const SampledRun& run);
/// The run itself with atol 0, which shows whether its atol was at fault.
Reference repeated_with_relative_control(const SampledRun& run);

/// The last resort, which shares the run's kind of method and of atol.
Reference merely_tighter(const SampledRun& run);

} // namespace odewire::analysis
