// Steps land on the knots of tables and floors in time.
#include "running.hpp"

namespace odewire::solve {
namespace {

class Knots : public UnderEachMethod {};
INSTANTIATE_TEST_SUITE_P(Methods, Knots, adaptive_methods(), method_name);

TEST_P(Knots, OfAnyStaircaseAreMetInEitherDirection) {
    EXPECT_NEAR(last("x' = floor(t); x(0) = 0", "x", 10.5), 50, 1e-9);
    EXPECT_NEAR(last("x' = floor(t); x(0) = 0", "x", -3), 6, 1e-9);
    EXPECT_NEAR(last("x' = floor(t/0.1); x(0) = 0", "x", 3), 43.5, 1e-9);
    EXPECT_NEAR(last("x' = ceil(1e6 - 3*t) - 1e6; x(0) = 0", "x", 2), -5, 1e-7);
    EXPECT_NEAR(last("x' = floor(mod(t, 2.5)); x(0) = 0", "x", 10), 8, 1e-9);
    EXPECT_NEAR(last("x' = if t > 2.5 then floor(t) else 0; x(0) = 0", "x", 5), 8, 1e-9);
}

TEST_P(Knots, CarryOtherSwitchesWithThem) {
    EXPECT_NEAR(last("x' = max(floor(t) - 2.5, 0); x(0) = 0", "x", 5), 2, 1e-9);
    // It climbs to each stair and slides along it.
    EXPECT_NEAR(last("x' = if x < floor(t) then 4 else -1; x(0) = 0", "x", 3.125), 2.5, 1e-7);
}

TEST(KnotsOfATable, CostOneStepEach) {
    Table table{{"t", "u"}, {{}, {}}};
    double area = 0;
    for (int k = 0; k <= 500; ++k) {
        table.columns[0].push_back(k / 50.0);
        table.columns[1].push_back(k * k % 7);
        area += table.columns[1].back() / (k % 500 == 0 ? 100 : 50);
    }
    const Result result = Model::parse("table data; x' = data.u(t); x(0) = 1", {{"data", table}})
                              .simulate({.at = {10}});
    EXPECT_NEAR(result["x"].back(), 1 + area, 1e-10);
    EXPECT_LT(result.stats().steps + result.stats().rejected, 510);
}

} // namespace
} // namespace odewire::solve
