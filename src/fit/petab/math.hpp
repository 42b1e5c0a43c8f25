// PEtab's formulas, as its specification's section on math expressions has them.
#pragma once

#include <functional>
#include <string_view>

#include "fit/petab/tables.hpp"
#include "graph/graph.hpp"

namespace odewire::fit::petab {

/// What a name stands for. It throws ModelError if there is no such name.
using Lookup = std::function<graph::Id(const std::string& name)>;

/// `text` is all or part of the row's cell in that column, which any ModelError names.
graph::Id parse_formula(graph::Graph& graph, std::string_view text, const Lookup& lookup,
                        const Row& row, std::string_view column);

} // namespace odewire::fit::petab
