// Dense symmetric matrices. Eigen is slow to compile, so only the source file includes it.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace odewire::fit {

class Square {
public:
    explicit Square(std::size_t size = 0) : size_(size), entries_(size * size) {}

    std::size_t size() const { return size_; }
    double& operator()(std::size_t i, std::size_t j) { return entries_[i * size_ + j]; }
    double operator()(std::size_t i, std::size_t j) const { return entries_[i * size_ + j]; }
    std::span<const double> row(std::size_t i) const { return {&entries_[i * size_], size_}; }
    const std::vector<double>& entries() const { return entries_; }

private:
    std::size_t size_;
    std::vector<double> entries_;
};

struct Spectrum {
    std::vector<double> values; ///< In increasing order.
    Square vectors;             ///< One in each row.
};

Spectrum spectrum_of(const Square& symmetric);

inline double dot(std::span<const double> a, std::span<const double> b) {
    double sum = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
        sum += a[i] * b[i];
    }
    return sum;
}

} // namespace odewire::fit
