#include <limits>

#include <gtest/gtest.h>

#include "graph/tape.hpp"
#include "linear/systems.hpp"

namespace odewire::linear::testing {
namespace {

struct Recorded {
    Numbers x;
    bool trouble;
};

/// Every third entry goes in as a constant, for the graph to fold.
Recorded run_recorded(const Plan& plan, Numbers jacobian, double shift, Numbers b) {
    graph::Graph graph;
    std::vector<graph::Id> entries(jacobian.size());
    for (std::size_t e = 0; e < entries.size(); ++e) {
        entries[e] = e % 3 == 0 ? graph.constant(jacobian[e]) : graph.input(e);
    }
    std::vector<graph::Id> right_side(b.size());
    for (std::size_t i = 0; i < b.size(); ++i) {
        right_side[i] = graph.state(i);
    }
    const RecordedLu lu = plan.record_factor(graph, entries, graph.time());
    std::vector<graph::Id> roots = plan.record_solve(graph, lu, right_side);
    roots.push_back(lu.trouble);
    Numbers x = graph::evaluate(graph, roots, {&shift, b.data(), jacobian.data()});
    const bool trouble = x.back() != 0;
    x.pop_back();
    return {x, trouble};
}

TEST(Plan, RecordsTheSameBitsAndVerdictAsTheSolver) {
    for (unsigned seed = 0; seed < 150; ++seed) {
        Random random(seed);
        const std::size_t n = 1 + random.below(25);
        Matrix jacobian = random.network(n, random.below(seed % 2 == 0 ? 3 * n : n * n));
        for (double& value : jacobian.values) {
            value = random.below(4) == 0 ? static_cast<double>(random.below(3)) - 1 : value;
        }
        const Plan plan(jacobian.pattern);
        ASSERT_TRUE(plan.recordable());
        const Numbers b = random.numbers(n);
        Solver solver(plan);
        const bool planned = solver.factor(jacobian.values, 1) && !solver.pivoted();
        const Recorded recorded = run_recorded(plan, jacobian.values, 1, b);
        ASSERT_EQ(recorded.trouble, !planned) << seed;
        if (planned) {
            EXPECT_EQ(recorded.x, solve(solver, b)) << seed;
        }
    }
}

TEST(Plan, RecordsTheSameBitsWithABorder) {
    Random random(4);
    const Matrix jacobian = with_two_sums(random.network(30, 20), 100);
    const Plan plan(jacobian.pattern, 2);
    ASSERT_TRUE(plan.recordable());
    const Numbers b = random.numbers(30);
    const Recorded recorded = run_recorded(plan, jacobian.values, 1, b);
    EXPECT_FALSE(recorded.trouble);
    Solver solver(plan);
    for (int k = 0; k < 5000; ++k) { // Enough for it to compile.
        ASSERT_TRUE(solver.factor(jacobian.values, 1));
        ASSERT_EQ(recorded.x, solve(solver, b));
    }
}

TEST(Plan, LongUseChangesNoBit) {
    const Matrix jacobian = Random(8).network(20, 70);
    const Numbers b = Random(9).numbers(20);
    Solver solver{Plan(jacobian.pattern)};
    ASSERT_TRUE(solver.factor(jacobian.values, 3));
    const Numbers first = solve(solver, b);
    for (int use = 0; use < 5000; ++use) {
        ASSERT_TRUE(solver.factor(jacobian.values, 3));
        ASSERT_EQ(solve(solver, b), first);
    }
    EXPECT_FALSE(solver.factor(Numbers(jacobian.values.size()), 0));
}

TEST(Plan, RecordsTroubleForAnyEntryThatIsNotFinite) {
    const Matrix jacobian = Random(5).network(10, 18);
    const Plan plan(jacobian.pattern);
    for (const double bad : {std::nan(""), std::numeric_limits<double>::infinity()}) {
        for (std::size_t e = 0; e < jacobian.values.size(); ++e) {
            Numbers values = jacobian.values;
            values[e] = bad;
            EXPECT_TRUE(run_recorded(plan, values, 1, Numbers(10, 1)).trouble) << e;
        }
    }
}

TEST(Plan, AHubAddsNoFill) {
    for (const std::size_t n : {50, 2000, 30000}) {
        Rows rows(n);
        for (std::size_t i = 1; i < n; ++i) {
            rows[0][i] = rows[i][0] = 1;
        }
        EXPECT_LE(Plan(Matrix(rows).pattern).solve_cost(), 3.01 * n);
    }
}

TEST(Plan, AShuffledTriangleAddsNoFill) {
    Random random(6);
    for (const std::size_t n : {101, 1009, 20011}) {
        Rows rows(n);
        for (std::size_t k = 0; k < 5 * n; ++k) {
            const std::size_t i = random.below(n);
            rows[i * 400 % n][random.below(i + 1) * 400 % n] = 1;
        }
        const Matrix jacobian(rows);
        EXPECT_LE(Plan(jacobian.pattern).solve_cost(), jacobian.values.size());
    }
}

TEST(Plan, AMeshCostsFarLessThanItsBand) {
    const Plan plan(Random(7).grid(80, 80).pattern);
    EXPECT_FALSE(plan.recordable());
    EXPECT_LT(plan.factor_cost(), std::pow(80, 4) / 5);
}

} // namespace
} // namespace odewire::linear::testing
