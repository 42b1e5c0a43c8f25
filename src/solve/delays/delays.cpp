// The history's upkeep, and the sizes of steps. Jumps are in breaks.cpp, overlaps in overlap.cpp.
#include "solve/delays/delays.hpp"

#include "solve/base/bracket.hpp"

namespace odewire::solve {
namespace {

/// A step may read across so many of the past's. Anything brief took more, so it cannot be leapt.
constexpr std::size_t most_pieces_read = 4;
/// A varying lag is only foretold, so it may take this many times more before it is refused.
constexpr std::size_t leeway = 3;
/// And it is aimed this much beyond a jump, so that it gets there.
constexpr double overshoot = 1.2;
/// A step that overlaps costs about as much as this many that do not.
constexpr double cost_of_overlap = 4;
/// Pieces shorter than so many resolutions of time do not count.
constexpr double finest_piece = 64;
/// The stops that one jump may bring about, beyond one for each lag.
constexpr double most_stops = 200;
constexpr std::size_t fewest_pieces_to_forget = 64;
constexpr std::size_t most_numbers_in_history = 250'000'000;

} // namespace

Delays::Delays(const Scene& scene, Needs needs)
    : Safeguard(scene), compiled_(*problem_.recollection()), lags_(problem_.lowered().lags),
      needs_(needs), courses_(lags_.all.size()), y_(w_.size), times_(courses_.size()) {
    for (std::size_t column = 0; column < compiled_.columns.size(); ++column) {
        last_values_.push_back(value_of(column, w_.now.y));
    }
    history_ = std::make_shared<History>(w_.time(), last_values_, courses_.size());
    windows_ = history_->windows();
    for (std::size_t column = 0; column < compiled_.columns.size(); ++column) {
        w_.inputs[compiled_.columns[column].slot] = history_->free_handle(column);
    }
    for (const auto& [lag, column, slot] : lags_.readings) {
        w_.inputs[slot] = history_->held_handle(column, lag);
        w_.inputs[slot + 1] = history_->present_handle(column, lag);
    }
    enter_mode(problem_.plain(), w_);

    w_.evaluate(*compiled_.delays, w_.time(), w_.now.y, times_.data());
    for (std::size_t lag = 0; lag < courses_.size(); ++lag) {
        courses_[lag].delay = times_[lag] < 0 ? 0 : times_[lag]; // Only in an idle branch.
        times_[lag] = std::isnan(times_[lag]) ? -1.0 - static_cast<double>(lag) : times_[lag];
    }
    // With m different delays, a jump has (m + g choose g) descendants within g generations.
    std::sort(times_.begin(), times_.end());
    const auto different =
        static_cast<double>(std::unique(times_.begin(), times_.end()) - times_.begin());
    for (double stops = different + 1; generations_ < Jump::smooth; ++generations_) {
        stops *= (different + generations_ + 2) / (generations_ + 2);
        if (stops > most_stops) {
            break;
        }
    }
}

double Delays::value_of(std::size_t column, const double* y) const {
    const graph::Node symbol = compiled_.columns[column].symbol;
    return symbol.bank() == Bank::state ? y[symbol.index()] : w_.inputs[symbol.index()];
}

/// Leaves in `times_` where each lag reads.
void Delays::read_times(double t, const double* y) {
    if (compiled_.times) {
        w_.evaluate(*compiled_.times, t, y, times_.data());
        return;
    }
    for (std::size_t lag = 0; lag < courses_.size(); ++lag) {
        times_[lag] = t - courses_[lag].delay;
    }
}

void Delays::read_times(const Segment& segment, double t) {
    if (t != segment.to) {
        segment.evaluate(t, y_.data());
    }
    read_times(t, t == segment.to ? w_.next.y : y_.data());
}

void Delays::guess(const Polynomial& polynomial) {
    const std::span guessed = history_->guess(w_.time(), w_.step(), polynomial.degree);
    for (std::size_t column = 0; column < guessed.size(); ++column) {
        const graph::Node symbol = compiled_.columns[column].symbol;
        guessed[column] = symbol.bank() == Bank::state
                              ? polynomial.of(symbol.index())
                              : Polynomial::Coefficients{w_.inputs[symbol.index()]};
    }
}

/// From the present values, and level if there are no rates.
void Delays::guess_line(const double* rates) {
    const double span = std::max(timeline_.span(), least_tolerance);
    const std::span guessed = history_->guess(w_.time(), span, 1);
    for (std::size_t column = 0; column < guessed.size(); ++column) {
        const graph::Node symbol = compiled_.columns[column].symbol;
        const double rise =
            rates != nullptr && symbol.bank() == Bank::state ? span * rates[symbol.index()] : 0;
        guessed[column] = {value_of(column, w_.now.y), std::isfinite(rise) ? rise : 0};
    }
}

void Delays::set_near(std::size_t lag, bool near) {
    windows_[lag].is_near = near;
    w_.inputs[lags_.all[lag].nearness] = near ? 1 : 0;
}

void Delays::restart(std::span<double> rates) {
    follow_jump(true); // Events may have run since `note_stop`.
    guess_line(rates.data());
}

/// The longest step in which a lag leaps nothing.
double Delays::limit_of(std::size_t lag) const {
    const Course& course = courses_[lag];
    const bool forward = course.speed > 0;
    const double unseen = finest_piece * resolution(w_.time());
    double room = unseen + history_->room(course.time + (forward ? unseen : -unseen), forward,
                                          most_pieces_read);
    const std::size_t beyond = windows_[lag].epoch + (forward ? 1 : 0);
    if (course.varies() && beyond < history_->epochs().size()) {
        const double to_jump = std::abs(history_->epochs()[beyond].edge - course.time);
        room = std::min(room, overshoot * to_jump + unseen + epsilon * std::abs(w_.step()));
    }
    return room / std::abs(course.speed);
}

double Delays::prepare(double size) {
    const double t = w_.time();
    read_times(t, w_.now.y);
    double before_overlap = std::numeric_limits<double>::infinity();
    for (std::size_t lag = 0; lag < courses_.size(); ++lag) {
        Course& course = courses_[lag];
        course.time = times_[lag];
        if (const double limit = needs_.adaptive ? limit_of(lag) : never; limit > 0) {
            size = std::min(size, limit);
        }
        if (course.speed > 0 && course.delay != 0) {
            before_overlap = std::fmin(before_overlap, (t - course.time) / course.speed);
        }
    }
    if (needs_.adaptive && iterates_ && size > before_overlap &&
        size < cost_of_overlap * before_overlap) {
        size = before_overlap;
    }
    const double step = std::min(size, timeline_.remaining());
    for (std::size_t lag = 0; lag < courses_.size(); ++lag) {
        const Course& course = courses_[lag];
        const double longest = t - course.time + std::max((1 - course.speed) * step, 0.0);
        set_near(lag, 2 * longest < step);
        windows_[lag].overlaps = false;
    }
    return size;
}

Safeguard::Refusal Delays::inspect(Step& step) {
    if (!compiled_.times) {
        return std::nullopt;
    }
    const Segment& segment = step.segment();
    const double exit = first_exit(segment);
    read_times(segment, std::isnan(exit) ? segment.to : exit);
    const double length = (std::isnan(exit) ? segment.to : exit) - segment.from;
    const double unseen = finest_piece * resolution(w_.time());
    for (std::size_t lag = 0; lag < courses_.size(); ++lag) {
        Course& course = courses_[lag];
        const double way = times_[lag] - course.time;
        if (!course.varies() || !std::isfinite(way) || length <= unseen) {
            continue;
        }
        course.speed = way / length;
        const double room = history_->room(course.time + std::copysign(unseen, way), way > 0,
                                           leeway * most_pieces_read);
        if (needs_.adaptive && std::abs(way) > unseen + room) {
            return 0.5;
        }
    }
    if (!std::isnan(exit)) {
        step.cut_at(own_cut_ = exit);
    }
    return std::nullopt;
}

/// The first lookback that is ahead of a time by more than error can explain.
std::optional<std::size_t> Delays::first_ahead(double t, const double* y) {
    if (!compiled_.leads) {
        return std::nullopt;
    }
    leads_.resize(compiled_.leads->size());
    w_.evaluate(*compiled_.leads, t, y, leads_.data());
    const double slack = resolution(t) + w_.rtol() * std::abs(w_.step());
    const auto found =
        std::find_if(leads_.begin(), leads_.end(), [&](double lead) { return lead > slack; });
    return found == leads_.end() ? std::nullopt
                                 : std::optional<std::size_t>(found - leads_.begin());
}

void Delays::record(Step& step) {
    const Segment& segment = step.segment();
    const bool is_kept = segment.to - segment.from > resolution(segment.to);
    if (is_kept) {
        guess(segment.polynomial);
    }
    const auto is_behind = [&](double t) {
        segment.evaluate(t, y_.data());
        return !first_ahead(t, y_.data());
    };
    constexpr int samples = 4;
    for (int k = 1; k <= samples && compiled_.leads; ++k) {
        const double t = segment.to - (segment.to - segment.from) * (samples - k) / samples;
        if (!is_behind(t)) {
            step.cut_at(bisect(segment.from, t, is_behind));
            step.failure.emplace(Failure::negative_delay,
                                 first_ahead(step.end(), w_.next.y).value_or(0));
            break;
        }
    }
    is_kept ? history_->keep_guess(segment.to) : history_->pass_to(segment.to);
    for (std::size_t column = 0; column < last_values_.size(); ++column) {
        last_values_[column] = value_of(column, w_.next.y);
    }
    if (history_->pieces() >= next_forgetting_) {
        forget(segment.from);
    }
}

/// Drops what the rest of the run cannot read, whatever its state and its events may be.
void Delays::forget(double from) {
    const auto leaf = [&](const graph::Node& symbol) {
        if (symbol.bank() == Bank::time) {
            return graph::Interval{from, timeline_.to};
        }
        const bool is_known = symbol.bank() == Bank::input && !lags_.assigned[symbol.index()] &&
                              std::none_of(compiled_.columns.begin(), compiled_.columns.end(),
                                           [&](auto each) { return each.slot == symbol.index(); });
        return is_known ? graph::Interval::point(w_.inputs[symbol.index()])
                        : graph::Interval::everything();
    };
    if (!needs_.keeps_all) {
        std::vector<graph::Interval> bounds;
        graph::bound(compiled_.reach, leaf, bounds);
        double earliest = from;
        for (const Id root : compiled_.reach.roots) {
            earliest = std::fmin(earliest, bounds[root].low);
        }
        history_->forget_before(earliest);
    }
    if (history_->numbers() > most_numbers_in_history) {
        throw Failure(Failure::long_past);
    }
    next_forgetting_ = history_->pieces() + history_->pieces() / 4 + fewest_pieces_to_forget;
}

} // namespace odewire::solve
