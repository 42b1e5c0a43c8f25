// With A = V D inverse(V), the amplitudes z = inverse(V) y fall into clusters that each obey
// z' = (eigenvalue + N) z + forcing. N is nilpotent, so the solution's series ends.
#include "analysis/exact/modal.hpp"

#include <algorithm>
#include <map>

#include "analysis/eigen/rounding.hpp"
#include "analysis/eigen/schur.hpp"

namespace odewire::analysis {
namespace {

using Amplitudes = std::vector<Complex>;

/// Exponents closer than this are one. Kept apart, their terms would cancel to the same error.
constexpr double same_exponent = 1e-9;
constexpr std::size_t longest_chain = 8;

bool coincide(Complex a, Complex b, double error) {
    return std::abs(a - b) <= error + same_exponent * std::abs(a);
}

bool is_zero(const Amplitudes& z) {
    return std::all_of(z.begin(), z.end(), [](Complex value) { return value == 0.0; });
}

/// The Schur form of the whole matrix, from those of its blocks. Working block by block keeps a
/// chain of decays exact, however its rates and units differ. `noise` gets each block's rounding.
Schur joined_schur(const Sparse& a, double tolerance, Matrix& noise) {
    const Index n = a.size();
    noise = Matrix::Zero(n, n);
    Schur whole{
        .right = ComplexMatrix::Zero(n, n), .left = ComplexMatrix::Zero(n, n), .eigenvalues = {}};
    std::vector<Schur> parts;
    for (const Block& block : irreducible_blocks(a)) {
        const Schur& part = parts.emplace_back(schur_form(block.matrix, tolerance / 100));
        const Index first = whole.eigenvalues.size();
        for (Index k = 0; k < part.t.rows(); ++k) {
            for (Index i = 0; i < part.t.rows(); ++i) {
                whole.right(block.variables[i], first + k) = part.right(i, k);
                whole.left(first + k, block.variables[i]) = part.left(k, i);
            }
            whole.eigenvalues.push_back(part.eigenvalues[k]);
        }
    }
    const ComplexMatrix dense = to_dense(a).cast<Complex>();
    whole.t = product(whole.left, product(dense, whole.right, tolerance), tolerance);
    Index first = 0;
    for (const Schur& part : parts) {
        const double rounding = tolerance > 0 ? 16 * epsilon * part.norm : 0;
        for (Index j = 0; j < part.t.rows(); ++j) {
            for (Index i = 0; i < part.t.rows(); ++i) {
                const bool is_noise = i != j && std::abs(part.t(i, j)) <= rounding;
                whole.t(first + i, first + j) = is_noise ? 0 : part.t(i, j);
                noise(first + i, first + j) = 4 * rounding;
            }
        }
        first += part.t.rows();
    }
    return whole;
}

struct Cluster {
    Eigenvalue eigenvalue;
    std::vector<Index> members;
};

std::vector<Cluster> clusters_of(const std::vector<Eigenvalue>& eigenvalues,
                                 std::vector<Index>& label) {
    std::vector<Cluster> clusters;
    for (Index k = 0; k < eigenvalues.size(); ++k) {
        const Eigenvalue& next = eigenvalues[k];
        const auto found = std::find_if(clusters.begin(), clusters.end(), [&](const Cluster& c) {
            return coincide(c.eigenvalue.value, next.value, c.eigenvalue.error + next.error);
        });
        label.push_back(found - clusters.begin());
        if (found == clusters.end()) {
            clusters.push_back({next, {}});
        }
        clusters[label.back()].members.push_back(k);
    }
    return clusters;
}

class ModalSolver {
public:
    ModalSolver(const LinearSystem& system, double tolerance)
        : system_(system), tolerance_(tolerance) {
        const Schur schur = joined_schur(system.a, tolerance, noise_);
        std::vector<Index> label;
        clusters_ = clusters_of(schur.eigenvalues, label);
        Separation parts = separate(schur.t, label, tolerance);
        right_ = product(schur.right, parts.x, tolerance);
        left_ = product(parts.x_inverse, schur.left, tolerance);
        d_ = std::move(parts.d);
        if (tolerance < 1000 * epsilon) {
            refine_vectors(label);
        }
        solution_.variables.resize(system.a.size());
        for (Index i = 0; i < system.forcing.size(); ++i) {
            for (const Exponential& term : system.forcing[i]) {
                auto& powers = forcing_[{term.exponent.real(), term.exponent.imag()}];
                powers.resize(std::max<std::size_t>(powers.size(), term.power + 1),
                              Amplitudes(system.a.size()));
                powers[term.power][i] = term.coefficient;
            }
        }
    }

    ModalSolution solve() {
        for (const Cluster& cluster : clusters_) {
            solve(cluster);
        }
        for (Signal& variable : solution_.variables) {
            collect_terms(variable, tolerance_);
        }
        std::stable_sort(solution_.eigenpairs.begin(), solution_.eigenpairs.end(),
                         [](const auto& a, const auto& b) {
                             const auto rank = [](Complex z) {
                                 return std::tuple(-z.real(), std::abs(z.imag()), -z.imag());
                             };
                             return rank(a.eigenvalue) < rank(b.eigenvalue);
                         });
        return std::move(solution_);
    }

private:
    /// The small entries of an eigenvector are only as precise as its largest, which shows when
    /// rates span many decades. One Newton step on A V = V D, and one on the inverse, mends them.
    void refine_vectors(const std::vector<Index>& label) {
        const Index n = right_.rows();
        const auto simple = [&](Index k) { return clusters_[label[k]].members.size() == 1; };
        const auto eigenvalue = [&](Index k) { return clusters_[label[k]].eigenvalue.value; };
        ComplexMatrix residual = ComplexMatrix::Zero(n, n);
        for (Index k = 0; k < n; ++k) {
            system_.a.for_each(
                [&](Index i, Index j, double value) { residual(i, k) += value * right_(j, k); });
            residual.col(k) -= eigenvalue(k) * right_.col(k);
        }
        ComplexMatrix mixing = left_ * residual;
        for (Index k = 0; k < n; ++k) {
            for (Index i = 0; i < n; ++i) {
                const bool apart = i != k && simple(i) && simple(k);
                mixing(i, k) =
                    apart ? mixing(i, k) / (eigenvalue(k) - eigenvalue(i)) : (i == k ? 1 : 0);
            }
        }
        right_ = product(right_, mixing, tolerance_);
        ComplexMatrix undoing = -(left_ * right_);
        undoing.diagonal().array() += 2;
        left_ = product(undoing, left_, tolerance_);
    }

    /// The cluster's part of a vector of variables.
    Amplitudes project(const Cluster& cluster, const Amplitudes& y) const {
        Amplitudes z;
        for (const Index k : cluster.members) {
            Sum<Complex> sum;
            for (Index i = 0; i < y.size(); ++i) {
                sum.add(left_(k, i) * y[i]);
            }
            z.push_back(sum.net(tolerance_));
        }
        return z;
    }

    /// The reverse.
    Amplitudes lift(const Cluster& cluster, const Amplitudes& z) const {
        // Amplitudes from one block are only as precise as the largest of them.
        Vector reach(z.size());
        for (std::size_t k = 0; k < z.size(); ++k) {
            for (std::size_t m = 0; m < z.size(); ++m) {
                if (k == m || noise_(cluster.members[k], cluster.members[m]) > 0) {
                    reach[k] = std::max(reach[k], std::abs(z[m]));
                }
            }
        }
        Amplitudes y;
        for (Index i = 0; i < right_.rows(); ++i) {
            Sum<Complex> sum;
            for (std::size_t m = 0; m < z.size(); ++m) {
                if (const Complex weight = right_(i, cluster.members[m]);
                    reach[m] > 0 && weight != 0.0) {
                    sum.value += weight * z[m];
                    sum.size += std::abs(weight) * reach[m];
                }
            }
            y.push_back(sum.net(tolerance_));
        }
        return y;
    }

    void emit(const Cluster& cluster, Complex exponent, int power, const Amplitudes& z) {
        const Amplitudes y = lift(cluster, z);
        for (Index i = 0; i < y.size(); ++i) {
            if (y[i] != 0.0) {
                solution_.variables[i].push_back({exponent, power, y[i]});
            }
        }
    }

    /// N z
    Amplitudes couple(const Cluster& cluster, const Amplitudes& z) const {
        Amplitudes result;
        for (std::size_t row = 0; row < z.size(); ++row) {
            const Index i = cluster.members[row];
            Sum<Complex> sum;
            double noise = 0;
            for (std::size_t m = 0; m < z.size(); ++m) {
                const Index j = cluster.members[m];
                const bool exact_diagonal =
                    i == j && coincide(cluster.eigenvalue.value, d_(i, i), noise_(i, i));
                sum.add(exact_diagonal
                            ? 0
                            : (d_(i, j) - (i == j ? cluster.eigenvalue.value : 0)) * z[m]);
                noise += noise_(i, j) * std::abs(z[m]);
            }
            result.push_back(std::abs(sum.value) <= noise || z.size() == 1 ? 0
                                                                           : sum.net(tolerance_));
        }
        return result;
    }

    /// Undetermined coefficients, from the highest power down. Returns the response at the start.
    Amplitudes respond(const Cluster& cluster, Complex exponent,
                       const std::vector<Amplitudes>& powers) {
        const std::vector<Index>& members = cluster.members;
        Amplitudes q(members.size());
        for (int power = static_cast<int>(powers.size()) - 1; power >= 0; --power) {
            const Amplitudes drive = project(cluster, powers[power]);
            for (std::size_t row = q.size(); row-- > 0;) {
                Sum<Complex> sum;
                sum.add(drive[row]);
                sum.add(-(power + 1.0) * q[row]);
                for (std::size_t m = row + 1; m < q.size(); ++m) {
                    sum.add(d_(members[row], members[m]) * q[m]);
                }
                const Complex own =
                    q.size() == 1 ? cluster.eigenvalue.value : d_(members[row], members[row]);
                q[row] = sum.net(tolerance_) / (exponent - own);
            }
            emit(cluster, exponent, power, q);
        }
        return q;
    }

    void solve(const Cluster& cluster) {
        const std::size_t size = cluster.members.size();
        Complex exponent = cluster.eigenvalue.value;
        std::vector<Sum<Complex>> free(size);
        const auto add_free = [&](const Amplitudes& z, double sign) {
            for (std::size_t m = 0; m < size; ++m) {
                free[m].add(sign * z[m]);
            }
        };
        add_free(project(cluster, {system_.initial.begin(), system_.initial.end()}), 1);
        std::vector<const std::vector<Amplitudes>*> resonant;
        std::size_t powers = size;
        for (const auto& [parts, drive] : forcing_) {
            const Complex driven(parts.first, parts.second);
            if (coincide(cluster.eigenvalue.value, driven, cluster.eigenvalue.error)) {
                exponent = driven;
                resonant.push_back(&drive);
                powers = std::max(powers, size + drive.size());
            } else {
                add_free(respond(cluster, driven, drive), -1);
            }
        }

        Amplitudes z;
        for (const Sum<Complex>& sum : free) {
            z.push_back(sum.net(tolerance_));
        }
        add_eigenpairs(cluster, z);
        for (std::size_t power = 0; power < powers && !(is_zero(z) && resonant.empty()); ++power) {
            emit(cluster, exponent, static_cast<int>(power), z);
            z = couple(cluster, z);
            for (const std::vector<Amplitudes>* drive : resonant) {
                const Amplitudes more =
                    power < drive->size() ? project(cluster, (*drive)[power]) : Amplitudes(size);
                std::transform(z.begin(), z.end(), more.begin(), z.begin(), std::plus<>());
            }
            for (Complex& value : z) {
                value /= power + 1.0;
            }
        }
    }

    /// v, N v, N N v and so on, up to the first zero.
    std::vector<Amplitudes> chain(const Cluster& cluster, Amplitudes v) const {
        std::vector<Amplitudes> links;
        for (; !is_zero(v) && links.size() < v.size(); v = couple(cluster, v)) {
            links.push_back(v);
        }
        return links;
    }

    /// A Jordan chain that spans a small cluster, if one variable starts any. Its vectors are
    /// precise, where the Schur vectors of a defective eigenvalue are off by a root of epsilon.
    std::vector<Amplitudes> jordan_chain(const Cluster& cluster) const {
        const std::size_t size = cluster.members.size();
        for (std::size_t i = system_.a.size(); size > 1 && size <= longest_chain && i-- > 0;) {
            Amplitudes unit(system_.a.size());
            unit[i] = 1;
            if (auto links = chain(cluster, project(cluster, unit)); links.size() == size) {
                return links;
            }
        }
        return {};
    }

    void add_eigenpair(const Cluster& cluster, const Amplitudes& direction, Complex amount,
                       bool generalized) {
        Amplitudes vector = lift(cluster, direction);
        Complex largest = 0;
        for (const Complex value : vector) {
            largest = std::abs(value) > 1.000001 * std::abs(largest) ? value : largest;
        }
        for (Complex& value : vector) {
            value /= largest;
        }
        solution_.eigenpairs.push_back(
            {cluster.eigenvalue.value, std::move(vector), amount * largest, generalized});
    }

    void add_eigenpairs(const Cluster& cluster, const Amplitudes& z) {
        const std::size_t size = z.size();
        const std::vector<Amplitudes> links = jordan_chain(cluster);
        if (links.empty()) {
            for (std::size_t m = 0; m < size; ++m) {
                Amplitudes unit(size);
                unit[m] = 1;
                Cluster about_own = cluster;
                about_own.eigenvalue.value = d_(cluster.members[m], cluster.members[m]);
                add_eigenpair(cluster, unit, z[m], !is_zero(couple(about_own, unit)));
            }
            return;
        }
        // If z is the sum of amounts[k]*links[k], each power of N brings in one more amount.
        std::vector<Amplitudes> powers = chain(cluster, z);
        powers.resize(size, Amplitudes(size));
        const auto smaller = [](Complex a, Complex b) { return std::abs(a) < std::abs(b); };
        const auto row = std::max_element(links.back().begin(), links.back().end(), smaller) -
                         links.back().begin();
        Amplitudes amounts;
        for (std::size_t power = size; power-- > 0;) {
            Sum<Complex> rest;
            rest.add(powers[power][row]);
            for (std::size_t k = 0; k < amounts.size(); ++k) {
                rest.add(-amounts[k] * links[power + k][row]);
            }
            amounts.push_back(rest.net(tolerance_) / links.back()[row]);
        }
        for (std::size_t k = size; k-- > 0;) {
            add_eigenpair(cluster, links[k], amounts[k], k + 1 < size);
        }
    }

    const LinearSystem& system_;
    double tolerance_;
    Matrix noise_;
    std::vector<Cluster> clusters_;
    ComplexMatrix right_;
    ComplexMatrix left_;
    ComplexMatrix d_;
    /// For each exponent and then each power, the coefficient in every rate.
    std::map<std::pair<double, double>, std::vector<Amplitudes>> forcing_;
    ModalSolution solution_;
};

} // namespace

ModalSolution solve_by_modes(const LinearSystem& system, double tolerance) {
    return ModalSolver(system, tolerance).solve();
}

} // namespace odewire::analysis
