#include "run/rows.hpp"

#include <fmt/format.h>

#include "graph/tape.hpp"
#include "odewire/error.hpp"

namespace odewire::run {
namespace {

constexpr std::size_t default_points = 201;
constexpr double most_rows = 1e12;

/// The time in which the starting rates would change the state by its own size.
double starting_time_scale(const Instance& instance) {
    std::vector<graph::Id> rates;
    for (const model::Variable& variable : instance.system().variables) {
        rates.push_back(variable.rate);
    }
    Instance start = instance;
    const std::vector<double> values = graph::evaluate(
        instance.system().graph, rates, {&start.from, start.state.data(), start.inputs.data()});
    double size = 0;
    double speed = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
        size = std::fmax(size, std::abs(instance.state[i]));
        speed = std::fmax(speed, std::abs(values[i]));
    }
    return size / speed > 0 ? size / speed : std::numeric_limits<double>::infinity();
}

} // namespace

RowTimes::RowTimes(const Options& options, const Instance& instance)
    : from_(instance.from), to_(instance.to.value_or(instance.from)) {
    const bool spaced = options.points || options.log;
    const std::array ways{!options.at.empty(), spaced, options.every.has_value()};
    const auto chosen = std::count(ways.begin(), ways.end(), true);
    if (chosen > 1) {
        throw ModelError("choose the rows in one way: by at, by points or by every");
    }
    each_step_ = options.each_step || (chosen == 0 && options.step);
    if (!options.at.empty()) {
        take_listed(options);
    }
    if ((each_step_ && chosen == 0) || !options.at.empty()) {
        return;
    }
    auto count = static_cast<double>(options.points.value_or(default_points));
    if (options.every) {
        if (!(*options.every > 0) || std::isinf(*options.every)) {
            throw ModelError(fmt::format("every must be above 0, not {}", *options.every));
        }
        grid_.emplace(from_, std::copysign(*options.every, to_ - from_), to_);
        count = std::ceil(grid_->position(to_)) + 1;
    } else if (count > 2) {
        grid_.emplace(from_, (to_ - from_) / (count - 1), to_);
    }
    if (!(count >= 1 && count <= most_rows)) {
        throw ModelError(fmt::format("a run has from 1 to {:g} rows, not {:g}", most_rows, count));
    }
    count_ = from_ == to_ ? 1 : static_cast<std::int64_t>(count);
    any_inside_ = count_ > 2;
    if (options.log && any_inside_) {
        take_logarithmic(instance);
    }
}

void RowTimes::take_listed(const Options& options) {
    listed_ = options.at;
    count_ = static_cast<std::int64_t>(listed_.size());
    const double direction = to_ < from_ ? -1 : 1;
    for (std::size_t k = 0; k < listed_.size(); ++k) {
        const double time = listed_[k];
        if (k > 0 && direction * (time - listed_[k - 1]) < 0) {
            throw ModelError(fmt::format("the times of rows must be in the order of the run, from "
                                         "{} to {}, but {} comes after {}",
                                         from_, to_, time, listed_[k - 1]));
        }
        any_inside_ = any_inside_ || (time != from_ && time != to_);
    }
    for (const double time : listed_) {
        if (!(direction * (time - from_) >= 0 && direction * (to_ - time) >= 0)) {
            throw ModelError(
                fmt::format("the row at {} lies outside the span from {} to {}", time, from_, to_));
        }
    }
}

/// A span that touches or crosses zero has no logarithm, so there the time since its start is
/// spaced instead, from a millionth of the first time scale.
void RowTimes::take_logarithmic(const Instance& instance) {
    logarithmic_ = true;
    auto intervals = static_cast<double>(count_ - 1);
    double first = std::log10(std::abs(from_));
    double last = std::log10(std::abs(to_));
    if (!(from_ * to_ > 0)) {
        const double length = std::abs(to_ - from_);
        log_origin_ = from_;
        last = std::log10(length);
        first = std::floor(std::log10(std::min(length, starting_time_scale(instance)))) - 6;
        first -= (last - first) / (intervals - 1);
    }
    grid_.emplace(first, (last - first) / intervals, last);
}

void RowTimes::request(solve::Settings& settings) {
    settings.first_sample = next();
    settings.samples_inside = any_inside_;
    settings.reports_steps = each_step_;
}

double RowTimes::next() {
    const std::int64_t k = position_++;
    if (k >= count_) {
        return solve::never;
    }
    if (!listed_.empty()) {
        return listed_[static_cast<std::size_t>(k)];
    }
    if (k == 0 || k == count_ - 1 || !grid_) {
        return k == count_ - 1 ? to_ : from_;
    }
    double time = (*grid_)[k];
    if (logarithmic_) {
        time = log_origin_ + std::copysign(std::pow(10.0, time), to_ - log_origin_);
    }
    return std::clamp(time, std::min(from_, to_), std::max(from_, to_));
}

} // namespace odewire::run
