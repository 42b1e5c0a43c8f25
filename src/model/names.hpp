// What a name means where it is written.
#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "model/draft.hpp"

namespace odewire::model {

class Names {
public:
    explicit Names(Draft& draft) : draft_(draft) {}

    /// The value of an index, an argument, time or pi; `none` for any other name.
    Id predefined(std::string_view name, const Frame& frame);
    /// The symbol behind a name that is read: a global, or else the scope's own.
    Symbol& lookup(const language::Expr& name, std::span<const Id> indices, const Frame& frame);
    /// The symbol behind a name that a statement defines, declares or assigns.
    Symbol& target(const language::Expr& name, std::span<const Id> indices, const Frame& frame);
    /// The symbol of a full name, noting that the frame's scope mentions it.
    Symbol& mention(std::string_view full_name, Span at, const Frame& frame);

    /// The name with its indices worked out, after a prefix. It is valid until the next call.
    const std::string& spell(std::string_view prefix, const language::Expr& name,
                             std::span<const Id> indices);
    /// The whole number that a constant is, give or take rounding.
    std::ptrdiff_t whole_number(Id constant, Span at) const;

    /// Whether the scope's own statements make the name a variable or an unknown.
    bool has_rate(const Scope& scope, std::string_view name) {
        return outline(scope).rates.contains(name);
    }
    /// The same, or bind a port to it.
    bool may_be_variable(const Scope& scope, std::string_view name) {
        return has_rate(scope, name) || outline(scope).passed.contains(name);
    }
    /// Whether they declare or define it.
    bool has_own(const Scope& scope, std::string_view name) {
        return outline(scope).own.contains(name);
    }
    /// Whether the scope's text reads a port of this name, with or without indices.
    bool reads_port(const Scope& scope, std::string_view stem, bool indexed);
    /// The scope whose global of this name is seen from `scope`, or null.
    const Scope* home_of_global(const Scope& scope, std::string_view stem);

private:
    /// What a body's statements say of names, up to their indices.
    struct Outline {
        std::unordered_set<std::string_view> globals;
        std::unordered_set<std::string_view> rates;
        std::unordered_set<std::string_view> own; ///< Whatever it declares or defines.

        std::unordered_set<std::string_view> passed; ///< Whatever is the whole of a binding.

        void add(const std::vector<language::Statement>& statements);
        void add_derivatives(const language::Expr& expr);
    };

    const Outline& outline(const Scope& scope);
    bool is_time(const Scope& scope, std::string_view name);

    Draft& draft_;
    std::unordered_map<const language::Body*, Outline> outlines_;
    std::unordered_map<const language::Body*, std::set<std::pair<std::string_view, bool>>>
        stems_read_;
    std::string spelling_;
};

} // namespace odewire::model
