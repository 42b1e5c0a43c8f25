#include <algorithm>
#include <map>

#include "codegen/listing.hpp"
#include "graph/elementary.hpp"

namespace odewire::codegen {
namespace {

/// Appends instructions of one width to a listing.
class Writer {
public:
    explicit Writer(Listing& listing) : listing_(listing) {}

    Ref make(Code code, std::array<Ref, 3> operands, std::uint32_t index = 0) {
        return listing_.append({code, Area::scratch, width, index, operands});
    }

    Ref constant(double value) {
        const auto [known, added] =
            constants_.try_emplace({std::bit_cast<std::uint64_t>(value), width});
        if (added) {
            known->second = listing_.constant(std::vector(width, value));
        }
        return known->second;
    }

    Listing& listing() { return listing_; }

    std::uint8_t width = 1;

private:
    Listing& listing_;
    std::map<std::pair<std::uint64_t, std::uint8_t>, Ref> constants_;
};

/// A number that lists what is done to it. One without a writer is a literal.
struct Listed {
    Listed(double value = 0) : literal(value) {}
    Listed(Writer* owner, Ref result) : writer(owner), ref(result) {}

    Writer* writer = nullptr;
    Ref ref = 0;
    double literal = 0;

    Ref in(Writer& owner) const { return writer != nullptr ? ref : owner.constant(literal); }

    static Listed make(Code code, Listed a) { return {a.writer, a.writer->make(code, {a.ref})}; }

    /// One of the first two is no literal.
    template <class... Third> static Listed make(Code code, Listed a, Listed b, Third... c) {
        Writer& owner = a.writer != nullptr ? *a.writer : *b.writer;
        return {&owner, owner.make(code, {a.in(owner), b.in(owner), c.in(owner)...})};
    }

    friend Listed operator-(Listed a) { return make(Code::neg, a); }
    friend Listed operator+(Listed a, Listed b) { return make(Code::add, a, b); }
    friend Listed operator-(Listed a, Listed b) { return make(Code::sub, a, b); }
    friend Listed operator*(Listed a, Listed b) { return make(Code::mul, a, b); }
    friend Listed operator/(Listed a, Listed b) { return make(Code::div, a, b); }
    friend Listed fma(Listed a, Listed b, Listed c) { return make(Code::fmadd, a, b, c); }
    friend Listed abs(Listed a) { return make(Code::abs, a); }
    friend Listed floor(Listed a) { return make(Code::floor, a); }

    friend Listed mantissa(Listed a) {
        const Listed fraction_bits = std::bit_cast<double>(graph::elementary::fraction_bits);
        return make(Code::bit_or, make(Code::bit_and, a, fraction_bits), 1.0);
    }

    friend Listed copysign(Listed size, Listed sign) {
        return make(Code::bit_or, abs(size), make(Code::bit_and, sign, Listed(-0.0)));
    }

    friend Listed if_less(Listed a, Listed b, Listed then, Listed otherwise) {
        const Listed mask = make(Code::mask_less, a, b);
        Writer& owner = *mask.writer;
        const Instruction choice =
            owner.listing().choice(mask.ref, then.in(owner), otherwise.in(owner));
        return {&owner, owner.make(choice.code, choice.operands)};
    }

    friend Listed rough_log2(Listed a) {
        const Listed shifted = make(Code::shift_right, a);
        return make(Code::bit_or, shifted, Listed(graph::rough_carrier)) - graph::rough_bias;
    }
    friend Listed rough_exp2(Listed a) { return make(Code::shift_left, a + graph::rough_bias); }
};

Listed spelled_out(graph::Op op, Listed x, Listed y) {
    if (op == graph::Op::rough_log2 || op == graph::Op::rough_exp2) {
        return op == graph::Op::rough_log2 ? rough_log2(x) : rough_exp2(x);
    }
    const Listed value = graph::elementary::formula(op, x, y);
    if (!graph::elementary::has_exceptions(op)) {
        return value;
    }
    return {x.writer,
            x.writer->make(Code::mend, {x.ref, y.ref, value.ref}, static_cast<unsigned>(op))};
}

} // namespace

void expand_formulas(Listing& listing) {
    const auto first = std::find_if(listing.instructions.begin(), listing.instructions.end(),
                                    [](const Instruction& each) { return is_formula(each.code); });
    const auto kept = static_cast<Ref>(first - listing.instructions.begin());
    std::vector<Instruction> rest(first, listing.instructions.end());
    listing.instructions.resize(kept);

    Writer writer(listing);
    std::vector<Ref> moved;
    moved.reserve(rest.size());
    for (Instruction& instruction : rest) {
        for (Ref& operand : instruction.operands) {
            operand = operand < kept ? operand : moved[operand - kept];
        }
        if (!is_formula(instruction.code)) {
            moved.push_back(listing.append(instruction));
            continue;
        }
        writer.width = instruction.width;
        const Listed x(&writer, instruction.used().front());
        const Listed y(&writer, instruction.used().back());
        moved.push_back(spelled_out(static_cast<graph::Op>(instruction.index), x, y).ref);
    }
}

} // namespace odewire::codegen
