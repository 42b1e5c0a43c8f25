#include "solve/tangents/linear_map.hpp"

#include <algorithm>
#include <utility>

namespace odewire::solve {

void sum_links(std::span<const Link> links, const double* registers, std::size_t width,
               double* out) {
    std::fill_n(out, width, 0);
    for (const Link& link : links) {
        const double* from = registers + link.from * width;
        const double weight = link.weight;
        if (weight != 0) {
#pragma omp simd
            for (std::size_t d = 0; d < width; ++d) {
                const double product = weight * from[d];
                out[d] += from[d] != 0 ? product : 0;
            }
        }
    }
}

void spread_over_links(std::span<const Link> links, double amount, double* registers) {
    for (const Link& link : links) {
        if (amount != 0 && link.weight != 0) {
            registers[link.from] += link.weight * amount;
        }
    }
}

void LinearMap::assign(Register target, std::span<const Link> links) {
    assignments_.push_back({target, static_cast<std::uint32_t>(links_.size()),
                            static_cast<std::uint32_t>(links.size())});
    links_.insert(links_.end(), links.begin(), links.end());
}

void LinearMap::clear() {
    assignments_.clear();
    links_.clear();
}

void LinearMap::apply(double* registers, std::size_t width) const {
    std::vector<double> sum(width);
    for (const auto& [target, first, count] : assignments_) {
        sum_links(std::span(links_).subspan(first, count), registers, width, sum.data());
        std::copy(sum.begin(), sum.end(), registers + target * width);
    }
}

void LinearMap::apply_transposed(double* registers) const {
    for (std::size_t k = assignments_.size(); k-- > 0;) {
        const auto& [target, first, count] = assignments_[k];
        spread_over_links(std::span(links_).subspan(first, count),
                          std::exchange(registers[target], 0), registers);
    }
}

} // namespace odewire::solve
