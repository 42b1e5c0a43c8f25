// The gradient of one function of a run's rows, by all its parameters at once. It records the run,
// and then takes the adjoint equations back over it.
#pragma once

#include "solve/tangents/linear_stepper.hpp"
#include "solve/tangents/saltation.hpp"

namespace odewire::solve {

class Adjoint final : public Saltation {
public:
    /// Once the interpolants hold so many numbers it keeps only checkpoints, and on the way back
    /// takes the steps between them again.
    static constexpr std::size_t usual_budget = 4'000'000;

    Adjoint(const Derivatives& derivatives, std::vector<Seed> seeds,
            std::size_t budget = usual_budget);

    void observe(const std::vector<Id>& columns, double t, const double* y) override;
    /// After the run. `weights` has a number for each column of each row. `poll` is called now and
    /// then, and may throw. Throws Failure if the adjoint cannot be followed.
    std::vector<double> gradient(std::span<const double> weights, std::size_t directions,
                                 const std::function<void()>& poll);

    void start(const Scene& scene, bool adaptive) override;
    double largest_step() const override { return std::numeric_limits<double>::infinity(); }
    void follow(const Stride& stride) override;
    void depart(const Mode& mode) override;

private:
    /// What holds between two stops.
    struct Regime {
        const Mode* mode;
        const Variation* variation;
        std::vector<double> inputs;
        std::vector<Register> sources;
    };
    struct Step {
        /// Its polynomial may be just its start, at a checkpoint, or else be empty.
        Segment segment;
        double length;
        Method method;
        std::size_t regime;
    };
    /// A stop or a row. It comes at an offset in the last of so many steps.
    struct Mark {
        std::size_t steps;
        double offset;
        LinearMap map;
        std::vector<std::vector<Link>> columns;
    };

    void mark(double t);
    void retake_steps(std::size_t last);
    void go_back(Step& step, double from, double to, LinearStepper& stepper);
    void weigh_unknowns(const Regime& regime, LinearStepper& stepper) const;

    std::size_t budget_;
    bool adaptive_ = true;
    std::vector<Regime> regimes_;
    std::vector<Step> steps_;
    std::vector<Mark> marks_;
    std::size_t since_checkpoint_ = 0; // 0 if the next step cannot follow from the last.
    std::vector<double> peaks_;
    std::vector<double> registers_;
};

} // namespace odewire::solve
