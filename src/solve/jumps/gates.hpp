#pragma once

#include "solve/compiled/safeguard.hpp"

namespace odewire::solve {

/// Keeps the levels of a run's gates. Each turns one rounding past its time, as a switch would.
class Gates {
public:
    /// Sets the levels for the start.
    explicit Gates(const Scene& scene);

    /// NaN if none is left.
    double next_time() const { return coming_.empty() ? never : coming_.back().time; }
    bool is_due() const { return direction_ * (next_time() - w_.time()) <= 0; }
    void turn_due();

private:
    struct Turn {
        double time;
        std::size_t slot;
    };

    Workspace& w_;
    double direction_;
    std::vector<Turn> coming_; // The next one last.
};

} // namespace odewire::solve
