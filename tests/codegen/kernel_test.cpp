#include "codegen/kernel.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <fstream>
#include <numeric>

#include "codegen/support.hpp"

namespace odewire::codegen {
namespace {

std::vector<Op> maths_ops() {
    std::vector<Op> ops{Op::mod, Op::pow, Op::atan2};
    for (auto op = static_cast<int>(Op::sin); op <= static_cast<int>(Op::digamma); ++op) {
        ops.push_back(static_cast<Op>(op));
    }
    return ops;
}

std::vector<Target> machine_targets() {
    std::vector<Target> targets;
    for (std::size_t lanes = 1; lanes <= widest_lanes(); lanes *= 2) {
        targets.push_back({.lanes = lanes});
        if (widest_lanes() == 8 && lanes < 8) {
            targets.push_back({.lanes = lanes, .baseline = true});
        }
    }
    return targets;
}

TEST(Kernel, ComputesAKnownValueInEachLane) {
    Graph graph;
    const Id root = graph.fma(graph.state(0), graph.constant(3), graph.neg(graph.input(1)));
    auto targets = machine_targets();
    targets.push_back({.lanes = 4, .interpret = true});
    for (const Target target : targets) {
        std::vector<double> values(2 * target.lanes);
        std::iota(values.begin(), values.end(), 1);
        const auto results = run(graph, {root}, target, values);
        for (std::size_t lane = 0; lane < target.lanes; ++lane) {
            EXPECT_EQ(results[lane], 3.0 * (lane + 1) - (target.lanes + lane + 1.0));
        }
    }
}

TEST(Kernel, EqualsTheInterpreterOnRandomGraphs) {
    for (unsigned seed = 0; seed < 90; ++seed) {
        SCOPED_TRACE(seed);
        RandomGraph sample(seed, seed % 2 == 0 ? arithmetic : exact_ops, 10 + 7 * seed,
                           std::array{3, 20, 200}[seed % 3]);
        for (const Target target : machine_targets()) {
            expect_as_interpreted(sample.graph, sample.roots, target,
                                  sample.values(target.lanes, seed % 5 == 0));
        }
    }
}

TEST(Kernel, FunctionsEqualTheInterpreter) {
    auto ops = maths_ops();
    for (int i = 0; i < 10; ++i) {
        ops.insert(ops.end(), arithmetic.begin(), arithmetic.end());
    }
    for (unsigned seed = 0; seed < 40; ++seed) {
        SCOPED_TRACE(seed);
        RandomGraph sample(seed, ops, 300, 5 + 3 * seed);
        for (const Target target : machine_targets()) {
            expect_as_interpreted(sample.graph, sample.roots, target,
                                  sample.values(target.lanes, seed % 4 == 0));
        }
    }
}

/// One root for each operation on each pair of special values, which lanes meet in other orders.
struct SpecialPairs {
    explicit SpecialPairs(const std::vector<Op>& ops) {
        const Id series = graph.add_series({-1, 0, 2});
        for (const Op op : ops) {
            const int arity = graph::arity(op);
            for (std::size_t i = 0; i < special_values.size(); ++i) {
                for (std::size_t j = 0; j < (arity > 1 ? special_values.size() : 1); ++j) {
                    roots.push_back(graph.make(op, graph.state(i),
                                               arity > 1 ? graph.input(j) : series,
                                               arity > 2 ? graph.neg(graph.state(j / 2)) : 0));
                }
            }
        }
    }

    static std::vector<double> values(std::size_t lanes) {
        std::vector<double> result(special_values.size() * lanes);
        for (std::size_t i = 0; i < result.size(); ++i) {
            result[i] = special_values[(i / lanes + 3 * (i % lanes)) % special_values.size()];
        }
        return result;
    }

    Graph graph;
    std::vector<Id> roots;
};

TEST(Kernel, EqualsTheInterpreterOnSpecialValues) {
    SpecialPairs pairs(exact_ops);
    for (const Id root : std::vector(pairs.roots)) {
        if (const graph::Node test = pairs.graph[root]; graph::is_comparison(test.op)) {
            pairs.roots.push_back(pairs.graph.select(root, test.a, test.b));
            pairs.roots.push_back(pairs.graph.select(root, test.b, test.a));
        }
    }
    for (const Target target : machine_targets()) {
        expect_as_interpreted(pairs.graph, pairs.roots, target, pairs.values(target.lanes));
    }
}

TEST(Kernel, FunctionsEqualTheInterpreterOnSpecialValues) {
    for (const Op op : maths_ops()) {
        const SpecialPairs pairs({op});
        for (const Target target : machine_targets()) {
            expect_as_interpreted(pairs.graph, pairs.roots, target, pairs.values(target.lanes));
        }
    }
}

TEST(Kernel, ALaneIgnoresItsNeighboursAndItsPosition) {
    Graph graph;
    std::vector<Id> roots;
    std::vector<double> own;
    for (const Op op : maths_ops()) {
        for (std::size_t i = 0; i < 30; ++i) {
            own.push_back(0.37 + 0.47 * i);
            const Id x = graph.state(own.size() - 1);
            roots.push_back(graph.make(op, x, graph::arity(op) > 1 ? graph.state(1) : 0));
        }
    }
    const std::size_t lanes = widest_lanes();
    const auto among = [&](double neighbour, std::size_t lane) {
        std::vector<double> values(own.size() * lanes, neighbour);
        for (std::size_t i = 0; i < own.size(); ++i) {
            values[i * lanes + lane] = own[i];
        }
        return run(graph, roots, {.lanes = lanes}, values);
    };
    const auto calm = among(0.1, 0);
    for (const double neighbour : {1e5, 1e200, not_a_number}) {
        const auto rough = among(neighbour, lanes - 1);
        for (std::size_t i = 0; i < roots.size(); ++i) {
            ASSERT_TRUE(identical(calm[i * lanes], rough[i * lanes + lanes - 1])) << i;
        }
    }
}

TEST(Kernel, ReachesFarSlotsAndSurvivesDeepChains) {
    // Each product is needed at both ends of one long chain, so thousands are spilled at once.
    constexpr std::size_t count = 5000;
    Graph graph;
    std::vector<Id> products;
    Id sum = graph.state(70'000);
    for (std::size_t i = 0; i < count; ++i) {
        products.push_back(graph.mul(graph.state(i), graph.constant(1.5 + i)));
        sum = graph.add(sum, products.back());
    }
    std::vector<Id> roots;
    roots.reserve(products.size());
    for (const Id product : products) {
        roots.push_back(sum = graph.sub(sum, product));
    }
    for (const std::size_t lanes : {std::size_t{1}, widest_lanes()}) {
        std::vector<double> values(70'001 * lanes);
        std::iota(values.begin(), values.end(), 0.1);
        expect_as_interpreted(graph, roots, {.lanes = lanes}, values);
    }
}

TEST(Kernel, StoresToSeveralBanksAndNowhereElse) {
    Graph graph;
    const Id square = graph.mul(graph.time(), graph.time());
    const std::vector<Store> stores{
        {Bank::state, 1, square}, {Bank::work, 0, square}, {Bank::work, 2, graph.constant(7)}};
    double time = 3;
    std::vector<double> state(3, -1);
    std::vector<double> work(4, -1);
    Scratch scratch;
    Kernel(graph, stores)({.time = &time, .state = state.data(), .work = work.data()}, scratch);
    Kernel()({}, scratch);
    EXPECT_EQ(state, (std::vector<double>{-1, 9, -1}));
    EXPECT_EQ(work, (std::vector<double>{9, -1, 7, -1}));
}

TEST(Kernel, TakesRoughLogarithmsAndPowers) {
    Graph graph;
    const Id logarithm = graph.make(Op::rough_log2, graph.state(0));
    const std::vector roots{logarithm, graph.make(Op::rough_exp2, logarithm)};
    for (const Target target : machine_targets()) {
        for (const double x : {1e-300, 0.3, 1.0, 1.44, 1024.0, 7e222}) {
            const std::vector values(target.lanes, x);
            expect_as_interpreted(graph, roots, target, values);
            const std::vector<double> results = run(graph, roots, target, values);
            EXPECT_NEAR(results.front(), std::log2(x), 0.09);
            EXPECT_NEAR(results.back() / x, 1, 1e-12);
        }
    }
}

TEST(Kernel, OutlivesItsGraph) {
    Kernel kernel;
    {
        Graph graph;
        const Id root = graph.make(Op::lookup, graph.time(), graph.add_series({4, 5, 6}));
        kernel = Kernel(graph, stores_to(Bank::result, std::vector{root}));
    }
    double time = 2;
    double result = 0;
    Scratch scratch;
    kernel({.time = &time, .result = &result}, scratch);
    EXPECT_EQ(result, 6);
}

TEST(Kernel, LetsAnExternalThrow) {
    Graph graph;
    const Id external = graph.add_external(
        {.name = "f", .arguments = 1, .evaluate = [](auto, auto) { throw std::range_error(""); }});
    const auto roots = graph.call(external, std::vector{graph.time()});
    EXPECT_EQ(Kernel(graph, stores_to(Bank::result, roots)).backend(), "interpreter");
    EXPECT_THROW(run(graph, roots, {}, {1}), std::range_error);
}

TEST(Kernel, EmitsCompactCodeOnPagesThatAreNotWritable) {
    if (widest_lanes() == 1) {
        GTEST_SKIP() << "No emitter fits this processor.";
    }
    Graph graph;
    Id sum = graph.time();
    for (std::size_t i = 0; i < 1000; ++i) {
        sum = graph.fma(graph.neg(sum), graph.time(), graph.state(i));
    }
    const Kernel kernel(graph, stores_to(Bank::result, std::vector{sum}));
    EXPECT_NE(kernel.backend(), "interpreter");
    EXPECT_LT(kernel.code_size(), 10'000); // One instruction each, or with its load two of Arm's.

    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        EXPECT_EQ(line.find(" rwx"), std::string::npos) << line;
    }
}

} // namespace
} // namespace odewire::codegen
