// The search for an equilibrium: Newton's method, then a run, then Newton's method from elsewhere.
#pragma once

#include <optional>

#include "analysis/common/conservation.hpp"
#include "analysis/modes/spectrum.hpp"

namespace odewire::analysis {

struct FoundRest {
    Vector state;
    Vector settles_at;       ///< Where a run goes instead, if `state` is unstable. It may be empty.
    Vector sizes;            ///< How large each variable was on the way.
    bool integrated = false; ///< Newton's method alone did not find it.
    bool has_negative_amounts = false; ///< Though the start has none, and no run leads there.
};

/// Throws SolveError if there is none to be found.
FoundRest find_rest(const VectorField& field, const std::vector<Law>& laws, const Point& start,
                    const Options& options);

/// None if the rates have no linear part there.
std::optional<Spectrum> spectrum_at(const VectorField& field, const std::vector<Law>& laws,
                                    const Point& point, const Vector& sizes,
                                    std::size_t dense_limit);

} // namespace odewire::analysis
