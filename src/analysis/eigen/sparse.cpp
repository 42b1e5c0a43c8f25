#include "analysis/eigen/sparse.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "linear/components.hpp"

namespace odewire::analysis {
namespace {

/// A component comes after those that it depends on.
std::vector<std::vector<Index>> strong_components(const Sparse& a) {
    graph::Pattern links; // Without the entries that happen to be zero.
    links.row_start.resize(a.size() + 1);
    a.for_each([&](Index i, Index j, double) {
        ++links.row_start[i + 1];
        links.columns.push_back(j);
    });
    std::partial_sum(links.row_start.begin(), links.row_start.end(), links.row_start.begin());
    const graph::Pattern found = linear::strong_components(links);
    std::vector<std::vector<Index>> components(found.size());
    for (std::size_t k = 0; k < components.size(); ++k) {
        components[k].assign(found.row(k).begin(), found.row(k).end());
    }
    return components;
}

} // namespace

double dot(const Vector& a, const Vector& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Vector displaced(Vector x, double factor, const Vector& direction) {
    for (std::size_t i = 0; i < x.size(); ++i) {
        x[i] += factor * direction[i];
    }
    return x;
}

double normalize(Vector& x) {
    const double length = std::sqrt(dot(x, x));
    for (double& value : x) {
        value /= length;
    }
    return length;
}

Sparse Sparse::from_entries(std::size_t size, std::vector<Entry> entries) {
    for (Index i = 0; i < size; ++i) {
        entries.push_back({i, i, 0});
    }
    const auto place = [](const Entry& entry) { return std::pair(entry.row, entry.column); };
    // Two stable passes of a counting sort take linear time.
    std::vector<Entry> sorted(entries.size());
    for (const auto key : {&Entry::column, &Entry::row}) {
        std::vector<Index> next(size + 1);
        for (const Entry& entry : entries) {
            ++next[entry.*key + 1];
        }
        std::partial_sum(next.begin(), next.end(), next.begin());
        for (const Entry& entry : entries) {
            sorted[next[entry.*key]++] = entry;
        }
        entries.swap(sorted);
    }
    Sparse result;
    result.pattern.row_start.resize(size + 1);
    for (std::size_t k = 0; k < entries.size(); ++k) {
        if (k == 0 || place(entries[k]) != place(entries[k - 1])) {
            result.pattern.columns.push_back(entries[k].column);
            result.values.push_back(0);
        }
        result.values.back() += entries[k].value;
        result.pattern.row_start[entries[k].row + 1] = result.values.size();
    }
    return result;
}

double Sparse::operator()(Index row, Index column) const {
    const auto begin = pattern.columns.begin();
    const auto end = begin + pattern.row_start[row + 1];
    const auto found = std::lower_bound(begin + pattern.row_start[row], end, column);
    return found != end && *found == column ? values[found - begin] : 0;
}

Vector Sparse::operator*(std::span<const double> x) const {
    Vector y(size());
    for_each([&](Index i, Index j, double value) { y[i] += value * x[j]; });
    return y;
}

double Sparse::norm() const {
    Vector sums(2 * size() + 1);
    for_each([&](Index i, Index j, double value) {
        sums[i] += std::abs(value);
        sums[size() + j] += std::abs(value);
    });
    return *std::max_element(sums.begin(), sums.end());
}

std::vector<Block> irreducible_blocks(const Sparse& a) {
    if (a.size() == 0) {
        return {};
    }
    std::vector<std::vector<Index>> components = strong_components(a);
    std::reverse(components.begin(), components.end());
    std::vector<Index> owner(a.size());
    std::vector<Index> position(a.size());
    for (Index b = 0; b < components.size(); ++b) {
        for (Index k = 0; k < components[b].size(); ++k) {
            owner[components[b][k]] = b;
            position[components[b][k]] = k;
        }
    }
    std::vector<std::vector<Entry>> entries(components.size());
    a.for_each([&](Index i, Index j, double value) {
        if (owner[i] == owner[j]) {
            entries[owner[i]].push_back({position[i], position[j], value});
        }
    });
    std::vector<Block> blocks;
    blocks.reserve(components.size());
    for (Index b = 0; b < components.size(); ++b) {
        blocks.push_back(
            {components[b], Sparse::from_entries(components[b].size(), std::move(entries[b]))});
    }
    return blocks;
}

// Parlett and Reinsch's iteration in powers of two, which round nothing. Counting the diagonal
// stops it before it harms the eigenvectors (James, Langou and Lowery, 2014).
Vector balance(Sparse& a) {
    const Index n = a.size();
    std::vector<std::vector<Index>> in_column(n);
    for (Index k = 0; k < a.values.size(); ++k) {
        in_column[a.pattern.columns[k]].push_back(k);
    }
    Vector scale(n, 1);
    bool changed = true;
    for (int sweep = 0; changed && sweep < 200; ++sweep) {
        changed = false;
        for (Index i = 0; i < n; ++i) {
            double row = 0;
            double column = 0;
            for (Index k = a.pattern.row_start[i]; k < a.pattern.row_start[i + 1]; ++k) {
                row += std::abs(a.values[k]);
            }
            for (const Index k : in_column[i]) {
                column += std::abs(a.values[k]);
            }
            const double factor = std::exp2(std::round((std::log2(row) - std::log2(column)) / 2));
            if (!(column * factor + row / factor < 0.95 * (column + row))) {
                continue;
            }
            for (Index k = a.pattern.row_start[i]; k < a.pattern.row_start[i + 1]; ++k) {
                a.values[k] /= factor;
            }
            for (const Index k : in_column[i]) {
                a.values[k] *= factor;
            }
            scale[i] *= factor;
            changed = true;
        }
    }
    return scale;
}

// The scaling itself may overflow, as for diffusion with a drift, so only its logarithm is formed.
std::optional<Sparse> symmetrized(const Sparse& a) {
    Sparse result = a;
    Vector log_scale(a.size(), std::nan(""));
    log_scale[0] = 0;
    std::vector<Index> queue{0};
    for (std::size_t head = 0; head < queue.size(); ++head) {
        const Index i = queue[head];
        for (Index k = a.pattern.row_start[i]; k < a.pattern.row_start[i + 1]; ++k) {
            const Index j = a.pattern.columns[k];
            const double forth = a.values[k];
            const double back = a(j, i);
            if (forth == 0) {
                continue;
            }
            const double wanted = log_scale[i] + std::log(back / forth) / 2;
            if (std::isnan(log_scale[j])) {
                log_scale[j] = wanted;
                queue.push_back(j);
            }
            if (!std::isfinite(wanted) ||
                std::abs(wanted - log_scale[j]) > 1e-13 * (1 + std::abs(wanted))) {
                return std::nullopt;
            }
            const double mean = std::sqrt(std::abs(forth)) * std::sqrt(std::abs(back));
            result.values[k] = forth == back ? forth : std::copysign(mean, forth);
        }
    }
    return result;
}

} // namespace odewire::analysis
