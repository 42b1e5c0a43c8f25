// What `name(arguments)` means: a function, a table's column, an initial value or a past one.
#include <fmt/format.h>

#include "model/lowering.hpp"
#include "model/recalls.hpp"
#include "text/suggest.hpp"

namespace odewire::model {

using graph::Op;
using language::fail;
using language::quote;

std::pair<const language::Body*, const Scope*> find_component(const Scope& scope,
                                                              std::string_view name) {
    for (const Scope* home = &scope; home != nullptr; home = home->lexical) {
        if (const auto found = home->body->components.find(name);
            found != home->body->components.end()) {
            return {found->second.get(), home};
        }
    }
    return {};
}

void fail_unknown_function(Span name, const Scope& scope, bool has_value) {
    const std::string_view text = name.text();
    if (find_component(scope, text).first != nullptr) {
        fail(name, fmt::format("{} is a component; an instance stands alone and binds ports by "
                               "name, as in a = {}(port = value)",
                               quote(text), text));
    }
    if (has_value) {
        fail(name,
             fmt::format("{} is neither a function nor a variable; to multiply, write {}*(...)",
                         quote(text), text));
    }
    const std::map<std::string_view, std::string_view> elsewhere{{"sum", "sum(u[i] for i in 1..N)"},
                                                                 {"len", "size(k)"},
                                                                 {"length", "size(k)"},
                                                                 {"pow", "a^b"},
                                                                 {"power", "a^b"},
                                                                 {"arcsin", "asin"},
                                                                 {"arccos", "acos"},
                                                                 {"arctan", "atan"},
                                                                 {"cot", "1/tan(x)"},
                                                                 {"coth", "1/tanh(x)"},
                                                                 {"sec", "1/cos(x)"},
                                                                 {"sech", "1/cosh(x)"},
                                                                 {"csc", "1/sin(x)"},
                                                                 {"csch", "1/sinh(x)"},
                                                                 {"round", "floor(x + 0.5)"},
                                                                 {"heaviside", "(x >= 0)"},
                                                                 {"step", "(x >= 0)"}};
    if (const auto found = elsewhere.find(text); found != elsewhere.end()) {
        fail(name,
             fmt::format("there is no such function as {}; write {}", quote(text), found->second));
    }
    if (const std::string_view last = text.substr(text.rfind('.') + 1);
        last != text && graph::function_named(last)) {
        fail(name, fmt::format("there is no such function as {}; write {}", quote(text), last));
    }
    std::vector<std::string> known;
    for (auto op = Op::abs; op <= Op::atan2; op = static_cast<Op>(static_cast<int>(op) + 1)) {
        if (graph::function_named(graph::spelling(op))) {
            known.emplace_back(graph::spelling(op));
        }
    }
    for (const Scope* home = &scope; home != nullptr; home = home->lexical) {
        const auto add_keys = [&](const auto& map) {
            for (const auto& entry : map) {
                known.push_back(entry.first);
            }
        };
        add_keys(home->body->functions);
        add_keys(home->body->components);
        for (const auto& entry : home->body->tables) {
            known.push_back(entry.first +
                            std::string(text.substr(std::min(text.rfind('.'), text.size()))));
        }
    }
    fail(name, fmt::format("there is no function, component, table or variable called {}{}",
                           quote(text), text::did_you_mean(text, known)));
}

bool Lowering::is_function(const Expr& callee, const Frame& frame) const {
    const std::string_view name = callee.at.text();
    bool found = tables_.holds(name) || graph::function_named(name);
    for (const Scope* home = frame.scope; home != nullptr; home = home->lexical) {
        found = found || home->body->functions.contains(name);
    }
    return found && callee.primes == 0;
}

Id Lowering::call(const Expr& expr, const Frame& frame) {
    const Expr& callee = expr.operands[0];
    const std::string_view name = callee.at.text();
    const bool one_argument = expr.operands.size() == 2;
    if (callee.operands.empty() && callee.primes == 0) {
        for (const Scope* home = frame.scope; home != nullptr; home = home->lexical) {
            if (const auto found = home->body->functions.find(name);
                found != home->body->functions.end()) {
                return user_function(found->second, *home, expr, frame);
            }
        }
        if (tables_.holds(name)) {
            ++names_read_;
            return tables_.read(callee.at, arguments(expr, 1, frame)[0], frame.guarded);
        }
        if (name == "size" && (one_argument || expr.operands.size() == 3) &&
            expr.operands[1].kind == Expr::Kind::name && !names_.has_rate(*frame.scope, name)) {
            return size(expr, frame);
        }
        // gamma(0) is the initial value of a variable that has taken that name.
        const std::optional<Op> op = graph::function_named(name);
        if (op && !(one_argument && expr.operands[1].kind == Expr::Kind::number &&
                    expr.operands[1].number == 0 && names_.has_rate(*frame.scope, name))) {
            return built_in(*op, expr, frame);
        }
    }
    const bool predefined = callee.operands.empty() && names_.predefined(name, frame) != none;
    if (!one_argument || predefined) {
        fail_unknown_function(callee.at, *frame.scope, predefined);
    }
    return initial_value(expr, frame);
}

std::vector<Id> Lowering::arguments(const Expr& call, std::size_t count, const Frame& frame) {
    if (call.operands.size() - 1 != count) {
        fail(call.at,
             fmt::format("{} takes {} argument{}, not {}", quote(call.operands[0].at.text()), count,
                         count == 1 ? "" : "s", call.operands.size() - 1));
    }
    std::vector<Id> values;
    values.reserve(count);
    for (const Expr& argument : std::span(call.operands).subspan(1)) {
        values.push_back(lower(argument, frame));
    }
    return values;
}

Id Lowering::built_in(Op op, const Expr& expr, const Frame& frame) {
    const bool any_count = (op == Op::min || op == Op::max) && expr.operands.size() > 1;
    const std::vector<Id> values =
        arguments(expr, any_count ? expr.operands.size() - 1 : graph::arity(op), frame);
    Id result = graph::arity(op) == 1 ? graph_.make(op, values[0]) : values[0];
    for (const Id next : std::span(values).subspan(1)) {
        result = graph_.make(op, result, next);
    }
    return result;
}

Id Lowering::user_function(const language::Function& function, const Scope& home, const Expr& expr,
                           const Frame& frame) {
    if (function.external) {
        const auto [entry, added] = externals_.try_emplace(function.external.get());
        if (added) {
            entry->second = graph_.add_external(*function.external);
        }
        return graph_.call(entry->second, arguments(expr, function.external->arguments, frame))[0];
    }
    if (frame.calls >= draft_.limits.calls) {
        fail(expr.at, fmt::format("the function {} calls itself, or functions are nested beyond "
                                  "the limit of {} calls",
                                  quote(function.at.text()), draft_.limits.calls));
    }
    const std::vector<Id> values = arguments(expr, function.parameters.size(), frame);
    Frame inner{.scope = &home,
                .place = frame.place,
                .function = &function,
                .calls = frame.calls + 1,
                .unknown = frame.unknown,
                .guarded = frame.guarded};
    for (std::size_t k = 0; k < values.size(); ++k) {
        inner = inner.with(function.parameters[k].text(), values[k]);
    }
    return lower(function.value, inner);
}

Id Lowering::size(const Expr& expr, const Frame& frame) {
    ++names_read_;
    const Expr& name = expr.operands[1];
    std::vector<Id> needs = indices(name, frame);
    needs.push_back(expr.operands.size() > 2 ? lower(expr.operands[2], frame) : graph_.constant(1));
    return agenda_.value_when_known(
        needs, expr.at, frame, [this, &name](const Frame& now, std::span<const Id> known) {
            return arrays_.size(name, known.first(known.size() - 1), known.back(), now);
        });
}

Id Lowering::initial_value(const Expr& expr, const Frame& frame) {
    ++names_read_;
    const Expr& name = expr.operands[0];
    const Id time = lower(expr.operands[1], frame);
    std::vector<Id> needs = indices(name, frame);
    return agenda_.value_when_known(
        needs, name.at, frame, [this, &expr, time](const Frame& now, std::span<const Id> known) {
            const Expr& called = expr.operands[0];
            const Start use{&names_.lookup(called, known, now), called.primes, now.scope, called.at,
                            time};
            const bool is_present = time == graph_.time() && now.function == nullptr &&
                                    expr.operands[1].kind == Expr::Kind::name;
            return recall(draft_, use, expr.at, is_present);
        });
}

} // namespace odewire::model
