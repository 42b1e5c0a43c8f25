#include "solve/methods/one_step.hpp"

#include "solve/formulas/steps.hpp"

namespace odewire::solve {
namespace {

/// Of the tolerance. No iteration corrects a stage, and later stages multiply its error by
/// hundreds.
constexpr double stage_solve_share = 1e-4;

class ArrayAlgebra {
public:
    using Scalar = double;
    using Vector = const double*;

    explicit ArrayAlgebra(Workspace& workspace)
        : w_(workspace), points_{nullptr, w_.now.y, w_.now.rate, w_.next.y, w_.next.rate} {}

    double time() const { return w_.time(); }
    double step() const { return w_.step(); }
    static double number(double value) { return value; }
    bool autonomous() const { return w_.dynamics().autonomous(); }
    double* operator[](Row row) const {
        return row < Row::argument ? points_[static_cast<std::size_t>(row)]
                                   : w_.work.data() + work_slot(row, w_.size);
    }

    void combine(Row out, Row base, std::span<const Term<double, Vector>> terms) {
        solve::combine(w_.size, (*this)[out], (*this)[base], terms);
    }
    void rates(Row out, double t, Row y) { w_.rates(t, (*this)[y], (*this)[out]); }

    void linearise() {
        w_.matrix.linearise(time(), w_.now.y);
        if (!autonomous()) {
            double* slopes = (*this)[Row::time_slope];
            w_.evaluate(w_.dynamics().linearisation().time_slopes, time(), w_.now.y, slopes);
            zero_non_finite({slopes, w_.size});
        }
    }
    void factor(double shift) { w_.matrix.factor(shift); }
    void solve(Row out, Row right_side) {
        w_.matrix.solve((*this)[right_side], (*this)[out], stage_solve_share);
    }
    void measure(Outcome::Slot slot, Row error) { w_.work[slot] = w_.measure((*this)[error]); }
    bool screens() const { return w_.dynamics().screens(); }
    void screen() { w_.screen(); }

private:
    Workspace& w_;
    std::array<double*, static_cast<std::size_t>(Row::argument)> points_;
};

} // namespace

OneStep::OneStep(Workspace& workspace, StepKind kind, bool adaptive)
    : workspace_(workspace),
      tableau_(tableau_of(kind.method)), kind_{kind.method, kind.dense && !tableau_.is_explicit()},
      adaptive_(adaptive), evaluations_(tableau_.b.size() + (kind_.dense ? 1 : 0)),
      control_(tableau_.error_order, workspace.clock[Clock::last_ideal],
               workspace.clock[Clock::most_growth]) {
    workspace_.rows(work_position(stage_row(tableau_.c.size())));
}

void OneStep::restart() {
    control_.restart();
    fused_ = nullptr;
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
        const double* end = workspace_.next.y;
        return {std::all_of(end, end + workspace_.size, [](double y) { return std::isfinite(y); })};
    }
    double error = workspace_.work[Outcome::error];
    if (interpolated && kind_.dense && !(workspace_.work[Outcome::dense_error] <= error)) {
        error = workspace_.work[Outcome::dense_error];
    }
    error = std::isnan(error) ? std::numeric_limits<double>::infinity() : error;
    return {error <= 1, control_.factor(error, std::abs(workspace_.step()), ArrayAlgebra::number)};
}

void OneStep::interpolant(Polynomial& polynomial) {
    ArrayAlgebra algebra(workspace_);
    for (std::size_t i = tableau_.b.size() + 1; i < tableau_.c.size(); ++i) {
        explicit_stage(algebra, tableau_, i);
    }
    polynomial.reshape(workspace_.size, tableau_.dense.size());
    std::copy_n(workspace_.now.y, workspace_.size, polynomial[0]);
    for (std::size_t m = 0; m < tableau_.dense.size(); ++m) {
        weigh_stages(algebra, tableau_, Row::sum, Row::zero, tableau_.dense[m],
                     tableau_.is_explicit() ? workspace_.step() : 1);
        std::copy_n(algebra[Row::sum], workspace_.size, polynomial[m + 1]);
    }
    if (tableau_.dense_centre != 0) {
        polynomial.expand_about_zero(tableau_.dense_centre);
    }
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
