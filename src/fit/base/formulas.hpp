// Expressions that are evaluated seldom, together with their partial derivatives.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "graph/tape.hpp"

namespace odewire::fit {

// Formulas read a row of a run's columns, the parameters, and a measurement's own numbers.
constexpr graph::Bank column_bank = graph::Bank::state;
constexpr graph::Bank parameter_bank = graph::Bank::work;
constexpr graph::Bank number_bank = graph::Bank::result;

class Formulas {
public:
    struct Symbol {
        graph::Bank bank;
        std::uint32_t index;

        bool operator==(const Symbol&) const = default;
    };
    struct Partial {
        std::uint32_t root;
        Symbol by;
    };

    Formulas() = default;
    Formulas(const graph::Graph& graph, std::span<const graph::Id> roots);

    const std::vector<Symbol>& arguments() const { return arguments_; }
    /// Those by columns and parameters that are not zero by structure.
    const std::vector<Partial>& partials() const { return partials_; }

    /// Room for one evaluation, and its results.
    struct Values {
        std::vector<double> roots;
        std::vector<double> partials;
        std::vector<double> arguments;
        std::vector<double> nodes;
    };
    void evaluate(const graph::Memory& memory, bool with_partials, Values& values) const;

private:
    bool is_flat(const Partial& partial, Values& values) const;

    std::vector<Symbol> arguments_;
    std::vector<Partial> partials_;
    graph::Tape plain_;
    graph::Tape differentiated_; // The roots, then the partials.
};

/// The parts of some formulas that are the model's alone, which a run gives as its columns.
class ColumnList {
public:
    const std::vector<graph::Id>& values() const { return values_; }
    /// The roots as formulas of columns, parameters and numbers. It adds the columns that it needs.
    Formulas formulas(graph::Graph& graph, std::span<const graph::Id> roots);

private:
    std::vector<graph::Id> values_;
    std::unordered_map<graph::Id, std::size_t> positions_;
};

} // namespace odewire::fit
