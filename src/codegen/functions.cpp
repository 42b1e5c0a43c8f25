#include "codegen/functions.hpp"

namespace odewire::codegen {
namespace {

double search_series(const graph::Series* series, double x) {
    return series->search(x);
}

double look_up_series(const graph::Series* series, double index) {
    return series->lookup(index);
}

} // namespace

Callee maths_callee(graph::Op op) {
    return {.function = graph::arity(op) == 1
                            ? reinterpret_cast<const void*>(graph::unary_function(op))
                            : reinterpret_cast<const void*>(graph::binary_function(op))};
}

void apply_to_each(graph::Op op, std::size_t count, double* values) {
    for (double& value : std::span(values, count)) {
        value = graph::apply(op, value);
    }
}

Callee series_callee(graph::Op op, const graph::Series& series) {
    const auto function = op == graph::Op::search ? search_series : look_up_series;
    return {.function = reinterpret_cast<const void*>(function), .context = &series};
}

} // namespace odewire::codegen
