// What a processor must provide. Each has one file, of which a build compiles one.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "codegen/listing.hpp"

namespace odewire::codegen {

/// A register, numbered from 0 without gaps.
using Register = std::uint8_t;
constexpr Register no_register = 0xFF;

/// Room for `width` values in all lanes.
struct Slot {
    Area area;
    std::uint32_t index;
    std::uint8_t width = 1;
};

struct Operand {
    Register in = no_register;
    Slot slot{}; ///< Its width, and where it is if in no register.

    bool in_memory() const { return in == no_register; }
};
using Operands = std::array<Operand, 3>;

/// Whether an emitter takes this instruction's operands from memory too.
constexpr bool reads_memory(Code code) {
    return (code >= Code::part && code <= Code::div) ||
           (code >= Code::fmadd && code <= Code::fnmsub);
}

/// Scratch slots that hold the arguments of a call made lane by lane.
constexpr std::uint32_t argument_slots = 2;
/// The code rounds the scratch pointer up to a multiple of this.
constexpr std::size_t scratch_alignment = 64;

/// Writes a function `void(const graph::Memory*, double* scratch)`.
class Emitter {
public:
    virtual ~Emitter() = default;

    /// At most 32. Calls destroy them all.
    virtual int registers() const = 0;

    virtual void load(Register to, Slot from) = 0;
    virtual void store(Slot to, Register from) = 0;
    /// `to` may be any operand's register; the others keep their values.
    virtual void compute(const Instruction& instruction, Register to, const Operands& operands) = 0;
    /// Leaves the result in register 0.
    virtual void call(const Callee& callee, std::span<const Operand> arguments) = 0;

    /// Ends the function, and gives its place in the buffer.
    virtual std::span<const std::byte> finish() = 0;
};

/// The processor that this process runs on.
struct Processor {
    std::string_view name = "interpreter";
    std::size_t lanes = 0; ///< The most; 0 if no emitter fits.
};
Processor host_processor(bool baseline);

/// A buffer size that is enough for any emitter's code and constants, loads and spills included.
inline std::size_t code_bound(const Listing& listing) {
    return 2048 + 128 * listing.instructions.size() + 8 * listing.constants.size() +
           640 * listing.callees.size();
}

/// Writes the constants and the function's start. The code will run where it is written.
std::unique_ptr<Emitter> make_emitter(const Listing& listing, Target target,
                                      std::span<std::byte> buffer);

/// Chooses registers for the instructions in `order` and emits them. Gives the scratch slots used.
std::size_t allocate_and_emit(const Listing& listing, std::span<const Ref> order, Emitter& emitter);

} // namespace odewire::codegen
