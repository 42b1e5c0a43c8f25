#include "odewire/component.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include <fmt/format.h>

#include "io/read_file.hpp"
#include "language/limits.hpp"
#include "language/parser.hpp"
#include "text/number.hpp"
#include "text/suggest.hpp"

namespace odewire {

using language::Body;
using language::Expr;
using language::quote;
using Keyword = language::Definition::Keyword;

/// One change. Its pieces are parsed first, so that a mistake leaves the component as it was.
class Component::Edit {
public:
    Edit(Component& component, std::string_view subject)
        : component_(component), origin_(fmt::format("<{}: {}>", component.name(), subject)) {}

    /// A variable, or one of its derivatives.
    Expr variable(std::string_view text) { return language::parse_name(file(std::string(text))); }

    Expr name(std::string_view text) {
        Expr parsed = variable(text);
        if (parsed.primes > 0) {
            language::fail(parsed.at, "expected a name with no prime");
        }
        return parsed;
    }

    language::Span word(std::string_view text) {
        const Expr parsed = name(text);
        if (!parsed.operands.empty()) {
            language::fail(parsed.at, "expected a name with no index");
        }
        return parsed.at;
    }

    Expr value(const Value& given) {
        if (const auto* number = std::get_if<double>(&given.content)) {
            return {.at = {&file(text::shortest(*number))}, .number = *number};
        }
        if (const auto* expression = std::get_if<std::string>(&given.content)) {
            return language::parse_expression(file(*expression));
        }
        throw ModelError(origin_ + ": expected a number or an expression; declare data with "
                                   "table(name) or array(name), and give it in the settings");
    }

    Body lines(std::string_view text) const { return language::load(text, origin_, io::read_file); }

    /// The component's own body, which now keeps the pieces alive.
    Body& body() {
        std::shared_ptr<Body>& body = component_.body_;
        if (body.use_count() > 1) {
            body = std::make_shared<Body>(*body);
        }
        std::move(files_.begin(), files_.end(), std::back_inserter(body->files));
        files_.clear();
        return *body;
    }

    Component& add(language::Statement statement) {
        body().statements.push_back(std::move(statement));
        return component_;
    }

    Component& define(Keyword keyword, std::string_view text, const Value* given = nullptr) {
        language::Definition made{keyword, name(text)};
        if (given != nullptr) {
            made.value = value(*given);
        }
        return add({std::move(made)});
    }

    Component& rate(std::string_view text, language::Token sign, const Value& given) {
        Expr left = variable(text);
        ++left.primes;
        return equation(std::move(left), sign, value(given));
    }

    Component& equation(Expr left, language::Token sign, Expr right) {
        auto made = language::make_equation(std::move(left), sign, std::move(right));
        return made ? add(std::move(*made)) : component_;
    }

    Component& function(language::Function function) {
        const language::Span at = function.at;
        if (const auto [old, added] = body().functions.emplace(at.text(), std::move(function));
            !added) {
            language::fail_defined_twice("the function " + quote(at.text()), old->second.at, at);
        }
        return component_;
    }

    Component& data(std::string_view name, const std::string& path,
                    language::TableFile::Kind kind) {
        const language::Span at = word(name);
        Body declared;
        declared.tables.emplace(at.text(), language::TableFile{at, path, kind});
        return merge(std::move(declared));
    }

    language::Time& time(language::Span at) {
        std::optional<language::Time>& time = body().time;
        return time ? *time : time.emplace(language::Time{at});
    }

    /// Adds all that another body holds.
    Component& merge(Body other) {
        Body& own = body();
        language::check_merge(own, other);
        if (own.time && other.time) {
            language::fail_defined_twice("the span", own.time->at, other.time->at);
        }
        if (other.time) {
            own.time = std::move(other.time);
        }
        own.components.merge(other.components);
        own.functions.merge(other.functions);
        own.tables.merge(other.tables);
        std::move(other.files.begin(), other.files.end(), std::back_inserter(own.files));
        std::move(other.statements.begin(), other.statements.end(),
                  std::back_inserter(own.statements));
        return component_;
    }

    const language::File& file(std::string text) {
        files_.push_back(
            std::make_shared<const language::File>(language::File{origin_, std::move(text)}));
        return *files_.back();
    }

private:
    Component& component_;
    std::string origin_;
    std::vector<std::shared_ptr<const language::File>> files_;
};

Component::Component(std::string name) : body_(std::make_shared<Body>()) {
    body_->files.push_back(
        std::make_shared<const language::File>(language::File{fmt::format("<{}>", name), name}));
    body_->at = {body_->files.front().get(), 0, static_cast<std::uint32_t>(name.size())};
    body_->name = std::move(name);
}

Component Component::load(const std::string& path) {
    return parse(io::read_file(path), path);
}

Component Component::parse(std::string_view text, const std::string& origin) {
    Component parsed(origin);
    *parsed.body_ = language::load(text, origin, io::read_file);
    return parsed;
}

const std::string& Component::name() const {
    return body_->name;
}

Component Component::component(std::string_view name) const {
    const auto found = body_->components.find(name);
    if (found == body_->components.end()) {
        std::vector<std::string> known;
        for (const auto& entry : body_->components) {
            known.push_back(entry.first);
        }
        throw ModelError(fmt::format("{} has no component called {}{}", body_->name, quote(name),
                                     text::did_you_mean(name, known)));
    }
    Body library;
    language::import_into(library, *body_);
    Component part(found->first);
    Body& body = *part.body_ = *found->second;
    body.components.merge(library.components);
    body.functions.merge(library.functions);
    body.tables = std::move(library.tables);
    body.files = std::move(library.files);
    return part;
}

Component& Component::rate(std::string_view variable, const Value& value) {
    return Edit(*this, fmt::format("rate of {}", variable))
        .rate(variable, language::Token::assign, value);
}

Component& Component::add_rate(std::string_view variable, const Value& value) {
    return Edit(*this, fmt::format("term for {}", variable))
        .rate(variable, language::Token::plus_assign, value);
}

Component& Component::reaction(std::string_view text) {
    Edit edit(*this, "reaction");
    return edit.add({language::parse_reaction(edit.file(std::string(text)))});
}

Component& Component::initial(std::string_view variable, const Value& value) {
    Edit edit(*this, fmt::format("{}(0)", variable));
    language::Initial made{edit.variable(variable), edit.value(0), edit.value(value)};
    return edit.add({std::move(made)});
}

Component& Component::history(std::string_view variable, const Value& value) {
    Edit edit(*this, fmt::format("history of {}", variable));
    language::Initial made{edit.variable(variable), edit.value(0), edit.value(value)};
    made.history = true;
    return edit.add({std::move(made)});
}

Component& Component::define(std::string_view name, const Value& value) {
    return Edit(*this, name).define(Keyword::none, name, &value);
}

Component& Component::unknown(std::string_view name) {
    return Edit(*this, name).define(Keyword::unknown, name);
}

Component& Component::noise(std::string_view name) {
    return Edit(*this, name).define(Keyword::noise, name);
}

Component& Component::equation(const Value& left, const Value& right) {
    Edit edit(*this, "equation");
    Expr first = edit.value(left);
    return edit.equation(std::move(first), language::Token::assign, edit.value(right));
}

Component& Component::guess(std::string_view variable, const Value& value) {
    Edit edit(*this, fmt::format("{}(0)", variable));
    language::Initial made{edit.variable(variable), edit.value(0), edit.value(value)};
    made.guess = true;
    return edit.add({std::move(made)});
}

Component& Component::port(std::string_view name, std::string_view connector) {
    Edit edit(*this, fmt::format("port {}", name));
    language::Port made{edit.name(name), edit.word(connector)};
    return edit.add({std::move(made)});
}

Component& Component::connect(const std::vector<std::string>& ports) {
    if (ports.size() < 2) {
        throw ModelError("a connection needs two ports or more");
    }
    Edit edit(*this, "connection of " + ports[0]);
    language::Connection made;
    for (const std::string& port : ports) {
        made.ports.push_back(edit.name(port));
    }
    return edit.add({std::move(made)});
}

Component& Component::input(std::string_view name) {
    return Edit(*this, name).define(Keyword::input, name);
}

Component& Component::input(std::string_view name, const Value& value) {
    return Edit(*this, name).define(Keyword::input, name, &value);
}

Component& Component::output(std::string_view name) {
    return Edit(*this, name).define(Keyword::output, name);
}

Component& Component::output(std::string_view name, const Value& value) {
    return Edit(*this, name).define(Keyword::output, name, &value);
}

Component& Component::variable(std::string_view name) {
    return Edit(*this, name).define(Keyword::variable, name);
}

Component& Component::global(std::string_view name, const Value& value) {
    return Edit(*this, name).define(Keyword::global, name, &value);
}

Component& Component::instance(std::string_view name, const Component& child,
                               const Bindings& bindings) {
    Edit edit(*this, fmt::format("instance {}", name));
    language::Instance made{edit.name(name), child.body_->at, {}, child.body_};
    if (child.depth_ >= language::limits::component_depth) {
        language::fail(made.name.at,
                       fmt::format("components are nested beyond the limit of {} levels",
                                   language::limits::component_depth));
    }
    for (const auto& [port, value] : bindings) {
        made.bindings.push_back({edit.name(port), edit.value(value)});
    }
    // Tables are seen everywhere, so they move up to the top level.
    Body tables;
    tables.tables = made.body->tables;
    edit.merge(std::move(tables));
    depth_ = std::max(depth_, child.depth_ + 1);
    return edit.add({std::move(made)});
}

Component& Component::function(std::string_view name, const std::vector<std::string>& arguments,
                               const Value& value) {
    Edit edit(*this, fmt::format("function {}", name));
    language::Function made{edit.word(name), {}, edit.value(value)};
    std::set<std::string_view> seen;
    for (const std::string& argument : arguments) {
        made.parameters.push_back(edit.word(argument));
        if (!seen.insert(made.parameters.back().text()).second) {
            language::fail(made.parameters.back(), "two arguments are called " + quote(argument));
        }
    }
    return edit.function(std::move(made));
}

Component& Component::function(std::string_view name, std::size_t arguments,
                               std::function<double(std::span<const double>)> callable) {
    if (!callable) {
        throw ModelError(fmt::format("the callable for the function {} is empty", quote(name)));
    }
    return function(graph::External{
        std::string(name), arguments, 1,
        [callable = std::move(callable)](std::span<const double> in, std::span<double> out) {
            out[0] = callable(in);
        }});
}

Component& Component::function(graph::External external) {
    Edit edit(*this, "function " + external.name);
    const language::Span at = edit.word(external.name);
    return edit.function(
        {.at = at, .external = std::make_shared<const graph::External>(std::move(external))});
}

Component& Component::table(std::string_view name, const std::string& path,
                            Interpolation interpolation) {
    return Edit(*this, fmt::format("table {}", name))
        .data(name, path, static_cast<language::TableFile::Kind>(interpolation));
}

Component& Component::array(std::string_view name, const std::string& path) {
    return Edit(*this, fmt::format("array {}", name))
        .data(name, path, language::TableFile::Kind::array);
}

std::vector<std::string> Component::tables() const {
    std::vector<std::string> names;
    for (const auto& [name, declared] : body_->tables) {
        if (declared.kind != language::TableFile::Kind::array) {
            names.push_back(name);
        }
    }
    return names;
}

Component& Component::span(const Value& from, const Value& to) {
    Edit edit(*this, "span");
    Expr first = edit.value(from);
    Expr last = edit.value(to);
    language::Time& time = edit.time(first.at);
    time.from = std::move(first);
    time.to = std::move(last);
    return *this;
}

Component& Component::time(std::string_view name) {
    Edit edit(*this, "time");
    const language::Span at = edit.word(name);
    edit.time(at).name = at.text();
    return *this;
}

Component& Component::event(std::string_view text) {
    Edit edit(*this, "event");
    Body parsed = edit.lines(text);
    if (parsed.statements.size() != 1 ||
        !std::holds_alternative<language::Event>(parsed.statements[0].content)) {
        language::fail(parsed.at, "expected one event, which starts with 'when', 'every' or 'at'");
    }
    return edit.merge(std::move(parsed));
}

Component& Component::statements(std::string_view text) {
    Edit edit(*this, "statements");
    return edit.merge(edit.lines(text));
}

Component& Component::statements(std::string_view text, const std::string& origin,
                                 const FileReader& read) {
    return Edit(*this, "statements").merge(language::load(text, origin, read));
}

} // namespace odewire
