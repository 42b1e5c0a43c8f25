#pragma once

#include "solve/formulas/control.hpp"
#include "solve/formulas/tableaus.hpp"
#include "solve/methods/stepper.hpp"

namespace odewire::solve {

/// The stepper of every method that is a tableau: Euler, Tsit5, Vern7, Vern9 and Rodas5P.
class OneStep final : public Stepper {
public:
    /// Without `adaptive`, every step with a finite end is accepted.
    OneStep(Workspace& workspace, StepKind kind, bool adaptive);

    void restart() override;
    int starting_order() const override { return tableau_.error_order; }
    void attempt() override;
    Verdict judge(bool interpolated) override;
    void interpolant(Polynomial& polynomial) override;
    /// After Hairer and Wanner, Solving ODEs II, IV.2.
    double stiffness() override;

    StepKind kind() const { return kind_; }
    /// Its step as one kernel, or null while compiling that would not pay. `attempt` uses arrays.
    const codegen::Kernel* fused() {
        return fused_ != nullptr ? fused_ : fused_ = workspace_.dynamics().fused_if_hot(kind_);
    }
    /// Takes over the last of some attempts by a fused kernel. If that needs pivoting, a repaired
    /// Jacobian or stages that were not kept, it is made again on arrays.
    void adopt_fused_attempts(std::size_t count);

private:
    Workspace& workspace_;
    const Tableau& tableau_;
    StepKind kind_;
    bool adaptive_;
    std::size_t evaluations_; // Of the rates, in one attempt.
    StepControl<double> control_;
    const codegen::Kernel* fused_ = nullptr;
    const codegen::Kernel* interpolant_ = nullptr;
};

} // namespace odewire::solve
