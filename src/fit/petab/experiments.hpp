// PEtab's experiments, in one form for both versions.
#pragma once

#include "fit/petab/entities.hpp"

namespace odewire::fit::petab {

/// Conditions that take effect together.
struct Phase {
    double from = 0; ///< Minus infinity for a pre-equilibration.
    std::vector<std::string> conditions{};
};

struct Experiment {
    std::string name;
    std::vector<Phase> phases; ///< In order of time. The last starts at a finite one.
};

class Experiments {
public:
    Experiments(const Part& part, int version);

    /// The one that a row of the measurement table belongs to. It stays where it is.
    const Experiment& of(const Row& measurement);
    /// What a phase sets, in the entities' own terms: a concentration where the id means one.
    Values changes(const Phase& phase, Entities& entities) const;

private:
    std::string condition_in(const Row& row, std::string_view column) const;

    int version_;
    std::map<std::string, std::vector<const Row*>, std::less<>> conditions_;
    std::map<std::string, Experiment, std::less<>> experiments_;
};

} // namespace odewire::fit::petab
