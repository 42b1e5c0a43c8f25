#include "model/diagram.hpp"

#include <unordered_map>

#include "model/passes.hpp"

namespace odewire::model {

Diagram diagram_of(Draft& draft) {
    Diagram diagram;
    std::unordered_map<const Scope*, std::size_t> numbers{{nullptr, 0}};
    for (const Scope& scope : draft.scopes) {
        numbers.emplace(&scope, diagram.parts.size());
        diagram.parts.push_back(
            {std::string(scope.name()), scope.body->name, numbers[scope.parent]});
    }
    const auto end_at = [&](const Scope* scope, const std::string& name) {
        return Diagram::End{numbers[scope], name.substr(scope->prefix.size())};
    };
    std::unordered_map<std::string_view, const Scope*> homes;
    for (const DraftPort& port : draft.ports) {
        homes.emplace(port.name, port.scope);
    }
    for (const DraftConnection& connection : draft.connections) {
        std::vector<Diagram::End>& ends = diagram.connections.emplace_back();
        for (const std::string& port : connection.ports) {
            ends.push_back(end_at(homes[port], port));
        }
    }
    graph::Definitions pending = pending_definitions(draft);
    for (const Symbol& port : draft.symbols) {
        if (port.kind != Symbol::Kind::bound || port.owner == port.definer ||
            draft.graph.is_constant(port.value)) {
            continue;
        }
        for (const Id id : draft.graph.reachable(std::array{pending.expand(port.value)})) {
            const Symbol* source = draft.symbol_at(id);
            source = source != nullptr && source->base != nullptr ? source->base : source;
            if (source != nullptr && (source->variable || source->is_output())) {
                diagram.bindings.push_back({end_at(source->owner, source->name),
                                            end_at(port.owner, port.name), port.variable});
            }
        }
    }
    return diagram;
}

} // namespace odewire::model
