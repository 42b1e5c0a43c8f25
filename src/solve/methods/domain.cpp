#include "solve/methods/domain.hpp"

#include <cmath>

#include "solve/base/bracket.hpp"
#include "solve/base/failure.hpp"

namespace odewire::solve {

double Domain::value(const graph::Tape& tape, std::size_t root, double t, double* y) {
    tape.evaluate({&t, y, w_.inputs.data()}, values_);
    return values_[tape.roots[root]];
}

/// In a product such as S*I, the one factor that has gone too far must not hold back the other.
bool Domain::move_alone(const Diffusion::Boundary& boundary, double t, double* y) {
    for (const Id i : boundary.variables) {
        const double outside = y[i];
        const double inside = w_.now.y[i];
        const auto guard_at = [&](double x) {
            y[i] = x;
            return value(boundary.guard, 0, t, y);
        };
        if (outside * inside <= 0 && guard_at(0) == 0) {
            return true;
        }
        if (guard_at(inside) >= 0) {
            y[i] = bisect(outside, inside, [&](double x) { return guard_at(x) < 0; });
            return true;
        }
        y[i] = outside;
    }
    return false;
}

void Domain::move_together(const Diffusion::Boundary& boundary, double t, double* y) {
    const std::vector<double> outside(y, y + w_.size);
    const auto is_outside = [&](double share) {
        for (const Id i : boundary.variables) {
            y[i] = std::lerp(outside[i], w_.now.y[i], share);
        }
        return value(boundary.guard, 0, t, y) < 0;
    };
    if (is_outside(bisect(0, 1, is_outside))) {
        throw Failure(Failure::undefined);
    }
}

/// Whether the drift or the noise on the edge could account for a part of the excess.
bool Domain::pushes_across(const Diffusion::Boundary& boundary, double t, double* y,
                           double excess) {
    constexpr double telling_share = 1e-3;
    const double speed = value(boundary.motion, 0, t, y);
    const double deviation = std::sqrt(values_[boundary.motion.roots[1]] * w_.step());
    return std::max(-speed * w_.step(), deviation) > telling_share * excess;
}

void Domain::enter(double t, double* point) {
    for (const Diffusion::Boundary& boundary : w_.dynamics().diffusion().boundaries()) {
        if (value(boundary.guard, 0, t, point) < 0 && !move_alone(boundary, t, point)) {
            move_together(boundary, t, point);
        }
    }
}

bool Domain::is_repaying(const double* end) const {
    return std::ranges::any_of(debts_,
                               [&](const Debt& debt) { return end[debt.variable] != debt.place; });
}

std::optional<Id> Domain::settle(double t, double* end) {
    for (const Debt& debt : debts_) {
        end[debt.variable] -= debt.amount;
    }
    debts_.clear();
    std::optional<Id> reflected;
    for (const Diffusion::Boundary& boundary : w_.dynamics().diffusion().boundaries()) {
        const double excess = -value(boundary.guard, 0, t, end);
        if (!(excess > 0)) {
            continue;
        }
        outside_.clear();
        for (const Id i : boundary.variables) {
            outside_.push_back(end[i]);
        }
        if (!move_alone(boundary, t, end)) {
            move_together(boundary, t, end);
        }
        const bool reflects = pushes_across(boundary, t, end, excess);
        for (std::size_t k = 0; k < outside_.size(); ++k) {
            if (const Id i = boundary.variables[k]; end[i] != outside_[k] && reflects) {
                reflected = i;
            } else if (end[i] != outside_[k]) {
                debts_.push_back({i, end[i], end[i] - outside_[k]});
            }
        }
    }
    return reflected;
}

void Domain::restart() {
    std::erase_if(debts_, [&](const Debt& debt) { return w_.now.y[debt.variable] != debt.place; });
}

} // namespace odewire::solve
