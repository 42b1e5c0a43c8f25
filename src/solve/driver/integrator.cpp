#include "solve/driver/integrator.hpp"

#include <utility>

#include "linear/finite.hpp"

namespace odewire::solve {
namespace {

MethodChoice::Needs needs_of(const Problem& problem, const Settings& settings) {
    const Lowered& lowered = problem.lowered();
    const bool watched = !lowered.switches.empty() || !lowered.edges.empty() ||
                         problem.recollection() != nullptr || !problem.channels().empty();
    const bool limited = !lowered.forcing.empty() || !lowered.gates.empty() ||
                         !problem.events().empty() || !settings.limits.stops.empty() ||
                         !std::isinf(settings.limits.largest);
    const bool followed = settings.follower != nullptr;
    return {.adaptive = settings.step == 0,
            .dense = watched || followed || settings.samples_inside || settings.reports_segments,
            .smooth = !watched && !followed && !limited,
            .followed = followed,
            .still = problem.stands_still()};
}

} // namespace

Integrator::Integrator(const Problem& problem, Settings settings, std::vector<double> inputs,
                       std::span<const double> state, Listener& listener)
    : problem_(problem), settings_(std::move(settings)), listener_(listener),
      timeline_(settings_.from, settings_.to),
      w_(problem.plain().dynamics(), std::move(inputs), settings_.rtol),
      methods_(w_, settings_.method, needs_of(problem, settings_), make_noisy_stepper()),
      step_(w_, timeline_, [this](Polynomial& along) { methods_.stepper().interpolant(along); }),
      next_sample_(settings_.first_sample), spare_(w_.size) {
    w_.clock[Clock::time] = settings_.from;
    std::copy(state.begin(), state.end(), w_.now.y);
    for (std::size_t i = 0; i < w_.size; ++i) {
        const double given = settings_.atol.empty() ? 0 : settings_.atol[i % settings_.atol.size()];
        w_.now.atol[i] = std::max(given, least_tolerance);
    }
    if (settings_.step != 0 && noisy_ == nullptr) {
        grid_.emplace(settings_.from, timeline_.direction * settings_.step, settings_.to);
    }
    std::sort(settings_.limits.stops.begin(), settings_.limits.stops.end(),
              [this](double a, double b) { return is_before(b, a); });
}

void Integrator::run() {
    for (start(); !finished_; finish_attempt()) {
        begin_attempt();
        attempt();
    }
}

void Integrator::start() {
    enter_mode(problem_.plain(), w_);
    const Scene scene{problem_, w_, timeline_, listener_, settings_.follower};
    if (settings_.follower != nullptr) {
        settings_.follower->start(scene, !grid_);
    }
    const bool adaptive = !grid_ && !problem_.stands_still();
    safeguards_.emplace(scene, Safeguards::Needs{adaptive, settings_.atol.empty(),
                                                 settings_.limits.count, settings_.keeps_past});
    jumps_ = safeguards_->jumps();
    delays_ = safeguards_->delays();
    if (!problem_.channels().empty()) {
        firings_ =
            std::make_unique<Firings>(scene, jumps_, settings_.random, settings_.limits.firings);
    }
    keeps_steps_ = delays_ != nullptr || firings_ || settings_.follower != nullptr;
    const bool sets_steps = !grid_ && noisy_ == nullptr; // Noise sets its own.
    may_cruise_ = sets_steps && !keeps_steps_ && !settings_.reports_steps &&
                  settings_.limits.smallest == 0 && std::isinf(settings_.limits.largest);
    timeline_.proposal =
        adaptive && sets_steps ? settings_.limits.first : std::numeric_limits<double>::infinity();
    stop_here(true);
}

void Integrator::begin_attempt() {
    double size = std::min(timeline_.proposal, settings_.limits.largest);
    if (settings_.follower != nullptr) {
        size = std::min(size, std::max(settings_.follower->largest_step(), shortest_step()));
    }
    if (consults_ || !is_allowed(size)) {
        size = consult_safeguards(size);
    }
    if (noisy_ != nullptr) {
        return begin_noisy_attempt(size);
    }
    lands_ = std::min(size * most_stretch, settings_.limits.largest * (1 + 1e-9)) >=
             timeline_.remaining();
    if (lands_) {
        land_on_target();
    } else {
        w_.clock[Clock::step] = timeline_.direction * size;
        step_end_ = timeline_.origin + (timeline_.elapsed + w_.step());
    }
    interpolated_ =
        settings_.reports_segments || keeps_steps_ || is_before(next_sample_, step_end_);
    if (may_cruise_) {
        allow_cruising();
    }
}

bool Integrator::is_allowed(double size) const {
    const double farthest = w_.time() + timeline_.direction * most_stretch * size;
    return size <= allowance_.largest && !is_before(allowance_.horizon, farthest);
}

/// Returns the size that the attempt may have.
double Integrator::consult_safeguards(double size) {
    for (const auto& safeguard : *safeguards_) {
        size = safeguard->prepare(size);
    }
    allowance_ = {};
    for (const auto& safeguard : *safeguards_) {
        const Allowance each = safeguard->allowance();
        allowance_.steps = std::min(allowance_.steps, each.steps);
        allowance_.retries = std::min(allowance_.retries, each.retries);
        allowance_.largest = std::min(allowance_.largest, each.largest);
        if (std::isnan(allowance_.horizon) || is_before(each.horizon, allowance_.horizon)) {
            allowance_.horizon = each.horizon;
        }
    }
    allowance_.steps += w_.stats.steps;
    allowance_.retries += w_.stats.rejected;
    consults_ = !is_allowed(size);
    return size;
}

void Integrator::land_on_target() {
    double step = timeline_.direction * timeline_.remaining();
    // The rates may be undefined beyond the target, even by one rounding.
    if (!w_.dynamics().autonomous() && is_before(timeline_.target, w_.time() + step)) {
        step = timeline_.target - w_.time();
        step = is_before(timeline_.target, w_.time() + step) ? std::nextafter(step, 0.0) : step;
    }
    w_.clock[Clock::step] = step;
    step_end_ = timeline_.target;
}

Verdict Integrator::judge_with_delays() {
    constexpr double share_if_unsettled = 0.4;
    Stepper& stepper = methods_.stepper();
    delays_->set_iterating(one_step() != nullptr);
    if (one_step() != nullptr && delays_->overlaps() &&
        !delays_->settle([&](Polynomial& along) { stepper.interpolant(along); },
                         [&] { attempt(); })) {
        return {false, share_if_unsettled};
    }
    return stepper.judge(true);
}

void Integrator::finish_attempt(Verdict verdict) {
    if (!verdict.accepted) {
        reject(verdict.factor);
    } else if (const Safeguard::Refusal share = inspect_step()) {
        methods_.restart();
        reject(*share);
    } else {
        accept(verdict.factor);
    }
}

/// Looks for what error control cannot see.
Safeguard::Refusal Integrator::inspect_step() {
    constexpr double share_after_undefined = 0.3;
    step_.renew(step_end_);
    // The interpolant's own stages may have met 0/0.
    if (interpolated_ || w_.is_below_margin(Outcome::switch_margin)) {
        const Polynomial& along = step_.segment().polynomial;
        if (!linear::all_finite({along[along.degree], w_.size})) {
            return share_after_undefined;
        }
    }
    consults_ = consults_ || is_suspect() || w_.stats.steps >= allowance_.steps;
    if (consults_) {
        for (const auto& safeguard : *safeguards_) {
            if (const Safeguard::Refusal share = safeguard->inspect(step_)) {
                return share;
            }
        }
    }
    return std::nullopt;
}

void Integrator::reject(double factor) {
    consults_ = consults_ || w_.stats.rejected >= allowance_.retries;
    ++w_.stats.rejected;
    if (grid_) {
        throw Failure(Failure::fixed_step);
    }
    const double size = std::abs(w_.step());
    const double smallest = std::max(shortest_step(), least_tolerance);
    timeline_.proposal = std::max(methods_.after_rejection(size * factor), smallest);
    const bool stuck =
        size <= smallest * most_stretch && timeline_.proposal == smallest && !methods_.turn_stiff();
    consults_ = consults_ || stuck;
    if (!consults_) {
        return;
    }
    for (const auto& safeguard : *safeguards_) {
        if (const auto remedy = safeguard->refused(stuck); remedy != Safeguard::Remedy::nothing) {
            return remedy == Safeguard::Remedy::moved ? stop_here(true) : void();
        }
    }
}

void Integrator::accept(double factor) {
    if (delays_ != nullptr) {
        delays_->record(step_);
    }
    ++w_.stats.steps;
    const bool reviews = methods_.count_step();
    step_end_ = step_.end();
    if (jumps_ != nullptr) {
        jumps_->record_passages(step_);
    }
    if (noisy_ != nullptr) {
        finish_noisy_step();
    } else if (firings_) {
        fire_inside();
    } else if (interpolated_) {
        report_inside();
    }
    std::swap(w_.now, w_.next);
    timeline_.elapsed += w_.step();
    w_.clock[Clock::time] = step_end_;
    if (step_.failure) {
        throw Failure(*step_.failure);
    }
    // A step that was only shortened to land says little about the next.
    const double wanted = std::abs(w_.step()) * factor;
    double& proposal = timeline_.proposal;
    proposal =
        std::max(lands_ && factor >= 1 ? std::max(proposal, wanted) : wanted, shortest_step());
    if (reviews) {
        proposal = methods_.review(proposal, std::abs(settings_.to - step_end_));
    }

    if (step_.is_cut() || lands_ || !is_before(step_end_, timeline_.target)) {
        stop_here(step_.is_cut() || (jumps_ != nullptr && jumps_->event_is_due()));
    } else if (settings_.reports_steps || next_sample_ == step_end_) {
        report_here(false);
    }
}

void Integrator::report_inside() {
    const Segment& segment = step_.segment();
    if (settings_.follower != nullptr) {
        settings_.follower->follow(
            {segment, step_.is_cut(), methods_.method(),
             settings_.reports_segments || is_before(next_sample_, step_end_)});
    }
    if (settings_.reports_segments) {
        listener_.segment(segment);
    }
    while (is_sample_inside()) {
        segment.evaluate(next_sample_, spare_.data());
        if (w_.dynamics().is_constrained()) {
            w_.consistency().polish(next_sample_, spare_.data());
        }
        next_sample_ = listener_.sample(next_sample_, spare_.data());
    }
}

} // namespace odewire::solve
