// Packs like operations of one run into vector instructions (Larsen and Amarasinghe, PLDI 2000).
// Each value still comes from the same operation on the same operands, so no bit changes.
#include "codegen/packs.hpp"

namespace odewire::codegen {
namespace {

/// What a listing asks of the processor. Packing lessens the work, and lengthens the chain.
struct Burden {
    explicit Burden(const Listing& listing) {
        std::vector<std::uint32_t> ready(listing.instructions.size());
        for (Ref ref = 0; ref < ready.size(); ++ref) {
            const Instruction& instruction = listing.instructions[ref];
            if (instruction.code == Code::load) {
                continue;
            }
            std::uint32_t start = 0;
            for (const Ref operand : instruction.used()) {
                start = std::max(start, ready[operand]);
            }
            ready[ref] = start + latency(instruction);
            chain = std::max(chain, ready[ref]);
            work += cost(instruction);
            has_formulas = has_formulas || (is_formula(instruction.code) && is_costly(instruction));
        }
    }

    /// Whether the processor mostly waits for results, with room to start more.
    bool waits() const { return work < started_per_cycle * chain; }

    /// Roughly. The lesser of the two bounds is half hidden by the greater.
    double cycles() const {
        const double starting = work / started_per_cycle;
        return std::max<double>(starting, chain) + std::min<double>(starting, chain) / 2;
    }

    double work = 0;
    std::uint32_t chain = 0; // The cycles of the longest.
    bool has_formulas = false;
};

} // namespace

void pack(Listing& listing, std::size_t width) {
    // The estimates are rough, so packing must promise a clear gain.
    constexpr double least_saving = 0.04;
    const Burden before(listing);
    if (before.waits() && !before.has_formulas) {
        return;
    }
    Packs packs(listing, std::min(width, widest_pack));
    const double gain = find_packs(packs, before.waits());
    if (gain <= least_saving * before.work) {
        return;
    }
    Listing packed = write_packs(listing, packs);
    if (Burden(packed).cycles() < (1 - least_saving) * before.cycles()) {
        listing = std::move(packed);
    }
}

} // namespace odewire::codegen
