// What a model predicts for each measurement, and how that moves with the parameters.
#pragma once

#include "fit/base/threads.hpp"
#include "fit/objective/problem.hpp"

namespace odewire::fit {

struct Prediction {
    /// The derivatives by one parameter.
    struct Slope {
        std::uint32_t parameter;
        double value;
        double noise;
    };

    bool made = false; ///< False beyond the horizon.
    double value = 0;
    double noise = 0;
    std::vector<Slope> slopes{}; ///< Those that are not zero, in the order of the parameters.
};

struct Predictions {
    std::vector<Prediction> each;
    /// With `Detail::gradient`, the part of the likelihood's gradient that the slopes leave out.
    Vector rest_of_gradient;
    Stats stats;
    std::size_t most_steps = 0; ///< Of one run.
    double work = 0;            ///< Steps times variables times directions, over all runs.
    std::vector<std::string> warnings;
};

enum class Detail { values, gradient, slopes };

/// How the runs are made.
struct Effort {
    Options run;
    std::size_t threads = 1;
    double horizon = infinity; ///< Later measurements are left out.
};

/// Throws SolveError, naming the experiment or the measurement, or Interrupted.
Predictions predict(const Problem& problem, const Vector& values, Detail detail,
                    const Effort& effort, Watch& watch);

} // namespace odewire::fit
