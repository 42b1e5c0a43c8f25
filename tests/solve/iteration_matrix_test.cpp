#include <cmath>
#include <numbers>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "odewire/model.hpp"
#include "solve/compiled/workspace.hpp"

namespace odewire::solve {
namespace {

using graph::Graph;
using graph::Op;

template <class Term> Id sum_over(Graph& g, std::size_t size, Term term) {
    Id sum = term(0);
    for (std::size_t j = 1; j < size; ++j) {
        sum = g.add(sum, term(j));
    }
    return sum;
}

/// Rates that read a mean, a variance about it, a weighted sum within a function, and a running
/// sum.
std::vector<Id> rates_with_sums(Graph& g, std::size_t size) {
    const auto share = [&](std::size_t i) {
        return g.constant(static_cast<double>(i) / static_cast<double>(size));
    };
    const Id mean = g.mul(share(1), sum_over(g, size, [&](auto j) { return g.state(j); }));
    const Id spread = sum_over(
        g, size, [&](auto j) { return g.mul(g.sub(g.state(j), mean), g.sub(g.state(j), mean)); });
    const Id field =
        g.make(Op::sin, sum_over(g, size, [&](auto j) { return g.mul(share(j), g.state(j)); }));
    std::vector<Id> rates;
    Id running = g.constant(0);
    for (std::size_t i = 0; i < size; ++i) {
        running = g.add(running, g.state(i));
        const Id pull = g.div(g.sub(mean, g.state(i)), spread);
        rates.push_back(g.sub(g.fma(share(i), field, pull), running));
    }
    return rates;
}

TEST(IterationMatrix, SharedSumsCostTheirLength) {
    for (const std::size_t size : {300, 3000}) {
        Workshop workshop;
        const Dynamics dynamics(workshop, rates_with_sums(workshop.graph, size), {});
        const auto n = static_cast<double>(size);
        EXPECT_LT(dynamics.stiff_start_cost(), 2e4 * n);
        EXPECT_LT(dynamics.linearisation().pattern.entries(), 50 * size);
        EXPECT_LT(dynamics.linearisation().plan.factor_cost(), 200 * n);
    }
}

TEST(IterationMatrix, ABorderSolvesAsThePlainJacobianWould) {
    constexpr std::size_t size = 60;
    constexpr double shift = 3;
    Workshop workshop;
    const Dynamics dynamics(workshop, rates_with_sums(workshop.graph, size), {});
    ASSERT_GT(dynamics.linearisation().pattern.size(), size);
    Workspace w(dynamics, {}, 1e-8);
    std::vector<double> b(size);
    for (std::size_t i = 0; i < size; ++i) {
        w.now.y[i] = std::sin(static_cast<double>(i));
        b[i] = std::cos(static_cast<double>(i * i));
    }
    std::vector<double> x(size);
    w.matrix.linearise(0, w.now.y);
    ASSERT_TRUE(w.matrix.factor(shift));
    w.matrix.solve(b.data(), x.data(), 1);

    const auto rates_along_x = [&](double distance) {
        std::vector<double> y(size);
        std::vector<double> rates(size);
        for (std::size_t i = 0; i < size; ++i) {
            y[i] = w.now.y[i] + distance * x[i];
        }
        w.rates(0, y.data(), rates.data());
        return rates;
    };
    const std::vector<double> ahead = rates_along_x(1e-5);
    const std::vector<double> behind = rates_along_x(-1e-5);
    for (std::size_t i = 0; i < size; ++i) {
        EXPECT_NEAR(shift * x[i] - (ahead[i] - behind[i]) / 2e-5, b[i], 1e-7);
    }
}

TEST(IterationMatrix, AMemoryCountsThePathThroughASum) {
    constexpr std::size_t size = 40;
    Workshop workshop;
    Graph& g = workshop.graph;
    const Id total = sum_over(g, size, [&](auto j) { return g.state(j); });
    std::vector<Id> rates;
    for (std::size_t i = 0; i < size; ++i) {
        rates.push_back(g.fma(g.constant(-3), total, g.neg(g.state(i))));
    }
    const Dynamics dynamics(workshop, rates, {});
    EXPECT_EQ(dynamics.linearisation().pattern.size(), size + 1);
    EXPECT_EQ(Workspace(dynamics, {}, 1e-8).memories(), std::vector(size, 0.25));
}

TEST(IterationMatrix, EachStiffMethodSolvesVariablesCoupledByTheirMean) {
    for (const int size : {20, 2000}) { // The smaller one's steps are fused.
        const Model model = Model::parse(fmt::format(R"(
            N = {}
            for i in 1..N
              x[i]' = 1e6*(sum(x[j] for j in 1..N)/N - x[i]) + cos(t); x[i](0) = 2*i/(N + 1)
            end)",
                                                     size));
        for (const Method method : {Method::automatic, Method::rodas5p, Method::bdf}) {
            const Result result = model.simulate({.at = {20}, .method = method});
            EXPECT_NEAR(result["x[7]"].back(), 1 + std::sin(20), 2e-6);
            EXPECT_LT(result.stats().steps, 1000U);
        }
    }
}

TEST(IterationMatrix, ASolveThatFailsGivesNoNumberUnlessItMustInsist) {
    constexpr std::size_t side = 24;
    constexpr std::size_t size = side * side * side;
    constexpr double shift = 0.7; // Among the eigenvalues, which fill -6 to 6.
    Workshop workshop;
    Graph& g = workshop.graph;
    std::vector<Id> rates(size, g.constant(0));
    for (std::size_t i = 0; i < size; ++i) {
        for (const std::size_t stride : {std::size_t{1}, side, side * side}) {
            const Id pair =
                g.add(g.state((i + stride) % size), g.state((i + size - stride) % size));
            rates[i] = g.add(rates[i], pair);
        }
    }
    const Dynamics dynamics(workshop, rates, {});
    ASSERT_TRUE(dynamics.linearisation().plan.iterates());
    Workspace w(dynamics, {}, 1e-8);
    std::vector<double> exact(size);
    std::vector<double> b(size);
    for (std::size_t i = 0; i < size; ++i) {
        w.now.y[i] = 1;
        exact[i] = std::sin(static_cast<double>(i * i));
    }
    w.rates(0, exact.data(), b.data());
    for (std::size_t i = 0; i < size; ++i) {
        b[i] = shift * exact[i] - b[i];
    }
    w.matrix.linearise(0, w.now.y);
    w.matrix.factor(shift);
    std::vector<double> x(size);
    w.matrix.solve(b.data(), x.data(), 1);
    EXPECT_TRUE(std::isnan(x[7]));
    w.matrix.insist_on_solutions();
    w.matrix.solve(b.data(), x.data(), 1);
    EXPECT_NEAR(x[7], exact[7], 1e-5);
}

TEST(IterationMatrix, EachStiffMethodSolvesACubeByIteration) {
    constexpr int side = 26;
    const Model model = Model::parse(fmt::format(R"(
        N = {}
        for i in 1..N, j in 1..N
          u[0,i,j] = 0; u[N+1,i,j] = 0; u[i,0,j] = 0; u[i,N+1,j] = 0; u[i,j,0] = 0; u[i,j,N+1] = 0
          for k in 1..N
            u[i,j,k]' = u[i-1,j,k] + u[i+1,j,k] + u[i,j-1,k] + u[i,j+1,k] + u[i,j,k-1] + u[i,j,k+1] - 6*u[i,j,k]
            u[i,j,k](0) = sin(pi*i/(N+1))*sin(pi*j/(N+1))*sin(pi*k/(N+1))
          end
        end
        corner = u[1,1,1])",
                                                 side));
    constexpr double angle = std::numbers::pi / (side + 1);
    const double exact = std::pow(std::sin(angle), 3) * std::exp(-6 * (1 - std::cos(angle)) * 30);
    for (const Method method : {Method::rodas5p, Method::bdf}) {
        const Result result = model.simulate({.at = {30}, .method = method, .rtol = 1e-6});
        EXPECT_NEAR(result["corner"].back() / exact, 1, method == Method::bdf ? 1e-5 : 1e-6);
        EXPECT_LT(result.stats().steps, 50U);
    }
}

} // namespace
} // namespace odewire::solve
