#include "solve/delays/history.hpp"

#include "solve/base/grid.hpp"

namespace odewire::solve {
namespace {

/// Further than so many of its own lengths from a piece, its high powers are mostly rounding.
constexpr double farthest_fraction = 8;

double horner(const Polynomial::Coefficients& c, std::size_t degree, double s) {
    double sum = c[degree];
    while (degree-- > 0) {
        sum = sum * s + c[degree];
    }
    return sum;
}

} // namespace

History::History(double start, std::span<const double> values, std::size_t windows)
    : columns_(values.size()), pieces_{{start, start, 0, 0}},
      epochs_{{.time = -std::numeric_limits<double>::infinity(),
               .edge = -std::numeric_limits<double>::infinity()}},
      windows_(windows), end_(start), next_from_(start) {
    pieces_[0].from = epochs_[0].edge;
    for (const double value : values) {
        coefficients_.push_back({value});
    }
}

double History::free_handle(std::size_t column) {
    return readers_.emplace_back(*this, column, nullptr, false).handle();
}

double History::held_handle(std::size_t column, std::size_t window) {
    return readers_.emplace_back(*this, column, &windows_[window], false).handle();
}

double History::present_handle(std::size_t column, std::size_t window) {
    return readers_.emplace_back(*this, column, &windows_[window], true).handle();
}

std::size_t History::locate(double time, Range range) const {
    const auto beyond =
        std::partition_point(pieces_.begin() + static_cast<std::ptrdiff_t>(range.first) + 1,
                             pieces_.begin() + static_cast<std::ptrdiff_t>(range.last) + 1,
                             [&](const Piece& piece) { return piece.from <= time; });
    return static_cast<std::size_t>(beyond - pieces_.begin()) - 1;
}

void History::seat(Window& window, double time) const {
    const auto beyond = std::partition_point(
        epochs_.begin() + 1, epochs_.end(), [&](const Epoch& epoch) { return epoch.edge <= time; });
    window.epoch = static_cast<std::size_t>(beyond - epochs_.begin()) - 1;
}

double History::room(double time, bool forward, std::size_t count) const {
    const std::size_t known = pieces_.size() - (guesses_ ? 1 : 0);
    const std::size_t piece = locate(time, {0, known - 1});
    if (forward ? piece + count >= known : piece < count) {
        return std::numeric_limits<double>::infinity();
    }
    return std::abs(pieces_[forward ? piece + count : piece + 1 - count].from - time);
}

Polynomial::Coefficients History::differentiated(std::size_t piece, std::size_t column,
                                                 unsigned derivative) const {
    Polynomial::Coefficients c = coefficients_[piece * columns_ + column];
    for (const std::size_t degree = pieces_[piece].degree; derivative > 0; --derivative) {
        for (std::size_t m = 0; m < degree; ++m) {
            c[m] = static_cast<double>(m + 1) * pieces_[piece].pace * c[m + 1];
        }
        c[degree] = 0;
    }
    return c;
}

double History::evaluate(std::size_t piece, std::size_t column, double time,
                         unsigned derivative) const {
    const auto& [from, origin, pace, degree] = pieces_[piece];
    const double s = (time - origin) * pace;
    if (std::abs(s) > farthest_fraction) { // Along the tangent at the nearer end.
        const double end = s > 0 ? 1 : 0;
        const double value = horner(differentiated(piece, column, derivative), degree, end);
        const double slope = horner(differentiated(piece, column, derivative + 1), degree, end);
        return value + slope * (s - end) / pace;
    }
    return derivative == 0 ? horner(coefficients_[piece * columns_ + column], degree, s)
                           : horner(differentiated(piece, column, derivative), degree, s);
}

History::Range History::Reader::range() const {
    const std::size_t last = history_.pieces_.size() - 1;
    if (present_ || window_ == nullptr || window_->roams) {
        return {present_ ? last : 0, last};
    }
    const std::vector<Epoch>& epochs = history_.epochs_;
    const std::size_t next = window_->epoch + 1;
    return {std::min(epochs[window_->epoch].first, last),
            next < epochs.size() ? epochs[next].first - 1 : last};
}

double History::Reader::at(double time, unsigned derivative) const {
    if (present_ && !window_->is_near) {
        return 0;
    }
    const Range allowed = range();
    if (present_ || window_ == nullptr) {
        // The time was rounded as the present is, and what jumped there has its new value.
        const std::size_t piece = history_.locate(time + resolution(history_.end_) / 8, allowed);
        return history_.evaluate(piece, column_, time, derivative);
    }
    const std::vector<Piece>& pieces = history_.pieces_;
    std::size_t piece = std::clamp(window_->piece, allowed.first, allowed.last);
    while (piece < allowed.last && pieces[piece + 1].from <= time) {
        ++piece;
    }
    while (piece > allowed.first && time < pieces[piece].from) {
        --piece;
    }
    window_->piece = piece;
    window_->overlaps = window_->overlaps || time > history_.end_ + resolution(time);
    return history_.evaluate(piece, column_, time, derivative);
}

graph::Interval History::Reader::over(graph::Interval times, unsigned derivative) const {
    if (present_ && !window_->is_near) {
        return {};
    }
    const Range allowed = range();
    const std::size_t first = history_.locate(times.low, allowed);
    const std::size_t last = history_.locate(times.high, allowed);
    graph::Interval found = graph::Interval::point(never);
    for (std::size_t k = first; k <= last; ++k) {
        const auto& [from, origin, pace, degree] = history_.pieces_[k];
        const double a = ((k == first ? times.low : from) - origin) * pace;
        const double b = ((k == last ? times.high : history_.pieces_[k + 1].from) - origin) * pace;
        if (std::max(-a, b) > farthest_fraction) {
            return graph::Interval::everything();
        }
        found = hull(
            found,
            bound_polynomial(history_.differentiated(k, column_, derivative), degree, a, b).first);
    }
    return found;
}

std::span<Polynomial::Coefficients> History::guess(double origin, double step, std::size_t degree) {
    if (!std::exchange(guesses_, true)) {
        pieces_.emplace_back();
        coefficients_.resize(pieces_.size() * columns_);
    }
    pieces_.back() = {next_from_, origin, 1 / step, degree};
    return std::span(coefficients_).last(columns_);
}

void History::flatten_guess() {
    pieces_.back().degree = guesses_ ? 0 : pieces_.back().degree;
}

void History::keep_guess(double end) {
    guesses_ = false;
    end_ = next_from_ = end;
}

void History::open_epoch(double time, int order, int generation) {
    end_ = time;
    const std::size_t known = pieces_.size() - (guesses_ ? 1 : 0);
    if (Epoch& last = epochs_.back(); epochs_.size() > 1 && last.first == known) {
        last.order = std::min(last.order, order);
        last.generation = std::min(last.generation, generation);
        return;
    }
    next_from_ = std::max(time - resolution(time) / 4, pieces_[known - 1].from);
    epochs_.push_back({time, next_from_, known, order, generation});
}

void History::forget_before(double time) {
    const std::size_t known = pieces_.size() - (guesses_ ? 1 : 0);
    const std::size_t count = std::max<std::size_t>(locate(time, {0, known - 1}), 1) - 1;
    pieces_.erase(pieces_.begin(), pieces_.begin() + static_cast<std::ptrdiff_t>(count));
    coefficients_.erase(coefficients_.begin(),
                        coefficients_.begin() + static_cast<std::ptrdiff_t>(count * columns_));
    const auto kept = std::partition_point(epochs_.begin() + 1, epochs_.end(),
                                           [&](const Epoch& e) { return e.first <= count; }) -
                      1;
    const auto gone = static_cast<std::size_t>(kept - epochs_.begin());
    epochs_.erase(epochs_.begin(), kept);
    for (Epoch& epoch : epochs_) {
        epoch.first -= std::min(epoch.first, count);
    }
    for (Window& window : windows_) {
        window.epoch -= std::min(window.epoch, gone);
        window.piece -= std::min(window.piece, count);
    }
}

} // namespace odewire::solve
