// A system of index 1, and how its variables make the written ones.
#pragma once

#include "structure/dae.hpp"
#include "structure/search.hpp"

namespace odewire::structure {

struct Reduced {
    /// One of the written variables.
    struct Written {
        Id value;
        Id variable = none; ///< Which it is, if it is still one.
        Id origin = none;   ///< Or else the equation that was solved for it.
        Id slope = none;    ///< If an initial value reads that.
        Id group = none;
        bool is_differentiated = false;
    };
    /// The residual of an algebraic variable, or an invariant.
    struct Constraint {
        Id value;
        Id origin;
        bool is_invariant;
        Id group = none;
    };

    std::shared_ptr<const model::System> as_written;
    model::System system;
    std::vector<Written> written{};
    std::vector<Constraint> constraints{};
    /// Variables that share a constraint or make up one written variable are in one group, which is
    /// numbered as one of them. What holds no variable is in a last group.
    std::vector<Id> groups{};
};

/// Gives each variable its initial value.
void make_start(Reduced& reduced);
/// Has each event assign whatever keeps the constraints. Its targets are still the written ones.
void make_restarts(Reduced& reduced);

} // namespace odewire::structure
