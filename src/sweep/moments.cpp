#include "sweep/moments.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace odewire::sweep {
namespace {

/// sqrt(a^2 + b^2 + weight*c^2), also where the squares are out of range. Unlike std::hypot, it has
/// the same bits on every platform.
double root_of_squares(double a, double b, double c, double weight) {
    const auto squares = [&](double scale) {
        return (scale * a) * (scale * a) + (scale * b) * (scale * b) +
               weight * ((scale * c) * (scale * c));
    };
    const double plain = squares(1);
    if (plain > 0x1p-900 && plain < 0x1p900) {
        return std::sqrt(plain);
    }
    const double scale = plain < 1 ? 0x1p600 : 0x1p-600;
    return std::sqrt(squares(scale)) / scale;
}

void join(std::vector<Moments::Cell>& earlier, const std::vector<Moments::Cell>& later) {
    const std::size_t shared = std::min(earlier.size(), later.size());
    for (std::size_t i = 0; i < shared; ++i) {
        Moments::Cell& a = earlier[i];
        const Moments::Cell& b = later[i];
        const double gap = b.centre - a.centre;
        const double share = b.count / (a.count + b.count);
        a = {a.count + b.count, a.sum + b.sum, a.centre + share * gap,
             root_of_squares(a.spread, b.spread, gap, share * a.count)};
    }
    earlier.insert(earlier.end(), later.begin() + static_cast<std::ptrdiff_t>(shared), later.end());
}

} // namespace

double Moments::Cell::deviation() const {
    return count > 1 ? spread / std::sqrt(count - 1) : std::numeric_limits<double>::quiet_NaN();
}

void Moments::add(std::size_t run, std::span<const double> values) {
    std::vector<Cell> cells(values.size());
    std::ranges::transform(values, cells.begin(), [](double x) { return Cell{1, x, x, 0}; });
    std::size_t first = run;
    std::size_t size = 1;
    while (auto sibling = subtrees_.extract({first ^ size, size})) {
        if ((first & size) != 0) {
            cells.swap(sibling.mapped());
        }
        join(cells, sibling.mapped());
        first &= ~size;
        size *= 2;
    }
    subtrees_.emplace(std::pair(first, size), std::move(cells));
}

std::vector<Moments::Cell> Moments::cells() const {
    std::vector<Cell> all;
    for (const auto& subtree : subtrees_) {
        join(all, subtree.second);
    }
    return all;
}

} // namespace odewire::sweep
