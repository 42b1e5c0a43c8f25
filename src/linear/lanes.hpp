// Several vectors at once, interleaved: entry i of vector d is at [i*width + d]. One pass over a
// sparse matrix then serves them all, in vector registers.
#pragma once

#include <algorithm>
#include <cstring>

#include "graph/pattern.hpp"
#include "platform/processor.hpp"

namespace odewire::linear {

constexpr std::size_t lane_group = 4;

/// The width that holds so many vectors: 1, or whole groups.
constexpr std::size_t width_for(std::size_t vectors) {
    return vectors <= 1 ? 1 : (vectors + lane_group - 1) / lane_group * lane_group;
}

/// One entry of some neighbouring vectors.
template <std::size_t count> class Lanes {
public:
    Lanes() = default; ///< Zeros.
    [[gnu::always_inline]] explicit Lanes(const double* from) {
#pragma GCC unroll 4
        for (std::size_t k = 0; k < parts; ++k) {
            std::memcpy(&parts_[k], from + k * lane_group, sizeof(Part));
        }
    }

    [[gnu::always_inline]] void store(double* to) const {
#pragma GCC unroll 4
        for (std::size_t k = 0; k < parts; ++k) {
            std::memcpy(to + k * lane_group, &parts_[k], sizeof(Part));
        }
    }

    [[gnu::always_inline]] void add(double weight, const double* from) {
#pragma GCC unroll 4
        for (std::size_t k = 0; k < parts; ++k) {
            Part part;
            std::memcpy(&part, from + k * lane_group, sizeof(Part));
            parts_[k] += weight * part;
        }
    }

    /// Adds a row of a sparse matrix times the vectors.
    [[gnu::always_inline]] void add_row(const graph::Pattern& pattern, const double* entries,
                                        std::size_t row, const double* vectors, std::size_t width) {
        const std::uint32_t* columns = pattern.columns.data();
        for (std::size_t e = pattern.row_start[row], end = pattern.row_start[row + 1]; e < end;
             ++e) {
            add(entries[e], vectors + columns[e] * width);
        }
    }

private:
    using Group = double __attribute__((vector_size(lane_group * sizeof(double))));
    using Part = std::conditional_t<count == 1, double, Group>;
    static constexpr std::size_t parts = std::max<std::size_t>(count / lane_group, 1);

    Part parts_[parts]{};
};

/// Calls `work(first, Width)` for blocks of vectors that fit in registers. Mark it always_inline.
template <class Work> void for_each_block(std::size_t width, Work work) {
    platform::run_vectorised<lane_group>([&](auto) __attribute__((always_inline)) {
        std::size_t first = 0;
        for (; first + 4 * lane_group <= width; first += 4 * lane_group) {
            work(first, platform::Width<4 * lane_group>{});
        }
        switch (width - first) {
        case 3 * lane_group:
            return work(first, platform::Width<3 * lane_group>{});
        case 2 * lane_group:
            return work(first, platform::Width<2 * lane_group>{});
        case lane_group:
            return work(first, platform::Width<lane_group>{});
        case 1:
            return work(first, platform::Width<1>{});
        default:
            return;
        }
    });
}

} // namespace odewire::linear
