#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>

#include "codegen/listing.hpp"
#include "codegen/support.hpp"

namespace odewire::codegen {
namespace {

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

} // namespace
} // namespace odewire::codegen
