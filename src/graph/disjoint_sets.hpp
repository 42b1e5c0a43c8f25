#pragma once

#include <numeric>
#include <vector>

#include "graph/graph.hpp"

namespace odewire::graph {

/// Sets of the numbers below a count, each known by one member, its leader.
class DisjointSets {
public:
    explicit DisjointSets(std::size_t count) : towards_leader_(count) {
        std::iota(towards_leader_.begin(), towards_leader_.end(), 0);
    }

    Id leader_of(Id member) {
        while (towards_leader_[member] != member) {
            towards_leader_[member] = towards_leader_[towards_leader_[member]];
            member = towards_leader_[member];
        }
        return member;
    }

    /// The leader of `kept` leads both sets.
    void join(Id kept, Id other) {
        const Id leader = leader_of(kept);
        towards_leader_[leader_of(other)] = leader;
    }

    std::vector<Id> leaders() && {
        for (Id member = 0; member < towards_leader_.size(); ++member) {
            towards_leader_[member] = leader_of(member);
        }
        return std::move(towards_leader_);
    }

private:
    std::vector<Id> towards_leader_;
};

} // namespace odewire::graph
