#pragma once

#include "solve/methods/stepper.hpp"

namespace odewire::solve {

/// For a run in which nothing moves but by firings and events. Any step is exact.
class Standstill final : public Stepper {
public:
    explicit Standstill(Workspace& workspace) : w_(workspace) {}

    void restart() override {}
    int starting_order() const override { return 1; }
    void attempt() override { std::copy_n(w_.now.y, 2 * w_.size, w_.next.y); } // With its atol.
    Verdict judge(bool /*interpolated*/) override { return {true, 1}; }
    void interpolant(Polynomial& polynomial) override {
        polynomial.reshape(w_.size, 0);
        std::copy_n(w_.now.y, w_.size, polynomial[0]);
    }

private:
    Workspace& w_;
};

} // namespace odewire::solve
