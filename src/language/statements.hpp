// The statements that hold no others. Each function starts after its keyword, unless it says
// otherwise.
#pragma once

#include <vector>

#include "language/expression_parser.hpp"
#include "language/syntax.hpp"

namespace odewire::language {

using Statements = std::vector<Statement>;

// In declarations.cpp.
/// A name with any indices, and no prime.
Expr parse_plain_name(ExpressionParser& in);
void parse_declarations(ExpressionParser& in, Definition::Keyword keyword, Statements& out);
void parse_histories(ExpressionParser& in, Statements& out);
void parse_unknowns(ExpressionParser& in, Statements& out);
void parse_noises(ExpressionParser& in, Statements& out);
void parse_ports(ExpressionParser& in, Statements& out);
Connection parse_connection(ExpressionParser& in);

// In headings.cpp.
void parse_time(ExpressionParser& in, Body& body, Span start);
void parse_function(ExpressionParser& in, Body& body);
void parse_table(ExpressionParser& in, Body& top, TableFile::Kind kind);

// In events.cpp.
/// Starts at its keyword.
Event parse_event(ExpressionParser& in);

// In reactions.cpp.
/// Whether the word `reaction` comes next, as a keyword.
bool sees_reaction(const ExpressionParser& in);
Reaction parse_reaction(ExpressionParser& in);
/// Fails if an arrow follows what was taken for the left side of an equation.
void refuse_bare_reaction(const ExpressionParser& in, const Expr& left);

} // namespace odewire::language
