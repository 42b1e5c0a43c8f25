#pragma once

#include "graph/graph.hpp"

namespace odewire::graph {

/// What one white noise is multiplied by in the rate of one variable, in Ito's sense.
struct NoiseTerm {
    std::uint32_t variable = 0;
    std::uint32_t noise = 0;
    Id value = none;
};

} // namespace odewire::graph
