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

    /// Random numbers come in batches of this many firings: their choices, and then their waits.
    static constexpr std::size_t batch = 32;

    /// Kernels that take whole firings without a branch, for a few steady channels that affect
    /// nothing else. They read the counts, the time since the start and a batch from work[0] on.
    struct Cruise {
        static constexpr std::size_t stride = 4;
        /// What they store after the new counts. The first adds up each firing's propensities.
        enum Report : std::uint8_t { totals, elapsed, least_propensity, least_count, reports };

        codegen::Kernel one;
        codegen::Kernel several; ///< `stride` of them, which keeps the counts in registers.
    };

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

    /// Null if the channels are not of that kind.
    const Cruise* cruise() const { return cruise_ ? &*cruise_ : nullptr; }
    /// Minus the logarithm of each number in the work bank.
    const Routine& logarithms() const { return *logarithms_; }

private:
    void sort_channels(std::span<const Id> continuous);
    void find_readers(std::size_t variables);
    void compile(Readers& readers, std::uint32_t patience);
    void find_effects(const Lowered& lowered, std::span<const Id> continuous);
    codegen::Kernel record_firings(std::size_t count, std::size_t variables) const;

    Workshop* workshop_;
    std::vector<Id> values_;
    std::vector<Entry> entries_;
    std::deque<Readers> readers_;
    const Readers* all_ = nullptr;
    graph::Tape varying_tape_;
    std::optional<Cruise> cruise_;
    std::optional<Routine> logarithms_;
};

} // namespace odewire::solve
