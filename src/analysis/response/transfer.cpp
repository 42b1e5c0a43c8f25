#include "analysis/response/transfer.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/eigen/pencil.hpp"
#include "analysis/eigen/rounding.hpp"
#include "analysis/modes/spectrum.hpp"

namespace odewire::analysis {
namespace {

/// The zeros of each pair cost the cube of the variables.
constexpr std::size_t most_variables_with_zeros = 400;
constexpr double most_work_on_zeros = 1e9;
constexpr double points_in_a_decade = 40;

double net_sum(double a, double b) {
    Sum<double> sum;
    sum.add(a);
    sum.add(b);
    return sum.net(1e-13);
}

/// gain * product(s - zeros) / product(s - poles)
struct Factored {
    ComplexVector zeros;
    double gain = 1;
};

// While the input does not reach the output at once, holding the output at zero fixes one variable,
// and the output's rate becomes the output. What moves after that has the zeros as its modes.
Factored factored(StateSpace::Matrix a, Vector b, Vector c, double d) {
    Factored result;
    while (d == 0) {
        const std::size_t k =
            std::ranges::max_element(c, {}, [](double v) { return std::abs(v); }) - c.begin();
        if (c.empty() || c[k] == 0) {
            return {{}, 0};
        }
        result.gain *= c[k];
        const Vector weights = displaced(Vector(c.size()), 1 / c[k], c);
        std::vector<Sum<double>> sums(c.size() + 1);
        for (std::size_t i = 0; i < c.size(); ++i) {
            const double through = a[i][k];
            for (std::size_t j = 0; j < c.size(); ++j) {
                a[i][j] = net_sum(a[i][j], -through * weights[j]);
                sums[j].add(weights[i] * a[i][j]);
            }
            sums.back().add(weights[i] * b[i]);
            a[i].erase(a[i].begin() + k);
        }
        std::transform(sums.begin(), sums.end() - 1, c.begin(),
                       [](auto sum) { return sum.net(1e-13); });
        d = sums.back().net(1e-13);
        a.erase(a.begin() + k);
        b.erase(b.begin() + k);
        c.erase(c.begin() + k);
    }
    result.gain *= d;
    std::vector<Entry> entries;
    for (Index i = 0; i < c.size(); ++i) {
        for (Index j = 0; j < c.size(); ++j) {
            entries.push_back({i, j, net_sum(a[i][j], -b[i] * c[j] / d)});
        }
    }
    if (!c.empty()) {
        const Spectrum spectrum(Sparse::from_entries(c.size(), std::move(entries)), 0);
        std::ranges::transform(spectrum.modes(), std::back_inserter(result.zeros),
                               &Mode::eigenvalue);
    }
    return result;
}

/// The limit at zero frequency, where some poles lie.
double limiting_gain(const Factored& form, const std::vector<Mode>& poles) {
    double slowest = infinity;
    int integrators = 0;
    Complex logarithm = std::log(Complex(form.gain));
    for (const Mode& pole : poles) {
        integrators += pole.eigenvalue == 0.0 ? 1 : 0;
        if (pole.eigenvalue != 0.0) {
            logarithm -= std::log(-pole.eigenvalue);
            slowest = std::min(slowest, std::abs(pole.eigenvalue));
        }
    }
    for (const Complex zero : form.zeros) {
        const bool is_zero =
            zero == 0.0 || (slowest < infinity && std::abs(zero) < 1e-10 * slowest);
        integrators -= is_zero ? 1 : 0;
        logarithm += is_zero ? 0 : std::log(-zero);
    }
    const double gain = form.gain == 0 || integrators < 0 ? 0 : std::exp(logarithm).real();
    return integrators > 0 && gain != 0 ? std::copysign(infinity, gain) : gain;
}

/// Whole decades around the poles and zeros, and more closely across each resonance.
Vector telling_frequencies(const StateSpace& model) {
    ComplexVector roots;
    std::ranges::transform(model.poles, std::back_inserter(roots), &Mode::eigenvalue);
    for (const StateSpace::Transfer& transfer : model.transfers) {
        std::ranges::copy(transfer.zeros.value_or(ComplexVector()), std::back_inserter(roots));
    }
    double greatest = 0;
    for (const Complex z : roots) {
        greatest = std::max(greatest, std::abs(z));
    }
    double least = greatest = greatest > 0 ? greatest : 1;
    Vector result;
    for (const Complex z : roots) {
        least = std::abs(z) > 1e-13 * greatest ? std::min(least, std::abs(z)) : least;
        const double damping = std::max(std::abs(z.real()), 1e-3 * z.imag());
        for (int k = -7; k <= 7 && damping < 0.05 * z.imag() && result.size() < 1000; ++k) {
            result.push_back(z.imag() + damping * std::sinh(0.5 * k + (z.real() == 0 ? 0.25 : 0)));
        }
    }
    const double first = std::floor(std::log10(least) - 1);
    const double last = std::ceil(std::log10(greatest) + 1);
    for (int k = 0; k <= (last - first) * points_in_a_decade; ++k) {
        result.push_back(std::pow(10.0, first + k / points_in_a_decade));
    }
    std::ranges::sort(result);
    result.erase(std::unique(result.begin(), result.end()), result.end());
    return result;
}

Vector column_of(const StateSpace::Matrix& matrix, std::size_t k) {
    Vector column;
    std::ranges::transform(matrix, std::back_inserter(column),
                           [&](const Vector& row) { return row[k]; });
    return column;
}

/// C inverse(s*I - A) B + D, in the order of the transfers. NaN at a pole.
ComplexVector responses(const StateSpace& model, ShiftedSolver& solver, Complex s) {
    ComplexVector result;
    const bool regular = model.variables.empty() || solver.factor(s);
    for (std::size_t k = 0; k < model.inputs.size(); ++k) {
        const Vector b = column_of(model.b, k);
        const ComplexVector x = regular && !b.empty() ? solver.solve({b.begin(), b.end()})
                                                      : ComplexVector(b.size(), missing);
        for (std::size_t i = 0; i < model.outputs.size(); ++i) {
            Sum<Complex> sum;
            sum.add(model.d[i][k]);
            for (std::size_t j = 0; j < x.size(); ++j) {
                sum.add(model.c[i][j] == 0 ? 0 : model.c[i][j] * x[j]);
            }
            result.push_back(s == 0.0 ? sum.net(8 * epsilon) : sum.value);
        }
    }
    return result;
}

} // namespace

void add_transfers(StateSpace& model, const Sparse& a) {
    const Pencil pencil{a, std::vector<bool>(a.size())};
    ShiftedSolver solver(pencil);
    const double work = std::pow(a.size(), 3) * model.inputs.size() * model.outputs.size();
    const bool with_zeros = a.size() <= most_variables_with_zeros && work <= most_work_on_zeros;
    const bool integrates = std::ranges::count(model.poles, Complex(), &Mode::eigenvalue) > 0;
    const ComplexVector gains = responses(model, solver, 0);
    for (std::size_t k = 0; k < model.inputs.size(); ++k) {
        for (std::size_t i = 0; i < model.outputs.size(); ++i) {
            StateSpace::Transfer transfer{model.inputs[k], model.outputs[i]};
            transfer.gain = integrates ? missing : gains[model.transfers.size()].real();
            if (with_zeros) {
                const Factored form =
                    factored(model.a, column_of(model.b, k), model.c[i], model.d[i][k]);
                transfer.zeros = form.zeros;
                transfer.gain = integrates ? limiting_gain(form, model.poles) : transfer.gain;
            }
            model.transfers.push_back(std::move(transfer));
        }
    }
    if (model.transfers.empty()) {
        return;
    }
    if (!with_zeros) {
        model.notes.emplace_back("Zeros are not sought for so many variables and outputs.");
    }
    model.frequencies = telling_frequencies(model);
    for (const double frequency : model.frequencies) {
        const ComplexVector values = responses(model, solver, {0, frequency});
        for (std::size_t k = 0; k < values.size(); ++k) {
            model.transfers[k].response.push_back(values[k]);
        }
    }
}

} // namespace odewire::analysis
