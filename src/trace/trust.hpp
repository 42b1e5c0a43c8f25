// The one policy for traced functions: run compiled, check the traces against the functions along
// the way, and run again with calls wherever there is doubt.
#pragma once

#include <span>
#include <string>

namespace odewire::trace {

/// What a run gave. The views last until the next one.
struct Trial {
    std::span<const double> rows{}; ///< Each is time, then the state.
    std::size_t width = 1;
    std::size_t steps = 0;
    std::size_t checks = 0; ///< How many rows to check. It is held within limits.
    std::string failure{};  ///< Empty if there was none.
    std::string dead_end{}; ///< The reason of the one that it met, if any.
};

/// A model's functions, each either traced or called, and a way to run it as they stand.
class Traces {
public:
    virtual ~Traces() = default;

    virtual bool any_traced() const = 0;
    /// Has every function called from now on.
    virtual void drop_all(const std::string& why) = 0;
    // These two drop at least the traces that differ from their functions.
    virtual void check_start() = 0;
    /// `point` is time and then the state. False if any differs.
    virtual bool holds_at(std::span<const double> point, bool only_on_new_branches) = 0;

    virtual Trial run() = 0;
};

/// Runs until the last run can be trusted, whether or not it has failed.
void run_until_trusted(Traces& traces);

/// The most rows that a run has checked, apart from those on new branches.
constexpr std::size_t most_checks = 64;
constexpr std::size_t fewest_checks = 3;

/// Why a trace was dropped.
std::string other_value_at(double time);

} // namespace odewire::trace
