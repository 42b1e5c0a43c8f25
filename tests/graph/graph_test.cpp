#include "graph/graph.hpp"

#include <cmath>
#include <random>

#include <gtest/gtest.h>

#include "graph/derive.hpp"
#include "graph/interval.hpp"
#include "graph/rewrite.hpp"

namespace odewire::graph {
namespace {

constexpr std::size_t variables = 4;
using State = std::array<double, variables>;

std::vector<double> values_at(const Graph& graph, std::span<const Id> roots, State y) {
    return evaluate(graph, roots, {.state = y.data()});
}

/// Expressions that share their parts and use every operation.
std::vector<Id> random_roots(Graph& graph, std::mt19937& random) {
    std::vector<Id> pool{graph.constant(2), graph.constant(0.3), graph.constant(-1.5)};
    for (std::size_t i = 0; i < variables; ++i) {
        pool.push_back(graph.state(i));
    }
    const auto pick = [&] { return pool[random() % pool.size()]; };
    while (pool.size() < 22) {
        const auto op = static_cast<Op>(2 + random() % (static_cast<unsigned>(Op::select) - 1));
        if ((op <= Op::digamma || op > Op::result) && op != Op::pair && op != Op::past) {
            const std::array operands{pick(), pick(), pick()};
            const Id made = graph.make(op, operands[0], arity(op) > 1 ? operands[1] : 0,
                                       arity(op) > 2 ? operands[2] : 0);
            pool.push_back(random() % 2 == 0 ? made : graph.mul(made, pick()));
        }
    }
    return {pool.end() - variables, pool.end()};
}

State random_state(std::mt19937& random) {
    State y;
    for (double& value : y) {
        value = std::uniform_real_distribution(-1.0, 2.0)(random);
    }
    return y;
}

TEST(Graph, SharesEqualExpressions) {
    Graph graph;
    const Id x = graph.state(0);
    const Id y = graph.state(1);
    EXPECT_EQ(graph.mul(x, y), graph.mul(y, x));
    EXPECT_NE(graph.sub(x, y), graph.sub(y, x));
    EXPECT_EQ(graph.add(graph.mul(x, graph.constant(1)), graph.constant(0)), x);
    EXPECT_TRUE(graph.is_constant(graph.div(graph.constant(1), graph.constant(2)), 0.5));
}

TEST(Graph, KeepsWhatIsUndefinedUndefined) {
    Graph graph;
    const Id root = graph.make(Op::sqrt, graph.state(0));
    const Id zero = graph.constant(0);
    const std::array roots{graph.mul(zero, root), graph.sub(root, root), graph.div(root, root),
                           graph.make(Op::max, zero, root), graph.make(Op::min, root, zero)};
    for (const double value : values_at(graph, roots, {-1})) {
        EXPECT_TRUE(std::isnan(value));
    }
}

TEST(Derivatives, MatchDifferencesOnRandomGraphs) {
    std::mt19937 random(1);
    int compared = 0;
    for (int trial = 0; trial < 1500; ++trial) {
        Graph graph;
        const std::vector<Id> roots = random_roots(graph, random);
        const Jacobian exact = jacobian(graph, roots);
        const State y = random_state(random);
        const std::vector<double> entries = values_at(graph, exact.entries, y);
        const std::vector<double> at_y = values_at(graph, roots, y);
        for (std::size_t j = 0; j < variables; ++j) {
            const auto moved = [&](double delta) {
                State other = y;
                other[j] += delta;
                return values_at(graph, roots, other);
            };
            const std::vector<double> above = moved(1e-6);
            const std::vector<double> below = moved(-1e-6);
            const auto forward = values_at(graph, derive(graph, roots, graph.state(j)), y);
            for (std::size_t i = 0; i < variables; ++i) {
                const double slope = (above[i] - below[i]) / 2e-6;
                const double bend = std::abs(above[i] - 2 * at_y[i] + below[i]);
                const double size = std::abs(at_y[i]);
                double entry = 0;
                for (auto k = exact.pattern.row_start[i]; k < exact.pattern.row_start[i + 1]; ++k) {
                    entry += exact.pattern.columns[k] == j ? entries[k] : 0;
                }
                // Differences mean nothing at a jump or pole, nor derivatives at a root of zero.
                if (bend <= 1e-9 * std::min(size, 1.0) && size < 1e3 &&
                    std::isfinite(entry + forward[i])) {
                    ASSERT_NEAR(entry, slope, 1e-5 * (1 + std::abs(slope))) << trial;
                    ASSERT_NEAR(forward[i], slope, 1e-5 * (1 + std::abs(slope))) << trial;
                    compared += slope != 0 ? 1 : 0;
                }
            }
        }
    }
    EXPECT_GT(compared, 3000);
}

TEST(Derivatives, IgnoreTheBranchNotTaken) {
    Graph graph;
    const Id x = graph.state(0);
    const Id positive = graph.make(Op::less, graph.constant(0), x);
    const std::array root{graph.select(positive, graph.make(Op::sqrt, x), graph.mul(x, x))};
    EXPECT_EQ(values_at(graph, jacobian(graph, root).entries, {-3})[0], -6);
    EXPECT_EQ(values_at(graph, derive(graph, root, x), {-3})[0], -6);
}

TEST(Derivatives, OfALongSumCostItsLength) {
    constexpr std::size_t terms = 100'000;
    Graph graph;
    std::vector<Id> roots(terms, graph.constant(0));
    for (std::size_t i = 0; i < terms; ++i) {
        roots[0] = graph.add(roots[0], graph.mul(graph.state(i), graph.state(i)));
    }
    EXPECT_EQ(jacobian(graph, roots).pattern.entries(), 2 * terms - 1);
    EXPECT_LT(graph.size(), 5 * terms);
}

TEST(Derivatives, OfAnExternalComeFromDifferences) {
    Graph graph;
    const Id external = graph.add_external({"f", 2, 2, [](auto in, auto out) {
                                                out[0] = in[0] * in[1];
                                                out[1] = 1 + std::sin(in[1]);
                                            }});
    const auto roots = graph.call(external, std::array{graph.state(0), graph.state(1)});
    const auto entries = values_at(graph, jacobian(graph, roots).entries, {3, 1e-13});
    EXPECT_NEAR(entries[0], 1e-13, 1e-19);
    EXPECT_NEAR(entries[1], 3, 1e-6);
    EXPECT_EQ(entries[2], 0);
}

TEST(Intervals, HoldEverySampleOnRandomGraphs) {
    std::mt19937 random(2);
    std::uniform_real_distribution<double> unit;
    int held = 0;
    for (int trial = 0; trial < 1500; ++trial) {
        Graph graph;
        const Tape tape(graph, random_roots(graph, random));
        const State low = random_state(random);
        const double width = std::pow(10, 1 - 3 * unit(random));
        std::vector<Interval> bounds;
        bound(
            tape,
            [&](const Node& leaf) {
                return Interval{low[leaf.index()], low[leaf.index()] + width};
            },
            bounds);
        for (int sample = 0; sample < 10; ++sample) {
            State y = low;
            for (double& value : y) {
                value += width * unit(random);
            }
            std::vector<double> values;
            tape.evaluate({.state = y.data()}, values);
            // What follows an undefined part is not promised.
            for (std::size_t i = 0; i < tape.nodes.size() && std::isfinite(values[i]);
                 ++i, ++held) {
                const double slack = 1e-9 * (1 + std::abs(values[i]));
                ASSERT_LE(bounds[i].low, values[i] + slack) << spelling(tape.nodes[i].op) << trial;
                ASSERT_GE(bounds[i].high, values[i] - slack) << spelling(tape.nodes[i].op) << trial;
            }
        }
    }
    EXPECT_GT(held, 50'000);
}

TEST(Definitions, ExpandALongChainAndNameACycle) {
    constexpr std::size_t links = 200'000;
    Graph graph;
    const auto name = [&](std::size_t i) { return graph.symbol(Bank::name, i); };
    Definitions chain(graph);
    for (std::size_t i = 0; i < links; ++i) {
        chain.define(name(i), graph.add(name(i + 1), graph.constant(1)));
    }
    chain.define(name(links), graph.state(0));
    EXPECT_EQ(values_at(graph, std::array{chain.expand(name(0))}, {5})[0], links + 5);

    Definitions ring(graph);
    ring.define(name(0), graph.neg(name(1)));
    ring.define(name(1), graph.mul(name(2), name(2)));
    ring.define(name(2), name(1));
    try {
        ring.expand(name(0));
        FAIL();
    } catch (const Definitions::Cycle& cycle) {
        EXPECT_EQ(cycle.symbols, (std::vector{name(1), name(2)}));
    }
}

TEST(Series, InterpolateWithinTheirKnotsAlone) {
    Graph graph;
    const Id knots = graph.add_series({0, 1, 3});
    const std::array root{graph.interpolate(knots, graph.add_series({5, 7, 3}), graph.state(0))};
    for (const auto& [x, y] : {std::pair{0.0, 5.0}, {0.5, 6.0}, {2.0, 5.0}, {3.0, 3.0}}) {
        EXPECT_EQ(values_at(graph, root, {x})[0], y);
    }
    EXPECT_TRUE(std::isnan(values_at(graph, root, {-0.1})[0]));
    EXPECT_TRUE(std::isnan(values_at(graph, root, {3.1})[0]));
}

} // namespace
} // namespace odewire::graph
