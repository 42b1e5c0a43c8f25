// Forward sensitivities: the derivatives of a run along some directions, found as it goes.
#pragma once

#include "solve/tangents/linear_stepper.hpp"
#include "solve/tangents/saltation.hpp"

namespace odewire::solve {

class Tangents final : public Saltation {
public:
    Tangents(const Derivatives& derivatives, std::vector<Seed> seeds, std::size_t directions);

    /// The columns must be the same throughout.
    void observe(const std::vector<Id>& columns, double t, const double* y) override;
    /// The derivatives of a column that was last observed.
    std::span<const double> observed(std::size_t column) const {
        return std::span(observed_).subspan(column * width_, directions_);
    }
    /// Those of a variable, between steps.
    std::span<const double> of_variable(std::size_t i);
    /// The error that is allowed in one of those, however small it is.
    double atol(std::size_t i, std::size_t direction) const { return stepper_->atol(i, direction); }
    std::size_t directions() const { return directions_; }
    /// Whether they have made the run fail.
    bool is_lost() const { return lost_; }

    void start(const Scene& scene, bool adaptive) override;
    double largest_step() const override;
    void follow(const Stride& stride) override;
    void arrive(const Mode& mode) override;
    void depart(const Mode& mode) override;

private:
    double* variables() { return registers_.data() + derivatives_.first_variable() * width_; }
    void catch_up();
    void size_up_seeds();
    void weigh_variables();
    bool moves(std::span<const Link> links) override;
    void find_perches();
    void watch_perches();

    std::size_t directions_;
    std::size_t width_;
    std::vector<double> registers_; // Between stops, the stepper has the variables.
    std::optional<LinearStepper> stepper_;
    std::vector<double> seed_shares_, peaks_;
    std::vector<double> observed_;
    const Partials* perch_partials_ = nullptr; // Of the switches' guards, then the edges'.
    std::vector<std::size_t> perches_;         // Those that have been zero since the last stop.
    Partials::Values perch_values_;
    double first_step_ = never; // Unless the steps are fixed.
    double step_end_ = never;
    bool has_pieces_ = false;
    bool has_warned_of_infinity_ = false;
    bool lost_ = false;
};

} // namespace odewire::solve
