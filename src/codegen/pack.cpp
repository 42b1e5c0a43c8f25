// Packs like operations of one run into vector instructions (Larsen and Amarasinghe, PLDI 2000).
// A pack is a few instructions with one code. Packs grow from seeds towards their operands, and are
// then cut back to what repays moving values into and out of vectors. Each value still comes from
// the same operation on the same operands, so no bit changes.
#include <algorithm>
#include <bit>
#include <map>
#include <memory_resource>
#include <unordered_map>

#include "codegen/listing.hpp"

namespace odewire::codegen {
namespace {

using graph::none;

constexpr std::size_t widest_pack = 8;
using Members = std::array<Ref, widest_pack>;

/// How many plain instructions take as much of the processor as this one.
int cost(const Instruction& instruction) {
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
bool is_costly(const Instruction& instruction) {
    return cost(instruction) > 2 && !is_call(instruction.code);
}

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

class PackFinder {
public:
    explicit PackFinder(Packs& packs) : packs_(packs), code_(packs.code) {}

    /// Gives their gain. A listing that `waits` gains only from packing its formulas.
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
        std::vector<std::pair<std::uint32_t, Tuple>>
            to_assemble; // Priced once all packs are known.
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

/// One member of each pack, and each instruction outside them, users first. Dissolves packs that
/// wait for each other.
std::vector<Ref> users_first(Packs& packs) {
    std::vector<std::uint32_t> waiting = packs.uses;
    std::vector<std::uint8_t> ready(packs.all.size());
    std::vector<Ref> order;
    order.reserve(waiting.size());
    const auto release = [&](Ref ref) {
        const std::uint32_t home = packs.home[ref];
        if (home == none || ++ready[home] == packs.all[home].tuple.count) {
            order.push_back(ref);
        }
    };
    std::size_t done = 0;
    for (auto ref = static_cast<Ref>(waiting.size()); ref-- > 0;) {
        if (packs.code[ref].code == Code::store) {
            release(ref);
        }
    }
    for (auto ref = static_cast<Ref>(waiting.size()); ref-- > 0;) {
        for (; done < order.size(); ++done) {
            const Ref next = order[done];
            const std::uint32_t home = packs.home[next];
            for (const Ref member :
                 home == none ? std::span(&next, 1) : packs.all[home].tuple.given()) {
                for (const Ref operand : packs.code[member].used()) {
                    if (--waiting[operand] == 0) {
                        release(operand);
                    }
                }
            }
        }
        // All that comes later has its place, so this instruction waits only for its pack.
        if (const std::uint32_t home = packs.home[ref];
            home != none && ready[home] < packs.all[home].tuple.count) {
            packs.dissolve(packs.all[home]);
            for (const Ref member : packs.all[home].tuple.given()) {
                if (waiting[member] == 0) {
                    release(member);
                }
            }
        }
    }
    return order;
}

/// Writes the listing again, with its packs and the moves between them.
class PackWriter {
public:
    PackWriter(const Listing& listing, Packs& packs)
        : packs_(packs), code_(packs.code),
          scalars_(code_.size(), none), out_{{}, listing.constants, listing.callees} {}

    Listing run() && {
        out_.instructions.reserve(code_.size());
        const std::vector<Ref> order = users_first(packs_);
        for (auto ref = order.rbegin(); ref != order.rend(); ++ref) {
            if (code_[*ref].code != Code::store && code_[*ref].code != Code::load) {
                write(*ref);
            }
        }
        // The scheduler follows the order of the stores.
        for (Ref ref = 0; ref < code_.size(); ++ref) {
            if (code_[ref].code == Code::store &&
                (packs_.home[ref] == none || packs_.place(ref) == 0)) {
                write(ref);
            }
        }
        return std::move(out_);
    }

private:
    void write(Ref ref) {
        Instruction instruction = code_[ref];
        Pack* pack = packs_.home[ref] == none ? nullptr : &packs_.all[packs_.home[ref]];
        instruction.operands = {};
        instruction.width = pack != nullptr ? pack->tuple.width() : 1;
        for (int k = 0; k < operand_count(instruction.code); ++k) {
            instruction.operands[k] = pack != nullptr
                                          ? vector(packs_.operands(pack->tuple, k).filled())
                                          : scalar(code_[ref].operands[k]);
        }
        (pack != nullptr ? pack->packed : scalars_[ref]) = out_.append(instruction);
    }

    Ref scalar(Ref ref) {
        if (scalars_[ref] == none) {
            scalars_[ref] = packs_.home[ref] == none ? out_.append(code_[ref]) : part(ref, 1);
        }
        return scalars_[ref];
    }

    Ref part(Ref first, std::uint8_t width) {
        const Ref whole = packs_.all[packs_.home[first]].packed;
        return out_.append({Code::part, Area::scratch, width, packs_.place(first), {whole}});
    }

    Ref vector(std::span<const Ref> refs) {
        if (refs.size() == 1) {
            return scalar(refs[0]);
        }
        if (const std::uint32_t home = packs_.home[refs[0]];
            home != none && std::ranges::equal(refs, packs_.all[home].tuple.filled())) {
            return packs_.all[home].packed;
        }
        Ref& known = packs_.assembled.try_emplace(Tuple(refs), none).first->second;
        if (known == none) {
            known = assemble(refs);
        }
        return known;
    }

    Ref integers(const Members& values) {
        const auto [known, added] = integers_.try_emplace(values);
        if (added) {
            std::array<double, widest_pack> bits{};
            std::transform(values.begin(), values.end(), bits.begin(),
                           [](std::uint64_t value) { return std::bit_cast<double>(value); });
            known->second = out_.constant(bits);
        }
        return known->second;
    }

    /// Merges the packs that hold the values into the first, one at a time.
    Ref shuffle(std::span<const Ref> refs) {
        const Tuple sources = packs_.one_from_each_pack(refs);
        Ref merged = packs_.all[packs_.home[refs[0]]].packed;
        for (std::size_t k = 1; k < std::max<std::size_t>(sources.count, 2); ++k) {
            const std::uint32_t next = packs_.home[sources.members[k]];
            Members picks{};
            for (std::uint32_t i = 0; i < refs.size(); ++i) {
                const std::uint32_t place = packs_.place(refs[i]);
                const std::uint32_t kept = k == 1 ? place : i;
                picks[i] = packs_.home[refs[i]] == next ? widest_pack + place : kept;
            }
            const auto width = static_cast<std::uint8_t>(refs.size());
            const std::array operands{merged, packs_.all[next].packed, integers(picks)};
            merged = out_.append({Code::shuffle, Area::scratch, width, 0, operands});
        }
        return merged;
    }

    Ref assemble(std::span<const Ref> refs) {
        const auto width = static_cast<std::uint8_t>(refs.size());
        switch (packs_.source(refs)) {
        case Packs::Source::one_value:
            return out_.append({Code::spread, Area::scratch, width, 0, {scalar(refs[0])}});
        case Packs::Source::constants: {
            std::array<double, widest_pack> values{};
            std::transform(refs.begin(), refs.end(), values.begin(),
                           [&](Ref ref) { return out_.constants[code_[ref].index]; });
            return out_.constant(std::span(values).first(width));
        }
        case Packs::Source::memory:
            return out_.append({Code::load, code_[refs[0]].area, width, code_[refs[0]].index});
        case Packs::Source::pack:
            return part(refs[0], width);
        case Packs::Source::shuffle:
            return shuffle(refs);
        default:
            const std::array<Ref, 3> halves{vector(refs.first(width / 2)),
                                            vector(refs.last(width / 2))};
            return out_.append({Code::join, Area::scratch, width, 0, halves});
        }
    }

    Packs& packs_;
    std::span<const Instruction> code_;
    std::vector<Ref> scalars_;
    std::map<Members, Ref> integers_;
    Listing out_;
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
    const double gain = PackFinder(packs).run(before.waits());
    if (gain <= least_saving * before.work) {
        return;
    }
    Listing packed = PackWriter(listing, packs).run();
    if (Burden(packed).cycles() < (1 - least_saving) * before.cycles()) {
        listing = std::move(packed);
    }
}

} // namespace odewire::codegen
