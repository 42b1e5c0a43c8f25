// Where systems come from, and how a run's settings reach them.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/diagram.hpp"
#include "model/system.hpp"
#include "odewire/error.hpp"
#include "odewire/options.hpp"

namespace odewire::model {

/// One of SBML's. The system calls its amount `id`, and its concentration `[id]`.
struct Species {
    std::string id;
    std::string compartment;
    bool means_amount = false; ///< Where SBML and PEtab write the bare id.
};

/// The model leaves a table or an array to the run, and the settings do not give it.
class MissingData : public ModelError {
public:
    using ModelError::ModelError;
};

/// A model before flattening. Immutable, so threads may share it.
class Source {
public:
    virtual ~Source() = default;

    /// The system with all of the settings built in as its defaults: numbers, expressions and
    /// tables. Throws ModelError for a bad model, and for a setting that names nothing settable.
    virtual System build(const Settings& settings) const = 0;
    virtual std::vector<Species> species() const { return {}; }
    /// The same model with its species held as amounts. Null if they have no other form.
    virtual std::shared_ptr<const Source> in_amounts() const { return nullptr; }
    /// Empty for a model that is flat already.
    virtual Diagram diagram(const Settings& /*settings*/) const { return {}; }
};

/// A model that is flat already: from SBML, or from a traced function.
std::shared_ptr<const Source> source_from_system(System system);

} // namespace odewire::model
