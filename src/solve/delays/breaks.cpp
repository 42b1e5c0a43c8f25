// The part of `Delays` that follows jumps. One that a lag brings back into the rates is a jump in
// the next derivative, so each return is smoother than the last.
#include "solve/base/bracket.hpp"
#include "solve/delays/delays.hpp"

namespace odewire::solve {
namespace {

/// Error control sees to a jump in any higher derivative.
constexpr int highest_tracked_order = 6;
/// The steppers go on across a jump in any higher derivative than this.
constexpr int highest_restarting_order = 2;
constexpr int most_crossings_in_place = 100;
/// A crossing within this share of the time so far after the last stop has got nowhere.
constexpr double no_progress = 1e-10;

} // namespace

/// Many delays would multiply the stops, so then they are kept for the first few generations.
bool Delays::is_tracked(Jump jump) const {
    return jump.order == 0 ||
           (jump.order <= highest_tracked_order && jump.generation <= generations_);
}

double Delays::next_stop(double target) const {
    const std::span epochs = history_->epochs();
    for (std::size_t lag = 0; lag < courses_.size(); ++lag) {
        if (const std::size_t next = windows_[lag].epoch + 1; next < epochs.size()) {
            const double time = epochs[next].time + courses_[lag].delay;
            target = time < target - resolution(time) ? time : target;
        }
    }
    return target;
}

/// Puts each lag in the epoch that it now reads. Returns the roughest jump that any has brought
/// back.
Delays::Jump Delays::seat_lags() {
    const double t = w_.time();
    const std::span epochs = history_->epochs();
    for (std::size_t lag = 0; lag < courses_.size(); ++lag) {
        windows_[lag].roams = courses_[lag].varies();
    }
    read_times(t, w_.now.y);
    Jump passed;
    for (std::size_t lag = 0; lag < courses_.size(); ++lag) {
        History::Window& window = windows_[lag];
        const std::size_t before = window.epoch;
        if (std::exchange(window.roams, false)) {
            history_->seat(window, times_[lag]);
        }
        while (window.epoch + 1 < epochs.size() &&
               epochs[window.epoch + 1].time + courses_[lag].delay <= t + resolution(t)) {
            ++window.epoch;
        }
        const auto [low, high] = std::minmax(before, window.epoch);
        for (const History::Epoch& epoch : epochs.subspan(low + 1, high - low)) {
            passed = {std::min(passed.order, epoch.order + lags_.all[lag].smoothing),
                      std::min(passed.generation, epoch.generation + 1)};
        }
        set_near(lag, t - times_[lag] <= resolution(t));
    }
    return passed;
}

bool Delays::turn(bool discontinuous) {
    const double t = w_.time();
    const bool is_own = t == std::exchange(own_cut_, never);
    const bool in_place = t - timeline_.origin <= no_progress * (t - timeline_.from);
    crossings_in_place_ = is_own && in_place ? crossings_in_place_ + 1 : 0;
    if (crossings_in_place_ > most_crossings_in_place) {
        throw Failure(Failure::stuck_delay);
    }
    const Jump passed = seat_lags();
    // Whether a value itself jumps is seen afterwards.
    pending_ =
        discontinuous && !is_own ? Jump{1, 0} : Jump{std::max(passed.order, 1), passed.generation};
    discontinuous = discontinuous || pending_.order <= highest_restarting_order;
    if (passed.order <= 1 && jumps_ != nullptr) {
        jumps_->expect_jump();
    }
    // Switches and events may yet move a varying lag anywhere.
    for (std::size_t lag = 0; lag < courses_.size(); ++lag) {
        windows_[lag].roams = courses_[lag].varies();
    }
    return discontinuous;
}

/// How far a value may move at a stop without having jumped, as its constraint is solved anew.
double Delays::mending_of(std::size_t column) const {
    constexpr double most_tolerances = 10;
    const graph::Node symbol = compiled_.columns[column].symbol;
    if (symbol.bank() != Bank::state ||
        !std::ranges::binary_search(w_.dynamics().algebraic(), symbol.index())) {
        return 0;
    }
    const std::size_t i = symbol.index();
    return most_tolerances * (w_.tolerance(i) + w_.rtol() * std::abs(w_.now.y[i]));
}

void Delays::follow_jump(bool discontinuous) {
    Jump jump = std::exchange(pending_, {});
    for (std::size_t column = 0; column < last_values_.size(); ++column) {
        const double value = value_of(column, w_.now.y);
        const double change = std::abs(std::exchange(last_values_[column], value) - value);
        jump = change > mending_of(column) ? Jump{0, 0} : jump;
    }
    if (is_tracked(jump)) {
        history_->open_epoch(w_.time(), jump.order, jump.generation);
    }
    if (discontinuous) {
        guess_line(nullptr);
    }
    seat_lags();
}

void Delays::note_stop(bool discontinuous) {
    follow_jump(discontinuous);
    if (const std::optional ahead = first_ahead(w_.time(), w_.now.y)) {
        throw Failure(Failure::negative_delay, *ahead);
    }
}

/// By the latest `times_`.
bool Delays::stay_in_epochs() const {
    const std::span epochs = history_->epochs();
    for (std::size_t lag = 0; lag < courses_.size(); ++lag) {
        const std::size_t epoch = windows_[lag].epoch;
        if (courses_[lag].varies() &&
            ((epoch > 0 && times_[lag] < epochs[epoch].edge) ||
             (epoch + 1 < epochs.size() && times_[lag] >= epochs[epoch + 1].edge))) {
            return false;
        }
    }
    return true;
}

/// NaN if no varying lag leaves its epoch. One that turns between samples is tried at its turn too.
double Delays::first_exit(const Segment& segment) {
    constexpr std::size_t intervals = 4;
    const std::size_t count = courses_.size();
    const double spacing = (segment.to - segment.from) / intervals;
    const auto stays = [&](double t) {
        read_times(segment, t);
        return stay_in_epochs();
    };
    double outside = never;
    samples_.resize((intervals + 1) * count);
    for (std::size_t k = intervals + 1; k-- > 0;) {
        const double t = segment.to - spacing * static_cast<double>(intervals - k);
        outside = stays(t) || k == 0 ? outside : t;
        std::copy(times_.begin(), times_.end(), &samples_[k * count]);
    }
    for (std::size_t place = count; place < intervals * count; ++place) {
        const double before = samples_[place] - samples_[place - count];
        const double after = samples_[place + count] - samples_[place];
        const double shift = (before + after) / (before - after) / 2; // To a parabola's vertex.
        const std::size_t k = place / count;
        const double t = segment.from + spacing * (static_cast<double>(k) + shift);
        if (std::abs(shift) < 1 && !(t >= outside) && t > segment.from && !stays(t)) {
            outside = t;
        }
    }
    return std::isnan(outside) ? never : bisect(segment.from, outside, stays);
}

} // namespace odewire::solve
