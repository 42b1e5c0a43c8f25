#include "analysis/steady/contractor.hpp"

#include <algorithm>
#include <numeric>

#include "graph/chain_rule.hpp"

namespace odewire::analysis {
namespace {

using graph::Interval;
using graph::Op;

/// Covers the error of any one operation, the C library's functions included.
constexpr double outward_rounding = 8 * epsilon;
/// Among subnormal numbers the error is absolute, and far below this.
constexpr double underflow = std::numeric_limits<double>::min();
constexpr double work_of_any_box = 300;

/// No end changes its sign, so a zero stays exact.
Interval outward(Interval a) {
    const auto raised = [](double end) {
        return end > 0   ? end * (1 + outward_rounding) + underflow
               : end < 0 ? std::min(end * (1 - outward_rounding) + underflow, 0.0)
                         : end;
    };
    return {-raised(-a.low), raised(a.high)};
}

Interval rounded(Op op, Interval a, Interval b = {}) {
    return outward(graph::apply(op, a, b));
}

/// False if nothing is left. A limit that is undefined says nothing.
bool narrow_to(Interval& a, Interval limit) {
    a = {limit.low > a.low ? limit.low : a.low, limit.high < a.high ? limit.high : a.high};
    return a.low <= a.high;
}

/// The values of x for which x*factor may lie in `product`.
Interval cofactor(Interval product, Interval factor) {
    return product.contains(0) && factor.contains(0) ? Interval::everything()
                                                     : rounded(Op::div, product, factor);
}

/// The values of a base within `base` whose power may lie in `power`.
Interval base_of(Interval power, double exponent, Interval base) {
    const auto root = [&](double y) {
        return std::copysign(std::pow(std::abs(y), 1 / exponent), y);
    };
    // The rounding of 1/exponent grows with the logarithm of the power.
    constexpr double slack = 1000 * outward_rounding;
    const double low = root(power.low) * (1 - std::copysign(slack, power.low));
    const double high = root(power.high) * (1 + std::copysign(slack, power.high));
    if (base.low >= 0 || std::fmod(exponent, 2) != 0) {
        return {low, high};
    }
    return {base.low > -low ? low : -high, base.high < low ? -low : high};
}

} // namespace

Contractor::Contractor(const Flow& flow, const Box& limits)
    : flow_(flow), slopes_(flow.graph, flow.jacobian.entries),
      targets_(flow.rows.size(), Interval{0, 0}) {
    std::vector<graph::Id> roots = flow.rows;
    for (std::size_t k = 0; k < limits.size(); ++k) {
        if (std::isfinite(limits[k].width())) {
            roots.push_back(flow.columns[k]);
            targets_.push_back(limits[k]);
        }
    }
    rows_ = graph::Tape(flow.graph, roots);
}

double Contractor::cost() const {
    const auto n = static_cast<double>(flow_.size());
    return work_of_any_box + 3.0 * rows_.nodes.size() + slopes_.nodes.size() +
           0.1 * n * (n + flow_.jacobian.entries.size());
}

bool Contractor::confine(Box& box) {
    bound(rows_, box, values_);
    is_continuous = continuous();
    return propagate(box);
}

bool Contractor::contract(Box& box) {
    contraction = infinity;
    smear.clear();
    if (!confine(box)) {
        return false;
    }
    const bool finite =
        std::ranges::all_of(box, [](Interval a) { return std::isfinite(a.width()); });
    return !finite || !is_continuous || newton(box);
}

void Contractor::bound(const graph::Tape& tape, const Box& box, Box& values) {
    values.resize(tape.nodes.size());
    for (std::size_t k = 0; k < values.size(); ++k) {
        const graph::Node& node = tape.nodes[k];
        if (arity(node.op) == 0) {
            values[k] = node.op == Op::symbol ? box[node.index()] : Interval::point(node.value());
        } else {
            const Interval range = graph::bound_node(tape, node, values);
            values[k] = is_flat(node.op) || is_choice(node.op) ? range : outward(range);
        }
    }
}

bool Contractor::continuous() const {
    for (std::size_t k = 0; k < values_.size(); ++k) {
        const graph::Node& node = rows_.nodes[k];
        const auto a = [&] { return values_[node.a]; };
        const auto b = [&] { return values_[node.b]; };
        const bool breaks =
            (is_flat(node.op) && values_[k].width() != 0) ||
            (node.op == Op::mod &&
             graph::apply(Op::floor, rounded(Op::div, a(), b())).width() != 0) ||
            (node.op == Op::atan2 && a().contains(0) && b().low <= 0) ||
            (node.op == Op::pow && a().low < 0 && a().high >= 0 && b().low != std::floor(b().high));
        if (breaks) {
            return false;
        }
    }
    return true;
}

bool Contractor::narrow_operands(const graph::Node& node, Interval range) {
    const auto to = [&](graph::Id operand, Interval limit) {
        needed_[operand] = true;
        return narrow_to(values_[operand], limit);
    };
    const Interval a = values_[node.a];
    const Interval b = arity(node.op) > 1 ? values_[node.b] : a;
    // clang-format off
    switch (node.op) {
    case Op::neg: return to(node.a, {-range.high, -range.low});
    case Op::add: return to(node.a, rounded(Op::sub, range, b)) &&
                         to(node.b, rounded(Op::sub, range, a));
    case Op::sub: return to(node.a, rounded(Op::add, range, b)) &&
                         to(node.b, rounded(Op::sub, a, range));
    case Op::mul: return node.a == node.b ? to(node.a, base_of(range, 2, a))
                         : to(node.a, cofactor(range, b)) && to(node.b, cofactor(range, a));
    case Op::div: return to(node.a, rounded(Op::mul, range, b)) &&
                         to(node.b, cofactor(a, range));
    case Op::sqrt: return to(node.a, rounded(Op::mul, range, range));
    case Op::pow: return b.width() != 0 || b.low < 1 || to(node.a, base_of(range, b.low, a));
    default: return true;
    }
    // clang-format on
}

bool Contractor::propagate(Box& box) {
    needed_.assign(values_.size(), false); // A branch that may not be taken is not.
    for (std::size_t k = 0; k < targets_.size(); ++k) {
        needed_[rows_.roots[k]] = true;
        if (!narrow_to(values_[rows_.roots[k]], targets_[k])) {
            return false;
        }
    }
    for (std::size_t k = values_.size(); k-- > 0;) {
        const graph::Node& node = rows_.nodes[k];
        if (node.op == Op::symbol) {
            box[node.index()] = values_[k];
        } else if (needed_[k] && arity(node.op) > 0 && !narrow_operands(node, values_[k])) {
            return false;
        }
    }
    return true;
}

/// The rows at a box's centre and their slopes over it, as midpoints and radii.
struct Contractor::Expansion {
    Flow::Linearisation middle;
    Flow::Linearisation radius;

    bool add(Interval range) {
        middle.values.push_back(std::midpoint(range.low, range.high));
        radius.values.push_back(range.width() / 2 + outward_rounding * range.magnitude() +
                                underflow);
        return std::isfinite(range.width());
    }
    bool add(Index i, Index j, Interval range) {
        middle.entries.push_back({i, j, std::midpoint(range.low, range.high)});
        radius.entries.push_back({i, j, range.width() / 2 + outward_rounding * range.magnitude()});
        return std::isfinite(range.width());
    }
};

std::optional<Contractor::Expansion> Contractor::expand(const Box& box, const Vector& middle) {
    Expansion result;
    Box point(box.size());
    std::ranges::transform(middle, point.begin(), Interval::point);
    bound(rows_, point, values_);
    bool finite = std::ranges::all_of(std::span(rows_.roots).first(flow_.rows.size()),
                                      [&](graph::Id root) { return result.add(values_[root]); });
    bound(slopes_, box, values_);
    const graph::Pattern& pattern = flow_.jacobian.pattern;
    for (Index i = 0; i < flow_.rows.size(); ++i) {
        for (Index k = pattern.row_start[i]; k < pattern.row_start[i + 1]; ++k) {
            finite = finite && (pattern.columns[k] >= box.size() ||
                                result.add(i, pattern.columns[k], values_[slopes_.roots[k]]));
        }
    }
    return finite ? std::optional(std::move(result)) : std::nullopt;
}

bool Contractor::may_vanish(const Expansion& rows, const Vector& radii) {
    const std::vector<Entry>& entries = rows.middle.entries;
    const auto part = [&](std::size_t k) {
        return (std::abs(entries[k].value) + rows.radius.entries[k].value) *
               radii[entries[k].column];
    };
    Vector spread = rows.radius.values;
    for (std::size_t k = 0; k < entries.size(); ++k) {
        spread[entries[k].row] += part(k);
    }
    smear.assign(radii.size(), 0);
    for (std::size_t k = 0; k < entries.size(); ++k) {
        smear[entries[k].column] += part(k) > 0 ? part(k) / spread[entries[k].row] : 0;
    }
    const double slack = 1 + radii.size() * outward_rounding;
    return std::ranges::equal(rows.middle.values, spread, [&](double value, double reach) {
        return std::abs(value) <= slack * reach;
    });
}

bool Contractor::newton(Box& box) {
    const std::size_t n = box.size();
    const Vector middle = centre(box);
    Vector radii(n);
    for (std::size_t j = 0; j < n; ++j) {
        radii[j] = std::max(box[j].high - middle[j], middle[j] - box[j].low);
    }
    const std::optional<Expansion> all = expand(box, middle);
    if (!all || !may_vanish(*all, radii)) {
        return !all;
    }
    const std::vector<Index> places = flow_.places(all->middle, Vector(n, 1));
    const Expansion rows{flow_.squared(all->middle, places), flow_.squared(all->radius, places)};
    std::vector<Entry> transposed = rows.middle.entries;
    for (Entry& entry : transposed) {
        std::swap(entry.row, entry.column);
    }
    if (!factors_.factor(Sparse::from_entries(n, std::move(transposed)))) {
        return true;
    }
    const double rounding = n * outward_rounding;
    std::vector<Vector> remainder(n, Vector(n)); // Bounds |I - Y J|.
    for (std::size_t i = 0; i < n; ++i) {
        Vector product(n);
        product[i] = 1;
        const Vector y = factors_.solve(product);
        for (std::size_t k = 0; k < rows.middle.entries.size(); ++k) {
            const auto& [row, j, slope] = rows.middle.entries[k];
            product[j] -= y[row] * slope;
            remainder[i][j] +=
                std::abs(y[row]) * (rows.radius.entries[k].value + rounding * std::abs(slope));
        }
        double reach = 0;
        for (std::size_t j = 0; j < n; ++j) {
            remainder[i][j] += std::abs(product[j]);
            reach += remainder[i][j] * radii[j] +
                     std::abs(y[j]) *
                         (rows.radius.values[j] + rounding * std::abs(rows.middle.values[j]));
        }
        reach = (1 + rounding) * reach + outward_rounding * std::abs(middle[i]) + underflow;
        const double target = middle[i] - dot(y, rows.middle.values);
        if (!narrow_to(box[i], {target - reach, target + reach})) {
            return false;
        }
    }
    contraction = spectral_bound(remainder, radii);
    return true;
}

double Contractor::spectral_bound(const std::vector<Vector>& a, Vector v) {
    double least = infinity;
    for (int step = 0; step < 5; ++step) {
        const double largest = std::max(std::ranges::max(v), 1e-300);
        for (double& value : v) {
            value = value / largest + 1e-60;
        }
        Vector next(v.size());
        double ratio = 0;
        for (std::size_t i = 0; i < v.size(); ++i) {
            const double image = dot(a[i], v);
            ratio = std::isnan(image) ? infinity : std::max(ratio, image / v[i]);
            next[i] = image + 1e-3 * v[i];
        }
        least = std::min(least, ratio);
        v = std::move(next);
    }
    return least;
}

} // namespace odewire::analysis
