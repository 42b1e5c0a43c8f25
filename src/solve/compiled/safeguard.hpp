// The one way in which the driver deals with whatever watches over a run. Each safeguard says how
// far the run may go without it, and the steps' margins tell of the rest. So an ordinary step calls
// none of them, and any other calls them all, in order.
#pragma once

#include <functional>

#include "solve/base/failure.hpp"
#include "solve/base/grid.hpp"
#include "solve/base/listener.hpp"
#include "solve/base/timeline.hpp"
#include "solve/compiled/follower.hpp"
#include "solve/compiled/problem.hpp"
#include "solve/compiled/workspace.hpp"

namespace odewire::solve {

/// What a safeguard may look at and change.
struct Scene {
    const Problem& problem;
    Workspace& w;
    Timeline& timeline;
    Listener& listener;
    Follower* follower = nullptr;
};

/// What may pass unseen, from the next attempt on.
struct Allowance {
    static constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max() / 2;

    std::size_t steps = unlimited;
    std::size_t retries = unlimited;
    double horizon = never; ///< A time that no step may come near.
    double largest = std::numeric_limits<double>::infinity();
};

/// An attempt that error control has accepted, from `now` to `next`.
class Step {
public:
    Step(Workspace& workspace, const Timeline& timeline,
         std::function<void(Polynomial&)> interpolate)
        : w_(workspace), timeline_(timeline), interpolate_(std::move(interpolate)) {}

    /// Makes this the workspace's latest attempt.
    void renew(double end);

    double end() const { return segment_.to; }
    /// The solution across it, which is worked out on first use.
    const Segment& segment();

    /// Ends it early, or at least with a stop, and moves `next` there.
    void cut_at(double time);
    /// Whether `next` is no longer what the stepper made it, so that the stepper's past is void.
    bool is_cut() const { return cut_; }

    /// The run fails once it has got to this step's end.
    std::optional<Failure> failure;

private:
    Workspace& w_;
    const Timeline& timeline_;
    std::function<void(Polynomial&)> interpolate_;
    Segment segment_;
    bool interpolated_ = false;
    bool cut_ = false;
};

class Safeguard {
public:
    /// Of an accepted step: it stands, or is tried again at this share of its size.
    using Refusal = std::optional<double>;
    /// Of a refused one: what has been done about it.
    enum class Remedy : std::uint8_t { nothing, eased, moved };

    explicit Safeguard(const Scene& scene)
        : problem_(scene.problem), w_(scene.w), timeline_(scene.timeline),
          listener_(scene.listener) {}
    virtual ~Safeguard() = default;
    Safeguard(const Safeguard&) = delete;
    Safeguard& operator=(const Safeguard&) = delete;

    // Any of these may throw Failure.

    /// At the start and after a jump, with the state before it in `next`. One that moves the state
    /// keeps `rates` up to date.
    virtual void restart(std::span<double> /*rates*/) {}
    /// Before an attempt that may be out of the ordinary. Returns the size that it may have.
    virtual double prepare(double size) { return size; }
    /// After `prepare`.
    virtual Allowance allowance() const { return {}; }
    /// When a margin fails or an allowance ends. It may also cut the step.
    virtual Refusal inspect(Step& /*step*/) { return std::nullopt; }
    /// When the retries run out. `stuck` says that no shorter step is to be had.
    virtual Remedy refused(bool /*stuck*/) { return Remedy::nothing; }
    /// At the end of the span, if an uncut step has reached it.
    virtual void finish() {}

protected:
    const Problem& problem_;
    Workspace& w_;
    Timeline& timeline_;
    Listener& listener_;
};

} // namespace odewire::solve
