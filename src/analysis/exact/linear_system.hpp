// Recognising y' = Ay + g(t) in a model's rates.
#pragma once

#include "analysis/common/vector_field.hpp"

namespace odewire::analysis {

/// coefficient * s^power * exp(exponent*s), where s is the time since the start. A real function
/// has each complex one together with its conjugate.
struct Exponential {
    Complex exponent;
    int power = 0;
    Complex coefficient;
};

using Signal = std::vector<Exponential>;

struct LinearSystem {
    Sparse a;
    std::vector<Signal> forcing;
    Vector initial;
};

/// Throws ModelError, with the offending term, if the model is not of this form.
LinearSystem linear_system(const VectorField& field);

/// A written variable in terms of the solver's.
struct Observed {
    std::string name;
    std::vector<std::pair<Index, double>> weights{};
    Signal offset{};
};

/// Those of a field's written variables that are of this form.
std::vector<Observed> linear_unknowns(const VectorField& field);

/// Adds up like terms, drops those that cancel to within `tolerance`, and puts the slowest first.
void collect_terms(Signal& signal, double tolerance);

} // namespace odewire::analysis
