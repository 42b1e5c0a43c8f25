#include <map>

#include "codegen/packs.hpp"

namespace odewire::codegen {
namespace {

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

Listing write_packs(const Listing& listing, Packs& packs) {
    return PackWriter(listing, packs).run();
}

} // namespace odewire::codegen
