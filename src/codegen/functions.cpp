#include "codegen/functions.hpp"

#include <cmath>

namespace odewire::codegen {
namespace {

constexpr unsigned field_bits = 5; // Of a mend's request: enough for a register.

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

std::uint32_t mend_request(const Instruction& mend, std::size_t doubles, const Operands& operands) {
    auto request = static_cast<std::uint32_t>(mend.index << field_bits | doubles);
    for (const Operand& operand : operands) {
        request = request << field_bits | operand.in;
    }
    return request;
}

void mend_saved(std::uint32_t request, std::size_t stride, double* saved) {
    const auto field = [&](unsigned k) {
        return request >> k * field_bits & ((1U << field_bits) - 1);
    };
    const auto op = static_cast<graph::Op>(request >> 4 * field_bits);
    const double* a = saved + stride * field(2);
    const double* b = saved + stride * field(1);
    double* value = saved + stride * field(0);
    for (std::size_t i = 0; i < field(3); ++i) {
        value[i] = std::isnan(value[i]) ? graph::apply(op, a[i], b[i]) : value[i];
    }
}

Callee series_callee(graph::Op op, const graph::Series& series) {
    const auto function = op == graph::Op::search ? search_series : look_up_series;
    return {.function = reinterpret_cast<const void*>(function), .context = &series};
}

} // namespace odewire::codegen
