// The reactions of a stochastic run, compiled so that a firing costs only what it changes.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "solve/base/lazy.hpp"
#include "solve/lower/lower.hpp"

namespace odewire::solve {

/// One direction of one reaction.
struct Channel {
    struct Change {
        std::uint32_t species; ///< A variable whose rate is 0.
        double amount;
    };

    Id propensity = graph::none;
    std::vector<Change> changes{};
};

/// Immutable to its users, so threads may share it. A channel is `steady` if only firings and
/// events change its propensity, and otherwise `varying`.
class Propensities {
public:
    /// What a firing means to the rest of the model, least first.
    enum class Effect : std::uint8_t {
        nothing,
        on_guards, ///< Which only counts move, so that it matters only if one changes its level.
        on_course, ///< The rates or a moving guard, so that the step ends there.
    };

    /// The channels that read a species.
    struct Readers {
        std::vector<std::uint32_t> steady;
        std::optional<Routine> values; ///< Of those.
        std::vector<std::uint32_t> varying;
        std::vector<Id> nodes; ///< Those of `varying_tape` that follow the species.
    };

    struct Entry {
        std::vector<Channel::Change> changes;
        std::vector<const Readers*> readers{};
        Effect effect = Effect::nothing;
        Id root = graph::none; ///< In `varying_tape`, if it is varying.
        std::unique_ptr<Routine> value{};
    };

    /// What `whole_firing` stores after the counts.
    enum Report : std::uint8_t { total, least_propensity, least_count, reports };
    /// Numbers that `logarithms` takes at once.
    static constexpr std::size_t batch = 32;

    /// The caller holds the workshop's lock. `values` stand for the channels' propensities.
    Propensities(Workshop& workshop, const Lowered& lowered, std::span<const Channel> channels,
                 std::span<const Id> continuous, std::vector<Id> values);

    std::size_t size() const { return entries_.size(); }
    const Entry& operator[](std::size_t channel) const { return entries_[channel]; }
    /// Every channel, with every node that follows a species. `everything` lists it alone.
    const Readers& all() const { return *all_; }
    std::span<const Readers* const> everything() const { return {&all_, 1}; }
    const graph::Tape& varying_tape() const { return varying_tape_; }
    graph::Tape tape_of(std::size_t channel) const;

    /// For a few steady channels that affect nothing else, a firing without a branch: from the
    /// counts and a uniform number in work[0] to the next counts. Otherwise null.
    const codegen::Kernel* whole_firing() const { return whole_ ? &*whole_ : nullptr; }
    /// Minus the logarithm of each number in the work bank.
    const Routine& logarithms() const { return *logarithms_; }

private:
    void sort_channels(std::span<const Id> continuous);
    void find_readers(std::size_t variables);
    void compile(Readers& readers, std::uint32_t patience);
    void find_effects(const Lowered& lowered, std::span<const Id> continuous);
    void record_whole_firing(std::size_t variables);

    Workshop* workshop_;
    std::vector<Id> values_;
    std::vector<Entry> entries_;
    std::deque<Readers> readers_;
    const Readers* all_ = nullptr;
    graph::Tape varying_tape_;
    std::optional<codegen::Kernel> whole_;
    std::optional<Routine> logarithms_;
};

} // namespace odewire::solve
