// A few eigenvalues of a large linear map, from its products with vectors alone.
// ARPACK would bring BLAS and Fortran, and Spectra could not be had from every source of packages.
#pragma once

#include <functional>

#include "analysis/eigen/sparse.hpp"

namespace odewire::analysis {

struct LinearMap {
    std::size_t size;
    std::function<Vector(const Vector&)> apply;
};

/// The eigenvalues that come first are those of the largest...
enum class Foremost : std::uint8_t { size, real_part, imaginary_part };

struct RitzValues {
    /// Converged or not: at a crowded edge of the spectrum it is the best estimate to be had.
    Complex foremost;
    /// Those of the wanted ones that have converged, the foremost first.
    std::vector<Complex> converged;
};

/// The implicitly restarted Arnoldi method (Sorensen, 1992), on a basis of `room` vectors.
/// Needs wanted + 2 < room < map.size. Throws Error if the map gives a value that is not finite.
RitzValues arnoldi(const LinearMap& map, Foremost order, Index wanted = 8, Index room = 40);

} // namespace odewire::analysis
