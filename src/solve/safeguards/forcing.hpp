// Error control sees only what a step samples. This keeps steps short enough to sample whatever
// the rates do as functions of time, such as a late bump or a cycle that round steps would alias.
#pragma once

#include "solve/compiled/safeguard.hpp"

namespace odewire::solve {

/// Cuts the span ahead into pieces on which each forcing term is tame: its steepest slope, by
/// interval bounds, could not take it much further than a few samples of it show.
class Forcing final : public Safeguard {
public:
    explicit Forcing(const Scene& scene);

    void restart(std::span<double> rates) override;
    double prepare(double size) override;
    Allowance allowance() const override;

private:
    double ahead(double time) const { return timeline_.direction * (time - w_.time()); }
    bool vanishes(std::size_t term) const;
    void watch_factors();
    void count_steep_factors();
    void bound_terms(double from, double to);
    bool is_tame(double from, double to);
    void add_piece(double wanted);

    bool is_followed_;
    const Watched* terms_;
    std::optional<Watched> with_factors_; // The problem's terms, then their factors.
    std::vector<std::size_t> product_of_; // For each of those factors.
    double border_ = 0;                   // The latest piece's start, end and length.
    double reach_ = 0;
    double piece_ = 0;
    double earlier_piece_ = 0;
    double shortest_ = 0;
    bool halved_ = false; // Whether the latest piece had to be.
    std::vector<double> negligible_;
    std::vector<double> rates_;
    std::vector<double> y_;
    std::vector<double> values_;
    std::vector<double> steepest_; // At a piece's ends.
    std::vector<int> factors_;
    std::vector<graph::Interval> seen_;
    std::vector<graph::Interval> bounds_;
};

} // namespace odewire::solve
