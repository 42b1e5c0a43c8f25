#include <algorithm>
#include <utility>

#include "codegen/listing.hpp"

namespace odewire::codegen {
namespace {

using Instructions = std::span<const Instruction>;

/// For each instruction, the cycles of the longest chain that ends in it. Only loads have 0.
std::vector<std::uint32_t> chains(Instructions code) {
    std::vector<std::uint32_t> beneath(code.size());
    for (Ref ref = 0; ref < code.size(); ++ref) {
        const std::uint32_t own = latency(code[ref]);
        for (const Ref operand : code[ref].used()) {
            beneath[ref] = std::max(beneath[ref], beneath[operand] + own);
        }
    }
    return beneath;
}

/// The operations that the stores need, each just before its first use, to hold few registers.
/// The slowest operand comes first, which starts the longest chain soonest.
std::vector<Ref> depth_first(Instructions code, std::vector<std::uint32_t> beneath) {
    std::vector<Ref> order;
    order.reserve(code.size());
    std::vector<Ref> path;
    for (const Instruction& store : code) {
        if (store.code == Code::store && beneath[store.operands[0]] != 0) {
            path.push_back(store.operands[0]);
        }
        while (!path.empty()) {
            const Instruction& user = code[path.back()];
            Ref slowest = user.operands[0];
            for (int k = 1; k < operand_count(user.code); ++k) {
                slowest = beneath[user.operands[k]] > beneath[slowest] ? user.operands[k] : slowest;
            }
            if (beneath[slowest] != 0) {
                path.push_back(slowest);
            } else {
                beneath[path.back()] = 0; // Like a load, it now needs no visit.
                order.push_back(path.back());
                path.pop_back();
            }
        }
    }
    return order;
}

/// Moves each operation ahead of its users by its latency, and lets others fill the gap. Processors
/// do this too, but see too little of a long chain. Gives places from the end back, some `none`.
std::vector<Ref> interleave(Instructions code, std::span<const Ref> order,
                            std::uint32_t places_per_cycle) {
    std::vector<Ref> places;
    std::vector<std::uint32_t> look_from; // Skips runs of places that are taken.
    std::vector<std::uint32_t> last_use(code.size());
    for (auto ref = order.rbegin(); ref != order.rend(); ++ref) {
        const Instruction& instruction = code[*ref];
        std::uint32_t place = last_use[*ref] + places_per_cycle * latency(instruction);
        while (place < places.size() && places[place] != graph::none) {
            const std::uint32_t next = look_from[place];
            if (next < places.size() && places[next] != graph::none) {
                look_from[place] = look_from[next];
            }
            place = next;
        }
        if (place >= places.size()) {
            places.resize(place + 1, graph::none);
            look_from.resize(place + 1);
        }
        places[place] = *ref;
        look_from[place] = place + 1;
        for (int k = 0; k < operand_count(instruction.code); ++k) {
            last_use[instruction.operands[k]] = std::max(last_use[instruction.operands[k]], place);
        }
    }
    return places;
}

} // namespace

std::vector<Ref> schedule(const Listing& listing, int registers) {
    const Instructions code = listing.instructions;
    std::vector<Ref> order;
    order.reserve(code.size());
    std::vector<Ref> next_store(code.size(), graph::none); // Links each value to its stores.
    for (Ref ref = 0; ref < code.size(); ++ref) {
        const Ref value = code[ref].operands[0];
        if (code[ref].code == Code::store && code[value].code == Code::load) {
            order.push_back(ref);
        } else if (code[ref].code == Code::store) {
            next_store[ref] = std::exchange(next_store[value], ref);
        }
    }
    std::vector<std::uint32_t> beneath = chains(code);
    const std::size_t chain = *std::max_element(beneath.begin(), beneath.end());
    const std::vector<Ref> needed = depth_first(code, std::move(beneath));
    // Where the longest chain leaves the processor idle, it gets well ahead of everything else.
    // That holds more values at once, and pays only while few of them are spilled.
    constexpr int many_registers = 24;
    constexpr std::size_t few_instructions = 2000;
    const bool hurries = registers >= many_registers &&
                         needed.size() < std::min(few_instructions, started_per_cycle * chain);
    // A value is stored as soon as it is made, and can then be read back instead of spilled.
    const std::vector<Ref> places = interleave(code, needed, hurries ? started_per_cycle : 1);
    for (auto place = places.rbegin(); place != places.rend(); ++place) {
        for (Ref ref = *place; ref != graph::none; ref = next_store[ref]) {
            order.push_back(ref);
        }
    }
    return order;
}

} // namespace odewire::codegen
