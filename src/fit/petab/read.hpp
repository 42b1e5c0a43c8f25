// A PEtab problem, of version 1 or 2 (Schmiester et al., PLoS Comput. Biol. 17, e1008646, 2021).
#pragma once

#include "fit/objective/problem.hpp"
#include "model/source.hpp"

namespace odewire::fit::petab {

using LoadModel = std::function<std::shared_ptr<const model::Source>(const std::string& path)>;

/// Throws ModelError, with the file, the row and the cell.
Problem read_problem(const std::string& yaml_path, const FitOptions& options,
                     const FitProblem::Reader& read, const LoadModel& load);

} // namespace odewire::fit::petab
