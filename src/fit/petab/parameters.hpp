// PEtab's parameter table, with its bounds, scales and priors.
#pragma once

#include "fit/petab/tables.hpp"

namespace odewire::fit::petab {

struct TableParameter {
    const Row* row;
    double value;                     ///< The nominal one, unless a setting replaces it.
    std::optional<std::size_t> index; ///< Among the problem's, if it is estimated.
};

using TableParameters = std::map<std::string, TableParameter, std::less<>>;

/// Adds those that are estimated to the problem. The settings of its options replace nominal
/// values.
TableParameters read_parameters(const Tables& tables, Problem& problem);

} // namespace odewire::fit::petab
