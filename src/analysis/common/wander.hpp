// Runs whose length is not known beforehand.
#pragma once

#include "analysis/common/vector_field.hpp"

namespace odewire::analysis {

/// Runs from `from` towards `to`, and visits the point at each row, until `visit` returns false.
void visit_rows(const std::shared_ptr<const run::Compiled>& compiled, const Point& from,
                std::optional<double> to, const Options& options,
                const std::function<bool(const Point&)>& visit);

/// The same at each step, up to `steps` of them, for as good as ever. `pace` is the fastest rate
/// of change that is expected; a negative one runs backward.
void wander(const std::shared_ptr<const run::Compiled>& compiled, const Point& from, double pace,
            std::size_t steps, const Options& options,
            const std::function<bool(const Point&)>& visit);

} // namespace odewire::analysis
