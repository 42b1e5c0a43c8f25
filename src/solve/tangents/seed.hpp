#pragma once

#include <cstddef>

namespace odewire::solve {

/// A number that a run starts from moves by `weight` as parameter number `direction` moves by 1.
struct Seed {
    std::size_t slot = 0; ///< Among the inputs, the variables and the time, in that order.
    std::size_t direction = 0;
    double weight = 1;
};

} // namespace odewire::solve
