#include "solve/tangents/adjoint.hpp"

#include <numeric>
#include <utility>

#include "solve/methods/one_step.hpp"

namespace odewire::solve {
namespace {

constexpr std::size_t steps_between_checkpoints = 64;

} // namespace

Adjoint::Adjoint(const Derivatives& derivatives, std::vector<Seed> seeds, std::size_t budget)
    : Saltation(derivatives, std::move(seeds)), budget_(budget), peaks_(problem_.size()) {}

void Adjoint::start(const Scene& scene, bool adaptive) {
    Saltation::start(scene, adaptive);
    adaptive_ = adaptive;
}

void Adjoint::follow(const Stride& stride) {
    if (regimes_.back().inputs != w_->inputs) {
        regimes_.push_back({&mode(), &variation(), w_->inputs, sources()});
        since_checkpoint_ = 0;
    }
    for (std::size_t i = 0; i < peaks_.size(); ++i) {
        peaks_[i] = std::max({peaks_[i], std::abs(w_->now.y[i]), std::abs(w_->next.y[i])});
    }
    Step& step = steps_.emplace_back(
        Step{stride.segment, length_of(stride), stride.method, regimes_.size() - 1});
    Polynomial& polynomial = step.segment.polynomial;
    const bool can_be_retaken = tableau_position(stride.method) < tableau_methods.size();
    if (budget_ >= polynomial.coefficients.size() || !can_be_retaken) {
        budget_ -= std::min(budget_, polynomial.coefficients.size());
        since_checkpoint_ = 0;
        return;
    }
    budget_ = 0;
    const std::size_t kept = since_checkpoint_ == 0 ? polynomial.size : 0;
    polynomial = {kept, 0, {polynomial[0], polynomial[0] + kept}};
    since_checkpoint_ = stride.cut ? 0 : (since_checkpoint_ + 1) % steps_between_checkpoints;
}

void Adjoint::mark(double t) {
    double offset = 0;
    if (!steps_.empty()) {
        const Step& last = steps_.back();
        const bool at_end = is_at_stop() || t == last.segment.to;
        offset = at_end ? last.length : last.segment.fraction(t) * last.segment.step;
    }
    marks_.push_back({steps_.size(), offset, std::exchange(map_, {}), {}});
}

void Adjoint::depart(const Mode& mode) {
    Saltation::depart(mode);
    mark(steps_.empty() ? 0 : steps_.back().segment.to);
    regimes_.push_back({&mode, &variation(), w_->inputs, sources()});
    since_checkpoint_ = 0;
}

void Adjoint::observe(const std::vector<Id>& columns, double t, const double* y) {
    mark(t);
    evaluate_columns(columns, t, y);
    for (std::size_t k = 0; k < columns.size(); ++k) {
        const std::span<const Link> links = links_of_column(k);
        marks_.back().columns.emplace_back(links.begin(), links.end());
    }
}

/// Restores the polynomials of a step and of those back to its checkpoint.
void Adjoint::retake_steps(std::size_t last) {
    std::size_t first = last;
    while (steps_[first].segment.polynomial.size == 0) {
        --first;
    }
    const Regime& regime = regimes_[steps_[first].regime];
    Workspace w(regime.mode->dynamics(), regime.inputs, w_->rtol());
    std::copy_n(steps_[first].segment.polynomial[0], w.size, w.now.y);
    std::copy_n(w_->now.atol, w.size, w.now.atol);
    for (Step& step : std::span(steps_).subspan(first, last + 1 - first)) {
        w.clock[Clock::time] = step.segment.from;
        w.clock[Clock::step] = step.segment.step;
        OneStep stepper(w, {step.method}, false);
        stepper.restart();
        stepper.attempt();
        stepper.interpolant(step.segment.polynomial);
        std::swap(w.now, w.next);
    }
}

/// An adjoint times the size of what it belongs to is a change in the function. Each need be no
/// more accurate than the largest such change, that of a variable, allows.
void Adjoint::weigh_unknowns(const Regime& regime, LinearStepper& stepper) const {
    constexpr double share_for_sources = 1e-2; // Their sums cancel, at a best fit entirely.
    constexpr double margin_if_zero = 1e3; // What has no size may be so much larger than the rest.
    const double stand_in =
        margin_if_zero * std::accumulate(peaks_.begin(), peaks_.end(), 1.0, greater<double>);
    const auto weigh = [&](std::size_t i, double size, double share) {
        stepper.slack[i] = share * w_->rtol() / (std::isnormal(size) ? std::abs(size) : stand_in);
    };
    for (std::size_t i = 0; i < peaks_.size(); ++i) {
        stepper.reach[i] = peaks_[i];
        weigh(i, peaks_[i], 1);
    }
    Partials::Values values;
    values.evaluate(regime.variation->sources(), 0, nullptr, regime.inputs.data(), w_->scratch);
    for (std::size_t k = 0; k < regime.sources.size(); ++k) {
        weigh(peaks_.size() + k, values.value(k), share_for_sources);
    }
}

void Adjoint::go_back(Step& step, double from, double to, LinearStepper& stepper) {
    const Regime& regime = regimes_[step.regime];
    const std::size_t size = peaks_.size();
    double* variables = registers_.data() + derivatives_.first_variable();
    std::copy_n(variables, size, stepper.values());
    for (std::size_t k = 0; k < regime.sources.size(); ++k) {
        stepper.values()[size + k] = registers_[regime.sources[k]];
    }
    stepper.advance({step.segment, regime.inputs.data(), step.method, from, to});
    std::copy_n(stepper.values(), size, variables);
    for (std::size_t k = 0; k < regime.sources.size(); ++k) {
        registers_[regime.sources[k]] = stepper.values()[size + k];
    }
}

std::vector<double> Adjoint::gradient(std::span<const double> weights, std::size_t directions,
                                      const std::function<void()>& poll) {
    registers_.assign(register_count(), 0);
    LinearStepper stepper(1, w_->rtol(), adaptive_, poll);
    std::size_t regime = regimes_.size();
    std::size_t steps = marks_.empty() ? 0 : marks_.back().steps;
    double offset = marks_.empty() ? 0 : marks_.back().offset;
    for (; !marks_.empty(); marks_.pop_back()) {
        const Mark& mark = marks_.back();
        while (steps > mark.steps || offset != mark.offset) {
            steps_.resize(steps);
            Step& step = steps_.back();
            if (step.segment.polynomial.degree == 0 && !peaks_.empty()) {
                retake_steps(steps - 1);
            }
            if (std::exchange(regime, step.regime) != step.regime) {
                stepper.set_equations(regimes_[regime].variation->adjoint());
                weigh_unknowns(regimes_[regime], stepper);
            }
            const double to = steps > mark.steps ? 0 : mark.offset;
            go_back(step, std::exchange(offset, to), to, stepper);
            if (steps > mark.steps) {
                offset = --steps > 0 ? steps_[steps - 1].length : 0;
            }
        }
        for (std::size_t k = mark.columns.size(); k-- > 0;) {
            spread_over_links(mark.columns[k], weights.back(), registers_.data());
            weights = weights.first(weights.size() - 1);
        }
        mark.map.apply_transposed(registers_.data());
        stepper.expect_transient();
    }
    std::vector<double> gradient(directions);
    for (const Seed& seed : seeds_) {
        gradient[seed.direction] += seed.weight == 0 ? 0 : seed.weight * registers_[seed.slot];
    }
    return gradient;
}

} // namespace odewire::solve
