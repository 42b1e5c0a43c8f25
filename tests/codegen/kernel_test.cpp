#include "codegen/kernel.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>
#include <map>
#include <numeric>
#include <random>

#include "codegen/listing.hpp"

namespace odewire::codegen {
namespace {

using graph::Bank;
using graph::Graph;
using graph::Id;
using graph::Op;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
const std::vector<double> special_values{
    0.0,    -0.0,    1.0,   -1.0,   0.5,        2.0,       -2.5,         3.0,
    1e-9,   5e-324,  1e300, -1e300, infinity,   -infinity, not_a_number, 709.7,
    -740.0, 1.7e308, 1e16,  1e-310, 123456.789, -7.0,      0.999999};

const std::vector<Op> arithmetic{Op::neg, Op::add, Op::sub, Op::mul, Op::fma, Op::fma};
const std::vector<Op> exact_ops{Op::neg,        Op::abs,   Op::sign,      Op::floor,  Op::ceil,
                                Op::sqrt,       Op::add,   Op::sub,       Op::mul,    Op::div,
                                Op::min,        Op::max,   Op::less,      Op::fma,    Op::select,
                                Op::less_equal, Op::equal, Op::not_equal, Op::select, Op::mod,
                                Op::gamma,      Op::sinh,  Op::search,    Op::lookup};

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

bool identical(double a, double b) {
    return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

/// Runs with every bank that is read pointing at `values`, and gives the roots' values.
std::vector<double> run(const Graph& graph, const std::vector<Id>& roots, Target target,
                        std::vector<double> values) {
    std::vector<double> results(roots.size() * target.lanes, 12345);
    const Kernel kernel(graph, stores_to(Bank::result, roots), target);
    Scratch scratch;
    kernel({values.data(), values.data(), values.data(), values.data(), results.data()}, scratch);
    return results;
}

void expect_as_interpreted(const Graph& graph, const std::vector<Id>& roots, Target target,
                           const std::vector<double>& values) {
    const auto expected = run(graph, roots, {.lanes = target.lanes, .interpret = true}, values);
    const auto got = run(graph, roots, target, values);
    for (std::size_t i = 0; i < got.size(); ++i) {
        ASSERT_TRUE(identical(expected[i], got[i]))
            << expected[i] << " became " << got[i] << " in result " << i << " of "
            << graph::spelling(graph[roots[i / target.lanes]].op) << ", lanes " << target.lanes
            << (target.baseline ? ", baseline" : "");
    }
}

struct RandomGraph {
    static constexpr std::size_t symbols = 40;

    /// Operands come from the last `reach` nodes, which sets the pressure on registers.
    RandomGraph(unsigned seed, const std::vector<Op>& ops, std::size_t size, std::size_t reach)
        : random(seed) {
        const Id series = graph.add_series({-2, -1, 0, 0.5, 3});
        std::vector<Id> nodes{leaf()};
        const auto operand = [&] {
            return random() % 4 == 0
                       ? leaf()
                       : nodes[nodes.size() - 1 - random() % std::min(reach, nodes.size())];
        };
        while (nodes.size() < size) {
            const Op op = ops[random() % ops.size()];
            const Id a = operand();
            const Id b = graph::arity(op) > 1 ? operand() : series;
            const Id c = graph::arity(op) > 2 ? operand() : 0;
            nodes.push_back(graph.make(op, a, b, c));
            if (random() % 6 == 0) {
                roots.push_back(operand());
            }
        }
        roots.push_back(nodes.back());
        std::shuffle(roots.begin(), roots.end(), random);
    }

    Id leaf() {
        return random() % 4 == 0
                   ? graph.constant(number(false))
                   : graph.symbol(static_cast<Bank>(random() % 4), random() % symbols);
    }

    double number(bool special) {
        return special && random() % 4 == 0 ? special_values[random() % special_values.size()]
                                            : std::uniform_real_distribution(-1.0, 1.0)(random);
    }

    std::vector<double> values(std::size_t lanes, bool special) {
        std::vector<double> result(symbols * lanes);
        for (double& value : result) {
            value = number(special);
        }
        return result;
    }

    std::mt19937 random;
    Graph graph;
    std::vector<Id> roots;
};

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

/// Copies of a random expression over their own symbols. Now and then one reads from another copy,
/// or strays from the pattern.
struct Replicas {
    static constexpr std::size_t own = 4;

    Replicas(unsigned seed, const std::vector<Op>& ops, std::size_t copies, std::size_t size) {
        std::mt19937 random(seed);
        const Id series = graph.add_series({-2, -1, 0, 0.5, 3});
        std::vector<std::vector<Id>> rows(own + 3, std::vector<Id>(copies));
        for (std::size_t i = 0; i < copies; ++i) {
            for (std::size_t k = 0; k < own; ++k) {
                rows[k][i] = graph.state(seed % 3 == 0 ? i * own + k : k * copies + i);
            }
            rows[own][i] = graph.input(1);
            rows[own + 1][i] = graph.constant(0.75);
            rows[own + 2][i] = graph.constant(0.1 + 0.3 * i);
        }
        while (rows.size() < size) {
            const Op op = ops[random() % ops.size()];
            std::array<std::vector<Id>, 3> operands;
            for (auto& operand : operands) {
                operand = rows[random() % 2 == 0 ? rows.size() - 1 : random() % rows.size()];
                if (random() % 12 == 0) {
                    std::rotate(operand.begin(), operand.begin() + random() % copies,
                                operand.end());
                } else if (random() % 12 == 0) {
                    std::shuffle(operand.begin(), operand.end(), random);
                }
            }
            std::vector<Id>& row = rows.emplace_back();
            for (std::size_t i = 0; i < copies; ++i) {
                const bool strays = i > 0 && random() % 100 == 0;
                row.push_back(graph.make(op, strays ? row.back() : operands[0][i],
                                         graph::arity(op) > 1 ? operands[1][i] : series,
                                         graph::arity(op) > 2 ? operands[2][i] : 0));
            }
            if (random() % 8 == 0 || rows.size() == size) {
                roots.insert(roots.end(), row.begin(), row.end());
            }
        }
    }

    Graph graph;
    std::vector<Id> roots;
};

TEST(Packing, ChangesNoBit) {
    std::vector<Op> ops = exact_ops;
    for (int i = 0; i < 2; ++i) {
        ops.insert(ops.end(), arithmetic.begin(), arithmetic.end());
        ops.insert(ops.end(), {Op::exp, Op::log, Op::sin, Op::cos, Op::tanh, Op::exprel, Op::pow});
    }
    for (unsigned seed = 0; seed < 120; ++seed) {
        SCOPED_TRACE(seed);
        const std::size_t copies = 2 + seed % 29;
        const Replicas sample(seed, seed % 4 == 1 ? arithmetic : ops, copies, 12 + seed % 70);
        const auto values = RandomGraph(seed, arithmetic, 1, 1).values(4, seed % 5 == 0);
        for (const bool baseline : {false, true}) {
            expect_as_interpreted(sample.graph, sample.roots, {.baseline = baseline}, values);
        }
    }
}

/// How many instructions of each code are emitted, when vectors hold eight values.
std::map<Code, int> emitted(const Graph& graph, const std::vector<Id>& roots) {
    Listing listing = lower(graph::Tape(graph, roots), stores_to(Bank::result, roots), 1);
    pack(listing, 8);
    expand_formulas(listing);
    std::map<Code, int> counts;
    for (const Ref ref : schedule(listing, 16)) {
        ++counts[listing.instructions[ref].code];
    }
    return counts;
}

TEST(Packing, RunsAMeshAsVectorsWithNothingToMove) {
    Graph graph;
    std::vector<Id> rates;
    for (std::size_t i = 1; i <= 80; ++i) {
        const Id sides = graph.add(graph.state(i - 1), graph.state(i + 1));
        rates.push_back(graph.mul(graph.input(0), graph.sub(sides, graph.state(i))));
    }
    const std::map<Code, int> expected{
        {Code::store, 10}, {Code::spread, 1}, {Code::add, 10}, {Code::sub, 10}, {Code::mul, 10}};
    EXPECT_EQ(emitted(graph, rates), expected);
}

TEST(Packing, JoinsComponentsWhoseVariablesAlternate) {
    Graph graph;
    std::vector<Id> rates;
    for (std::size_t i = 0; i < 64; i += 2) {
        const Id gate = graph.make(Op::exp, graph.state(i));
        rates.push_back(graph.div(graph.state(i + 1), gate));
        rates.push_back(graph.sub(gate, graph.state(i)));
    }
    auto counts = emitted(graph, rates);
    EXPECT_EQ(counts[Code::div], 4);
    EXPECT_EQ(counts[Code::floor], 4); // One in each exp.
    EXPECT_EQ(counts[Code::call1], 0);
}

TEST(Packing, JoinsTheRootsAndQuotientsOfOneSum) {
    Graph graph;
    Id sum = graph.time();
    for (std::size_t i = 0; i < 21; ++i) {
        sum = graph.add(sum, graph.div(graph.input(0), graph.make(Op::sqrt, graph.state(3 * i))));
    }
    auto counts = emitted(graph, {sum});
    EXPECT_EQ(counts[Code::sqrt], 3);
    EXPECT_EQ(counts[Code::div], 3);
}

TEST(Packing, TakesAConstantMatrixByColumns) {
    Graph graph;
    std::vector<Id> rows(16, graph.time());
    for (std::size_t j = 0; j < 16; ++j) {
        for (std::size_t i = 0; i < rows.size(); ++i) {
            rows[i] =
                graph.add(rows[i], graph.mul(graph.constant(2 + i + 0.01 * j), graph.state(j)));
        }
    }
    const std::map<Code, int> expected{
        {Code::store, 2}, {Code::spread, 17}, {Code::add, 32}, {Code::mul, 32}};
    EXPECT_EQ(emitted(graph, rows), expected);
}

TEST(Packing, ShufflesWhatOtherPacksHold) {
    Graph graph;
    const auto root = [&](std::size_t i) { return graph.make(Op::sqrt, graph.state(i % 32)); };
    std::vector<Id> rises;
    for (std::size_t i = 0; i < 32; ++i) {
        rises.push_back(graph.sub(root(i), root(i + 1)));
    }
    const std::map<Code, int> expected{
        {Code::store, 4}, {Code::sqrt, 4}, {Code::sub, 4}, {Code::shuffle, 4}};
    EXPECT_EQ(emitted(graph, rises), expected);
}

TEST(Packing, JoinsTheTermsOfALeastValue) {
    Graph graph;
    Id least = graph.time();
    for (std::size_t i = 0; i < 32; ++i) {
        Id term = graph.state(i);
        for (std::size_t k = 0; k < 20; ++k) {
            term = graph.mul(term, graph.input(k));
        }
        least = graph.select(graph.make(Op::less, term, least), term, least);
    }
    EXPECT_EQ(emitted(graph, {least})[Code::mul], 4 * 20);
}

TEST(Packing, JoinsFractionalPowersAndCallsForThoseThatMayBeWhole) {
    Graph graph;
    std::vector<Id> roots;
    for (std::size_t i = 0; i < 16; ++i) {
        const Id exponent = i < 8 ? graph.constant(0.7) : graph.input(0);
        roots.push_back(graph.make(Op::pow, graph.state(i), exponent));
    }
    auto counts = emitted(graph, roots);
    EXPECT_EQ(counts[Code::mend], 1);
    EXPECT_EQ(counts[Code::call2], 8);
}

TEST(Packing, LeavesAloneWhatWouldOnlyWaitForMoves) {
    Graph graph;
    Id x = graph.state(0);
    for (int i = 0; i < 20; ++i) {
        x = graph.sub(graph.div(graph.time(), x), graph.div(x, graph.input(0)));
    }
    EXPECT_EQ(emitted(graph, {x})[Code::join], 0);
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
