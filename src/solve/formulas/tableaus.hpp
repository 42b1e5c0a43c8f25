// The coefficients of the one-step methods. A method is its tableau and a step in steps.hpp.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "odewire/options.hpp"

namespace odewire::solve {

using Weights = std::vector<double>;

/// Row i of a matrix holds the weights of the stages before i.
struct Tableau {
    int error_order = 0; ///< The error estimate is O(h^error_order).
    Weights c{};
    std::vector<Weights> a{};
    Weights b{}; ///< Of the step's increment.
    Weights e{}; ///< Of its error estimate; empty if there is none.
    /// dense[m] weighs the stages in the coefficient of s*(s - dense_centre)^m, for y(t + s*h).
    std::vector<Weights> dense{};
    double dense_centre =
        0; ///< At a high degree, weights about 0 would cancel to a few digits less.

    // Explicit methods. The stage after those of `b` is the rate at the step's end, and any later
    // ones serve the interpolant alone.
    double stability_limit = 0; ///< Of -h*lambda on the real axis.

    // Rosenbrock methods, in the form of Hairer and Wanner, Solving ODEs II, (IV.7.25).
    double gamma = 0;
    Weights d{};
    std::vector<Weights> coupling{};

    bool is_explicit() const { return gamma == 0; }
};

constexpr std::array tableau_methods{Method::euler, Method::heun,   Method::midpoint,
                                     Method::rk4,   Method::tsit5,  Method::vern7,
                                     Method::vern9, Method::rodas5p};

/// A method's place in `tableau_methods`.
constexpr std::size_t tableau_position(Method method) {
    return static_cast<std::size_t>(
        std::find(tableau_methods.begin(), tableau_methods.end(), method) -
        tableau_methods.begin());
}

constexpr bool is_explicit(Method method) {
    return tableau_position(method) < tableau_position(Method::rodas5p);
}

/// Whether it builds on past steps, and so must choose their sizes itself.
constexpr bool is_multistep(Method method) {
    return method == Method::bdf || method == Method::adams;
}

/// Whether the method has no estimate of its error.
constexpr bool needs_fixed_step(Method method) {
    return method == Method::backward_euler ||
           tableau_position(method) < tableau_position(Method::tsit5);
}

const Tableau& tableau_of(Method method);

} // namespace odewire::solve
