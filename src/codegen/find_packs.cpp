// Packs grow from seeds towards their operands, and are then cut back to what repays moving values
// into and out of vectors.
#include "codegen/packs.hpp"

namespace odewire::codegen {
namespace {

class PackFinder {
public:
    explicit PackFinder(Packs& packs) : packs_(packs), code_(packs.code) {}

    double run(bool waits) {
        // A shape is a hash of the expression beneath, each level shifted further out of it. So it
        // knows the top ten levels, and its lowest bits know just the top one.
        constexpr unsigned bits_per_level = 6;
        std::vector<std::uint64_t> shapes(code_.size());
        std::vector<std::uint32_t> tiers(code_.size()); // The longest chain of costly operations.
        std::vector<Seed> alike;
        std::vector<Seed> neighbours;
        std::vector<Seed> compared; // The terms of a least or a greatest.
        std::vector<Seed> costly;
        for (Ref ref = 0; ref < code_.size(); ++ref) {
            const Instruction& each = code_[ref];
            std::uint64_t beneath = static_cast<unsigned>(each.area);
            for (const Ref operand : each.used()) {
                beneath = 3 * beneath + shapes[operand];
                tiers[ref] = std::max(tiers[ref], tiers[operand]);
            }
            shapes[ref] = beneath << bits_per_level | static_cast<unsigned>(each.code);
            if (waits && !is_formula(each.code)) {
                continue;
            }
            if (each.code == Code::store) {
                alike.emplace_back(shapes[ref], ref);
                neighbours.emplace_back(shapes[ref] % (1U << 2 * bits_per_level), ref);
            } else if (each.code == Code::lesser || each.code == Code::greater) {
                for (const Ref term : each.used()) {
                    if (code_[term].code != each.code && packs_.uses[ref] > 0) {
                        compared.emplace_back(shapes[term], term);
                    }
                }
            } else if (is_costly(each) && packs_.uses[ref] > 0) {
                // Those of a tier do not need each other. The last tier is sown first.
                const std::uint64_t tier = ~++tiers[ref];
                costly.emplace_back(
                    tier << 32U | each.index << 8U | static_cast<unsigned>(each.code), ref);
            }
        }
        const std::size_t half_full = std::max<std::size_t>(packs_.width / 2, 2);
        sow(alike, half_full);
        sow(neighbours, half_full);
        sow(compared, half_full);
        sow(costly, 2);
        return gain_;
    }

private:
    using Seed = std::pair<std::uint64_t, Ref>; // Only those with equal keys share a pack.

    void sow(std::vector<Seed>& seeds, std::size_t fewest) {
        // What one seed gives up, the next may try again. This keeps the work linear.
        tries_left_ = static_cast<std::ptrdiff_t>(code_.size());
        std::sort(seeds.begin(), seeds.end());
        std::vector<Ref> group;
        for (std::size_t i = 0; i < seeds.size() && tries_left_ > 0; ++i) {
            const auto [key, ref] = seeds[i];
            if (packs_.home[ref] == none) {
                group.push_back(ref);
            }
            if (group.size() == packs_.width || i + 1 == seeds.size() ||
                seeds[i + 1].first != key) {
                if (group.size() >= fewest) {
                    grow(Tuple(group));
                }
                group.clear();
            }
        }
    }

    bool can_pack(const Tuple& tuple) const {
        const Instruction& first = code_[tuple.members[0]];
        if (first.code == Code::store) {
            return packs_.adjacent(tuple.filled());
        }
        if (first.code == Code::load || is_call(first.code)) {
            return false;
        }
        for (const Ref ref : tuple.given()) {
            if (code_[ref].code != first.code || code_[ref].index != first.index ||
                packs_.home[ref] != none) {
                return false;
            }
        }
        for (std::size_t i = 1; i < tuple.count; ++i) {
            for (std::size_t j = 0; j < i; ++j) {
                if (tuple.members[i] == tuple.members[j]) {
                    return false;
                }
            }
        }
        return true;
    }

    void claim(const Tuple& tuple, std::uint32_t parent) {
        for (const Ref member : tuple.given()) {
            packs_.home[member] = static_cast<std::uint32_t>(packs_.all.size());
        }
        packs_.all.push_back({tuple, parent, parent != none ? 1U : 0U,
                              (tuple.count - 1) * cost(code_[tuple.members[0]])});
        tries_left_ -= tuple.count;
    }

    void grow(Tuple seed) {
        if (code_[seed.members[0]].code == Code::store && !can_pack(seed)) {
            seed = packs_.operands(seed, 0);
        }
        if (!can_pack(seed)) {
            return;
        }
        const auto first = static_cast<std::uint32_t>(packs_.all.size());
        claim(seed, none);
        // These are priced once all packs are known.
        std::vector<std::pair<std::uint32_t, Tuple>> to_assemble;
        for (std::uint32_t p = first; p < packs_.all.size(); ++p) {
            for (int k = 0; k < operand_count(code_[packs_.all[p].tuple.members[0]].code); ++k) {
                const Tuple tuple = packs_.operands(packs_.all[p].tuple, k);
                const std::uint32_t home = packs_.home[tuple.members[0]];
                if (home != none && packs_.all[home].tuple == tuple) {
                    ++packs_.all[home].users;
                } else if (can_pack(tuple)) {
                    claim(tuple, p);
                } else if (!packs_.is_free(tuple.filled()) &&
                           packs_.assembled.try_emplace(tuple, none).second) {
                    to_assemble.emplace_back(p, tuple);
                }
            }
        }
        for (const auto& [p, tuple] : to_assemble) {
            packs_.all[p].gain -= moves_for(tuple.filled());
        }
        cut_back(first);
    }

    /// The instructions that bring these values into one vector.
    int moves_for(std::span<const Ref> refs) const {
        const std::size_t half = refs.size() / 2;
        if (half == 0) {
            return 0;
        }
        switch (packs_.source(refs)) {
        case Packs::Source::halves:
            return 1 + moves_for(refs.first(half)) + moves_for(refs.last(half));
        case Packs::Source::pack:
            return 1;
        case Packs::Source::shuffle:
            // Its values are charged to their packs as if taken out one by one, which they are not.
            return packs_.one_from_each_pack(refs).count - static_cast<int>(half);
        default:
            return 0;
        }
    }

    /// Keeps each pack that, with all that grew from it, costs less than joining its scalars.
    void cut_back(std::uint32_t first) {
        const auto least_gain = [](const Pack& pack) {
            return pack.parent == none ? 0 : 1 - pack.tuple.count;
        };
        for (std::size_t p = packs_.all.size(); p-- > first;) {
            Pack& pack = packs_.all[p];
            for (const Ref member : pack.tuple.given()) {
                pack.gain -= packs_.uses[member] > pack.users ? 1 : 0;
            }
            if (pack.parent != none) {
                packs_.all[pack.parent].gain += std::max(pack.gain, least_gain(pack));
            }
        }
        for (const Pack& pack : std::span(packs_.all).subspan(first)) {
            const bool orphan = pack.parent != none &&
                                packs_.home[packs_.all[pack.parent].tuple.members[0]] == none;
            if (orphan || pack.gain <= least_gain(pack)) {
                packs_.dissolve(pack);
            }
        }
        gain_ += std::max(packs_.all[first].gain, 0);
    }

    Packs& packs_;
    std::span<const Instruction> code_;
    std::ptrdiff_t tries_left_ = 0;
    double gain_ = 0;
};

} // namespace

double find_packs(Packs& packs, bool waits) {
    return PackFinder(packs).run(waits);
}

} // namespace odewire::codegen
