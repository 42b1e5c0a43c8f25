#include "sbml/formulas.hpp"

#include <vector>

#include <fmt/format.h>

#include "graph/derive.hpp"
#include "sbml/fail.hpp"
#include "sbml/operators.hpp"
#include "sbml/submodels.hpp"
#include "text/suggest.hpp"

namespace odewire::sbml {

namespace {

constexpr graph::Bank argument_bank = graph::Bank::work;
constexpr std::size_t deepest_call = 200;
// Functions that each call the last one twice grow exponentially.
constexpr std::size_t most_inlined_nodes = 4'000'000;

std::string name_in(const ASTNode& node) {
    const char* name = node.isOperator() ? node.getOperatorName() : node.getName();
    return name != nullptr ? name : "";
}

} // namespace

Formulas::Formulas(const Model& model, Network& network) : network_(network) {
    for (unsigned i = 0; i < model.getNumFunctionDefinitions(); ++i) {
        const FunctionDefinition* definition = model.getFunctionDefinition(i);
        if (!functions_.emplace(definition->getId(), Function{definition}).second) {
            fail(network_.origin, definition->getLine(),
                 fmt::format("the id '{}' is used twice", definition->getId()));
        }
    }
}

std::size_t Formulas::quantity(const std::string& id, std::size_t line) const {
    if (const auto found = network_.find(id)) {
        return *found;
    }
    fail(network_.origin, line,
         fmt::format("'{}' is not defined in the model{}", id,
                     text::did_you_mean(id, network_.ids())));
}

Id Formulas::translate(const ASTNode& root, const Scope& scope) {
    struct Visit {
        const ASTNode* node;
        unsigned next_child = 0;
    };
    std::vector<Visit> path{{&root}};
    std::vector<Id> values;
    while (!path.empty()) {
        const ASTNode& node = *path.back().node;
        const unsigned children = node.getNumChildren();
        if (path.back().next_child < children) {
            path.push_back({node.getChild(path.back().next_child++)});
            continue;
        }
        const Id value = combine(node, std::span(values).last(children), scope);
        values.resize(values.size() - children);
        values.push_back(value);
        path.pop_back();
    }
    return values.back();
}

Id Formulas::combine(const ASTNode& node, std::span<const Id> operands, const Scope& scope) {
    const ASTNodeType_t type = node.getType();
    if (node.isNumber()) {
        return scope.graph.constant(node.getValue());
    }
    if (type == AST_NAME) {
        return resolve(name_in(node), scope);
    }
    if (operands.size() == 1 &&
        (type == AST_FUNCTION_RATE_OF || (type == AST_FUNCTION && name_in(node) == rate_of_any))) {
        return rate_of_value(operands[0], scope);
    }
    if (type == AST_FUNCTION) {
        return call(name_in(node), operands, scope);
    }
    if (type == AST_FUNCTION_DELAY && operands.size() == 2) {
        return past_value(scope.graph.sub(scope.graph.time(), operands[1]), operands[0], scope);
    }
    const Id value = apply_operator(scope.graph, type, operands);
    if (value == none) {
        fail(network_.origin, scope.line,
             fmt::format("SBML has no operator '{}' of {} operands", name_in(node),
                         operands.size()));
    }
    return value;
}

Id Formulas::resolve(const std::string& name, const Scope& scope) const {
    if (const auto argument = scope.arguments.find(name); argument != scope.arguments.end()) {
        return value_of(scope.graph, argument->second, argument_bank);
    }
    const auto local =
        scope.reaction.empty() ? std::nullopt : network_.find(scope.reaction + '.' + name);
    return value_of(scope.graph, local ? *local : quantity(name, scope.line));
}

/// A function's body has no numbered delays. It holds an `Op::past` of the value until it is
/// called.
Id Formulas::past_value(Id time, Id value, const Scope& scope) {
    if (&scope.graph != &network_.graph) {
        return scope.graph.make(graph::Op::past, time, value);
    }
    const graph::Node node = scope.graph[value];
    const bool is_named =
        node.op == graph::Op::symbol && node.bank() == graph::Bank::name && !is_rate(node);
    const std::string name = is_named ? network_.quantities[item_of(node)].id : "a formula";
    network_.delays.push_back({name, value, fmt::format("delay({}, ...)", is_named ? name : "..."),
                               fmt::format("{}:{}", network_.origin, scope.line)});
    return scope.graph.make(graph::Op::delayed, time, network_.delays.size() - 1);
}

/// SBML allows only an identifier, but flattening turns that into a quotient by a conversion
/// factor.
Id Formulas::rate_of_value(Id value, const Scope& scope) const {
    graph::Graph& graph = scope.graph;
    const auto of_symbol = [&](Id symbol) {
        const graph::Node node = graph[symbol];
        if (is_rate(node)) {
            fail(network_.origin, scope.line, "the rateOf a rateOf is not supported");
        }
        return node.bank() == graph::Bank::time ? graph.constant(1)
                                                : rate_of(graph, item_of(node), node.bank());
    };
    for (const Id part : graph.reachable({&value, 1})) {
        if (graph[part].op == graph::Op::past) {
            fail(network_.origin, scope.line, "a function cannot take the rateOf a delay()");
        }
    }
    return graph[value].op == graph::Op::symbol
               ? of_symbol(value)
               : graph::derive_along(graph, {&value, 1}, of_symbol)[0];
}

Id Formulas::call(const std::string& name, std::span<const Id> arguments, const Scope& scope) {
    const Function& callee = function(name, scope);
    if (arguments.size() != callee.definition->getNumArguments()) {
        fail(network_.origin, scope.line,
             fmt::format("the function '{}' takes {} arguments, not {}", name,
                         callee.definition->getNumArguments(), arguments.size()));
    }
    inlined_ += callee.graph.size();
    if (inlined_ > most_inlined_nodes) {
        fail(network_.origin, scope.line,
             fmt::format("calls of '{}' expand the model to more than {} operations", name,
                         most_inlined_nodes));
    }

    std::vector<Id> copies(callee.body + 1);
    for (Id id = 0; id <= callee.body; ++id) {
        const graph::Node node = callee.graph[id];
        if (node.op == graph::Op::constant) {
            copies[id] = scope.graph.constant(node.value());
        } else if (node.op == graph::Op::past) {
            copies[id] = past_value(copies[node.a], copies[node.b], scope);
        } else if (node.op != graph::Op::symbol) {
            const auto operand = [&](int k) {
                return k < graph::arity(node.op) ? copies[node.operand(k)] : 0;
            };
            copies[id] = scope.graph.make(node.op, operand(0), operand(1), operand(2));
        } else if (node.bank() == argument_bank) {
            const Id argument = arguments[item_of(node)];
            copies[id] = is_rate(node) ? rate_of_value(argument, scope) : argument;
        } else {
            copies[id] = scope.graph.symbol(node.bank(), node.index());
        }
    }
    return copies.back();
}

const Formulas::Function& Formulas::function(const std::string& name, const Scope& caller) {
    const auto refuse = [&](std::string_view reason) {
        fail(network_.origin, caller.line, fmt::format("the function '{}' {}", name, reason));
    };
    const auto found = functions_.find(name);
    if (found == functions_.end() || found->second.definition->getBody() == nullptr) {
        refuse("is not defined in the model");
    }
    Function& function = found->second;
    if (function.body != none) {
        return function;
    }
    if (function.started) {
        refuse("calls itself, which SBML forbids");
    }
    if (++call_depth_ > deepest_call) {
        refuse(fmt::format("is called through more than {} others", deepest_call));
    }
    function.started = true;
    const FunctionDefinition& definition = *function.definition;
    Scope scope{function.graph, definition.getLine(), {}, {}};
    for (unsigned i = 0; i < definition.getNumArguments(); ++i) {
        if (!scope.arguments.emplace(name_in(*definition.getArgument(i)), i).second) {
            refuse("has two arguments of one name");
        }
    }
    function.body = translate(*definition.getBody(), scope);
    --call_depth_;
    return function;
}

} // namespace odewire::sbml
