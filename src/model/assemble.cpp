// Turns each placeholder into the state, the input or the formula that it stands for.
#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "graph/rewrite.hpp"
#include "model/inputs.hpp"
#include "model/noise.hpp"
#include "model/passes.hpp"
#include "model/recalls.hpp"
#include "odewire/error.hpp"

namespace odewire::model {
namespace {

using language::fail;
using language::quote;

/// `output` lines hide the outputs that they leave out, and the inputs that `show` has lifted out
/// of instances. A leading underscore marks a name as a mere step in a calculation.
bool may_be_column(const Symbol& symbol) {
    const bool own_input = symbol.is_input() && symbol.name.find('.') == std::string::npos;
    const bool shown = (own_input || !symbol.owner->lists_outputs) && !symbol.name.starts_with('_');
    return symbol.owner->depth == 0 && (shown || symbol.listed_output);
}

class Assembler {
public:
    explicit Assembler(Draft& draft)
        : draft_(draft), system_(draft.system), graph_(draft.graph), definitions_(draft.graph) {}

    void run(Constants& constants) {
        list_inputs_and_outputs();
        locate_unset_inputs();
        for (Symbol& symbol : draft_.symbols) {
            if (!symbol.is_input()) {
                definitions_.define(symbol.node, meaning(symbol));
            }
        }
        list_events();
        // Bindings too, so that a cycle is refused whether or not anything reads it.
        for (const Symbol& symbol : draft_.symbols) {
            if (symbol.is_output() || symbol.kind == Symbol::Kind::bound) {
                inline_names(symbol.node);
            }
        }
        for_each_expression(system_, [&](Id& id) { id = inline_names(id); });
        choose_initial_values(draft_, constants, [&](Id id) { return inline_names(id); });
        choose_histories(draft_, [&](Id id) { return inline_names(id); });
        refuse_start_cycle();

        std::vector<bool> follows;
        for (std::size_t k = 0; k < inputs_.size(); ++k) {
            system_.inputs[k].structural = inputs_[k]->structural;
            follows.push_back(!inputs_[k]->assigned);
        }
        check_fixed_values(follows);
        list_columns(follows);
        inline_changing_inputs(system_, follows);
        separate_noise(draft_, [&](Id id) { return inline_names(id); });
        resolve_initial_values(system_);
    }

private:
    Id inline_names(Id id) {
        try {
            return definitions_.expand(id);
        } catch (const graph::Definitions::Cycle& cycle) {
            std::vector<const Symbol*> symbols;
            for (const Id node : cycle.symbols) {
                symbols.push_back(&draft_.symbols[graph_[node].index()]);
                if (symbols.back()->kind == Symbol::Kind::derivative) {
                    throw DerivativeRing();
                }
            }
            fail_cycle(symbols);
        }
    }

    void refuse_start_cycle() {
        const std::vector<std::string> cycle = find_start_cycle(system_);
        if (cycle.empty()) {
            return;
        }
        for (const Start& start : draft_.starts) {
            if (start.value != none &&
                primed(root_of(*start.variable).name, start.primes) + "(0)" == cycle[0]) {
                fail_cycle(cycle, start.at);
            }
        }
        const Symbol* first = draft_.by_name.find(cycle[0]);
        fail_cycle(cycle, first != nullptr ? first->at : draft_.histories.front().at);
    }

    void locate_unset_inputs() {
        constexpr std::size_t most_located = 8;
        for (std::size_t k = 0, located = 0; k < inputs_.size() && located < most_located; ++k) {
            if (system_.inputs[k].value == none) {
                const Span at = inputs_[k]->at;
                system_.inputs[k].use = language::position(at) +
                                        advice_on_unset(draft_, *inputs_[k]) +
                                        language::excerpt(at);
                ++located;
            }
        }
    }

    void list_inputs_and_outputs() {
        const auto list = [&](Symbol& symbol) {
            if ((!symbol.is_input() && !symbol.is_output()) || std::exchange(symbol.placed, true)) {
                return;
            }
            if (symbol.is_input()) {
                definitions_.define(symbol.node, graph_.input(inputs_.size()));
                system_.inputs.push_back(
                    {symbol.name, symbol.setting != none ? symbol.setting : symbol.value});
                inputs_.push_back(&symbol);
            } else {
                system_.outputs.push_back({symbol.name, symbol.node});
            }
            if (may_be_column(symbol)) {
                column_candidates_.push_back(&symbol);
            }
        };
        for (const Entry& entry : draft_.entries) {
            if (entry.symbol != nullptr) {
                list(*entry.symbol);
            }
        }
        std::for_each(draft_.symbols.begin(), draft_.symbols.end(), list);
    }

    Id meaning(Symbol& symbol) {
        if (symbol.variable) {
            return graph_.state(state_of(symbol, 0, symbol.at));
        }
        if (symbol.kind == Symbol::Kind::start) {
            return graph_.symbol(start_bank, state_of(*symbol.base, symbol.primes, symbol.at));
        }
        if (symbol.kind != Symbol::Kind::derivative) {
            return symbol.value;
        }
        // An input port that is bound to a variable has that variable's derivatives.
        Symbol& base = behind(draft_, *symbol.base);
        const Symbol& root = root_of(base);
        if (symbol.primes != root.order) {
            return graph_.state(state_of(base, symbol.primes, symbol.at));
        }
        const std::size_t last = root.state + root.order - 1;
        system_.variables[last].rate_is_read = true;
        return system_.implicit ? graph_.symbol(slope_bank, last) : system_.variables[last].rate;
    }

    void list_events() {
        for (const Entry& entry : draft_.entries) {
            if (entry.event == nullptr) {
                continue;
            }
            const language::Event& syntax = *entry.event->syntax;
            graph::Event& action = entry.event->action;
            std::set<Id> targets;
            for (std::size_t k = 0; k < action.assignments.size(); ++k) {
                const language::Expr& name = syntax.assignments[k].name;
                Id& target = action.assignments[k].target;
                Symbol& symbol = *draft_.symbol_at(target);
                target = symbol.variable || name.primes > 0
                             ? graph_.state(state_of(symbol, name.primes, name.at))
                             : symbol.node;
                if (!targets.insert(target).second) {
                    fail(name.at, fmt::format("this event assigns {} twice; its right sides all "
                                              "use the values from before it",
                                              quote(primed(root_of(symbol).name, name.primes))));
                }
            }
            system_.events.push_back({std::move(entry.event->name), std::move(action),
                                      std::move(entry.event->instance),
                                      std::move(entry.event->schedule), entry.event->continues});
            events_.push_back(&syntax);
        }
    }

    /// What is read once must not look as if it were followed.
    void check_fixed_values(const std::vector<bool>& follows) {
        std::vector<Id> values;
        std::vector<std::pair<Span, std::string_view>> refusals;
        const auto require_fixed = [&](Id value, Span at, std::string_view message) {
            if (value != none && !graph_.is_constant(value)) {
                values.push_back(value);
                refusals.emplace_back(at, message);
            }
        };
        if (const auto& time = draft_.scopes.front().body->time) {
            for (const Id end : {system_.from, system_.to}) {
                if (end != none && graph_.uses(end, graph::moving | graph::bit(start_bank) |
                                                        graph::bit(slope_bank))) {
                    fail(time->at, "the span cannot depend on time or on variables; to end a run "
                                   "early, write 'when condition: stop'");
                }
            }
        }
        for (std::size_t k = 0; k < events_.size(); ++k) {
            const graph::Event& action = system_.events[k].action;
            std::vector<Id> times = action.times;
            times.insert(times.end(), {action.period, action.first, action.last});
            for (const Id time : times) {
                require_fixed(time, events_[k]->title,
                              "the times of this event change during a run; write 'when t >= ...' "
                              "to follow them");
            }
            if (action.period != none && graph_.is_constant(action.period) &&
                !(graph_[action.period].value() > 0)) {
                fail(events_[k]->triggers[0].at, "the period must be greater than 0");
            }
        }
        for (std::size_t k = 0; k < inputs_.size(); ++k) {
            if (inputs_[k]->assigned && inputs_[k]->setting != none) {
                require_fixed(system_.inputs[k].value, inputs_[k]->at,
                              "an event assigns this input, so a run cannot set it to a formula "
                              "that changes");
            }
        }
        const std::vector<bool> changes = changing(system_, follows, values);
        if (const auto found = std::find(changes.begin(), changes.end(), true);
            found != changes.end()) {
            const auto& [at, message] = refusals[found - changes.begin()];
            fail(at, std::string(message));
        }
    }

    void list_columns(const std::vector<bool>& follows) {
        std::vector<Id> values;
        for (const Symbol* symbol : column_candidates_) {
            values.push_back(inline_names(symbol->node));
        }
        const std::vector<bool> changes = changing(system_, follows, values);
        list_variable_columns();
        for (std::size_t k = 0; k < values.size(); ++k) {
            if (changes[k]) {
                system_.columns.push_back(column_candidates_[k]->name);
            }
        }
    }

    /// `output` lines hide the unknowns that `show` has lifted out of instances. A model with
    /// nothing else to report has the members of its ports.
    void list_variable_columns() {
        std::vector<bool> hidden(system_.variables.size());
        for (const Symbol& symbol : draft_.symbols) {
            if (symbol.unknown && !(symbol.listed_output && symbol.owner->depth == 0)) {
                const bool is_lifted = symbol.owner->depth == 0 && symbol.owner->lists_outputs &&
                                       symbol.name.find('.') != std::string::npos;
                std::fill_n(hidden.begin() + symbol.state, symbol.order,
                            symbol.role != Variable::Role::unknown || is_lifted ||
                                symbol.name[symbol.owner->prefix.size()] == '_');
            }
        }
        const auto is_output = [](const Symbol* symbol) { return symbol->is_output(); };
        const bool has_none = std::ranges::count(hidden, false) == 0 &&
                              std::ranges::none_of(column_candidates_, is_output);
        for (std::size_t i = 0; i < hidden.size(); ++i) {
            if (!hidden[i] || has_none) {
                system_.columns.push_back(system_.variables[i].name);
            }
        }
    }

    Draft& draft_;
    System& system_;
    graph::Graph& graph_;
    graph::Definitions definitions_;
    std::vector<const Symbol*> inputs_;
    std::vector<const language::Event*> events_;
    std::vector<const Symbol*> column_candidates_;
};

} // namespace

void assemble(Draft& draft, Constants& constants) {
    find_species(draft);
    connect_wires(draft);
    list_reactions(draft);
    sort_recalls(draft);
    gather_equations(draft);
    check_names(draft);
    warn_of_stray_definitions(draft);
    solve_for_derivatives(draft);
    list_variables(draft);
    list_equations(draft);
    Assembler(draft).run(constants);
    if (draft.system.columns.empty() && draft.system.outputs.empty() && !draft.system.implicit) {
        const language::Body& top = *draft.scopes.front().body;
        throw ModelError(fmt::format(
            "{}: the model has no equations; {}", top.name,
            top.components.empty()
                ? "write one such as x' = -x"
                : fmt::format("use a component, as in a = {}()", top.components.begin()->first)));
    }
}

} // namespace odewire::model
