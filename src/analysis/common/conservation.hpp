// Linear conservation laws, found from the form of the rates and so true at every state.
#pragma once

#include <map>

#include "analysis/common/vector_field.hpp"
#include "odewire/answers.hpp"

namespace odewire::analysis {

struct Law {
    std::map<Index, double> weights;

    double total(const Vector& state) const;
};

/// A basis of the laws, with no negative weights where a simple change of basis avoids them. It has
/// none that an invariant states already.
std::vector<Law> conservation_laws(const VectorField& field);

/// The invariants' gradients at a point, as laws that hold just there.
std::vector<Law> local_laws(const VectorField& field, const Point& point);

/// The Jacobian of the ordinary equations that the algebraic ones and the invariants leave.
Block free_jacobian(const VectorField& field, const Point& point);

/// A variable for each law, such that their rates follow from the other rates. Those of the
/// largest `sizes` are preferred.
std::vector<Index> redundant_variables(const std::vector<Law>& laws, const Vector& sizes);

/// Row k of `rows` gives way to the weights of law k.
Sparse with_rows_replaced(const Sparse& a, const std::vector<Index>& rows,
                          const std::vector<Law>& laws);

std::vector<ConservationLaw> named_laws(const std::vector<Law>& laws, const VectorField& field,
                                        const Vector& state);

} // namespace odewire::analysis
