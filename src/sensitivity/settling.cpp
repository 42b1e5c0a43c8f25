#include "sensitivity/settling.hpp"

#include <utility>

namespace odewire::sensitivity {
namespace {

constexpr double growth_between_looks = 2;
/// The end of a transient can hide a drift from one look, but not from two.
constexpr int quiet_looks_needed = 2;
/// What has sunk to this share of its peak is judged by that.
constexpr double least_share_of_peak = 1e-3;
/// Rates that read time may do so only late.
constexpr double shortest_run_if_forced = 1e6;

} // namespace

Settling::Settling(solve::Integrator& integrator, solve::Tangents* tangents, double earliest)
    : integrator_(integrator), tangents_(tangents), earliest_(earliest) {
    const solve::Problem& problem = integrator.problem();
    const auto reads_time = [](const solve::Switch& each) { return !each.follows_state; };
    if (!problem.plain().dynamics().autonomous() ||
        std::ranges::any_of(problem.lowered().switches, reads_time)) {
        earliest_ = std::max(earliest_, integrator.settings().from + shortest_run_if_forced);
    }
}

/// The largest since the last look, as a share of what changed.
double Settling::note_change() {
    const solve::Workspace& w = integrator_.workspace();
    const std::size_t directions = tangents_ != nullptr ? tangents_->directions() : 0;
    last_.resize(w.size * (1 + directions));
    peaks_.resize(last_.size());
    double largest = 0;
    for (std::size_t i = 0, k = 0; i < w.size; ++i) {
        for (std::size_t d = 0; d <= directions; ++d, ++k) {
            const double value = d == 0 ? w.now.y[i] : tangents_->of_variable(i)[d - 1];
            const double atol = d == 0 ? w.now.atol[i] : tangents_->atol(i, d - 1);
            peaks_[k] = std::max(peaks_[k], std::abs(value));
            const double size =
                std::max(std::abs(value), least_share_of_peak * peaks_[k]) + atol / w.rtol();
            const double change = std::abs(value - std::exchange(last_[k], value)) / size;
            if (change > largest) {
                largest = change;
                most_restless_ = i;
            }
        }
    }
    return largest;
}

/// The change that the rounding of the fastest rate could add up to.
double Settling::rounding_over(double duration) {
    const std::vector<double> memories = integrator_.workspace().memories();
    const double shortest = memories.empty() ? duration : *std::ranges::min_element(memories);
    return solve::resolution(1 + duration / shortest);
}

bool Settling::is_settled() {
    const solve::Workspace& w = integrator_.workspace();
    const double elapsed = w.time() - integrator_.settings().from;
    if (elapsed <= growth_between_looks * looked_at_) {
        return false;
    }
    const double duration = elapsed - std::exchange(looked_at_, elapsed);
    const double change = note_change();
    const bool quiet =
        change <= w.rtol() && (change <= last_change_ / 2 || change <= rounding_over(duration));
    last_change_ = change;
    quiet_looks_ = quiet ? quiet_looks_ + 1 : 0;
    return quiet_looks_ >= quiet_looks_needed && w.time() > earliest_ &&
           !(integrator_.next_event_time() < integrator_.settings().to);
}

} // namespace odewire::sensitivity
