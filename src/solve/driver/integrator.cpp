#include "solve/driver/integrator.hpp"

#include <utility>

#include "solve/jumps/jumps.hpp"
#include "solve/methods/first_step.hpp"
#include "solve/safeguards/edges.hpp"
#include "solve/safeguards/forcing.hpp"
#include "solve/safeguards/peaks.hpp"
#include "solve/safeguards/stall.hpp"

namespace odewire::solve {
namespace {

MethodChoice::Needs needs_of(const Problem& problem, const Settings& settings) {
    const Lowered& lowered = problem.lowered();
    const bool watched = !lowered.switches.empty() || !lowered.edges.empty();
    const bool limited = !lowered.forcing.empty() || !problem.events().empty() ||
                         !settings.limits.stops.empty() || !std::isinf(settings.limits.largest);
    return {.adaptive = settings.step == 0,
            .dense = watched || settings.samples_inside || settings.reports_segments,
            .smooth = !watched && !limited};
}

} // namespace

Integrator::Integrator(const Problem& problem, Settings settings, std::vector<double> inputs,
                       std::span<const double> state, Listener& listener)
    : problem_(problem), settings_(std::move(settings)), listener_(listener),
      direction_(settings_.to < settings_.from ? -1 : 1),
      w_(problem.plain().dynamics(), std::move(inputs), settings_.rtol),
      methods_(w_, settings_.method, needs_of(problem, settings_)),
      watchdog_(w_, listener, settings_.to, settings_.limits.count, settings_.step == 0),
      origin_(settings_.from), next_sample_(settings_.first_sample),
      always_interpolated_(settings_.reports_segments || !problem.lowered().switches.empty()),
      spare_(w_.size) {
    w_.clock[Clock::time] = settings_.from;
    std::copy(state.begin(), state.end(), w_.now.y);
    if (settings_.atol.empty()) {
        tolerance_.emplace(w_, problem.self_driven());
    }
    for (std::size_t i = 0; i < w_.size && !tolerance_; ++i) {
        w_.now.atol[i] = std::max(settings_.atol[i % settings_.atol.size()], least_tolerance);
    }
    if (settings_.step != 0) {
        grid_.emplace(settings_.from, direction_ * settings_.step, settings_.to);
    }
    std::sort(settings_.limits.stops.begin(), settings_.limits.stops.end(),
              [this](double a, double b) { return is_before(b, a); });
}

Integrator::~Integrator() = default;

const Mode& Integrator::mode() const {
    return jumps_ ? jumps_->mode() : problem_.plain();
}

void Integrator::run() {
    for (start(); !finished_; finish_attempt()) {
        begin_attempt();
        attempt();
    }
}

void Integrator::start() {
    const Lowered& lowered = problem_.lowered();
    enter_mode(problem_.plain(), w_);
    if (!lowered.switches.empty() || !problem_.events().empty()) {
        jumps_ = std::make_unique<Jumps>(problem_, w_, listener_, settings_.to);
    }
    if (!lowered.edges.empty()) {
        edges_ = std::make_unique<Edges>(problem_, w_);
    }
    if (!lowered.peaks.empty() && !grid_ && !w_.dynamics().opaque()) {
        peaks_ = std::make_unique<Peaks>(problem_, w_);
    }
    if (!lowered.forcing.empty() && !grid_) {
        forcing_ = std::make_unique<Forcing>(problem_, w_, settings_.to);
    }
    may_cruise_ = !grid_ && !forcing_ && !settings_.reports_steps &&
                  settings_.limits.smallest == 0 && std::isinf(settings_.limits.largest);
    proposal_ = grid_ ? std::numeric_limits<double>::infinity() : settings_.limits.first;
    stop_here(true);
}

/// The run is at a target or a crossing. If `discontinuous`, the steppers' past no longer holds.
void Integrator::stop_here(bool discontinuous) {
    if (discontinuous) {
        std::copy_n(w_.now.y, w_.size, w_.next.y);
    }
    if (discontinuous && jumps_) {
        jumps_->arrive();
    }
    report_here(discontinuous);
    if (discontinuous && jumps_ && !jumps_->stopped() && w_.time() != settings_.to) {
        jumps_->depart();
    }
    finished_ = w_.time() == settings_.to || (jumps_ && jumps_->stopped());
    if (finished_ && !discontinuous) {
        check_for_blow_up();
    }
    if (!finished_) {
        const double stretch = std::abs(w_.time() - std::exchange(origin_, w_.time()));
        elapsed_ = 0;
        last_stall_ = std::numeric_limits<double>::infinity();
        choose_target();
        if (discontinuous) {
            resume(stretch);
        }
    }
}

/// A span that ends on a singularity would yield a large number that the tolerance alone decides.
void Integrator::check_for_blow_up() {
    constexpr double sudden = 1e6;
    constexpr double collapse = 1e3; // Of the step, against the run's mean.
    if (proposal_ * std::max(sudden, collapse * static_cast<double>(w_.stats.steps)) >
        std::abs(elapsed_)) {
        return;
    }
    w_.rates(w_.time(), w_.now.y, spare_.data());
    for (std::size_t i = 0; i < w_.size; ++i) {
        if (w_.is_running_away(i, spare_[i] * elapsed_, std::max(sudden, 1e-3 / w_.rtol()))) {
            throw Failure(Failure::blow_up, i);
        }
    }
}

void Integrator::report_here(bool discontinuous) {
    while (direction_ * (next_sample_ - w_.time()) <= 0 ||
           (discontinuous && same_instant(next_sample_, w_.time()))) {
        next_sample_ = listener_.sample(next_sample_, w_.now.y);
    }
    if (settings_.reports_steps) {
        listener_.step(w_.time(), w_.now.y);
    }
}

void Integrator::choose_target() {
    target_ = settings_.to;
    const auto consider = [&](double time) { target_ = is_before(time, target_) ? time : target_; };
    std::vector<double>& stops = settings_.limits.stops;
    while (!stops.empty() && !is_before(w_.time(), stops.back())) {
        stops.pop_back();
    }
    if (!stops.empty()) {
        consider(stops.back());
    }
    if (grid_) {
        const double next = std::floor(grid_->position(w_.time())) + 1;
        if (next < grid_->position(settings_.to)) {
            consider((*grid_)[static_cast<std::int64_t>(next)]);
        }
    }
    if (jumps_) {
        consider(jumps_->next_event_time());
    }
}

/// `stretch` is the time since the last stop.
void Integrator::resume(double stretch) {
    w_.rates(w_.time(), w_.now.y, spare_.data());
    if (!std::all_of(spare_.begin(), spare_.end(), [](double x) { return std::isfinite(x); })) {
        throw Failure(Failure::undefined);
    }
    if (tolerance_) {
        tolerance_->restart(spare_);
    }
    if (edges_ && edges_->starts_outside()) {
        throw Failure(Failure::undefined);
    }
    if (peaks_) {
        peaks_->restart();
    }
    if (forcing_) {
        forcing_->restart();
    }
    Stepper& stepper = methods_.stepper();
    if (proposal_ == 0 || (!stepper.keeps_stride() && w_.stats.steps > 0)) {
        proposal_ = first_step(w_, spare_, settings_.to - w_.time(), stepper.starting_order());
        // A first-order start must not stride over a short flight between events.
        proposal_ = stretch > 0 ? std::min(proposal_, 1e-3 * stretch) : proposal_;
        proposal_ = std::max({proposal_, settings_.limits.smallest, least_tolerance});
    } else if (jumps_ && jumps_->is_wavering() && !grid_) {
        proposal_ = std::max(std::min(proposal_, std::abs(w_.step()) / 4),
                             64 * epsilon * std::abs(w_.time()));
    }
    methods_.restart();
}

void Integrator::begin_attempt() {
    watchdog_.before_attempt();
    double size = std::min(proposal_, settings_.limits.largest);
    if (forcing_) {
        size = forcing_->limit(size);
    }
    lands_ = std::min(size * most_stretch, settings_.limits.largest * (1 + 1e-9)) >= remaining();
    if (lands_) {
        land_on_target();
    } else {
        w_.clock[Clock::step] = direction_ * size;
        step_end_ = origin_ + (elapsed_ + w_.step());
    }
    interpolated_ = always_interpolated_ || is_before(next_sample_, step_end_);
    if (tolerance_) {
        tolerance_->before_attempt();
    }
    if (may_cruise_) {
        allow_cruising();
    }
}

void Integrator::land_on_target() {
    double step = direction_ * remaining();
    // The rates may be undefined beyond the target, even by one rounding.
    if (!w_.dynamics().autonomous() && is_before(target_, w_.time() + step)) {
        step = target_ - w_.time();
        step = is_before(target_, w_.time() + step) ? std::nextafter(step, 0.0) : step;
    }
    w_.clock[Clock::step] = step;
    step_end_ = target_;
}

void Integrator::finish_attempt(Verdict verdict) {
    if (!verdict.accepted) {
        reject(verdict.factor);
    } else if ((!interpolated_ && !peaks_) || is_sound()) {
        accept(verdict.factor);
    } else {
        methods_.restart();
        if (peaks_) {
            peaks_->restart();
        }
        reject(0.3);
    }
}

/// What error control cannot see: a peak that was leapt, or an interpolant that met 0/0.
bool Integrator::is_sound() {
    if (peaks_ && peaks_->leapt()) {
        return false;
    }
    if (!interpolated_) {
        return true;
    }
    methods_.stepper().interpolant(segment_.polynomial);
    const double* highest = segment_.polynomial[segment_.polynomial.degree];
    return std::all_of(highest, highest + w_.size, [](double x) { return std::isfinite(x); });
}

void Integrator::reject(double factor) {
    ++w_.stats.rejected;
    if (grid_) {
        throw Failure(Failure::fixed_step);
    }
    if (tolerance_) {
        tolerance_->after_rejection(elapsed_);
    }
    const double size = std::abs(w_.step());
    const double smallest =
        std::max({4 * epsilon * std::abs(elapsed_), settings_.limits.smallest, least_tolerance});
    proposal_ = std::max(methods_.after_rejection(size * factor), smallest);
    if (tolerance_ && size <= 16 * epsilon * std::abs(w_.time()) + 4 * smallest &&
        tolerance_->forgive_births()) {
        return;
    }
    if (size <= smallest * most_stretch && proposal_ == smallest && !methods_.turn_stiff()) {
        close_in();
    }
}

/// No step is short enough. That ends the run, unless it is an instant away from a stop.
void Integrator::close_in() {
    const double t = w_.time();
    const double instant = 1e-11 * std::abs(t - settings_.from) + 16 * epsilon * std::abs(t);
    w_.rates(t, w_.now.y, spare_.data());
    const double reach = direction_ * std::min(instant, remaining());
    const double to_crossing = jumps_ ? jumps_->time_to_crossing(spare_, reach) : never;
    const double rest = std::isnan(to_crossing) ? reach : to_crossing;
    if (std::isnan(to_crossing) && remaining() > instant) {
        throw Failure(Failure::stalled);
    }
    const double change = largest_change(
        w_, spare_, rest, tolerance_ ? tolerance_->sizes() : std::span<const double>{});
    // Only an event can end a motion that is still large.
    const bool may_end = change < 1e-2 || !problem_.events().empty();
    if (change < 1e-6) {
        for (std::size_t i = 0; i < w_.size; ++i) {
            w_.now.y[i] += rest * spare_[i];
        }
        w_.clock[Clock::time] = std::abs(rest) < remaining() ? t + rest : target_;
        stop_here(true);
    } else if (may_end && proposal_ < 1e-3 * last_stall_ && rates_outlast_rounding(w_)) {
        last_stall_ = proposal_;
        origin_ = t; // Which lets steps go on shrinking.
        elapsed_ = 0;
    } else {
        throw Failure(Failure::stalled);
    }
}

void Integrator::accept(double factor) {
    ++w_.stats.steps;
    const bool reviews = methods_.count_step();
    if (tolerance_) {
        tolerance_->after_acceptance(elapsed_);
    }
    bool cut_short = (interpolated_ || edges_) && inspect_step();
    cut_short = (tolerance_ && !grid_ && tolerance_->stop_at_zero()) || cut_short;

    std::swap(w_.now, w_.next);
    elapsed_ += w_.step();
    w_.clock[Clock::time] = step_end_;
    if (pushed_out_) {
        throw Failure(Failure::undefined);
    }
    // A step that was only shortened to land says little about the next.
    const double wanted = std::abs(w_.step()) * factor;
    proposal_ = lands_ && factor >= 1 ? std::max(proposal_, wanted) : wanted;
    proposal_ = std::max({proposal_, 4 * epsilon * std::abs(elapsed_), settings_.limits.smallest});
    if (reviews) {
        proposal_ = methods_.review(proposal_, std::abs(settings_.to - step_end_));
    }

    if (cut_short || lands_ || !is_before(step_end_, target_)) {
        stop_here(cut_short || (jumps_ && jumps_->event_is_due()));
    } else if (settings_.reports_steps || next_sample_ == step_end_) {
        report_here(false);
    }
}

/// Looks inside an accepted step: for crossings, edges and samples. Returns whether it has changed
/// the step's end.
bool Integrator::inspect_step() {
    const bool has_switches = !problem_.lowered().switches.empty();
    if (!interpolated_) {
        if (!edges_->any_passed(step_end_, w_.next.y)) {
            return false;
        }
        methods_.stepper().interpolant(segment_.polynomial);
    }
    segment_.from = w_.time();
    segment_.to = step_end_;
    segment_.origin = origin_;
    segment_.offset = elapsed_;
    segment_.step = w_.step();

    const double crossing = has_switches ? jumps_->first_crossing(segment_) : never;
    bool changed = !std::isnan(crossing);
    if (changed && crossing != step_end_) {
        segment_.to = crossing;
        segment_.evaluate(crossing, w_.next.y);
    }
    if (edges_ && edges_->any_passed(segment_.to, w_.next.y)) {
        const Edges::Finding finding = edges_->judge(segment_, w_.next.y);
        changed = changed || finding != Edges::Finding::inside;
        pushed_out_ = finding == Edges::Finding::pushed_out;
    }
    step_end_ = segment_.to;
    if (changed) {
        // What the step did beyond its new end is no size that a variable has had.
        std::copy_n(w_.now.atol, w_.size, w_.next.atol);
    }
    if (settings_.reports_segments) {
        listener_.segment(segment_);
    }
    while (is_before(next_sample_, step_end_) &&
           !((changed || lands_) && same_instant(next_sample_, step_end_))) {
        segment_.evaluate(next_sample_, spare_.data());
        next_sample_ = listener_.sample(next_sample_, spare_.data());
    }
    return changed;
}

} // namespace odewire::solve
