#include <limits>

#include <gtest/gtest.h>

#include "linear/systems.hpp"

namespace odewire::linear::testing {
namespace {

/// Returns whether it took pivoting.
bool expect_solved(const Matrix& jacobian, double shift, double tolerance = 1e-13) {
    const Numbers b = Random(1).numbers(jacobian.size());
    Solver solver{Plan(jacobian.pattern)};
    EXPECT_TRUE(solver.factor(jacobian.values, 2 * shift + 1)); // Leaves nothing behind.
    EXPECT_TRUE(solver.factor(jacobian.values, shift));
    EXPECT_LE(backward_error(jacobian, shift, b, solve(solver, b)), tolerance);
    return solver.pivoted();
}

TEST(Solver, AgreesWithDenseEliminationOnRandomPatterns) {
    for (unsigned seed = 0; seed < 80; ++seed) {
        Random random(seed);
        const std::size_t n = 1 + seed;
        const Matrix jacobian = random.network(n, random.below(seed % 2 == 0 ? 4 * n : n * n));
        const Numbers b = random.numbers(n);
        Solver solver{Plan(jacobian.pattern)};
        ASSERT_TRUE(solver.factor(jacobian.values, 0.7));
        EXPECT_FALSE(solver.pivoted());
        EXPECT_LT(forward_error(jacobian, 0.7, b, solve(solver, b)), 1e-13) << seed;
    }
}

TEST(Solver, SolvesLargeNetworksAndMeshesAsPlanned) {
    Random random(2);
    EXPECT_FALSE(expect_solved(random.network(1500, 6000), 0.01));
    EXPECT_FALSE(expect_solved(random.network(9000, 11000), 0.01));
    EXPECT_FALSE(expect_solved(random.grid(40, 31), 0.01));
    EXPECT_FALSE(expect_solved(random.grid(100, 90), 0.01));
    EXPECT_FALSE(expect_solved(random.grid(20000, 1), 0.01));
}

TEST(Solver, SolvesWithABorderInEveryLayout) {
    Random random(3);
    const auto pivots = [&](const Matrix& local, double strength, double shift) {
        const Matrix jacobian = with_two_sums(local, strength);
        const Numbers x = random.numbers(local.size());
        Solver solver{Plan(jacobian.pattern, 2)};
        EXPECT_TRUE(solver.factor(jacobian.values, shift));
        EXPECT_LT(largest_difference(solve(solver, multiply(jacobian, shift, x)), x),
                  1e-12 * strength);
        return solver.pivoted();
    };
    for (const double strength : {1.0, 1e8}) {
        EXPECT_FALSE(pivots(random.network(20, 40), strength, 0.7));
        EXPECT_FALSE(pivots(random.network(800, 3000), strength, 0.7));
        EXPECT_FALSE(pivots(random.grid(50, 40), strength, 0.7));
    }
    EXPECT_TRUE(pivots(random.ring(500, 0), 1, 1e-9));
}

TEST(Solver, SolvesMeshesWithIslandsHubsAndOneWayLinks) {
    for (unsigned seed = 0; seed < 12; ++seed) {
        Random random(seed);
        const Matrix grid = random.grid(20 + seed, 25);
        const std::size_t n = grid.size();
        Rows rows(2 * n + 3);
        grid.for_each(
            [&](auto i, auto j, auto e) { rows[i][j] = rows[n + i][n + j] = grid.values[e]; });
        for (std::size_t k = 0; k < 10 * seed; ++k) {
            rows[random.below(n)][random.below(n)] -= 1e-3;
            rows[2 * n][random.below(n)] = 1;
        }
        EXPECT_FALSE(expect_solved(Matrix(rows), 0.1)) << seed;
        rows[2 * n + 1] = {{2 * n + 1, 0.1}, {2 * n + 2, 1}};
        rows[2 * n + 2] = {{2 * n + 1, 1}, {2 * n + 2, 0.1}};
        EXPECT_TRUE(expect_solved(Matrix(rows), 0.1)) << seed;
    }
}

TEST(Solver, FollowsTheNonzerosOfAFullPatternAsTheyChange) {
    constexpr std::size_t n = 120;
    Random random(3);
    Rows rows(n);
    for (std::size_t k = 0; k < n * n; ++k) {
        rows[k / n][k % n] = 0;
    }
    Matrix jacobian(rows);
    Solver solver{Plan(jacobian.pattern)};
    const Numbers b = random.numbers(n);
    for (const std::size_t nonzeros : {0, 300, 300, 10'000, 200}) {
        std::fill(jacobian.values.begin(), jacobian.values.end(), 0);
        for (const double value : random.numbers(nonzeros)) {
            jacobian.values[random.below(n * n)] = value;
        }
        ASSERT_TRUE(solver.factor(jacobian.values, 20));
        EXPECT_LT(backward_error(jacobian, 20, b, solve(solver, b)), 1e-13) << nonzeros;
    }
}

TEST(Solver, TakesAnEmptySystem) {
    EXPECT_FALSE(expect_solved(Matrix(Rows{}), 1));
}

TEST(Solver, TakesNegativeAndZeroShifts) {
    const Matrix jacobian({{{0, -3}, {1, 1}}, {{0, 1}, {1, -5}}});
    EXPECT_FALSE(expect_solved(jacobian, -20));
    EXPECT_FALSE(expect_solved(jacobian, 0));
    EXPECT_TRUE(expect_solved(Matrix({{{1, 1}}, {{0, -1}}}), 0));
}

TEST(Solver, PivotsWhereTheDiagonalCancels) {
    for (const double gap : {0.0, 1e-15, 1e-10, 1e-6}) {
        EXPECT_TRUE(expect_solved(Matrix({{{0, 1 + gap}, {1, 2}}, {{0, 3}, {1, 1 - gap}}}), 1));
    }
}

TEST(Solver, PivotsWhereEntriesGrowAroundALoop) {
    for (const std::size_t n : {2, 3, 7, 30, 101, 700}) {
        Random random(n);
        EXPECT_TRUE(expect_solved(random.ring(n, 0), 1e-9)) << n;
        EXPECT_TRUE(expect_solved(random.ring(n, n), 1e-9)) << n;
        EXPECT_TRUE(expect_solved(random.ring(n, 20 * n), 1e-9)) << n;
    }
}

TEST(Solver, ReturnsToThePlanAfterPivoting) {
    const Matrix jacobian({{{0, 1}, {1, 2}}, {{0, 3}, {1, 1}}});
    Solver solver{Plan(jacobian.pattern)};
    for (const double shift : {1.0, 10.0, 1.0}) {
        ASSERT_TRUE(solver.factor(jacobian.values, shift));
        EXPECT_EQ(solver.pivoted(), shift == 1);
        EXPECT_LT(forward_error(jacobian, shift, {1, 2}, solve(solver, {1, 2})), 1e-15);
    }
}

TEST(Solver, RefusesSingularMatrices) {
    for (const std::size_t n : {2, 200}) {
        Rows rows(n);
        rows[0] = {{0, 0}, {1, 1}};
        rows[1] = {{0, 1}, {1, 0}};
        const Matrix jacobian(rows);
        EXPECT_FALSE(Solver(Plan(jacobian.pattern)).factor(jacobian.values, 1));
        EXPECT_FALSE(Solver(Plan(jacobian.pattern)).factor(Numbers(n + 2), 0));
    }
}

TEST(Solver, RefusesEntriesThatAreNotFinite) {
    const Matrix jacobian = Random(3).network(8, 12);
    Solver solver{Plan(jacobian.pattern)};
    for (const double bad : {std::nan(""), std::numeric_limits<double>::infinity()}) {
        for (std::size_t e = 0; e < jacobian.values.size(); ++e) {
            Numbers values = jacobian.values;
            values[e] = bad;
            EXPECT_FALSE(solver.factor(values, 1));
        }
        EXPECT_FALSE(solver.factor(jacobian.values, bad));
    }
}

TEST(Solver, UnitsChangeNeitherTheVerdictNorTheAccuracy) {
    for (unsigned seed = 0; seed < 120; ++seed) {
        Random random(seed);
        const std::size_t n = 2 + random.below(seed % 4 < 2 ? 10 : 200);
        const bool safe = seed % 2 == 0;
        const Matrix plain = safe ? random.network(n, 3 * n) : random.ring(n, random.below(3 * n));
        const Numbers units = random.units(n);
        const Matrix scaled = plain.in_units(units);
        Numbers b = random.numbers(n);
        std::transform(b.begin(), b.end(), units.begin(), b.begin(), std::multiplies<>());

        Solver solver{Plan(plain.pattern)};
        ASSERT_TRUE(solver.factor(scaled.values, 1e-7));
        EXPECT_EQ(solver.pivoted(), !safe) << seed;
        EXPECT_LT(backward_error(scaled, 1e-7, b, solve(solver, b)), 1e-13) << seed;
    }
}

TEST(Solver, ConservationLawsAtHugeStepsNeedNoPivoting) {
    for (double t = 1e3; t <= 1e11; t *= 10) {
        const double y2 = 8.3e-3 / t; // Robertson's kinetics, late in the run.
        const Matrix robertson({{{0, -0.04}, {1, 1e4}, {2, 1e4 * y2}},
                                {{0, 0.04}, {1, -1e4 - 6e7 * y2}, {2, -1e4 * y2}},
                                {{1, 6e7 * y2}}});
        EXPECT_FALSE(expect_solved(robertson, 1 / t)) << t;
        EXPECT_FALSE(expect_solved(Random(4).network(30, 200), 1 / t)) << t;
    }
}

} // namespace
} // namespace odewire::linear::testing
