// The emitter for x86-64 with AVX2 and FMA, called as `platform/calls.hpp` says. With AVX-512
// it has 32 registers at every width, and eight lanes.
#if defined(__x86_64__)

#define XBYAK_NO_OP_NAMES
#include <xbyak/xbyak.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "codegen/emitter.hpp"
#include "codegen/functions.hpp"
#include "platform/calls.hpp"
#include "platform/processor.hpp"

namespace odewire::codegen {
namespace {

using platform::x86_calls;
using Xbyak::Xmm;

class X86Emitter final : public Emitter, Xbyak::CodeGenerator {
public:
    X86Emitter(const Listing& listing, Target target, std::span<std::byte> buffer)
        : CodeGenerator(buffer.size(), buffer.data()), lanes_(target.lanes),
          avx512_(host_processor(target.baseline).lanes == 8), calls_(!listing.callees.empty()),
          spare_(avx512_ ? 31 : 15), bias_(lanes_ == 8 ? 128 * 64 : 128) {
        for (std::size_t area = 0; area < origins_.size(); ++area) {
            origins_[area] = base(static_cast<Area>(area));
        }
        write_constants(listing.constants);
        entry_ = getSize();
        enter();
    }

    int registers() const override { return spare_; }

    void load(Register to, Slot from) override {
        if (doubles(from) == 1) {
            vmovsd(Xmm(to), address(from));
        } else if (lanes_ == 8 && from.area == Area::constants) {
            vbroadcastsd(Xbyak::Zmm(to), qword[rip + constant(from.index)]);
        } else {
            vmovupd(vector(to, doubles(from)), address(from));
        }
        widest_ = std::max(widest_, doubles(from));
    }

    void store(Slot to, Register from) override {
        doubles(to) == 1 ? vmovsd(address(to), Xmm(from))
                         : vmovupd(address(to), vector(from, doubles(to)));
    }

    void compute(const Instruction& instruction, Register to, const Operands& operands) override {
        const Code code = instruction.code;
        const Operand& a = operands[0];
        const Operand& b = operands[1];
        const Operand& c = operands[2];
        size_ = lanes_ * instruction.width;
        widest_ = std::max(widest_, size_);
        if (code == Code::part) {
            part(to, a, instruction.index);
        } else if (code == Code::spread) {
            spread(to, a);
        } else if (code == Code::join) {
            join(to, a, b);
        } else if (code == Code::shuffle) {
            shuffle(to, a.in, b.in, c.in);
        } else if (code == Code::mend) {
            mend(mend_request(instruction, size_, operands), vector(c.in));
            move(to, c);
        } else if (code == Code::blend) {
            blend(to, a.in, b.in, c.in);
        } else if (operand_count(code) == 3) {
            fuse(code, to, a, b, c);
        } else if (operand_count(code) == 1) {
            unary(code, vector(to), vector(a.in));
        } else if (a.in_memory() && (code == Code::add || code == Code::mul)) {
            with(a, [&](const auto& last) { binary(code, vector(to), fetch(b), last); });
        } else {
            with(b, [&](const auto& last) { binary(code, vector(to), fetch(a), last); });
        }
    }

    void call(const Callee& callee, std::span<const Operand> arguments) override {
        size_ = lanes_;
        if (lanes_ > 1) {
            call_each_lane(callee, arguments);
            return;
        }
        if (arguments.size() == 2 && arguments[1].in == 0) {
            move(spare_, arguments[1]);
            move(0, arguments[0]);
            move(1, {spare_});
        } else {
            for (std::size_t k = 0; k < arguments.size(); ++k) {
                move(static_cast<Register>(k), arguments[k]);
            }
        }
        jump_and_return(callee);
    }

    std::span<const std::byte> finish() override {
        clear_upper_halves();
        if (calls_) {
            pop(rax);
            for (auto base = preserved_bases.rbegin(); base != preserved_bases.rend(); ++base) {
                pop(Xbyak::Reg64(*base));
            }
        }
        ret();
        if (mends_) {
            write_mender();
        }
        return std::as_bytes(std::span(getCode(), getSize()).subspan(entry_));
    }

private:
    using Name = Xbyak::Operand::Code;
    // Pointers to the banks and the scratch. Only a kernel that calls needs ones that survive.
    static constexpr std::array volatile_bases{Name::R8,  Name::RAX, Name::RCX,
                                               Name::RDX, Name::RDI, Name::RSI};
    static constexpr std::array preserved_bases{Name::R12, Name::R13, Name::R14,
                                                Name::R15, Name::RBP, Name::RBX};
    static constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63U;

    /// Two masks as wide as any register, then the constants. Eight lanes broadcast theirs.
    void write_constants(std::span<const double> constants) {
        for (int i = 0; i < 16; ++i) {
            dq(i < 8 ? sign_bit : ~sign_bit);
        }
        for (const double value : constants) {
            for (std::size_t i = 0; i < constant_copies(); ++i) {
                dq(std::bit_cast<std::uint64_t>(value));
            }
        }
        setSize((getSize() + 63) / 64 * 64);
    }

    std::size_t constant_copies() const { return lanes_ == 8 ? 1 : lanes_; }
    const void* constant(std::size_t index) const {
        return getCode() + 128 + 8 * constant_copies() * index;
    }

    void enter() {
        if (calls_) {
            for (const Name name : preserved_bases) {
                push(Xbyak::Reg64(name));
            }
            push(rax); // Aligns the stack.
        }
        lea(base(Area::scratch), ptr[rsi + (bias_ + scratch_alignment - 1)]);
        and_(base(Area::scratch), static_cast<std::uint32_t>(-scratch_alignment));
        for (std::size_t bank = 0; bank < graph::memory_banks; ++bank) {
            mov(base(static_cast<Area>(bank)), ptr[rdi + 8 * bank]);
            sub(base(static_cast<Area>(bank)), -bias_);
        }
    }

    Xbyak::Reg64 base(Area area) const {
        return Xbyak::Reg64((calls_ ? preserved_bases : volatile_bases)[static_cast<int>(area)]);
    }

    Xbyak::Address address(Slot slot, std::size_t lane = 0) const {
        if (slot.area == Area::constants) {
            return (lanes_ == 8 ? ptr_b : ptr)[rip + constant(slot.index)];
        }
        // Xbyak subtracts an offset much faster than it adds one.
        return ptr[origins_[static_cast<int>(slot.area)] -
                   (bias_ - 8 * (slot.index * lanes_ + lane))];
    }

    std::size_t doubles(Slot slot) const { return lanes_ * slot.width; }

    static Xmm vector(Register r, std::size_t size) {
        return size <= 2 ? Xmm(r) : Xmm(size == 4 ? Xmm::YMM : Xmm::ZMM, r);
    }
    Xmm vector(Register r) const { return vector(r, size_); }

    /// Other code may use the older encodings, which stall after wide registers were written.
    void clear_upper_halves() {
        if (widest_ > 2) {
            vzeroupper();
        }
    }

    /// An instruction's last operand, and only that, may be in memory.
    template <class Emit> void with(const Operand& operand, Emit emit) {
        operand.in_memory() ? emit(address(operand.slot)) : emit(fetch(operand));
    }

    Xmm fetch(const Operand& operand) {
        if (operand.in_memory()) {
            load(spare_, operand.slot);
        }
        return vector(operand.in_memory() ? spare_ : operand.in, doubles(operand.slot));
    }

    void move(Register to, const Operand& from) {
        if (from.in_memory()) {
            load(to, from.slot);
        } else if (from.in != to) {
            vmovapd(vector(to), vector(from.in));
        }
    }

    void part(Register to, const Operand& whole, std::uint32_t first) {
        const std::size_t size = doubles(whole.slot);
        if (whole.in_memory()) {
            load(to, {whole.slot.area, whole.slot.index + first, static_cast<std::uint8_t>(size_)});
        } else if (first == 0) {
            move(to, whole);
        } else if (first == 1 && size_ == 1) {
            vunpckhpd(Xmm(to), Xmm(whole.in), Xmm(whole.in));
        } else if (avx512_) {
            valignq(vector(to, size), fetch(whole), fetch(whole), first);
        } else {
            constexpr unsigned in_order = 0b11'10'01'00;
            vpermpd(Xbyak::Ymm(to), Xbyak::Ymm(whole.in), in_order >> 2 * first);
        }
    }

    void spread(Register to, const Operand& scalar) {
        with(scalar, [&](const auto& last) {
            size_ == 2 ? vmovddup(Xmm(to), last) : vbroadcastsd(wide(vector(to)), last);
        });
    }

    void join(Register to, const Operand& low, const Operand& high) {
        const Xmm first = vector(fetch(low).getIdx());
        if (size_ == 2) {
            high.in_memory() ? vmovhpd(Xmm(to), first, address(high.slot))
                             : vunpcklpd(Xmm(to), first, Xmm(high.in));
            return;
        }
        with(high, [&](const auto& last) {
            if (size_ == 8) {
                vinsertf64x4(Xbyak::Zmm(to), Xbyak::Zmm(first.getIdx()), last, 1);
            } else if (avx512_) {
                vinsertf64x2(Xbyak::Ymm(to), wide(first), last, 1);
            } else {
                vinsertf128(Xbyak::Ymm(to), wide(first), last, 1);
            }
        });
    }

    /// Works on whole registers, since the sources may be wider than the result.
    void shuffle(Register to, Register a, Register b, Register picks) {
        using Xbyak::Zmm;
        size_ = widest_ = 8;
        if (a == b) {
            vpermpd(Zmm(to), Zmm(picks), Zmm(a));
        } else if (to == a) {
            vpermt2pd(Zmm(to), Zmm(picks), Zmm(b));
        } else {
            const Register result = to == b ? spare_ : to;
            move(result, {picks});
            vpermi2pd(Zmm(result), Zmm(a), Zmm(b));
            move(to, {result});
        }
    }

    /// The same register, as the type that Xbyak asks for where an xmm would not do.
    static Xbyak::Ymm wide(const Xmm& r) {
        return Xbyak::Ymm(r.getIdx(), r.isZMM() ? Xmm::ZMM : Xmm::YMM, r.getBit());
    }

    void mend(std::uint32_t request, const Xmm& value) {
        constexpr std::uint8_t unordered = 3;
        Xbyak::Label sound;
        if (size_ == 1) {
            vucomisd(value, value);
            jnp(sound);
        } else if (avx512_) {
            vcmppd(k1, value, value, unordered);
            kortestb(k1, k1);
            jz(sound);
        } else {
            vcmppd(vector(spare_), value, value, unordered);
            vtestpd(vector(spare_), vector(spare_));
            jz(sound);
        }
        mov(r10d, request);
        CodeGenerator::call(mender_);
        L(sound);
        mends_ = true;
    }

    /// Carries out the request in r10, and keeps all other registers.
    void write_mender() {
        L(mender_);
        const auto saved = [&](Register r) { return ptr[rsp + 8 * widest_ * r]; };
        // On entry the stack is off by the return addresses of this and of the kernel, and by the
        // odd number of registers that a kernel which calls has pushed.
        const std::size_t frame = 8 * widest_ * (spare_ + 1) + (calls_ ? 8 : 0);
        static_assert(8 * 8 * 32 + 8 + x86_calls.shadow_space < platform::largest_unprobed_frame);
        for (const Name name : volatile_bases) {
            push(Xbyak::Reg64(name));
        }
        sub(rsp, frame);
        for (Register r = 0; r <= spare_; ++r) {
            widest_ == 1 ? vmovsd(saved(r), Xmm(r)) : vmovupd(saved(r), vector(r, widest_));
        }
        mov(integer_argument(0).cvt32(), r10d);
        mov(integer_argument(1).cvt32(), widest_);
        mov(integer_argument(2), rsp);
        jump_and_return({reinterpret_cast<const void*>(mend_saved)});
        for (Register r = 0; r <= spare_; ++r) {
            widest_ == 1 ? vmovsd(Xmm(r), saved(r)) : vmovupd(vector(r, widest_), saved(r));
        }
        add(rsp, frame);
        for (auto name = volatile_bases.rbegin(); name != volatile_bases.rend(); ++name) {
            pop(Xbyak::Reg64(*name));
        }
        ret();
    }

    void unary(Code code, const Xmm& to, const Xmm& a) {
        const int rounding = code == Code::floor ? 9 : 10;
        if (code == Code::neg) {
            vxorpd(to, a, ptr[rip + getCode()]);
        } else if (code == Code::abs) {
            vandpd(to, a, ptr[rip + (getCode() + 64)]);
        } else if (code == Code::sqrt) {
            size_ == 1 ? vsqrtsd(to, a, a) : vsqrtpd(to, a);
        } else if (code == Code::shift_left) {
            vpsllq(to, a, graph::rough_shift);
        } else if (code == Code::shift_right) {
            vpsrlq(to, a, graph::rough_shift);
        } else if (avx512_) {
            size_ == 1 ? vrndscalesd(to, a, a, rounding) : vrndscalepd(to, a, rounding);
        } else {
            size_ == 1 ? vroundsd(to, a, a, rounding) : vroundpd(to, a, rounding);
        }
    }

    void binary(Code code, const Xmm& to, const Xmm& a, const Xbyak::Operand& b) {
        const bool one = size_ == 1;
        // clang-format off
        switch (code) {
        case Code::add: return one ? vaddsd(to, a, b) : vaddpd(to, a, b);
        case Code::sub: return one ? vsubsd(to, a, b) : vsubpd(to, a, b);
        case Code::mul: return one ? vmulsd(to, a, b) : vmulpd(to, a, b);
        case Code::div: return one ? vdivsd(to, a, b) : vdivpd(to, a, b);
        case Code::lesser: return one ? vminsd(to, a, b) : vminpd(to, a, b);
        case Code::greater: return one ? vmaxsd(to, a, b) : vmaxpd(to, a, b);
        case Code::bit_and: return vandpd(to, a, b);
        case Code::bit_or: return vorpd(to, a, b);
        case Code::mask_equal: return compare(to, a, b, 0);
        case Code::mask_less: return compare(to, a, b, 1);
        case Code::mask_less_equal: return compare(to, a, b, 2);
        default: return compare(to, a, b, 4);
        }
        // clang-format on
    }

    void compare(const Xmm& to, const Xmm& a, const Xbyak::Operand& b, std::uint8_t predicate) {
        if (size_ < 8 && (to.getIdx() | a.getIdx() | b.getIdx()) < 16) {
            size_ == 1 ? vcmpsd(to, a, b, predicate) : vcmppd(to, a, b, predicate);
        } else {
            size_ == 1 ? vcmpsd(k1, a, b, predicate) : vcmppd(k1, a, b, predicate);
            vpmovm2q(to, k1);
        }
    }

    /// The immediates are the truth table of `mask ? then : otherwise` in each order of operands.
    void blend(Register to, Register mask, Register then, Register otherwise) {
        if (!avx512_) {
            vblendvpd(vector(to), vector(otherwise), vector(then), vector(mask));
        } else if (to == then) {
            vpternlogq(vector(to), vector(mask), vector(otherwise), 0xE2);
        } else if (to == otherwise) {
            vpternlogq(vector(to), vector(mask), vector(then), 0xB8);
        } else {
            move(to, {mask});
            vpternlogq(vector(to), vector(then), vector(otherwise), 0xCA);
        }
    }

    /// The instruction overwrites one of its three operands, and has a form for each.
    void fuse(Code code, Register to, Operand a, Operand b, const Operand& c) {
        if (b.in == to || (a.in_memory() && !b.in_memory())) {
            std::swap(a, b);
        }
        if (c.in == to || a.in != to) {
            move(to, c);
            with(b, [&](const auto& last) { fused(code, Form::into_sum, to, fetch(a), last); });
        } else if (b.in_memory()) {
            fused(code, Form::factor_last, to, fetch(c), address(b.slot));
        } else {
            with(c, [&](const auto& last) { fused(code, Form::sum_last, to, fetch(b), last); });
        }
    }

    enum class Form { factor_last, sum_last, into_sum };

    void fused(Code code, Form form, Register to, const Xmm& second, const Xbyak::Operand& last) {
        using G = Xbyak::CodeGenerator;
        static constexpr void (G::*forms[4][6])(const Xmm&, const Xmm&, const Xbyak::Operand&) = {
            {&G::vfmadd132sd, &G::vfmadd213sd, &G::vfmadd231sd, //
             &G::vfmadd132pd, &G::vfmadd213pd, &G::vfmadd231pd},
            {&G::vfnmadd132sd, &G::vfnmadd213sd, &G::vfnmadd231sd, //
             &G::vfnmadd132pd, &G::vfnmadd213pd, &G::vfnmadd231pd},
            {&G::vfmsub132sd, &G::vfmsub213sd, &G::vfmsub231sd, //
             &G::vfmsub132pd, &G::vfmsub213pd, &G::vfmsub231pd},
            {&G::vfnmsub132sd, &G::vfnmsub213sd, &G::vfnmsub231sd, //
             &G::vfnmsub132pd, &G::vfnmsub213pd, &G::vfnmsub231pd}};
        const int row = static_cast<int>(code) - static_cast<int>(Code::fmadd);
        const int column = static_cast<int>(form) + (size_ == 1 ? 0 : 3);
        (static_cast<G&>(*this).*forms[row][column])(vector(to), second, last);
    }

    void call_each_lane(const Callee& callee, std::span<const Operand> arguments) {
        for (std::uint32_t k = 0; k < arguments.size(); ++k) {
            vmovupd(address({Area::scratch, k}), fetch(arguments[k]));
        }
        for (std::size_t lane = 0; lane < lanes_; ++lane) {
            for (std::uint32_t k = 0; k < arguments.size(); ++k) {
                vmovsd(Xmm(static_cast<int>(k)), address({Area::scratch, k}, lane));
            }
            jump_and_return(callee);
            vmovsd(address({Area::scratch, 0}, lane), xmm0);
        }
        load(0, {Area::scratch, 0});
    }

    static Xbyak::Reg64 integer_argument(std::size_t position) {
        return Xbyak::Reg64(x86_calls.integer_arguments.at(position));
    }

    /// The operands are in xmm0 and xmm1. A function with a context takes just one.
    void jump_and_return(const Callee& callee) {
        clear_upper_halves();
        if (callee.context != nullptr) {
            mov(integer_argument(0), reinterpret_cast<std::uintptr_t>(callee.context));
            if (x86_calls.by_position) {
                vmovapd(xmm1, xmm0);
            }
        }
        if (x86_calls.shadow_space > 0) {
            sub(rsp, x86_calls.shadow_space);
        }
        const auto function = reinterpret_cast<std::intptr_t>(callee.function);
        if (std::abs(function - reinterpret_cast<std::intptr_t>(getCurr())) < INT32_MAX - 16) {
            CodeGenerator::call(callee.function);
        } else {
            mov(rax, function);
            CodeGenerator::call(rax);
        }
        if (x86_calls.shadow_space > 0) {
            add(rsp, x86_calls.shadow_space);
        }
    }

    std::size_t lanes_;
    std::size_t size_ = lanes_;   // The doubles that the present instruction handles.
    std::size_t widest_ = lanes_; // And the most so far.
    bool avx512_;
    bool calls_;
    Register spare_;     // The last register, which the allocator does not know.
    std::uint32_t bias_; // Added to each base, so that negative one-byte offsets serve too.
    std::array<Xbyak::RegExp, volatile_bases.size()> origins_;
    std::size_t entry_ = 0;
    Xbyak::Label mender_;
    bool mends_ = false;
};

} // namespace

Processor host_processor(bool baseline) {
    if (platform::vector_width < 4) {
        return {};
    }
    return {"x86-64", baseline ? 4 : platform::vector_width};
}

std::unique_ptr<Emitter> make_emitter(const Listing& listing, Target target,
                                      std::span<std::byte> buffer) {
    return std::make_unique<X86Emitter>(listing, target, buffer);
}

} // namespace odewire::codegen

#endif
