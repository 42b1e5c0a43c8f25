#include "trace/reuse.hpp"

#include <algorithm>
#include <cmath>
#include <list>
#include <mutex>

#include "graph/removable.hpp"
#include "graph/rewrite.hpp"
#include "model/expressions.hpp"
#include "trace/problem.hpp"

namespace odewire::trace {

using graph::Id;
using graph::Op;

namespace {

/// Whether lowering reads the numbers beneath a node: to tell that two thresholds are one, that the
/// sides of a choice meet, or that a root stays clear of its edge.
bool needs_plain_numbers(const graph::Graph& graph, const graph::Node& node) {
    switch (node.op) {
    case Op::neg:
    case Op::add:
    case Op::sub:
    case Op::mul:
    case Op::div:
    case Op::sin:
    case Op::cos:
    case Op::exp:
    case Op::tanh:
        return false;
    case Op::pow:
        return !graph.is_constant(node.b) || std::fmod(graph[node.b].value(), 1) != 0;
    case Op::select:
        return graph.uses(node.a, bit(graph::Bank::state));
    default:
        return true;
    }
}

/// The constants among some nodes, operands first, that may become inputs.
std::vector<Id> free_constants(graph::Graph& graph, std::span<const Id> roots,
                               std::span<const Id> order) {
    std::vector<bool> fixed(graph.size());
    std::vector<Id> found;
    bool may_have_limits = false;
    for (auto id = order.rbegin(); id != order.rend(); ++id) {
        const graph::Node node = graph[*id];
        if (node.op == Op::constant && !fixed[*id] && std::isnormal(node.value()) &&
            std::abs(node.value()) != 1) {
            found.push_back(*id);
        }
        may_have_limits = may_have_limits || node.op == Op::log ||
                          (node.op == Op::div && !graph.is_constant(node.b)) ||
                          (node.op == Op::pow && graph[node.b].value() < 0);
        const bool fixes = fixed[*id] || needs_plain_numbers(graph, node);
        for (int k = 0; k < arity(node.op); ++k) {
            if (fixes || (node.op == Op::pow && k == 1)) {
                fixed[node.operand(k)] = true;
            }
        }
    }
    // That a 0/0 has a limit may rest on any of the numbers.
    if (may_have_limits && !std::ranges::equal(graph::with_limits(graph, roots), roots)) {
        return {};
    }
    std::reverse(found.begin(), found.end());
    return found;
}

/// All of a system but its free constants.
struct Shape {
    Shape(const model::System& system, std::span<const Id> roots, std::span<const Id> order,
          std::span<const Id> constants) {
        std::vector<Id> position(system.graph.size());
        words.reserve(4 * order.size() + roots.size() + 2);
        for (Id k = 0; const Id id : order) {
            graph::Node node = system.graph[id];
            position[id] = k++;
            if (!constants.empty() && constants.front() == id) {
                constants = constants.subspan(1);
                node = {.c = graph::none};
            } else if (node.op == Op::search || node.op == Op::lookup) {
                series.push_back(system.graph.series(std::exchange(node.b, 0)));
            }
            const int operands = arity(node.op);
            words.insert(words.end(),
                         {static_cast<Id>(node.op), operands > 0 ? position[node.a] : node.a,
                          operands > 1 ? position[node.b] : node.b,
                          operands > 2 ? position[node.c] : node.c});
        }
        for (const Id root : roots) {
            words.push_back(position[root]);
        }
        words.push_back(static_cast<Id>(system.variables.size()));
        words.push_back(static_cast<Id>(system.inputs.size()));
        for (const model::Event& event : system.events) {
            events += event.name + (event.action.stops ? '\n' : '\t');
        }
    }

    bool operator==(const Shape& other) const {
        const auto same = [](const auto& a, const auto& b) { return a->values == b->values; };
        return words == other.words && events == other.events &&
               std::ranges::equal(series, other.series, same);
    }

    /// Roughly in proportion to the memory that its compiled system takes.
    std::size_t weight() const {
        std::size_t sum = words.size();
        for (const auto& each : series) {
            sum += each->values.size() / 4;
        }
        return sum;
    }

    std::vector<Id> words;
    std::vector<std::shared_ptr<const graph::Series>> series;
    std::string events;
};

/// The systems that were used last, the latest first.
class Shelf {
public:
    static Shelf& shared() {
        static auto* const shelf = new Shelf; // A thread may still be solving as the process ends.
        return *shelf;
    }

    std::shared_ptr<const run::Compiled> find(const Shape& shape) {
        const std::lock_guard guard(lock_);
        const auto found = std::ranges::find(entries_, shape, &Entry::first);
        if (found == entries_.end()) {
            return nullptr;
        }
        entries_.splice(entries_.begin(), entries_, found);
        return found->second;
    }

    void add(Shape shape, std::shared_ptr<const run::Compiled> compiled) {
        constexpr std::size_t most_entries = 32;
        constexpr std::size_t most_weight = 1'000'000; // Some tens of megabytes.
        if (shape.weight() > most_weight) {
            return;
        }
        const std::lock_guard guard(lock_);
        weight_ += shape.weight();
        entries_.emplace_front(std::move(shape), std::move(compiled));
        for (; entries_.size() > most_entries || weight_ > most_weight; entries_.pop_back()) {
            weight_ -= entries_.back().first.weight();
        }
    }

    void clear() {
        const std::lock_guard guard(lock_);
        entries_.clear();
        weight_ = 0;
    }

private:
    using Entry = std::pair<Shape, std::shared_ptr<const run::Compiled>>;

    std::mutex lock_;
    std::list<Entry> entries_;
    std::size_t weight_ = 0;
};

model::System with_inputs_for(model::System system, std::span<const Id> constants) {
    graph::Graph& graph = system.graph;
    const std::size_t first = system.inputs.size();
    model::rewrite_system(system, [&](Id original, Id rebuilt) {
        if (!graph.is_constant(original)) {
            return rebuilt;
        }
        const auto found = std::ranges::lower_bound(constants, original);
        return found != constants.end() && *found == original
                   ? graph.input(first + static_cast<std::size_t>(found - constants.begin()))
                   : rebuilt;
    });
    system.inputs.resize(first + constants.size(), {"(a constant)"});
    return system;
}

} // namespace

Reused compile_or_reuse(model::System& system) {
    const std::vector<Id> roots = model::expressions_in(system);
    const std::vector<Id> order = system.graph.reachable(roots);
    const std::vector<Id> constants = free_constants(system.graph, roots, order);
    Shape shape(system, roots, order, constants);
    Reused reused{Shelf::shared().find(shape)};
    if (!reused.compiled) {
        reused.compiled = std::make_shared<const run::Compiled>(with_inputs_for(system, constants),
                                                                run::Stopwatch{});
        Shelf::shared().add(std::move(shape), reused.compiled);
    }
    reused.constants.reserve(constants.size());
    for (const Id constant : constants) {
        reused.constants.push_back(system.graph[constant].value());
    }
    return reused;
}

void forget_compiled() {
    Shelf::shared().clear();
}

} // namespace odewire::trace
