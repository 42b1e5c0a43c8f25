/// \file
/// Solving equations that a C++ function gives.
#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <type_traits>
#include <vector>

#include "odewire/model.hpp"
#include "odewire/traced.hpp"

namespace odewire {

/// \cond
namespace trace {

template <class Number>
using Rates = std::function<void(Number t, std::span<const Number> y, std::span<Number> dy)>;

/// A user's function. One of the two is set.
struct Callable {
    Rates<Traced> generic{};
    Rates<double> plain{};
};

template <class F, class Number>
concept TakesSpans = std::is_invocable_v < F&,
        Number&, std::span<const Number>
&, std::span<Number>& > ;

template <class F> Callable adapt(F f) {
    using Vector = std::vector<double>;
    if constexpr (TakesSpans<F, Traced>) {
        return {.generic = [f](Traced t, auto y, auto dy) mutable { f(t, y, dy); }};
    } else if constexpr (TakesSpans<F, double>) {
        return {.plain = [f](double t, auto y, auto dy) mutable { f(t, y, dy); }};
    } else if constexpr (std::is_invocable_v<F&, double, const double*, double*>) {
        return {.plain = [f](double t, auto y, auto dy) mutable { f(t, y.data(), dy.data()); }};
    } else {
        static_assert(std::is_invocable_v<F&, double, Vector&, Vector&> &&
                          !std::is_invocable_v<F&, double, Vector&, Vector>,
                      "the rates must be callable as f(t, y, dy), where y and dy are `auto`, "
                      "spans, pointers or vectors; a vector dy must be taken by reference");
        return {.plain = [f](double t, auto y, auto dy) mutable {
            Vector state(y.begin(), y.end());
            Vector rates(dy.size());
            f(t, state, rates);
            if (rates.size() != dy.size()) {
                throw ModelError("the function changed the length of dy; assign to its elements");
            }
            std::copy(rates.begin(), rates.end(), dy.begin());
        }};
    }
}

std::vector<std::vector<double>> odeint(const Callable& rates, const std::vector<double>& initial,
                                        const std::vector<double>& times, Options options);
Model to_model(const Callable& rates, const std::vector<double>& initial);

} // namespace trace
/// \endcond

/// Solves dy/dt = f(t, y) from `initial` at times[0], and returns the state at each of the times.
///
/// `rates(t, y, dy)` fills `dy`, which starts as zeros. A generic lambda is traced and compiled,
/// and must have no side effects. A function of doubles, with spans, pointers or vectors, runs as
/// it is. `options` gives the method, tolerances and step limits. Throws as `Model::simulate` does.
template <class F>
std::vector<std::vector<double>> odeint(F&& rates, const std::vector<double>& initial,
                                        const std::vector<double>& times,
                                        const Options& options = {}) {
    return trace::odeint(trace::adapt(std::ref(rates)), initial, times, options);
}

/// The same system as a model, with variables named "y[0]", "y[1]" and so on, for statistics,
/// dense output, analyses and sweeps. It holds a copy of `rates`.
template <class F> Model to_model(F rates, const std::vector<double>& initial) {
    return trace::to_model(trace::adapt(std::move(rates)), initial);
}

} // namespace odewire
