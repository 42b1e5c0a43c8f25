#include "solve/safeguards/leaps.hpp"

namespace odewire::solve {
namespace {

/// An interpolant's slope is less accurate than its value, so a defect must be this many times the
/// tolerance, and the usual defect, to count.
constexpr double telling_defect = 30;
/// A step with more to look into is cheaper to halve.
constexpr int most_samples = 300;
/// Unless it is under this share of the span, when all that it has found is rounding.
constexpr double shortest_crowded = 1e-7;
/// No feature lies at this share of a step because its ends are round numbers.
constexpr double uneven_half = 0.4871;

} // namespace

/// Whether the margins would suspect a step that was just this piece.
bool Leaps::is_suspect(double from, double to) {
    std::array<double, Clock::slots> clock{};
    clock[Clock::time] = w_.time() + from * w_.step();
    clock[Clock::step] = (to - from) * w_.step();
    polynomial_->evaluate(from, start_.data());
    polynomial_->evaluate(to, end_.data());
    polynomial_->evaluate_slope(from, to - from, &work_[Outcome::slope(0, w_.size)]);
    polynomial_->evaluate_slope(to, to - from, &work_[Outcome::slope(1, w_.size)]);
    w_.dynamics().screen()(
        {clock.data(), start_.data(), w_.inputs.data(), work_.data(), end_.data()}, w_.scratch);
    return work_[Outcome::leap_margin] < 0;
}

/// How far the rates at a point of the interpolant would part from it in one step. Leaves the point
/// in `start_`.
void Leaps::find_defects(double s, std::vector<double>& defects) {
    defects.resize(w_.size);
    polynomial_->evaluate(s, start_.data());
    polynomial_->evaluate_slope(s, 1, end_.data());
    w_.rates(w_.time() + s * w_.step(), start_.data(), defects.data());
    for (std::size_t i = 0; i < w_.size; ++i) {
        defects[i] = std::abs(defects[i] * w_.step() - end_[i]);
    }
    w_.apply_mass(defects.data()); // An algebraic variable gathers nothing from what was leapt.
}

/// How far the rates could take a variable in one step, as the state in `start_` moves by so many
/// tolerances and by its rounding.
void Leaps::find_spreads(double s, double tolerances, std::vector<double>& spreads) {
    const graph::Tape& rates = w_.dynamics().rate_tape();
    const auto radius = [&](std::size_t i) {
        return tolerances * (w_.now.atol[i] + w_.rtol() * std::abs(start_[i]));
    };
    w_.bound(rates, graph::Interval::point(w_.time() + s * w_.step()), start_.data(), radius,
             bounds_, 2 * epsilon);
    spreads.resize(w_.size);
    for (std::size_t i = 0; i < w_.size; ++i) {
        spreads[i] =
            std::fmax(bounds_[rates.roots[i]].width() * std::abs(w_.step()), 0); // NaN on overflow.
    }
}

/// A stiff rate magnifies the interpolant's error all along the step. The median of three samples
/// measures that, even if one of them meets what was leapt, and the tolerances bound it.
void Leaps::find_stiff_defects() {
    constexpr std::array places{0.17, 0.79, 0.43};
    for (std::size_t k = 0; k < places.size(); ++k) {
        find_defects(places[k], samples_[k]);
    }
    find_spreads(places.back(), telling_defect, stiff_defects_);
    for (std::size_t i = 0; i < w_.size; ++i) {
        const double low = std::fmin(samples_[0][i], samples_[1][i]);
        const double high = std::fmax(samples_[0][i], samples_[1][i]);
        const double median = std::fmax(low, std::fmin(high, samples_[2][i]));
        stiff_defects_[i] = std::fmin(stiff_defects_[i], telling_defect * median);
    }
}

bool Leaps::is_astray(double s) {
    find_defects(s, defects_);
    if (!w_.dynamics().algebraic().empty() &&
        !w_.consistency().is_near_root(w_.time() + s * w_.step(), start_.data(), telling_defect)) {
        return true;
    }
    roundings_.clear();
    for (std::size_t i = 0; i < w_.size; ++i) {
        const double excess =
            defects_[i] - telling_defect * (w_.tolerance(i) + w_.rtol() * std::abs(w_.next.y[i]));
        if (!(excess > 0)) {
            continue;
        }
        if (stiff_defects_.empty()) {
            find_stiff_defects();
            polynomial_->evaluate(s, start_.data());
        }
        if (excess <= stiff_defects_[i]) {
            continue;
        }
        if (roundings_.empty()) { // Beside a 0/0 the rates are mostly rounding.
            find_spreads(s, 0, roundings_);
        }
        if (excess > roundings_[i]) {
            return true;
        }
    }
    return false;
}

Safeguard::Refusal Leaps::inspect(Step& step) {
    if (!w_.is_below_margin(Outcome::leap_margin)) {
        return std::nullopt;
    }
    if (!w_.dynamics().algebraic().empty() &&
        !w_.consistency().is_near_root(step.end(), w_.next.y, telling_defect)) {
        return 0.1;
    }
    // A barrier at zero may be too thin for any sample, but what cannot turn negative must not.
    for (std::size_t i = 0; i < w_.size; ++i) {
        if (w_.now.y[i] > telling_defect * w_.tolerance(i) &&
            w_.next.y[i] < -telling_defect * w_.tolerance(i) &&
            premises_.signs().is_never_negative(i)) {
            return std::clamp(0.9 * w_.now.y[i] / (w_.now.y[i] - w_.next.y[i]), 0.1, 0.9);
        }
    }
    polynomial_ = &step.segment().polynomial;
    start_.resize(w_.size);
    end_.resize(w_.size);
    work_.resize(Outcome::reach(w_.size) + w_.size);
    stiff_defects_.clear();
    pieces_.assign(1, {0, 1});
    for (int samples = 0; !pieces_.empty(); ++samples) {
        const auto [from, to] = pieces_.back();
        pieces_.pop_back();
        const double middle = from + uneven_half * (to - from);
        if (samples == most_samples && std::abs(w_.step()) < shortest_crowded * timeline_.span()) {
            break;
        }
        if (samples == most_samples || is_astray(middle)) {
            return std::clamp(0.9 * middle, 0.1, 0.5);
        }
        for (const auto& [a, b] : {std::pair(middle, to), std::pair(from, middle)}) {
            if (b - a > resolution(1) && is_suspect(a, b)) {
                pieces_.emplace_back(a, b);
            }
        }
    }
    return std::nullopt;
}

} // namespace odewire::solve
