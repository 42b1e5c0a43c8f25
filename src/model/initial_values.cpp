// Which of a variable's initial values holds, and at what time.
#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "graph/tape.hpp"
#include "model/passes.hpp"
#include "odewire/error.hpp"
#include "text/number.hpp"

namespace odewire::model {
namespace {

using language::fail;
using language::quote;

/// All must come to one number, so a model needs few ways to write it.
constexpr std::size_t most_anchors = 16;

class Chooser {
public:
    Chooser(Draft& draft, Constants& constants, const Inliner& inline_names)
        : draft_(draft), constants_(constants), inline_names_(inline_names) {}

    void choose() {
        std::vector<std::pair<std::size_t, const Start*>> given;
        for (const Start& start : draft_.starts) {
            const std::size_t state = state_of(*start.variable, start.primes, start.at);
            note_time(start, draft_.system.variables[state].name);
            if (start.value != none) {
                given.emplace_back(state, &start);
            }
        }
        std::sort(given.begin(), given.end());
        std::vector<std::pair<const Start*, std::size_t>> guessed;
        for (auto group = given.begin(); group != given.end();) {
            const auto next = std::find_if(
                group, given.end(), [&](const auto& other) { return other.first != group->first; });
            Variable& variable = draft_.system.variables[group->first];
            const Start& chosen =
                next == group + 1 ? *group->second : settle({group, next}, variable.name);
            if (chosen.guess) {
                guessed.emplace_back(&chosen, group->first);
            } else {
                variable.initial = inline_names_(chosen.value);
            }
            group = next;
        }
        std::sort(guessed.begin(), guessed.end());
        for (const auto& [start, state] : guessed) {
            draft_.system.guesses.push_back({state, inline_names_(start->value)});
        }
    }

private:
    const Start& settle(std::span<const std::pair<std::size_t, const Start*>> rivals,
                        const std::string& name) {
        std::set<const Scope*> scopes;
        std::map<std::tuple<const Scope*, const Symbol*, bool>, const Start*> seen;
        for (const auto& rival : rivals) {
            const Start& start = *rival.second;
            scopes.insert(start.scope);
            if (const auto [old, added] =
                    seen.try_emplace({start.scope, start.variable, start.guess}, &start);
                !added) {
                if (old->second->time != start.time) {
                    fail(start.at, fmt::format("{} has a value at another time already, at {}; "
                                               "boundary value problems are not solved",
                                               quote(primed(start.variable->name, start.primes)),
                                               language::position(old->second->at)));
                }
                language::fail_defined_twice(quote(start.name()), old->second->at, start.at);
            }
        }
        const Start* chosen = nullptr;
        for (const auto& rival : rivals) {
            const Start& start = *rival.second;
            if (is_overridden(start, scopes) ||
                (start.guess && seen.contains({start.scope, start.variable, false}))) {
                continue;
            }
            if (chosen != nullptr && !agree(chosen->value, start.value, start.at)) {
                fail(start.at,
                     fmt::format("{} and {} (at {}) are one variable with different initial "
                                 "values; settle it with a single {}(0) = ... in the parent",
                                 quote(start.name()), quote(chosen->name()),
                                 language::position(chosen->at), name));
            }
            chosen = chosen != nullptr ? chosen : &start;
        }
        return *chosen;
    }

    /// A setting comes before any scope, and a scope before those inside it.
    static bool is_overridden(const Start& start, const std::set<const Scope*>& givers) {
        for (const Scope* scope = start.scope; scope != nullptr; scope = scope->parent) {
            if (givers.contains(scope->parent)) {
                return true;
            }
        }
        return false;
    }

    bool agree(Id a, Id b, Span at) {
        std::array values{a, b};
        return inline_names_(a) == inline_names_(b) ||
               (constants_.settle(values, at) == Constants::Verdict::known &&
                draft_.graph[values[0]].value() == draft_.graph[values[1]].value());
    }

    void note_time(const Start& start, const std::string& name) {
        const bool means_start = draft_.graph.is_constant(start.time, 0);
        if (means_start && (start.scope == nullptr || start.scope->depth > 0)) {
            return;
        }
        const Id time = means_start ? none : inline_names_(start.time);
        if (time != none && draft_.graph.uses(time, graph::moving | graph::bit(start_bank) |
                                                        graph::bit(slope_bank))) {
            fail(start.at, fmt::format("{0}(...) is an initial value, so its time must be the "
                                       "start; write {0} alone for the value now, "
                                       "{0}(t - ...) for a past one, or {0}*(...) to multiply",
                                       primed(start.at.text(), start.primes)));
        }
        std::vector<Anchor>& anchors = draft_.system.anchors;
        if (std::none_of(anchors.begin(), anchors.end(),
                         [&](const Anchor& anchor) { return anchor.time == time; })) {
            if (anchors.size() == most_anchors) {
                fail(start.at, "initial values are given at many different times, but all must be "
                               "at the start");
            }
            anchors.push_back(
                {name, language::position(start.at), language::excerpt(start.at), time});
        }
    }

    Draft& draft_;
    Constants& constants_;
    const Inliner& inline_names_;
};

[[noreturn]] void fail_anchor(const Anchor& anchor, const std::string& message) {
    throw ModelError(fmt::format("{}: {}{}", anchor.position, message, anchor.excerpt));
}

void check_anchor(const Anchor& anchor, double time, double from, std::optional<double> to) {
    if (anchor.time == none) {
        if (from != 0 && to && std::min(from, *to) <= 0 && std::max(from, *to) >= 0) {
            fail_anchor(anchor,
                        fmt::format("{0}(0) is ambiguous, since the span starts at {1} and reaches "
                                    "0; write {0}({1}) for the value at the start, or start at 0",
                                    anchor.variable, text::shortest(from)));
        }
    } else if (!(std::abs(time - from) <= 4e-16 * std::abs(from))) {
        fail_anchor(anchor, fmt::format("the initial value of {0} is given at {1}, but the span "
                                        "starts at {2}; write {3}({2}), or start at {1}",
                                        quote(anchor.variable), text::shortest(time),
                                        text::shortest(from), anchor.variable));
    }
}

} // namespace

void choose_initial_values(Draft& draft, Constants& constants, const Inliner& inline_names) {
    Chooser(draft, constants, inline_names).choose();
    System& system = draft.system;
    const auto number = [&](Id id) {
        return id != none && draft.graph.is_constant(id) ? std::optional(draft.graph[id].value())
                                                         : std::nullopt;
    };
    for (const Anchor& anchor : system.anchors) {
        system.from = system.from == none ? anchor.time : system.from;
    }
    // What depends on inputs waits for `check_span`.
    for (const Anchor& anchor : system.anchors) {
        if (number(system.from) && (anchor.time == none || number(anchor.time))) {
            check_anchor(anchor, number(anchor.time).value_or(0), *number(system.from),
                         number(system.to));
        }
    }
}

void check_span(const System& system, std::span<const double> inputs, double from,
                std::optional<double> to) {
    for (const Anchor& anchor : system.anchors) {
        double time = 0;
        if (anchor.time != none && system.graph.is_constant(anchor.time)) {
            time = system.graph[anchor.time].value();
        } else if (anchor.time != none) {
            std::vector<double> values(inputs.begin(), inputs.end());
            time = graph::evaluate(system.graph, {&anchor.time, 1}, {.input = values.data()})[0];
        }
        check_anchor(anchor, time, from, to);
    }
}

} // namespace odewire::model
