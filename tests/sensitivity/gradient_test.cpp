// Tangents, adjoints and differences against each other, and runs to a steady state.
#include <cmath>
#include <random>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "odewire/model.hpp"
#include "run/family.hpp"
#include "run/run.hpp"
#include "run/slopes.hpp"
#include "sensitivity/experiment.hpp"
#include "solve/tangents/adjoint.hpp"

namespace odewire::sensitivity {
namespace {

using Numbers = std::vector<double>;
using Parameters = std::map<std::string, double>;

constexpr double for_ever = std::numeric_limits<double>::infinity();

Leg leg_of(const std::string& text, const Parameters& parameters, Numbers times) {
    const auto compiled = Model::parse(text).family().instantiate({}, false).compiled;
    Leg leg{compiled,
            Numbers(compiled->slots(), solve::never),
            {},
            std::move(times),
            compiled->columns({})};
    for (const auto& [name, value] : parameters) {
        const std::size_t slot = compiled->slot_of(name).value();
        leg.given[slot] = value;
        leg.seeds.push_back({slot, leg.seeds.size()});
    }
    return leg;
}

double objective(std::span<const double> values) {
    double sum = 0;
    for (std::size_t k = 0; k < values.size(); ++k) {
        sum += std::pow(values[k] - std::sin(k), 2) / 2;
    }
    return sum;
}

void weigh(std::span<const double> values, std::span<double> weights) {
    for (std::size_t k = 0; k < values.size(); ++k) {
        weights[k] = values[k] - std::sin(k);
    }
}

Numbers by_differences(Leg leg) {
    constexpr double nudge = 1e-6;
    Numbers slopes;
    for (const Seed& seed : leg.seeds) {
        const double value = leg.given[seed.slot];
        const auto at = [&](double moved) {
            leg.given[seed.slot] = moved;
            return objective(values(leg, {.rtol = 1e-13}).values);
        };
        slopes.push_back((at(value + nudge) - at(value - nudge)) / (2 * nudge));
        leg.given[seed.slot] = value;
    }
    return slopes;
}

void expect_close(const Numbers& found, const Numbers& expected, double share) {
    ASSERT_EQ(found.size(), expected.size());
    double size = 0;
    for (const double each : expected) {
        size = std::max(size, std::abs(each));
    }
    for (std::size_t d = 0; d < found.size(); ++d) {
        EXPECT_NEAR(found[d], expected[d], share * size) << "direction " << d;
    }
}

/// Three coupled variables, with some of every kind of jump.
struct RandomModel {
    explicit RandomModel(unsigned seed) : random(seed) {
        for (int i = 0; i < 3; ++i) {
            const std::string x = name(i);
            const std::string other = name(i + 1 + pick(2));
            const std::array terms{
                fmt::format("{}*{}/({} + {}^2)", number(), other, number(), other),
                fmt::format("{}*sin({}*t + {})", number(), number(), other),
                fmt::format("(if t < {} then {} else 0)", number(1, 3), number()),
                fmt::format("(if {} < {} then {} else 0)", x, number(), number(1, 2)), // May slide.
                fmt::format("max({} - {}, 0)", other, number()),
                fmt::format("(if mod(t, {}) < {} then 1 else 0)", number(1.5, 2), number())};
            text += fmt::format("{0}' = {1} + {2} - {3}*{0}\n", x, terms[pick(2)],
                                terms[2 + pick(4)], i == 0 ? "rate" : number());
            parameters[x + "(0)"] = between(0.1, 1);
        }
        text += fmt::format("input rate = {}*{}\nfast' = 300*(x0*x1 - fast)\nfast(0) = {}\n"
                            "seen = {}*fast + x2^2\n",
                            number(), number(), number(), number());
        const std::array events{
            fmt::format("at {}, {}: x0 += {}*x1", number(0.5, 1.5), number(2, 3), number()),
            fmt::format("every {} from {}: x1 = x1*{}", number(1, 2), number(), number()),
            fmt::format("when x2 > {}: x2 = x2/3, rate = rate*{}", number(1, 1.2), number()),
            fmt::format("when x0 + t > {}: x1 += x0*{}", number(2, 3), number())};
        for (const std::string& event : events) {
            text += pick(3) > 0 ? event + "\n" : "";
        }
        for (const auto& [each, value] : parameters) {
            text += fmt::format("{} = {}\n", each, value);
        }
    }

    int pick(unsigned count) { return static_cast<int>(random() % count); }
    double between(double low, double high) { return low + (high - low) * pick(100'000) / 1e5; }
    static std::string name(int i) { return fmt::format("x{}", i % 3); }
    std::string number(double low = 0.4, double high = 1.2) {
        std::string fresh = fmt::format("p{}", parameters.size());
        parameters[fresh] = between(low, high);
        return fresh;
    }

    std::mt19937 random;
    std::string text;
    Parameters parameters;
};

TEST(Gradient, AnAdjointSeesASilentBumpAndAJumpAtTheStart) {
    const Leg leg = leg_of("x' = a/cosh((t - 200)/0.3)^2 + (if t >= L and t < 1 then 2 else 0)\n"
                           "x(0) = 0; a = 0; L = 0",
                           {{"L", 0}, {"a", 0}}, {365});
    const Solution found = gradient(leg, 2, {}, weigh, Way::adjoint);
    EXPECT_EQ(found.way, Way::adjoint);
    expect_close(found.derivatives, {2 * -2, 2 * 0.6}, 1e-6); // The objective is x^2/2, at x = 2.
}

TEST(Gradient, TangentsAdjointsAndDifferencesAgreeOnRandomModels) {
    const char* asked = std::getenv("ODEWIRE_RANDOM_MODELS");
    for (unsigned seed = 0; seed < (asked != nullptr ? std::stoul(asked) : 6); ++seed) {
        RandomModel model(seed);
        SCOPED_TRACE(model.text);
        std::erase_if(model.parameters, [&](const auto& each) { // Those that only have a value.
            return model.text.find(each.first) == model.text.rfind(each.first + " = ") &&
                   each.first[0] == 'p';
        });
        const Leg leg = leg_of(model.text, model.parameters, {0, 0.7, 1.9, 1.9, 3.1, 4});
        const std::size_t count = leg.seeds.size();
        const Solution forward = gradient(leg, count, {}, weigh, Way::forward);
        const Solution backward = gradient(leg, count, {}, weigh, Way::adjoint);
        EXPECT_EQ(backward.way, Way::adjoint);
        EXPECT_EQ(forward.warnings, std::vector<std::string>());
        expect_close(backward.derivatives, forward.derivatives, 1e-6);

        // One random blend of the directions keeps the differences cheap.
        Leg ahead = leg;
        Leg behind = leg;
        double along = 0;
        double size = 0;
        constexpr double nudge = 1e-6;
        for (const Seed& each : leg.seeds) {
            const double share = model.between(-1, 1);
            ahead.given[each.slot] += nudge * share;
            behind.given[each.slot] -= nudge * share;
            along += share * forward.derivatives[each.direction];
            size = std::max(size, std::abs(forward.derivatives[each.direction]));
        }
        const Options tight{.rtol = 1e-12};
        const double rise =
            objective(values(ahead, tight).values) - objective(values(behind, tight).values);
        EXPECT_NEAR(rise / (2 * nudge), along, 1e-4 * size);
    }
}

TEST(Gradient, HoldsThroughSharedSumsAndAStop) {
    const Leg leg = leg_of("for i in 1..20; u[i]' = 500*(mean^2/i - u[i]) + a*i; end\n"
                           "for i in 1..20; u[i](0) = b/i; end\n"
                           "mean = sum(u[i] for i in 1..20)/20; c' = a + mean; c(0) = 0\n"
                           "when c > b: stop\n a = 1; b = 1",
                           {{"a", 2}, {"b", 1.5}}, {0.001, 0.3, 2});
    const Numbers expected = by_differences(leg);
    for (const Way way : {Way::forward, Way::adjoint}) {
        expect_close(gradient(leg, 2, {}, weigh, way).derivatives, expected, 1e-5);
    }
}

TEST(Gradient, ComesFromTheAdjointForManyParametersAndFewRows) {
    const std::string text =
        "for i in 1..50; u[i]' = -k[i]*u[i]; end\n for i in 1..50; u[i](0) = 1; end\n"
        "for i in 1..50; input k[i] = 1; end";
    Parameters all;
    for (int i = 1; i <= 50; ++i) {
        all[fmt::format("k[{}]", i)] = 1;
    }
    const Weigh sum = [](auto, std::span<double> weights) { std::ranges::fill(weights, 1); };
    const Solution many = gradient(leg_of(text, all, {2}), all.size(), {}, sum);
    EXPECT_EQ(many.way, Way::adjoint);
    expect_close(many.derivatives, Numbers(50, -2 * std::exp(-2.0)), 1e-7);
    EXPECT_EQ(gradient(leg_of(text, {{"k[1]", 1}}, {2}), 1, {}, sum).way, Way::forward);
}

TEST(Gradient, FallsBackOnTangentsWhereTheAdjointIsInfinite) {
    const Leg leg = leg_of("x' = -k*x; z' = -z*k; seen = x + sqrt(z); x(0) = 1; z(0) = 0; k = 1",
                           {{"k", 1}}, {1});
    const Weigh last = [](auto, std::span<double> weights) { weights.back() = 1; };
    expect_close(gradient(leg, 1, {}, last, Way::adjoint).derivatives, {-std::exp(-1.0)}, 1e-7);
}

class Discard final : public run::Sink {
    void row(std::span<const double> /*values*/) override {}
    bool wants_segments() const override { return false; }
    void segment(const solve::Segment& /*segment*/) override {}
    void event(std::size_t /*index*/, double /*t*/, const double* /*y*/) override {}
    void warning(std::string_view /*topic*/, const std::string& /*text*/) override {}
    bool should_go_on(double /*t*/) override { return true; }
};

TEST(Gradient, IsTheSameFromCheckpoints) {
    Leg leg = leg_of("x'' = mu*(1 - x^2)*x' - x; at a: x += 1; mu = 1; a = 1; x(0) = 2; x'(0) = 0",
                     {{"mu", 3}, {"a", 7}}, {3, 20});
    leg.given[leg.compiled->to_slot()] = 20;
    const run::Instance instance = run::instance_of(leg.compiled, leg.given);
    const run::Slopes& slopes = leg.compiled->slopes();
    const std::vector<Seed> seeds = slopes.at_start(instance, leg.seeds);
    for (const Method method : {Method::tsit5, Method::rodas5p}) {
        const auto with_budget = [&](std::size_t budget) {
            const Options options{.at = leg.times, .method = method};
            Discard sink;
            solve::Adjoint adjoint(slopes.derivatives(seeds), seeds, budget);
            run::Run run(options, sink);
            run.reset(instance, leg.columns, &adjoint);
            run.integrate();
            EXPECT_GT(run.integrator().workspace().stats.steps, 200);
            return adjoint.gradient(Numbers{1, 2, 3, 4}, 2, [] {});
        };
        expect_close(with_budget(100), with_budget(solve::Adjoint::usual_budget), 1e-10);
    }
}

TEST(Settling, KeepsTotalsAndWhatTheWayDecides) {
    // A and B share what C does not get, which is a/(a + b) of the whole.
    const Leg leg =
        leg_of("S' = -(a + b)*S; A' = a*S - 1e4*(A - K*B); B' = 1e4*(A - K*B); C' = b*S;"
               "a = 1; b = 1; K = 1; S(0) = 1; A(0) = 0; B(0) = 0; C(0) = 0",
               {{"K", 3}, {"a", 1e-3}, {"b", 3e-3}}, {0, for_ever});
    const Solution found = jacobian(leg, 3, {});
    EXPECT_NEAR(found.values[6], 1. / 16, 1e-8);
    expect_close({found.derivatives.begin() + 18, found.derivatives.begin() + 21},
                 {-1. / 64, 750. / 16, -250. / 16}, 1e-7);
    EXPECT_LT(found.stats.steps, 2 * values(leg, {}).stats.steps);
}

TEST(Settling, WaitsForSlowDriftsLateEventsAndTangents) {
    const auto last = [](const std::string& text) {
        return jacobian(leg_of(text + "; a = 1", {{"a", 1}}, {for_ever}), 1, {});
    };
    EXPECT_NEAR(last("x' = 1e-9*(2*a - x); y' = 1 - y; x(0) = 1; y(0) = 0").values[0], 2, 1e-7);
    EXPECT_NEAR(last("x' = 0; at 1e8: x += a; x(0) = 1").values[0], 2, 1e-7);
    EXPECT_NEAR(last("x' = 1e-4*(a - x); x(0) = 1").derivatives[0], 1, 1e-7);
    EXPECT_NEAR(last("x' = a - x + 5*exp(-t); x(0) = 1").derivatives[0], 1, 1e-7);
}

TEST(Settling, SaysSoIfThereIsNoRest) {
    EXPECT_THROW(values(leg_of("x' = 1; x(0) = 0", {}, {for_ever}), {}), SolveError);
}

} // namespace
} // namespace odewire::sensitivity
