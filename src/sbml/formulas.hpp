// libSBML's syntax trees to expressions, with names resolved and functions inlined.
#pragma once

#include <span>
#include <string>
#include <unordered_map>

#include <sbml/Model.h>

#include "sbml/libsbml.hpp"
#include "sbml/network.hpp"

namespace odewire::sbml {

class Formulas {
public:
    /// Reads in terms of the network's quantities, which must be declared before they are used.
    Formulas(const Model& model, Network& network);

    /// The `<math>` of an element; `none` if it or its math is absent. Within a kinetic law,
    /// `reaction` tells whose local parameters are seen. Throws ModelError.
    template <class Element> Id read(const Element* element, const std::string& reaction = {}) {
        if (element == nullptr || element->getMath() == nullptr) {
            return none;
        }
        return translate(*element->getMath(), {network_.graph, element->getLine(), reaction, {}});
    }

    /// The quantity with this id. Throws ModelError, with the nearest known one.
    std::size_t quantity(const std::string& id, std::size_t line) const;

private:
    struct Scope {
        graph::Graph& graph;
        std::size_t line;
        std::string reaction;
        std::unordered_map<std::string, std::size_t> arguments;
    };

    /// Translated at its first call, into a graph of its own that each call copies.
    struct Function {
        const FunctionDefinition* definition;
        bool started = false;
        graph::Graph graph{};
        Id body = none;
    };

    Id translate(const ASTNode& root, const Scope& scope);
    Id combine(const ASTNode& node, std::span<const Id> operands, const Scope& scope);
    Id resolve(const std::string& name, const Scope& scope) const;
    Id past_value(Id time, Id value, const Scope& scope);
    Id rate_of_value(Id value, const Scope& scope) const;
    Id call(const std::string& name, std::span<const Id> arguments, const Scope& scope);
    const Function& function(const std::string& name, const Scope& caller);

    Network& network_;
    std::unordered_map<std::string, Function> functions_;
    std::size_t call_depth_ = 0;
    std::size_t inlined_ = 0;
};

} // namespace odewire::sbml
