// Every place in a flat system that holds an expression.
#pragma once

#include <functional>
#include <vector>

#include "graph/rewrite.hpp"
#include "model/system.hpp"

namespace odewire::model {

/// Visits each expression that is read at the start alone, or else each of the others.
void for_each_expression(System& system, bool at_start,
                         const std::function<void(graph::Id&)>& visit);

/// These take both kinds, with those of the start first.
void for_each_expression(System& system, const std::function<void(graph::Id&)>& visit);
std::vector<graph::Id> expressions_in(System& system);
void rewrite_system(System& system, const graph::Rule& rule);

} // namespace odewire::model
