// Branch and prune: a box that no longer shrinks is cut in two.
#include "analysis/steady/enclose.hpp"

#include <algorithm>
#include <deque>
#include <numeric>

#include "analysis/steady/contractor.hpp"

namespace odewire::analysis {
namespace {

using graph::Interval;

/// A side that closes in on zero is left at this fraction of the whole box's.
constexpr double narrowest_side = 1e-60;
/// Operations on intervals, which take some seconds in all.
constexpr double most_enclosing_work = 1.5e8;
/// A side is cut no finer than these fractions of its ends and of the whole box's side.
constexpr double finest_cut = 1e-10;
constexpr double finest_cut_at_zero = 1e-24;
constexpr double largest_cut = 1e60;
/// Off centre, so that round numbers do not fall on a cut.
constexpr double cut_fraction = 0.4871;
/// Krawczyk's step shrinks a box by this factor or better, until rounding stops it.
constexpr double strong_contraction = 0.01;

double cut_point(Interval a) {
    if (std::isinf(a.width())) {
        const double end = std::isinf(a.low) ? -a.high : a.low;
        return end < 0 ? 0 : (std::isinf(a.low) ? -1 : 1) * (1 / cut_fraction + 16 * end * end);
    }
    if (a.low * a.high > 0 && a.magnitude() > 1e6 * std::min(std::abs(a.low), std::abs(a.high))) {
        return std::copysign(std::sqrt(a.low * a.high), a.low);
    }
    return a.low + cut_fraction * a.width();
}

class Pruning {
public:
    Pruning(const Flow& flow, const Box& limits) : contractor_(flow, limits) {
        Box box(flow.size(), Interval::everything());
        if (contractor_.confine(box)) {
            pending_.push_back(box);
        }
        for (const Interval side : box) {
            whole_.push_back(std::isnormal(side.width()) ? side.width() : 1);
        }
    }

    // Breadth first, so that what is left over when the work runs out is spread evenly.
    Enclosures run(double limit, const Options& options) {
        for (; !pending_.empty() && work_ + contractor_.cost() <= limit; pending_.pop_front()) {
            heed(options, work_ / limit);
            Box& box = pending_.front();
            if (!shrink(box)) {
                continue;
            }
            if (const auto side = side_to_cut(box)) {
                const double cut = cut_point(box[*side]);
                pending_.emplace_back(box)[*side].high = cut;
                pending_.emplace_back(box)[*side].low = cut;
            } else {
                keep(box);
            }
        }
        Enclosures result{{}, {pending_.begin(), pending_.end()}};
        for (Box& box : kept_) {
            if (contractor_.contract(box)) {
                result.narrow.push_back({box, kind_of(box)});
            }
        }
        return result;
    }

private:
    bool shrink(Box& box) {
        for (int round = 0; round < 30; ++round) {
            const Box before = box;
            work_ += contractor_.cost();
            if (!contractor_.contract(box)) {
                return false;
            }
            bool gains = false;
            for (std::size_t j = 0; j < box.size(); ++j) {
                gains = gains || (box[j].width() < 0.8 * before[j].width() &&
                                  before[j].width() > narrowest_side * whole_[j]);
            }
            if (!gains) {
                break;
            }
        }
        return true;
    }

    std::optional<std::size_t> side_to_cut(const Box& box) const {
        std::optional<std::size_t> best;
        double most = -1;
        for (std::size_t j = 0; j < box.size() && contractor_.contraction > strong_contraction;
             ++j) {
            const double width = box[j].width();
            if (std::isinf(width)) {
                return std::abs(cut_point(box[j])) < largest_cut ? std::optional(j) : std::nullopt;
            }
            const double merit =
                contractor_.smear.empty() ? width / whole_[j] : contractor_.smear[j];
            if (merit > most &&
                width > std::max(finest_cut * box[j].magnitude(), finest_cut_at_zero * whole_[j])) {
                most = merit;
                best = j;
            }
        }
        return best;
    }

    /// Joins the box to those that are no further from it than they are wide.
    void keep(Box box) {
        const auto touch = [](Interval a, Interval b) {
            const double reach = std::isinf(a.width() + b.width()) ? 0 : a.width() + b.width();
            return a.low <= b.high + reach && b.low <= a.high + reach;
        };
        for (bool joined = true; joined;) {
            work_ += kept_.size();
            joined = std::erase_if(kept_, [&](const Box& other) {
                         const bool near = std::ranges::equal(box, other, touch);
                         if (near) {
                             std::ranges::transform(box, other, box.begin(), graph::hull);
                         }
                         return near;
                     }) > 0;
        }
        kept_.push_back(std::move(box));
    }

    Enclosure::Kind kind_of(const Box& box) const {
        if (std::ranges::any_of(box, [](Interval a) { return std::isinf(a.width()); })) {
            return Enclosure::Kind::unbounded;
        }
        if (!contractor_.is_continuous) {
            return Enclosure::Kind::jump;
        }
        const bool is_point = std::ranges::all_of(box, [](Interval a) { return a.width() == 0; });
        return is_point || contractor_.contraction < 1 ? Enclosure::Kind::unique
                                                       : Enclosure::Kind::singular;
    }

    Contractor contractor_;
    std::deque<Box> pending_;
    std::vector<Box> kept_;
    Vector whole_;
    double work_ = 0;
};

} // namespace

Vector centre(const Box& box) {
    Vector result;
    result.reserve(box.size());
    for (const Interval side : box) {
        result.push_back(std::isinf(side.width()) ? std::clamp(0.0, side.low, side.high)
                                                  : std::midpoint(side.low, side.high));
    }
    return result;
}

Enclosures enclose(const Flow& flow, const Box& limits, double effort, const Options& options) {
    return Pruning(flow, limits).run(effort * most_enclosing_work, options);
}

} // namespace odewire::analysis
