// Sparse matrices, and the similarity transforms that make their eigenvalues easier to find.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "graph/pattern.hpp"

namespace odewire::analysis {

using Index = std::uint32_t;
using Complex = std::complex<double>;
using Vector = std::vector<double>;

double dot(const Vector& a, const Vector& b);
/// x + factor*direction
Vector displaced(Vector x, double factor, const Vector& direction);
/// Scales to length 1, and returns the length that it had.
double normalize(Vector& x);

struct Entry {
    Index row = 0;
    Index column = 0;
    double value = 0;
};

/// A square matrix whose pattern includes the diagonal.
struct Sparse {
    graph::Pattern pattern;
    Vector values;

    /// Entries at one place add up.
    static Sparse from_entries(std::size_t size, std::vector<Entry> entries);

    std::size_t size() const { return pattern.size(); }
    /// Calls `visit(row, column, value)` on each entry that is not zero, by rows.
    template <class Visit> void for_each(Visit visit) const {
        for (Index i = 0; i < size(); ++i) {
            for (Index k = pattern.row_start[i]; k < pattern.row_start[i + 1]; ++k) {
                if (values[k] != 0) {
                    visit(i, pattern.columns[k], values[k]);
                }
            }
        }
    }

    double operator()(Index row, Index column) const;
    Vector operator*(std::span<const double> x) const;
    /// The largest sum of sizes in a row or a column.
    double norm() const;
};

/// Variables that all depend on each other, and the part of the matrix that says how.
struct Block {
    std::vector<Index> variables;
    Sparse matrix;
};

/// The diagonal blocks of the block upper triangular form, which share out the eigenvalues.
std::vector<Block> irreducible_blocks(const Sparse& a);

/// Replaces A by inverse(D) A D, whose rows and columns have like sizes, and returns D.
Vector balance(Sparse& a);

/// The symmetric matrix that some scaling of an irreducible block's variables gives, if any does.
std::optional<Sparse> symmetrized(const Sparse& a);

} // namespace odewire::analysis
