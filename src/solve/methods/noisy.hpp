// The stepper of a system with noise. Unlike the others it says where each step ends, since the
// noise is cheapest at round times.
#pragma once

#include "solve/base/brownian.hpp"
#include "solve/base/grid.hpp"
#include "solve/base/listener.hpp"
#include "solve/methods/domain.hpp"
#include "solve/methods/stepper.hpp"
#include "solve/methods/stride.hpp"

namespace odewire::solve {

class NoisyStepper final : public Stepper {
public:
    struct Plan {
        double from;
        double to;
        Method method;
        double step; ///< Fixed, if it is not zero.
        Random random;
        std::span<const double> atol; ///< One for all, one for each, or none.
        bool is_followed;             ///< By firings, which see a straight line within each step.
    };

    NoisyStepper(Workspace& workspace, const Lowered& lowered, Listener& listener, Plan plan);

    /// Sets the clock's step and draws its increments. It is no longer than `most`, and its end,
    /// which is returned, is not beyond the target.
    double prepare(double most, double target);

    void restart() override;
    int starting_order() const override { return 1; }
    void attempt() override;
    Verdict judge(bool interpolated) override;
    /// That of the drift, with the noise added evenly. It is only for finding times.
    void interpolant(Polynomial& polynomial) override;
    void follow_cut(double t) override;
    void expect_own_jump() override { fresh_ = false; }
    /// Whether a noisy switch has left its level in the step just accepted.
    bool has_crossed() const { return crossed_; }

    /// The state at a time within the step just accepted, by a step of its own from the same start.
    /// Unlike any interpolant, that has the right spread.
    void state_at(double t, double* y);

    // For attempts by a kernel, perhaps in lanes.
    Method method() const { return stride_.method(); }
    const codegen::Kernel* fused() const { return diffusion_->fused_if_hot(method(), 1); }
    /// The draws in the work bank that the present attempt reads.
    std::span<const double> draws() const;
    /// Accepts an attempt if there is nothing more to do about it. Its outcome and its end are in
    /// banks with numbers so far apart.
    bool pass(const double* work, const double* end, std::size_t spacing);
    /// Takes over one that did not pass. If it needs pivoting, it is made again on arrays.
    void adopt_fused_attempt();

private:
    Report report_of(const double* work, const double* end, std::size_t spacing) const;
    void count_fused_attempt();
    void note_method();
    void draw_increments(Decimal end, const double* start, double* reached, std::size_t draw);
    void draw_rungs(Decimal end, double* motions);
    void draw_probe();
    void step_aside(double t, double end);

    Workspace& w_;
    const Lowered& lowered_;
    Listener& listener_;
    const Diffusion* diffusion_;
    Random random_;
    Stride stride_;
    Domain domain_;
    DecimalSteps steps_;
    std::optional<Grid> grid_;
    std::size_t noises_;
    std::size_t motions_; // The noises, and as many again if they do not commute.
    Brownian brownian_;

    std::vector<double> storage_;
    // The motions at the start and at the end of the present attempt, and at those of a side step.
    double *at_start_, *at_end_, *aside_;
    Point side_start_, side_end_;
    double* fresh_state_; // Where the last fresh start was.
    double fresh_time_ = never;
    double start_time_ = never;
    double end_time_ = never;

    Method attempted_ = Method::automatic;
    Method noted_ = Method::automatic;
    std::uint64_t probes_ = 0;
    bool is_followed_;
    bool fresh_ = true;
    bool crossed_ = false;
};

} // namespace odewire::solve
