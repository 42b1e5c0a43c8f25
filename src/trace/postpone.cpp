#include "trace/postpone.hpp"

#include <algorithm>
#include <cmath>

#include "solve/lower/shape.hpp"

namespace odewire::trace {

using graph::Id;
using graph::Op;

namespace {

double calls_to_repay(double nodes, const Skipped& skipped) {
    // In nanoseconds, for NumPy.
    constexpr double to_compile_node = 1500;
    constexpr double nodes_in_function = 3;
    constexpr double saved_on_array = 1000;
    constexpr double saved_on_node = 50;
    constexpr double saved_on_arithmetic = 0.2;
    constexpr double saved_on_function = 8;
    return to_compile_node * (nodes + skipped.arithmetic + nodes_in_function * skipped.functions) /
           (saved_on_array * skipped.arrays + saved_on_node * nodes +
            saved_on_arithmetic * skipped.arithmetic + saved_on_function * skipped.functions);
}

} // namespace

std::optional<Postponement> postponement(const graph::Graph& graph, Id first,
                                         const Skipped& skipped) {
    Postponement found{calls_to_repay(static_cast<double>(graph.size() - first), skipped)};
    const auto is_time = [&](Id id) {
        return graph[id].op == Op::symbol && graph[id].bank() == graph::Bank::time;
    };
    bool has_kinks = false;
    std::vector<bool> affine(graph.size(), true);
    for (Id id = first; id < graph.size(); ++id) {
        const graph::Node node = graph[id];
        affine[id] = solve::keeps_affine(graph, node);
        for (int k = 0; k < arity(node.op); ++k) {
            affine[id] = affine[id] && affine[node.operand(k)];
        }
        if (is_comparison(node.op)) {
            const Id limit = is_time(node.a) ? node.b : node.a;
            if (!graph.is_constant(limit) || !(is_time(node.a) || is_time(node.b))) {
                return std::nullopt;
            }
            found.stops.push_back(std::nextafter(graph[limit].value(), -INFINITY));
            found.stops.push_back(std::nextafter(graph[limit].value(), INFINITY));
            continue;
        }
        const bool jumps = (node.op >= Op::sign && node.op <= Op::ceil) || node.op == Op::mod ||
                           node.op == Op::search;
        // Waves and decays in time have no lone bump, and error control follows a kink in the
        // state.
        const bool is_wave = node.op == Op::sin || node.op == Op::cos || node.op == Op::exp;
        const bool is_plain = !graph.uses(id, bit(graph::Bank::time)) || node.op == Op::mul ||
                              node.op == Op::select || solve::keeps_affine(graph, node) ||
                              (is_wave && affine[node.a]);
        if (jumps || !is_plain) {
            return std::nullopt;
        }
        has_kinks = has_kinks || node.op == Op::abs || node.op == Op::min || node.op == Op::max;
    }
    // Compiled, each kink is a switch, and a run stops wherever it passes one.
    constexpr double cost_of_kinks = 6;
    found.calls *= has_kinks ? cost_of_kinks : 1;
    // Near zero a rounding is too short for a step.
    std::erase_if(found.stops, [](double stop) { return !std::isnormal(stop); });
    return found;
}

graph::External::Function until_worth_compiling(graph::External::Function function, double calls,
                                                double from, double to) {
    // The pace is taken over so many calls: few beside compiling, but more than the first steps.
    const double window = std::max(calls / 10, 60.0);
    return [=, function = std::move(function), made = 0.0](std::span<const double> point,
                                                           std::span<double> results) mutable {
        if (++made >= window) {
            if (made * std::abs(to - point[0]) > calls * std::abs(point[0] - from)) {
                throw WorthCompiling();
            }
            made = 0;
            from = point[0];
        }
        function(point, results);
    };
}

} // namespace odewire::trace
