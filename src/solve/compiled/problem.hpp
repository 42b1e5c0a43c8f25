// All that is compiled for one system of equations. It sees expressions, never names or syntax.
#pragma once

#include <map>

#include "graph/event.hpp"
#include "solve/compiled/dynamics.hpp"
#include "solve/compiled/proofs.hpp"
#include "solve/compiled/propensities.hpp"
#include "solve/compiled/recollection.hpp"
#include "solve/lower/amplifiers.hpp"
#include "solve/lower/blocks.hpp"
#include "solve/lower/lower.hpp"
#include "solve/lower/timers.hpp"

namespace odewire::solve {

struct Equations {
    graph::Graph graph;
    std::vector<Id> rates;
    std::size_t inputs = 0;
    std::vector<graph::Event> events;
    bool allows_nan = false;   ///< An undefined condition is false, not an error.
    std::vector<Id> outputs{}; ///< What else a run may be asked to report.
    graph::Pasts pasts{};
    /// In increasing order, the variables whose rate stands for an expression that must be zero.
    std::vector<Id> algebraic{};
    std::vector<Id> invariants{};    ///< They are zero at the start, and the rates keep them so.
    std::vector<Channel> channels{}; ///< Of a stochastic run.
    std::vector<Id> species{};       ///< In increasing order, the variables that are counts.
    std::vector<graph::NoiseTerm> noise{}; ///< The rates are then the drift.
};

/// The guards, taken apart for bounding over a step. Their affine parts, the forms, are
/// polynomials along it, in which whatever should cancel does.
struct GuardForms {
    Routine values;
    Routine slopes; ///< Along the direction in the work bank: time's, then the state's.
    /// Each guard and then its slope, with form k at work[2k] and its slope at work[2k + 1].
    graph::Tape tape;
    std::vector<bool> opaque;
    std::vector<Id>
        angles; ///< The tape's atan2 nodes, which jump though their slopes do not show it.
};

/// The switches that slide along their thresholds, in increasing order, and how.
struct Slide {
    struct Member {
        std::uint32_t index;
        std::uint32_t leader; ///< Itself, or a switch with the same threshold whose side it takes.
        bool lags = false;    ///< It can only hold its guard's slope still, and not the guard.

        // NOLINTNEXTLINE(modernize-use-nullptr): it sees the 0 in the generated comparison.
        auto operator<=>(const Member&) const = default;
    };

    std::vector<Member> members;
    bool redundant = false; ///< Some of the thresholds imply another.

    bool operator<(const Slide& other) const {
        return std::tie(members, redundant) < std::tie(other.members, other.redundant);
    }
};

/// The system while some switches, most often none, slide along their thresholds.
class Mode {
public:
    /// Only a slide needs the blocks.
    Mode(Workshop& workshop, const Lowered& lowered, Slide slide, const Blocks* blocks = nullptr);

    const std::vector<std::uint32_t>& sliding() const { return sliding_; }
    const Slide& slide() const { return slide_; }
    /// Those of them that have a share of their own.
    const std::vector<std::uint32_t>& leaders() const { return leaders_; }
    /// Variables whose sign slides, such as the speed of a block that friction holds.
    const std::vector<Id>& held_at_zero() const { return held_at_zero_; }
    const Dynamics& dynamics() const { return *dynamics_; }
    std::size_t input_slots() const { return input_slots_; }
    /// Fills the slots for what depends on inputs and levels alone. Due after any of them changes.
    const Routine& prepare() const { return *prepare_; }
    /// What those slots hold. They come after `Lowered::input_slots`.
    const std::vector<Id>& hoisted() const { return hoisted_; }

    /// Each switch's guard, then each leader's share of its upper side.
    const Routine& guards() const { return *guards_; }
    const std::vector<Id>& guard_ids() const { return guard_ids_; }
    const GuardForms& guard_forms() const;

    /// The user's expressions as a run reports them: averaged over the sides of what slides.
    std::vector<Id> observed(std::span<const Id> expressions) const;

private:
    std::vector<Id> on_side(std::span<const Id> roots,
                            std::span<const std::size_t> upper = {}) const;
    std::vector<Id> blend(std::span<const Id> roots) const;
    std::vector<Id> find_shares(const Blocks& blocks);
    void refuse_algebraic_slide(std::span<const Id> guards,
                                std::span<const std::vector<Id>> kicks) const;
    void solve_for_shares(graph::Jacobian effects, std::span<const Id> drift);
    std::vector<Id> hold_exactly(std::vector<Id> rates);

    Workshop* workshop_;
    const Lowered* lowered_;
    Slide slide_;
    std::vector<std::uint32_t> sliding_;
    std::vector<std::uint32_t> leaders_;
    std::vector<Id> shares_;
    std::vector<Id> held_at_zero_;
    std::vector<Id> guard_ids_;
    std::vector<Id> hoisted_;
    std::size_t input_slots_;
    std::optional<Routine> prepare_;
    std::optional<Routine> guards_;
    std::optional<Dynamics> dynamics_;
    Lazy<GuardForms> guard_forms_;
};

struct EventRoutines {
    Routine values;
    Routine scales;
    Routine delay_and_priority;
};

/// Some expressions that the driver watches, in each form that it may need.
class Watched {
public:
    Watched(Workshop& workshop, std::vector<Id> ids)
        : workshop_(&workshop), ids_(std::move(ids)), values_(workshop, ids_) {}

    const Routine& values() const { return values_; }
    /// Their rates of change, given the variables' in the work bank.
    const Routine& slopes() const;
    /// The values, then the slopes.
    const graph::Tape& tape() const;

private:
    Workshop* workshop_;
    std::vector<Id> ids_;
    Routine values_;
    Lazy<Routine> slopes_;
    Lazy<graph::Tape> tape_;
};

/// Immutable to its users, so threads may share it.
class Problem {
public:
    explicit Problem(Equations equations);

    std::size_t size() const { return lowered_.rates.size(); }
    const Lowered& lowered() const { return lowered_; }
    bool allows_nan() const { return allows_nan_; }
    Workshop& workshop() const { return workshop_; }

    const Mode& plain() const { return plain_; }
    const Mode& mode(const Slide& slide) const;

    const Blocks& blocks() const;
    const Proofs& proofs() const;
    struct Amplified {
        Amplifiers amplifiers;
        Routine operands;
    };
    const Amplified& amplified() const;

    const Watched& switches() const { return switches_; }
    const Routine& gate_times() const { return *gate_times_; }
    const Watched& edges() const { return edges_; }
    const Watched& cones() const { return cones_; }
    const Watched& forcing() const { return forcing_; }

    /// Whether a propensity reads a variable that noise reaches.
    bool fires_by_noise() const { return fires_by_noise_; }

    /// Null if nothing looks back.
    const Recollection* recollection() const { return recollection_.get(); }

    const std::vector<graph::Event>& events() const { return events_; }
    const EventRoutines& routines(std::size_t event) const { return *routines_[event]; }
    const Timer& timer(std::size_t event) const { return timers_[event]; }
    /// The events whose conditions must be watched, and the values of those.
    const std::vector<std::size_t>& watched_events() const { return watched_events_; }
    const Routine& conditions() const { return conditions_; }
    /// The switches that only decide when to record an event.
    const std::vector<std::uint32_t>& passive() const { return passive_; }
    /// For each other event in turn: a timer's time, or the period, first, last and listed times.
    const Routine& schedules() const { return *schedules_; }
    const std::vector<Id>& schedule_ids() const { return schedule_ids_; }
    /// What each assignment of an event sets.
    const std::vector<graph::Node>& targets(std::size_t event) const { return targets_[event]; }

    const std::vector<Channel>& channels() const { return channels_; }
    const std::vector<Id>& species() const { return species_; }
    /// In increasing order, the variables that move between firings.
    const std::vector<Id>& continuous() const { return continuous_; }
    /// Whether there are firings, and neither a variable nor a guard moves between them.
    bool stands_still() const { return stands_still_; }
    const Propensities& propensities(const Mode& mode) const;

private:
    void compile_events();
    void note_firings(Equations& equations);
    Propensities compile_propensities(const Mode& mode) const;

    mutable Workshop workshop_;
    std::vector<graph::Event> events_;
    bool allows_nan_;
    std::vector<Id> written_; // The rates and outputs as the user wrote them.
    std::vector<Timer> timers_;
    std::vector<std::size_t> watched_events_;
    Lowered lowered_;
    Mode plain_;
    mutable std::map<Slide, Mode> sliding_modes_;
    Lazy<Blocks> blocks_;
    Lazy<Proofs> proofs_;
    Lazy<Amplified> amplified_;
    Watched switches_;
    Watched edges_;
    Watched cones_;
    Watched forcing_;
    Routine conditions_;
    std::vector<std::uint32_t> passive_;
    std::vector<Id> schedule_ids_;
    std::optional<Routine> schedules_;
    std::optional<Routine> gate_times_;
    std::vector<std::unique_ptr<EventRoutines>> routines_;
    std::vector<std::vector<graph::Node>> targets_;
    std::unique_ptr<const Recollection> recollection_;
    std::vector<Channel> channels_;
    std::vector<Id> species_;
    std::vector<Id> continuous_;
    bool fires_by_noise_ = false;
    bool stands_still_ = false;
    Lazy<Propensities> propensities_;
    mutable std::map<const Mode*, Lazy<Propensities>> sliding_propensities_;
};

} // namespace odewire::solve
