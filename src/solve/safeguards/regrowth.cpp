#include "solve/safeguards/regrowth.hpp"

#include <utility>

#include "linear/components.hpp"

namespace odewire::solve {
namespace {

/// A variable keeps still while it stays within so many tolerances.
constexpr double still_tolerances = 10;
/// And while, at that pace, it would cover that no more than so many times in the whole span.
constexpr double fastest_still_pace = 100;
/// A step of this share of the span always gets a look.
constexpr double long_step = 0.125;
/// Looks come at least this often in steps, and once something is still, in the span.
constexpr std::size_t shortest_look_interval = 24;
constexpr std::size_t longest_look_interval = 256;
constexpr double looks_in_span = 16;
/// An instability counts if it has time left for so many e-folds.
constexpr double telling_folds = 3;
/// In steps. Beside so many, one full search costs little.
constexpr std::size_t long_run = 200;
/// A larger block is judged by its trace alone, as all are after so many false alarms.
constexpr std::size_t most_false_alarms = 3;
constexpr std::size_t largest_dense_block = 48;
/// A Jacobian that costs less to make, about a millisecond, is always affordable.
constexpr double cheap_jacobian = 2e6;

} // namespace

// By the norm of exp(A*t), from repeated squaring, for a t at which no transient can matter.
bool grows_faster(std::vector<double> matrix, std::size_t size, double rate) {
    constexpr double folds = 200;
    constexpr int spare_squarings = 24; // Make the error of the first, Euler's, step negligible.
    const auto largest = [&] {
        double found = 0;
        for (const double value : matrix) {
            found = std::max(found, std::abs(value));
        }
        return found;
    };
    const double norm = static_cast<double>(size) * largest() * folds / rate;
    if (!std::isnormal(norm) || norm < folds) {
        return false;
    }
    // The identity is kept apart while the rest is small: (I + B)^2 = I + 2B + B^2.
    const int squarings = 2 * std::ilogb(norm) + spare_squarings;
    for (double& value : matrix) {
        value = std::ldexp(value * folds / rate, -squarings);
    }
    std::vector<double> square(matrix.size());
    for (int k = 0; k < squarings && largest() < std::exp(folds); ++k, matrix.swap(square)) {
        for (std::size_t i = 0; i < size; ++i) {
            for (std::size_t j = 0; j < size; ++j) {
                double& sum = square[i * size + j] = 2 * matrix[i * size + j];
                for (std::size_t m = 0; m < size; ++m) {
                    sum += matrix[i * size + m] * matrix[m * size + j];
                }
            }
        }
    }
    return largest() >= std::exp(folds);
}

Regrowth::Regrowth(const Scene& scene)
    : Safeguard(scene), tracks_(w_.size), next_look_{.steps = shortest_look_interval,
                                                     .largest = long_step * timeline_.span()},
      last_look_(w_.time()), last_restart_(last_look_) {
    for (std::size_t i = 0; i < w_.size; ++i) {
        tracks_[i] = {w_.now.y[i], w_.now.y[i]};
        if (problem_.lowered().lags.is_read(i)) {
            delayed_blocks_.resize(w_.size);
            delayed_blocks_[problem_.blocks().of[i]] = true;
        }
    }
}

void Regrowth::restart(std::span<double> /*rates*/) {
    // A jump may be what makes a rest unstable.
    if (std::abs(w_.time() - last_restart_) * looks_in_span > timeline_.span()) {
        last_restart_ = w_.time();
        next_look_.steps = 0;
    }
    for (std::size_t i = 0; i < w_.size; ++i) {
        if (w_.now.y[i] != w_.next.y[i]) {
            tracks_[i] = {w_.now.y[i], w_.now.y[i]};
        }
        if (w_.now.y[i] == tracks_[i].given && w_.now.y[i] != 0 &&
            std::abs(w_.now.y[i]) < w_.now.atol[i]) {
            next_look_.steps = 0; // A seed under its atol may be gone by the usual time.
        }
    }
}

Allowance Regrowth::allowance() const {
    Allowance left = next_look_;
    left.steps -= std::min(left.steps, w_.stats.steps);
    return done_ ? Allowance{} : left;
}

Safeguard::Refusal Regrowth::inspect(Step& step) {
    if (w_.stats.steps >= next_look_.steps || std::abs(w_.step()) > next_look_.largest ||
        timeline_.is_before(next_look_.horizon, step.end())) {
        look(step.end());
    }
    return std::nullopt;
}

/// One that was put on a rest exactly has every right to stay there. So has one ahead of a front,
/// which the default tolerance follows up from zero.
bool Regrowth::has_arrived(std::size_t i) const {
    const double size = std::abs(w_.next.y[i]);
    if (tracks_[i].given != 0 || w_.peak_share() == 0) {
        return w_.next.y[i] != tracks_[i].given;
    }
    return w_.peak(i) > least_alarming_size / w_.peak_share() &&
           (size > still_tolerances * w_.now.atol[i] || !w_.former_peaks.empty());
}

/// Over the last step, or since the last look. True if one of them has not always been there.
bool Regrowth::find_still(double end) {
    bool any = false;
    for (std::size_t i = 0; i < w_.size; ++i) {
        Track& track = tracks_[i];
        const double y = w_.next.y[i];
        const double reach = still_tolerances * w_.tolerance(i);
        const auto pace = [&](double change, double time) {
            return change > reach ? never : (change + resolution(y)) / reach / std::abs(time);
        };
        track.moved = std::abs(y - std::exchange(track.anchor, y));
        track.pace = std::fmin(pace(track.moved, end - last_look_),
                               pace(std::abs(y - w_.now.y[i]), end - w_.time()));
        track.still = std::abs(y - w_.now.y[i]) <= reach &&
                      track.pace * timeline_.span() < fastest_still_pace && w_.alarms()[i] >= 0 &&
                      (delayed_blocks_.empty() || !delayed_blocks_[problem_.blocks().of[i]]) &&
                      !w_.dynamics().is_algebraic(i);
        any = any || (track.still && has_arrived(i));
    }
    last_look_ = end;
    return any;
}

/// Judges the middle of the step.
void Regrowth::look(double end) {
    const bool any = find_still(end);
    const std::size_t steps = w_.stats.steps;
    next_look_.steps = steps + std::clamp(steps / 2, shortest_look_interval, longest_look_interval);
    next_look_.horizon = any && false_alarms_ < most_false_alarms
                             ? end + (timeline_.to - timeline_.from) / looks_in_span
                             : never;
    const double t = (w_.time() + end) / 2;
    const double least_growth = telling_folds / std::abs(timeline_.to - t);
    const Dynamics& dynamics = w_.dynamics();
    if (!any || done_ || dynamics.opaque() ||
        (w_.stats.jacobians == 0 &&
         dynamics.stiff_start_cost() >
             cheap_jacobian +
                 static_cast<double>(w_.stats.rate_evaluations) * dynamics.rate_cost())) {
        return;
    }
    const Linearisation& linear = dynamics.linearisation();
    pattern_ = &linear.pattern;
    jacobian_.resize(pattern_->entries());
    middle_.resize(w_.size);
    std::transform(w_.now.y, w_.now.y + w_.size, w_.next.y, middle_.begin(),
                   [](double a, double b) { return (a + b) / 2; });
    w_.evaluate(linear.jacobian, t, middle_.data(), jacobian_.data());
    for (double& value : jacobian_) {
        value = std::isfinite(value) ? timeline_.direction * value : 0;
    }
    if (!may_be_unstable(least_growth) && (steps < long_run || false_alarms_ > 0 ||
                                           2 * std::abs(timeline_.to - t) > timeline_.span())) {
        return;
    }
    if (const std::optional<Id> variable = unstable_variable(least_growth)) {
        done_ = true;
        listener_.doubt({Doubt::regrowth, *variable, t});
    } else {
        ++false_alarms_;
    }
}

double Regrowth::entry(std::size_t i, std::size_t j) const {
    const std::span<const Id> row = pattern_->row(i);
    const auto found = std::lower_bound(row.begin(), row.end(), j);
    return found != row.end() && *found == j
               ? jacobian_[pattern_->row_start[i] + (found - row.begin())]
               : 0;
}

/// Whether a still variable is unstable alone or with one partner. That is quick to see, and true
/// of most instabilities. The rest are looked for only once, late in a long run.
bool Regrowth::may_be_unstable(double least_growth) const {
    for (std::size_t i = 0; i < w_.size; ++i) {
        if (!tracks_[i].still) {
            continue;
        }
        const double own = least_growth - entry(i, i);
        for (const Id j : pattern_->row(i)) {
            if (own < 0 || (j < i && tracks_[j].still &&
                            entry(i, j) * entry(j, i) > own * (least_growth - entry(j, j)))) {
                return true;
            }
        }
    }
    return false;
}

/// Whether the variables that move have no hold on a block, as a controller would.
bool Regrowth::is_isolated(std::span<const Id> members) const {
    return std::all_of(members.begin(), members.end(), [&](Id i) {
        double outside = 0;
        double inside = 0;
        for (const Id j : pattern_->row(i)) {
            const double slope = std::abs(entry(i, j));
            if ((j >= w_.size || w_.dynamics().is_algebraic(j)) && slope != 0) {
                return false; // A shared sum or an algebraic variable may follow anything.
            }
            if (j >= w_.size) {
                continue;
            }
            outside += tracks_[j].still ? 0 : slope * tracks_[j].moved;
            inside += tracks_[j].still ? slope * w_.tolerance(j) : 0;
        }
        return outside <= still_tolerances / 2 * inside;
    });
}

std::optional<Id> Regrowth::unstable_variable(double least_growth) const {
    graph::Pattern links;
    for (Id i = 0; i < w_.size; links.end_row(), ++i) {
        for (const Id j : pattern_->row(i)) {
            if (j < w_.size && tracks_[i].still && tracks_[j].still && entry(i, j) != 0) {
                links.columns.push_back(j);
            }
        }
    }
    const graph::Pattern blocks = linear::strong_components(links);
    for (std::size_t k = 0; k < blocks.size(); ++k) {
        const std::span<const Id> members = blocks.row(k);
        const auto moved = std::find_if(members.begin(), members.end(),
                                        [&](Id i) { return tracks_[i].still && has_arrived(i); });
        if (moved == members.end() || !is_isolated(members)) {
            continue;
        }
        double rate = least_growth;
        double trace = 0;
        std::vector<double> matrix;
        for (const Id i : members) {
            rate = std::max(rate, tracks_[i].pace);
            trace += entry(i, i);
            for (std::size_t j = 0;
                 j < members.size() &&
                 members.size() <= (false_alarms_ < most_false_alarms ? largest_dense_block : 2);
                 ++j) {
                matrix.push_back(entry(i, members[j]) * w_.tolerance(members[j]) / w_.tolerance(i));
            }
        }
        if (trace > rate * static_cast<double>(members.size()) ||
            (members.size() > 1 && !matrix.empty() &&
             grows_faster(std::move(matrix), members.size(), rate))) {
            return *moved;
        }
    }
    return std::nullopt;
}

} // namespace odewire::solve
