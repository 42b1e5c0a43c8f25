#include "solve/methods/one_step.hpp"

#include "linear/finite.hpp"
#include "solve/methods/array_algebra.hpp"

namespace odewire::solve {

OneStep::OneStep(Workspace& workspace, StepKind kind, bool adaptive)
    : workspace_(workspace),
      tableau_(tableau_of(kind.method)), kind_{kind.method, kind.dense && !tableau_.is_explicit()},
      adaptive_(adaptive), evaluations_(tableau_.b.size() + (kind_.dense ? 1 : 0)),
      control_(tableau_.error_order, workspace.clock[Clock::last_ideal],
               workspace.clock[Clock::most_growth]) {
    workspace_.rows(work_position(stage_row(std::max(tableau_.c.size(), tableau_.b.size() + 2))));
}

void OneStep::restart() {
    control_.restart();
    fused_ = interpolant_ = nullptr;
    if (tableau_.is_explicit()) {
        workspace_.rates(workspace_.time(), workspace_.now.y, workspace_.now.rate);
    }
}

void OneStep::attempt() {
    ArrayAlgebra algebra(workspace_);
    take_step(algebra, tableau_, kind_.dense);
}

void OneStep::adopt_fused_attempts(std::size_t count) {
    Stats& stats = workspace_.stats;
    if (!tableau_.is_explicit()) {
        const double error = workspace_.work[Outcome::error];
        const bool lacks_stages =
            !kind_.dense && error <= 1 && workspace_.is_below_margin(Outcome::leap_margin);
        if (workspace_.work[Outcome::trouble] != 0 || std::isnan(error) || lacks_stages) {
            attempt();
            --count;
        }
        stats.jacobians += count;
        stats.factorizations += count;
    }
    stats.rate_evaluations += count * evaluations_;
}

Verdict OneStep::judge(bool interpolated) {
    if (!adaptive_) {
        return {linear::all_finite({workspace_.next.y, workspace_.size})};
    }
    double error = workspace_.work[Outcome::error];
    if ((interpolated || workspace_.dynamics().switched()) && kind_.dense &&
        !(workspace_.work[Outcome::dense_error] <= error)) {
        error = workspace_.work[Outcome::dense_error];
    }
    error = std::isnan(error) ? std::numeric_limits<double>::infinity() : error;
    return {error <= 1, control_.factor(error, std::abs(workspace_.step()), ArrayAlgebra::number)};
}

void OneStep::interpolant(Polynomial& polynomial) {
    Workspace& w = workspace_;
    const std::size_t stages = tableau_.b.size();
    polynomial.reshape(w.size, tableau_.dense.size());
    ArrayAlgebra algebra(w, &polynomial);
    if (interpolant_ == nullptr && w.dynamics().is_fused(kind_)) {
        interpolant_ = w.dynamics().interpolant_if_hot(kind_.method);
    }
    if (interpolant_ == nullptr) {
        interpolate(algebra, tableau_);
        if (tableau_.dense_centre != 0) {
            expand_about_zero(std::span(polynomial.coefficients), w.size, tableau_.dense_centre);
        }
        return;
    }
    if (tableau_.is_explicit()) {
        std::copy_n(w.next.rate, w.size, algebra[stage_row(stages)]);
        w.stats.rate_evaluations += std::max(tableau_.c.size(), stages + 1) - stages - 1;
    }
    graph::Memory memory = w.step_memory();
    memory.result = polynomial.coefficients.data();
    (*interpolant_)(memory, w.scratch);
}

double OneStep::stiffness() {
    // The last two stages are both at the step's end, so they differ by the Jacobian alone.
    const std::size_t last = tableau_.e.size() - 1;
    const ArrayAlgebra algebra(workspace_);
    std::array<Term<double, const double*>, most_stages> terms;
    for (std::size_t j = 0; j < last; ++j) {
        terms[j] = {tableau_.a[last][j] - (j + 1 < last ? tableau_.a[last - 1][j] : 0),
                    algebra[stage_row(tableau_, j)]};
    }
    double* apart = algebra[Row::sum];
    combine(workspace_.size, apart, nullptr, {terms.data(), last});
    const double* later = algebra[stage_row(tableau_, last)];
    const double* earlier = algebra[stage_row(tableau_, last - 1)];
    double rise = 0;
    double run = 0;
    for (std::size_t i = 0; i < workspace_.size; ++i) {
        const double weight =
            workspace_.step() /
            (workspace_.tolerance(i) + workspace_.rtol() * std::abs(workspace_.next.y[i]));
        const double rate_gap = (later[i] - earlier[i]) * weight;
        const double state_gap = apart[i] * weight;
        rise += rate_gap * rate_gap;
        run += state_gap * state_gap;
    }
    return run > 0 ? std::sqrt(rise / run) / tableau_.stability_limit : 0;
}

} // namespace odewire::solve
