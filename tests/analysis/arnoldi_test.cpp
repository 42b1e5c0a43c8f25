#include "analysis/eigen/arnoldi.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include <gtest/gtest.h>

#include "odewire/error.hpp"

namespace odewire::analysis {
namespace {

/// A block triangular map with these eigenvalues, and the conjugates of those that are not real.
LinearMap with_eigenvalues(const std::vector<Complex>& values, double coupling) {
    std::vector<Entry> entries;
    Index n = 0;
    for (const Complex z : values) {
        if (n > 0) {
            entries.push_back({n - 1, n, coupling});
        }
        entries.push_back({n, n, z.real()});
        if (z.imag() != 0) {
            entries.push_back({n, n + 1, z.imag()});
            entries.push_back({n + 1, n, -z.imag()});
            ++n;
            entries.push_back({n, n, z.real()});
        }
        ++n;
    }
    return {n, [a = Sparse::from_entries(n, entries)](const Vector& x) { return a * x; }};
}

LinearMap times(double factor) {
    return with_eigenvalues(std::vector<Complex>(100, factor), 0);
}

TEST(Arnoldi, FindsTheEigenvaluesThatStandOutOfACrowdInAnyUnits) {
    std::mt19937 random(7);
    const auto uniform = [&] { return static_cast<double>(random()) / 0x1p31 - 1; };
    for (const double unit : {1e-200, 1.0, 1e200}) {
        std::vector<Complex> values(300);
        for (std::size_t k = 0; k < values.size(); ++k) {
            values[k] = unit * std::polar(std::abs(uniform()), k % 2 == 0 ? 0 : 3 * uniform());
        }
        // So close to the crowd that one basis is not enough.
        values[50] = unit * Complex(-1.5);
        values[150] = unit * Complex(1.25, 0.25);
        values[250] = unit * Complex(-0.25, 1.25);
        const LinearMap map = with_eigenvalues(values, 0.05 * unit);
        for (const auto& [order, expected] : {std::pair{Foremost::size, values[50]},
                                              {Foremost::real_part, values[150]},
                                              {Foremost::imaginary_part, values[250]}}) {
            const RitzValues found = arnoldi(map, order);
            ASSERT_FALSE(found.converged.empty());
            EXPECT_EQ(found.converged[0], found.foremost);
            EXPECT_LT(std::abs(found.foremost / unit - expected / unit), 1e-7);
            for (const Complex z : found.converged) {
                EXPECT_TRUE(std::ranges::any_of(values, [&](Complex exact) {
                    return std::min(std::abs(z - exact), std::abs(z - conj(exact))) < 1e-5 * unit;
                }));
            }
        }
    }
}

TEST(Arnoldi, TellsCloseEigenvaluesApartAndKeepsRepeatedOnes) {
    std::vector<Complex> values(400);
    for (std::size_t k = 0; k < values.size(); ++k) {
        values[k] = std::polar(0.5 / static_cast<double>(1 + k % 40), static_cast<double>(k));
    }
    const std::vector<Complex> outer{{2, 1}, {2, 1.0001}, -1.9, -1.90001, 1.5};
    for (std::size_t k = 0; k < 20; ++k) {
        values[20 * k] = outer[k % outer.size()]; // Four times each.
    }
    const RitzValues found = arnoldi(with_eigenvalues(values, 0), Foremost::size, 28, 64);
    const auto is_near = [](Complex a, Complex b) { return std::abs(a - b) < 1e-7; };
    for (const Complex z : outer) {
        for (const Complex exact : {z, std::conj(z)}) {
            EXPECT_TRUE(std::ranges::any_of(found.converged, [&](Complex ritz) {
                return is_near(ritz, exact);
            })) << exact;
        }
    }
    for (const Complex ritz : found.converged) {
        EXPECT_TRUE(std::ranges::any_of(values, [&](Complex z) {
            return is_near(ritz, z) || is_near(ritz, std::conj(z));
        })) << ritz;
    }
}

TEST(Arnoldi, GoesOnPastAnInvariantSubspace) {
    EXPECT_NEAR(arnoldi(times(3), Foremost::size).foremost.real(), 3, 1e-13);
    EXPECT_EQ(arnoldi(times(0), Foremost::size).foremost, 0.0);
}

TEST(Arnoldi, RefusesAMapThatIsNotFinite) {
    EXPECT_THROW(arnoldi(times(NAN), Foremost::size), Error);
}

} // namespace
} // namespace odewire::analysis
