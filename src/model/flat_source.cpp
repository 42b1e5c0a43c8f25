// Settings for a system that is flat already.
#include <algorithm>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include "graph/rewrite.hpp"
#include "model/expansion.hpp"
#include "model/inputs.hpp"
#include "odewire/error.hpp"
#include "text/suggest.hpp"

namespace odewire::model {
namespace {

using language::quote;

/// Finds the items of a list by name.
class NameIndex {
public:
    template <class Item> explicit NameIndex(const std::vector<Item>& items) {
        for (const Item& item : items) {
            positions_.emplace(item.name, names_.size());
            names_.push_back(item.name);
        }
    }

    std::optional<std::size_t> find(const std::string& name) const {
        const auto found = positions_.find(name);
        return found == positions_.end() ? std::nullopt : std::optional(found->second);
    }
    const std::vector<std::string>& names() const { return names_; }

private:
    std::vector<std::string> names_;
    std::unordered_map<std::string, std::size_t> positions_;
};

class FlatSource final : public Source {
public:
    explicit FlatSource(System system) : system_(std::move(system)) {}

    System build(const Settings& settings) const override;

private:
    System system_;
};

class Setter {
public:
    explicit Setter(System& system)
        : system_(system), variables_(system.variables), inputs_(system.inputs),
          outputs_(system.outputs) {}

    void apply(const Settings& settings) {
        language::Body top;
        top.time = language::Time{.at = {}, .name = system_.time_name};
        const Settings no_tables;
        const language::FileReader no_files;
        Draft draft(system_, top, {});
        Expansion expansion(draft, no_tables, no_files);
        std::vector<bool> follows(system_.inputs.size());
        std::vector<Id*> places;
        // A run's guesses come before the model's.
        const auto is_guess = [](const auto& setting) { return setting.first.ends_with("(0)~"); };
        system_.guesses.insert(system_.guesses.begin(), std::ranges::count_if(settings, is_guess),
                               {});
        for (const auto& [key, value] : settings) {
            places.push_back(&place_of(key));
            *places.back() = expansion.lower_setting(key, value);
            if (const auto input = inputs_.find(key)) {
                follows[*input] = true;
            }
        }
        expansion.finish();
        for (const Recall& recall : draft.recalls) {
            draft.starts.push_back(recall.use); // Refused below.
        }
        graph::Definitions definitions(system_.graph);
        for (const Symbol& symbol : draft.symbols) {
            definitions.define(symbol.node, meaning(symbol));
        }
        for (Id* place : places) {
            *place = definitions.expand(*place);
        }
        for (const Start& start : draft.starts) {
            if (!system_.graph.is_constant(start.time, 0)) {
                language::fail(start.at,
                               fmt::format("an initial value is written {}", start.name()));
            }
        }
        refuse_cycle();
        follow(follows);
        resolve_initial_values(system_);
    }

private:
    Id& place_of(const std::string& key) {
        if (const auto input = inputs_.find(key)) {
            return system_.inputs[*input].value;
        }
        if (const auto variable = key.ends_with("(0)")
                                      ? variables_.find(key.substr(0, key.size() - 3))
                                      : std::nullopt) {
            return system_.variables[*variable].initial;
        }
        if (const auto variable = key.ends_with("(0)~")
                                      ? variables_.find(key.substr(0, key.size() - 4))
                                      : std::nullopt) {
            system_.implicit = true;
            system_.variables[*variable].initial = none;
            system_.guesses[guesses_set_].variable = *variable;
            return system_.guesses[guesses_set_++].value;
        }
        std::string cause;
        if (variables_.find(key)) {
            cause = "it is a variable; set its initial value, " + quote(key + "(0)");
        } else if (outputs_.find(key)) {
            cause = "it is an output, which follows its formula; set what it is made of";
        } else {
            std::vector<std::string> known = inputs_.names();
            for (const std::string& name : variables_.names()) {
                known.push_back(name + "(0)");
            }
            cause = "the model has no input or initial value of that name" +
                    text::did_you_mean(key, known);
        }
        throw ModelError(fmt::format("cannot set {}: {}", quote(key), cause));
    }

    Id meaning(const Symbol& symbol) {
        graph::Graph& graph = system_.graph;
        if (symbol.kind == Symbol::Kind::pending) {
            return symbol.value;
        }
        if (symbol.kind == Symbol::Kind::start) {
            if (const auto variable = variables_.find(primed(symbol.base->name, symbol.primes))) {
                return graph.symbol(start_bank, *variable);
            }
        } else if (const auto output = outputs_.find(symbol.name)) {
            return system_.outputs[*output].value;
        } else if (const auto variable = variables_.find(symbol.name)) {
            return graph.state(*variable);
        } else if (const auto input = inputs_.find(symbol.name)) {
            return graph.input(*input);
        }
        std::vector<std::string> known = variables_.names();
        known.insert(known.end(), inputs_.names().begin(), inputs_.names().end());
        known.insert(known.end(), outputs_.names().begin(), outputs_.names().end());
        language::fail(symbol.at, fmt::format("the model has no name {}{}", quote(symbol.name),
                                              text::did_you_mean(symbol.name, known)));
    }

    void refuse_cycle() const {
        const std::vector<std::string> cycle = find_start_cycle(system_);

        if (!cycle.empty()) {
            throw ModelError(fmt::format("the settings define {} in terms of itself: {}",
                                         quote(cycle[0]), cycle_text(cycle)));
        }
    }

    void follow(std::vector<bool> follows) {
        const std::vector<bool> assigned = assigned_inputs(system_);
        std::vector<Id> values(follows.size(), none);
        for (std::size_t k = 0; k < follows.size(); ++k) {
            values[k] = follows[k] ? system_.inputs[k].value : none;
            follows[k] = follows[k] && !assigned[k];
        }
        const std::vector<bool> changes = changing(system_, follows, values);
        for (std::size_t k = 0; k < follows.size(); ++k) {
            const std::string& name = system_.inputs[k].name;
            if (changes[k] && assigned[k]) {
                throw ModelError(fmt::format(
                    "cannot set {} to a formula that changes, since an event assigns it",
                    quote(name)));
            }
            if (changes[k] && std::find(system_.columns.begin(), system_.columns.end(), name) ==
                                  system_.columns.end()) {
                system_.columns.push_back(name);
            }
        }
        inline_changing_inputs(system_, follows);
    }

    System& system_;
    NameIndex variables_;
    NameIndex inputs_;
    NameIndex outputs_;
    std::size_t guesses_set_ = 0;
};

System FlatSource::build(const Settings& settings) const {
    System system = system_;
    if (!settings.empty()) {
        Setter(system).apply(settings);
    }
    return system;
}

} // namespace

std::shared_ptr<const Source> source_from_system(System system) {
    return std::make_shared<const FlatSource>(std::move(system));
}

} // namespace odewire::model
