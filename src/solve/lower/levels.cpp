#include "solve/lower/levels.hpp"

#include "graph/reach.hpp"

namespace odewire::solve {

using graph::Interval;

double level_at(const Switch& each, double guard) {
    return each.knots ? each.knots->search(guard) : graph::apply(each.kind, guard);
}

Interval range_of(const Switch& each, double level) {
    const double infinity = std::numeric_limits<double>::infinity();
    const double tiny = std::numeric_limits<double>::denorm_min();
    if (std::isnan(level)) {
        return Interval::point(level);
    }
    if (each.kind == graph::Op::sign) {
        return level == 0 ? Interval{} : Interval::between(level * tiny, level * infinity);
    }
    if (!each.knots) {
        return {level, std::max(level, std::nextafter(level + 1, -infinity))};
    }
    const std::vector<double>& knots = each.knots->values;
    const auto start_of = [&](double segment) {
        const auto last = static_cast<double>(knots.size() - 1);
        if (segment < 0 || segment > last) {
            return segment < 0 ? -infinity : infinity;
        }
        if (segment == 0 || segment == last) {
            const Interval ends = reach(*each.knots);
            return segment == 0 ? ends.low : std::nextafter(ends.high, infinity);
        }
        return knots[static_cast<std::size_t>(segment)];
    };
    return {start_of(level), std::nextafter(start_of(level + 1), -infinity)};
}

double margin_of(Interval wide, Interval exact) {
    return std::fmax(exact.low - wide.low, wide.high - exact.high);
}

} // namespace odewire::solve
