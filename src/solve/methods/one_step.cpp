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

    explicit ArrayAlgebra(Workspace& workspace, Polynomial* polynomial = nullptr)
        : w_(workspace), polynomial_(polynomial), points_{nullptr, w_.now.y, w_.now.rate, w_.next.y,
                                                          w_.next.rate} {}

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
    void rates(Row out, double t, Row y) { w_.right_side(t, (*this)[y], (*this)[out]); }
    bool has_mass() const { return !w_.dynamics().algebraic().empty(); }
    void apply_mass(Row row) { w_.apply_mass((*this)[row]); }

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
    void largest(Row out, std::span<const Term<double, Vector>> terms) {
        double* sizes = (*this)[out];
        std::fill_n(sizes, w_.size, 0);
        for (const auto& term : terms) {
#pragma omp simd
            for (std::size_t i = 0; i < w_.size; ++i) {
                sizes[i] = greater(std::abs(term.weight * term.vector[i]), sizes[i]);
            }
        }
    }
    void coefficient(std::size_t power, Row from) {
        std::copy_n((*this)[from], w_.size, (*polynomial_)[power]);
    }
    bool switched() const {
        return w_.dynamics().switched();
    }
    bool screens() const {
        return w_.dynamics().screens();
    }
    void screen() {
        w_.screen();
    }

private:
    Workspace& w_;
    Polynomial* polynomial_;
    std::array<double*, static_cast<std::size_t>(Row::argument)> points_;
};

} // namespace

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
        const double* end = workspace_.next.y;
        return {std::all_of(end, end + workspace_.size, [](double y) { return std::isfinite(y); })};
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
