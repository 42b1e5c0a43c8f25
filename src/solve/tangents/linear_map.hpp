// What happens to derivatives at an instant, as a list of linear assignments to registers. Tangents
// run it forwards and adjoints run its transpose, so the calculus of jumps is written once.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace odewire::solve {

/// A run's first registers are its inputs, its variables and its time, in that order.
using Register = std::uint32_t;

/// A weight that is not finite, as of a root at zero, counts only where its register is not zero.
struct Link {
    Register from;
    double weight;
};

/// Sets `out` to the sum of the links. Each register holds `width` numbers.
void sum_links(std::span<const Link> links, const double* registers, std::size_t width,
               double* out);
/// The transpose, for registers of one number.
void spread_over_links(std::span<const Link> links, double amount, double* registers);

class LinearMap {
public:
    /// The links may read the target.
    void assign(Register target, std::span<const Link> links);
    void assign(Register target, std::initializer_list<Link> links) {
        assign(target, std::span(links.begin(), links.size()));
    }
    bool empty() const { return assignments_.empty(); }
    void clear();

    void apply(double* registers, std::size_t width) const;
    void apply_transposed(double* registers) const;

private:
    struct Assignment {
        Register target;
        std::uint32_t first;
        std::uint32_t count;
    };

    std::vector<Assignment> assignments_;
    std::vector<Link> links_;
};

} // namespace odewire::solve
