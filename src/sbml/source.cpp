// The module's entry, and the names by which settings reach an SBML model.
#include <map>
#include <utility>
#include <variant>

#include <fmt/format.h>

#include "api/source_from_bytes.hpp"
#include "odewire/error.hpp"
#include "sbml/fast.hpp"
#include "sbml/read.hpp"
#include "sbml/storage.hpp"
#include "sbml/translate.hpp"
#include "text/suggest.hpp"

namespace odewire::sbml {

namespace {

/// A setting's name taken apart: `k`, `S(0)`, `[S]`, `[S](0)` or the guess `[S](0)~`.
struct SettingName {
    std::string id;
    bool concentration = false;
    bool at_start = false;
    bool is_guess = false;

    explicit SettingName(std::string_view name) {
        is_guess = name.ends_with("(0)~");
        name.remove_suffix(is_guess ? 1 : 0);
        at_start = name.ends_with("(0)");
        name.remove_suffix(at_start ? 3 : 0);
        concentration = name.starts_with('[') && name.ends_with(']');
        id = concentration ? name.substr(1, name.size() - 2) : name;
    }
};

/// The quantity with the setting's id, or else the one local parameter that has it.
Quantity& find_settable(Network& network, const std::string& key) {
    const SettingName name(key);
    Quantity* found = nullptr;
    if (const auto index = network.find(name.id)) {
        found = &network.quantities[*index];
    } else {
        const std::string suffix = '.' + name.id;
        for (Quantity& local : network.quantities) {
            if (local.id.ends_with(suffix) && found != nullptr) {
                throw ModelError(fmt::format("several reactions have a parameter '{}'; set one by "
                                             "its full name, such as '{}' or '{}'",
                                             name.id, found->id, local.id));
            }
            found = local.id.ends_with(suffix) ? &local : found;
        }
    }
    if (found == nullptr) {
        throw ModelError(fmt::format("cannot set '{}': the model has no '{}'{}", key, name.id,
                                     text::did_you_mean(name.id, network.ids())));
    }
    if (name.concentration && found->kind != Kind::species) {
        throw ModelError(fmt::format("cannot set '{}': '{}' is not a species", key, name.id));
    }
    return *found;
}

/// Adds the setting to `plain` under the system's name for it. A species that is held as an amount
/// and set as a concentration, or the reverse, is set in the network, where sizes are known.
void route_setting(Network& network, Quantity& quantity, const std::string& key, const Value& value,
                   Settings& plain) {
    const SettingName name(key);
    if (quantity.rule != none) {
        const char* rule = quantity.algebraic ? "algebraic rule" : "assignment rule";
        throw ModelError(fmt::format("'{}' cannot be set: it follows its {}", key,
                                     quantity.kind == Kind::reaction ? "kinetic law" : rule));
    }
    if (is_variable(quantity) && !name.at_start) {
        throw ModelError(
            fmt::format("'{0}' changes during a run; set its initial value, '{0}(0)'", key));
    }
    const char* suffix = is_unknown(quantity) || name.is_guess ? "(0)~" : "(0)";
    const std::string held = held_name(network, quantity) + (is_variable(quantity) ? suffix : "");
    if (quantity.kind != Kind::species || holds_amount(network, quantity) != name.concentration) {
        plain[held] = value;
    } else if (const double* number = std::get_if<double>(&value.content)) {
        quantity.initial = network.graph.constant(*number);
        quantity.initial_is_amount = !name.concentration;
    } else {
        throw ModelError(fmt::format("'{}' takes a number; a formula can set '{}'", key, held));
    }
}

class SbmlSource final : public model::Source {
public:
    explicit SbmlSource(Network network) : network_(std::move(network)) {}

    model::System build(const Settings& settings) const override {
        Network network = network_;
        Settings plain;
        std::map<Quantity*, const Settings::value_type*> targets;
        for (const auto& setting : settings) {
            const auto& [key, value] = setting;
            if (key.starts_with(pool_prefix)) { // As a steady state lists it.
                plain.insert(setting);
                continue;
            }
            Quantity& quantity = find_settable(network, key);
            if (const auto [other, is_new] = targets.emplace(&quantity, &setting); !is_new) {
                throw ModelError(fmt::format("'{}' and '{}' set the same thing; keep one",
                                             other->second->first, key));
            }
            quantity.set_to_formula = std::holds_alternative<std::string>(value.content);
            if (const double* number = std::get_if<double>(&value.content)) {
                quantity.setting = *number;
            }
        }
        // Only now is it known which sizes may change, and so how each species is held.
        for (const auto& [quantity, setting] : targets) {
            route_setting(network, *quantity, setting->first, setting->second, plain);
        }
        model::System system = translate(std::move(network));
        if (plain.empty()) {
            return system;
        }
        return model::source_from_system(std::move(system))->build(plain);
    }

    std::vector<model::Species> species() const override {
        std::vector<model::Species> all;
        for (const Quantity& quantity : network_.quantities) {
            if (quantity.kind == Kind::species) {
                all.push_back({quantity.id, network_.quantities[quantity.compartment].id,
                               quantity.means_amount});
            }
        }
        return all;
    }

    std::shared_ptr<const Source> in_amounts() const override {
        Network counted = network_;
        counted.counts_molecules = true;
        return std::make_shared<SbmlSource>(std::move(counted));
    }

private:
    Network network_;
};

} // namespace

} // namespace odewire::sbml

void odewire_read_sbml(std::string_view bytes, const std::string& origin,
                       const odewire::language::FileReader& read,
                       std::shared_ptr<const odewire::model::Source>& source) {
    using namespace odewire::sbml;
    source = std::make_shared<SbmlSource>(read_network(bytes, origin, read));
}
