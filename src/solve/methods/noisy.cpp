#include "solve/methods/noisy.hpp"

#include <limits>
#include <utility>

#include "solve/base/failure.hpp"
#include "solve/methods/noisy_arrays.hpp"

namespace odewire::solve {
namespace {

/// Of a time. The noise has two more digits, and no more.
constexpr double shortest_share = 1e-12;
/// Each atol is this multiple of rtol times its variable's largest size.
constexpr double noisy_peak_share = 1e-3;
/// The first stream is that of the probes, and each motion has one of those after it.
constexpr std::uint64_t probe_stream = first_noise_stream;

/// The share of the usual steps that a run takes.
double fineness_for(double rtol, bool is_followed) {
    constexpr double usual_rtol = 1e-8;
    constexpr double if_followed = 0.1; // A straight line's error is only of the first order.
    return (is_followed ? if_followed : 1) *
           (rtol < usual_rtol ? std::sqrt(std::sqrt(rtol / usual_rtol)) : 1);
}

/// The least difference of times that the noise tells apart.
double tick_at(double t) {
    return power_of_ten(decade_of(std::abs(t)) + 1 - Decimal::precision);
}

/// Whether time has too few digits for what the pace asks. A rate is infinite only at an edge.
bool outruns_time(const Report& report, Method method, bool is_fixed, double t) {
    constexpr double ticks_in_fastest_scale = 20; // An implicit step's last rungs must resolve it.
    const auto exceeds = [&](Pace::Slot slot, double time) {
        return report.pace[slot] * time > 1 && std::isfinite(report.pace[slot]);
    };
    const bool is_implicit = method == Method::rodas5p;
    return (is_implicit && exceeds(Pace::drift, ticks_in_fastest_scale * tick_at(t))) ||
           (!is_fixed &&
            exceeds(is_implicit ? Pace::stiff_smooth : Pace::smooth, shortest_share * std::abs(t)));
}

} // namespace

NoisyStepper::NoisyStepper(Workspace& workspace, const Lowered& lowered, Listener& listener,
                           Plan plan)
    : w_(workspace), lowered_(lowered), listener_(listener), diffusion_(&w_.dynamics().diffusion()),
      random_(plan.random), stride_(plan.method, plan.step,
                                    fineness_for(w_.rtol(), plan.is_followed), plan.to - plan.from),
      domain_(w_), noises_(lowered.noises), motions_(noises_ * (diffusion_->commutes() ? 1 : 2)),
      brownian_(plan.random, probe_stream + 1, motions_),
      storage_(3 * motions_ + 2 * Point::slots(w_.size) + w_.size), at_start_(storage_.data()),
      at_end_(at_start_ + motions_), aside_(at_end_ + motions_),
      fresh_state_(aside_ + motions_ + 2 * Point::slots(w_.size)), is_followed_(plan.is_followed) {
    const auto point_at = [&](double* y) { return Point{y, y + w_.size, y + 2 * w_.size}; };
    side_start_ = point_at(aside_ + motions_);
    side_end_ = point_at(side_start_.y + Point::slots(w_.size));
    if (plan.step > 0) {
        grid_.emplace(plan.from, plan.step, plan.to);
    }
    w_.work.resize(draw_slot(draws_of(Method::rodas5p), w_.size, noises_));
    w_.clock[Clock::span] = plan.to - plan.from; // The pace spreads lasting errors over it.
    // The atols keep the peaks, so a user's own go where an ordinary run has its alarms.
    w_.clock[Clock::peak_share] = noisy_peak_share * w_.rtol();
    for (std::size_t i = 0; i < w_.size && !plan.atol.empty(); ++i) {
        w_.alarms()[i] = plan.atol[i % plan.atol.size()];
    }
}

void NoisyStepper::restart() {
    diffusion_ = &w_.dynamics().diffusion();
    for (std::size_t i = 0; i < w_.size; ++i) {
        w_.now.atol[i] = std::max(w_.now.atol[i], w_.peak_share() * std::abs(w_.now.y[i]));
    }
    domain_.restart();
    survey(w_, w_.time(), w_.now);
    const Report here = report_of(w_.work.data(), w_.now.y, 1);
    if (here.pace[Pace::edge] < 0) {
        throw Failure(Failure::undefined);
    }
    constexpr double fewest_steps = 40;
    const double span = w_.clock[Clock::span];
    if (grid_ ? (*grid_)[1] - (*grid_)[0] < tick_at(w_.time()) / 2
              : span > 0 && span < fewest_steps * shortest_share * std::abs(w_.time())) {
        throw Failure(Failure::stalled);
    }
    if (std::exchange(crossed_, false)) {
        stride_.note_crossing();
    }
    stride_.restart(here, fresh_, is_followed_ || diffusion_->must_resolve());
    fresh_time_ = std::exchange(fresh_, true) ? w_.time() : never;
    std::copy_n(w_.now.y, w_.size, fresh_state_);
}

double NoisyStepper::prepare(double most, double target) {
    const double t = w_.time();
    Decimal end;
    double end_time = 0;
    if (grid_) {
        end_time = (*grid_)[static_cast<std::int64_t>(std::floor(grid_->position(t))) + 1];
    } else {
        if (t == fresh_time_) {
            stride_.foresee_stop(target - t);
        }
        end =
            steps_.next(t, std::max(std::min(most, stride_.size()), shortest_share * std::abs(t)));
        end_time = steps_.time();
    }
    const bool lands = end_time >= target - resolution(target);
    end_time = lands ? target : end_time;
    const double step = end_time - t;
    // The rates may be undefined beyond the target, even by one rounding.
    w_.clock[Clock::step] = lands && t + step > target ? std::nextafter(step, 0.0) : step;

    if (t == end_time_) {
        std::swap(at_start_, at_end_);
    } else if (t != start_time_) {
        brownian_.at(Decimal::nearest(t), at_start_);
    }
    start_time_ = t;
    end_time_ = end_time;
    if (attempted_ != method()) {
        attempted_ = method();
        std::fill_n(w_.now.rate, w_.size, 0); // No probe is remembered.
    }
    end = lands || grid_ ? Decimal::nearest(end_time) : end;
    if (attempted_ == Method::rodas5p) {
        std::copy_n(at_start_, motions_, at_end_);
        draw_rungs(end, at_end_);
        draw_probe();
    } else {
        draw_increments(end, at_start_, at_end_, 0);
    }
    return end_time;
}

/// `reached` takes the motions at the end, and may be `start`.
void NoisyStepper::draw_increments(Decimal end, const double* start, double* reached,
                                   std::size_t draw) {
    double* increments = &w_.work[draw_slot(draw, w_.size, noises_)];
    brownian_.at(end, increments);
    for (std::size_t j = 0; j < motions_; ++j) {
        const double value = increments[j];
        increments[j] = value - start[j];
        reached[j] = value;
    }
}

/// For the clock's step. It takes the motions from its start to its end.
void NoisyStepper::draw_rungs(Decimal end, double* motions) {
    for (std::size_t k = 1; k <= rung_count; ++k) {
        draw_increments(k < rung_count ? Decimal::nearest(end.value() - rungs[k] * w_.step()) : end,
                        motions, motions, k - 1);
    }
}

/// Signs and sizes vary, so that no combination of the noises goes unseen.
void NoisyStepper::draw_probe() {
    double* probe = &w_.work[draw_slot(rung_count, w_.size, noises_)];
    if (noises_ == 1) {
        probe[0] = ++probes_ % 2 == 0 ? 1 : -1;
        return;
    }
    RandomWords words(random_, {probe_stream, 0, ++probes_});
    for (std::size_t j = 0; j < noises_; ++j) {
        const double offset = open_unit(words.next()) - 0.5;
        probe[j] = std::copysign(0.5, offset) + 2 * offset;
    }
}

std::span<const double> NoisyStepper::draws() const {
    return {&w_.work[draw_slot(0, w_.size, noises_)],
            (draws_of(attempted_) - 1) * 2 * noises_ + motions_};
}

void NoisyStepper::attempt() {
    NoisyArrays algebra(w_);
    take_noisy_step(algebra, attempted_);
}

void NoisyStepper::count_fused_attempt() {
    // As arrays count them.
    constexpr std::size_t explicit_evaluations = 9;
    constexpr std::size_t implicit_evaluations = 23;
    constexpr std::size_t implicit_jacobians = 3;
    Stats& stats = w_.stats;
    if (attempted_ == Method::rodas5p) {
        stats.rate_evaluations += implicit_evaluations;
        stats.jacobians += implicit_jacobians;
        stats.factorizations += implicit_jacobians + rung_count;
    } else {
        stats.rate_evaluations += attempted_ == Method::tsit5 ? explicit_evaluations : 1;
    }
}

void NoisyStepper::adopt_fused_attempt() {
    w_.work[Outcome::trouble] != 0 ? attempt() : count_fused_attempt();
}

Report NoisyStepper::report_of(const double* work, const double* end, std::size_t spacing) const {
    Report report{work[Outcome::error * spacing]};
    for (std::size_t k = 0; k < Pace::slots; ++k) {
        report.pace[k] = end[(Point::parts * w_.size + k) * spacing];
    }
    return report;
}

bool NoisyStepper::pass(const double* work, const double* end, std::size_t spacing) {
    const Report report = report_of(work, end, spacing);
    if (work[Outcome::trouble * spacing] != 0 || work[Outcome::switch_margin * spacing] < 0 ||
        report.pace[Pace::room] < 0 || report.pace[Pace::edge] < 0 || domain_.is_owed() ||
        noted_ != attempted_ || !stride_.accepts(report, w_.step()) ||
        outruns_time(report, attempted_, grid_.has_value(), end_time_)) {
        return false;
    }
    if (!stride_.holds(report, w_.step())) {
        Stride next = stride_;
        next.after_acceptance(report, w_.step());
        if (next.method() != attempted_) {
            return false;
        }
        stride_ = next;
    }
    count_fused_attempt();
    return true;
}

void NoisyStepper::note_method() {
    std::vector<Method>& methods = w_.stats.methods;
    w_.stats.method_switches += std::exchange(noted_, attempted_) != Method::automatic ? 1 : 0;
    if (std::ranges::count(methods, attempted_) == 0) {
        methods.push_back(attempted_);
    }
}

Verdict NoisyStepper::judge(bool /*interpolated*/) {
    constexpr double unlimited = std::numeric_limits<double>::infinity();
    Report report = report_of(w_.work.data(), w_.next.y, 1);
    if (!stride_.accepts(report, w_.step())) {
        if (grid_) {
            throw Failure(Failure::fixed_step);
        }
        if (w_.step() <= std::max(2 * shortest_share * std::abs(w_.time()), least_alarming_size) &&
            stride_.size() <= 2 * w_.step()) {
            throw Failure(Failure::stalled);
        }
        stride_.after_refusal(report, w_.step());
        if (attempted_ == Method::rodas5p) {
            std::copy_n(w_.next.rate, w_.size, w_.now.rate);
            zero_non_finite({w_.now.rate, w_.size});
        }
        return {false, unlimited};
    }
    if (report.pace[Pace::edge] >= 0 &&
        outruns_time(report, attempted_, grid_.has_value(), end_time_)) {
        throw Failure(Failure::stalled);
    }
    // On an edge the pace sees no noise, yet a long step would run up a large debt.
    const bool keeps_size = domain_.is_repaying(w_.next.y);
    const double size = stride_.size();
    if (report.pace[Pace::edge] < 0 || domain_.is_owed()) {
        if (const std::optional reflected = domain_.settle(end_time_, w_.next.y)) {
            listener_.doubt({Doubt::reflection, *reflected, end_time_});
        }
        survey(w_, end_time_, w_.next);
        report = report_of(w_.work.data(), w_.next.y, 1);
    }
    if (noted_ != attempted_) {
        note_method();
    }
    crossed_ = report.pace[Pace::room] < 0;
    if (!stride_.holds(report, w_.step())) {
        stride_.after_acceptance(report, w_.step());
    }
    if (keeps_size) {
        stride_.shorten_to(size);
    }
    return {true, unlimited};
}

void NoisyStepper::interpolant(Polynomial& polynomial) {
    const Tableau& tableau = tableau_of(attempted_);
    polynomial.reshape(w_.size, std::max<std::size_t>(tableau.dense.size(), 2));
    std::ranges::fill(polynomial.coefficients, 0);
    std::swap(w_.next, side_end_);
    std::copy_n(w_.now.y, w_.size, side_start_.y);
    std::copy_n(w_.now.atol, w_.size, side_start_.atol);
    std::swap(w_.now, side_start_);
    NoisyArrays algebra(w_, &polynomial);
    if (tableau.is_explicit()) {
        algebra.rates(Row::rate, w_.time(), Row::y);
        explicit_step(algebra, tableau);
    } else {
        rosenbrock_step(algebra, tableau, false);
    }
    interpolate(algebra, tableau);
    std::swap(w_.now, side_start_);
    std::swap(w_.next, side_end_);
    for (std::size_t i = 0; i < w_.size; ++i) { // The others feel the noise only by degrees.
        polynomial[lowered_.shaken[i] ? 1 : 2][i] += w_.next.y[i] - side_end_.y[i];
    }
}

/// From `side_start_` and the motions in `aside_` to `side_end_`. It leaves the workspace's
/// points and clock as they were.
void NoisyStepper::step_aside(double t, double end) {
    const double time = std::exchange(w_.clock[Clock::time], t);
    const double step = std::exchange(w_.clock[Clock::step], end - t);
    if (attempted_ == Method::rodas5p) {
        draw_rungs(Decimal::nearest(end), aside_);
    } else {
        draw_increments(Decimal::nearest(end), aside_, aside_, 0);
    }
    std::swap(w_.now, side_start_);
    std::swap(w_.next, side_end_);
    if (const codegen::Kernel* kernel = diffusion_->fused_if_hot(attempted_, 0)) {
        (*kernel)(w_.step_memory(), w_.scratch);
        adopt_fused_attempt();
    } else {
        attempt();
    }
    std::swap(w_.now, side_start_);
    std::swap(w_.next, side_end_);
    w_.clock[Clock::time] = time;
    w_.clock[Clock::step] = step;
    if (side_end_.y[Point::parts * w_.size + Pace::edge] < 0) {
        domain_.enter(end, side_end_.y);
    }
}

void NoisyStepper::state_at(double t, double* y) {
    // Such a time gets steps from the start that are in proportion to it.
    constexpr double steps_if_early = 8;
    const bool is_early = !grid_ && stride_.is_early(t - fresh_time_);
    double from = is_early ? fresh_time_ : w_.time();
    std::copy_n(is_early ? fresh_state_ : w_.now.y, w_.size, side_start_.y);
    std::copy_n(w_.now.atol, w_.size, side_start_.atol);
    if (is_early) {
        brownian_.at(Decimal::nearest(from), aside_);
        const double size = std::max((t - from) / steps_if_early, shortest_share * std::abs(t));
        for (double to = Decimal::after(from, size).value(); to < t - resolution(t);
             to = Decimal::after(from, size).value()) {
            step_aside(std::exchange(from, to), to);
            std::copy_n(side_end_.y, w_.size, side_start_.y);
        }
    } else {
        std::copy_n(at_start_, motions_, aside_);
    }
    if (t > from) {
        step_aside(from, t);
    }
    std::copy_n(t > from ? side_end_.y : side_start_.y, w_.size, y);
}

void NoisyStepper::follow_cut(double t) {
    if (t == end_time_) {
        return;
    }
    fresh_time_ = never;
    state_at(t, fresh_state_);
    // Those that a search has put on a threshold stay there.
    for (const Id i : diffusion_->searched()) {
        fresh_state_[i] = w_.next.y[i];
    }
    std::copy_n(fresh_state_, w_.size, w_.next.y);
    domain_.enter(t, w_.next.y);
}

} // namespace odewire::solve
