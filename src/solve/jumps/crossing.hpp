// Finding the first instant in a step at which a guard leaves its range.
#pragma once

#include "solve/base/polynomial.hpp"
#include "solve/jumps/switches.hpp"

namespace odewire::solve {

/// Splits the step until interval bounds show, for each piece, that every guard stays in range or
/// is monotone. So no window is too brief to be seen.
class CrossingSearch {
public:
    explicit CrossingSearch(Workspace& workspace) : w_(workspace), y_(workspace.size) {}

    /// The first time at which a guard is out of range, to rounding; NaN if there is none. Where
    /// the step is too intricate to clear, it is the time up to which it was cleared.
    /// It passes over the guards among `passable` that are monotone.
    double first_crossing(const Switches& switches, const Segment& segment,
                          std::span<const std::uint32_t> passable);
    /// Those, and the time at which one of them leaves a range.
    std::span<const std::uint32_t> passed() const { return passed_; }
    double time_of_leaving(std::size_t j, graph::Interval range);

    /// The mode's guards at a time in the last step searched.
    void guards_at(double t, std::vector<double>& values);
    /// Those at its end, if it had no crossing.
    std::span<const double> guards_at_end() const { return at_to_; }
    /// The guards that may turn inside it, near the end of their range.
    std::span<const std::uint32_t> turning() const { return turning_; }
    /// The time in it at which such a guard is furthest towards one side.
    double turning_point(std::size_t j, double side);

private:
    enum class Finding : std::uint8_t { clear, ends_decide, unclear };

    void expand_forms();
    void bound_piece(double from, double to);
    Finding examine(double from, double to);
    void pass_over(std::span<const std::uint32_t> passable);
    void note_turning();
    bool stays_in_range(std::size_t j, double width) const;
    bool is_flat(std::size_t j) const;
    bool any_outside(std::span<const double> values) const;
    double locate(double from, double to);
    double just_past(const Switches& switches, double time);

    Workspace& w_;
    const Mode* mode_ = nullptr;
    const GuardForms* forms_ = nullptr;
    const Segment* segment_ = nullptr;
    std::vector<graph::Interval> ranges_;
    std::vector<std::uint32_t> turning_;
    std::vector<std::uint32_t> passed_;
    Polynomial along_; // The forms along the step.
    std::vector<graph::Interval> form_bounds_;
    std::vector<graph::Interval> bounds_;
    std::vector<double> y_;
    std::vector<double> direction_;
    std::vector<double> at_from_, at_to_, between_;
};

} // namespace odewire::solve
