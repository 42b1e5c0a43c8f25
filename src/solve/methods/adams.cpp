// The choice of order and step. A step predicts, and then twice evaluates and corrects.
#include "solve/methods/adams.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "solve/base/vectors.hpp"
#include "solve/formulas/control.hpp"
#include "solve/methods/adams_history.hpp"

namespace odewire::solve {
namespace {

class Adams final : public Stepper {
public:
    explicit Adams(Workspace& workspace)
        : w_(workspace), history_(w_.size), expected_(w_.size), surprise_(w_.size),
          change_(w_.size), weights_(w_.size) {}

    int starting_order() const override { return 2; }
    bool keeps_stride() const override { return false; }
    double stiffness() override { return pace_ * std::abs(w_.step()) / adams_stability_limit; }

    void restart() override {
        w_.rates(w_.time(), w_.now.y, history_.start());
        set_order(1);
        starting_ = true;
        rejections_ = 0;
        unchecked_ = most_unchecked;
    }

    void attempt() override {
        // After a sliver of a step between two stops, the differences are rounding or a jump.
        if (order_ > 1 && std::abs(w_.step()) > sliver_ratio * history_.last_step()) {
            set_order(1);
            starting_ = true;
        }
        history_.predict(order_, w_.step(), w_.now.y, w_.next.y, expected_.data());
        for (std::size_t i = 0; i < w_.size; ++i) {
            const double size = std::max(std::abs(w_.now.y[i]), std::abs(w_.next.y[i]));
            weights_[i] = 1 / (w_.now.atol[i] + w_.rtol() * size);
        }
        const double surprise = correct(expected_.data(), surprise_.data());
        const double share = history_.error_share(surprise, weights_.data());
        const double gain = std::abs(history_.gain());
        error_ = gain * share * std::sqrt(w_.measure(surprise_.data()));
        if (error_ <= 1 && !one_correction_suffices()) {
            add(expected_.data(), 1, surprise_.data());
            const double change = correct(expected_.data(), change_.data());
            add(surprise_.data(), 1, change_.data());
            const double contraction = surprise > 0 ? change / surprise : 0;
            error_ += gain * std::sqrt(w_.measure(change_.data())) * std::min(contraction, 1.0);
            note_pace(contraction / gain);
        }
        if (error_ <= 1) {
            w_.screen_parabola(w_.next.rate, 0, surprise_.data());
        }
    }

    Verdict judge(bool /*interpolated*/) override {
        if (!(error_ <= 1)) {
            return {false, retreat()};
        }
        history_.advance(surprise_.data());
        ++steps_at_order_;
        const double ratio = choose_order();
        const double most = starting_ && order_ <= highest_hasty_order ? hasty_growth : most_growth;
        return {true, std::clamp(ratio, 1 / most_growth, std::exchange(rejections_, 0) ? 1 : most)};
    }

    void interpolant(Polynomial& polynomial) override {
        history_.interpolate(w_.now.y, polynomial);
    }

private:
    /// The error to aim at, as a share of the tolerance. Any more, and rejections cost what it
    /// saves.
    static constexpr double aim = 0.15;
    static constexpr double gain_to_raise = 1.02;
    static constexpr double most_growth = 2;
    /// Low orders stay stable however fast the steps grow.
    static constexpr double hasty_growth = 10;
    static constexpr std::size_t highest_hasty_order = 3;
    static constexpr double sliver_ratio = 1e3;
    static constexpr int most_unchecked = 6; // Steps in a row with one correction.
    /// By order, the least -step * eigenvalue at which the steps' recurrence has a growing root.
    static constexpr std::array<double, AdamsHistory::highest_order + 1> stability_limits{
        0, 2, 1.72, 1.28, 0.94, 0.69, 0.51, 0.38, 0.28, 0.21, 0.16, 0.12};

    void add(double* sum, double weight, const double* vector) const {
        const Term<double, const double*> term{weight, vector};
        combine(w_.size, sum, sum, {&term, 1});
    }

    /// Moves the step's end by what its rates differ from `assumed`. Returns the norm of that gap.
    double correct(const double* assumed, double* gap) {
        w_.rates(w_.time() + w_.step(), w_.next.y, w_.next.rate);
        const Term<double, const double*> term{-1, assumed};
        combine(w_.size, gap, w_.next.rate, {&term, 1});
        add(w_.next.y, history_.gain(), gap);
        return weighted_norm(w_.size, gap, weights_.data());
    }

    /// With one, the stability limit is about 2^-order. That will do where forcing sets the steps.
    bool one_correction_suffices() {
        constexpr double share_of_limit = 0.25;
        const double reach = pace_ * std::abs(w_.step()) * static_cast<double>(1U << order_);
        const bool suffices = unchecked_ < most_unchecked && reach < share_of_limit;
        unchecked_ = suffices ? unchecked_ + 1 : 0;
        return suffices;
    }

    /// A running geometric mean, since a weight is out of scale while its variable passes zero.
    void note_pace(double pace) {
        constexpr double memory = 0.7;
        constexpr double sharpest_fall = 0.01;
        if (std::isfinite(pace) && pace_ > 0) {
            const double ratio = std::max(pace / pace_, sharpest_fall);
            pace_ *= rough_exp2((1 - memory) * rough_log2(ratio));
        } else {
            pace_ = std::isfinite(pace) ? pace : 0;
        }
    }

    void set_order(std::size_t order) {
        order_ = order;
        steps_at_order_ = 0;
    }

    static double ratio_for(double error, std::size_t order) {
        const double room = aim / std::clamp(error, 1e-100, 1e100);
        return rough_exp2(rough_log2(room) / static_cast<double>(order + 1));
    }

    double retreat() {
        const double ideal = std::isfinite(error_) ? ratio_for(error_, order_) : 0;
        starting_ = starting_ && order_ == 1;
        if (++rejections_ == 1 && order_ > 1) {
            return std::clamp(ideal, 0.2, 0.7);
        }
        set_order(rejections_ == 2 && order_ > 1 ? order_ - 1 : 1); // The past is in doubt.
        return std::clamp(ideal, 0.1, 0.4);
    }

    /// The next step over the last that an order would allow, for accuracy and for stability.
    double ratio_at(std::size_t order) const {
        return std::min(ratio_for(history_.steady_error(order, weights_.data()), order),
                        stability_limits[order] / (pace_ * std::abs(w_.step())));
    }

    double choose_order() {
        const double ratio = ratio_at(order_);
        if (const double lower = order_ > 1 ? ratio_at(order_ - 1) : 0; lower > ratio) {
            starting_ = false;
            set_order(order_ - 1);
            return lower;
        }
        if (starting_ && order_ < AdamsHistory::highest_order) {
            set_order(order_ + 1);
        } else if (history_.highest_known_order() > order_ && steps_at_order_ >= 2) {
            if (const double higher = ratio_at(order_ + 1); higher > gain_to_raise * ratio) {
                set_order(order_ + 1);
                return higher;
            }
        }
        return ratio;
    }

    Workspace& w_;
    AdamsHistory history_;
    std::vector<double> expected_, surprise_, change_;
    std::vector<double> weights_; // The reciprocals of the tolerances.
    std::size_t order_ = 1;
    std::size_t steps_at_order_ = 0;
    bool starting_ = true; // Each step raises the order, until that stops paying.
    int rejections_ = 0;   // In a row.
    int unchecked_ = 0;
    double pace_ = 0; // The size of the dominant eigenvalue.
    double error_ = 0;
};

} // namespace

std::unique_ptr<Stepper> make_adams(Workspace& workspace) {
    return std::make_unique<Adams>(workspace);
}

double adams_step_cost(const Dynamics& dynamics) {
    return 600 + 40 * static_cast<double>(dynamics.size()) + 2 * dynamics.rate_cost();
}

} // namespace odewire::solve
