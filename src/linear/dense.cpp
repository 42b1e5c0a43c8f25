// Crout's order, by blocks of eight columns: an entry gathers all its updates in a register and is
// written once. Nothing here is ever recorded, so the build lets the compiler fuse multiply-adds.
#include "linear/dense.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "platform/processor.hpp"

namespace odewire::linear {
namespace {

constexpr std::size_t block = dense_block;

template <std::size_t width> class DenseKernels {
public:
    DenseKernels(double* entries, std::size_t size, std::size_t stride)
        : entries_(entries), size_(size), stride_(stride) {}

    /// `exchanges` is null for diagonal pivots.
    [[gnu::always_inline]] void eliminate(std::size_t pivots, Index* exchanges) {
        std::size_t first = 0;
        for (; first < pivots; first += block) {
            const std::size_t last = std::min(first + block, pivots);
            update(first, size_, first, first);
            for (std::size_t k = first; k < last; ++k) {
                if (exchanges != nullptr) {
                    exchanges[k] = exchange_rows(k);
                }
                eliminate_in_block(k, first);
            }
            for (std::size_t column = first + block; column < size_; column += block) {
                update(first, last, column, first);
                finish_upper(first, last, column);
            }
        }
        for (; first < size_; first += block) {
            update(pivots, size_, first, pivots);
        }
    }

    [[gnu::always_inline]] void solve_lower(double* x) {
        for (std::size_t first = 0; first < size_; first += block) {
            const std::size_t last = std::min(first + block, size_);
            add_products(first, last, 0, first, x, x);
            for (std::size_t k = first; k < last; ++k) {
                const double known = x[k] *= row(k)[k];
                for (std::size_t i = k + 1; i < last; ++i) {
                    x[i] += row(i)[k] * known;
                }
            }
        }
    }

    [[gnu::always_inline]] void solve_upper(double* x) {
        for (std::size_t last = size_; last > 0;) {
            const std::size_t first = (last - 1) / block * block;
            add_products(first, last, last, size_, x, x);
            for (std::size_t k = last; k-- > first;) {
                const double known = x[k];
                for (std::size_t i = first; i < k; ++i) {
                    x[i] += row(i)[k] * known;
                }
            }
            last = first;
        }
    }

    /// y[i] += (row i) . x over the columns from `begin` to `end`, for some rows.
    [[gnu::always_inline]] void add_products(std::size_t first, std::size_t last, std::size_t begin,
                                             std::size_t end, double* x, double* y) {
        const std::size_t whole = end - (end - begin) % block;
        for (std::size_t i = first; i < last && begin < end; ++i) {
            Vector sums[parts] = {};
            for (std::size_t j = begin; j < whole; j += block) {
#pragma GCC unroll 4
                for (std::size_t p = 0; p < parts; ++p) {
                    sums[p] += vectors(row(i) + j)[p] * vectors(x + j)[p];
                }
            }
            double sum = y[i];
            for (std::size_t j = whole; j < end; ++j) {
                sum += row(i)[j] * x[j];
            }
            double s[block];
            std::memcpy(s, sums, sizeof s);
            y[i] = sum + (((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7])));
        }
    }

    /// y = the sum of x[i] * (row i), in whole vectors.
    [[gnu::always_inline]] void combine_rows(const double* x, double* y) {
        for (std::size_t j = 0; j < stride_; j += width) {
            Vector sum = {};
            for (std::size_t i = 0; i < size_; ++i) {
                sum += x[i] * *vectors(row(i) + j);
            }
            *vectors(y + j) = sum;
        }
    }

private:
    // NOLINTNEXTLINE(modernize-use-using): GCC drops a dependent attribute from an alias.
    typedef double Vector
        __attribute__((vector_size(width * sizeof(double)), aligned(8), may_alias));
    static constexpr std::size_t parts = block / width;

    double* row(std::size_t i) const {
        return entries_ + i * stride_;
    }
    static Vector* vectors(double* values) {
        return reinterpret_cast<Vector*>(values);
    }

    /// Applies the first `depth` pivots to one block of columns in some rows.
    [[gnu::always_inline]] void update(std::size_t i, std::size_t last, std::size_t column,
                                       std::size_t depth) {
        if (depth == 0) {
            return;
        }
        for (; i + width <= last; i += width) {
            update_tile<width>(i, column, depth); // Eight sums keep the multipliers busy.
        }
        for (; i < last; ++i) {
            update_tile<1>(i, column, depth);
        }
    }

    template <std::size_t rows>
    [[gnu::always_inline]] void update_tile(std::size_t i, std::size_t column, std::size_t depth) {
        Vector sums[rows * parts] = {};
        for (std::size_t k = 0; k < depth; ++k) {
            const Vector* upper = vectors(row(k) + column);
#pragma GCC unroll 8
            for (std::size_t s = 0; s < rows * parts; ++s) {
                sums[s] += row(i + s / parts)[k] * upper[s % parts];
            }
        }
#pragma GCC unroll 8
        for (std::size_t s = 0; s < rows * parts; ++s) {
            vectors(row(i + s / parts) + column)[s % parts] += sums[s];
        }
    }

    Index exchange_rows(std::size_t k) {
        std::size_t best = k;
        double largest = std::abs(row(k)[k]) / pivot_threshold;
        for (std::size_t i = k + 1; i < size_; ++i) {
            if (std::abs(row(i)[k]) > largest) {
                largest = std::abs(row(i)[k]);
                best = i;
            }
        }
        if (best != k) {
            std::swap_ranges(row(k), row(k) + size_, row(best));
        }
        return static_cast<Index>(best);
    }

    /// Applies pivot k to the rest of its own block of columns.
    [[gnu::always_inline]] void eliminate_in_block(std::size_t k, std::size_t first) {
        const double reciprocal = row(k)[k] = -1 / row(k)[k];
        Vector upper[parts] = {};
        for (std::size_t j = k + 1 - first; j < block; ++j) {
            upper[j / width][j % width] = row(k)[first + j] *= reciprocal;
        }
        for (std::size_t i = k + 1; i < size_; ++i) {
            const double entry = row(i)[k];
#pragma GCC unroll 4
            for (std::size_t p = 0; p < parts; ++p) {
                vectors(row(i) + first)[p] += entry * upper[p];
            }
        }
    }

    /// Applies a block of pivots to its own rows, in a later block of columns.
    [[gnu::always_inline]] void finish_upper(std::size_t first, std::size_t last,
                                             std::size_t column) {
        for (std::size_t i = first; i < last; ++i) {
            for (std::size_t p = 0; p < parts; ++p) {
                Vector sum = vectors(row(i) + column)[p];
                for (std::size_t k = first; k < i; ++k) {
                    sum += row(i)[k] * vectors(row(k) + column)[p];
                }
                vectors(row(i) + column)[p] = sum * row(i)[i];
            }
        }
    }

    double* entries_;
    std::size_t size_;
    std::size_t stride_;
};

} // namespace

void DenseLu::reset(std::size_t size) {
    size_ = size;
    stride_ = ((size + block - 1) / block | 1U) * block; // Spreads a column over the whole cache.
    const std::size_t used = size * stride_ / block;
    if (blocks_.size() < used) {
        blocks_.resize(used);
    }
    std::fill_n(row(0), used * block, 0.0);
    exchanges_.clear();
}

void DenseLu::eliminate(std::size_t pivots) {
    Index* exchanges = exchanges_.empty() ? nullptr : exchanges_.data();
    platform::run_vectorised([&](auto width) __attribute__((always_inline)) {
        DenseKernels<width>(row(0), size_, stride_).eliminate(pivots, exchanges);
    });
}

void DenseLu::eliminate_with_pivoting() {
    exchanges_.resize(size_);
    eliminate(size_);
}

void DenseLu::solve(double* x) {
    for (std::size_t k = 0; k < exchanges_.size(); ++k) {
        std::swap(x[k], x[exchanges_[k]]);
    }
    platform::run_vectorised([&](auto width) __attribute__((always_inline)) {
        DenseKernels<width> matrix(row(0), size_, stride_);
        matrix.solve_lower(x);
        matrix.solve_upper(x);
    });
}

void solve_forward(const FrontFactors& front, double* x, double* boundary) {
    platform::run_vectorised([&](auto width) __attribute__((always_inline)) {
        DenseKernels<width>(front.square(0), front.pivots, front.pivots).solve_lower(x);
        DenseKernels<width>(front.lower(0), front.pivots, front.boundary).combine_rows(x, boundary);
    });
}

void solve_backward(const FrontFactors& front, double* x, double* boundary) {
    platform::run_vectorised([&](auto width) __attribute__((always_inline)) {
        DenseKernels<width>(front.upper(0), front.pivots, front.boundary)
            .add_products(0, front.pivots, 0, front.boundary, boundary, x);
        DenseKernels<width>(front.square(0), front.pivots, front.pivots).solve_upper(x);
    });
}

} // namespace odewire::linear
