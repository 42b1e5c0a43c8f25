// The part of `Saltation` that holds derivatives to what holds the state: algebraic equations,
// slides and the edges of roots.
#include <algorithm>

#include "linear/echelon.hpp"
#include "solve/tangents/saltation.hpp"

namespace odewire::solve {

/// Gives the algebraic variables the derivatives that their equations ask for.
void Saltation::solve_for_algebraic() {
    const Lowered& lowered = problem_.lowered();
    if (lowered.algebraic.empty()) {
        return;
    }
    std::vector<Id> residuals;
    for (const Id i : lowered.algebraic) {
        residuals.push_back(lowered.rates[i]);
    }
    evaluate(residuals);
    const Register first = derivatives_.first_variable();
    graph::Pattern pattern;
    std::vector<double> entries;
    std::vector<std::vector<Link>> right_sides(residuals.size());
    for (std::size_t row = 0; row < residuals.size(); ++row) {
        values_.add_links(row, -1, right_sides[row]);
        std::erase_if(right_sides[row], [&](const Link& link) {
            const bool unknown =
                link.from >= first && w_->dynamics().is_algebraic(link.from - first);
            if (unknown) {
                pattern.columns.push_back(link.from - first);
                entries.push_back(-link.weight);
            }
            return unknown;
        });
        pattern.end_row();
    }
    std::vector<double> scales(w_->size);
    for (std::size_t i = 0; i < scales.size(); ++i) {
        scales[i] = w_->tolerance(i);
    }
    linear::Echelon factors;
    factors.factor(pattern, entries, scales);
    factors.for_each_step([&](std::uint32_t column, std::optional<std::uint32_t> row, double pivot,
                              std::span<const linear::Echelon::Entry> known) {
        links_ = row ? right_sides[*row] : std::vector<Link>{{first + column, 1}};
        for (const auto& [other, entry] : known) {
            links_.push_back({first + other, -entry});
        }
        for (Link& link : links_) {
            link.weight /= pivot;
        }
        map_.assign(first + column, links_);
    });
}

/// Takes a guard's derivative to zero, by a kick that moves the guard by 1.
void Saltation::project_along(std::span<const Link> guard, std::span<const double> kick) {
    const Register offset = keep(guard, temporary_);
    for (Register i = 0; i < kick.size() && offset != still; ++i) {
        if (const Register variable = derivatives_.first_variable() + i; kick[i] != 0) {
            map_.assign(variable, {{variable, 1}, {offset, -kick[i]}});
        }
    }
}

/// Whichever side of its threshold a disturbed state starts on, it is back at once, along the
/// difference between the two sides' rates. Each such kick is first made to leave the earlier
/// guards alone, so that one pass settles them all.
void Saltation::project_onto_slides() {
    const std::vector<Switch>& switches = problem_.lowered().switches;
    const auto rates_with_upper = [&](Id leader) {
        for (const Slide::Member& member : mode_->slide().members) {
            if (member.lags) { // The switches that it averages over have times of their own.
                throw Failure(Failure::no_derivative);
            }
            double* slots = &probe_->inputs()[switches[member.index].first_slot];
            slots[Switch::level] = slots[member.leader == leader ? Switch::above : Switch::below];
        }
        probe_->settle();
        return probe_->rates_in(problem_.plain());
    };
    constexpr double least_push = 1e-9; // Of what it was, before the earlier guards had their part.
    evaluate(mode_->guard_ids());
    const std::vector<double> lower = rates_with_upper(graph::none);
    std::vector<std::pair<std::vector<Link>, std::vector<double>>> settled; // Guards and kicks.
    for (const std::uint32_t leader : mode_->leaders()) {
        std::vector<Link> guard;
        values_.add_links(leader, 1, guard);
        std::vector<double> kick = rates_with_upper(leader);
        std::transform(kick.begin(), kick.end(), lower.begin(), kick.begin(), std::minus<>());
        const double whole_push = drift(guard, kick);
        for (const auto& [earlier_guard, earlier_kick] : settled) {
            const double overlap = drift(earlier_guard, kick);
            for (std::size_t i = 0; overlap != 0 && i < kick.size(); ++i) {
                kick[i] -= overlap * earlier_kick[i];
            }
        }
        const double push = drift(guard, kick);
        if (std::abs(push) > least_push * std::abs(whole_push)) { // Or the earlier ones imply it.
            for (double& part : kick) {
                part /= push;
            }
            project_along(guard, kick);
            settled.emplace_back(std::move(guard), std::move(kick));
        }
    }
}

/// A root empties its variable in a finite time, so whatever is added at the edge is gone at once.
void Saltation::project_onto_edges() {
    constexpr double least_pull = 1e3; // Its rate of decay there, times the time so far.
    const std::vector<Edge>& edges = problem_.lowered().edges;
    if (edges.empty()) {
        return;
    }
    evaluate(guards_of(edges));
    for (std::size_t k = 0; k < edges.size(); ++k) {
        const Id i = edges[k].variable;
        if (i == graph::none || values_.value(k) != 0 || probe_->rates()[i] != 0) {
            continue;
        }
        std::vector<Link> guard;
        values_.add_links(k, 1, guard);
        std::vector<double> kick(w_->size);
        kick[i] = 1;
        const double here = probe_->state()[i];
        const double size = here != 0 ? resolution(here) : std::sqrt(least_tolerance);
        const double nudge = std::copysign(size, drift(guard, kick));
        probe_->state()[i] += nudge;
        kick = probe_->rates_in(*mode_);
        probe_->state()[i] = here;
        std::ranges::transform(kick, probe_->rates(), kick.begin(), std::minus<>());
        if (-kick[i] / nudge * (w_->time() - timeline_->from) > least_pull) {
            const double push = drift(guard, kick);
            for (double& part : kick) {
                part /= push;
            }
            project_along(guard, kick);
        }
    }
}

} // namespace odewire::solve
