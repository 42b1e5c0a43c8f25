// An experiment's simulated values and their derivatives, for fitting. Any number of threads may
// call these at once. They throw ModelError for a bad start, and SolveError for a run that fails.
#pragma once

#include <functional>

#include "odewire/result.hpp"
#include "run/compiled.hpp"
#include "solve/tangents/seed.hpp"

namespace odewire::sensitivity {

/// Its slot is as `Compiled::slot_of` gives it. Seeds add up, and the defaults that are computed
/// from a value follow it.
using Seed = solve::Seed;

/// One run. An experiment may be a chain of them, in which one's last row seeds the next.
struct Leg {
    std::shared_ptr<const run::Compiled> compiled;
    std::vector<double> given; ///< As `Compiled::complete` takes it. The end is the last time.
    std::vector<Seed> seeds{};
    /// Of its rows, increasing. The last may be infinite: the steady state that the run settles at.
    std::vector<double> times{};
    std::shared_ptr<const run::Columns> columns{};
};

enum class Way : std::uint8_t { cheaper, forward, adjoint };

struct Solution {
    std::vector<double> values; ///< Row by row, without time.
    /// From `jacobian`, [value * directions + direction]. From `gradient`, [direction].
    std::vector<double> derivatives;
    std::vector<std::string> warnings;
    Stats stats;
    Way way = Way::forward; ///< That which gave the derivatives.
};

// Of the options, only the method, the step, the tolerances, the limits and `progress` count.

Solution values(const Leg& leg, const Options& options);
Solution jacobian(const Leg& leg, std::size_t directions, const Options& options);

/// Given all the values, it fills in the derivative of some objective by each. It is called once.
using Weigh = std::function<void(std::span<const double> values, std::span<double> weights)>;

/// The gradient of that objective.
Solution gradient(const Leg& leg, std::size_t directions, const Options& options,
                  const Weigh& weigh, Way way = Way::cheaper);

} // namespace odewire::sensitivity
