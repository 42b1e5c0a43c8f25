#include "run/fill_in.hpp"

#include <algorithm>
#include <cmath>

namespace odewire::run {
namespace {

/// The size of a derivative by s of one variable, at whichever end of the step it is larger.
double steepest(const solve::Polynomial& polynomial, std::size_t variable, std::size_t order) {
    double factor = 1;
    for (std::size_t k = 2; k <= order; ++k) {
        factor *= static_cast<double>(k);
    }
    const double at_start = factor * polynomial[order][variable];
    double at_end = at_start;
    for (std::size_t power = order + 1; power <= polynomial.degree; ++power) {
        factor *= static_cast<double>(power) / static_cast<double>(power - order);
        at_end += factor * polynomial[power][variable];
    }
    return std::max(std::abs(at_start), std::abs(at_end));
}

} // namespace

std::size_t pieces_to_draw(const solve::Segment& segment, const solve::Workspace& workspace) {
    constexpr double widest_sag = 0.02; // Of a chord, as a share of its variable's size.
    constexpr double error_constant = 97.0 / 120'000; // Of Dormand and Prince's estimate.
    constexpr double margin = 1.5;
    constexpr double most_pieces = 32;
    const solve::Polynomial& polynomial = segment.polynomial;
    const std::size_t order = std::min<std::size_t>(polynomial.degree, 5);
    if (order < 2) {
        return 1;
    }
    double sag = 0; // These two are in tolerances.
    double error = 0;
    for (std::size_t i = 0; i < polynomial.size; ++i) {
        const double size = std::max(std::abs(workspace.now.y[i]), std::abs(workspace.next.y[i]));
        const double weight = 1 / (workspace.now.atol[i] + workspace.rtol() * size);
        sag = std::max(sag, steepest(polynomial, i, 2) / 8 * weight);
        error = std::max(error, error_constant * steepest(polynomial, i, order) * weight);
    }
    const double pieces = std::max(std::sqrt(sag * workspace.rtol() / widest_sag),
                                   margin * std::pow(error, 1 / static_cast<double>(order)));
    const double taken = (segment.to - segment.from) / segment.step;
    return static_cast<std::size_t>(
        std::fmax(std::ceil(std::fmin(pieces * taken, most_pieces)), 1));
}

} // namespace odewire::run
