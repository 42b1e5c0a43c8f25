#include "show/layout.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include <fmt/format.h>

namespace odewire::show {
namespace {

using graph::Id;
using graph::Node;
using graph::Op;

class Typesetter {
public:
    Typesetter(const model::System& system, Notation notation)
        : system_(system), graph_(system.graph), latex_(notation == Notation::latex) {}

    Layout operator()(Id id) const {
        const Node node = graph_[id];
        if (auto reading = table_reading(node)) {
            return *reading;
        }
        switch (node.op) {
        case Op::constant:
            return number(node.value());
        case Op::symbol:
            return {Level::atom, {symbol(node)}};
        case Op::neg:
            return {Level::product, {"-", {node.a, Level::product}}};
        case Op::add:
        case Op::sub:
            return {Level::sum,
                    {{node.a, Level::sum},
                     node.op == Op::add ? " + " : " - ",
                     {node.b, Level::product}}};
        case Op::mul:
        case Op::div:
            return product(node);
        case Op::pow:
            return power(node);
        case Op::fma:
            return {Level::sum,
                    {{node.a, Level::product},
                     either("*", " \\cdot "),
                     {node.b, Level::power},
                     " + ",
                     {node.c, Level::product}}};
        case Op::select:
            return choice(node);
        case Op::result:
            return external(node);
        case Op::delayed:
            return past_value(system_.delays[node.b].name + std::string(node.c, '\''), node.a);
        case Op::past:
            return past_value(recorded_by(node.b), node.a);
        default:
            return graph::is_comparison(node.op) ? comparison(node) : builtin(node);
        }
    }

private:
    const char* either(const char* language, const char* latex) const {
        return latex_ ? latex : language;
    }

    Layout number(double value) const {
        if (!std::isfinite(value)) {
            const char* text = std::isnan(value) ? either("0/0", "\\mathrm{NaN}")
                               : value > 0       ? either("1/0", "\\infty")
                                                 : either("-1/0", "-\\infty");
            return {Level::product, {text}};
        }
        std::array<char, 32> buffer{};
        std::string digits(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), value).ptr);
        const Level level = std::signbit(value) ? Level::product : Level::atom;
        if (const std::size_t e = digits.find('e'); e != std::string::npos) {
            const std::string mantissa = digits.substr(0, e);
            const int exponent = std::stoi(digits.substr(e + 1));
            if (latex_) {
                return {Level::product,
                        {fmt::format("{}10^{{{}}}", mantissa == "1" ? "" : mantissa + " \\times ",
                                     exponent)}};
            }
            digits = fmt::format("{}e{}", mantissa, exponent);
        }
        return {level, {digits}};
    }

    std::string symbol(const Node& node) const {
        const std::size_t i = node.index();
        if (node.bank() == graph::Bank::state && i < system_.variables.size()) {
            return system_.variables[i].name;
        }
        if (node.bank() == model::slope_bank && system_.implicit) {
            return system_.variables[i].name + "'";
        }
        if (node.bank() == graph::Bank::input && i < system_.inputs.size()) {
            return system_.inputs[i].name;
        }
        if (node.bank() == graph::Bank::time) {
            return i == 0 ? system_.time_name : system_.noises.at(i - 1);
        }
        return "?";
    }

    Layout product(Node node) const {
        const bool follows_chain = graph_[node.a].op == Op::mul || graph_[node.a].op == Op::div;
        if (node.op == Op::mul && graph_.is_constant(node.b) && !follows_chain) {
            std::swap(node.a, node.b);
        }
        if (latex_ && node.op == Op::div) {
            return {Level::power, {"\\frac{", node.a, "}{", node.b, "}"}};
        }
        // In LaTeX a space multiplies, except before digits; and nothing is read back.
        const bool digits = graph_.is_constant(node.b) || graph_.is_constant(leftmost(node.b));
        const char* sign = node.op == Op::div ? "/" : either("*", digits ? " \\cdot " : " \\, ");
        return {Level::product, {{node.a, Level::product}, sign, {node.b, Level::power}}};
    }

    Layout power(const Node& node) const {
        if (latex_) { // The braces keep a prime on the base apart from the exponent.
            return {Level::power, {"{", {node.a, Level::atom}, "}^{", node.b, "}"}};
        }
        return {Level::power, {{node.a, Level::atom}, "^", {node.b, Level::atom}}};
    }

    Id leftmost(Id id) const { return graph_[id].op == Op::pow ? graph_[id].a : id; }

    Layout comparison(const Node& node) const {
        const bool turned = graph_.is_constant(node.a) || (!graph_.uses(node.a, graph::moving) &&
                                                           graph_.uses(node.b, graph::moving));
        const char* sign = node.op == Op::equal ? either(" == ", " = ") : either(" != ", " \\ne ");
        if (node.op == Op::less) {
            sign = turned ? " > " : " < ";
        } else if (node.op == Op::less_equal) {
            sign = turned ? either(" >= ", " \\ge ") : either(" <= ", " \\le ");
        }
        return {
            Level::comparison,
            {{turned ? node.b : node.a, Level::sum}, sign, {turned ? node.a : node.b, Level::sum}}};
    }

    /// `and` and `or` compare their second operand with zero themselves.
    Piece logical_operand(Id id) const {
        const Node node = graph_[id];
        const bool implied = node.op == Op::not_equal && graph_.is_constant(node.b, 0) &&
                             graph_[node.a].op == Op::select;
        return {implied ? node.a : id, Level::comparison};
    }

    Layout choice(const Node& node) const {
        if (graph_.is_constant(node.c, 0) && graph::is_comparison(graph_[node.b].op)) {
            return {Level::conjunction,
                    {{node.a, Level::conjunction},
                     either(" and ", " \\land "),
                     logical_operand(node.b)}};
        }
        if (graph_.is_constant(node.b, 1) && graph::is_comparison(graph_[node.c].op)) {
            return {
                Level::disjunction,
                {{node.a, Level::disjunction}, either(" or ", " \\lor "), logical_operand(node.c)}};
        }
        if (latex_) {
            return {Level::conditional,
                    {"\\begin{cases} ", node.b, " & \\text{if } ", node.a, " \\\\ {}", node.c,
                     " & \\text{otherwise} \\end{cases}"}};
        }
        return {Level::conditional,
                {"if ",
                 {node.a, Level::disjunction},
                 " then ",
                 {node.b, Level::disjunction},
                 " else ",
                 node.c}};
    }

    Layout call(const std::string& name, const std::vector<Id>& arguments) const {
        Layout layout{Level::atom, {latex_ ? latex_name(name) + "\\!\\left(" : name + "("}};
        for (const Id argument : arguments) {
            if (layout.pieces.size() > 1) {
                layout.pieces.emplace_back(", ");
            }
            layout.pieces.emplace_back(argument);
        }
        layout.pieces.emplace_back(either(")", "\\right)"));
        return layout;
    }

    Layout builtin(const Node& node) const {
        if (latex_ && node.op == Op::sqrt) {
            return {Level::atom, {"\\sqrt{", node.a, "}"}};
        }
        if (latex_ && node.op == Op::abs) {
            return {Level::atom, {"\\left|", node.a, "\\right|"}};
        }
        const std::string name(latex_ && node.op == Op::gamma ? "Gamma" : graph::spelling(node.op));
        return graph::arity(node.op) == 1 ? call(name, {node.a}) : call(name, {node.a, node.b});
    }

    Layout past_value(const std::string& name, Id time) const {
        return {Level::atom, {name + either("(", "\\!\\left("), time, either(")", "\\right)")}};
    }

    std::string recorded_by(Id handle) const {
        for (const auto& [symbol, slot] : system_.pasts.recorded) {
            if (graph_[handle].op == Op::symbol && graph_[handle].index() == slot) {
                const std::size_t i = graph_[symbol].index();
                return graph_[symbol].bank() == graph::Bank::state ? system_.variables[i].name
                                                                   : system_.inputs[i].name;
            }
        }
        return "past";
    }

    Layout external(const Node& result) const {
        const graph::External& function = *graph_.external(graph_[result.a].b);
        return call(function.results > 1 ? fmt::format("{}[{}]", function.name, result.b + 1)
                                         : function.name,
                    graph_.arguments(result.a));
    }

    /// Knows an interpolation by its left sample: y0 + ... is the value, and (y1 - y0)/... a
    /// straight line's slope. A step or a schedule's cell is the sample alone.
    std::optional<Layout> table_reading(const Node& node) const {
        using Kind = model::TableColumn::Kind;
        const bool slope = node.op == Op::div && graph_[node.a].op == Op::sub;
        const bool bare = node.op == Op::lookup;
        if (system_.tables.empty() || (node.op != Op::add && !slope && !bare)) {
            return {};
        }
        const Node sample = bare ? node : graph_[slope ? graph_[node.a].b : node.a];
        for (const model::TableColumn& column : system_.tables) {
            if (sample.op != Op::lookup || column.samples != sample.b ||
                bare != (column.kind == Kind::steps || column.kind == Kind::cells)) {
                continue;
            }
            const std::string name = column.table + "." + column.column + (slope ? "'" : "");
            if (column.kind == Kind::cells) {
                return Layout{Level::atom, {latex_ ? latex_name(name) : name}};
            }
            if (graph_[sample.a].op == Op::search) {
                return call(name, {graph_[sample.a].a});
            }
        }
        return {};
    }

    const model::System& system_;
    const graph::Graph& graph_;
    bool latex_;
};

} // namespace

Layout lay_out(const model::System& system, graph::Id id, Notation notation) {
    return Typesetter(system, notation)(id);
}

} // namespace odewire::show
