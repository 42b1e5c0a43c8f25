#include "solve/safeguards/trough.hpp"

#include <utility>

#include "solve/safeguards/tolerance.hpp"

namespace odewire::solve {
namespace {

/// The share of its largest size under which a variable has sunk, and down to which it is followed.
constexpr double sunk_share = 1e-3;
constexpr double deepest_share = 1e-100;

/// What an expression does as a group of variables goes to zero, from best to worst.
enum class Limit : std::uint8_t { vanishes, vanishes_slowly, stays, unknown };

Limit limit_of(const graph::Node& node, const std::vector<Limit>& limits) {
    using graph::Op;
    Limit best = Limit::unknown;
    Limit worst = Limit::vanishes;
    for (int k = node.op == Op::select ? 1 : 0; k < arity(node.op); ++k) {
        best = std::min(best, limits[node.operand(k)]);
        worst = std::max(worst, limits[node.operand(k)]);
    }
    if (worst == Limit::unknown) {
        return worst;
    }
    // clang-format off
    switch (node.op) {
    case Op::constant:
        return node.value() == 0 ? Limit::vanishes : Limit::stays;
    case Op::neg: case Op::abs: case Op::add: case Op::sub: case Op::min: case Op::max:
    case Op::select: case Op::sin: case Op::tan: case Op::asin: case Op::atan: case Op::sinh:
    case Op::tanh: case Op::expm1: case Op::log1p: case Op::erf:
        return worst;
    case Op::mul:
        return best;
    case Op::div:
        return limits[node.b] == Limit::stays ? limits[node.a] : Limit::unknown;
    case Op::sqrt: case Op::cbrt: case Op::pow:
        return std::max(limits[node.a], Limit::vanishes_slowly);
    case Op::log: case Op::log2: case Op::log10:
        return worst == Limit::stays ? worst : Limit::unknown;
    default:
        return Limit::stays;
    }
    // clang-format on
}

} // namespace

void Trough::find_members(const graph::Tape& rates) {
    members_ = sunk_;
    std::vector<Limit> limits(rates.nodes.size());
    for (bool shrunk = true; std::exchange(shrunk, false);) {
        for (std::size_t id = 0; id < limits.size(); ++id) {
            const graph::Node& node = rates.nodes[id];
            const bool is_member = node.op == graph::Op::symbol && node.bank() == Bank::state &&
                                   members_[node.index()];
            limits[id] = is_member ? Limit::vanishes : limit_of(node, limits);
        }
        for (std::size_t i = 0; i < members_.size(); ++i) {
            if (members_[i] && limits[rates.roots[i]] != Limit::vanishes) {
                members_[i] = false;
                shrunk = true;
            }
        }
    }
}

void Trough::follow(Workspace& w, const Point& point, std::span<const double> sizes) {
    const double* shares = w.peak_shares();
    const auto depth = [&](std::size_t i) { return std::abs(point.y[i]) / sizes[i]; };
    sunk_.resize(w.size);
    members_.resize(w.size);
    bool changed = false;
    for (std::size_t i = 0; i < w.size; ++i) {
        const bool sunk = depth(i) < sunk_share;
        changed = changed || sunk != sunk_[i];
        sunk_[i] = sunk;
    }
    if (changed) {
        const std::vector<bool> were_members = members_;
        find_members(w.dynamics().rate_tape());
        for (std::size_t i = 0; i < w.size; ++i) {
            if (were_members[i] && !members_[i]) {
                point.atol[i] = std::max(point.atol[i], shares[i] * sizes[i]);
            }
        }
    }
    double least_sunk = deepest_share;
    for (std::size_t i = 0; i < w.size; ++i) {
        least_sunk = members_[i] ? std::max(least_sunk, depth(i)) : least_sunk;
    }
    for (std::size_t i = 0; i < w.size; ++i) {
        if (members_[i]) {
            point.atol[i] = std::max(shares[i] * sizes[i] * least_sunk, least_tolerance);
        }
    }
}

} // namespace odewire::solve
