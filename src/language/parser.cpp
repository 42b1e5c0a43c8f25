#include "language/parser.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "language/expression_parser.hpp"
#include "text/suggest.hpp"

namespace odewire::language {
namespace {

using Keyword = Definition::Keyword;
using Statements = std::vector<Statement>;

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
class StatementParser {
public:
    explicit StatementParser(const File& file) : file_(file), in_(file) {}

    ParsedFile run() {
        parsed_.body.name = file_.name;
        parsed_.body.at = {&file_};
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
        } else if (!sees_keyword() || !keyword_statement(block)) {
            equation(block.statements);
        }
    }

    bool keyword_statement(const Block& block) {
        const Span start = in_.peek().at;
        if (in_.accept_word("input")) {
            declarations(Keyword::input, block.statements);
        } else if (in_.accept_word("output")) {
            declarations(Keyword::output, block.statements);
        } else if (in_.accept_word("variable")) {
            declarations(Keyword::variable, block.statements);
        } else if (in_.accept_word("global")) {
            if (&block.body != &parsed_.body) {
                fail(start, "a global belongs at the top level, outside any component");
            }
            declarations(Keyword::global, block.statements);
        } else if (accept_before_name("history")) {
            histories(block.statements);
        } else if (accept_before_name("unknown")) {
            unknowns(block.statements);
        } else if (accept_before_name("port")) {
            ports(block.statements);
        } else if (accept_before_name("connect")) {
            block.statements.push_back({connection()});
        } else if (in_.sees_word("when") || in_.sees_word("every") || in_.sees_word("at")) {
            block.statements.push_back({event()});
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
            keywords.insert(keywords.end(), {"unknown", "port", "connect", "connector"});
        }
        if (const std::string hint = text::did_you_mean(word.text(), keywords); !hint.empty()) {
            fail(word, fmt::format("no statement starts with {}{}", quote(word.text()), hint));
        }
    }

    /// What holds for a whole body, wherever it stands.
    bool heading(Body& body) {
        const Span start = in_.peek().at;
        if (in_.accept_word("time")) {
            time(body, start);
        } else if (in_.accept_word("function")) {
            function(body);
        } else if (in_.accept_word("component")) {
            component(body, start);
        } else if (accept_before_name("connector")) {
            connector(body, start);
        } else if (in_.accept_word("table")) {
            table(TableFile::Kind::linear);
        } else if (in_.sees(Token::name, 1) && in_.accept_word("array")) {
            table(TableFile::Kind::array);
        } else if (in_.accept_word("import")) {
            parsed_.imports.push_back(in_.expect(Token::string, "a path in double quotes").at);
        } else {
            return false;
        }
        return true;
    }

    void declarations(Keyword keyword, Statements& out) {
        do {
            Definition item{keyword, plain_name()};
            if (keyword != Keyword::variable && in_.accept(Token::assign)) {
                item.value = in_.expression();
            } else if (in_.sees(Token::assign)) {
                fail(in_.peek().at,
                     fmt::format("a variable starts from an initial value, as in {}(0) = 1",
                                 item.name.at.text()));
            }
            out.push_back({std::move(item)});
        } while (in_.accept(Token::comma));
    }

    void histories(Statements& out) {
        do {
            Expr name = in_.name();
            in_.expect(Token::assign,
                       "'=' and its value before the start, as in history x = 1 + t");
            Expr value = in_.expression();
            out.push_back({Initial{
                .name = std::move(name), .time = {}, .value = std::move(value), .history = true}});
        } while (in_.accept(Token::comma));
    }

    /// `unknown p = 1` is `unknown p` and `p(0) ~ 1`.
    void unknowns(Statements& out) {
        do {
            Definition item{Keyword::unknown, plain_name()};
            if (in_.accept(Token::assign) || in_.accept(Token::tilde)) {
                item.value = in_.expression();
                out.push_back({Initial{.name = item.name,
                                       .time = {.at = item.name.at},
                                       .value = *item.value,
                                       .guess = true}});
            }
            out.push_back({std::move(item)});
        } while (in_.accept(Token::comma));
    }

    std::vector<Expr> plain_names() {
        std::vector<Expr> names;
        do {
            names.push_back(plain_name());
        } while (in_.accept(Token::comma));
        return names;
    }

    void ports(Statements& out) {
        std::vector<Expr> names = plain_names();
        in_.expect(Token::colon, "':' and a connector, as in 'port p, n: Pin'");
        const Span kind = in_.expect(Token::name, "a connector's name").at;
        for (Expr& name : names) {
            out.push_back({Port{std::move(name), kind}});
        }
    }

    Connection connection() {
        Connection joined{plain_names()};
        if (joined.ports.size() < 2) {
            in_.fail_expecting("',' and another port, as in 'connect a.p, b.n'");
        }
        return joined;
    }

    Expr plain_name() {
        Expr name = in_.name();
        if (name.primes > 0) {
            fail(name.at, "expected a name with no prime; a variable's derivatives go with it");
        }
        return name;
    }

    void time(Body& body, Span start) {
        if (body.time) {
            fail_defined_twice("the span", body.time->at, start);
        }
        Time time{start};
        in_.accept(Token::newline);
        if (in_.sees(Token::name) && (in_.sees_word("from", 1) || in_.sees_end_of_statement(1)) &&
            !in_.sees_word("from")) {
            time.name = in_.take().at.text();
        }
        const bool open_ended = in_.accept_word("from");
        if (open_ended || time.name.empty()) {
            time.from = in_.expression();
            if (in_.accept_word("to")) {
                time.to = in_.expression();
            } else if (!open_ended) {
                in_.fail_expecting("'to', as in 'time 0 to 10'");
            }
        }
        body.time = std::move(time);
    }

    void function(Body& body) {
        Function function{in_.expect(Token::name, "the function's name").at};
        in_.expect(Token::open, "'(' and the function's arguments");
        std::set<std::string_view> seen;
        while (!in_.accept(Token::close)) {
            if (!seen.empty()) {
                in_.expect(Token::comma, "',' or ')'");
            }
            const Span parameter = in_.expect(Token::name, "an argument's name").at;
            if (!seen.insert(parameter.text()).second) {
                fail(parameter, "two arguments are called " + quote(parameter.text()));
            }
            function.parameters.push_back(parameter);
        }
        in_.expect(Token::assign, "'=' and the function's value");
        function.value = in_.expression();
        const Span at = function.at;
        if (const auto [old, added] = body.functions.emplace(at.text(), std::move(function));
            !added) {
            fail_defined_twice("the function " + quote(at.text()), old->second.at, at);
        }
    }

    void table(TableFile::Kind kind) {
        TableFile table{in_.expect(Token::name, "the table's name").at, {}, kind};
        if (in_.accept(Token::assign)) {
            if (kind == TableFile::Kind::array && in_.sees(Token::open_square)) {
                fail(table.at, fmt::format("'array' reads a file; write a list without it, as in "
                                           "{} = [1, 2, 3]",
                                           table.at.text()));
            }
            table.path = path_beside(
                file_.name, in_.expect(Token::string, "a path in double quotes").at.text());
        }
        if (kind != TableFile::Kind::array && in_.sees(Token::name)) {
            if (!in_.sees_word("steps") && !in_.sees_word("smooth")) {
                in_.fail_expecting("'steps', 'smooth' or the end of the line");
            }
            table.kind =
                in_.take().at.text() == "steps" ? TableFile::Kind::steps : TableFile::Kind::smooth;
        }
        if (const auto [old, added] = parsed_.body.tables.emplace(table.at.text(), table); !added) {
            fail_defined_twice("the table " + quote(table.at.text()), old->second.at, table.at);
        }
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

    /// Without the colon, an action on the next line would pass for a definition.
    void refuse_indented_action(Span event) const {
        const auto column = [&](Span at) { return at.begin - file_.text.rfind('\n', at.begin); };
        std::size_t ahead = 0;
        while (in_.sees(Token::newline, ahead)) {
            ++ahead;
        }
        const Span next = in_.peek(ahead).at;
        const std::size_t line = file_.text.rfind('\n', event.begin) + 1;
        const std::size_t indent = file_.text.find_first_not_of(" \t", line) - line + 1;
        if (in_.sees(Token::name, ahead) && !in_.sees_word("end", ahead) &&
            file_.text.rfind('\n', next.begin) + 1 > line && column(next) > indent) {
            fail(next, "if this is what the event above does, put ':' before it; if not, indent it "
                       "as the event is");
        }
    }

    Event event() {
        const Span start = in_.take().at;
        Event event;
        if (start.text() != "when") {
            event.kind = start.text() == "at" ? Event::Kind::at : Event::Kind::every;
        }
        if (event.kind == Event::Kind::at && in_.sees(Token::assign, 1)) {
            fail(in_.peek().at, "list the times alone, as in 'at 0, 8: x = 1'");
        }
        do {
            event.triggers.push_back(in_.expression());
        } while (event.kind == Event::Kind::at && in_.accept(Token::comma));
        if (event.kind == Event::Kind::every && in_.accept_word("from")) {
            event.first = in_.expression();
        }
        if (event.kind == Event::Kind::every && in_.accept_word("to")) {
            event.last = in_.expression();
        }
        event.title = in_.since(start);
        if (in_.sees_end_of_statement() && !in_.sees(Token::colon, 1)) {
            refuse_indented_action(start);
            return event; // It is only recorded.
        }
        in_.expect(Token::colon, "':' and what the event does");
        do {
            action(event);
        } while (in_.accept(Token::comma));
        return event;
    }

    void action(Event& event) {
        Expr name = in_.name();
        const Lexeme& sign = in_.peek();
        if (in_.accept(Token::assign)) {
            Expr value = in_.expression();
            event.assignments.push_back({std::move(name), std::move(value)});
        } else if (in_.accept(Token::plus_assign) || in_.accept(Token::minus_assign)) {
            Expr change = in_.expression();
            change.join = sign.token == Token::plus_assign ? Token::plus : Token::minus;
            Expr value = make_expr(Expr::Kind::arithmetic, in_.since(name.at),
                                   expr_list(name, std::move(change)));
            event.assignments.push_back({std::move(name), std::move(value)});
        } else if (name.at.text() == "stop") {
            event.stops = true;
        } else {
            in_.fail_expecting("'=' and a new value, or 'stop'");
        }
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
            Expr port = plain_name();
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

    const File& file_;
    ExpressionParser in_;
    ParsedFile parsed_;
};

} // namespace

ParsedFile parse_file(std::shared_ptr<const File> file) {
    ParsedFile parsed = StatementParser(*file).run();
    parsed.body.files.push_back(std::move(file));
    return parsed;
}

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

void fail_defined_twice(const std::string& what, Span first, Span second) {
    if (first.file == second.file && first.begin == second.begin) {
        fail(second, what + " is defined again on each pass of the loop; give it an index");
    }
    fail(second, fmt::format("{} is defined twice; the first is at {}", what, position(first)));
}

} // namespace odewire::language
