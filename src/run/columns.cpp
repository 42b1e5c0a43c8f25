#include "run/columns.hpp"

namespace odewire::run {

Columns::Columns(const solve::Problem& problem, std::vector<std::string> names,
                 std::vector<graph::Id> values, std::vector<std::size_t> varied)
    : problem_(problem), names_(std::move(names)), values_(std::move(values)),
      varied_(std::move(varied)) {
    for (const graph::Id value : values_) {
        const graph::Node node = problem.workshop().graph[value];
        if (node.op != graph::Op::symbol || node.bank() != graph::Bank::state) {
            break;
        }
        variables_.push_back(node.index());
    }
    plain_.emplace(problem.workshop(),
                   problem.plain().observed(std::span(values_).subspan(variables_.size())));
}

const solve::Routine& Columns::formulas(const solve::Mode& mode) const {
    if (mode.sliding().empty()) {
        return *plain_;
    }
    const std::lock_guard guard(problem_.workshop().lock);
    auto found = sliding_.find(&mode);
    if (found == sliding_.end()) {
        const auto blended = mode.observed(std::span(values_).subspan(variables_.size()));
        found = sliding_.try_emplace(&mode, problem_.workshop(), blended).first;
    }
    return found->second;
}

void Columns::fill(const solve::Mode& mode, double t, const double* y, const double* inputs,
                   double* row, codegen::Scratch& scratch) const {
    *row++ = t;
    for (const std::uint32_t variable : variables_) {
        *row++ = y[variable];
    }
    if (values_.size() > variables_.size()) {
        formulas(mode)({&t, const_cast<double*>(y), const_cast<double*>(inputs), nullptr, row},
                       scratch);
    }
}

} // namespace odewire::run
