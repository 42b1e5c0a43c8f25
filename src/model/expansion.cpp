#include "model/expansion.hpp"

#include <array>

#include <fmt/format.h>

#include "language/limits.hpp"
#include "language/parser.hpp"
#include "model/noise.hpp"
#include "odewire/error.hpp"
#include "text/suggest.hpp"

namespace odewire::model {
namespace {

using language::Expr;
using language::fail;
using language::quote;
using Keyword = language::Definition::Keyword;

void refuse_recursion(const language::Instance& instance, const language::Body& body,
                      const Scope& parent) {
    if (parent.depth >= language::limits::component_depth) {
        fail(instance.component, fmt::format("components are nested beyond the limit of {} levels",
                                             language::limits::component_depth));
    }
    const Scope* repeated = &parent;
    while (repeated != nullptr && repeated->body != &body) {
        repeated = repeated->parent;
    }
    if (repeated != nullptr) {
        std::string chain = body.name;
        for (const Scope* scope = &parent; scope != repeated->parent; scope = scope->parent) {
            chain.insert(0, scope->body->name + " -> ");
        }
        fail(instance.component,
             fmt::format("the component {} contains itself: {}", quote(body.name), chain));
    }
}

bool declares_unknowns(const language::Statement& statement) {
    const auto* definition = std::get_if<language::Definition>(&statement.content);
    return definition != nullptr ? definition->keyword == Keyword::unknown
                                 : std::holds_alternative<language::Port>(statement.content);
}

} // namespace

Expansion::Expansion(Draft& draft, const Settings& settings, const language::FileReader& read)
    : draft_(draft), settings_(settings), agenda_(draft), names_(draft),
      tables_(draft.system, *draft.scopes.front().body, settings, read),
      arrays_(draft, agenda_, names_, settings, read),
      lowering_(draft, agenda_, names_, tables_, arrays_) {}

Frame Expansion::top_frame(bool in_setting) {
    return {
        .scope = &draft_.scopes.front(), .place = draft_.entries.end(), .in_setting = in_setting};
}

void Expansion::expand_model() {
    const Frame top = top_frame(false);
    const language::Body& body = *top.scope->body;
    // Settings go first, so that no index is worked out from a default that they replace.
    for (const auto& [key, value] : settings_) {
        if (!body.tables.contains(key)) {
            apply_setting(key, value);
        }
    }
    expand(body.statements, top);
    if (body.time) {
        draft_.system.time_name = body.time->name.empty() ? "t" : body.time->name;
        draft_.system.from = body.time->from ? lowering_.lower(*body.time->from, top) : none;
        draft_.system.to = body.time->to ? lowering_.lower(*body.time->to, top) : none;
    }
    finish();
    arrays_.check();
}

const Expr& Expansion::parse_setting(const std::string& key, std::string text) {
    setting_texts_.push_back({fmt::format("<set {}>", key), std::move(text)});
    return setting_syntax_.emplace_back(language::parse_expression(setting_texts_.back()));
}

Id Expansion::lower_setting(const std::string& key, const Value& value) {
    if (const auto* number = std::get_if<double>(&value.content)) {
        return draft_.graph.constant(*number);
    }
    if (const auto* text = std::get_if<std::string>(&value.content)) {
        return lowering_.lower(parse_setting(key, *text), top_frame(true));
    }
    throw ModelError(
        fmt::format("{} is set to {}, but the model has none of that name", quote(key),
                    std::holds_alternative<Table>(value.content) ? "a table" : "a list"));
}

void Expansion::apply_setting(const std::string& key, const Value& value) {
    const bool guess = key.ends_with(")~");
    const Expr& written = parse_setting(key, key.substr(0, key.size() - (guess ? 1 : 0)));
    const bool is_start = written.kind == Expr::Kind::call && written.operands.size() == 2;
    const Expr& name = is_start ? written.operands[0] : written;
    if (name.kind != Expr::Kind::name || (name.primes > 0 && !is_start)) {
        fail(written.at,
             "a run can set an input, a table, or an initial value such as x(0) or x'(0)");
    }
    const Frame frame = top_frame(true);
    const Id time = is_start ? lowering_.lower(written.operands[1], frame) : none;
    with_indices(
        name, frame,
        [this, &name, &key, &value, time, guess](const Frame& now, std::span<const Id> known) {
            if (Arrays::is_list_setting(value) && !guess) {
                return set_list(name, std::string(names_.spell("", name, known)), time, value, now);
            }
            Symbol& symbol = names_.mention(names_.spell("", name, known), name.at, now);
            if (time != none) {
                draft_.starts.push_back({&symbol, name.primes, nullptr, name.at, time,
                                         lower_setting(key, value), guess});
            } else if (symbol.setting != none || symbol.read) {
                fail(name.at,
                     quote(symbol.name) + " is set twice, or by an index that depends on it");
            } else {
                symbol.setting = lower_setting(key, value);
                agenda_.wake(symbol);
            }
        });
}

void Expansion::expand(const std::vector<language::Statement>& statements, const Frame& frame) {
    // Unknowns go first, since they make equations of what would be definitions.
    for (const bool declaring : {true, false}) {
        for (const language::Statement& statement : statements) {
            if (declares_unknowns(statement) == declaring) {
                draft_.steps_spent += 4;
                std::visit([&](const auto& content) { expand(content, frame); }, statement.content);
            }
        }
    }
}

void Expansion::expand(const language::Definition& definition, const Frame& frame) {
    // Only here can `a = Name()` be told from a call of a function.
    const std::optional<Expr>& value = definition.value;
    if (value && definition.keyword == Keyword::none && value->kind == Expr::Kind::call &&
        value->operands.size() == 1 &&
        find_component(*frame.scope, value->operands[0].at.text()).first != nullptr) {
        const language::Instance instance{definition.name, value->operands[0].at};
        expand(unbound_instances_.emplace(&definition, instance).first->second, frame);
        return;
    }
    with_indices(definition.name, frame,
                 [this, &definition](const Frame& now, std::span<const Id> known) {
                     const Expr& name = definition.name;
                     const bool replaced =
                         arrays_.any_set_whole() &&
                         arrays_.is_set_whole(names_.spell(now.scope->prefix, name, known));
                     if (!definition.value && !replaced) {
                         declare(names_.target(name, known, now), definition.keyword, name.at, now);
                         return;
                     }
                     const auto define_one = [&](Symbol& symbol, const Expr& element) {
                         if (definition.keyword == Keyword::unknown) {
                             return declare(symbol, definition.keyword, name.at, now);
                         }
                         const std::size_t names_before = lowering_.names_read();
                         const Id lowered = lowering_.lower(element, now);
                         declare(symbol, definition.keyword, name.at, now);
                         define(symbol,
                                lowering_.names_read() == names_before ? Symbol::Kind::constant
                                                                       : Symbol::Kind::formula,
                                lowered, name.at, now);
                     };
                     if (definition.value && !arrays_.is_whole(*definition.value, now)) {
                         define_one(names_.target(name, known, now), *definition.value);
                         return;
                     }
                     arrays_.for_each_element(
                         std::string(names_.spell(now.scope->prefix, name, known)),
                         definition.value ? *definition.value : name, now,
                         [&](const std::string& full_name, const Expr& element) {
                             define_one(names_.mention(full_name, name.at, now), element);
                         });
                 });
}

void Expansion::declare(Symbol& symbol, Keyword keyword, Span at, const Frame& frame) {
    if (keyword == Keyword::unknown) {
        declare_unknown(symbol, Variable::Role::unknown, at, frame);
    } else if (keyword == Keyword::noise) {
        declare_noise(symbol, at, frame);
    } else if (keyword == Keyword::input) {
        symbol.declared_input = true;
        draft_.entries.insert(frame.place, {&symbol});
    } else if (keyword == Keyword::global) {
        symbol.global = true;
    } else if (keyword == Keyword::output) {
        symbol.listed_output = frame.scope->lists_outputs = true;
    } else if (keyword == Keyword::variable) {
        symbol.listed_variable = symbol.variable = frame.scope->lists_variables = true;
        draft_.entries.insert(frame.place, {.listed = &symbol});
        agenda_.wake(symbol);
    }
}

/// Until the system is complete, a noise is an output that equals its own symbol.
void Expansion::declare_noise(Symbol& symbol, Span at, const Frame& frame) {
    if (symbol.kind == Symbol::Kind::bound || symbol.declared_input) {
        fail(at, quote(symbol.name) +
                     " is a noise, so it cannot be bound or be an input; to share "
                     "one, make this an input, and bind that to the parent's noise");
    }
    std::vector<std::string>& noises = draft_.system.noises;
    define(symbol, Symbol::Kind::formula, noise_symbol(draft_.graph, noises.size()), at, frame);
    noises.push_back(symbol.name);
}

/// A parent's binding or definition replaces an input's default, whichever is read first.
void Expansion::define(Symbol& symbol, Symbol::Kind kind, Id value, Span at, const Frame& frame) {
    if (symbol.unknown && kind != Symbol::Kind::bound) {
        return draft_.equations.push_back({symbol.node, value, frame.scope, at});
    }
    if (symbol.definer == frame.scope && kind != Symbol::Kind::bound &&
        symbol.kind != Symbol::Kind::bound) {
        draft_.spend(8, at);
        return draft_.repeats.push_back({&symbol, {symbol.node, value, frame.scope, at}});
    }
    if (symbol.definer != nullptr) {
        const bool from_outside = frame.scope->depth < symbol.definer->depth;
        const Symbol::Kind inner = from_outside ? symbol.kind : kind;
        if (symbol.definer == frame.scope || inner == Symbol::Kind::bound) {
            language::fail_defined_twice(quote(symbol.name), symbol.at, at);
        }
        if (!symbol.declared_input && (inner == Symbol::Kind::formula || symbol.listed_output)) {
            fail(from_outside ? at : symbol.at,
                 fmt::format("{} is an output, so it can be read but not given a value; to allow "
                             "that, write 'input' before its definition at {}",
                             quote(symbol.name),
                             language::position(from_outside ? symbol.at : at)));
        }
        if (!from_outside) {
            return;
        }
        if (symbol.read) {
            fail(at, fmt::format("an index has used the default of {} before this could replace it",
                                 quote(symbol.name)));
        }
    }
    symbol.kind = kind;
    symbol.value = value;
    symbol.definer = frame.scope;
    symbol.at = at;
    draft_.entries.insert(frame.place, {&symbol});
    agenda_.wake(symbol);
}

void Expansion::expand(const language::Rate& rate, const Frame& frame) {
    with_indices(rate.name, frame, [this, &rate](const Frame& now, std::span<const Id> known) {
        Symbol& variable = names_.target(rate.name, known, now);
        variable.variable = true;
        agenda_.wake(variable);
        draft_.entries.insert(now.place, {&variable});
        Term term{&variable, now.scope, &rate};
        if (rate.left) {
            Frame solving = now;
            solving.unknown =
                &draft_.derived(variable, Symbol::Kind::derivative, rate.name.primes, rate.name.at);
            term.left = lowering_.lower(*rate.left, solving);
            term.right = lowering_.lower(rate.right, solving);
        } else {
            term.right = lowering_.lower(rate.right, now);
        }
        draft_.terms.push_back(term);
    });
}

void Expansion::expand(const language::Initial& initial, const Frame& frame) {
    if (expand_as_equation(initial, frame)) {
        return;
    }
    with_indices(
        initial.name, frame, [this, &initial](const Frame& now, std::span<const Id> known) {
            const Expr& name = initial.name;
            const Id time = lowering_.lower(initial.time, now);
            const auto start_one = [&](Symbol& variable, const Expr& value) {
                const Start start{&variable,    name.primes, now.scope,
                                  name.at,      time,        lowering_.lower(value, now),
                                  initial.guess};
                (initial.history ? draft_.histories : draft_.starts).push_back(start);
            };
            if (!arrays_.is_whole(initial.value, now)) {
                start_one(names_.target(name, known, now), initial.value);
                return;
            }
            arrays_.for_each_element(
                std::string(names_.spell(now.scope->prefix, name, known)), initial.value, now,
                [&](const std::string& full_name, const Expr& element) {
                    start_one(names_.mention(full_name, name.at, now), element);
                },
                primed("", name.primes) + "(0)");
        });
}

void Expansion::expand(const language::Instance& instance, const Frame& frame) {
    with_indices(
        instance.name, frame, [this, &instance](const Frame& now, std::span<const Id> known) {
            instantiate(instance, names_.spell(now.scope->prefix, instance.name, known), now);
        });
}

void Expansion::instantiate(const language::Instance& instance, const std::string& name,
                            const Frame& frame) {
    const auto [body, home] = instance.body
                                  ? std::pair(instance.body.get(), frame.scope)
                                  : find_component(*frame.scope, instance.component.text());
    if (body == nullptr) {
        std::vector<std::string> known;
        for (const auto& entry : draft_.scopes.front().body->components) {
            known.push_back(entry.first);
        }
        std::string hint = language::standard_import_for(instance.component.text());
        hint = hint.empty() ? text::did_you_mean(instance.component.text(), known) : hint;
        fail(instance.component,
             fmt::format("there is no component called {}{}", quote(instance.component.text()),
                         hint.empty()
                             ? "; define or import it (a function's arguments take no names)"
                             : hint));
    }
    if (!body->flows.empty()) {
        fail(instance.component,
             fmt::format("{0} is a connector; declare a port of it, as in 'port p: {1}'",
                         quote(body->name), body->name));
    }
    refuse_recursion(instance, *body, *frame.scope);
    draft_.spend(16 + name.size() / 8, instance.name.at);
    const Scope& child = draft_.scopes.emplace_back(
        Scope{body, frame.scope, home, name + ".", frame.scope->depth + 1, instance.name.at});
    if (const auto [old, added] = draft_.instances.emplace(child.name(), &child); !added) {
        language::fail_defined_twice("the instance " + quote(child.name()), old->second->at,
                                     child.at);
    }
    for (const language::Assignment& binding : instance.bindings) {
        with_indices(binding.name, frame,
                     [this, &binding, &child](const Frame& now, std::span<const Id> known) {
                         arrays_.for_each_element(
                             std::string(names_.spell(child.prefix, binding.name, known)),
                             binding.value, now, [&](const std::string& port, const Expr& value) {
                                 Symbol& symbol = names_.mention(port, binding.name.at, now);
                                 define(symbol, Symbol::Kind::bound, lowering_.lower(value, now),
                                        binding.name.at, now);
                                 symbol.spare = binding.name.operands.empty() &&
                                                names_.reads_port(child, binding.name.stem(),
                                                                  &value != &binding.value);
                             });
                     });
    }
    // The parent has its whole say first, and nesting costs no stack.
    agenda_.later({}, child.at, frame, [this, &child](const Frame& now, std::span<const Id>) {
        expand(child.body->statements, {.scope = &child, .place = now.place});
    });
}

DraftEvent& Expansion::add_event(const language::Event& event, const Frame& frame) {
    DraftEvent& drafted =
        draft_.events.emplace_back(DraftEvent{&event, on_one_line(event.title.text())});
    drafted.instance = frame.instance(draft_.graph);
    drafted.name += drafted.instance.empty() ? "" : fmt::format(" ({})", drafted.instance);
    draft_.spend(32 + drafted.name.size() / 8, event.title);
    draft_.entries.insert(frame.place, {.event = &drafted});
    return drafted;
}

void Expansion::expand(const language::Event& event, const Frame& frame) {
    if (expand_schedule(event, frame)) {
        return;
    }
    DraftEvent& drafted = add_event(event, frame);
    graph::Event& action = drafted.action;
    for (const Expr& trigger : event.triggers) {
        const Id value = lowering_.lower(trigger, frame);
        if (event.kind == language::Event::Kind::at) {
            action.times.push_back(value);
        } else {
            (event.kind == language::Event::Kind::when ? action.condition : action.period) = value;
        }
    }
    action.first = event.first ? lowering_.lower(*event.first, frame) : none;
    action.last = event.last ? lowering_.lower(*event.last, frame) : none;
    add_action(drafted, frame);
}

void Expansion::add_action(DraftEvent& drafted, const Frame& frame) {
    const language::Event& event = *drafted.syntax;
    graph::Event& action = drafted.action;
    action.stops = event.stops;
    action.assignments.resize(event.assignments.size());
    for (std::size_t k = 0; k < event.assignments.size(); ++k) {
        const Expr& name = event.assignments[k].name;
        graph::Assignment& assignment = action.assignments[k];
        assignment.value = lowering_.lower(event.assignments[k].value, frame);
        with_indices(name, frame,
                     [this, &name, &assignment](const Frame& now, std::span<const Id> known) {
                         Symbol& target = names_.target(name, known, now);
                         target.assigned = true;
                         assignment.target = target.node;
                     });
    }
}

void Expansion::expand(const language::Loop& loop, const Frame& frame) {
    const language::Range& range = *loop.range;
    const auto pass = [this, &loop](const Frame& now, std::span<const Id> filter) {
        if (!draft_.graph.is_constant(filter[0], 0)) {
            expand(loop.body, now);
        }
    };
    std::array ends{lowering_.lower(range.first, frame), lowering_.lower(range.last, frame)};
    agenda_.when_known(
        ends, range.first.at.through(range.last.at), frame,
        [this, &range, pass](const Frame& now, std::span<const Id> known) {
            lowering_.for_each(range.index, known, now, [&](const Frame& inner) {
                std::array filter{range.filter ? lowering_.lower(*range.filter, inner)
                                               : draft_.graph.constant(1)};
                agenda_.when_known(filter, range.filter ? range.filter->at : range.index.at, inner,
                                   pass);
            });
        });
}

} // namespace odewire::model
