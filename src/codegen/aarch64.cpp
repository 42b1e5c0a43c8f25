// The emitter for AArch64: scalar, and two lanes of NEON. Encodings are from the Arm Architecture
// Reference Manual, chapter C4.
#if defined(__aarch64__)

#include <algorithm>
#include <cstring>
#include <utility>

#include "codegen/emitter.hpp"
#include "codegen/functions.hpp"

namespace odewire::codegen {
namespace {

using Word = std::uint32_t;

/// An instruction's bits without its registers, for a `d` register and for `v.2d`.
struct Encoding {
    Word scalar;
    Word packed;
};

constexpr Encoding encoding_of(Code code) {
    // clang-format off
    switch (code) {
    case Code::neg: return {0x1E614000, 0x6EE0F800};
    case Code::abs: return {0x1E60C000, 0x4EE0F800};
    case Code::floor: return {0x1E654000, 0x4E619800}; // frintm
    case Code::ceil: return {0x1E64C000, 0x4EE18800};  // frintp
    case Code::sqrt: return {0x1E61C000, 0x6EE1F800};
    case Code::shift_left: return {0x5F4C5400, 0x4F4C5400};  // shl #12
    case Code::shift_right: return {0x7F740400, 0x6F740400}; // ushr #12
    case Code::spread: return {0, 0x4E080400}; // dup
    case Code::join: return {0, 0x4EC03800}; // zip1
    case Code::add: return {0x1E602800, 0x4E60D400};
    case Code::sub: return {0x1E603800, 0x4EE0D400};
    case Code::mul: return {0x1E600800, 0x6E60DC00};
    case Code::div: return {0x1E601800, 0x6E60FC00};
    case Code::bit_and: return {0x0E201C00, 0x4E201C00};
    case Code::bit_or: return {0x0EA01C00, 0x4EA01C00};
    case Code::mask_less: return {0x7EE0E400, 0x6EE0E400};       // fcmgt, with operands swapped
    case Code::mask_less_equal: return {0x7E60E400, 0x6E60E400}; // fcmge, likewise
    case Code::mask_equal: return {0x5E60E400, 0x4E60E400};
    // Packed, these are fmla and fmls, which add to their destination.
    case Code::fmadd: return {0x1F400000, 0x4E60CC00};
    case Code::fnmadd: return {0x1F408000, 0x4EE0CC00}; // Arm's fmsub
    case Code::fmsub: return {0x1F608000, 0x4E60CC00};  // Arm's fnmsub
    case Code::fnmsub: return {0x1F600000, 0x4EE0CC00}; // Arm's fnmadd
    default: return {};
    }
    // clang-format on
}

constexpr Encoding bit_not{0x2E205800, 0x6E205800};
constexpr Encoding select_by_destination{0x2E601C00, 0x6E601C00}; // bsl
constexpr Encoding insert_if_set{0x2EA01C00, 0x6EA01C00};         // bit
constexpr Encoding insert_if_clear{0x2EE01C00, 0x6EE01C00};       // bif
constexpr Word copy_vector = 0x4EA01C00;                          // orr v.16b
constexpr Word copy_second_element = 0x5E180400;                  // dup d, v.d[1]
constexpr Word add_elements = 0x5EF1B800;                         // addp d, v.2d
constexpr Word copy_to_integer = 0x9E660000;                      // fmov x, d

// Stores; `load_bit` makes each a load.
constexpr Encoding store_at_offset{0xFD000000, 0x3D800000};
constexpr Encoding store_at_bytes{0xFC206800, 0x3CA06800};
constexpr Word store_pair = 0xA9000000;
constexpr Word store_double_pair = 0x6D000000;
constexpr Word store_pointer = 0xF9000000;
constexpr Word load_bit = 1U << 22U;

constexpr Word add_immediate = 0x91000000;
constexpr Word subtract_immediate = 0xD1000000;
constexpr Word clear_low_six_bits = 0x927AE400;
constexpr Word move_zero = 0xD2800000;
constexpr Word move_keep = 0xF2800000;
constexpr Word address_here = 0x10000000; // adr, with no offset
constexpr Word subtract_registers = 0xCB000000;
constexpr Word branch_if_zero = 0xB4000000;
constexpr Word branch_and_link = 0xD63F0000;
constexpr Word return_to_caller = 0xD65F03C0;

class ArmEmitter final : public Emitter {
public:
    ArmEmitter(const Listing& listing, std::size_t lanes, std::span<std::byte> buffer)
        : lanes_(lanes), entry_(buffer.data()) {
        for (const double value : listing.constants) {
            for (std::size_t lane = 0; lane < lanes; ++lane) {
                std::memcpy(entry_, &value, sizeof value);
                entry_ += sizeof value;
            }
        }
        end_ = entry_;
        if (std::ranges::any_of(listing.instructions,
                                [](const Instruction& each) { return each.code == Code::mend; })) {
            write_mender();
            mender_ = std::exchange(entry_, end_);
        }
        enter(buffer.data());
    }

    int registers() const override { return spare; }

    void load(Register to, Slot from) override {
        transfer(load_bit, to, from.area, from.index * lanes_, from.width * lanes_);
    }
    void store(Slot to, Register from) override {
        transfer(0, from, to.area, to.index * lanes_, to.width * lanes_);
    }

    void compute(const Instruction& instruction, Register to, const Operands& operands) override {
        const Code code = instruction.code;
        packed_ = lanes_ * instruction.width == 2;
        const int count = operand_count(code);
        const Register a = fetch(operands[0], spare);
        const Register b = count > 1 ? fetch(operands[1], spare + 1) : 0;
        const Register c = count > 2 ? fetch(operands[2], spare + 2) : 0;
        if (code == Code::part) {
            instruction.index == 0 ? move(to, a) : put(copy_second_element, to, a);
        } else if (code == Code::mend) {
            mend(mend_request(instruction, packed_ ? 2 : 1, operands), c);
            move(to, c);
        } else if (code == Code::blend) {
            blend(to, a, b, c);
        } else if (count == 3) {
            fuse(code, to, a, b, c);
        } else if (code == Code::lesser || code == Code::greater) {
            const bool lesser = code == Code::lesser;
            put(encoding_of(Code::mask_less), spare, lesser ? b : a, lesser ? a : b);
            blend(to, spare, a, b);
        } else if (code == Code::mask_less || code == Code::mask_less_equal) {
            put(encoding_of(code), to, b, a);
        } else if (code == Code::mask_not_equal) {
            put(encoding_of(Code::mask_equal), to, a, b);
            put(bit_not, to, to);
        } else {
            put(encoding_of(code), to, a, b);
        }
    }

    void call(const Callee& callee, std::span<const Operand> arguments) override {
        if (lanes_ > 1) {
            call_each_lane(callee, arguments);
            return;
        }
        if (arguments.size() == 2) {
            move(spare + 1, fetch(arguments[1], spare + 1));
        }
        move(0, fetch(arguments[0], 0));
        if (arguments.size() == 2) {
            move(1, spare + 1);
        }
        jump_and_return(callee);
    }

    std::span<const std::byte> finish() override {
        transfer_preserved(load_bit);
        put(add_immediate | frame << 10U, stack, stack);
        put(return_to_caller);
        return {entry_, end_};
    }

private:
    static constexpr Register spare = 29; // And the two after it, for operands from memory.
    static constexpr Word temporary = 16;
    static constexpr Word first_base = 19; // Not 18, which macOS and Windows reserve.
    static constexpr Word link = 30;
    static constexpr Word stack = 31;
    static constexpr Word frame = 128;

    static Word base(Area area) { return first_base + static_cast<Word>(area); }

    void put(Word bits, Word d = 0, Word n = 0, Word m = 0) {
        const Word word = bits | m << 16U | n << 5U | d;
        std::memcpy(end_, &word, sizeof word);
        end_ += sizeof word;
    }

    void put(Encoding encoding, Word d, Word n, Word m = 0) {
        put(packed_ ? encoding.packed : encoding.scalar, d, n, m);
    }

    void enter(const std::byte* constants) {
        put(subtract_immediate | frame << 10U, stack, stack);
        transfer_preserved(0);
        for (Word bank = 0; bank < graph::memory_banks; ++bank) {
            put(store_pointer | load_bit | bank << 10U, first_base + bank, 0);
        }
        static_assert(scratch_alignment == 64);
        put(add_immediate | 63U << 10U, 1, 1);
        put(clear_low_six_bits, base(Area::scratch), 1);
        const auto distance = static_cast<std::uint64_t>(end_ - constants);
        put(address_here, 0);
        set(temporary, distance);
        put(subtract_registers, base(Area::constants), 0, temporary);
    }

    /// Saves or restores what belongs to the caller: x19 to x25, the link register and d8 to d15.
    void transfer_preserved(Word direction) {
        for (Word pair = 0; pair < 4; ++pair) {
            const Word x = first_base + 2 * pair;
            const Word d = 8 + 2 * pair;
            put(store_pair | direction | (4 * pair) << 15U | (pair < 3 ? x + 1 : link) << 10U, x,
                stack);
            put(store_double_pair | direction | (4 * pair + 2) << 15U | (d + 1) << 10U, d, stack);
        }
    }

    void set(Word x, std::uint64_t value) {
        put(move_zero | static_cast<Word>(value & 0xFFFFU) << 5U, x);
        for (Word part = 1; part < 4; ++part) {
            if (const auto bits = static_cast<Word>(value >> 16 * part & 0xFFFFU)) {
                put(move_keep | part << 21U | bits << 5U, x);
            }
        }
    }

    /// Loads or stores `count` doubles, from the `first` of an area on.
    void transfer(Word direction, Register r, Area area, std::size_t first, std::size_t count) {
        const bool near = first % count == 0 && first / count < 4096;
        const Encoding encoding = near ? store_at_offset : store_at_bytes;
        const Word bits = (count == 1 ? encoding.scalar : encoding.packed) | direction;
        if (near) {
            put(bits | static_cast<Word>(first / count) << 10U, r, base(area));
        } else {
            set(temporary, 8 * first);
            put(bits, r, base(area), temporary);
        }
    }

    void mend(Word request, Register value) {
        put(encoding_of(Code::mask_equal), spare, value, value);
        put(bit_not, spare, spare);
        if (packed_) {
            put(add_elements, spare, spare);
        }
        put(copy_to_integer, temporary, spare);
        std::byte* const branch = end_;
        put(branch_if_zero);
        set(0, request);
        jump_and_return({mender_});
        std::byte* const sound = std::exchange(end_, branch);
        put(branch_if_zero | static_cast<Word>(sound - branch) / 4 << 5U, temporary);
        end_ = sound;
    }

    /// Carries out the request in x0, and keeps all other registers.
    void write_mender() {
        constexpr Word vectors = spare;
        constexpr Word room = 16 * (vectors + 1);
        const auto transfer_all = [&](Word direction) {
            for (Word r = 0; r < vectors; ++r) {
                put(store_at_offset.packed | direction | r << 10U, r, stack);
            }
            put(store_pointer | direction | (2 * vectors) << 10U, link, stack);
        };
        put(subtract_immediate | room << 10U, stack, stack);
        transfer_all(0);
        set(1, 2);
        put(add_immediate, 2, stack);
        jump_and_return({reinterpret_cast<const void*>(mend_saved)});
        transfer_all(load_bit);
        put(add_immediate | room << 10U, stack, stack);
        put(return_to_caller);
    }

    Register fetch(const Operand& operand, Register into) {
        if (operand.in_memory()) {
            load(into, operand.slot);
        }
        return operand.in_memory() ? into : operand.in;
    }

    void move(Register to, Register from) {
        if (to != from) {
            put(copy_vector, to, from, from);
        }
    }

    void blend(Register to, Register mask, Register then, Register otherwise) {
        if (to == then) {
            put(insert_if_clear, to, otherwise, mask);
        } else if (to == otherwise) {
            put(insert_if_set, to, then, mask);
        } else {
            move(to, mask);
            put(select_by_destination, to, then, otherwise);
        }
    }

    void fuse(Code code, Register to, Register a, Register b, Register c) {
        if (!packed_) {
            put(encoding_of(code).scalar | Word{c} << 10U, to, a, b);
            return;
        }
        const Register sum = to == a || to == b ? spare + 2 : to;
        if (code == Code::fmsub || code == Code::fnmsub) {
            put(encoding_of(Code::neg), sum, c);
        } else {
            move(sum, c);
        }
        put(encoding_of(code), sum, a, b);
        move(to, sum);
    }

    void call_each_lane(const Callee& callee, std::span<const Operand> arguments) {
        for (Word k = 0; k < arguments.size(); ++k) {
            store({Area::scratch, k}, fetch(arguments[k], spare));
        }
        for (Word lane = 0; lane < 2; ++lane) {
            for (Word k = 0; k < arguments.size(); ++k) {
                transfer(load_bit, k, Area::scratch, 2 * k + lane, 1);
            }
            jump_and_return(callee);
            transfer(0, 0, Area::scratch, lane, 1);
        }
        load(0, {Area::scratch, 0});
    }

    void jump_and_return(const Callee& callee) {
        if (callee.context != nullptr) {
            set(0, reinterpret_cast<std::uintptr_t>(callee.context));
        }
        set(temporary, reinterpret_cast<std::uintptr_t>(callee.function));
        put(branch_and_link, 0, temporary);
    }

    std::size_t lanes_;
    bool packed_ = false; // Whether the present instruction handles two doubles.
    const std::byte* mender_ = nullptr;
    std::byte* entry_;
    std::byte* end_ = nullptr;
};

} // namespace

Processor host_processor(bool /*baseline*/) {
    return {"aarch64", 2};
}

std::unique_ptr<Emitter> make_emitter(const Listing& listing, Target target,
                                      std::span<std::byte> buffer) {
    return std::make_unique<ArmEmitter>(listing, target.lanes, buffer);
}

} // namespace odewire::codegen

#endif
