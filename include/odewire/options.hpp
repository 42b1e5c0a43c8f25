/// \file
/// The settings, span, rows, method and tolerances of a run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace odewire {

/// How the steps are taken. `automatic` suits every model, and switches as stiffness changes.
enum class Method {
    automatic,
    euler,
    backward_euler,
    tsit5,
    vern7,
    vern9,
    rodas5p,
    bdf,
    heun,
    midpoint,
    rk4,
    adams
};

/// The command line's spelling: "auto", "backward-euler", "tsit5" and so on.
std::string_view to_string(Method method);
/// The inverse of `to_string`. Throws ModelError, with the nearest name.
Method parse_method(std::string_view name);

/// Measured data in memory. The first column is the argument; NaN is a missing sample.
struct Table {
    std::vector<std::string> names;
    std::vector<std::vector<double>> columns;

    /// Compares the contents.
    bool operator==(const Table&) const = default;
};

/// How a table is read between its rows: by straight lines, by the row before, or by a monotone
/// cubic.
enum class Interpolation { linear, steps, smooth };

/// A list, or a matrix with its rows one after another.
struct Array {
    std::vector<double> values;
    std::size_t columns = 0; ///< Of a matrix.

    /// Compares the contents.
    bool operator==(const Array&) const = default;
};

/// What a name is set to: a number, text (an expression, a list or a file's path) or data.
struct Value {
    /// A number of any arithmetic type.
    template <class Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
    Value(Number number) : content(static_cast<double>(number)) {}
    /// An expression, a list or a path.
    Value(std::string text) : content(std::move(text)) {}
    /// Likewise.
    Value(const char* text) : content(std::string(text)) {}
    /// The data of a table.
    Value(Table table) : content(std::move(table)) {}
    /// The elements of an array.
    Value(Array array) : content(std::move(array)) {}
    /// Zero.
    Value() = default;

    /// Compares the contents.
    bool operator==(const Value&) const = default;

    std::variant<double, std::string, Table, Array> content;
};

/// Values for inputs ("k"), initial values ("x(0)"), tables and arrays, by name.
using Settings = std::map<std::string, Value, std::less<>>;

/// Bounds on the steps of an adaptive method. Few runs need any.
struct StepLimits {
    double first = 0; ///< 0 lets the solver choose.
    double smallest = 0;
    double largest = std::numeric_limits<double>::infinity();
    std::size_t count = 100'000'000; ///< Attempts in one run.
    std::vector<double> stops{};     ///< Times that no step may straddle.
    /// Of reactions in one stochastic run. A run that needs more fails there.
    std::uint64_t firings = 1'000'000'000;
};

/// One run. Whatever is left out comes from the model or has a safe default.
struct Options {
    std::optional<double> from{}; ///< The start, if not the model's.
    std::optional<double> to{};   ///< The end, if not the model's.
    Settings set{};

    // Rows: at most one of `at`, `points` and `every`, to which `each_step` adds. The default is
    // 201 even points, or each step of a fixed-step run.
    std::vector<double> at{}; ///< In the run's direction; the last ends the run unless `to` does.
    std::optional<std::size_t> points{}; ///< This many even rows.
    bool log = false;                    ///< Spaces `points` evenly in log(time).
    std::optional<double> every{};       ///< The time between rows.
    bool each_step = false;              ///< Adds a row for each step of the solver.
    std::vector<std::string> columns{};  ///< Columns after time.
    bool dense = false;                  ///< Keeps every step, so that `result(t)` works.
    /// Inputs ("k") and initial values ("x(0)"). Each adds the columns' derivatives, as "dx/dk".
    std::vector<std::string> sensitivity{};

    Method method = Method::automatic;
    std::optional<double> step{}; ///< Fixes the step size, and turns error control off.
    double rtol = 1e-8;           ///< The relative tolerance of each step's error.
    /// The default is per variable and follows its largest size so far, so units never matter.
    std::optional<double> atol{};
    std::vector<double> atols{}; ///< One absolute tolerance per variable, in place of `atol`.
    StepLimits limits{};

    /// Called every few milliseconds with the fraction done. Returning false interrupts the run.
    std::function<bool(double)> progress{};

    bool stochastic = false; ///< Fires reactions one at a time, at random.
    /// These two fix the path of a run that is stochastic or has noise. An ensemble's runs are
    /// numbered from 0, so any of them can be repeated alone.
    std::uint64_t seed = 0;
    std::uint64_t run_number = 0;
};

} // namespace odewire
