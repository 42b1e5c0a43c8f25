#include "sbml/translate.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include "graph/rewrite.hpp"
#include "model/inputs.hpp"
#include "sbml/fail.hpp"
#include "sbml/fast.hpp"
#include "sbml/kinetics.hpp"
#include "sbml/rates.hpp"
#include "sbml/storage.hpp"

namespace odewire::sbml {

namespace {

using graph::Bank;
using graph::Definitions;

class Translator {
public:
    explicit Translator(Network network)
        : network_(std::move(network)), graph_(system_.graph), quantities_(network_.quantities) {}

    model::System run() {
        if (network_.counts_molecules) {
            fix_stoichiometries(network_);
        }
        const std::vector<Id> by_reactions = reaction_rates(network_, false);
        const std::map<std::size_t, FastSpecies> fast = fast_species(network_);
        graph_ = network_.graph;
        lay_out(by_reactions);
        for (const Event& event : network_.events) {
            add_event(event);
        }
        for (const auto& [zero, line] : network_.algebraic_rules) {
            const std::string place =
                fmt::format("the algebraic rule at {}:{}", network_.origin, line);
            system_.equations.push_back({zero, graph_.constant(0), {.within = place}});
            system_.implicit = true;
        }
        choose_columns();
        excuse_unused_inputs();
        try {
            add_delays();
            inline_names();
            if (!fast.empty()) {
                add_fast_species(fast);
            }
        } catch (const Definitions::Cycle& cycle) {
            refuse(cycle);
        }
        system_.time_name = network_.find("t") ? "time" : "t";
        while (network_.find(system_.time_name)) {
            system_.time_name += '_';
        }
        system_.allows_nan = true;
        system_.warnings = std::move(network_.warnings);
        return std::move(system_);
    }

private:
    /// A species' value, from an amount or a concentration to either.
    Id convert(const Quantity& species, Id value, bool from_amount, bool to_amount) {
        if (species.kind != Kind::species || value == none || from_amount == to_amount) {
            return value;
        }
        const Id size = value_of(graph_, species.compartment);
        return to_amount ? graph_.mul(value, size) : graph_.div(value, size);
    }

    bool held_as_amount(const Quantity& quantity) const {
        return quantity.kind == Kind::species && holds_amount(network_, quantity);
    }

    /// Makes each quantity a variable, an input or an output.
    void lay_out(const std::vector<Id>& by_reactions) {
        for (std::size_t i = 0; i < quantities_.size(); ++i) {
            const Quantity& quantity = quantities_[i];
            const bool amount = held_as_amount(quantity);
            std::string name = held_name(network_, quantity);
            const Id initial =
                convert(quantity, quantity.initial, quantity.initial_is_amount, amount);
            if (quantity.rule != none) {
                held_.push_back(quantity.rule);
                system_.outputs.push_back({std::move(name), value_of(graph_, i)});
            } else if (is_unknown(quantity)) {
                held_.push_back(graph_.state(system_.variables.size()));
                add_unknown(quantity, std::move(name), initial);
            } else if (is_variable(quantity)) {
                held_.push_back(graph_.state(system_.variables.size()));
                const Id rate = quantity.reacts ? by_reactions[i] : quantity.rate;
                system_.variables.push_back(
                    {std::move(name), rate != none ? rate : graph_.constant(0), initial});
            } else {
                held_.push_back(graph_.input(system_.inputs.size()));
                system_.inputs.push_back({std::move(name), initial, quantity.structural});
            }
            holders_.emplace(held_[i], i);
            if (quantity.kind == Kind::species) {
                system_.outputs.push_back({species_name(quantity, !amount),
                                           convert(quantity, held_[i], amount, !amount)});
                if (!amount && quantity.rate != none) {
                    diluted_[quantity.compartment].push_back(i);
                }
            }
        }
    }

    /// Its initial value only says which root is meant. With none, an amount's or a size's is
    /// positive.
    void add_unknown(const Quantity& quantity, std::string name, Id initial) {
        const Id positive = graph_.constant(quantity.kind == Kind::parameter ? 0 : 1);
        system_.guesses.push_back({system_.variables.size(), initial != none ? initial : positive});
        system_.variables.push_back(
            {.name = std::move(name), .role = model::Variable::Role::unknown});
    }

    /// A concentration that an event assigns is meant at the size before the event, and a change of
    /// size keeps amounts as they are.
    void add_event(const Event& event) {
        std::map<std::size_t, graph::Assignment> assignments;
        for (const auto& [i, value] : event.assignments) {
            const Quantity& quantity = quantities_[i];
            const bool converts = held_as_amount(quantity) && !quantity.means_amount;
            assignments[i] = {held_[i], value,
                              converts ? value_of(graph_, quantity.compartment) : none};
        }
        for (const auto& [compartment, new_size] : event.assignments) {
            const Id old_size = value_of(graph_, compartment);
            for (const std::size_t i : diluted_[compartment]) {
                const auto assigned = assignments.find(i);
                assignments[i] =
                    assigned != assignments.end()
                        ? graph::Assignment{held_[i], graph_.div(assigned->second.value, new_size),
                                            old_size}
                        : graph::Assignment{held_[i], graph_.div(graph_.constant(1), new_size),
                                            graph_.mul(held_[i], old_size)};
            }
        }
        graph::Event action = event.timing;
        for (const auto& entry : assignments) {
            action.assignments.push_back(entry.second);
        }
        system_.events.push_back({event.name, std::move(action)});
    }

    /// Before the start, initial assignments hold as assignment rules do.
    void add_delays() {
        system_.delays = network_.delays;
        if (system_.delays.empty()) {
            return;
        }
        Definitions before(graph_);
        for (std::size_t i = 0; i < quantities_.size(); ++i) {
            const Quantity& quantity = quantities_[i];
            before.define(value_of(graph_, i),
                          quantity.rule != none ? quantity.rule : quantity.initial);
        }
        for (std::size_t i = 0; i < quantities_.size(); ++i) {
            const Quantity& quantity = quantities_[i];
            const Id initial = convert(quantity, quantity.initial, quantity.initial_is_amount,
                                       held_as_amount(quantity));
            if (quantity.rule == none && !quantity.algebraic && initial != none &&
                graph_.uses(before.expand(quantity.initial), bit(Bank::time))) {
                system_.histories.push_back({held_[i], initial});
            }
        }
        for (model::Delay& delay : system_.delays) {
            if (const auto i = network_.find(delay.name);
                i && quantities_[*i].kind == Kind::species) {
                delay.name = species_name(quantities_[*i], quantities_[*i].means_amount);
            }
        }
    }

    void add_fast_species(const std::map<std::size_t, FastSpecies>& by_quantity) {
        Definitions values = meanings(false);
        std::vector<FastSpecies> species;
        species.reserve(by_quantity.size());
        for (const auto& [i, each] : by_quantity) {
            species.push_back({graph_[held_[i]].index(), values.expand(each.rate),
                               values.expand(each.weight), each.stoichiometries});
        }
        refuse_unknowns_between(species);
        add_fast_reactions(system_, species);
    }

    /// While the fast species settle, all else is held still.
    void refuse_unknowns_between(const std::vector<FastSpecies>& species) {
        std::vector<Id> rules;
        for (const model::Equation& equation : system_.equations) {
            rules.push_back(equation.left);
        }
        const std::vector<Id> read = graph_.reachable(rules);
        std::vector<Id> rates;
        bool moves_unknowns = false;
        for (const FastSpecies& each : species) {
            rates.push_back(each.rate);
            moves_unknowns =
                moves_unknowns || std::ranges::binary_search(read, graph_.state(each.variable));
        }
        for (const Id id : moves_unknowns ? graph_.reachable(rates) : std::vector<Id>()) {
            const graph::Node node = graph_[id];
            if (node.op == graph::Op::symbol && node.bank() == Bank::state &&
                is_unknown(quantity_behind(id))) {
                fail(
                    network_.origin, quantity_behind(id).line,
                    fmt::format("a fast reaction cannot use '{}', which follows fast species by an "
                                "algebraic rule that is nonlinear or one of a system",
                                quantity_behind(id).id));
            }
        }
    }

    /// Every species, then whatever else may change; or all there is, if nothing may.
    void choose_columns() {
        const auto add_if = [&](auto wanted) {
            for (const Quantity& quantity : quantities_) {
                if (wanted(quantity)) {
                    const bool is_species = quantity.kind == Kind::species;
                    system_.columns.push_back(is_species ? species_name(quantity, false)
                                                         : quantity.id);
                }
            }
        };
        add_if([](const Quantity& q) { return q.kind == Kind::species; });
        add_if([](const Quantity& q) {
            return q.kind != Kind::species && q.kind != Kind::reaction && may_change(q);
        });
        if (system_.columns.empty()) {
            add_if([](const Quantity&) { return true; });
        }
    }

    /// A run need not set a parameter that has no value if no formula names it.
    void excuse_unused_inputs() {
        std::vector<bool> named(quantities_.size());
        for (Id id = 0; id < graph_.size(); ++id) {
            const graph::Node node = graph_[id];
            if (node.op == graph::Op::symbol && node.bank() == Bank::name) {
                named[item_of(node)] = true;
            }
        }
        for (std::size_t i = 0; i < quantities_.size(); ++i) {
            const Quantity& quantity = quantities_[i];
            if (!named[i] && quantity.initial == none && quantity.rule == none &&
                !is_variable(quantity)) {
                system_.inputs[graph_[held_[i]].index()].value =
                    graph_.constant(std::numeric_limits<double>::quiet_NaN());
            }
        }
    }

    void expand(Definitions& definitions, bool at_start) {
        model::for_each_expression(system_, at_start, [&](Id& id) { id = definitions.expand(id); });
    }

    /// What each identifier stands for. With `as_given`, a species stands for its initial
    /// concentration rather than for the amount worked out from it, divided by the size again.
    Definitions meanings(bool as_given) {
        Definitions definitions(graph_);
        for (std::size_t i = 0; i < quantities_.size(); ++i) {
            const Quantity& quantity = quantities_[i];
            const bool amount = held_as_amount(quantity);
            const bool is_given =
                as_given && amount && !quantity.means_amount && !quantity.initial_is_amount;
            definitions.define(value_of(graph_, i), is_given ? quantity.initial
                                                             : convert(quantity, held_[i], amount,
                                                                       quantity.means_amount));
        }
        return definitions;
    }

    void inline_names() {
        Definitions values = meanings(false);
        expand(values, false);
        RatesOf rates_of(system_, values, [this](Id symbol) { check_has_rate(symbol); });
        std::vector<Id> delayed;
        for (const model::Delay& delay : system_.delays) {
            delayed.push_back(delay.value);
        }
        Definitions earlier_rates =
            rates_of.at_any_time(rate_symbols(graph_, graph_.reachable(delayed)));
        for (model::Delay& delay : system_.delays) {
            delay.value = earlier_rates.expand(delay.value);
        }
        Definitions rates = rates_of.during_run(rate_symbols(graph_));
        expand(rates, false);
        settle_starts(values, rates);
        add_reactions([&](Id id) { return rates.expand(values.expand(id)); });
    }

    void settle_starts(Definitions& values, Definitions& rates) {
        const auto variables = system_.variables;
        const auto inputs = system_.inputs;
        const auto guesses = system_.guesses;
        const auto settle_start = [&](Definitions& names) {
            expand(names, true);
            expand(rates, true);
            return model::find_start_cycle(system_);
        };
        if (settle_start(values).empty()) {
            return;
        }
        // A size may start from a concentration inside it; the cycle is then of our own making.
        system_.variables = variables;
        system_.inputs = inputs;
        system_.guesses = guesses;
        Definitions given = meanings(true);
        if (const auto cycle = settle_start(given); !cycle.empty()) {
            refuse(cycle, 0);
        }
    }

    /// They come last and change no other expression, since stored sweeps hash those in order.
    void add_reactions(const std::function<Id(Id)>& inlined) {
        system_.reactions.reserve(network_.reactions.size());
        for (const Reaction& reaction : network_.reactions) {
            const Quantity& named = quantities_[reaction.quantity];
            system_.reactions.push_back({.name = named.id,
                                         .reactants = side_of(reaction.reactants, inlined),
                                         .products = side_of(reaction.products, inlined),
                                         .forward = inlined(named.rule)});
        }
    }

    std::vector<model::Participant> side_of(const std::vector<Reaction::Term>& terms,
                                            const std::function<Id(Id)>& inlined) {
        std::vector<model::Participant> side;
        side.reserve(terms.size());
        for (const auto& [i, stoichiometry, number] : terms) {
            const Quantity& species = quantities_[i];
            const Id count =
                stoichiometry != none ? inlined(stoichiometry) : graph_.constant(number);
            std::string name = held_name(network_, species);
            if (const auto twin = std::ranges::find(side, name, &model::Participant::name);
                twin != side.end()) {
                twin->count = graph_.add(twin->count, count);
                continue;
            }
            side.push_back({std::move(name), inlined(held_[i]), count, !species.reacts});
            if (species.reacts && species.conversion_factor != none && !network_.counts_molecules) {
                side.back().factor = inlined(species.conversion_factor);
            }
            if (species.reacts && !held_as_amount(species)) {
                side.back().size = inlined(value_of(graph_, species.compartment));
            }
        }
        return side;
    }

    void check_has_rate(Id symbol) const {
        const Quantity& quantity = quantity_behind(symbol);
        const Bank bank = graph_[symbol].bank();
        if (bank == Bank::name || (bank == Bank::input && quantity.set_to_formula)) {
            fail(network_.origin, quantity.line,
                 fmt::format("rateOf is not supported for what depends on {} '{}'",
                             quantity.set_to_formula ? "a formula set for" : "the rateOf",
                             quantity.id));
        }
    }

    const Quantity& quantity_behind(Id symbol) const {
        if (graph_[symbol].bank() == Bank::name) {
            return quantities_[item_of(graph_[symbol])];
        }
        return quantities_[holders_.at(symbol)];
    }

    [[noreturn]] void refuse(const Definitions::Cycle& cycle) const {
        std::vector<std::string> names;
        for (const Id symbol : cycle.symbols) {
            const std::string& id = quantity_behind(symbol).id;
            names.push_back(is_rate(graph_[symbol]) ? "rateOf(" + id + ')' : id);
        }
        refuse(names, quantity_behind(cycle.symbols.front()).line);
    }

    [[noreturn]] void refuse(const std::vector<std::string>& cycle, std::size_t line) const {
        std::string path;
        for (const std::string& name : cycle) {
            path += name + " -> ";
        }
        fail(network_.origin, line,
             fmt::format("these are defined in terms of each other: {}{}", path, cycle.front()));
    }

    Network network_;
    model::System system_;
    graph::Graph& graph_;
    const std::vector<Quantity>& quantities_;
    std::vector<Id> held_; ///< For each quantity, its state, its input or its rule.
    std::unordered_map<Id, std::size_t> holders_; ///< The quantity of each state and input.
    /// By compartment, the species held as concentrations whatever its size does.
    std::map<std::size_t, std::vector<std::size_t>> diluted_;
};

} // namespace

model::System translate(Network network) {
    return Translator(std::move(network)).run();
}

} // namespace odewire::sbml
