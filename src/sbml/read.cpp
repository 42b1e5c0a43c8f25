#include "sbml/read.hpp"

#include <cmath>
#include <map>
#include <mutex>
#include <unordered_set>
#include <utility>

#include <fmt/format.h>

#include "sbml/algebraic.hpp"
#include "sbml/document.hpp"
#include "sbml/fail.hpp"
#include "sbml/formulas.hpp"

namespace odewire::sbml {

namespace {

/// Checks what it relies on as it goes: libSBML's own validation takes far longer than a run.
class NetworkReader {
public:
    NetworkReader(const Model& model, Network& network)
        : model_(model), network_(network), graph_(network.graph), formulas_(model, network) {}

    void read() {
        // Formulas may name anything in the model, so all is declared before any is read.
        each(model_.getListOfCompartments(), &NetworkReader::declare_compartment);
        each(model_.getListOfParameters(), &NetworkReader::declare_parameter);
        each(model_.getListOfSpecies(), &NetworkReader::declare_species);
        each(model_.getListOfReactions(), &NetworkReader::declare_reaction);

        each(model_.getListOfInitialAssignments(), &NetworkReader::read_initial_assignment);
        each(model_.getListOfRules(), &NetworkReader::read_rule);
        each(model_.getListOfReactions(), &NetworkReader::read_reaction);
        each(model_.getListOfEvents(), &NetworkReader::read_event);
        assign_algebraic_rules(network_);
        supply_defaults();
        if (model_.getNumConstraints() > 0) {
            warn(model_.getConstraint(0)->getLine(), "the model's constraints are not checked");
        }
    }

private:
    template <class Element>
    void each(const ListOf* list, void (NetworkReader::*step)(const Element&)) {
        for (unsigned i = 0; i < list->size(); ++i) {
            (this->*step)(static_cast<const Element&>(*list->get(i)));
        }
    }

    [[noreturn]] void refuse(const SBase& element, std::string_view message) const {
        fail(network_.origin, element.getLine(), message);
    }

    void warn(std::size_t line, std::string_view message) {
        network_.warnings.push_back(fmt::format("{}:{}: {}", network_.origin, line, message));
    }

    Id number_if(bool is_set, double value) { return is_set ? graph_.constant(value) : none; }

    /// Level 1 has no such attribute.
    template <class Element> bool is_constant(const Element& element) const {
        return model_.getLevel() > 1 && element.getConstant();
    }

    Quantity& declare(Kind kind, const std::string& id, const SBase& element, Id initial) {
        if (!network_.index.emplace(id, network_.quantities.size()).second) {
            refuse(element, fmt::format("the id '{}' is used twice", id));
        }
        return network_.quantities.emplace_back(Quantity{kind, id, element.getLine(), initial});
    }

    std::size_t find(Kind kind, std::string_view noun, const std::string& id, const SBase& user) {
        const std::size_t index = formulas_.quantity(id, user.getLine());
        if (network_.quantities[index].kind != kind) {
            refuse(user, fmt::format("'{}' is not a {}", id, noun));
        }
        return index;
    }

    void declare_compartment(const Compartment& compartment) {
        // A compartment of no dimensions has no size, and its species are plain amounts.
        const bool is_point = compartment.getSpatialDimensionsAsDouble() == 0;
        const bool has_size = compartment.isSetSize() || model_.getLevel() == 1;
        declare(Kind::compartment, compartment.getId(), compartment,
                has_size ? graph_.constant(compartment.getSize()) : number_if(is_point, 1))
            .constant = is_constant(compartment);
    }

    void declare_parameter(const Parameter& parameter) {
        declare(Kind::parameter, parameter.getId(), parameter,
                number_if(parameter.isSetValue(), parameter.getValue()))
            .constant = is_constant(parameter);
    }

    void declare_species(const Species& species) {
        const bool has_amount = species.isSetInitialAmount();
        Quantity& quantity = declare(Kind::species, species.getId(), species,
                                     has_amount ? graph_.constant(species.getInitialAmount())
                                                : number_if(species.isSetInitialConcentration(),
                                                            species.getInitialConcentration()));
        quantity.constant = is_constant(species);
        quantity.initial_is_amount = has_amount;
        quantity.means_amount = species.getHasOnlySubstanceUnits();
        quantity.compartment =
            find(Kind::compartment, "compartment", species.getCompartment(), species);
        const std::string& factor = species.isSetConversionFactor() ? species.getConversionFactor()
                                                                    : model_.getConversionFactor();
        if (!factor.empty()) {
            quantity.conversion_factor =
                value_of(graph_, find(Kind::parameter, "parameter", factor, species));
        }
        if (species.getBoundaryCondition() || species.getConstant()) {
            beyond_reactions_.insert(species.getId());
        }
    }

    void declare_reaction(const ::Reaction& reaction) {
        declare(Kind::reaction, reaction.getId(), reaction, none);
        each(reaction.getListOfReactants(), &NetworkReader::declare_stoichiometry);
        each(reaction.getListOfProducts(), &NetworkReader::declare_stoichiometry);
        const KineticLaw* law = reaction.getKineticLaw();
        for (unsigned i = 0; law != nullptr && i < law->getNumParameters(); ++i) {
            const Parameter& local = *law->getParameter(i);
            declare(Kind::parameter, reaction.getId() + '.' + local.getId(), local,
                    number_if(local.isSetValue(), local.getValue()));
        }
    }

    bool is_named(const SpeciesReference& reference) const {
        return model_.getLevel() >= 3 && reference.isSetId();
    }

    void declare_stoichiometry(const SpeciesReference& reference) {
        if (is_named(reference)) {
            declare(Kind::stoichiometry, reference.getId(), reference,
                    number_if(reference.isSetStoichiometry(), reference.getStoichiometry()))
                .constant = is_constant(reference);
        }
    }

    /// The quantity that an assignment or a rule sets.
    std::size_t target(const std::string& id, const SBase& element) {
        const std::size_t index = formulas_.quantity(id, element.getLine());
        const Quantity& quantity = network_.quantities[index];
        if (quantity.kind == Kind::reaction) {
            refuse(element, fmt::format("'{}' is a reaction, which only its kinetic law sets", id));
        }
        if (quantity.rule != none) {
            refuse(element, fmt::format("'{}' is already set by an assignment rule", id));
        }
        return index;
    }

    void read_initial_assignment(const InitialAssignment& assignment) {
        const Id value = formulas_.read(&assignment);
        if (value == none) {
            return;
        }
        Quantity& quantity = network_.quantities[target(assignment.getSymbol(), assignment)];
        if (!assigned_at_start_.insert(quantity.id).second) {
            refuse(assignment, fmt::format("'{}' has two initial assignments", quantity.id));
        }
        quantity.initial = value;
        quantity.initial_is_amount = quantity.means_amount;
    }

    void read_rule(const Rule& rule) {
        const Id value = formulas_.read(&rule);
        if (value == none) {
            if (rule.isSetFormula()) {
                refuse(rule, fmt::format("cannot read the formula '{}'", rule.getFormula()));
            }
            return;
        }
        if (rule.isAlgebraic()) {
            network_.algebraic_rules.push_back({value, rule.getLine()});
            return;
        }
        Quantity& quantity = network_.quantities[target(rule.getVariable(), rule)];
        if (quantity.rate != none) {
            refuse(rule, fmt::format("'{}' already has a rate rule", quantity.id));
        }
        (rule.isRate() ? quantity.rate : quantity.rule) = value;
    }

    Id stoichiometry(const SpeciesReference& reference) {
        if (is_named(reference)) {
            return value_of(graph_, network_.index.at(reference.getId()));
        }
        if (const Id formula = formulas_.read(reference.getStoichiometryMath()); formula != none) {
            return formula;
        }
        if (model_.getLevel() >= 3 && !reference.isSetStoichiometry()) {
            warn(reference.getLine(),
                 fmt::format("the stoichiometry of '{}' is not given; taking 1",
                             reference.getSpecies()));
            return graph_.constant(1);
        }
        return graph_.constant(reference.getStoichiometry() / reference.getDenominator());
    }

    /// Net changes, so that a catalyst's rate holds no terms that cancel. It lists the sides too.
    std::map<std::size_t, Id> net_changes(const ::Reaction& reaction, Reaction& result) {
        std::map<std::size_t, Id> net;
        for (const ListOf* side : {reaction.getListOfProducts(), reaction.getListOfReactants()}) {
            const auto op = side == reaction.getListOfProducts() ? graph::Op::add : graph::Op::sub;
            for (unsigned i = 0; i < side->size(); ++i) {
                const auto& reference = static_cast<const SpeciesReference&>(*side->get(i));
                const auto index =
                    find(Kind::species, "species", reference.getSpecies(), reference);
                Reaction::Term term{index, none};
                if (!beyond_reactions_.contains(reference.getSpecies())) {
                    Id& sum = net.try_emplace(index, graph_.constant(0)).first->second;
                    term.stoichiometry = stoichiometry(reference);
                    sum = graph_.make(op, sum, term.stoichiometry);
                } else if (std::isfinite(reference.getStoichiometry())) {
                    term.number = reference.getStoichiometry();
                }
                (op == graph::Op::add ? result.products : result.reactants).push_back(term);
            }
        }
        return net;
    }

    void read_reaction(const ::Reaction& reaction) {
        const KineticLaw* law = reaction.getKineticLaw();
        Id rate = formulas_.read(law, reaction.getId());
        if (rate == none && law != nullptr && law->isSetFormula()) {
            refuse(*law, fmt::format("cannot read the formula '{}'", law->getFormula()));
        }
        if (rate == none) {
            warn(reaction.getLine(),
                 fmt::format("the reaction '{}' has no kinetic law; taking 0", reaction.getId()));
            rate = graph_.constant(0);
        }
        Reaction result{network_.index.at(reaction.getId()),
                        reaction.isSetFast() && reaction.getFast()};
        network_.quantities[result.quantity].rule = rate;
        for (const auto& [index, change] : net_changes(reaction, result)) {
            Quantity& species = network_.quantities[index];
            if (graph_.is_constant(change, 0)) {
                continue;
            }
            if (species.rule != none || species.rate != none) {
                refuse(reaction, fmt::format("both a rule and the reaction '{}' change '{}'; make "
                                             "it a boundary species if the rule is meant to win",
                                             reaction.getId(), species.id));
            }
            species.reacts = true;
            result.changes.push_back({index, change});
        }
        network_.reactions.push_back(std::move(result));
    }

    void read_event(const ::Event& event) {
        Event result{event.isSetId() ? event.getId() : fmt::format("line {}", event.getLine()), {}};
        graph::Event& timing = result.timing;
        timing.condition = formulas_.read(event.getTrigger());
        if (timing.condition == none) {
            return;
        }
        timing.delay = formulas_.read(event.getDelay());
        timing.priority = formulas_.read(event.getPriority());
        timing.persistent = event.getTrigger()->getPersistent();
        timing.fires_at_start = !event.getTrigger()->getInitialValue();
        timing.values_at_trigger = event.getUseValuesFromTriggerTime();
        std::unordered_set<std::size_t> targets;
        for (unsigned i = 0; i < event.getNumEventAssignments(); ++i) {
            const EventAssignment& assignment = *event.getEventAssignment(i);
            if (const Id value = formulas_.read(&assignment); value != none) {
                const std::size_t index = target(assignment.getVariable(), assignment);
                if (!targets.insert(index).second) {
                    refuse(assignment,
                           fmt::format("this event assigns '{}' twice", assignment.getVariable()));
                }
                network_.quantities[index].assigned_by_event = true;
                result.assignments.push_back({index, value});
            }
        }
        network_.events.push_back(std::move(result));
    }

    /// Published models rely on these customary values. A parameter has none: a run must set it.
    void supply_defaults() {
        for (Quantity& quantity : network_.quantities) {
            if (quantity.kind != Kind::parameter && quantity.initial == none &&
                quantity.rule == none && !quantity.algebraic) {
                const int value = quantity.kind == Kind::species ? 0 : 1;
                warn(quantity.line,
                     fmt::format("'{}' has no initial value; taking {}", quantity.id, value));
                quantity.initial = graph_.constant(value);
            }
        }
    }

    const Model& model_;
    Network& network_;
    graph::Graph& graph_;
    Formulas formulas_;
    std::unordered_set<std::string> beyond_reactions_;
    std::unordered_set<std::string> assigned_at_start_;
};

} // namespace

Network read_network(std::string_view bytes, const std::string& origin,
                     const language::FileReader& read) {
    static std::mutex libsbml;
    const std::lock_guard turn(libsbml);
    Network network;
    const auto document = read_document(bytes, origin, read, network.warnings);
    network.origin = origin;
    NetworkReader(*document->getModel(), network).read();
    return network;
}

} // namespace odewire::sbml
