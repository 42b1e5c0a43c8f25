#include "solve/compiled/diffusion.hpp"

#include <bit>

#include "solve/compiled/graph_algebra.hpp"
#include "solve/formulas/noisy_steps.hpp"

namespace odewire::solve {
namespace {

static_assert(std::size_t{Pace::slots} <= Clock::slots, "A pace takes a point's room for a clock.");

/// Compiling a step costs about as much as this many steps save.
constexpr std::uint32_t noisy_attempts_before_fusing = 300;
/// Beyond this cost straight-line code outgrows the processor's caches, and loops are as fast.
constexpr double largest_fused_noisy_step = 40'000;

/// Every operation rounds exactly as its twin in `NoisyArrays`.
class NoisyGraph : public GraphAlgebra {
public:
    NoisyGraph(graph::Graph& graph, const Dynamics& dynamics, const Diffusion& diffusion)
        : GraphAlgebra(graph, dynamics), diffusion_(diffusion), time_(GraphAlgebra::time()),
          step_(GraphAlgebra::step()), start_(row(Row::y)), atol_(load(Point::tolerances)) {
        for (std::size_t i = 0; i < size_; ++i) {
            given_atol_.push_back(graph.symbol(Bank::work, Outcome::slots + i));
        }
    }

    Scalar time() const { return time_; }
    Scalar step() const { return step_; }
    Scalar rtol() { return {&graph_, clock(Clock::rtol)}; }
    Scalar peak_share() { return {&graph_, clock(Clock::peak_share)}; }
    Vector atol() const { return &atol_; }
    Vector given_atol() const { return &given_atol_; }

    void start_at(Scalar t, Scalar step, Row y) {
        time_ = t;
        step_ = step;
        row(Row::y) = y == Row::y ? start_ : row(y);
    }

    void linearise() { linearise(time_, Row::y); }
    void linearise(Scalar t, Row y) {
        const Linearisation& linear = dynamics_.linearisation();
        jacobian_ = at(t, y, linear.values);
        for (Id& entry : jacobian_) { // As arrays do, since a root's slope is infinite at its edge.
            const Id zero = graph_.constant(0);
            entry = graph_.select(graph_.make(graph::Op::equal, graph_.sub(entry, entry), zero),
                                  entry, zero);
        }
        row(Row::time_slope)
            .assign(jacobian_.begin() + std::ssize(linear.pattern.columns), jacobian_.end());
        jacobian_.resize(linear.pattern.entries());
    }
    void factor(Scalar shift) {
        lu_ = dynamics_.linearisation().plan.record_factor(graph_, jacobian_, shift.id);
        Id& trouble = outcome_[Outcome::trouble];
        trouble = graph_.logical_or(lu_.trouble, trouble);
    }
    void measure(Outcome::Slot /*slot*/, Row error) { row(NoisyRow::error) = row(error); }

    void noise(Row out, Scalar t, Row y, std::size_t draw) {
        row(out) = evaluate(diffusion_.noise(), t, row(y), step_, draw);
    }
    void kick(Row out, Scalar t, Row y, Scalar step, std::size_t draw) {
        row(out) = evaluate(diffusion_.kick(), t, row(y), step, draw);
    }
    void variances(Row out, Scalar t, Row y) { row(out) = at(t, y, diffusion_.variances().ids); }

    template <class Function, class... Vectors>
    void each(Row out, Function function, Vectors... vectors) {
        std::vector<Id> values(size_);
        for (std::size_t i = 0; i < size_; ++i) {
            values[i] = function(Scalar{&graph_, (*vectors)[i]}...).id;
        }
        row(out) = std::move(values);
    }
    template <class Function, class... Vectors> Scalar most(Function function, Vectors... vectors) {
        std::vector<Scalar> sizes;
        for (std::size_t i = 0; i < size_; ++i) {
            sizes.push_back(abs(function(Scalar{&graph_, (*vectors)[i]}...)));
        }
        const Scalar total = fold(sizes, std::plus<>());
        return fold(sizes, greater<Scalar>) + (total - total);
    }

    void finish(Scalar error, Scalar t) {
        outcome_[Outcome::error] = (error * error).id;
        end_ = row(Row::next);
        end_.insert(end_.end(), row(NoisyRow::next_atol).begin(), row(NoisyRow::next_atol).end());
        pace_ = evaluate(diffusion_.pace(), t, end_, step_, 0);
    }

    std::vector<codegen::Store> stores(Method method, bool values_only) {
        store(Bank::result, 0, std::span(end_).first(values_only ? size_ : end_.size()));
        if (method == Method::rodas5p && !values_only) {
            store(Bank::result, Point::rates * size_, row(Row::next_rate));
        }
        // A fixed step asks nothing of the pace but where the run is.
        const std::size_t first = values_only               ? Pace::edge
                                  : method == Method::euler ? Pace::room
                                                            : 0;
        store(Bank::result, Point::parts * size_ + first, std::span(pace_).subspan(first));
        for (const Outcome::Slot slot :
             {Outcome::error, Outcome::trouble, Outcome::switch_margin}) {
            if (!values_only || slot == Outcome::trouble) {
                store(Bank::work, slot, {&outcome_[slot], 1});
            }
        }
        return std::move(stores_);
    }

private:
    std::vector<Id> evaluate(const Formulas& formulas, Scalar t, const std::vector<Id>& point,
                             Scalar step, std::size_t draw) {
        const std::size_t first = draw_slot(draw, size_, diffusion_.noises());
        return graph::rewrite(graph_, formulas.ids, [&](Id original, Id rebuilt) {
            const graph::Node node = graph_[original];
            if (node.op != graph::Op::symbol || node.bank() == Bank::input) {
                return rebuilt;
            }
            if (node.bank() == Bank::time) {
                return node.index() == Clock::time
                           ? t.id
                           : (node.index() == Clock::step ? step.id : rebuilt);
            }
            return node.bank() == Bank::state ? point[node.index()]
                                              : graph_.symbol(Bank::work, first + node.index());
        });
    }

    const Diffusion& diffusion_;
    Scalar time_, step_;
    std::vector<Id> start_, atol_, given_atol_, jacobian_, end_, pace_;
};

std::vector<Id> listed(const std::array<Id, Pace::slots>& pace) {
    return {pace.begin(), pace.end()};
}

} // namespace

Diffusion::Diffusion(Workshop& workshop, const Lowered& lowered, const Dynamics& drift)
    : workshop_(workshop), lowered_(lowered), drift_(drift), calculus_(workshop.graph, lowered),
      noise_(workshop, calculus_.times(0)), kick_(workshop, calculus_.kick()),
      variances_(workshop, calculus_.variances()),
      pace_(workshop, listed(pace_of(workshop.graph, lowered, calculus_, drift.rate_ids()))) {
    std::vector<Id> guards;
    std::vector<Id> abrupt;
    for (const Switch& each : lowered.switches) {
        if (!each.noisy) {
            guards.push_back(each.guard);
            abrupt.push_back(each.jumps || each.in_event ? each.guard : graph::none);
        }
    }
    searched_ = variables_in(workshop.graph, guards);
    if (!searched_.empty()) {
        const std::vector<bool> reached = reached_by_noise(workshop.graph, lowered);
        must_resolve_ = std::ranges::any_of(variables_in(workshop.graph, abrupt),
                                            [&](Id i) { return reached[i]; });
    }
}

const std::vector<Diffusion::Boundary>& Diffusion::boundaries() const {
    return boundaries_.get(workshop_, [&] {
        graph::Graph& graph = workshop_.graph;
        const std::vector<Id> guards = guards_of(lowered_.edges);
        const std::vector<Id> speeds = speeds_of(graph, guards, drift_.rate_ids());
        const std::vector<Id> variances = calculus_.variances(guards);
        std::vector<Boundary> all;
        for (std::size_t k = 0; k < guards.size(); ++k) {
            const std::span guard(&guards[k], 1);
            all.push_back({variables_in(graph, guard), graph::Tape(graph, guard),
                           graph::Tape(graph, std::array{speeds[k], variances[k]})});
        }
        return all;
    });
}

const Diffusion::Form& Diffusion::form(Method method, std::size_t lanes) const {
    const auto position = std::ranges::find(noisy_methods, method) - noisy_methods.begin();
    return forms_.at(static_cast<std::size_t>(position))
        .at(static_cast<std::size_t>(std::bit_width(lanes)));
}

bool Diffusion::worth_fusing(Method method) const {
    // The two halves, and as much again as three for the rungs.
    constexpr double implicit_steps = 5;
    const bool is_implicit = method == Method::rodas5p;
    const std::vector<Id> kick = workshop_.graph.reachable(kick_.ids);
    const double cost = (is_implicit ? implicit_steps : 1) * step_cost(drift_, method) +
                        static_cast<double>(draws_of(method) * kick.size());
    const auto calls = [&](Id id) { return workshop_.graph[id].op == graph::Op::call; };
    return !drift_.opaque() && std::ranges::none_of(kick, calls) &&
           cost < largest_fused_noisy_step &&
           (!is_implicit || drift_.linearisation().plan.recordable());
}

const codegen::Kernel* Diffusion::fused(Method method, std::size_t lanes) const {
    const auto& kernel =
        form(method, lanes).kernel.get(workshop_, [&]() -> std::optional<codegen::Kernel> {
            if (!worth_fusing(method)) {
                return std::nullopt;
            }
            NoisyGraph algebra(workshop_.graph, drift_, *this);
            take_noisy_step(algebra, method);
            return codegen::Kernel(workshop_.graph, algebra.stores(method, lanes == 0),
                                   {.lanes = std::max<std::size_t>(lanes, 1)});
        });
    return kernel ? &*kernel : nullptr;
}

const codegen::Kernel* Diffusion::fused_if_hot(Method method, std::size_t lanes) const {
    const Form& asked = form(method, lanes);
    const bool hot =
        asked.kernel.ready() != nullptr ||
        asked.attempts.fetch_add(1, std::memory_order_relaxed) >= noisy_attempts_before_fusing;
    return hot ? fused(method, lanes) : nullptr;
}

} // namespace odewire::solve
