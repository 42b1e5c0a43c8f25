// Expressions as sums of constant coefficients times atoms, which are all that is not such a sum.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "model/system.hpp"

namespace odewire::structure {

using graph::Id;

/// An expression of the inputs that no event assigns.
struct Coefficient {
    Id id = graph::none;
    double actual = 0;  ///< At the inputs' defaults,
    double generic = 0; ///< and at values that have nothing special about them.

    /// It is zero only because of the inputs' defaults.
    bool is_dormant() const { return actual == 0; }
};

/// By atom. The constant term has the atom 1.
using Row = std::map<Id, Coefficient>;

class Rows {
public:
    explicit Rows(model::System& system);

    /// Gets ready for `row_of` these.
    void survey(std::span<const Id> roots);
    Row row_of(Id root);
    Id expression_of(const Row& row);

    /// Of expressions that are linear in the symbol, at an arbitrary point with the inputs'
    /// defaults. One that cancels is 0.
    std::vector<double> arbitrary_slopes(std::span<const Id> roots, Id symbol) const;

    Coefficient product(Coefficient a, Coefficient b);
    /// -a/b.
    Coefficient negated_ratio(Coefficient a, Coefficient b);
    /// The entry goes if it cancels. Returns the change in the number of entries.
    int add(Row& row, Id atom, Coefficient term);

    /// Notes in the system that a coefficient has been taken as zero, or as not zero.
    void rely_on(Coefficient coefficient);
    /// Marks the inputs beneath those.
    void mark_inputs();

private:
    struct Survey {
        double actual = 0, generic = 0;
        bool fixed = false;
        bool linear = false;
        std::uint8_t terms = 1;
        std::uint8_t users = 0;
    };

    void evaluate(Id id);
    double apply(const graph::Node& node, double a, double b, double c) const;
    bool is_linear(const graph::Node& node) const;
    Coefficient coefficient_at(Id id) const { return {id, nodes_[id].actual, nodes_[id].generic}; }
    Coefficient number(double value) { return {graph_.constant(value), value, value}; }

    model::System& system_;
    graph::Graph& graph_;
    std::vector<Survey> inputs_;
    std::vector<Survey> nodes_;
    std::vector<Id> zeros_, divisors_;
};

/// A number from 0.5 to 1.5 that depends on nothing but `key`.
double arbitrary_number(std::size_t key);

} // namespace odewire::structure
