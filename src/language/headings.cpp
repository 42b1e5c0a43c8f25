// Statements that hold for a whole body, wherever they stand: the span, functions and tables.
#include <set>
#include <utility>

#include <fmt/format.h>

#include "language/parser.hpp"
#include "language/statements.hpp"
#include "platform/paths.hpp"

namespace odewire::language {

void parse_time(ExpressionParser& in, Body& body, Span start) {
    if (body.time) {
        fail_defined_twice("the span", body.time->at, start);
    }
    Time time{start};
    in.accept(Token::newline);
    if (in.sees(Token::name) && (in.sees_word("from", 1) || in.sees_end_of_statement(1)) &&
        !in.sees_word("from")) {
        time.name = in.take().at.text();
    }
    const bool open_ended = in.accept_word("from");
    if (open_ended || time.name.empty()) {
        time.from = in.expression();
        if (in.accept_word("to")) {
            time.to = in.expression();
        } else if (!open_ended) {
            in.fail_expecting("'to', as in 'time 0 to 10'");
        }
    }
    body.time = std::move(time);
}

void parse_function(ExpressionParser& in, Body& body) {
    Function function{in.expect(Token::name, "the function's name").at};
    in.expect(Token::open, "'(' and the function's arguments");
    std::set<std::string_view> seen;
    while (!in.accept(Token::close)) {
        if (!seen.empty()) {
            in.expect(Token::comma, "',' or ')'");
        }
        const Span parameter = in.expect(Token::name, "an argument's name").at;
        if (!seen.insert(parameter.text()).second) {
            fail(parameter, "two arguments are called " + quote(parameter.text()));
        }
        function.parameters.push_back(parameter);
    }
    in.expect(Token::assign, "'=' and the function's value");
    function.value = in.expression();
    const Span at = function.at;
    if (const auto [old, added] = body.functions.emplace(at.text(), std::move(function)); !added) {
        fail_defined_twice("the function " + quote(at.text()), old->second.at, at);
    }
}

void parse_table(ExpressionParser& in, Body& top, TableFile::Kind kind) {
    TableFile table{in.expect(Token::name, "the table's name").at, {}, kind};
    if (in.accept(Token::assign)) {
        if (kind == TableFile::Kind::array && in.sees(Token::open_square)) {
            fail(table.at, fmt::format("'array' reads a file; write a list without it, as in "
                                       "{} = [1, 2, 3]",
                                       table.at.text()));
        }
        table.path = platform::path_beside(
            table.at.file->name, in.expect(Token::string, "a path in double quotes").at.text());
    }
    if (kind != TableFile::Kind::array && in.sees(Token::name)) {
        if (!in.sees_word("steps") && !in.sees_word("smooth")) {
            in.fail_expecting("'steps', 'smooth' or the end of the line");
        }
        table.kind =
            in.take().at.text() == "steps" ? TableFile::Kind::steps : TableFile::Kind::smooth;
    }
    if (const auto [old, added] = top.tables.emplace(table.at.text(), table); !added) {
        fail_defined_twice("the table " + quote(table.at.text()), old->second.at, table.at);
    }
}

} // namespace odewire::language
