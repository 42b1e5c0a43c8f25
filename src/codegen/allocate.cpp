// Register allocation for straight-line code, where the future is known: evict the value whose next
// use is farthest (Belady, IBM Systems Journal 5, 1966).
#include <algorithm>
#include <bit>
#include <utility>

#include "codegen/emitter.hpp"

namespace odewire::codegen {
namespace {

/// A position in the order of emission.
using Time = std::uint32_t;
constexpr Time never = ~Time{0};

/// An operand in memory is nearly free, so one is given a register only if needed again this soon.
constexpr Time soon = 48;

class Allocator {
public:
    Allocator(const Listing& listing, std::span<const Ref> order, Emitter& emitter)
        : listing_(listing), order_(order), emitter_(emitter), registers_(emitter.registers()),
          values_(listing.instructions.size()), use_after_(order.size()),
          free_registers_(~0U >> (32 - registers_)) {
        find_uses();
    }

    std::size_t run() {
        for (now_ = 0; now_ < order_.size(); ++now_) {
            const Ref ref = order_[now_];
            const Instruction& instruction = listing_.instructions[ref];
            if (instruction.code == Code::store) {
                emit_store(instruction);
            } else if (is_call(instruction.code)) {
                emit_call(ref, instruction);
            } else {
                emit_operation(ref, instruction);
            }
        }
        return slots_;
    }

private:
    struct Value {
        Time next_use = never;
        std::uint32_t index = 0; // With `area`, its copy in memory if it is `saved`.
        Area area = Area::scratch;
        bool saved = false;
        Register in = no_register;
        std::uint8_t width = 1;

        Slot slot() const { return {area, index, width}; }
    };

    void find_uses() {
        for (Ref ref = 0; ref < values_.size(); ++ref) {
            const Instruction& instruction = listing_.instructions[ref];
            if (instruction.code == Code::load) {
                values_[ref] = {never, instruction.index, instruction.area, true};
            }
            values_[ref].width = instruction.width;
        }
        calls_.push_back(never);
        for (auto time = static_cast<Time>(order_.size()); time-- > 0;) {
            const Instruction& instruction = listing_.instructions[order_[time]];
            // Backwards, so that of a repeated operand only the last looks beyond this instruction.
            for (int k = operand_count(instruction.code); k-- > 0;) {
                use_after_[time][k] =
                    std::exchange(values_[instruction.operands[k]].next_use, time);
            }
            if (is_call(instruction.code)) {
                calls_.push_back(time);
            }
        }
    }

    void emit_store(const Instruction& instruction) {
        Value& value = values_[instruction.operands[0]];
        emitter_.store({instruction.area, instruction.index, value.width},
                       gather(instruction)[0].in);
        if (!value.saved) {
            value = {value.next_use, instruction.index, instruction.area,
                     true,           value.in,          value.width};
        }
        retire_operands(instruction);
    }

    void emit_call(Ref ref, const Instruction& instruction) {
        const Operands operands = gather(instruction);
        // Spill before retiring, which would offer the spills a slot that the call has yet to read.
        for (int r = 0; r < registers_; ++r) {
            if ((free_registers_ >> r & 1U) == 0 && outlives(instruction, held_[r])) {
                evict(static_cast<Register>(r));
            }
        }
        retire_operands(instruction);
        emitter_.call(listing_.callees[instruction.index],
                      std::span(operands).first(operand_count(instruction.code)));
        calls_.pop_back();
        assign(0, ref);
    }

    void emit_operation(Ref ref, const Instruction& instruction) {
        const Operands operands = gather(instruction);
        const Register to = choose_destination(instruction, operands);
        retire_operands(instruction);
        emitter_.compute(instruction, to, operands);
        assign(to, ref);
    }

    /// Loads the operands that need or deserve a register, and says where all of them are.
    Operands gather(const Instruction& instruction) {
        const int count = operand_count(instruction.code);
        for (int k = 0; k < count; ++k) {
            const Ref ref = instruction.operands[k];
            if (values_[ref].in == no_register &&
                (!reads_memory(instruction.code) || deserves_register(use_after_[now_][k]))) {
                const Register to = take_register();
                emitter_.load(to, values_[ref].slot());
                assign(to, ref);
            }
        }
        Operands operands;
        for (int k = 0; k < count; ++k) {
            const Value& value = values_[instruction.operands[k]];
            operands[k] = {value.in, value.slot()};
        }
        return operands;
    }

    bool deserves_register(Time next_use) const {
        if (next_use - now_ > soon || next_use >= calls_.back()) {
            return false;
        }
        if (free_registers_ != 0) {
            return true;
        }
        const Value& victim = values_[held_[farthest()]];
        return victim.saved && victim.next_use > next_use;
    }

    /// Whether a value is still needed after this instruction.
    bool outlives(const Instruction& instruction, Ref ref) const {
        for (int k = operand_count(instruction.code); k-- > 0;) {
            if (instruction.operands[k] == ref) {
                return use_after_[now_][k] != never;
            }
        }
        return true;
    }

    /// Fused multiply-adds and blends overwrite an operand, so one that ends here saves a move.
    Register choose_destination(const Instruction& instruction, const Operands& operands) {
        for (int k = operand_count(instruction.code); k-- > 0;) {
            if (!operands[k].in_memory() && use_after_[now_][k] == never) {
                return operands[k].in;
            }
        }
        return take_register();
    }

    void retire_operands(const Instruction& instruction) {
        for (int k = 0; k < operand_count(instruction.code); ++k) {
            Value& value = values_[instruction.operands[k]];
            value.next_use = use_after_[now_][k];
            if (value.in != no_register) {
                needed_at_[value.in] = value.next_use;
            }
            if (value.next_use != never) {
                continue;
            }
            if (value.in != no_register) {
                free_registers_ |= 1U << value.in;
            }
            if (value.saved && value.area == Area::scratch) {
                free_slots(value.width).push_back(value.index);
            }
        }
    }

    /// Never holds an operand of this instruction, as those are needed now.
    Register farthest() const {
        std::uint64_t best = 0;
        for (int r = 0; r < registers_; ++r) {
            best = std::max(best, std::uint64_t{needed_at_[r]} << 8U | static_cast<unsigned>(r));
        }
        return static_cast<Register>(best);
    }

    Register take_register() {
        if (free_registers_ == 0) {
            evict(farthest());
        }
        return static_cast<Register>(std::countr_zero(free_registers_));
    }

    void assign(Register r, Ref ref) {
        free_registers_ &= ~(1U << r);
        held_[r] = ref;
        needed_at_[r] = values_[ref].next_use;
        values_[ref].in = r;
    }

    void evict(Register r) {
        Value& value = values_[held_[r]];
        if (!value.saved) {
            value.saved = true;
            value.index = take_slot(value.width);
            emitter_.store(value.slot(), r);
        }
        value.in = no_register;
        free_registers_ |= 1U << r;
    }

    std::vector<std::uint32_t>& free_slots(std::uint8_t width) {
        return free_slots_[std::countr_zero(width)];
    }

    std::uint32_t take_slot(std::uint8_t width) {
        std::vector<std::uint32_t>& free = free_slots(width);
        if (free.empty()) {
            const std::uint32_t aligned = (slots_ + width - 1) / width * width;
            slots_ = aligned + width;
            return aligned;
        }
        const std::uint32_t slot = free.back();
        free.pop_back();
        return slot;
    }

    const Listing& listing_;
    std::span<const Ref> order_;
    Emitter& emitter_;
    int registers_;
    Time now_ = 0;

    std::vector<Value> values_;
    std::vector<std::array<Time, 3>> use_after_; // By time, each operand's next use.
    std::vector<Time> calls_;                    // Those to come, the next one last.

    std::array<Ref, 32> held_{};
    std::array<Time, 32> needed_at_{};
    std::uint32_t free_registers_;
    std::array<std::vector<std::uint32_t>, 4> free_slots_; // Of 1, 2, 4 and 8 values.
    std::uint32_t slots_ = argument_slots;
};

} // namespace

std::size_t allocate_and_emit(const Listing& listing, std::span<const Ref> order,
                              Emitter& emitter) {
    return Allocator(listing, order, emitter).run();
}

} // namespace odewire::codegen
