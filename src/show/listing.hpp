// A system's parts as text, which each view arranges in its own way.
#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "show/printer.hpp"

namespace odewire::show {

struct Definition {
    std::string name;
    std::string text;
};

/// Makes up names for subexpressions, none of which the system has.
class FreshNames {
public:
    FreshNames(const model::System& system, Notation notation);
    /// Has the printer abbreviate the roots, and returns the definitions of the new names.
    std::vector<Definition> abbreviate(Printer& printer, std::span<const graph::Id> roots);

private:
    std::unordered_set<std::string> taken_;
    std::size_t count_ = 0;
    Notation notation_;
};

/// A rate equation of any order. x' = (the variable x'), (x')' = f is the one equation x'' = f.
struct Equation {
    std::size_t variable = 0;
    std::size_t order = 1;
    std::size_t highest = 0; ///< The variable whose rate is the right side.
};

std::vector<Equation> equations_of(const model::System& system);

/// The first four lists follow the system's own. A value that is missing has empty text. An input
/// that follows time is an output too: its formula stands among the inputs alone.
struct Listing {
    Listing(const model::System& system, Notation notation);

    std::vector<std::string> rates, initial_values, inputs, outputs;
    std::vector<Definition> histories, guesses;
    std::vector<Definition> equations;       ///< General ones, each with its left side for a name.
    std::vector<Definition> reactions;       ///< Each one's scheme, and its constants or its rate.
    std::vector<Definition> shared;          ///< Subexpressions of rates, outputs and events.
    std::vector<Definition> shared_at_start; ///< Those of whatever is read once.
    std::string start_suffix;                ///< "(0)", or the start where 0 will not do.
    Printer running;
    Printer at_start; ///< Writes a variable as its initial value.
};

} // namespace odewire::show
