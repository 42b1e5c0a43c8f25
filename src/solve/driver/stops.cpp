// What the driver does at a stop: at the start, a jump, a target or the end.
#include <utility>

#include "solve/driver/integrator.hpp"
#include "solve/methods/first_step.hpp"

namespace odewire::solve {

/// If `discontinuous`, the steppers' past no longer holds.
void Integrator::stop_here(bool discontinuous) {
    discontinuous = delays_ != nullptr ? delays_->turn(discontinuous) : discontinuous;
    const bool jumps = discontinuous && jumps_ != nullptr;
    consults_ = true;
    if (discontinuous) {
        std::copy_n(w_.now.y, w_.size, w_.next.y);
    }
    Follower* follower = discontinuous ? settings_.follower : nullptr;
    if (follower != nullptr) {
        follower->arrive(mode());
    }
    if (jumps) {
        jumps_->arrive();
        if (firings_ && jumps_->has_assigned()) {
            firings_->check_counts();
        }
    } else if (discontinuous && !w_.dynamics().algebraic().empty()) {
        w_.consistency().solve(w_.time(), w_.now.y);
    }
    if (delays_ != nullptr) {
        delays_->note_stop(discontinuous);
    }
    report_here(discontinuous);
    if (jumps && !jumps_->stopped() && w_.time() != settings_.to) {
        jumps_->depart();
    }
    finished_ = w_.time() == settings_.to || (jumps && jumps_->stopped());
    if (finished_ && firings_) { // An event that the departure set off may have stopped the run.
        firings_->check_counts();
    }
    if (finished_ && !discontinuous) {
        for (const auto& safeguard : *safeguards_) {
            safeguard->finish();
        }
    }
    if (!finished_ && follower != nullptr) {
        follower->depart(mode());
    }
    if (!finished_) {
        const double stretch = std::abs(w_.time() - std::exchange(timeline_.origin, w_.time()));
        timeline_.elapsed = 0;
        choose_target();
        if (discontinuous) {
            resume(stretch);
        }
    }
}

void Integrator::report_here(bool discontinuous) {
    while (timeline_.direction * (next_sample_ - w_.time()) <= 0 ||
           (discontinuous && same_instant(next_sample_, w_.time()))) {
        next_sample_ = listener_.sample(next_sample_, w_.now.y);
    }
    if (settings_.reports_steps) {
        listener_.step(w_.time(), w_.now.y);
    }
}

void Integrator::choose_target() {
    timeline_.target = settings_.to;
    const auto consider = [&](double time) {
        timeline_.target = is_before(time, timeline_.target) ? time : timeline_.target;
    };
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
    if (jumps_ != nullptr) {
        consider(jumps_->next_event_time());
    }
    if (delays_ != nullptr) {
        timeline_.target = delays_->next_stop(timeline_.target);
    }
}

/// `stretch` is the time since the last stop.
void Integrator::resume(double stretch) {
    // A first-order start must not stride over a short flight between events.
    constexpr double share_of_stretch = 1e-3;
    w_.rates(w_.time(), w_.now.y, spare_.data());
    for (const auto& safeguard : *safeguards_) {
        safeguard->restart(spare_);
    }
    Stepper& stepper = methods_.stepper();
    double& proposal = timeline_.proposal;
    if (proposal == 0 || (!stepper.keeps_stride() && w_.stats.steps > 0)) {
        proposal = first_step(w_, spare_, settings_.to - w_.time(), stepper.starting_order());
        proposal = stretch > 0 ? std::min(proposal, share_of_stretch * stretch) : proposal;
        proposal = std::max({proposal, settings_.limits.smallest, least_tolerance});
    } else if (jumps_ != nullptr && jumps_->is_wavering() && !grid_) {
        proposal = std::max(std::min(proposal, std::abs(w_.step()) / 4), 4 * resolution(w_.time()));
    }
    methods_.restart();
    if (firings_) {
        firings_->restart(mode(), jumps_ != nullptr && jumps_->has_assigned());
    }
}

} // namespace odewire::solve
