#pragma once

#include <array>
#include <cstddef>

namespace odewire::solve {

/// Row j multiplies a history's difference j. It is a polynomial in the share of the last step that
/// vanishes at the j last points, whose ages are given.
template <std::size_t highest_order, class Ages>
auto newton_basis(const Ages& ages, std::size_t order) {
    std::array<std::array<double, highest_order + 1>, highest_order + 1> basis{{{1}}};
    const double step = ages[1];
    for (std::size_t j = 1; j <= order; ++j) {
        const double constant = (ages[j - 1] - step) / ages[j];
        const double linear = step / ages[j];
        for (std::size_t power = 0; power < j; ++power) {
            basis[j][power] += constant * basis[j - 1][power];
            basis[j][power + 1] = linear * basis[j - 1][power];
        }
    }
    return basis;
}

} // namespace odewire::solve
