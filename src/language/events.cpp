// `when`, `every` and `at`.
#include <utility>

#include "language/statements.hpp"

namespace odewire::language {
namespace {

/// Without the colon, an action on the next line would pass for a definition.
void refuse_indented_action(const ExpressionParser& in, Span event) {
    const std::string& text = event.file->text;
    const auto column = [&](Span at) { return at.begin - text.rfind('\n', at.begin); };
    std::size_t ahead = 0;
    while (in.sees(Token::newline, ahead)) {
        ++ahead;
    }
    const Span next = in.peek(ahead).at;
    const std::size_t line = text.rfind('\n', event.begin) + 1;
    const std::size_t indent = text.find_first_not_of(" \t", line) - line + 1;
    if (in.sees(Token::name, ahead) && !in.sees_word("end", ahead) &&
        text.rfind('\n', next.begin) + 1 > line && column(next) > indent) {
        fail(next, "if this is what the event above does, put ':' before it; if not, indent it "
                   "as the event is");
    }
}

void action(ExpressionParser& in, Event& event) {
    Expr name = in.name();
    const Lexeme& sign = in.peek();
    if (in.accept(Token::assign)) {
        Expr value = in.expression();
        event.assignments.push_back({std::move(name), std::move(value)});
    } else if (in.accept(Token::plus_assign) || in.accept(Token::minus_assign)) {
        Expr change = in.expression();
        change.join = sign.token == Token::plus_assign ? Token::plus : Token::minus;
        Expr value = make_expr(Expr::Kind::arithmetic, in.since(name.at),
                               expr_list(name, std::move(change)));
        event.assignments.push_back({std::move(name), std::move(value)});
    } else if (name.at.text() == "stop") {
        event.stops = true;
    } else {
        in.fail_expecting("'=' and a new value, or 'stop'");
    }
}

} // namespace

Event parse_event(ExpressionParser& in) {
    const Span start = in.take().at;
    Event event;
    if (start.text() != "when") {
        event.kind = start.text() == "at" ? Event::Kind::at : Event::Kind::every;
    }
    if (event.kind == Event::Kind::at && in.sees(Token::assign, 1)) {
        fail(in.peek().at, "list the times alone, as in 'at 0, 8: x = 1'");
    }
    do {
        event.triggers.push_back(in.expression());
    } while (event.kind == Event::Kind::at && in.accept(Token::comma));
    if (event.kind == Event::Kind::every && in.accept_word("from")) {
        event.first = in.expression();
    }
    if (event.kind == Event::Kind::every && in.accept_word("to")) {
        event.last = in.expression();
    }
    event.title = in.since(start);
    if (in.sees_end_of_statement() && !in.sees(Token::colon, 1)) {
        refuse_indented_action(in, start);
        return event; // It is only recorded.
    }
    in.expect(Token::colon, "':' and what the event does");
    do {
        action(in, event);
    } while (in.accept(Token::comma));
    return event;
}

} // namespace odewire::language
