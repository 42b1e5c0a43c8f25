// Events with no action, which are recorded without a stop.
#include "running.hpp"

namespace odewire::solve {
namespace {

class Passing : public UnderEachMethod {};
INSTANTIATE_TEST_SUITE_P(Methods, Passing, adaptive_methods(), method_name);

TEST_P(Passing, RecordsEachCrossingInOrderAndCutsNoStep) {
    constexpr std::size_t count = 20;
    const std::string waves =
        "for i in 1..20; x[i]'' = -x[i]; x[i](0) = sin(-i/4); x[i]'(0) = cos(i/4); end\n";
    const std::size_t unwatched =
        run(waves + "when x[1] > 2", {.to = 2 * pi, .rtol = 1e-6}).stats().steps;
    for (const char* rising : {"x[i] > 0", "0 <= 2*x[i]", "exp(x[i]) > 1"}) {
        const Result result =
            run(waves + "for i in 1..20; when " + rising + "; end", {.to = 2 * pi, .rtol = 1e-6});
        ASSERT_EQ(result.events().size(), count);
        for (std::size_t k = 0; k < count; ++k) {
            const EventRecord& event = result.events()[k];
            EXPECT_EQ(event.index, k);
            EXPECT_NEAR(event.time, static_cast<double>(k + 1) / 4, 1e-4);
            EXPECT_NEAR(event.state[2 * k], 0, 1e-12);
            EXPECT_EQ(event.before, event.after);
        }
        EXPECT_LE(result.stats().steps, unwatched + count / 4) << rising;
    }
}

TEST_P(Passing, AgreesWithEventsThatAct) {
    for (const char* condition :
         {"x > 0.5", "x < -0.99", "x > 0.3 and v > 0.5", "abs(x) > 0.4", "x == 0.2", "x*v > 0.1",
          "sin(7*t) > x", "x > level", "x > 0.8"}) {
        for (const double to : {20.0, -20.0}) {
            const std::string model =
                std::string("x' = v; v' = -x; x(0) = 0; v(0) = 1; n = 0; level = 0.1\n"
                            "when x > 0.8: v = 1.01*v\nat -7, 7: x = -x, level = -level\nwhen ") +
                condition;
            const auto recorded = run(model, {.to = to}).events();
            const auto counted = run(model + ": n += 1", {.to = to}).events();
            ASSERT_EQ(recorded.size(), counted.size()) << condition;
            for (std::size_t k = 0; k < counted.size(); ++k) {
                EXPECT_EQ(recorded[k].index, counted[k].index) << condition;
                EXPECT_NEAR(recorded[k].time, counted[k].time, 1e-4) << condition;
            }
        }
    }
}

TEST_P(Passing, TakesNoAsymptoteForACrossing) {
    EXPECT_TRUE(run("v' = 1 - v; v(0) = 0; when v >= 1", {.to = 1000}).events().empty());
}

} // namespace
} // namespace odewire::solve
