#include "solve/compiled/iteration_matrix.hpp"

#include <algorithm>
#include <limits>

#include "solve/compiled/workspace.hpp"

namespace odewire::solve {

void IterationMatrix::reset() {
    jacobian_.clear();
    solver_.reset();
    regular_ = false;
}

void IterationMatrix::linearise(double t, const double* y) {
    const Linearisation& linear = w_.dynamics().linearisation();
    ++w_.stats.jacobians;
    time_ = t;
    jacobian_.resize(linear.pattern.entries());
    w_.evaluate(linear.jacobian, t, y, jacobian_.data());
    zero_non_finite(jacobian_);
}

bool IterationMatrix::factor(double shift) {
    if (!solver_) {
        const linear::Plan& plan = w_.dynamics().linearisation().plan;
        solver_.emplace(plan);
        allowed_errors_.resize(plan.iterates() ? w_.size : 0);
    }
    ++w_.stats.factorizations;
    shift_ = shift;
    regular_ = solver_->factor(jacobian_, shift);
    return regular_;
}

void IterationMatrix::solve(const double* right_side, double* x, double share) {
    for (std::size_t i = 0; i < allowed_errors_.size(); ++i) {
        allowed_errors_[i] = share * w_.tolerance(i);
    }
    const linear::Accuracy accuracy{allowed_errors_, share * w_.rtol()};
    bool solved = regular_ && solver_->solve(right_side, x, accuracy);
    if (!solved && insists_ && solver_->stop_iterating()) {
        solved = factor(shift_) && solver_->solve(right_side, x);
    }
    if (!solved) {
        std::fill_n(x, w_.size, std::numeric_limits<double>::quiet_NaN());
    }
}

} // namespace odewire::solve
