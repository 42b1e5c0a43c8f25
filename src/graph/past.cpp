#include "graph/past.hpp"

#include "graph/polynomial.hpp"

namespace odewire::graph {
namespace {

struct Handle {
    explicit Handle(double handle) {
        const auto bits = static_cast<std::uintptr_t>(static_cast<std::int64_t>(handle));
        derivative = bits % alignof(Past);
        // NOLINTNEXTLINE(performance-no-int-to-ptr): kernels pass nothing but numbers.
        past = reinterpret_cast<const Past*>(bits - derivative);
    }

    const Past* past;
    unsigned derivative;
};

} // namespace

double Past::handle() const {
    return static_cast<double>(reinterpret_cast<std::uintptr_t>(this));
}

double read_past(double time, double handle) {
    const Handle known(handle);
    return known.past != nullptr && !std::isnan(time) ? known.past->at(time, known.derivative)
                                                      : std::numeric_limits<double>::quiet_NaN();
}

Interval bound_past(Interval times, Interval handle) {
    if (handle.width() != 0) {
        return Interval::everything();
    }
    if (times.empty() || times.width() == 0) {
        return Interval::point(read_past(times.low, handle.low));
    }
    const Handle known(handle.low);
    return known.past != nullptr && std::isfinite(times.width())
               ? known.past->over(times, known.derivative)
               : Interval::everything();
}

bool is_fixed(const Graph& graph, Id id, const std::vector<bool>& assigned) {
    if (graph.uses(id, moving) || !graph.uses(id, bit(Bank::input))) {
        return !graph.uses(id, moving);
    }
    const std::vector<Id> parts = graph.reachable({&id, 1});
    return std::none_of(parts.begin(), parts.end(), [&](Id part) {
        const Node node = graph[part];
        return node.op == Op::symbol && node.index() < assigned.size() && assigned[node.index()];
    });
}

Id fixed_delay(Graph& graph, Id time, const std::vector<bool>& assigned) {
    Id delay = graph.constant(0);
    for (const Term& term : expand_top(graph, graph.sub(graph.time(), time))) {
        delay = term.coefficient == 0 ? delay : graph.add(delay, build(graph, term));
    }
    return is_fixed(graph, delay, assigned) ? delay : none;
}

} // namespace odewire::graph
