// What a compiled system needs for derivatives by the numbers that its runs start from.
#pragma once

#include "run/family.hpp"
#include "solve/tangents/derivatives.hpp"
#include "solve/tangents/seed.hpp"

namespace odewire::run {

/// Immutable to its users, so threads may share it.
class Slopes {
public:
    /// Throws ModelError for a system that has no sensitivities. The caller holds the lock.
    explicit Slopes(const Compiled& compiled);

    /// The seeds, with all that they do to the defaults that a run computes.
    std::vector<solve::Seed> at_start(const Instance& instance,
                                      std::vector<solve::Seed> seeds) const;
    /// By the inputs that the seeds of a start move.
    const solve::Derivatives& derivatives(std::span<const solve::Seed> seeds) const;

private:
    const Compiled& compiled_;
    solve::Partials defaults_;
    std::vector<std::uint32_t> order_; // Each slot comes after those that its default reads.
    mutable std::map<std::vector<bool>, solve::Derivatives> derivatives_;
};

inline std::string derivative_name(const std::string& of, const std::string& by) {
    return "d" + of + "/d" + by;
}

/// The names, with the elements that "k", "k[*]" or "u[*](0)" stand for.
std::vector<std::string> names_to_vary(const Compiled& compiled,
                                       const std::vector<std::string>& wanted);

/// The slot of each name. Throws ModelError for one that has no derivative, with the reason.
std::vector<std::size_t> slots_to_vary(const Compiled& compiled,
                                       const std::vector<std::string>& names);

} // namespace odewire::run
