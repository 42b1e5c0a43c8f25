/// \file
/// Building a model in code, statement by statement.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "odewire/model.hpp"
#include "odewire/options.hpp"

namespace odewire {

namespace graph {
struct External;
}
namespace language {
struct Body;
}

/// A model with ports, built in code. Each method adds the statement shown beside it, and takes
/// names and expressions as the language spells them. Bad syntax throws ModelError at once and
/// changes nothing; other mistakes are found when a Model is made. Copies are cheap and
/// independent.
class Component {
public:
    /// A child's ports, each with a number or an expression in the parent's names.
    using Bindings = std::vector<std::pair<std::string, Value>>;

    /// An empty component.
    explicit Component(std::string name);
    /// The top level of a `.odw` file.
    static Component load(const std::string& path);
    /// Likewise from text. `origin` names it in messages and anchors relative paths.
    static Component parse(std::string_view text, const std::string& origin = "<text>");

    /// The name that it was made with.
    const std::string& name() const;
    /// A component that this one's text defines, with what `import` would bring along.
    Component component(std::string_view name) const;

    /// `x' = value`. The rate of "x'" makes `x` second order.
    Component& rate(std::string_view variable, const Value& value);
    /// `x' += value`
    Component& add_rate(std::string_view variable, const Value& value);
    /// `reaction text`, such as "S + E <-> C: kf, kr".
    Component& reaction(std::string_view text);
    /// `x(0) = value`
    Component& initial(std::string_view variable, const Value& value);
    /// `history x = value`
    Component& history(std::string_view variable, const Value& value);
    /// `name = value`
    Component& define(std::string_view name, const Value& value);
    /// `noise name`
    Component& noise(std::string_view name);

    /// `unknown name`
    Component& unknown(std::string_view name);
    /// `left = right`, which is never a definition.
    Component& equation(const Value& left, const Value& right);
    /// `x(0) ~ value`
    Component& guess(std::string_view variable, const Value& value);
    /// `port name: connector`. `statements` defines or imports the connector.
    Component& port(std::string_view name, std::string_view connector);
    /// `connect a.p, b.n, ...`
    Component& connect(const std::vector<std::string>& ports);

    /// `input name`
    Component& input(std::string_view name);
    /// `input name = value`
    Component& input(std::string_view name, const Value& value);
    /// `output name`
    Component& output(std::string_view name);
    /// `output name = value`
    Component& output(std::string_view name, const Value& value);
    /// `variable name`
    Component& variable(std::string_view name);
    /// `name = Child(port = value, ...)`. Later changes to `child` are not seen.
    Component& instance(std::string_view name, const Component& child,
                        const Bindings& bindings = {});

    /// `global name = value`
    Component& global(std::string_view name, const Value& value);
    /// `function name(arguments) = value`
    Component& function(std::string_view name, const std::vector<std::string>& arguments,
                        const Value& value);
    /// A function that runs as it is, with derivatives by differences. Its value must depend on its
    /// arguments alone, and threads may call it at once.
    Component& function(std::string_view name, std::size_t arguments,
                        std::function<double(std::span<const double>)> callable);
    /// `table name = "path"`. Without a path, the settings must give the table.
    Component& table(std::string_view name, const std::string& path = "",
                     Interpolation interpolation = Interpolation::linear);
    /// `array name = "path"`. Likewise.
    Component& array(std::string_view name, const std::string& path = "");
    /// The names of the tables so far, without the arrays.
    std::vector<std::string> tables() const;

    /// `time from to to`
    Component& span(const Value& from, const Value& to);
    /// `time name`, which renames t.
    Component& time(std::string_view name);
    /// One event, such as "when h < 0: v = -0.9*v".
    Component& event(std::string_view text);
    /// Any lines of the language, such as "m*x'' = -k*x" or a loop.
    Component& statements(std::string_view text);
    /// The same for a file's text, which `origin` names. `read` gives the files that it imports.
    Component& statements(std::string_view text, const std::string& origin, const FileReader& read);

    /// \cond
    // For the library's own use. The external has one result, and gives the function its name.
    Component& function(graph::External external);
    std::shared_ptr<const language::Body> syntax() const { return body_; }
    /// \endcond

private:
    class Edit;

    std::shared_ptr<language::Body> body_; ///< Shared until one of its holders changes.
    std::size_t depth_ = 0;
};

} // namespace odewire
