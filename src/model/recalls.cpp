#include "model/recalls.hpp"

#include <map>

#include <fmt/format.h>

#include "graph/derive.hpp"
#include "language/parser.hpp"
#include "model/queries.hpp"

namespace odewire::model {
namespace {

using language::fail;
using language::quote;

Id initial_value_of(Draft& draft, const Start& use) {
    draft.starts.push_back(use);
    return draft.derived(*use.variable, Symbol::Kind::start, use.primes, use.at).node;
}

/// Which expressions use time itself, directly or through definitions.
class TimeSearch {
public:
    explicit TimeSearch(const Draft& draft) : draft_(draft), answers_(draft.graph.size()) {}

    bool follows_time(Id root) {
        for (path_.assign(1, root); !path_.empty();) {
            const Id id = path_.back();
            answers_[id] = draft_.graph.uses(id, bit(graph::Bank::time)) ? yes : no; // Rings end.
            if (const Id next = first_open_part(id); next != graph::none) {
                path_.push_back(next);
            } else {
                path_.pop_back();
            }
        }
        return answers_[root] == yes;
    }

private:
    enum Answer : std::uint8_t { open, no, yes };

    /// Takes in the answers of the parts before it.
    Id first_open_part(Id id) {
        const graph::Node node = draft_.graph[id];
        std::array parts{node.a, node.b, node.c};
        int count = arity(node.op);
        if (node.op == graph::Op::symbol && node.bank() == graph::Bank::name) {
            const Symbol& symbol = draft_.symbols[node.index()];
            parts[0] = symbol.setting != graph::none ? symbol.setting : symbol.value;
            count = symbol.variable || parts[0] == graph::none ? 0 : 1;
        }
        for (int k = 0; k < count && answers_[id] == no; ++k) {
            if (answers_[parts[k]] == open) {
                return parts[k];
            }
            answers_[id] = answers_[parts[k]];
        }
        return graph::none;
    }

    const Draft& draft_;
    std::vector<Answer> answers_;
    std::vector<Id> path_;
};

void check_has_past(const Recall& recall) {
    const Symbol& base = *recall.use.variable;
    const Span at = recall.use.at;
    if (base.variable || base.declared_input || base.is_output()) {
        if (recall.is_present) {
            fail(at, fmt::format("write {0} alone for the value now, {0}(t - 1) for a past one, or "
                                 "{0}*(...) to multiply",
                                 primed(at.text(), recall.use.primes)));
        }
    } else if (base.value != graph::none) {
        fail(at, fmt::format("{0} is neither a function nor a variable; to multiply, write "
                             "{1}*(...), and to read its past, list it on an 'input' line",
                             quote(at.text()), at.text()));
    }
}

/// Of several for one variable, that of the outermost scope holds.
std::map<std::size_t, const Start*> outermost_histories(Draft& draft, const Inliner& inline_names) {
    std::map<std::size_t, const Start*> chosen;
    std::stable_sort(
        draft.histories.begin(), draft.histories.end(),
        [](const Start& a, const Start& b) { return a.scope->depth < b.scope->depth; });
    for (const Start& line : draft.histories) {
        const std::string name = primed(line.variable->name, line.primes);
        if (!line.variable->variable) {
            fail(line.at, fmt::format("{} is not a variable, so it has no history; the past of an "
                                      "output or an input follows its formula",
                                      quote(name)));
        }
        if (draft.graph.uses(inline_names(line.value), bit(graph::Bank::state))) {
            fail(line.at, fmt::format("the history of {} may use time, inputs and initial values, "
                                      "but no variable",
                                      quote(name)));
        }
        const auto [entry, fresh] =
            chosen.try_emplace(state_of(*line.variable, line.primes, line.at), &line);
        const Start& rival = *entry->second;
        const bool is_overridden =
            rival.scope != line.scope && line.scope->prefix.starts_with(rival.scope->prefix);
        if (!fresh && !is_overridden &&
            (rival.scope == line.scope || inline_names(rival.value) != inline_names(line.value))) {
            language::fail_defined_twice("the history of " + quote(name), rival.at, line.at);
        }
    }
    return chosen;
}

/// Unless it has a start. The equations may give an unknown another, so for that it is a guess.
void start_from(Draft& draft, const Start& line, std::size_t state, Id history) {
    System& system = draft.system;
    Variable& variable = system.variables[state];
    const auto outranks = [&](const Start& other) {
        return other.guess && state_of(*other.variable, other.primes, other.at) == state &&
               (other.scope == nullptr || other.scope->depth <= line.scope->depth);
    };
    if (variable.initial != graph::none ||
        (system.implicit && std::ranges::any_of(draft.starts, outranks))) {
        return;
    }
    std::erase_if(system.guesses, [&](const Guess& guess) { return guess.variable == state; });
    if (variable.role == Variable::Role::variable) {
        variable.initial = history;
    } else {
        system.guesses.push_back({state, history});
    }
}

} // namespace

Id recall(Draft& draft, const Start& use, Span whole, bool is_present) {
    if (draft.graph.is_constant(use.time)) {
        return initial_value_of(draft, use);
    }
    Symbol& result = draft.pending(use.at);
    result.value = use.time;
    result.base = use.variable; // So no index can take its value for a number.
    draft.recalls.push_back({use, whole, &result, is_present});
    return result.node;
}

void sort_recalls(Draft& draft) {
    if (draft.recalls.empty()) {
        return;
    }
    TimeSearch search(draft);
    const auto initial =
        std::stable_partition(draft.recalls.begin(), draft.recalls.end(), [&](const Recall& each) {
            return search.follows_time(each.use.time);
        });
    std::map<std::tuple<const Symbol*, const language::File*, std::size_t>, Id> numbers;
    std::map<std::pair<const language::File*, std::size_t>, std::string> positions;
    for (auto each = draft.recalls.begin(); each != draft.recalls.end(); ++each) {
        const Start& use = each->use;
        Symbol& base = *use.variable;
        each->result->base = nullptr;
        if (each < initial) {
            check_has_past(*each);
        }
        // What is no name at all is told so among the initial values.
        if (each >= initial || !(base.variable || base.declared_input || base.is_output())) {
            each->result->value = initial_value_of(draft, use);
            continue;
        }
        std::vector<Delay>& delays = draft.system.delays;
        const auto [entry, fresh] =
            numbers.try_emplace({&base, use.at.file, use.at.begin}, delays.size());
        if (fresh) {
            std::string& position = positions[{use.at.file, use.at.begin}];
            position = position.empty() ? language::position(use.at) : position;
            const Symbol& subject =
                use.primes == 0 ? base
                                : draft.derived(base, Symbol::Kind::derivative, use.primes, use.at);
            delays.push_back(
                {subject.name, subject.node, std::string(each->whole.text()), position});
        }
        each->result->value = draft.graph.make(graph::Op::delayed, use.time, entry->second);
    }
    draft.recalls.erase(initial, draft.recalls.end());
}

void choose_histories(Draft& draft, const Inliner& inline_names) {
    System& system = draft.system;
    graph::Graph& graph = draft.graph;
    const auto holds_derivative = [&](std::size_t i) {
        return derivative_variable(system, i) == i + 1;
    };
    for (const Recall& each : draft.recalls) {
        const Delay& delay = system.delays[graph[each.result->value].b];
        const graph::Node value = graph[delay.value];
        if (each.use.primes > 0 &&
            (value.op != graph::Op::symbol || value.bank() != graph::Bank::state ||
             !system.variables[value.index()].name.ends_with('\''))) {
            fail(each.use.at, fmt::format("{} is a highest derivative, so it has no past; give the "
                                          "rate a name, as an unknown, and delay that",
                                          quote(delay.name)));
        }
    }
    const std::map<std::size_t, const Start*> chosen = outermost_histories(draft, inline_names);
    for (auto [i, line] : chosen) {
        // The derivatives of a variable follow its history, unless they have their own.
        std::size_t state = i;
        for (Id value = inline_names(line->value);; ++state) {
            system.histories.push_back({graph.state(state), value});
            start_from(draft, *line, state, value);
            if (!holds_derivative(state) || chosen.contains(state + 1)) {
                break;
            }
            value = graph::derive(graph, {&value, 1}, graph.time())[0];
        }
    }
}

} // namespace odewire::model
