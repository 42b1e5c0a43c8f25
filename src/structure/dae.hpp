// An implicit system while it is being reduced.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "model/system.hpp"

namespace odewire::structure {

using graph::Id;
using graph::none;

/// A variable, or a derivative of one. Quantity q is `graph.state(q)`, and the written variables
/// come first. Until it is solved it is a state if it has a derivative, and else a highest one:
/// there is a residual for each of those.
struct Quantity {
    /// Of two that one equation ties, the later of these stays.
    enum class Standing : std::uint8_t {
        tracker,
        port,
        unknown,
        guessed,
        given,
        variable,
        combined
    };

    std::string name;
    Standing standing = Standing::variable;
    bool pinned = false; ///< It has a past, so it must stay a variable.
    Id integral = none;
    Id derivative = none;
    Id value = none;  ///< Once it is solved,
    Id origin = none; ///< and the written equation that it came from.
};

/// An expression that must be zero.
struct Residual {
    Id value;
    Id origin;
};

/// The general equations, then one for each rate that a variable has.
std::vector<model::Equation> all_equations(const model::System& written, graph::Graph& graph);

/// Finds the nodes beneath a few roots, in a time that does not grow with the graph.
class Walker {
public:
    /// Those that hold a state or a slope, operands first.
    std::vector<Id> beneath(const graph::Graph& graph, std::span<const Id> roots);

private:
    std::vector<bool> seen_;
};

/// For each expression, the states and slopes in it whose numbers are `wanted`.
graph::Pattern incidence(const graph::Graph& graph, Walker& walker, std::span<const Id> expressions,
                         const std::function<bool(Id)>& wanted);

struct Dae {
    explicit Dae(std::shared_ptr<const model::System> as_written);

    bool is_state(Id q) const {
        return quantities[q].value == none && quantities[q].derivative != none;
    }
    bool is_highest(Id q) const {
        return quantities[q].value == none && quantities[q].derivative == none;
    }
    /// The quantity that a node is, or `none`.
    Id quantity_at(Id node) const;
    Id value_of(Id q) { return quantities[q].value != none ? quantities[q].value : graph.state(q); }
    /// Made if there is none yet.
    Id derivative_of(Id q);
    std::vector<Id> residual_values() const;
    /// For each quantity, whether the expressions hold it.
    std::vector<bool> held_by(std::span<const Id> expressions) const;

    /// The rates of change of some expressions. The highest quantities in them become states.
    std::vector<Id> differentiate(std::span<const Id> expressions);
    /// Leaves no solved quantity in the residuals, the invariants or the values of others.
    void substitute();

    std::shared_ptr<const model::System> written;
    model::System system; ///< Its expressions are in the quantities. It has no equations.
    graph::Graph& graph;
    std::vector<Quantity> quantities;
    std::vector<Residual> residuals;
    std::vector<Residual> invariants;
    std::vector<Id> slopes; ///< For each written variable, the quantity that is its derivative.
    std::vector<Id> read_at_start; ///< The variables whose derivative an initial value reads.
    Walker walker;
};

/// Leaves a residual that can be solved for each highest quantity.
void reduce_index(Dae& dae);
/// Solves what can be solved by a formula. Returns the residual of each quantity that is left.
std::vector<Residual> solve_blocks(Dae& dae);

} // namespace odewire::structure
