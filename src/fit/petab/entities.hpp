// What PEtab's identifiers mean in one model.
#pragma once

#include <set>
#include <unordered_map>

#include "fit/petab/parameters.hpp"
#include "graph/rewrite.hpp"
#include "model/source.hpp"

namespace odewire::fit::petab {

/// A formula for each of some inputs and variables, by their symbols.
using Values = std::map<graph::Id, graph::Id>;

/// What an input or a variable starts from if nothing sets it.
graph::Id& default_of(model::System& system, graph::Id symbol);

class Entities {
public:
    /// The parameter table's values become the system's defaults.
    Entities(const model::Source& source, const Tables& tables, const Part& part,
             const TableParameters& parameters);

    model::System& system() { return system_; }
    graph::Graph& graph() { return system_.graph; }

    /// The value of a parameter, of an entity of the model, or of "time".
    std::optional<graph::Id> find(const std::string& id);
    /// Throws ModelError, with the nearest name.
    graph::Id value(const std::string& id);
    /// The input or variable that holds an entity which conditions set.
    graph::Id symbol(const std::string& id) const;

    /// The estimated parameters that are the model's own.
    const Values& estimated() const { return estimated_; }
    /// The species that are held as amounts, though their ids mean concentrations, with the sizes
    /// of their compartments.
    const Values& sizes() const { return sizes_; }
    bool is_species(graph::Id symbol) const { return species_.contains(symbol); }

    /// An expression at the start of a run that sets `values`, in the terms of those.
    graph::Id at_start(graph::Id root, const Values& values, double time);
    /// A new input, which is NaN unless it is set.
    graph::Id add_input(const std::string& name);

private:
    void read_model(const model::Source& source);
    void add_targets(const Tables& tables, const Part& part);
    void apply_parameters(const TableParameters& parameters);

    model::System system_;
    std::unordered_map<std::string, graph::Id> values_;
    std::unordered_map<std::string, graph::Id> symbols_;
    std::set<graph::Id> species_;
    std::set<graph::Id> targets_;
    Values estimated_;
    Values sizes_;
    /// Puts parameters in place of the inputs that only they set, so that a scale factor of an
    /// observable costs a run no sensitivity.
    graph::Definitions direct_;
};

} // namespace odewire::fit::petab
