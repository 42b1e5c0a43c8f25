#pragma once

#include "analysis/accuracy/references.hpp"

namespace odewire::analysis {

/// How far rows lie from the furthest of some references. It keeps a view of both.
class Deviation {
public:
    Deviation(const Rows& rows, std::span<const Reference> references)
        : rows_(rows), references_(references) {}

    /// Infinite in a row that no reference reached.
    double at(std::size_t row, std::size_t column) const;
    double largest(std::size_t column) const;
    /// The column's largest finite value in any reference.
    double size(std::size_t column) const;
    /// When the deviation first exceeds a share of that size.
    std::optional<double> time_beyond(double share, std::size_t column) const;

private:
    const Rows& rows_;
    std::span<const Reference> references_;
};

} // namespace odewire::analysis
