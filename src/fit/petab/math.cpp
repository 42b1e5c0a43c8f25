#include "fit/petab/math.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "io/cell.hpp"
#include "io/sheet.hpp"
#include "platform/numbers.hpp"

namespace odewire::fit::petab {
namespace {

using graph::Id;
using graph::Op;

constexpr int deepest_nesting = 200;

Id call_unary(graph::Graph& graph, std::string name, Id x) {
    static const std::map<std::string, std::string, std::less<>> reciprocals{
        {"cot", "tan"},   {"sec", "cos"},   {"csc", "sin"},
        {"coth", "tanh"}, {"sech", "cosh"}, {"csch", "sinh"}};
    const bool inverse = name.starts_with("arc");
    name = name == "ln" ? "log" : name.substr(inverse ? 3 : 0);
    const auto reciprocal = reciprocals.find(name);
    const bool plain = reciprocal == reciprocals.end();
    const auto op =
        graph::function_named((inverse ? "a" : "") + (plain ? name : reciprocal->second));
    if (!op || graph::arity(*op) != 1) {
        return graph::none;
    }
    const auto inverted = [&](Id id) { return graph.div(graph.constant(1), id); };
    return plain     ? graph.make(*op, x)
           : inverse ? graph.make(*op, inverted(x))
                     : inverted(graph.make(*op, x));
}

/// `none` if no function has that name and that many arguments.
Id call(graph::Graph& graph, const std::string& name, const std::vector<Id>& x) {
    if (name == "piecewise" && x.size() % 2 == 1) {
        Id value = x.back();
        for (std::size_t k = x.size() - 1; k > 0; k -= 2) {
            value = graph.select(x[k - 1], x[k - 2], value);
        }
        return value;
    }
    if (x.size() == 2 && name == "log") {
        return graph.div(graph.make(Op::log, x[0]), graph.make(Op::log, x[1]));
    }
    if (x.size() == 2 && (name == "pow" || name == "min" || name == "max")) {
        return graph.make(name == "pow" ? Op::pow : name == "min" ? Op::min : Op::max, x[0], x[1]);
    }
    return x.size() == 1 ? call_unary(graph, name, x[0]) : graph::none;
}

/// One member for each level of precedence, loosest first.
class FormulaParser {
public:
    FormulaParser(graph::Graph& graph, std::string_view text, const Lookup& lookup, const Row& row,
                  std::string_view column)
        : graph_(graph), rest_(text), lookup_(lookup), row_(row), column_(column) {}

    Id whole() {
        const Id value = logic();
        if (!rest_.empty()) {
            refuse("an operator");
        }
        return value;
    }

private:
    [[noreturn]] void refuse(std::string_view expected) const {
        row_.refuse(column_,
                    fmt::format("{} is missing {}", expected,
                                rest_.empty() ? "at the end" : "before " + io::quote_cell(rest_)));
    }

    bool take(std::string_view token) {
        rest_ = io::trimmed(rest_);
        const bool found = rest_.starts_with(token);
        rest_.remove_prefix(found ? token.size() : 0);
        return found;
    }

    Id logic() {
        for (Id value = comparison();;) {
            if (take("&&")) {
                value = graph_.logical_and(value, comparison());
            } else if (take("||")) {
                value = graph_.logical_or(value, comparison());
            } else {
                return value;
            }
        }
    }

    Id comparison() {
        for (Id value = sum();;) {
            if (take("<")) {
                const Op op = take("=") ? Op::less_equal : Op::less;
                value = graph_.make(op, value, sum());
            } else if (take(">")) {
                const Op op = take("=") ? Op::less_equal : Op::less;
                value = graph_.make(op, sum(), value);
            } else if (take("==")) {
                value = graph_.make(Op::equal, value, sum());
            } else if (take("!=")) {
                value = graph_.make(Op::not_equal, value, sum());
            } else {
                return value;
            }
        }
    }

    Id sum() {
        for (Id value = product();;) {
            if (take("+")) {
                value = graph_.add(value, product());
            } else if (take("-")) {
                value = graph_.sub(value, product());
            } else {
                return value;
            }
        }
    }

    Id product() {
        for (Id value = signed_power();;) {
            if (take("*")) {
                value = graph_.mul(value, signed_power());
            } else if (take("/")) {
                value = graph_.div(value, signed_power());
            } else {
                return value;
            }
        }
    }

    Id signed_power() {
        if (++depth_ > deepest_nesting) {
            row_.refuse(column_, fmt::format("it is nested over {} deep", deepest_nesting));
        }
        Id value = graph::none;
        if (take("-")) {
            value = graph_.neg(signed_power());
        } else if (take("+")) {
            value = signed_power();
        } else if (take("!")) {
            value = graph_.logical_not(signed_power());
        } else {
            value = atom();
            value = take("^") || take("**") ? graph_.make(Op::pow, value, signed_power()) : value;
        }
        --depth_;
        return value;
    }

    Id atom() {
        if (take("(")) {
            return closed(logic());
        }
        if (!rest_.empty() && (io::is_letter(rest_[0]) || rest_[0] == '_')) {
            return named();
        }
        double number = 0;
        const auto [end, error] =
            platform::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
        if (error != std::errc{}) {
            refuse("a number or a name");
        }
        rest_.remove_prefix(end - rest_.data());
        return graph_.constant(number);
    }

    Id closed(Id value) {
        if (!take(")")) {
            refuse("a closing bracket");
        }
        return value;
    }

    Id named() {
        const std::string name(rest_.begin(), std::ranges::find_if_not(rest_, [](char c) {
                                   return io::is_letter(c) || io::is_digit(c) || c == '_';
                               }));
        rest_.remove_prefix(name.size());
        if (take("(")) {
            std::vector<Id> arguments{logic()};
            while (take(",")) {
                arguments.push_back(logic());
            }
            const Id value = closed(call(graph_, io::lower_case(name), arguments));
            if (value == graph::none) {
                row_.refuse(column_,
                            fmt::format("there is no function '{}' of {} argument{}", name,
                                        arguments.size(), arguments.size() > 1 ? "s" : ""));
            }
            return value;
        }
        if (name == "true" || name == "false" || name == "inf") {
            return graph_.constant(name == "inf" ? infinity : name == "true" ? 1 : 0);
        }
        try {
            return lookup_(name);
        } catch (const ModelError& error) {
            row_.refuse(column_, error.what());
        }
    }

    graph::Graph& graph_;
    std::string_view rest_;
    const Lookup& lookup_;
    const Row& row_;
    std::string_view column_;
    int depth_ = 0;
};

} // namespace

Id parse_formula(graph::Graph& graph, std::string_view text, const Lookup& lookup, const Row& row,
                 std::string_view column) {
    return FormulaParser(graph, text, lookup, row, column).whole();
}

} // namespace odewire::fit::petab
