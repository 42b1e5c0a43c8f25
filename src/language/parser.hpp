// Text to syntax trees. Each function throws ModelError, pointing at the first mistake.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "language/syntax.hpp"

namespace odewire::language {

struct ParsedFile {
    Body body;
    std::vector<Span> imports; ///< The paths, as written.
    std::size_t tokens = 0;
};

/// One file, without following its imports.
ParsedFile parse_file(std::shared_ptr<const File> file);

/// A file that holds one expression and no more.
Expr parse_expression(const File& file);
/// A file that holds one name, with any indices and primes.
Expr parse_name(const File& file);

/// A file that holds one reaction, without its keyword.
Reaction parse_reaction(const File& file);

/// `left = right` as a `Rate` or an `Equation`, or nothing if it is `x' = x'`.
std::optional<Statement> make_equation(Expr left, Token sign, Expr right);
/// Fails if a left side with no derivative in it was meant as one, as d2x/dt2 is.
void refuse_leibniz_lookalike(const Expr& left);

/// Whether a model can define this name as it stands: "k", "swing.x", "u[1,2]", "cell[3].v".
bool is_name(std::string_view text);

/// "; it needs import \"std/electrical\"" if a built-in file defines this component or connector.
std::string standard_import_for(std::string_view name);

/// Gives the bytes at a path, as `io::read_file` does.
using FileReader = std::function<std::string(const std::string& path)>;

/// A model in any encoding that `io::to_utf8` knows, with all that it imports.
Body load(std::string_view bytes, const std::string& origin, const FileReader& read);

/// Fails if two bodies use one name for different components, functions or tables.
void check_merge(const Body& body, const Body& other);
/// Adds a file's components, functions and tables to a body.
void import_into(Body& body, const Body& library);

/// Fails at the second of two definitions, naming the place of the first.
[[noreturn]] void fail_defined_twice(const std::string& what, Span first, Span second);

} // namespace odewire::language
