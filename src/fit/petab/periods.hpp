// From PEtab's experiments to runs: what each starts from, and what it hands on to the next.
#pragma once

#include "fit/petab/experiments.hpp"

namespace odewire::fit::petab {

class Periods {
public:
    Periods(const Experiments& experiments, Entities& entities, int version, Problem& problem)
        : experiments_(experiments), entities_(entities), version_(version), problem_(problem) {}

    /// Makes the periods that these measurements of the problem need.
    void add(const Experiment& experiment, const std::vector<std::size_t>& measurements);
    /// Compiles the model, and adds the periods to the problem. `columns` has the observables'.
    void finish(ColumnList& columns);

private:
    struct Draft {
        Period period;
        /// A first period's read only parameters. Any other's read the end of the one before.
        Values values;
    };

    std::size_t shared(Period period, const Phase& phase);
    Values kept_from(const Values& before);
    Values values_for(const Period& period, const Phase& phase);
    void split_events();
    std::set<graph::Id> symbols_read(const ColumnList& columns);

    const Experiments& experiments_;
    Entities& entities_;
    int version_;
    Problem& problem_;
    std::vector<Draft> drafts_;
    /// Periods are shared if they have the same one before them, span and conditions.
    std::map<std::tuple<std::optional<std::size_t>, double, std::optional<double>,
                        std::vector<std::string>>,
             std::size_t>
        positions_;
};

} // namespace odewire::fit::petab
