#include <utility>

#include "codegen/functions.hpp"
#include "codegen/listing.hpp"
#include "graph/elementary.hpp"

namespace odewire::codegen {
namespace {

using graph::Op;
using graph::elementary::has_formula;

/// Every rewriting here is exact, signs of zeros included. What it leaves unused is never emitted.
class Lowering {
public:
    Lowering(const graph::Tape& tape, std::size_t lanes) : tape_(tape), lanes_(lanes) {
        listing_.instructions.reserve(tape.nodes.size() + tape.nodes.size() / 4 +
                                      tape.roots.size() + 16);
        refs_.reserve(tape.nodes.size());
    }

    Listing run(std::span<const Store> stores) && {
        for (const graph::Node& node : tape_.nodes) {
            refs_.push_back(translate(node));
        }
        for (std::size_t i = 0; i < stores.size(); ++i) {
            append({Code::store,
                    static_cast<Area>(stores[i].bank),
                    1,
                    stores[i].index,
                    {refs_[tape_.roots[i]]}});
        }
        return std::move(listing_);
    }

private:
    Ref translate(const graph::Node& node) {
        if (node.op == Op::constant) {
            return constant(node.value());
        }
        if (node.op == Op::symbol) {
            return append({Code::load, static_cast<Area>(node.bank()), 1, node.index()});
        }
        const Ref a = refs_[node.a];
        const Ref b = graph::arity(node.op) > 1 ? refs_[node.b] : 0;
        // clang-format off
        switch (node.op) {
        case Op::neg: return make(Code::neg, a);
        case Op::abs: return make(Code::abs, a);
        case Op::sign: return sign(a);
        case Op::floor: return make(Code::floor, a);
        case Op::ceil: return make(Code::ceil, a);
        case Op::sqrt: return make(Code::sqrt, a);
        case Op::rough_log2: case Op::rough_exp2: return formula(node.op, a);
        case Op::add: return make(Code::add, a, b);
        case Op::sub: return make(Code::sub, a, b);
        case Op::mul: return make(Code::mul, a, b);
        case Op::div: return make(Code::div, a, b);
        case Op::min: return extreme(Code::lesser, a, b);
        case Op::max: return extreme(Code::greater, a, b);
        case Op::less: return compare(Code::mask_less, a, b);
        case Op::less_equal: return compare(Code::mask_less_equal, a, b);
        case Op::equal: return compare(Code::mask_equal, a, b);
        case Op::not_equal: return compare(Code::mask_not_equal, a, b);
        case Op::pow: return power(node, a, b);
        case Op::fma: return fused(a, b, refs_[node.c]);
        case Op::select: return append(listing_.choice(mask_of(a), b, refs_[node.c]));
        default: return has_formula(node.op) ? formula(node.op, a) : call(node, a, b);
        }
        // clang-format on
    }

    Ref append(const Instruction& instruction) { return listing_.append(instruction); }

    Ref make(Code code, Ref a, Ref b = 0, Ref c = 0) {
        return append({.code = code, .operands = {a, b, c}});
    }

    Ref formula(Op op, Ref a) {
        return append({.code = Code::formula, .index = static_cast<unsigned>(op), .operands = {a}});
    }

    /// A whole exponent needs none of the formula's work, and only a call can pass over that.
    Ref power(const graph::Node& node, Ref a, Ref b) {
        const graph::Node& exponent = tape_.nodes[node.b];
        const bool spelled_out = lanes_ > 1 || (exponent.op == Op::constant &&
                                                std::floor(exponent.value()) < exponent.value());
        return spelled_out ? append({.code = Code::power,
                                     .index = static_cast<unsigned>(Op::pow),
                                     .operands = {a, b}})
                           : call(node, a, b);
    }

    Ref constant(double value) { return listing_.constant({&value, 1}); }

    /// The constant -1, 0 or 1.
    Ref unit(int value) {
        Ref& ref = units_[value + 1];
        if (ref == graph::none) {
            ref = constant(value);
        }
        return ref;
    }

    Ref compare(Code code, Ref a, Ref b) {
        const Ref mask = make(code, a, b);
        return make(Code::bit_and, mask, unit(1));
    }

    Ref mask_of(Ref condition) {
        const Instruction source = listing_.instructions[condition];
        return source.code == Code::bit_and ? source.operands[0]
                                            : make(Code::mask_not_equal, condition, unit(0));
    }

    Ref sign(Ref a) {
        const Ref negative = make(Code::mask_less, a, unit(0));
        const Ref positive = make(Code::mask_less, unit(0), a);
        const Ref otherwise = make(Code::blend, negative, unit(-1), a);
        return make(Code::blend, positive, unit(1), otherwise);
    }

    /// The bare instruction passes on a NaN in `b` only. A full mask is itself a NaN.
    Ref extreme(Code code, Ref a, Ref b) {
        const Ref chosen = make(code, a, b);
        return make(Code::bit_or, chosen, make(Code::mask_not_equal, a, a));
    }

    /// Steps past a negation, and says whether there was one.
    bool strip_negation(Ref& ref) const {
        const Instruction& source = listing_.instructions[ref];
        if (source.code == Code::neg) {
            ref = source.operands[0];
        }
        return source.code == Code::neg;
    }

    Ref fused(Ref a, Ref b, Ref c) {
        const bool negate_product = strip_negation(a) != strip_negation(b);
        if (strip_negation(c)) {
            return make(negate_product ? Code::fnmsub : Code::fmsub, a, b, c);
        }
        return make(negate_product ? Code::fnmadd : Code::fmadd, a, b, c);
    }

    Ref call(const graph::Node& node, Ref a, Ref b) {
        const auto index = static_cast<std::uint32_t>(listing_.callees.size());
        const bool on_series = node.op == Op::search || node.op == Op::lookup;
        listing_.callees.push_back(on_series ? series_callee(node.op, *tape_.series[node.b])
                                             : maths_callee(node.op));
        const Code code = graph::arity(node.op) == 1 ? Code::call1 : Code::call2;
        return append({.code = code, .index = index, .operands = {a, b}});
    }

    const graph::Tape& tape_;
    std::size_t lanes_;
    Listing listing_;
    std::vector<Ref> refs_; // By the tape's ids.
    std::array<Ref, 3> units_{graph::none, graph::none, graph::none};
};

} // namespace

Listing lower(const graph::Tape& tape, std::span<const Store> stores, std::size_t lanes) {
    return Lowering(tape, lanes).run(stores);
}

} // namespace odewire::codegen
