#include "trace/trust.hpp"

#include <algorithm>
#include <vector>

#include "text/number.hpp"

namespace odewire::trace {
namespace {

/// Of so many rows, each that is on a new branch of some function is checked as well.
constexpr std::size_t rows_searched_for_branches = 128;
/// A compiled run that failed after more steps than this would take too long to repeat with calls.
constexpr std::size_t most_steps_to_repeat = 100'000;
/// Rows and thresholds both lie at round times, where rounding would pick the branch. So a check
/// is made this share of the way back to the start.
constexpr double shift_from_row = 1e-9;

bool holds_along(Traces& traces, const Trial& trial, std::size_t most_rows,
                 bool only_on_new_branches) {
    const std::size_t rows = trial.rows.size() / trial.width;
    const std::size_t count = std::min(most_rows, rows);
    std::vector<double> point;
    for (std::size_t k = 1; k <= count; ++k) {
        const auto row = trial.rows.subspan((k * rows / count - 1) * trial.width, trial.width);
        point.assign(row.begin(), row.end());
        point[0] += shift_from_row * (trial.rows[0] - point[0]);
        if (!traces.holds_at(point, only_on_new_branches)) {
            return false;
        }
    }
    return true;
}

bool can_trust(Traces& traces, const Trial& trial) {
    if (!trial.dead_end.empty()) {
        traces.drop_all(trial.dead_end);
        return false;
    }
    if (!trial.failure.empty() && trial.steps < most_steps_to_repeat) {
        traces.drop_all("the compiled run failed: " + trial.failure);
        return false;
    }
    return holds_along(traces, trial, std::clamp(trial.checks, fewest_checks, most_checks),
                       false) &&
           holds_along(traces, trial, rows_searched_for_branches, true);
}

} // namespace

void run_until_trusted(Traces& traces) {
    traces.check_start();
    for (bool trusted = false; !trusted;) {
        const Trial trial = traces.run();
        trusted = !traces.any_traced() || can_trust(traces, trial);
    }
}

std::string other_value_at(double time) {
    return "its traced form gave another value at t = " + text::rounded(time);
}

} // namespace odewire::trace
