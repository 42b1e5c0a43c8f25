#include "solve/tangents/derivatives.hpp"

#include <algorithm>
#include <set>

#include "graph/rewrite.hpp"
#include "platform/processor.hpp"

namespace odewire::solve {
namespace {

bool is_varied(const graph::Node& symbol, const std::vector<bool>& varied) {
    return symbol.bank() == Bank::input && symbol.index() < varied.size() && varied[symbol.index()];
}

bool are_finite(std::size_t count, const double* numbers) {
    double zero = 0;
    platform::run_vectorised<4>([&](auto) __attribute__((always_inline)) {
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (std::size_t k = 0; k < count; ++k) {
            sum += 0 * numbers[k];
        }
        zero = sum;
    });
    return zero == 0;
}

/// Steps are judged by their solves, so these must be complete.
linear::Plan direct_plan(const graph::Pattern& pattern, std::size_t unknowns) {
    return linear::Plan(pattern, pattern.size() - unknowns, linear::Iteration::never);
}

} // namespace

bool SlopeRoutine::operator()(const graph::Memory& memory, codegen::Scratch& scratch) const {
    plain_(memory, scratch);
    if (are_finite(size(), memory.result)) {
        return true;
    }
    careful_.get(*workshop_, [&] {
        graph::Graph& graph = workshop_->graph;
        const auto or_zero = [&](Id /*original*/, Id term) {
            const graph::Op op = graph[term].op;
            return op == graph::Op::mul || op == graph::Op::div
                       ? graph.select(graph.make(graph::Op::equal, term, term), term,
                                      graph.constant(0))
                       : term;
        };
        return Routine(*workshop_, graph::rewrite(graph, std::span(ids_).subspan(values_), or_zero),
                       Routine::usual_patience, Bank::result, values_);
    })(memory, scratch);
    return false;
}

Partials::Partials(const Problem& problem, std::span<const Id> roots,
                   const std::vector<bool>& varied) {
    graph::Graph& graph = problem.workshop().graph;
    graph::Jacobian found = graph::gradients(graph, roots, [&](Id symbol) {
        return graph.uses(symbol, graph::moving) || is_varied(graph[symbol], varied);
    });
    pattern_ = std::move(found.pattern);
    for (std::uint32_t& column : pattern_.columns) {
        const graph::Node symbol = graph[column];
        const std::size_t first = symbol.bank() == Bank::input   ? 0
                                  : symbol.bank() == Bank::state ? varied.size()
                                                                 : varied.size() + problem.size();
        column = static_cast<Register>(first + symbol.index());
    }
    found.entries.insert(found.entries.begin(), roots.begin(), roots.end());
    routine_.emplace(problem.workshop(), std::move(found.entries), roots.size());
}

void Partials::Values::evaluate(const Partials& partials, double t, const double* y,
                                const double* inputs, codegen::Scratch& scratch) {
    partials_ = &partials;
    numbers_.resize(partials.routine_->size());
    (*partials.routine_)(
        {&t, const_cast<double*>(y), const_cast<double*>(inputs), nullptr, numbers_.data()},
        scratch);
}

void Partials::Values::add_links(std::size_t root, double scale, std::vector<Link>& links) const {
    const graph::Pattern& pattern = partials_->pattern_;
    for (std::size_t e = pattern.row_start[root]; e < pattern.row_start[root + 1]; ++e) {
        const double partial = numbers_[pattern.size() + e];
        links.push_back({pattern.columns[e], partial == 0 ? 0 : scale * partial});
    }
}

LinearEquations::LinearEquations(Workshop& workshop, std::size_t unknowns, graph::Pattern entries,
                                 linear::Plan elimination, std::span<const Id> values,
                                 bool transposed, std::span<const Id> massless)
    : size(unknowns), pattern(std::move(entries)), plan(std::move(elimination)),
      is_transpose(transposed), algebraic(massless),
      coefficients(workshop, {values.begin(), values.end()}),
      slopes(workshop, rates_of_change(workshop.graph, values)) {}

Variation::Variation(const Problem& problem, const Mode& mode, const std::vector<bool>& varied)
    : workshop_(problem.workshop()), linear_(mode.dynamics().linearisation()),
      algebraic_(mode.dynamics().algebraic()) {
    graph::Graph& graph = workshop_.graph;
    const std::size_t first_hoisted = problem.lowered().input_slots;
    const graph::Pattern hoisted = graph::gradients(graph, mode.hoisted(), [&](Id symbol) {
                                       return is_varied(graph[symbol], varied);
                                   }).pattern;
    graph::Jacobian found = graph::gradients(graph, mode.dynamics().rate_ids(), [&](Id id) {
        const graph::Node symbol = graph[id];
        return symbol.bank() == Bank::input && symbol.index() >= first_hoisted
                   ? !hoisted.row(symbol.index() - first_hoisted).empty()
                   : is_varied(symbol, varied);
    });
    feeds_ = std::move(found.pattern);
    feed_entries_ = std::move(found.entries);

    std::vector<Id> sources = feeds_.columns;
    std::sort(sources.begin(), sources.end());
    sources.erase(std::unique(sources.begin(), sources.end()), sources.end());
    for (std::uint32_t& column : feeds_.columns) {
        column = static_cast<std::uint32_t>(
            std::lower_bound(sources.begin(), sources.end(), column) - sources.begin());
    }
    for (Id& source : sources) {
        const std::size_t slot = graph[source].index();
        source = slot < first_hoisted ? source : mode.hoisted()[slot - first_hoisted];
    }
    sources_.emplace(problem, sources, varied);
}

const LinearEquations& Variation::tangent() const {
    return tangent_.get(workshop_, [&] {
        const auto jacobian = std::span(linear_.values).first(linear_.pattern.entries());
        std::vector<Id> values(jacobian.begin(), jacobian.end());
        values.insert(values.end(), feed_entries_.begin(), feed_entries_.end());
        return LinearEquations(workshop_, linear_.variables, linear_.pattern,
                               linear_.plan.iterates()
                                   ? direct_plan(linear_.pattern, linear_.variables)
                                   : linear_.plan,
                               values, false, algebraic_);
    });
}

const LinearEquations& Variation::adjoint() const {
    return adjoint_.get(workshop_, [&] {
        graph::Graph& graph = workshop_.graph;
        const std::size_t variables = linear_.variables;
        const std::size_t sources = sources_->pattern().size();
        const auto place = [&](std::size_t i) {
            return static_cast<std::uint32_t>(i < variables ? i : i + sources);
        };
        std::vector<std::map<std::uint32_t, Id>> rows(linear_.pattern.size() + sources);
        for (std::size_t i = 0, e = 0; i < linear_.pattern.size(); ++i) {
            for (const std::size_t j : linear_.pattern.row(i)) {
                const Id entry = linear_.values[e++];
                rows[place(j)][place(i)] = j < variables ? graph.neg(entry) : entry;
            }
        }
        for (std::size_t i = 0, e = 0; i < variables; ++i) {
            for (const std::size_t source : feeds_.row(i)) {
                rows[variables + source][place(i)] = graph.neg(feed_entries_[e++]);
            }
        }
        graph::Pattern pattern;
        std::vector<Id> values;
        for (std::uint32_t i = 0; i < rows.size(); ++i) {
            rows[i].try_emplace(i, graph.constant(0));
            for (const auto& [column, value] : rows[i]) {
                pattern.columns.push_back(column);
                values.push_back(value);
            }
            pattern.end_row();
        }
        return LinearEquations(workshop_, variables + sources, pattern,
                               direct_plan(pattern, variables + sources), values, true);
    });
}

Derivatives::Derivatives(const Problem& problem, std::vector<bool> varied)
    : problem_(problem), varied_(std::move(varied)) {
    for (std::size_t event = 0; event < problem.events().size(); ++event) {
        for (const graph::Node& target : problem.targets(event)) {
            if (target.bank() == Bank::input) {
                varied_[target.index()] = true;
            }
        }
    }
}

const Partials& Derivatives::of(const std::vector<Id>& roots, const Mode* observer) const {
    const std::lock_guard guard(problem_.workshop().lock);
    std::map<std::vector<Id>, Partials>& known = partials_[observer];
    if (const auto found = known.find(roots); found != known.end()) {
        return found->second;
    }
    const std::vector<Id> lowered = observer != nullptr ? observer->observed(roots) : roots;
    return known.try_emplace(roots, problem_, lowered, varied_).first->second;
}

const Variation& Derivatives::in(const Mode& mode) const {
    const std::lock_guard guard(problem_.workshop().lock);
    return variations_.try_emplace(&mode, problem_, mode, varied_).first->second;
}

const std::vector<std::uint32_t>& Derivatives::switches_of(std::size_t event) const {
    const std::lock_guard guard(problem_.workshop().lock);
    const auto [entry, fresh] = switches_.try_emplace(event);
    if (!fresh) {
        return entry->second;
    }
    const graph::Graph& graph = problem_.workshop().graph;
    const std::vector<Switch>& switches = problem_.lowered().switches;
    const std::vector<std::size_t>& watched = problem_.watched_events();
    std::set<std::uint32_t> found;
    std::vector<Id> roots{problem_.lowered().conditions.at(
        std::lower_bound(watched.begin(), watched.end(), event) - watched.begin())};
    while (!roots.empty()) {
        for (const Id id : graph.reachable(std::exchange(roots, {}))) {
            const graph::Node node = graph[id];
            if (node.op != graph::Op::symbol || node.bank() != Bank::input) {
                continue;
            }
            const auto each =
                std::ranges::lower_bound(switches, node.index(), {}, &Switch::first_slot);
            if (each != switches.end() && each->first_slot == node.index() &&
                found.insert(static_cast<std::uint32_t>(each - switches.begin())).second) {
                roots.push_back(each->argument);
            }
        }
    }
    entry->second.assign(found.begin(), found.end());
    return entry->second;
}

} // namespace odewire::solve
