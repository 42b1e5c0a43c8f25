#include <gtest/gtest.h>

#include "model/flatten.hpp"
#include "run/compiled.hpp"
#include "run/run.hpp"

namespace odewire {
namespace {

class DeafSink final : public run::Sink {
public:
    void row(std::span<const double> /*values*/) override {}
    bool wants_segments() const override { return false; }
    void segment(const solve::Segment& /*segment*/) override {}
    void event(std::size_t /*index*/, double /*t*/, const double* /*y*/) override {}
    void warning(std::string_view /*topic*/, const std::string& /*text*/) override {}
    bool should_go_on(double /*t*/) override { return true; }
};

TEST(History, KeepsOnlyWhatABoundedDelayCanReach) {
    for (const std::string lag : {"1", "(1 + sin(t)/2)", "min(1 + x^2/9, 1.2)"}) {
        const auto body = std::make_shared<const language::Body>(
            language::load("x' = sin(t) - x(t - " + lag + "); x(0) = 1", "<text>", io::read_file));
        const run::Family family(model::source_from_syntax(body), {});
        const Options options{.at = {1000}};
        const run::Instance instance = family.instantiate(options);
        DeafSink sink;
        run::Run run(options, sink);
        run.reset(instance, instance.compiled->columns({}));
        run.integrate();
        EXPECT_GT(run.integrator().workspace().stats.steps, 1000U) << lag;
        EXPECT_LT(run.integrator().delays()->history()->pieces(), 200U) << lag;
    }
}

} // namespace
} // namespace odewire
