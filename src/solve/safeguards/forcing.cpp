#include "solve/safeguards/forcing.hpp"

#include <set>

namespace odewire::solve {
namespace {

/// A tame piece holds at most about one cycle of a wave, or four widths of a bump.
constexpr double most_hidden_travel = 3;
constexpr double most_level_change = 0.75;

/// Samples show all that a product of so many waves or slopes can do.
constexpr int most_factors = 4;
constexpr int too_steep = 1000;

bool is_level(graph::Interval value, double most_change, double negligible = 0) {
    // The width is NaN where it has overflowed.
    return !(value.width() > std::max(negligible, most_change * value.magnitude())) &&
           !std::isinf(value.width());
}

/// Those factors of a product that move, with each divisor as its reciprocal. Sums are left out,
/// since their parts are terms already.
std::vector<Id> moving_factors(graph::Graph& graph, Id term) {
    using graph::Op;
    const graph::Node top = graph[term]; // A choice here only masks a term in an idle branch.
    std::set<Id> parts = top.op == Op::select ? std::set{top.b, top.c} : std::set{term};
    std::vector<Id> factors;
    while (!parts.empty()) {
        const Id id = parts.extract(std::prev(parts.end())).value();
        const graph::Node node = graph[id];
        if (!graph.uses(id, graph::moving)) {
            continue;
        }
        if (node.op == Op::mul) {
            parts.insert({node.a, node.b});
        } else if (node.op == Op::neg) {
            parts.insert(node.a);
        } else if (node.op == Op::div) {
            parts.insert(node.a);
            factors.push_back(graph.div(graph.constant(1), node.b));
        } else if (node.op != Op::add && node.op != Op::sub && node.op != Op::select) {
            factors.push_back(id);
        }
    }
    return factors;
}

} // namespace

Forcing::Forcing(const Scene& scene)
    : Safeguard(scene), is_followed_(scene.follower != nullptr), terms_(&problem_.forcing()),
      negligible_(problem_.lowered().forcing.size()), rates_(w_.size), y_(w_.size),
      values_(negligible_.size()) {}

/// By the latest bounds.
bool Forcing::vanishes(std::size_t term) const {
    return bounds_[terms_->tape().roots[term]].magnitude() < std::numeric_limits<double>::min();
}

/// A product with a factor of zero does nothing to the solution, but the other factors still drive
/// its derivatives.
void Forcing::watch_factors() {
    const std::lock_guard guard(problem_.workshop().lock);
    std::vector<Id> ids = problem_.lowered().forcing;
    for (std::size_t k = 0; k < negligible_.size(); ++k) {
        for (const Id factor : moving_factors(problem_.workshop().graph, ids[k])) {
            ids.push_back(factor);
            product_of_.push_back(k);
        }
    }
    negligible_.resize(ids.size());
    values_.resize(ids.size());
    terms_ = &with_factors_.emplace(problem_.workshop(), std::move(ids));
}

void Forcing::restart(std::span<double> rates) {
    std::copy(rates.begin(), rates.end(), rates_.begin());
    border_ = w_.time();
    reach_ = w_.time();
    piece_ = 0;
    halved_ = false;
    shortest_ = 0;
    bound_terms(w_.time(), timeline_.to);
    const std::size_t wholes = problem_.lowered().forcing.size();
    for (std::size_t k = 0; k < wholes && is_followed_ && !with_factors_; ++k) {
        if (vanishes(k)) {
            watch_factors();
            bound_terms(w_.time(), timeline_.to);
        }
    }
    // A term that is lost in the rounding of its own largest value can hide nothing.
    for (std::size_t k = 0; k < negligible_.size(); ++k) {
        const double largest = bounds_[terms_->tape().roots[k]].magnitude();
        negligible_[k] = std::isfinite(largest) ? std::min(largest, 1.0) * epsilon : 0;
        if (k >= wholes && !vanishes(product_of_[k - wholes])) {
            negligible_[k] = std::numeric_limits<double>::infinity();
        }
    }
}

/// Of the variables, the terms use only clocks, which move with time.
void Forcing::bound_terms(double from, double to) {
    const auto leaf = [&](const graph::Node& symbol) {
        const std::size_t i = symbol.index();
        switch (symbol.bank()) {
        case Bank::time:
            return graph::Interval::between(from, to);
        case Bank::state:
            return graph::Interval::between(w_.now.y[i] + rates_[i] * (from - w_.time()),
                                            w_.now.y[i] + rates_[i] * (to - w_.time()));
        default:
            return graph::Interval::point(symbol.bank() == Bank::work ? rates_[i] : w_.inputs[i]);
        }
    };
    graph::bound(terms_->tape(), std::ref(leaf), bounds_);
}

/// Bounds on terms that cancel, as in 1 - t^8/(c + t^8), are far wider than their values. But no
/// term can hide anything if none of its operations is steep over the piece. This counts, for each
/// node, the factors in it that change much, or gives `too_steep`.
void Forcing::count_steep_factors() {
    using graph::Op;
    constexpr double gentle_change = 0.25;
    const std::vector<graph::Node>& nodes = terms_->tape().nodes;
    factors_.assign(nodes.size(), 0);
    for (std::size_t id = 0; id < nodes.size(); ++id) {
        const graph::Node& node = nodes[id];
        int& count = factors_[id];
        for (int k = 0; k < arity(node.op); ++k) {
            const int part = factors_[node.operand(k)];
            count = node.op == Op::mul ? std::min(count + part, too_steep) : std::max(count, part);
        }
        const bool level = is_level(bounds_[id], gentle_change);
        if (node.op == Op::symbol) {
            count = 1;
        } else if (node.op == Op::div) {
            count = is_level(bounds_[node.b], gentle_change) ? count : too_steep;
        } else if (node.op >= Op::sin && node.op <= Op::atanh && node.op != Op::tan) {
            count = bounds_[node.a].width() < 1 && count <= most_factors ? 1 : too_steep;
        } else if (node.op != Op::select && node.op != Op::neg &&
                   (node.op < Op::add || node.op > Op::mul)) {
            count = too_steep;
        }
        // A sum may be level only because one of its terms is large.
        count = level && node.op != Op::add && node.op != Op::sub ? 0 : count;
    }
}

bool Forcing::is_tame(double from, double to) {
    const std::size_t count = negligible_.size();
    const std::vector<Id>& roots = terms_->tape().roots;
    bound_terms(from, to);
    // A term that keeps its sign and size has no room for a bump. What it is made of is watched
    // apart.
    count_steep_factors();
    const auto is_plain = [&](std::size_t k) {
        return std::isinf(negligible_[k]) ||
               is_level(bounds_[roots[k]], most_level_change, negligible_[k]) ||
               factors_[roots[k]] <= most_factors;
    };
    std::size_t first = 0;
    while (first < count && is_plain(first)) {
        ++first;
    }
    if (first == count) {
        return true;
    }
    seen_.assign(count, graph::Interval::point(never));
    steepest_.assign(count, 0);
    for (const double fraction : {0.0, 0.22, 0.47, 0.76, 1.0}) {
        double t = from + fraction * (to - from);
        for (std::size_t i = 0; i < w_.size; ++i) {
            y_[i] = w_.now.y[i] + rates_[i] * (t - w_.time());
        }
        w_.evaluate(terms_->values(), t, y_.data(), values_.data());
        for (std::size_t k = 0; k < count; ++k) {
            seen_[k] = hull(seen_[k], graph::Interval::point(values_[k]));
        }
        if (fraction == 0 || fraction == 1) {
            terms_->slopes()({&t, y_.data(), w_.inputs.data(), rates_.data(), values_.data()},
                             w_.scratch);
            for (std::size_t k = 0; k < count; ++k) {
                steepest_[k] =
                    std::fmax(steepest_[k], std::isfinite(values_[k]) ? std::abs(values_[k]) : 0);
            }
        }
    }
    for (std::size_t k = first; k < count; ++k) {
        const graph::Interval slope = bounds_[roots[count + k]];
        const double travel = slope.magnitude() * std::abs(to - from);
        double visible = seen_[k].width();
        if (slope.low >= 0 || slope.high <= 0) {
            // A monotone term that is steepest at an end, as a power or an exponential is, hides
            // nothing.
            visible = std::fmax(visible, steepest_[k] * std::abs(to - from));
        }
        if (travel > most_hidden_travel * visible && !is_plain(k)) {
            return false;
        }
    }
    return true;
}

void Forcing::add_piece(double wanted) {
    border_ = timeline_.direction * (reach_ - w_.time()) > 0 ? reach_ : w_.time();
    earlier_piece_ = piece_;
    // No piece is tame at a point of infinite slope. The floor doubles until that is left behind.
    shortest_ = std::max({shortest_, 1e-9 * wanted, resolution(border_)});
    piece_ = 2 * (halved_ ? piece_ : std::max(piece_, wanted));
    piece_ = std::min(piece_, std::abs(timeline_.to - border_));
    for (halved_ = false;
         piece_ > shortest_ && !is_tame(border_, border_ + timeline_.direction * piece_);
         halved_ = true) {
        piece_ /= 2;
    }
    piece_ = std::max(piece_, shortest_);
    shortest_ = piece_ == shortest_ ? 2 * shortest_ : 0;
    reach_ = piece_ >= std::abs(timeline_.to - border_) ? timeline_.to
                                                        : border_ + timeline_.direction * piece_;
}

double Forcing::prepare(double size) {
    const double wanted = std::min(size, ahead(timeline_.to));
    if (ahead(border_) <= 0 && ahead(reach_) < wanted) {
        add_piece(wanted);
    }
    const double longest = std::max(ahead(border_), allowance().largest);
    return wanted > longest ? longest : size;
}

/// A step may straddle two pieces if it is no longer than either.
Allowance Forcing::allowance() const {
    return {.horizon = reach_,
            .largest = ahead(border_) > 0 ? std::min(earlier_piece_, piece_) : piece_};
}

} // namespace odewire::solve
