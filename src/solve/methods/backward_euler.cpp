#include "solve/methods/backward_euler.hpp"

#include <limits>

namespace odewire::solve {
namespace {

class BackwardEuler final : public Stepper {
public:
    explicit BackwardEuler(Workspace& workspace)
        : w_(workspace), residual_(w_.size), correction_(w_.size), start_(w_.size) {}

    void restart() override {}
    int starting_order() const override { return 2; }
    Verdict judge(bool /*interpolated*/) override { return {converged_}; }

    void attempt() override {
        std::copy_n(w_.now.y, w_.size, w_.next.y);
        converged_ = false;
        bool defined = update_residual();
        double previous = std::numeric_limits<double>::infinity();
        for (int k = 0; k < most_iterations && defined && !converged_; ++k) {
            w_.matrix.linearise(w_.time() + w_.step(), w_.next.y);
            if (!w_.matrix.factor(1 / w_.step())) {
                return;
            }
            w_.matrix.solve(residual_.data(), correction_.data(), solve_share);
            defined = apply_correction(k >= undamped_iterations);
            // Convergence is quadratic, so a correction that stops shrinking is rounding.
            const double size = relative_size();
            converged_ = defined && (size < 1e-10 || (size < 1e-6 && size > previous / 2));
            previous = size;
        }
        w_.measure(correction_.data());
        for (std::size_t i = 0; i < w_.size; ++i) {
            start_[i] = (w_.next.y[i] - w_.now.y[i]) / w_.step();
        }
        w_.screen_parabola(start_.data(), 0, start_.data());
    }

    void interpolant(Polynomial& polynomial) override {
        polynomial.reshape(w_.size, 1);
        for (std::size_t i = 0; i < w_.size; ++i) {
            polynomial[0][i] = w_.now.y[i];
            polynomial[1][i] = w_.next.y[i] - w_.now.y[i];
        }
    }

private:
    static constexpr int most_iterations = 200;
    static constexpr int undamped_iterations = 10;
    static constexpr int most_halvings = 30;
    static constexpr double solve_share = 1e-3; // Of the tolerance, so that it never shows.

    bool update_residual() {
        w_.right_side(w_.time() + w_.step(), w_.next.y, residual_.data());
        bool finite = true;
        for (std::size_t i = 0; i < w_.size; ++i) {
            residual_[i] -=
                w_.dynamics().is_algebraic(i) ? 0 : (w_.next.y[i] - w_.now.y[i]) / w_.step();
            finite = finite && std::isfinite(residual_[i]);
        }
        return finite;
    }

    double residual_size() const {
        double size = 0;
        for (std::size_t i = 0; i < w_.size; ++i) {
            size = std::max(size, std::abs(residual_[i]) / w_.tolerance(i));
        }
        return size;
    }

    /// Takes as much of the correction as leaves the rates defined. With `damped` it must also
    /// lower the residual, if any share does, since Newton's method can cycle about a root's edge.
    bool apply_correction(bool damped) {
        const double before = residual_size();
        std::copy_n(w_.next.y, w_.size, start_.begin());
        for (int k = 0; k < most_halvings; ++k) {
            for (std::size_t i = 0; i < w_.size; ++i) {
                w_.next.y[i] = start_[i] + std::ldexp(correction_[i], -k);
            }
            if (update_residual() &&
                (!damped || residual_size() < before || k + 1 == most_halvings)) {
                return true;
            }
        }
        return false;
    }

    double relative_size() const {
        double size = 0;
        for (std::size_t i = 0; i < w_.size; ++i) {
            const double scale = std::abs(w_.next.y[i]) + w_.tolerance(i) / w_.rtol();
            size = std::max(size, std::abs(correction_[i]) / scale);
        }
        return size;
    }

    Workspace& w_;
    std::vector<double> residual_;
    std::vector<double> correction_;
    std::vector<double> start_;
    bool converged_ = false;
};

} // namespace

std::unique_ptr<Stepper> make_backward_euler(Workspace& workspace) {
    return std::make_unique<BackwardEuler>(workspace);
}

} // namespace odewire::solve
