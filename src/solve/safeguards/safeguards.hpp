// The list of a run's safeguards, which is the only place that names them all.
#pragma once

#include "solve/delays/delays.hpp"
#include "solve/jumps/jumps.hpp"
#include "solve/safeguards/premises.hpp"

namespace odewire::solve {

/// A model gets only those that it needs.
class Safeguards {
public:
    struct Needs {
        bool adaptive;
        bool default_tolerance;
        std::size_t most_attempts;
        bool keeps_past = false;
    };

    /// At the start of a run, in the plain mode.
    Safeguards(const Scene& scene, Needs needs);

    auto begin() const { return all_.begin(); }
    auto end() const { return all_.end(); }
    /// Null if the model has no switches and no events.
    Jumps* jumps() const { return jumps_; }
    /// Null if it never looks back.
    Delays* delays() const { return delays_; }

private:
    template <class Kind, class... Arguments> Kind* add(Arguments&&... arguments);

    Premises premises_;
    std::vector<std::unique_ptr<Safeguard>> all_;
    Jumps* jumps_ = nullptr;
    Delays* delays_ = nullptr;
};

} // namespace odewire::solve
