#include "solve/safeguards/faces.hpp"

#include <utility>

namespace odewire::solve {
namespace {

/// Under this share of the size that its atol was set for, a variable calls for a survey. Its
/// tolerance is then a tenth more than it should be.
constexpr double alarming_depth = 1e-5;
/// Under this share of its peak it counts as sunk, so that those which sink together are seen
/// together.
constexpr double sunk_depth = 1e-2;
constexpr double deep_depth = 1e-8;
/// An event that cuts a variable to under this share has started it afresh.
constexpr double dilution = 1e-3;
/// An operand magnifies the sunk variables if their atols could move it by so many rtols.
constexpr double magnification = 100;
constexpr double loosest_bearable = 1e-3;
/// In a block of at most so many variables, even digits of no use cost little. So they are kept:
/// all those of a plain decay, and others down to this share of their peak.
constexpr std::uint32_t small_block = 8;
constexpr double courtesy_depth = 1e-24;
/// No atol asks for a fall to be timed more finely than this share of the time since the last stop.
constexpr double finest_timing = 1e-12;
/// An atol stays above this share of what the others' tolerances leave uncertain.
constexpr double share_of_doubt = 1e-4;
/// Within so many atols of zero, a variable cannot be told from it.
constexpr double noise = 100;

} // namespace

double usual_alarm(const Workspace& w) {
    return alarming_depth / w.peak_share();
}

Faces::Faces(const Scene& scene, Premises& premises) : Safeguard(scene), premises_(premises) {}

void Faces::restart(std::span<double> /*rates*/) {
    for (std::size_t i = 0; i < w_.size; ++i) {
        const double size = std::abs(w_.now.y[i]);
        const double before = std::abs(w_.next.y[i]);
        if (size > 0 && size < dilution * before && before > dilution * w_.peak(i)) {
            w_.now.atol[i] = least_tolerance;
            w_.former_peaks.resize(w_.size);
            w_.former_peaks[i] = 0;
        }
        w_.now.atol[i] = std::max(w_.now.atol[i], w_.peak_share() * size);
        w_.alarms()[i] = w_.alarms()[i] < 0 ? w_.alarms()[i] : usual_alarm(w_);
    }
}

Allowance Faces::allowance() const {
    return {.steps = held_above_zero_.empty() ? Allowance::unlimited : 0};
}

Safeguard::Refusal Faces::inspect(Step& step) {
    if (w_.is_below_margin(Outcome::alarm_margin) && !step.is_cut()) {
        survey(step.end());
    }
    for (const Id i : held_above_zero_) {
        if (const double y = w_.next.y[i];
            y < 0 || (y > 0 && y < noise * w_.now.atol[i] && rests_at_zero(i, step.end()))) {
            w_.next.y[i] = 0;
            step.cut_at(step.end());
        }
    }
    std::erase_if(held_above_zero_, [&](Id i) { return w_.next.y[i] == 0 && w_.now.y[i] == 0; });
    return std::nullopt;
}

bool Faces::rests_at_zero(Id i, double time) {
    std::vector<double> rates(w_.size);
    const double value = std::exchange(w_.next.y[i], 0);
    w_.rates(time, w_.next.y, rates.data());
    w_.next.y[i] = value;
    return rates[i] == 0;
}

void Faces::survey(double time) {
    w_.former_peaks.resize(w_.size);
    depths_.resize(w_.size);
    for (std::size_t i = 0; i < w_.size; ++i) {
        const double depth = size_of(i) / w_.peak(i);
        if (w_.alarms()[i] < 0) {
            depths_[i] = depth == 0 ? Depth::absent : Depth::afloat;
        } else {
            depths_[i] = depth < deep_depth ? Depth::deep
                                            : (depth < sunk_depth ? Depth::sunk : Depth::afloat);
        }
    }
    find_magnified(time);
    find_needed_depths(*premises_.fates(depths_));
    find_doubts(time);
    held_above_zero_.clear();
    for (std::size_t i = 0; i < w_.size; ++i) {
        if (has_sunk(depths_[i])) {
            set_tolerance(i);
        } else if (w_.alarms()[i] >= 0) {
            w_.alarms()[i] = usual_alarm(w_);
        }
    }
}

/// Compares the amplifiers' operands with the sunk variables at zero, and at their atols.
void Faces::find_magnified(double time) {
    const auto& [amplifiers, operands] = problem_.amplified();
    magnified_.assign(w_.size, 1);
    if (operands.size() == 0) {
        return;
    }
    std::array<std::vector<double>, 2> values;
    std::vector<double> y(w_.size);
    for (std::size_t k = 0; k < values.size(); ++k) {
        for (std::size_t i = 0; i < w_.size; ++i) {
            // Unequal multiples keep the difference of two like variables from vanishing.
            const double multiple = static_cast<double>(k) * (1 + 1 / static_cast<double>(i + 1));
            y[i] = has_sunk(depths_[i]) ? multiple * w_.peak_share() * w_.peak(i) : w_.next.y[i];
        }
        values[k].resize(operands.size());
        w_.evaluate(operands, time, y.data(), values[k].data());
    }
    // Each is moved by some multiple of what it could bear, so the variables must be followed that
    // much further down.
    const double bearable = std::min(magnification * w_.rtol(), loosest_bearable);
    std::vector<double> depths(operands.size());
    for (std::size_t k = 0; k < depths.size(); ++k) {
        const double scale = k < amplifiers.relative_count ? std::abs(values[0][k]) : 1;
        const double change = std::abs(values[1][k] - values[0][k]);
        depths[k] = change > bearable * scale ? w_.rtol() * scale / change : 1;
    }
    amplifiers.pass_down(depths, magnified_);
}

void Faces::find_needed_depths(const Fates& fates) {
    const Blocks& blocks = problem_.blocks();
    std::vector<std::pair<double, Id>> followed;
    needed_ = magnified_;
    for (Id i = 0; i < w_.size; ++i) {
        if (!has_sunk(depths_[i])) {
            continue;
        }
        const bool is_plain = fates.feeders.row(i).empty();
        if (blocks.read_count[blocks.of[i]] <= small_block &&
            (is_plain || premises_.signs().is_never_negative(i))) {
            needed_[i] = std::min(needed_[i], is_plain ? 0 : courtesy_depth);
        }
        needed_[i] = fates.dies[i] && !fates.seeds[i] && !problem_.lowered().lags.is_read(i)
                         ? needed_[i]
                         : 0;
        followed.emplace_back(std::max(needed_[i], size_of(i) / w_.peak(i)), i);
    }
    // A variable needs its feeders as far down as it is itself. The deepest ask first.
    std::sort(followed.begin(), followed.end());
    std::vector<Id> pending;
    for (const auto& [depth, first] : followed) {
        for (pending.assign(1, first); !pending.empty();) {
            const Id i = pending.back();
            pending.pop_back();
            for (const Id feeder : fates.feeders.row(i)) {
                if (needed_[feeder] > depth) {
                    needed_[feeder] = depth;
                    pending.push_back(feeder);
                }
            }
        }
    }
}

/// A variable that may change sign can be small because the terms of its rate cancel, as a damped
/// speed's do. It then has no more digits than those terms give it.
void Faces::find_doubts(double time) {
    doubts_.assign(w_.size, 0);
    const auto is_doubtful = [&](std::size_t i) {
        return has_sunk(depths_[i]) && needed_[i] < 1 && !premises_.signs().is_never_negative(i);
    };
    std::size_t first = 0;
    while (first < w_.size && !is_doubtful(first)) {
        ++first;
    }
    if (first == w_.size) {
        return;
    }
    const graph::Tape& rates = w_.dynamics().rate_tape();
    const auto radius = [&](std::size_t i) {
        const double atol =
            has_sunk(depths_[i]) ? w_.peak_share() * needed_[i] * w_.peak(i) : w_.now.atol[i];
        return share_of_doubt * (atol + w_.rtol() * size_of(i)) + resolution(size_of(i));
    };
    std::vector<graph::Interval> bounds;
    w_.bound(rates, graph::Interval::point(time), w_.next.y, radius, bounds, resolution(1));
    const std::vector<double> memories =
        w_.stats.jacobians > 0 ? w_.memories() : std::vector<double>();
    for (std::size_t i = first; i < w_.size; ++i) {
        const double memory =
            w_.exposure(i, std::abs(w_.step()), memories.empty() ? never : memories[i]);
        doubts_[i] = is_doubtful(i) ? bounds[rates.roots[i]].width() * memory : 0;
    }
}

void Faces::set_tolerance(std::size_t i) {
    const double peak = w_.former_peaks[i] = w_.peak(i);
    const double size = size_of(i);
    const double by_timing = finest_timing * std::abs(timeline_.elapsed) *
                             std::abs((w_.next.y[i] - w_.now.y[i]) / w_.step());
    const double wanted =
        std::max(w_.peak_share() * std::max(size, needed_[i] * peak), least_tolerance);
    // An unbounded doubt is NaN or infinite, and keeps the atol as it is.
    const double floor =
        doubts_[i] < w_.now.atol[i] ? std::max(doubts_[i], by_timing) : w_.now.atol[i];
    const double atol = w_.next.atol[i] = std::max(wanted, std::min(floor, w_.now.atol[i]));
    w_.alarms()[i] =
        size > needed_[i] * peak ? std::min(alarming_depth * size / atol, usual_alarm(w_)) : 0;
    // It is getting to zero in a finite time, and a root's edge or a pole lies there.
    if (magnified_[i] < 1 && by_timing > w_.rtol() * size &&
        premises_.signs().is_never_negative(i)) {
        held_above_zero_.push_back(static_cast<Id>(i));
    }
}

} // namespace odewire::solve
