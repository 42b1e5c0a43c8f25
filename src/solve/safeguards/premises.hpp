// What a run has started from, and what can be proved from that about the signs of its variables.
#pragma once

#include "solve/compiled/safeguard.hpp"

namespace odewire::solve {

/// The proofs are made, or found among those of earlier runs, on first use.
class Premises {
public:
    /// Before the run has changed anything.
    explicit Premises(const Scene& scene);

    const Signs& signs() { return proof().signs; }
    std::shared_ptr<const Fates> fates(std::vector<Depth> depths);

private:
    const Proof& proof();
    std::vector<double> still_parts();

    Scene scene_;
    Signs::Start start_;
    std::shared_ptr<const Proof> proof_;
};

} // namespace odewire::solve
