// Names and expressions that stand alone, as settings and the C++ builder give them.
#include <fmt/format.h>

#include "language/expression_parser.hpp"
#include "language/parser.hpp"
#include "language/statements.hpp"
#include "odewire/error.hpp"

namespace odewire::language {
namespace {

template <class Rule> auto parse_whole(const File& file, Rule rule) {
    ExpressionParser in(file);
    auto result = std::invoke(rule, in);
    in.accept(Token::newline);
    if (!in.sees(Token::finish)) {
        in.fail_expecting("nothing more");
    }
    return result;
}

/// The name as the model layer spells it, if its indices are all written as whole numbers.
std::string canonical_name(const Expr& name) {
    std::string spelt(name.operands.empty() ? name.at.text() : "");
    for (const Expr& part : name.operands) {
        spelt += part.at.text();
        for (const Expr& index : part.operands) {
            const bool negative = index.kind == Expr::Kind::negation;
            spelt += fmt::format("{}{:.0f}", &index == part.operands.data() ? '[' : ',',
                                 negative ? 0 - index.operands[0].number : index.number);
        }
        spelt += part.operands.empty() ? "" : "]";
    }
    return spelt;
}

} // namespace

Expr parse_expression(const File& file) {
    return parse_whole(file, &ExpressionParser::expression);
}

Expr parse_name(const File& file) {
    return parse_whole(file, &ExpressionParser::name);
}

Reaction parse_reaction(const File& file) {
    return parse_whole(file, [](ExpressionParser& in) { return parse_reaction(in); });
}

bool is_name(std::string_view text) {
    const File file{"", std::string(text)};
    try {
        return canonical_name(parse_name(file)) == text;
    } catch (const ModelError&) {
        return false;
    }
}

} // namespace odewire::language
