// Expressions, from syntax to graph nodes over the draft's placeholders.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include "model/agenda.hpp"
#include "model/arrays.hpp"
#include "model/draft.hpp"
#include "model/names.hpp"
#include "model/tables.hpp"

namespace odewire::model {

class Lowering {
public:
    using Expr = language::Expr;

    Lowering(Draft& draft, Agenda& agenda, Names& names, Tables& tables, Arrays& arrays)
        : draft_(draft), graph_(draft.graph), agenda_(agenda), names_(names), tables_(tables),
          arrays_(arrays) {}

    Id lower(const Expr& expr, const Frame& frame);
    /// The indices of a name, in the order written.
    std::vector<Id> indices(const Expr& name, const Frame& frame);
    /// Whether a call of this name would be of a function or a table.
    bool is_function(const Expr& callee, const Frame& frame) const;
    /// Grows whenever an expression names anything but pi, an index or an argument.
    std::size_t names_read() const { return names_read_; }

    /// Calls `visit` with a frame for each value of an index between two constants.
    template <class Visit>
    void for_each(const Expr& index, std::span<const Id> ends, const Frame& frame, Visit visit) {
        const std::ptrdiff_t first = names_.whole_number(ends[0], index.at);
        const std::ptrdiff_t last = names_.whole_number(ends[1], index.at);
        // Paying first refuses an endless loop at once.
        draft_.spend(last < first ? 1 : 4 * (last - first + 1), index.at);
        const std::size_t spent_before = draft_.steps_spent;
        for (std::ptrdiff_t i = first; i <= last; ++i) {
            visit(frame.with(index.stem(), graph_.constant(static_cast<double>(i))));
            refuse_hopeless_loop(draft_.steps_spent - spent_before, i - first + 1, last - first + 1,
                                 index.at);
        }
    }

private:
    void refuse_hopeless_loop(std::size_t spent, std::size_t done, std::size_t passes, Span at);
    Id by_kind(const Expr& expr, const Frame& frame);
    Id name(const Expr& expr, const Frame& frame);
    Id arithmetic(const Expr& expr, const Frame& frame);
    Id comparison(const Expr& expr, const Frame& frame);
    Id branches(const Expr& expr, std::size_t first, Id condition, const Frame& frame);
    Id sum(const Expr& expr, const Frame& frame);
    Id add_terms(const Expr& sum, std::span<const Id> ends, const Frame& frame);

    // In calls.cpp.
    Id call(const Expr& expr, const Frame& frame);
    Id built_in(graph::Op op, const Expr& expr, const Frame& frame);
    Id user_function(const language::Function& function, const Scope& home, const Expr& expr,
                     const Frame& frame);
    Id size(const Expr& expr, const Frame& frame);
    Id initial_value(const Expr& expr, const Frame& frame);
    std::vector<Id> arguments(const Expr& call, std::size_t count, const Frame& frame);

    /// The totals that one written sum has had.
    struct Totals {
        /// All that a total depends on: parts of the frame, then the ends and the locals it reads.
        using Key = std::tuple<const Scope*, const Symbol*, bool, bool, std::vector<Id>>;
        struct Total {
            Id value;
            bool reads_names;
        };

        std::set<std::string_view> stems; ///< Of the names in its term.
        std::map<Key, Total> known;
    };

    Draft& draft_;
    graph::Graph& graph_;
    Agenda& agenda_;
    Names& names_;
    Tables& tables_;
    Arrays& arrays_;
    std::map<const graph::External*, Id> externals_;
    std::map<const Expr*, Totals> sums_;
    std::size_t names_read_ = 0;
    std::size_t depth_ = 0;
};

/// The component that a scope knows by this name, and the scope that defines it; or nulls.
std::pair<const language::Body*, const Scope*> find_component(const Scope& scope,
                                                              std::string_view name);

/// Fails at a call of something that is no function, table or variable.
[[noreturn]] void fail_unknown_function(Span name, const Scope& scope, bool has_value);

} // namespace odewire::model
