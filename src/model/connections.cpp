// Connections as equations: potentials are equal, and flows sum to zero.
#include <algorithm>
#include <unordered_map>

#include <fmt/format.h>

#include "graph/disjoint_sets.hpp"
#include "model/passes.hpp"
#include "text/suggest.hpp"

namespace odewire::model {
namespace {

using language::fail;
using language::quote;

/// Each port has two ends: number 2k faces the parent, and 2k + 1 the component's own parts.
class Junctions {
public:
    explicit Junctions(Draft& draft)
        : draft_(draft), junctions_(2 * draft.ports.size()), joined_by_(2 * draft.ports.size()) {
        for (std::size_t k = 0; k < draft.ports.size(); ++k) {
            const DraftPort& port = draft.ports[k];
            if (const auto [old, added] = numbers_.emplace(port.name, k); !added) {
                language::fail_defined_twice("the port " + quote(port.name),
                                             draft.ports[old->second].at, port.at);
            }
        }
    }

    void join(const DraftConnection& connection) {
        const std::size_t first = end_named(connection, 0);
        for (std::size_t k = 0; k < connection.ports.size(); ++k) {
            const std::size_t end = end_named(connection, k);
            check_alike(port_at(first), port_at(end), connection.syntax->ports[k].at);
            joined_by_[end] = &connection;
            const Id a = junctions_.leader_of(first);
            const Id b = junctions_.leader_of(end);
            junctions_.join(std::min(a, b), std::max(a, b));
        }
    }

    void write_equations() {
        graph::Graph& graph = draft_.graph;
        std::vector<std::size_t> first_sum(joined_by_.size());
        for (std::size_t end = 0; end < joined_by_.size(); ++end) {
            const DraftConnection* connection = joined_by_[end];
            const bool faces_parts = end % 2 == 1;
            if (connection == nullptr && faces_parts) {
                continue;
            }
            const DraftPort& port = port_at(end);
            const auto add = [&](Id left, Id right) {
                draft_.equations.push_back(
                    {left, right, connection != nullptr ? connection->scope : port.scope,
                     connection != nullptr ? connection->syntax->ports[0].at : port.at, true});
            };
            const std::size_t leader = junctions_.leader_of(end);
            const std::size_t pairs = port.members.size() / 2;
            if (leader == end) {
                first_sum[end] = draft_.equations.size();
            }
            for (std::size_t m = 0; m < pairs; ++m) {
                leader == end ? add(graph.constant(0), graph.constant(0))
                              : add(port.members[m], port_at(leader).members[m]);
                Id& sum = draft_.equations[first_sum[leader] + m].right;
                const Id flow = port.members[pairs + m];
                sum = faces_parts ? graph.sub(sum, flow) : graph.add(sum, flow);
            }
        }
    }

private:
    const DraftPort& port_at(std::size_t end) const { return draft_.ports[end / 2]; }

    std::size_t end_named(const DraftConnection& connection, std::size_t k) const {
        const std::string& name = connection.ports[k];
        if (const auto found = numbers_.find(name); found != numbers_.end()) {
            return 2 * found->second +
                   (draft_.ports[found->second].scope == connection.scope ? 1 : 0);
        }
        const std::size_t skipped = connection.scope->prefix.size();
        std::vector<std::string> known;
        std::string own;
        for (const DraftPort& port : draft_.ports) {
            if (port.name.starts_with(connection.scope->prefix)) {
                known.push_back(port.name.substr(skipped));
                const std::string_view part = port.scope->name();
                const bool is_near = part == name || part == name.substr(0, name.rfind('.'));
                own += is_near ? (own.empty() ? "; there is " : ", ") + known.back() : "";
            }
        }
        fail(connection.syntax->ports[k].at,
             fmt::format("there is no port {} to connect{}", quote(name.substr(skipped)),
                         own.empty() ? text::did_you_mean(name.substr(skipped), known) : own));
    }

    static void check_alike(const DraftPort& a, const DraftPort& b, Span at) {
        const language::Body& one = *a.connector;
        const language::Body& other = *b.connector;
        if (one.name != other.name || one.potentials != other.potentials ||
            one.flows != other.flows) {
            fail(at, fmt::format("{} is a port of the connector {} and {} one of {}{}, so they "
                                 "cannot be connected",
                                 quote(a.name), quote(one.name), quote(b.name),
                                 one.name == other.name ? "another " : "", quote(other.name)));
        }
    }

    Draft& draft_;
    std::unordered_map<std::string_view, std::size_t> numbers_;
    graph::DisjointSets junctions_; // The first end of each leads it.
    std::vector<const DraftConnection*> joined_by_;
};

} // namespace

void connect_ports(Draft& draft) {
    Junctions junctions(draft);
    for (const DraftConnection& connection : draft.connections) {
        junctions.join(connection);
    }
    junctions.write_equations();
}

} // namespace odewire::model
