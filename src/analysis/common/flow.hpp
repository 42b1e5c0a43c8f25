// A model's equations with everything fixed but its state and a few chosen inputs:
// M x' = f(x, p), on the set where h(x, p) = 0.
#pragma once

#include "analysis/common/conservation.hpp"
#include "analysis/eigen/pencil.hpp"

namespace odewire::analysis {

/// Its arguments are one vector: the variables, then the free inputs. Its rows are the rates, then
/// the constraints, which are the invariants and the conservation laws.
class Flow {
public:
    struct Choices {
        /// Inputs or initial values. Defaults that are computed from them follow them.
        std::vector<std::string> free{};
        Settings given{};                   ///< What the options set, and so has no default.
        std::vector<std::string> columns{}; ///< None means the variables as written.
        bool keeps_time = false;
    };

    struct Linearisation {
        Vector values;
        std::vector<Entry> entries;
    };

    /// `at` gives the other inputs, the laws' totals and the time. Throws ModelError for a bad
    /// name.
    Flow(const VectorField& field, Point at, const std::vector<Law>& laws, const Choices& choices);

    std::size_t size() const { return names.size(); }
    std::size_t constraints() const { return rows.size() - size(); }
    /// How many variables can be chosen at will.
    std::size_t dimension() const;
    /// Whether a rate jumps as the state changes, so that its derivatives do not tell all.
    bool jumps() const;

    Vector values(Vector u, double time = 0) const;
    Vector column_values(Vector u) const;
    std::vector<Entry> column_slopes(Vector u) const; ///< Those that are not zero.
    Linearisation linearize(Vector u, double time = 0) const;

    /// For each row, its place in a square system, or `no_row`. Each constraint takes the place of
    /// a rate that follows from the others here. Variables of large `sizes` are preferred.
    std::vector<Index> places(const Linearisation& here, const Vector& sizes) const;
    Linearisation squared(const Linearisation& all, const std::vector<Index>& places) const;
    /// Of a square system. It has no modes for the constraints.
    Pencil pencil(const Linearisation& square, const std::vector<Index>& places) const;

    /// [A B; C D], padded to a square, with the free inputs as u and the columns as y. Its
    /// variables below `size()` are those that the algebraic equations and the constraints leave
    /// free.
    Block state_space(const Vector& u) const;

    static constexpr Index no_row = ~Index{0};

    graph::Graph graph; ///< Argument k is state k.
    std::vector<std::string> names;
    std::vector<bool> algebraic;
    std::vector<graph::Id> rows;
    std::vector<std::string> column_names;
    std::vector<graph::Id> columns;
    graph::Jacobian jacobian; ///< Of the rows, padded to a square.

private:
    graph::Tape row_tape_;
    graph::Tape column_tape_;
    graph::Tape jacobian_tape_;
    mutable graph::Pattern column_pattern_;
    mutable std::optional<graph::Tape> column_slope_tape_;
    mutable Vector scratch_;
};

/// The place of a name among the numbers that a run starts from. Throws ModelError if it has none.
std::size_t free_slot(const run::Compiled& compiled, const std::string& name);

} // namespace odewire::analysis
