/// \file
/// What a run gives: its rows, its events and the work that it took.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "odewire/options.hpp"

namespace odewire {

/// The work that a run took.
struct Stats {
    std::size_t steps = 0; ///< Accepted ones.
    std::size_t rejected = 0;
    std::size_t rate_evaluations = 0;
    std::size_t jacobians = 0;
    std::size_t factorizations = 0;
    std::size_t method_switches = 0;
    std::vector<Method> methods{}; ///< Those that took a step, in order of first use.
    std::string backend{};         ///< "x86-64", "aarch64" or "interpreter".
    double build_seconds = 0;      ///< From the model's source to its first kernels.
    double solve_seconds = 0;
    std::size_t firings = 0; ///< Of reactions, in a stochastic run.
};

/// One firing of an event.
struct EventRecord {
    double time = 0;
    std::size_t index = 0;       ///< Position among the model's events.
    std::string name{};          ///< The event as the user wrote it.
    std::vector<double> state{}; ///< The variables just after it.
    std::string trigger{};       ///< `name` without the instance: "when V > 1".
    std::string instance{};      ///< Which of its kind it is: "cell[3]", "i = 3", or nothing.
    /// The run's columns after time, just before it and just after it.
    std::vector<double> before{};
    std::vector<double> after{};
};

/// Where a name stands among a result's. For "I", "I[*]" or "u[*,2]", it is where the elements do,
/// in the order of their indices. Empty if there is none.
std::vector<std::size_t> find_columns(std::string_view name, std::span<const std::string> names);

/// Receives a run as it happens, so that memory does not grow with it. Any member may be empty.
struct Observer {
    std::function<void(std::span<const std::string>)> header{}; ///< Once, before any row.
    std::function<void(std::span<const double>)> row{};         ///< Time, then the columns.
    std::function<void(const EventRecord&)> event{};
    std::function<void(const std::string&)> warning{};
};

/// The rows of a run. Copies are cheap and share the numbers.
class Result {
public:
    /// \cond
    // For the library's own use.
    struct Data;
    explicit Result(std::shared_ptr<const Data> data);
    /// \endcond

    /// Time first, then the columns.
    const std::vector<std::string>& names() const;
    /// The number of rows.
    std::size_t rows() const;
    /// All rows, one after another, each as long as `names()`.
    std::span<const double> values() const;
    /// One row, time first.
    std::span<const double> row(std::size_t index) const;

    /// A copy of the first column.
    std::vector<double> time() const;
    /// One column; or for "I" or "I[*]", all of its elements, row after row. Throws ModelError,
    /// with the nearest name.
    std::vector<double> operator[](std::string_view name) const;
    /// The columns after time, at any time in the span. Needs `Options::dense`.
    std::vector<double> operator()(double time) const;

    /// Each firing, in order.
    const std::vector<EventRecord>& events() const;
    /// What the run could not vouch for.
    const std::vector<std::string>& warnings() const;
    /// The work that it took.
    const Stats& stats() const;

private:
    std::shared_ptr<const Data> data_;
};

} // namespace odewire
