#include "solve/compiled/fuse.hpp"

#include "graph/rewrite.hpp"
#include "solve/base/recorded.hpp"
#include "solve/formulas/cruise.hpp"
#include "solve/formulas/steps.hpp"

namespace odewire::solve {
namespace {

using graph::Op;

/// Beside a costlier step, the driver's work is not worth saving.
constexpr double largest_cruising_step = 3000;

/// Every operation rounds exactly as its twin in `ArrayAlgebra`.
class GraphAlgebra {
public:
    using Scalar = Recorded;
    using Vector = const std::vector<Id>*;

    GraphAlgebra(graph::Graph& graph, const Dynamics& dynamics)
        : graph_(graph), dynamics_(dynamics), size_(dynamics.size()) {
        row(Row::y) = load(Point::values);
        row(Row::rate) = load(Point::rates);
    }

    Scalar time() { return {&graph_, clock(Clock::time)}; }
    Scalar step() { return {&graph_, clock(Clock::step)}; }
    Scalar number(double value) { return {&graph_, graph_.constant(value)}; }
    bool autonomous() const { return dynamics_.autonomous(); }
    Vector operator[](Row name) { return &row(name); }

    void combine(Row out, Row base, std::span<const Term<Scalar, Vector>> terms) {
        std::vector<Id> sums(size_);
        for (std::size_t i = 0; i < size_; ++i) {
            Id sum = base == Row::zero ? graph::none : row(base)[i];
            for (const auto& [weight, vector] : terms) {
                sum = sum == graph::none ? graph_.mul(weight.id, (*vector)[i])
                                         : graph_.fma(weight.id, (*vector)[i], sum);
            }
            sums[i] = sum;
        }
        row(out) = std::move(sums);
    }

    void rates(Row out, Scalar t, Row y) { row(out) = at(t, y, dynamics_.rate_ids()); }

    void linearise() {
        const Linearisation& linear = dynamics_.linearisation();
        const auto slopes = std::span(linear.values).subspan(linear.pattern.entries());
        row(Row::time_slope).assign(slopes.begin(), slopes.end());
    }

    void factor(Scalar shift) {
        const Linearisation& linear = dynamics_.linearisation();
        const auto entries = std::span(linear.values).first(linear.pattern.entries());
        lu_ = linear.plan.record_factor(graph_, entries, shift.id);
        stores_.push_back({Bank::work, Outcome::trouble, lu_.trouble});
    }

    void solve(Row out, Row right_side) {
        row(out) = dynamics_.linearisation().plan.record_solve(graph_, lu_, row(right_side));
    }

    void measure(Outcome::Slot slot, Row error) {
        const std::vector<Id> atol = load(Point::tolerances);
        std::vector<Id> next_atol(size_);
        Id sum = graph_.constant(0);
        for (std::size_t i = 0; i < size_; ++i) {
            const Id reached = graph_.make(Op::abs, row(Row::next)[i]);
            const Id largest = larger(reached, graph_.make(Op::abs, row(Row::y)[i]));
            const Id ratio =
                graph_.div(row(error)[i], graph_.fma(clock(Clock::rtol), largest, atol[i]));
            sum = graph_.fma(ratio, ratio, sum);
            const Id peak_share = graph_.symbol(Bank::work, Outcome::slots + i);
            next_atol[i] = larger(graph_.mul(peak_share, reached), atol[i]);
        }
        const double share = 1 / static_cast<double>(std::max<std::size_t>(size_, 1));
        stores_.push_back({Bank::work, slot, graph_.mul(sum, graph_.constant(share))});
        if (slot == Outcome::error) {
            error_ = stores_.back().value;
            next_atol_ = std::move(next_atol);
        }
    }

    /// Stores the attempt's end and outcome. With `cruises`, an ordinary attempt leaves what the
    /// driver would have for the next: its end or, if it was refused, its start.
    std::vector<codegen::Store> finish(const Tableau& method, bool keeps_stages, bool cruises) {
        const Id no = graph_.constant(0);
        Course course{no, no, {}};
        if (cruises) {
            course = record_course(graph_, method.error_order, error_,
                                   method.is_explicit() ? no : lu_.trouble, [this](Id end) {
                                       return margins({&graph_, end});
                                   });
        }
        store(Bank::result, Point::parts * size_, course.clock);
        const std::array ends{&row(Row::next), &next_atol_, &row(Row::next_rate)};
        for (std::size_t part = 0; part < ends.size(); ++part) {
            std::vector<Id> end = *ends[part];
            for (std::size_t i = 0; i < end.size(); ++i) {
                end[i] = graph_.select(course.retries, graph_.state(part * size_ + i), end[i]);
            }
            store(Bank::result, part * size_, end);
        }
        for (std::size_t i = 0; keeps_stages && i < most_stages; ++i) {
            store(Bank::work, work_slot(stage_row(i), size_), row(stage_row(i)));
        }
        stores_.push_back({Bank::work, Outcome::ordinary, course.ordinary});
        return std::move(stores_);
    }

private:
    /// All are above zero if a step to this time has met no hazard.
    std::vector<Id> margins(Scalar end) {
        const Hazards& hazards = dynamics_.hazards();
        std::vector<Id> found = at(end, Row::next, hazards.edges);
        const std::vector<Id> peaks = at(end, Row::next, hazards.peaks);
        for (std::size_t k = 0; k < peaks.size(); ++k) {
            found.push_back(graph_.mul(hazards.peaks[k], peaks[k]));
        }
        return found;
    }

    std::vector<Id>& row(Row name) { return rows_.at(static_cast<std::size_t>(name)); }
    Id clock(Clock::Slot slot) { return graph_.symbol(Bank::time, slot); }
    Id larger(Id a, Id b) { return graph_.select(graph_.make(Op::less, a, b), b, a); }

    /// Expressions of the time and state, at another point.
    std::vector<Id> at(Scalar t, Row y, std::span<const Id> roots) {
        return graph::rewrite(graph_, roots, [&](Id original, Id rebuilt) {
            const graph::Node node = graph_[original];
            if (node.op != Op::symbol || node.bank() == Bank::input) {
                return rebuilt;
            }
            return node.bank() == Bank::time ? t.id : row(y)[node.index()];
        });
    }

    std::vector<Id> load(Point::Part part) {
        std::vector<Id> symbols(size_);
        for (std::size_t i = 0; i < size_; ++i) {
            symbols[i] = graph_.state(part * size_ + i);
        }
        return symbols;
    }

    void store(Bank bank, std::size_t first, std::span<const Id> values) {
        const std::vector<codegen::Store> more = codegen::stores_to(bank, values, first);
        stores_.insert(stores_.end(), more.begin(), more.end());
    }

    graph::Graph& graph_;
    const Dynamics& dynamics_;
    std::size_t size_;
    std::array<std::vector<Id>, static_cast<std::size_t>(stage_row(most_stages))> rows_;
    linear::RecordedLu lu_;
    Id error_ = graph::none;
    std::vector<Id> next_atol_;
    std::vector<codegen::Store> stores_;
};

} // namespace

std::vector<codegen::Store> record_step(graph::Graph& graph, const Dynamics& dynamics,
                                        StepKind kind) {
    const Tableau& method = tableau_of(kind.method);
    GraphAlgebra algebra(graph, dynamics);
    take_step(algebra, method, kind.dense);
    const bool cruises = step_cost(dynamics, kind.method) < largest_cruising_step;
    return algebra.finish(method, kind.dense || method.is_explicit(), cruises);
}

} // namespace odewire::solve
