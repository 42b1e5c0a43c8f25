// A kernel as operations that every processor has, before they are ordered and given registers.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "codegen/kernel.hpp"

namespace odewire::codegen {

/// An instruction's position in its listing, and so the name of its result.
using Ref = std::uint32_t;

// clang-format off
enum class Code : std::uint8_t {
    load, // A symbol or constant. It emits nothing, as its users read it where it lies.
    // One operand. The shifts are of its bits, by `graph::rough_shift`. A `formula` is the `graph::Op`
    // in `index`, until it is expanded. A `part` is of a wider value, from its element `index` on,
    // and `spread` repeats a scalar.
    store, neg, abs, floor, ceil, sqrt, shift_left, shift_right, formula, part, spread, call1,
    // Two operands. `power` is the formula of `pow`. `join` sets them side by side. `lesser` is
    // a < b ? a : b. A mask has all bits set, or none.
    call2, power, join, add, sub, mul, div, lesser, greater, bit_and, bit_or,
    mask_less, mask_less_equal, mask_equal, mask_not_equal,
    // Three operands: a*b + c, c - a*b, a*b - c, -a*b - c, and mask ? b : c. `mend` gives c, which
    // nothing else may use, or if it holds a NaN, the interpreter's `graph::Op` of a and b.
    // `shuffle` picks from a and b by the integers in c: 0 to 7, and 8 to 15. Only AVX-512 has it.
    fmadd, fnmadd, fmsub, fnmsub, blend, mend, shuffle,
};
// clang-format on

constexpr int operand_count(Code code) {
    if (code <= Code::call1) {
        return code == Code::load ? 0 : 1;
    }
    return code < Code::fmadd ? 2 : 3;
}

constexpr bool is_call(Code code) {
    return code == Code::call1 || code == Code::call2;
}

constexpr bool is_formula(Code code) {
    return code == Code::formula || code == Code::power;
}

/// The arrays that a kernel addresses: the banks, in their order, and two of its own.
enum class Area : std::uint8_t { time, state, input, work, result, scratch, constants };

struct Instruction {
    Code code = Code::load;
    Area area = Area::scratch; ///< Of a load or store.
    std::uint8_t width = 1;    ///< The values of one run that it handles at once: a power of two.
    std::uint32_t index = 0;   ///< The first slot in that area, or a call's position in `callees`.
    std::array<Ref, 3> operands{};

    std::span<const Ref> used() const { return std::span(operands).first(operand_count(code)); }
};

/// Whether it is one of the formulas that take just a few instructions.
constexpr bool is_rough(const Instruction& formula) {
    return static_cast<graph::Op>(formula.index) >= graph::Op::rough_log2;
}

/// Roughly, the plain instructions that a processor can start in a cycle.
constexpr std::uint32_t started_per_cycle = 4;

/// Roughly, the cycles until a result is ready.
constexpr std::uint32_t latency(const Instruction& instruction) {
    // clang-format off
    switch (instruction.code) {
    case Code::call1: case Code::call2: return 60;
    case Code::formula: return is_rough(instruction) ? 6 : 60;
    case Code::power: return 120;
    case Code::sqrt: return 20;
    case Code::div: return 13;
    case Code::part: case Code::spread: case Code::join: case Code::shuffle: return 4;
    default: return instruction.code >= Code::fmadd ? 4 : 3;
    }
    // clang-format on
}

struct Callee {
    const void* function = nullptr;
    const void* context = nullptr; ///< If not null, passed before the operands.
};

struct Listing {
    Ref append(const Instruction& instruction) {
        instructions.emplace_back() = instruction;
        return static_cast<Ref>(instructions.size() - 1);
    }
    /// A load as wide as the values.
    Ref constant(std::span<const double> values);
    /// The cheapest instruction for `mask ? then : otherwise`.
    Instruction choice(Ref mask, Ref then, Ref otherwise) const;

    std::vector<Instruction> instructions; ///< Operands first.
    std::vector<double> constants;
    std::vector<Callee> callees;
};

/// Translates a tape without externals, whose roots are the values of `stores`. The listing
/// points into the tape's series.
Listing lower(const graph::Tape& tape, std::span<const Store> stores, std::size_t lanes);

/// Joins like operations of a scalar listing, up to `width` at a time, if that makes it faster.
void pack(Listing& listing, std::size_t width);

/// Replaces each formula by its arithmetic.
void expand_formulas(Listing& listing);

/// The instructions that the stores need, loads aside, in the order in which to emit them.
std::vector<Ref> schedule(const Listing& listing, int registers);

} // namespace odewire::codegen
