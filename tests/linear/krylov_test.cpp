#include <gtest/gtest.h>

#include "linear/systems.hpp"

namespace odewire::linear::testing {
namespace {

const Matrix& cube() {
    static const Matrix matrix = Random(1).grid(28, 28, 28);
    return matrix;
}

/// Solves for a known x, each of whose errors must be within 1e-6 of its unit. Returns the
/// iterations.
std::size_t expect_iterated(const Matrix& jacobian, const Numbers& units) {
    constexpr double shift = 0.1;
    Numbers exact = Random(2).numbers(units.size());
    Numbers allowed(units.size());
    for (std::size_t i = 0; i < units.size(); ++i) {
        exact[i] *= units[i];
        allowed[i] = 1e-6 * units[i];
    }
    Solver solver{Plan(jacobian.pattern, jacobian.size() - units.size())};
    EXPECT_TRUE(solver.factor(jacobian.values, shift));
    Numbers x(units.size());
    EXPECT_TRUE(solver.solve(multiply(jacobian, shift, exact).data(), x.data(), {allowed}));
    double worst = 0;
    for (std::size_t i = 0; i < units.size(); ++i) {
        worst = worse(worst, std::abs(x[i] - exact[i]) / allowed[i]);
    }
    EXPECT_LT(worst, 1);
    EXPECT_GT(solver.iterations(), 0U);
    return solver.iterations();
}

TEST(Krylov, IsChosenForALargeCubeOnly) {
    EXPECT_TRUE(Plan(cube().pattern).iterates());
    EXPECT_FALSE(Plan(Random(1).grid(12, 12, 12).pattern).iterates());
    EXPECT_FALSE(Plan(Random(1).grid(150, 150).pattern).iterates());
}

TEST(Krylov, MeetsEachVariablesAccuracyInAnyUnits) {
    const std::size_t iterations = expect_iterated(cube(), Numbers(cube().size(), 1));
    EXPECT_LT(iterations, 30U);
    const Numbers units = Random(3).units(cube().size());
    EXPECT_EQ(expect_iterated(cube().in_units(units), units), iterations);
}

TEST(Krylov, SolvesWithABorder) {
    EXPECT_LT(expect_iterated(with_two_sums(cube(), 10), Numbers(cube().size(), 1)), 40U);
}

TEST(Krylov, AdmitsFailureAndThenTurnsToCompleteFactors) {
    constexpr double shift = -5.3; // Among the eigenvalues.
    const Numbers exact = Random(2).numbers(cube().size());
    const Numbers b = multiply(cube(), shift, exact);
    const Numbers allowed(b.size(), 1e-6);
    Solver solver{Plan(cube().pattern)};
    Numbers x(b.size());
    int failures = 0;
    while (!solver.factor(cube().values, shift) || !solver.solve(b.data(), x.data(), {allowed})) {
        ASSERT_LT(++failures, 10);
    }
    EXPECT_GT(failures, 0);
    EXPECT_LT(largest_difference(x, exact), 1e-6);
}

} // namespace
} // namespace odewire::linear::testing
