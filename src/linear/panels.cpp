#include "linear/panels.hpp"

#include <algorithm>
#include <cmath>

#include "platform/processor.hpp"

namespace odewire::linear {

Panels::Panels(const Plan::Data& plan)
    : plan_(plan), fill_(plan.fill()), columns_(fill_.dense_size() > 0 ? fill_.size() : 0) {
    std::vector<bool> met;
    for (std::size_t first = fill_.sparse_size; first < fill_.size(); first += height) {
        const std::size_t last = std::min(first + height, fill_.size());
        met.assign(fill_.sparse_size, false);
        for (Index e = fill_.lower.row_start[first]; e < fill_.lower.row_start[last]; ++e) {
            met[fill_.lower.columns[e]] = true;
        }
        for (Index k = 0; k < met.size(); ++k) {
            if (met[k]) {
                pivots_.columns.push_back(k);
            }
        }
        pivots_.end_row();
    }
}

void Panels::load(std::size_t row, std::size_t place, std::span<const double> jacobian,
                  double shift) {
    const Index given = fill_.order[row];
    for (Index e = plan_.pattern.row_start[given]; e < plan_.pattern.row_start[given + 1]; ++e) {
        columns_[fill_.entry_column[e]].values[place] = jacobian[e];
    }
    columns_[row].values[place] -= plan_.is_shifted(given) ? shift : 0;
}

void Panels::apply_pivots(std::span<const Index> pivots, const double* upper) {
    platform::run_vectorised([&](auto) __attribute__((always_inline)) {
        Column* columns = columns_.data();
        const Index* targets = fill_.upper.columns.data();
        for (const Index k : pivots) {
            const Column entries = columns[k];
            const std::size_t end = fill_.upper.row_start[k + 1];
            for (std::size_t u = fill_.upper.row_start[k]; u < end; ++u) {
                double* target = columns[targets[u]].values;
                const double factor = upper[u];
#pragma omp simd
                for (std::size_t i = 0; i < height; ++i) {
                    target[i] = std::fma(entries.values[i], factor, target[i]);
                }
            }
        }
    });
}

void Panels::reduce(std::span<const double> jacobian, double shift, double* factors,
                    DenseLu& block) {
    double* lower = factors + fill_.size();
    block.reset(fill_.dense_size());
    for (std::size_t panel = 0; panel < pivots_.size(); ++panel) {
        const std::size_t first = fill_.sparse_size + panel * height;
        const std::size_t last = std::min(first + height, fill_.size());
        for (std::size_t i = first; i < last; ++i) {
            load(i, i - first, jacobian, shift);
        }
        apply_pivots(pivots_.row(panel), lower + fill_.lower.entries());
        for (std::size_t i = first; i < last; ++i) {
            for (Index e = fill_.lower.row_start[i]; e < fill_.lower.row_start[i + 1]; ++e) {
                const Index k = fill_.lower.columns[e];
                lower[e] = columns_[k].values[i - first] * factors[k];
            }
            double* row = block.row(i - fill_.sparse_size);
            for (std::size_t j = 0; j < block.size(); ++j) {
                row[j] = columns_[fill_.sparse_size + j].values[i - first];
            }
        }
        for (const Index k : pivots_.row(panel)) {
            columns_[k] = {};
        }
        std::fill_n(&columns_[fill_.sparse_size], block.size(), Column{});
    }
}

} // namespace odewire::linear
