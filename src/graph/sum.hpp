#pragma once

#include <cmath>
#include <cstdlib>

namespace odewire::graph {

/// A sum that knows how large its terms were, and so when it has cancelled.
template <class Number> struct Sum {
    Number value{};
    double size = 0;

    void add(Number term) {
        value += term;
        size += std::abs(term);
    }
    /// Zero if all but a fraction `tolerance` has cancelled.
    Number net(double tolerance) const {
        return std::abs(value) <= tolerance * size && std::isfinite(size) ? Number{} : value;
    }
};

} // namespace odewire::graph
