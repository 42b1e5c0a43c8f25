// Numbers and sums as a person would write them, in the model language.
#pragma once

#include <complex>
#include <string>
#include <string_view>

#include "graph/polynomial.hpp"
#include "model/system.hpp"
#include "odewire/answers.hpp"

namespace odewire::analysis {

/// As many as it takes to read back the same double.
constexpr int all_digits = 17;

std::string decimal(double value, int digits = 6);
/// "-0.5 + 0.866025i"
std::string decimal(std::complex<double> value);

/// Adds coefficient*factor to a sum, leaving out a coefficient of 1 and a term of 0.
void append_term(std::string& sum, double coefficient, std::string_view factor, int digits);

/// An expression as it stands or multiplied out, whichever is shorter.
std::string formula(const model::System& system, graph::Id expression,
                    const graph::Polynomial& expanded);

/// The right side of one variable's closed form.
std::string formula(const ClosedForm& form, std::size_t variable, int digits);

} // namespace odewire::analysis
