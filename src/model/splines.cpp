// The slopes are Fritsch and Butland's (SIAM J. Sci. Stat. Comput. 5, 1984), with the ends of
// Moler's pchip (Numerical Computing with MATLAB, 3.6).
#include "model/splines.hpp"

#include <cmath>

namespace odewire::model {
namespace {

struct Chord {
    double width;
    double slope;
};

bool have_one_sign(double a, double b) {
    return (a > 0 && b > 0) || (a < 0 && b < 0);
}

/// A weighted harmonic mean, which is at most three times either slope.
double slope_between(Chord left, Chord right) {
    if (!have_one_sign(left.slope, right.slope)) {
        return 0;
    }
    const double a = left.width + 2 * right.width;
    const double b = 2 * left.width + right.width;
    return (a + b) / (a / left.slope + b / right.slope);
}

/// That of the parabola through the last three samples, as far as it keeps the shape.
double slope_at_end(Chord outer, Chord inner) {
    const double slope =
        outer.slope + (outer.slope - inner.slope) * outer.width / (outer.width + inner.width);
    if (!have_one_sign(slope, outer.slope)) {
        return 0;
    }
    return std::abs(slope) > 3 * std::abs(outer.slope) ? 3 * outer.slope : slope;
}

} // namespace

std::array<std::vector<double>, 3> monotone_cubic(std::span<const double> knots,
                                                  std::span<const double> samples) {
    std::vector<Chord> chords;
    for (std::size_t k = 0; k + 1 < knots.size(); ++k) {
        const double width = knots[k + 1] - knots[k];
        chords.push_back({width, (samples[k + 1] - samples[k]) / width});
    }
    const std::size_t inward = chords.size() > 1 ? 1 : 0;
    std::vector<double> slopes{slope_at_end(chords[0], chords[inward])};
    for (std::size_t k = 1; k < chords.size(); ++k) {
        slopes.push_back(slope_between(chords[k - 1], chords[k]));
    }
    slopes.push_back(slope_at_end(chords.back(), chords[chords.size() - 1 - inward]));

    std::array<std::vector<double>, 3> terms;
    for (std::size_t k = 0; k < chords.size(); ++k) {
        const auto [width, mean] = chords[k];
        terms[0].push_back((slopes[k] + slopes[k + 1] - 2 * mean) / width / width);
        terms[1].push_back((3 * mean - 2 * slopes[k] - slopes[k + 1]) / width);
        terms[2].push_back(slopes[k]);
    }
    return terms;
}

} // namespace odewire::model
