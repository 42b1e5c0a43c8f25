#include "solve/compiled/fuse.hpp"

#include "solve/compiled/graph_algebra.hpp"

namespace odewire::solve {
namespace {

/// Beside a costlier step, the driver's work is not worth saving.
constexpr double largest_cruising_step = 3000;

} // namespace

std::vector<codegen::Store> record_step(graph::Graph& graph, const Dynamics& dynamics,
                                        StepKind kind) {
    const Tableau& method = tableau_of(kind.method);
    GraphAlgebra algebra(graph, dynamics);
    take_step(algebra, method, kind.dense);
    const bool cruises = step_cost(dynamics, kind.method) < largest_cruising_step;
    return algebra.finish(method, kind.dense || method.is_explicit(), cruises);
}

std::vector<codegen::Store> record_interpolant(graph::Graph& graph, const Dynamics& dynamics,
                                               Method method) {
    const Tableau& tableau = tableau_of(method);
    GraphAlgebra algebra(graph, dynamics);
    algebra.load_stages(tableau);
    interpolate(algebra, tableau);
    return algebra.finish_interpolant(tableau);
}

} // namespace odewire::solve
