#include "sensitivity/experiment.hpp"

#include <fmt/format.h>

#include "linear/finite.hpp"
#include "odewire/error.hpp"
#include "run/run.hpp"
#include "run/settings.hpp"
#include "run/slopes.hpp"
#include "sensitivity/settling.hpp"
#include "solve/tangents/adjoint.hpp"

namespace odewire::sensitivity {
namespace {

/// A run that still swings after so many is taken to do so for ever.
constexpr std::size_t most_steps_to_settle = 100'000;

bool ends_at_rest(const Leg& leg) {
    return !leg.times.empty() && std::isinf(leg.times.back());
}

/// A leg's run, with what follows it.
class LegRun final : private run::Sink {
public:
    LegRun(const Leg& leg, const Options& options)
        : leg_(leg), options_{.at = leg.times,
                              .method = options.method,
                              .step = options.step,
                              .rtol = options.rtol,
                              .atol = options.atol,
                              .atols = options.atols,
                              .limits = options.limits},
          progress_(options.progress), run_(options_, *this) {
        std::vector<double> given = leg.given;
        const run::Compiled& compiled = *leg.compiled;
        if (leg.times.empty() || ends_at_rest(leg)) {
            const double from = compiled.complete(given)[compiled.from_slot()];
            options_.at.resize(std::max<std::size_t>(leg.times.size(), 1), from);
            options_.at.back() = from + (leg.times.empty() ? 0 : Settling::horizon);
        }
        given[compiled.to_slot()] = options_.at.back();
        instance_ = run::instance_of(leg.compiled, given);
    }

    const run::Instance& instance() const { return instance_; }

    /// `tangents` is the follower, if that is of their kind.
    Solution solve(solve::Saltation* follower = nullptr, solve::Tangents* tangents = nullptr) {
        const run::Stopwatch stopwatch;
        if (leg_.times.empty()) {
            return {};
        }
        if (follower != nullptr && ends_at_rest(leg_)) {
            run::refuse_fast_reactions(instance_.system(), "the gradient of a steady state");
        }
        tangents_ = tangents;
        run_.reset(instance_, leg_.columns, follower);
        ends_at_rest(leg_) ? settle() : run_.integrate();
        // A run that has been stopped, or has settled, stays as it is.
        const solve::Workspace& w = run_.integrator().workspace();
        while (rows_ < leg_.times.size()) {
            keep(run_.columns_at(w.time(), w.now.y));
        }
        solution_.stats = w.stats;
        solution_.stats.backend = leg_.compiled->backend();
        solution_.stats.solve_seconds = stopwatch.seconds();
        return std::move(solution_);
    }

    void poll() {
        if (!should_go_on(instance_.from)) {
            throw Interrupted("interrupted", instance_.from);
        }
    }

private:
    void settle() {
        run_.start();
        solve::Integrator& integrator = run_.integrator();
        const solve::Workspace& w = integrator.workspace();
        const std::size_t rows = leg_.times.size();
        Settling settling(integrator, tangents_, rows > 1 ? leg_.times[rows - 2] : instance_.from);
        while (!integrator.finished() && w.stats.steps < most_steps_to_settle) {
            run_.begin_attempt();
            run_.attempt();
            if (settling.is_settled()) {
                return;
            }
        }
        const bool stopped = integrator.finished() && w.time() != integrator.settings().to;
        if (!stopped && !settling.is_still()) {
            const model::System& system = instance_.system();
            throw SolveError(
                fmt::format(
                    "the run settles at no steady state: at {} = {:.3g}, {}{} still changes",
                    system.time_name, w.time(), system.variables[settling.most_restless()].name,
                    tangents_ != nullptr ? " or its sensitivity" : ""),
                w.time());
        }
    }

    void keep(std::span<const double> values) {
        ++rows_;
        solution_.values.insert(solution_.values.end(), values.begin(), values.end());
        for (std::size_t k = 0; tangents_ != nullptr && k < values.size(); ++k) {
            const std::span<const double> slopes = tangents_->observed(k);
            solution_.derivatives.insert(solution_.derivatives.end(), slopes.begin(), slopes.end());
        }
    }

    void row(std::span<const double> values) override { keep(values.subspan(1)); }
    bool wants_segments() const override { return false; }
    void segment(const solve::Segment& /*segment*/) override {}
    void event(std::size_t /*index*/, double /*t*/, const double* /*y*/) override {}
    void warning(std::string_view /*topic*/, const std::string& text) override {
        solution_.warnings.push_back(text);
    }
    bool should_go_on(double t) override {
        const double length = options_.at.back() - instance_.from;
        return !progress_ || progress_(length == 0 ? 1 : (t - instance_.from) / length);
    }

    const Leg& leg_;
    Options options_;
    const std::function<bool(double)>& progress_;
    run::Instance instance_;
    run::Run run_;
    solve::Tangents* tangents_ = nullptr;
    std::size_t rows_ = 0;
    Solution solution_;
};

/// On published problems the adjoint costs about as much as eight directions. Each row sets off a
/// transient in it, which costs half as much as one more.
bool adjoint_is_cheaper(const Leg& leg, std::size_t directions) {
    constexpr std::size_t directions_per_adjoint = 8;
    return directions > directions_per_adjoint + leg.times.size() / 2;
}

/// Empty if the adjoint cannot be followed, as from a root that is observed at zero.
std::vector<double> by_adjoint(const Leg& leg, std::size_t directions, const Options& options,
                               const std::function<std::span<const double>(Solution)>& weigh) {
    LegRun run(leg, options);
    const run::Slopes& slopes = leg.compiled->slopes();
    const std::vector<Seed> seeds = slopes.at_start(run.instance(), leg.seeds);
    solve::Adjoint adjoint(slopes.derivatives(seeds), seeds);
    const std::span<const double> weights = weigh(run.solve(&adjoint));
    try {
        std::vector<double> gradient = adjoint.gradient(weights, directions, [&] { run.poll(); });
        return linear::all_finite(gradient) ? gradient : std::vector<double>();
    } catch (const solve::Failure&) {
        return {};
    }
}

} // namespace

Solution values(const Leg& leg, const Options& options) {
    return LegRun(leg, options).solve();
}

Solution jacobian(const Leg& leg, std::size_t directions, const Options& options) {
    LegRun run(leg, options);
    const run::Slopes& slopes = leg.compiled->slopes();
    const std::vector<Seed> seeds = slopes.at_start(run.instance(), leg.seeds);
    solve::Tangents tangents(slopes.derivatives(seeds), seeds, directions);
    return run.solve(&tangents, &tangents);
}

Solution gradient(const Leg& leg, std::size_t directions, const Options& options,
                  const Weigh& weigh, Way way) {
    std::optional<Solution> solution;
    std::vector<double> weights;
    const auto weigh_once = [&](Solution found) -> std::span<const double> {
        if (!solution) {
            weights.resize(found.values.size());
            weigh(found.values, weights);
        }
        solution = std::move(found);
        return weights;
    };
    // Only tangents can tell when the derivatives have settled, and only they take a mass matrix.
    const bool has_adjoint =
        !leg.times.empty() && !ends_at_rest(leg) && leg.compiled->system().algebraic.empty();
    if (has_adjoint &&
        (way == Way::adjoint || (way == Way::cheaper && adjoint_is_cheaper(leg, directions)))) {
        if (auto found = by_adjoint(leg, directions, options, weigh_once); !found.empty()) {
            solution->derivatives = std::move(found);
            solution->way = Way::adjoint;
            return std::move(*solution);
        }
    }
    weigh_once(jacobian(leg, directions, options));
    const std::vector<double> rows =
        std::exchange(solution->derivatives, std::vector<double>(directions));
    for (std::size_t k = 0; k < weights.size(); ++k) {
        for (std::size_t d = 0; d < directions && weights[k] != 0; ++d) {
            const double slope = rows[k * directions + d];
            solution->derivatives[d] += slope == 0 ? 0 : weights[k] * slope;
        }
    }
    return std::move(*solution);
}

} // namespace odewire::sensitivity
