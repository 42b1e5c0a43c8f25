#pragma once

#include "solve/driver/integrator.hpp"
#include "solve/tangents/tangents.hpp"

namespace odewire::sensitivity {

/// Tells when a run and its tangents have come to rest. It looks at them each time that the run has
/// grown twice as long. A drift, however slow, then shows as changes that keep growing.
class Settling {
public:
    /// No run is followed for longer.
    static constexpr double horizon = 1e15;

    /// There may be no tangents. Rest does not count before `earliest`.
    Settling(solve::Integrator& integrator, solve::Tangents* tangents, double earliest);

    /// Between attempts.
    bool is_settled();
    /// Whether the last look saw no change beyond the tolerance.
    bool is_still() const { return last_change_ <= integrator_.workspace().rtol(); }
    /// The variable that changed most, or whose tangent did.
    std::size_t most_restless() const { return most_restless_; }

private:
    double note_change();
    double rounding_over(double duration);

    solve::Integrator& integrator_;
    solve::Tangents* tangents_;
    double earliest_;
    double looked_at_ = 0; // The time since the start.
    std::vector<double> last_, peaks_;
    double last_change_ = 0;
    int quiet_looks_ = 0;
    std::size_t most_restless_ = 0;
};

} // namespace odewire::sensitivity
