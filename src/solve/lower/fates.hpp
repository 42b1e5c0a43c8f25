// A face is a set of variables whose rates vanish when they all do, as the exposed and the infected
// of an epidemic. This finds the faces that have sunk and provably cannot grow again of themselves,
// since their digits can then be let go.
#pragma once

#include "solve/lower/flows.hpp"

namespace odewire::solve {

/// How far a variable is beneath its peak. One that is absent has never left zero.
enum class Depth : std::uint8_t { afloat, sunk, deep, absent };

constexpr bool has_sunk(Depth depth) {
    return depth == Depth::sunk || depth == Depth::deep;
}

/// What a run looks like at some moment.
struct Situation {
    std::vector<Depth> depths;
    std::vector<bool> idle_parts; ///< Which of the still parts are zero for now.

    bool operator==(const Situation&) const = default;
};

struct Fates {
    Fates(const Flows& flows, const Signs& signs, const Situation& situation);

    std::vector<bool> dies;
    std::vector<bool> seeds; ///< What is left of it may be all that an absent variable starts from.
    graph::Pattern feeders;  ///< For each variable that has sunk, the others that add to it.
};

} // namespace odewire::solve
