// Random graphs, and the check of machine code against the interpreter.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "codegen/kernel.hpp"

namespace odewire::codegen {

using graph::Bank;
using graph::Graph;
using graph::Id;
using graph::Op;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline const std::vector<double> special_values{
    0.0,    -0.0,    1.0,   -1.0,   0.5,        2.0,       -2.5,         3.0,
    1e-9,   5e-324,  1e300, -1e300, infinity,   -infinity, not_a_number, 709.7,
    -740.0, 1.7e308, 1e16,  1e-310, 123456.789, -7.0,      0.999999};

inline const std::vector<Op> arithmetic{Op::neg, Op::add, Op::sub, Op::mul, Op::fma, Op::fma};
inline const std::vector<Op> exact_ops{
    Op::neg,    Op::abs, Op::sign,   Op::floor,      Op::ceil,   Op::sqrt,
    Op::add,    Op::sub, Op::mul,    Op::div,        Op::min,    Op::max,
    Op::less,   Op::fma, Op::select, Op::less_equal, Op::equal,  Op::not_equal,
    Op::select, Op::mod, Op::gamma,  Op::sinh,       Op::search, Op::lookup};

inline bool identical(double a, double b) {
    return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

/// Runs with every bank that is read pointing at `values`, and gives the roots' values.
inline std::vector<double> run(const Graph& graph, const std::vector<Id>& roots, Target target,
                               std::vector<double> values) {
    std::vector<double> results(roots.size() * target.lanes, 12345);
    const Kernel kernel(graph, stores_to(Bank::result, roots), target);
    Scratch scratch;
    kernel({values.data(), values.data(), values.data(), values.data(), results.data()}, scratch);
    return results;
}

inline void expect_as_interpreted(const Graph& graph, const std::vector<Id>& roots, Target target,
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

} // namespace odewire::codegen
