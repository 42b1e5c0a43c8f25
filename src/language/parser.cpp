#include "language/parser.hpp"

#include <array>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "language/expression_parser.hpp"
#include "language/statements.hpp"
#include "text/suggest.hpp"

namespace odewire::language {
namespace {

using Keyword = Definition::Keyword;

constexpr auto foreign_keywords = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"const", "input k = 1"},
    {"let", "input k = 1"},
    {"param", "input k = 1"},
    {"parameter", "input k = 1"},
    {"def", "function f(x) = ..."},
});

/// Where a statement stands.
struct Block {
    Body& body;
    Statements& statements;

    bool is_loop() const { return &statements != &body.statements; }
};

// Parts are parsed before the braces that join them, since GCC 12 destroys an aggregate's members
// twice if an initialiser throws inside a conditional expression.
void check_connector(const Body& connector) {
    if (connector.flows.empty() || connector.flows.size() != connector.potentials.size()) {
        fail(connector.at,
             fmt::format("a connector needs as many flows as potentials, and one at least, but {} "
                         "has {} and {}",
                         quote(connector.name), connector.flows.size(),
                         connector.potentials.size()));
    }
    std::set<std::string_view> seen;
    for (const auto* members : {&connector.potentials, &connector.flows}) {
        for (const std::string& member : *members) {
            if (!seen.insert(member).second) {
                fail(connector.at, "this connector has two members called " + quote(member));
            }
        }
    }
}

class StatementParser {
public:
    explicit StatementParser(const File& file) : in_(file) {
        parsed_.body.name = file.name;
        parsed_.body.at = {&file};
    }

    ParsedFile run() {
        statements({parsed_.body, parsed_.body.statements});
        if (in_.sees(Token::end_word)) {
            fail(in_.peek().at, "this 'end' closes no 'for' or 'component'");
        }
        parsed_.tokens = in_.size();
        return std::move(parsed_);
    }

private:
    void statements(const Block& block) {
        while (true) {
            while (in_.accept(Token::newline) || in_.accept(Token::semicolon)) {
            }
            if (in_.sees(Token::finish) || sees_end_of_block()) {
                return;
            }
            statement(block);
            if (!in_.sees_end_of_statement() && !in_.sees(Token::end_word)) {
                fail_leftover();
            }
        }
    }

    bool sees_end_of_block() const {
        return in_.sees(Token::end_word) && !in_.sees(Token::assign, 1) &&
               !in_.sees(Token::prime, 1);
    }

    /// For what follows a whole statement on its line.
    [[noreturn]] void fail_leftover() const {
        const Span at = in_.peek().at;
        if (in_.sees(Token::comma)) {
            fail(at, in_.sees(Token::number, 1)
                         ? "write decimals with a point, and lists in [ and ]"
                         : "separate statements with ';' or a new line, not with ','");
        }
        if (in_.sees(Token::if_word)) {
            fail(at, "the condition comes first, as in 'if c then a else b'");
        }
        if (in_.sees(Token::range) || in_.sees_word("to")) {
            fail(at, "a range is not a value; write the span as 'time 0 to 10', and a loop as "
                     "'for i in 1..N'");
        }
        in_.fail_expecting("an operator or the end of the line");
    }

    void nested_statements(const Block& block, Span opening) {
        const ExpressionParser::Nested nested(in_);
        statements(block);
        if (!in_.accept(Token::end_word)) {
            fail(opening, fmt::format("this {} has no 'end'", quote(opening.text())));
        }
        if (in_.peek().at.text() == opening.text()) {
            fail(in_.peek().at, "'end' stands alone");
        }
    }

    /// Keywords are not reserved: `time = 1` defines a name, and `time -1 to 1` is a span.
    bool sees_keyword() const {
        if (!in_.sees(Token::name)) {
            return false;
        }
        switch (in_.peek(1).token) {
        case Token::name:
        case Token::number:
        case Token::string:
        case Token::if_word:
        case Token::not_word:
        case Token::newline:
            return true;
        case Token::open:
        case Token::plus:
        case Token::minus:
            return !sees_assignment();
        default:
            return false;
        }
    }

    bool sees_assignment() const {
        for (std::size_t ahead = 1;
             !in_.sees_end_of_statement(ahead) && !in_.sees(Token::colon, ahead); ++ahead) {
            if (in_.peek(ahead).token >= Token::assign &&
                in_.peek(ahead).token <= Token::minus_assign) {
                return true;
            }
        }
        return false;
    }

    void statement(const Block& block) {
        if (in_.sees(Token::for_word)) {
            loop(block);
        } else if (in_.sees(Token::if_word)) {
            fail(in_.peek().at, "'if' gives a value, as in x' = if c then a else b; for a change "
                                "at an instant, write 'when c: x = a'");
        } else if (sees_reaction(in_)) {
            in_.take();
            block.statements.push_back({parse_reaction(in_)});
        } else if (!sees_keyword() || !keyword_statement(block)) {
            equation(block.statements);
        }
    }

    bool keyword_statement(const Block& block) {
        const Span start = in_.peek().at;
        if (in_.accept_word("input")) {
            parse_declarations(in_, Keyword::input, block.statements);
        } else if (in_.accept_word("output")) {
            parse_declarations(in_, Keyword::output, block.statements);
        } else if (in_.accept_word("variable")) {
            parse_declarations(in_, Keyword::variable, block.statements);
        } else if (in_.accept_word("global")) {
            if (&block.body != &parsed_.body) {
                fail(start, "a global belongs at the top level, outside any component");
            }
            parse_declarations(in_, Keyword::global, block.statements);
        } else if (accept_before_name("history")) {
            parse_histories(in_, block.statements);
        } else if (accept_before_name("unknown")) {
            parse_unknowns(in_, block.statements);
        } else if (accept_before_name("noise")) {
            parse_noises(in_, block.statements);
        } else if (accept_before_name("port")) {
            parse_ports(in_, block.statements);
        } else if (accept_before_name("connect")) {
            block.statements.push_back({parse_connection(in_)});
        } else if (in_.sees_word("when") || in_.sees_word("every") || in_.sees_word("at")) {
            block.statements.push_back({parse_event(in_)});
        } else if (heading(block.body)) {
            if (block.is_loop()) {
                fail(start, fmt::format("{} cannot stand inside a loop", quote(start.text())));
            }
        } else {
            refuse_misspelt_keyword();
            return false;
        }
        return true;
    }

    bool accept_before_name(std::string_view word) {
        return in_.sees(Token::name, 1) && in_.accept_word(word);
    }

    void refuse_misspelt_keyword() const {
        const Span word = in_.peek().at;
        if ((in_.sees_word("potential") || in_.sees_word("flow")) && in_.sees(Token::name, 1)) {
            fail(word, fmt::format("a {} belongs between 'connector Name' and 'end'", word.text()));
        }
        for (const auto& [foreign, ours] : foreign_keywords) {
            if (word.text() == foreign && in_.sees(Token::name, 1)) {
                fail(word, fmt::format("no statement starts with {}; write {}", quote(foreign),
                                       quote(ours)));
            }
        }
        std::vector<std::string> keywords{"input", "output",    "variable", "global",
                                          "when",  "every",     "time",     "function",
                                          "table", "component", "import",   "for"};
        if (in_.sees(Token::name, 1)) {
            keywords.insert(keywords.end(),
                            {"unknown", "port", "connect", "connector", "reaction", "noise"});
        }
        if (const std::string hint = text::did_you_mean(word.text(), keywords); !hint.empty()) {
            fail(word, fmt::format("no statement starts with {}{}", quote(word.text()), hint));
        }
    }

    /// What holds for a whole body, wherever it stands.
    bool heading(Body& body) {
        const Span start = in_.peek().at;
        if (in_.accept_word("time")) {
            parse_time(in_, body, start);
        } else if (in_.accept_word("function")) {
            parse_function(in_, body);
        } else if (in_.accept_word("component")) {
            component(body, start);
        } else if (accept_before_name("connector")) {
            connector(body, start);
        } else if (in_.accept_word("table")) {
            parse_table(in_, parsed_.body, TableFile::Kind::linear);
        } else if (in_.sees(Token::name, 1) && in_.accept_word("array")) {
            parse_table(in_, parsed_.body, TableFile::Kind::array);
        } else if (in_.accept_word("import")) {
            parsed_.imports.push_back(in_.expect(Token::string, "a path in double quotes").at);
        } else {
            return false;
        }
        return true;
    }

    void component(Body& parent, Span start) {
        auto body = std::make_shared<Body>();
        body->at = in_.expect(Token::name, "the component's name").at;
        body->name = body->at.text();
        end_heading("the end of the line; ports are listed beneath, as in 'input a, b'");
        nested_statements({*body, body->statements}, start);
        add_component(parent, body);
    }

    void connector(Body& parent, Span start) {
        auto body = std::make_shared<Body>();
        body->at = in_.take().at;
        body->name = body->at.text();
        while (!in_.accept(Token::end_word)) {
            if (in_.accept(Token::newline) || in_.accept(Token::semicolon)) {
                continue;
            }
            if (in_.sees(Token::finish)) {
                fail(start, "this 'connector' has no 'end'");
            }
            const bool is_flow = in_.accept_word("flow");
            if (!is_flow && !in_.accept_word("potential")) {
                in_.fail_expecting("'potential', 'flow' or 'end'");
            }
            do {
                (is_flow ? body->flows : body->potentials)
                    .emplace_back(in_.expect(Token::name, "a name").at.text());
            } while (in_.accept(Token::comma));
        }
        check_connector(*body);
        add_component(parent, body);
    }

    static void add_component(Body& parent, const std::shared_ptr<const Body>& body) {
        if (const auto [old, added] = parent.components.emplace(body->name, body); !added) {
            fail_defined_twice("the component " + quote(body->name), old->second->at, body->at);
        }
    }

    void end_heading(std::string_view wanted) const {
        if (!in_.sees_end_of_statement()) {
            in_.fail_expecting(wanted);
        }
    }

    void loop(const Block& block) {
        const Span start = in_.take().at;
        Statements* innermost = &block.statements;
        std::vector<std::unique_ptr<ExpressionParser::Nested>> further_levels;
        for (Range& range : in_.ranges()) {
            if (innermost != &block.statements) {
                further_levels.push_back(std::make_unique<ExpressionParser::Nested>(in_));
            }
            innermost->push_back({Loop{std::make_shared<const Range>(std::move(range)), {}}});
            innermost = &std::get<Loop>(innermost->back().content).body;
        }
        end_heading("the end of the line, then the loop's statements and 'end'");
        nested_statements({block.body, *innermost}, start);
    }

    void equation(Statements& out) {
        const Lexeme& first = in_.peek();
        const bool continues = first.token >= Token::plus && first.token <= Token::power;
        if (continues && !sees_assignment()) {
            fail(first.at, "a line cannot start with an operator; to continue the line above, put "
                           "the operator at its end");
        }
        if (sees_bindings()) {
            fail(first.at, fmt::format("an instance needs a name, as in a = {}(port = value)",
                                       first.at.text()));
        }
        Expr left = in_.left_side();
        refuse_bare_reaction(in_, left);
        const Token sign = in_.peek().token;
        if (sign == Token::tilde && left.kind == Expr::Kind::call && left.operands.size() == 2) {
            in_.take();
            out.push_back({initial(std::move(left), true)});
            return;
        }
        if (!in_.accept(Token::assign) && !in_.accept(Token::plus_assign) &&
            !in_.accept(Token::minus_assign)) {
            if (in_.sees(Token::name)) {
                refuse_leibniz_lookalike(left);
            }
            if (left.kind == Expr::Kind::comparison && left.operands[1].join == Token::equal) {
                fail(left.at, "== compares; an equation has a single =");
            }
            in_.fail_expecting("'='");
        }
        in_.accept(Token::newline);
        if (sign == Token::assign && left.kind == Expr::Kind::name && left.primes == 0) {
            if (sees_bindings()) {
                out.push_back({instance(std::move(left))});
            } else {
                Expr value = in_.expression();
                out.push_back({Definition{Keyword::none, std::move(left), std::move(value)}});
            }
        } else if (sign == Token::assign && left.kind == Expr::Kind::call &&
                   left.operands.size() == 2 && left.operands[1].primes == 0) {
            out.push_back({initial(std::move(left), false)});
        } else if (auto made = make_equation(std::move(left), sign, in_.expression())) {
            out.push_back(std::move(*made));
        }
    }

    Initial initial(Expr call, bool guess) {
        Expr value = in_.expression();
        return {.name = std::move(call.operands[0]),
                .time = std::move(call.operands[1]),
                .value = std::move(value),
                .guess = guess};
    }

    /// Whether a call comes next whose first argument is named.
    bool sees_bindings() const {
        if (!in_.sees(Token::name) || !in_.sees(Token::open, 1) || !in_.sees(Token::name, 2)) {
            return false;
        }
        std::size_t ahead = 3;
        for (int depth = 0; depth > 0 || in_.sees(Token::open_square, ahead) ||
                            in_.sees(Token::member, ahead) || in_.sees(Token::prime, ahead);
             ++ahead) {
            depth += (in_.sees(Token::open_square, ahead) ? 1 : 0) -
                     (in_.sees(Token::close_square, ahead) ? 1 : 0);
        }
        return in_.sees(Token::assign, ahead);
    }

    Instance instance(Expr name) {
        Instance instance{std::move(name), in_.take().at};
        in_.take();
        do {
            Expr port = parse_plain_name(in_);
            if (in_.sees(Token::open)) {
                fail(port.at, fmt::format("an initial value is not a port; give it on a line of "
                                          "its own, as in {}.{}(0) = 1",
                                          instance.name.at.text(), port.at.text()));
            }
            in_.expect(Token::assign, "'=' and what the port is bound to");
            Expr value = in_.expression();
            instance.bindings.push_back({std::move(port), std::move(value)});
        } while (in_.accept(Token::comma) && !in_.sees(Token::close));
        in_.expect(Token::close, "',' or ')'");
        return instance;
    }

    ExpressionParser in_;
    ParsedFile parsed_;
};

} // namespace

ParsedFile parse_file(std::shared_ptr<const File> file) {
    ParsedFile parsed = StatementParser(*file).run();
    parsed.body.files.push_back(std::move(file));
    return parsed;
}

void fail_defined_twice(const std::string& what, Span first, Span second) {
    if (first.file == second.file && first.begin == second.begin) {
        fail(second, what + " is defined again on each pass of the loop; give it an index");
    }
    fail(second, fmt::format("{} is defined twice; the first is at {}", what, position(first)));
}

} // namespace odewire::language
