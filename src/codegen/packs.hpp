// The groups of like instructions that `pack` turns into vector instructions.
#pragma once

#include <algorithm>
#include <bit>
#include <memory_resource>
#include <unordered_map>

#include "codegen/listing.hpp"

namespace odewire::codegen {

using graph::none;

constexpr std::size_t widest_pack = 8;
using Members = std::array<Ref, widest_pack>;

/// How many plain instructions take as much of the processor as this one.
inline int cost(const Instruction& instruction) {
    // clang-format off
    switch (instruction.code) {
    case Code::load: return 0;
    case Code::div: return 8;
    case Code::sqrt: return 16;
    case Code::formula: return is_rough(instruction) ? 2 : 50;
    case Code::power: return 100;
    case Code::call1: case Code::call2: return 60;
    default: return 1;
    }
    // clang-format on
}

/// Worth packing even with all its operands and results to move.
inline bool is_costly(const Instruction& instruction) {
    return cost(instruction) > 2 && !is_call(instruction.code);
}

/// The values in a vector. The last is repeated to fill a width that is a power of two.
struct Tuple {
    explicit Tuple(std::span<const Ref> refs) : count(static_cast<std::uint8_t>(refs.size())) {
        for (std::size_t i = 0; i < widest_pack; ++i) {
            members[i] = refs[std::min(i, refs.size() - 1)];
        }
    }

    std::uint8_t width() const { return std::bit_ceil(count); }
    std::span<const Ref> given() const { return {members.data(), count}; }
    std::span<const Ref> filled() const { return {members.data(), width()}; }
    bool operator==(const Tuple&) const = default;

    Members members{};
    std::uint8_t count;
};

struct TupleHash {
    std::size_t operator()(const Tuple& tuple) const noexcept {
        const auto& m = tuple.members;
        return ((std::size_t{m[0]} * 31 + m[1]) * 31 + m[3]) * 31 + m[7];
    }
};

struct Pack {
    Tuple tuple;
    std::uint32_t parent = none; // The pack that it grew from.
    std::uint32_t users = 0;     // Packs that read it whole.
    int gain = 0;                // In instructions, with that of the packs that grew from it.
    Ref packed = none;
};

/// The packs of a listing.
class Packs {
public:
    /// Where a vector of given values comes from.
    enum class Source : std::uint8_t { one_value, constants, memory, pack, shuffle, halves };

    Packs(const Listing& listing, std::size_t most_members)
        : width(most_members), code(listing.instructions), uses(code.size()),
          home(code.size(), none) {
        for (auto ref = static_cast<Ref>(code.size()); ref-- > 0;) {
            if (uses[ref] > 0 || code[ref].code == Code::store) {
                for (const Ref operand : code[ref].used()) {
                    ++uses[operand];
                }
            }
        }
    }

    Tuple operands(Tuple tuple, int k) const {
        for (Ref& member : tuple.members) {
            member = code[member].operands[k];
        }
        return tuple;
    }

    /// Whether loads or stores address consecutive slots.
    bool adjacent(std::span<const Ref> refs) const {
        const Instruction& first = code[refs[0]];
        std::uint32_t index = first.index;
        return std::all_of(refs.begin(), refs.end(), [&](Ref ref) {
            return code[ref].code == first.code && code[ref].area == first.area &&
                   code[ref].index == index++;
        });
    }

    /// Its place in its pack.
    std::uint32_t place(Ref ref) const {
        const Members& members = all[home[ref]].tuple.members;
        return std::find(members.begin(), members.end(), ref) - members.begin();
    }

    Source source(std::span<const Ref> refs) const {
        const auto every = [&](auto test) { return std::all_of(refs.begin(), refs.end(), test); };
        if (every([&](Ref ref) { return code[ref].area == Area::constants; })) {
            return Source::constants;
        }
        if (every([&](Ref ref) { return ref == refs[0]; })) {
            return Source::one_value;
        }
        if (home[refs[0]] == none) {
            return code[refs[0]].code == Code::load && adjacent(refs) ? Source::memory
                                                                      : Source::halves;
        }
        const auto held = all[home[refs[0]]].tuple.filled().subspan(place(refs[0]));
        if (held.size() >= refs.size() && std::equal(refs.begin(), refs.end(), held.begin())) {
            return Source::pack;
        }
        const bool shuffles =
            width == widest_pack && every([&](Ref ref) { return home[ref] != none; });
        return shuffles ? Source::shuffle : Source::halves;
    }

    /// One of the values from each pack that holds any.
    Tuple one_from_each_pack(std::span<const Ref> refs) const {
        Members found{};
        auto end = found.begin();
        for (const Ref ref : refs) {
            if (std::none_of(found.begin(), end,
                             [&](Ref other) { return home[other] == home[ref]; })) {
                *end++ = ref;
            }
        }
        return Tuple({found.begin(), end});
    }

    bool is_free(std::span<const Ref> refs) const { return source(refs) < Source::pack; }

    void dissolve(const Pack& pack) {
        for (const Ref member : pack.tuple.given()) {
            home[member] = none;
        }
    }

    std::size_t width;
    std::span<const Instruction> code;
    std::vector<std::uint32_t> uses; // By instructions that some store needs.
    std::vector<std::uint32_t> home; // The pack of each instruction, if any.
    std::vector<Pack> all;           // Those that are nobody's home have been dissolved.

    std::pmr::monotonic_buffer_resource arena;
    /// The vectors that are no pack: those that some pack has paid for, and later their results.
    std::pmr::unordered_map<Tuple, Ref, TupleHash> assembled{&arena};
};

/// Fills in the packs, and gives their gain in instructions. A listing that `waits` for results
/// gains only from packing its formulas.
double find_packs(Packs& packs, bool waits);
/// The listing again, with its packs and the moves between them.
Listing write_packs(const Listing& listing, Packs& packs);

} // namespace odewire::codegen
