// The choice of order and step. The formulas are in bdf_history, and their solution in bdf_newton.
#include "solve/methods/bdf.hpp"

#include <algorithm>
#include <cmath>

#include "solve/formulas/control.hpp"
#include "solve/methods/bdf_history.hpp"
#include "solve/methods/bdf_newton.hpp"

namespace odewire::solve {
namespace {

/// What Newton's method may add to the error estimate, as a share of the error aimed at.
constexpr double newton_share = 0.1;
/// Orders above 2 are unstable for weakly damped oscillations. At the edge of stability, an
/// oscillation that will not die out keeps the errors from falling with the order. An order is
/// given up if its error is more than this share of the one below.
constexpr double unstable_share = 0.4;
/// A higher order must promise a step this much longer.
constexpr double gain_to_raise = 1.1;
/// Smaller gains are not worth disturbing the factors for.
constexpr double least_growth = 1.15;
constexpr double least_cut = 0.95;
/// By order. Higher orders turn unstable if their steps keep growing fast.
constexpr std::array<double, 6> most_bdf_growth{0, 10, 4, 3, 2, 2};
constexpr double most_first_bdf_growth = 1e3;
constexpr double cut_after_failure = 0.25;
/// After this many in a row, the past is no guide.
constexpr int most_rejections = 3;

/// The error to aim at, as a share of the tolerance. The steps' errors have the size estimated, and
/// add up to some tens of times the aim. At a tight tolerance that costs one digit of many, but at
/// a loose one it would cost most of them, and there a few more steps are cheap.
double aimed_error(double rtol) {
    constexpr double loose_rtol = 1e-3;
    constexpr double loose_aim = 0.02;
    constexpr double tight_aim = 0.3; // Any more, and rejections cost what it saves.
    return std::clamp(loose_aim * std::sqrt(std::sqrt(loose_rtol / rtol)), loose_aim, tight_aim);
}

/// The step that would make the error aimed at, over the step that made this squared error.
double ideal_ratio(double error, double aim, std::size_t order) {
    const double excess = std::clamp(error / (aim * aim), 1e-200, 1e200);
    return rough_exp2(rough_log2(excess) * (-0.5 / static_cast<double>(order + 1)));
}

bool looks_unstable(std::size_t order, double error, double error_below) {
    return order > 2 && error > unstable_share * unstable_share * error_below;
}

class Bdf final : public Stepper {
public:
    explicit Bdf(Workspace& workspace)
        : w_(workspace), history_(w_.size), newton_(workspace), slope_(w_.size),
          first_rates_(w_.size) {}

    int starting_order() const override { return 2; }
    bool keeps_stride() const override { return false; }

    void restart() override {
        aim_ = aimed_error(w_.rtol());
        newton_.restart();
        forget_past();
    }

    void attempt() override {
        if (steps_ == 0) {
            history_.start(first_rates_.data(), w_.step());
        }
        history_.predict(order_, w_.step(), w_.now.y, w_.next.y, slope_.data());
        const double constant = history_.error_constant();
        converged_ = newton_.solve(slope_.data(), history_.shift(), newton_share * aim_ / constant);
        error_ = constant * constant * w_.measure(newton_.correction());
        if (converged_ && error_ <= 1) {
            w_.screen_parabola(slope_.data(), history_.shift(), newton_.correction());
        }
    }

    Verdict judge(bool /*interpolated*/) override {
        if (!converged_ || !(error_ <= 1)) {
            return {false, retreat()};
        }
        history_.advance(newton_.correction());
        ++steps_;
        ++steps_at_order_;
        const double ratio = limit(choose_order());
        rejections_ = 0;
        newton_.advance(ratio);
        return {true, ratio};
    }

    void interpolant(Polynomial& polynomial) override {
        history_.interpolate(w_.now.y, polynomial);
    }

private:
    void forget_past() {
        w_.rates(w_.time(), w_.now.y, first_rates_.data());
        steps_ = 0;
        rejections_ = 0;
        set_order(1);
    }

    void set_order(std::size_t order) {
        order_ = order;
        steps_at_order_ = 0;
    }

    /// A very stiff variable that is off its slow course by less than its tolerance has a huge
    /// rate, which is spent at once. To predict by it would force steps as short as that transient.
    bool drop_dying_rates() {
        constexpr double spent = 100; // Tolerances that the rate promised, for less than one moved.
        bool dropped = false;
        for (std::size_t i = 0; i < w_.size; ++i) {
            const double moved = w_.next.y[i] - w_.now.y[i];
            const double weight = newton_.weights()[i];
            if (std::abs(moved) * weight < 1 &&
                std::abs(w_.step() * first_rates_[i]) * weight > spent) {
                first_rates_[i] = moved / w_.step();
                dropped = true;
            }
        }
        return dropped;
    }

    double retreat() {
        ++rejections_;
        if (!converged_ || std::isnan(error_)) {
            return cut_after_failure;
        }
        const double ideal = ideal_ratio(error_, aim_, order_);
        if (steps_ == 0) {
            return drop_dying_rates() ? cut_after_failure
                                      : std::max(ideal, 1 / most_first_bdf_growth);
        }
        if (rejections_ == 1) {
            return std::max(ideal, 0.1);
        }
        if (rejections_ > most_rejections) {
            forget_past();
        } else if (order_ > 1) {
            set_order(order_ - 1);
        }
        return std::clamp(ideal, 0.1, cut_after_failure);
    }

    double error_at(std::size_t order) const {
        return history_.steady_error(order, newton_.weights());
    }

    /// Returns the ideal ratio for the order that it chose.
    double choose_order() {
        const double error = error_at(order_);
        const double ratio = ideal_ratio(error, aim_, order_);
        if (steps_ == 1) {
            set_order(2);
        }
        // A new order must settle first. After that, every other step is often enough.
        if (steps_at_order_ <= order_ || (steps_at_order_ - order_) % 2 == 0) {
            return ratio;
        }
        if (order_ > 1) {
            const double below = error_at(order_ - 1);
            const double lower = ideal_ratio(below, aim_, order_ - 1);
            if (lower > ratio || looks_unstable(order_, error, below)) {
                set_order(order_ - 1);
                return lower;
            }
        }
        if (history_.highest_known_order() > order_) {
            const double above = error_at(order_ + 1);
            const double higher = ideal_ratio(above, aim_, order_ + 1);
            if (higher > gain_to_raise * ratio && !looks_unstable(order_ + 1, above, error)) {
                set_order(order_ + 1);
                return higher;
            }
        }
        return ratio;
    }

    double limit(double ratio) const {
        if (ratio < least_cut) {
            return std::max(ratio, 0.5);
        }
        if (ratio < least_growth || rejections_ > 0) {
            return 1;
        }
        return std::min(ratio, steps_ == 1 ? most_first_bdf_growth : most_bdf_growth[order_]);
    }

    Workspace& w_;
    BdfHistory history_;
    BdfNewton newton_;
    std::vector<double> slope_;
    std::vector<double> first_rates_;
    std::size_t order_ = 1;
    std::size_t steps_ = 0; // Since the past was forgotten.
    std::size_t steps_at_order_ = 0;
    int rejections_ = 0; // In a row.
    double aim_ = 0;
    bool converged_ = false;
    double error_ = 0;
};

/// Whether a good part of the variables swing against a partner with little damping, as in a wave.
/// Such modes hold BDF to low orders or short steps, while Rodas5P is stable for all of them.
/// With `even_one`, a single pair with no damping at all counts too, as in an orbit. Nothing there
/// forgets an error, and BDF makes far larger ones.
bool has_waves(const Linearisation& linear, std::span<const double> jacobian, bool even_one) {
    constexpr double most_damping = 0.5; // Over the frequency.
    const graph::Pattern& pattern = linear.pattern;
    const std::vector<double> diagonal = linear.diagonal(jacobian);
    std::size_t swinging = 0;
    for (std::size_t i = 0; i < linear.variables; ++i) {
        for (std::size_t e = pattern.row_start[i]; e < pattern.row_start[i + 1]; ++e) {
            const std::size_t j = pattern.columns[e];
            const std::optional back = pattern.find(j, i);
            if (j >= linear.variables || !back) {
                continue;
            }
            if (even_one && diagonal[i] == 0 && diagonal[j] == 0 &&
                jacobian[e] * jacobian[*back] != 0) {
                return true;
            }
            const double least_frequency =
                (std::abs(diagonal[i]) + std::abs(diagonal[j])) / 2 / most_damping;
            if (-jacobian[e] * jacobian[*back] > least_frequency * least_frequency) {
                ++swinging;
                break;
            }
        }
    }
    return 4 * swinging > linear.variables;
}

} // namespace

std::unique_ptr<Stepper> make_bdf(Workspace& workspace) {
    return std::make_unique<Bdf>(workspace);
}

double bdf_step_cost(const Dynamics& dynamics) {
    constexpr double iterations = 1.4;
    constexpr double steps_per_factorisation = 8;
    constexpr double steps_per_jacobian = 25;
    const Linearisation& linear = dynamics.linearisation();
    return 600 + 20 * static_cast<double>(dynamics.size()) +
           iterations * (dynamics.rate_cost() + 2 * linear.plan.solve_cost()) +
           linear.plan.factor_cost() / steps_per_factorisation + linear.cost / steps_per_jacobian;
}

Method stiff_method(Workspace& workspace) {
    const Dynamics& dynamics = workspace.dynamics();
    if (dynamics.opaque()) {
        return Method::bdf;
    }
    // For equal accuracy on published biochemical models: 3.7 at 1e-8, and 4.7 at 1e-5.
    const double bdf_steps_per_rodas_step =
        3.7 + std::max(std::log10(workspace.rtol()) + 8, 0.0) / 3;
    if (bdf_steps_per_rodas_step * bdf_step_cost(dynamics) >=
        step_cost(dynamics, Method::rodas5p)) {
        return Method::rodas5p;
    }
    // Newton's method leaves BDF's steps too rough to time a stiff threshold, such as a diode's.
    constexpr double most_for_thresholds = 10;
    if (dynamics.has_thresholds() &&
        step_cost(dynamics, Method::rodas5p) < most_for_thresholds * bdf_step_cost(dynamics)) {
        return Method::rodas5p;
    }
    constexpr double most_for_accuracy = 40; // In steps of BDF.
    const bool affordable =
        step_cost(dynamics, Method::rodas5p) < most_for_accuracy * bdf_step_cost(dynamics);
    if (!dynamics.algebraic().empty()) { // Their rows hide any waves.
        return affordable ? Method::rodas5p : Method::bdf;
    }
    workspace.matrix.linearise(workspace.time(), workspace.now.y);
    return has_waves(dynamics.linearisation(), workspace.matrix.jacobian(), affordable)
               ? Method::rodas5p
               : Method::bdf;
}

} // namespace odewire::solve
