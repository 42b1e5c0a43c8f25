// Most attempts are ordinary, with nothing to report or decide. On a small system the driver
// would be much of their cost, and in lanes most of it. So a small fused step also sets the clock
// for the next, and says whether the driver would have done just that. While it says so, the run
// cruises: it goes from step to step in the kernel's own memory.
#pragma once

#include <algorithm>

#include "solve/base/layout.hpp"
#include "solve/base/lazy.hpp"

namespace odewire::solve {

/// What a kernel decides after an attempt. The first two are 1 or 0.
struct Course {
    Id ordinary;
    Id retries;            ///< It is ordinary and refused, so the next starts where it did.
    std::vector<Id> clock; ///< For the next, if it is ordinary.
};

/// Every number rounds as in the driver. `margin` is below zero if the step needs a closer look.
Course record_course(graph::Graph& graph, int error_order, Id error, Id trouble, Id margin);

/// Makes the end of an attempt the start of the next.
inline void move_on(graph::Memory& memory, std::size_t variables, std::size_t lanes) {
    std::swap(memory.state, memory.result);
    memory.time = memory.state + Point::parts * variables * lanes;
}

/// Takes steps until some lane's attempt is not ordinary, and leaves that attempt in `memory`.
inline void cruise(const codegen::Kernel& step, graph::Memory& memory, std::size_t variables,
                   std::size_t lanes, codegen::Scratch& scratch) {
    const double* ordinary = memory.work + Outcome::ordinary * lanes;
    for (step(memory, scratch); std::count(ordinary, ordinary + lanes, 0) == 0;
         step(memory, scratch)) {
        move_on(memory, variables, lanes);
    }
}

} // namespace odewire::solve
