#include "analysis/exact/exact.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "analysis/common/flow.hpp"
#include "analysis/common/formula.hpp"
#include "analysis/eigen/rounding.hpp"
#include "analysis/exact/modal.hpp"
#include "analysis/steady/find_rest.hpp"
#include "analysis/steady/newton.hpp"
#include "analysis/steady/steady.hpp"
#include "analysis/steady/threshold.hpp"

namespace odewire::analysis {
namespace {

using RateFunction = std::function<Vector(double time, const Vector& state)>;

/// The formulas grow with the square of this, and the work with its cube.
constexpr std::size_t most_exact_variables = 400;
/// Beyond this fewer than seven digits would be left.
constexpr double most_cancellation = 1e9;
/// What a formula may miss, relative to its value and relative to its terms.
constexpr double value_tolerance = 1e-8;
constexpr double term_tolerance = 1e-12;

std::vector<ClosedForm::Term> real_terms(const Signal& signal, double tolerance) {
    std::vector<ClosedForm::Term> terms;
    for (const auto& [exponent, power, coefficient] : signal) {
        const double error = tolerance / 10 * std::abs(coefficient);
        const double both = exponent.imag() == 0 ? 1 : 2;
        const ClosedForm::Term term{power, exponent.real(), exponent.imag(),
                                    snapped(both * coefficient.real(), error),
                                    both == 1 ? 0 : snapped(-both * coefficient.imag(), error)};
        if (term.frequency >= 0 && (term.cosine != 0 || term.sine != 0)) {
            terms.push_back(term);
        }
    }
    return terms;
}

/// One variable at one time. The sizes are what the sums would be if nothing cancelled.
struct Evaluation {
    double value = 0;
    double slope = 0;
    double size = 0;
    double slope_size = 0;
};

Evaluation evaluate_terms(const std::vector<ClosedForm::Term>& terms, double s) {
    Evaluation result;
    for (const auto& [power, rate, frequency, cosine, sine] : terms) {
        const double decay = std::exp(rate * s);
        const auto envelope = [&, rate = rate](int k) {
            const double plain = std::pow(s, k) * decay;
            return std::isnormal(plain) || s <= 0 ? plain : std::exp(k * std::log(s) + rate * s);
        };
        const Complex exponent(rate, frequency);
        const Complex wave = Complex(cosine, -sine) * std::polar(1.0, frequency * s);
        const double now = envelope(power);
        const double rise = power == 0 ? 0 : power * envelope(power - 1);
        result.value += now * wave.real();
        result.slope += ((rise + now * exponent) * wave).real();
        result.size += std::abs(now * wave);
        result.slope_size += (std::abs(rise) + std::abs(now * exponent)) * std::abs(wave);
    }
    return result;
}

/// Times since the start at which each term is on its way, at its height and past it.
std::set<double> telling_times(const ClosedForm& form) {
    std::set<double> times{0};
    const auto add = [&](double scale) {
        for (const double multiple : {0.13, 0.71, 2.9}) {
            // One time in each quarter of an octave is plenty.
            times.insert(std::isnormal(scale)
                             ? std::exp2(std::round(4 * std::log2(multiple * scale)) / 4)
                             : 0);
        }
    };
    for (const auto& terms : form.terms) {
        std::vector<ClosedForm::Term> polynomial;
        for (const ClosedForm::Term& term : terms) {
            add((term.power + 1) / std::hypot(term.rate, term.frequency));
            if (term.rate == 0 && term.frequency == 0) {
                polynomial.push_back(term);
            }
        }
        if (polynomial.size() > 1) {
            add(std::pow(std::abs(polynomial[0].cosine / polynomial[1].cosine),
                         1.0 / (polynomial[1].power - polynomial[0].power)));
        }
    }
    add(times.size() == 1 ? 1 : 0);
    return times;
}

struct Extent {
    Vector peak;  ///< Of each variable's value.
    Vector terms; ///< Of its terms.
};

Extent extent(const ClosedForm& form, const std::set<double>& times) {
    Extent result{Vector(form.terms.size()), Vector(form.terms.size())};
    for (std::size_t i = 0; i < form.terms.size(); ++i) {
        for (const double s : times) {
            if (const Evaluation at = evaluate_terms(form.terms[i], s); std::isfinite(at.size)) {
                result.peak[i] = std::max(result.peak[i], std::abs(at.value));
                result.terms[i] = std::max(result.terms[i], at.size);
            }
        }
    }
    return result;
}

double cancellation(const Extent& extent) {
    double worst = 1;
    for (std::size_t i = 0; i < extent.peak.size(); ++i) {
        worst = extent.terms[i] > 0 ? std::max(worst, extent.terms[i] / extent.peak[i]) : worst;
    }
    return worst;
}

/// Whether the formulas start at the initial values and satisfy the equations.
bool satisfies(const ClosedForm& form, const LinearSystem& system, const RateFunction& rates) {
    const std::size_t n = form.terms.size();
    const std::set<double> times = telling_times(form);
    const Extent whole = extent(form, times);
    double highest_frequency = 0;
    for (const Signal& signal : system.forcing) {
        for (const Exponential& term : signal) {
            highest_frequency = std::max(highest_frequency, std::abs(term.exponent));
        }
    }
    for (const double since : times) {
        const double time = form.start + since;
        // The model's own forcing is no sharper than its argument.
        const double blur = 4 * epsilon * highest_frequency * std::abs(time);
        Vector values(n);
        Vector slopes(n);
        Vector error(n);
        Vector allowed(n);
        for (std::size_t i = 0; i < n; ++i) {
            const Evaluation at = evaluate_terms(form.terms[i], time - form.start);
            const double meaningful = at.size > 0 ? std::min(whole.peak[i] / at.size, 1.0) : 1;
            const double fraction = value_tolerance * meaningful + term_tolerance + blur;
            values[i] = at.value;
            slopes[i] = at.slope;
            error[i] = fraction * at.size;
            allowed[i] = fraction * at.slope_size + 1e-280;
            if (since == 0 && !(std::abs(at.value - system.initial[i]) <= error[i])) {
                return false;
            }
        }
        system.a.for_each(
            [&](Index i, Index j, double value) { allowed[i] += std::abs(value) * error[j]; });
        const Vector wanted = rates(time, values);
        for (std::size_t i = 0; i < n; ++i) {
            if (std::abs(slopes[i] - wanted[i]) > allowed[i] && std::isfinite(wanted[i])) {
                return false;
            }
        }
    }
    return cancellation(whole) <= most_cancellation;
}

/// Turns a form in the solver's variables into one in these.
void observe(ClosedForm& form, const std::vector<Signal>& signals,
             const std::vector<Observed>& observed, double tolerance) {
    form.variables.clear();
    form.terms.clear();
    for (const Observed& each : observed) {
        Signal sum = each.offset;
        for (const auto& [j, weight] : each.weights) {
            for (const Exponential& term : signals[j]) {
                sum.push_back({term.exponent, term.power, weight * term.coefficient});
            }
        }
        collect_terms(sum, std::max(tolerance, 4 * epsilon));
        form.variables.push_back(each.name);
        form.terms.push_back(real_terms(sum, tolerance));
    }
    for (ClosedForm::Eigenpair& pair : form.eigenpairs) {
        std::vector<Complex> vector;
        Complex largest;
        for (const Observed& each : observed) {
            Sum<Complex> sum;
            for (const auto& [j, weight] : each.weights) {
                sum.add(weight * pair.vector[j]);
            }
            vector.push_back(sum.net(4 * epsilon));
            largest = std::abs(vector.back()) > std::abs(largest) ? vector.back() : largest;
        }
        for (Complex& entry : vector) {
            entry /= largest == 0.0 ? 1 : largest;
        }
        pair.vector = std::move(vector);
        pair.coefficient *= largest;
    }
}

/// `observed` is used if the model's variables are not the solver's.
ClosedForm closed_form(const VectorField& field, const LinearSystem& system,
                       const RateFunction& rates, const std::vector<Observed>& observed) {
    if (system.a.size() > most_exact_variables) {
        throw ModelError(
            fmt::format("the closed form of {} variables would be too long; the limit is {}. "
                        "'analyze' gives the eigenvalues",
                        system.a.size(), most_exact_variables));
    }
    ClosedForm form{.variables = field.names(),
                    .time_name = field.system().time_name,
                    .start = field.start().time};
    // The tidiest formulas that pass the check are the answer.
    for (const double tolerance : {1e-11, 1e-14, 0.0}) {
        ModalSolution solution = solve_by_modes(system, tolerance);
        form.eigenpairs = std::move(solution.eigenpairs);
        form.terms.clear();
        for (const Signal& signal : solution.variables) {
            form.terms.push_back(real_terms(signal, tolerance));
        }
        if (!satisfies(form, system, rates)) {
            continue;
        }
        if (!field.written().are_states) {
            observe(form, solution.variables, observed, tolerance);
        }
        std::set<double> times = telling_times(form);
        if (const double span = field.end().value_or(form.start) - form.start; span != 0) {
            std::erase_if(times, [&](double s) { return s > span; });
            times.insert({0, 0.382 * span, span});
        }
        form.cancellation = cancellation(extent(form, times));
        for (std::size_t i = 0; i < form.terms.size(); ++i) {
            form.solution.push_back(formula(form, i, all_digits));
        }
        return form;
    }
    throw ModelError(
        "no closed form passes the check against the equations: its terms cancel beyond "
        "double precision, as they do when several rates are nearly equal. Use 'run' to solve it");
}

} // namespace

ClosedForm exact(const run::Family& family, const Options& options) {
    const VectorField field(family, options, false);
    LinearSystem system = linear_system(field);
    if (!all_finite(system.initial)) {
        system.initial =
            VectorField(family, options).start().state; // This names those that are missing.
    }
    return closed_form(
        field, system,
        [&](double time, const Vector& state) {
            return field.rates({time, state, field.start().inputs});
        },
        field.written().are_states ? std::vector<Observed>() : linear_unknowns(field));
}

ClosedForm exact_linearized(const run::Family& family, const Options& options) {
    const VectorField field(family, {.from = options.from, .to = options.to, .set = options.set});
    if (!field.system().events.empty()) {
        linear_system(field); // This refuses, and names the event.
    }
    const std::vector<Law> laws = conservation_laws(field);
    Point rest = first_guess(family, field, laws, options);
    rest.state = find_rest(field, laws, rest, options).state;
    Vector sizes;
    widen(sizes, field.start().state);
    if (!is_smooth_at(field, rest, sizes)) {
        throw ModelError("the rates are not smooth at the steady state, so they have no linear "
                         "part. Use 'run' to solve it");
    }
    const Flow flow(field, rest, {}, {});
    const Block whole = flow.state_space(rest.state);
    const Vector about = field.written().at(rest);
    Vector centre;
    LinearSystem system;
    for (const Index i : whole.variables) {
        if (i < flow.size()) {
            centre.push_back(rest.state[i]);
            system.initial.push_back(field.start().state[i]);
        }
    }
    const std::size_t n = centre.size();
    std::vector<Entry> entries;
    std::vector<Observed> observed;
    std::vector<Sum<double>> offsets(n + about.size());
    for (std::size_t k = 0; k < about.size(); ++k) {
        observed.push_back({field.written().names[k]});
        offsets[n + k].add(about[k]);
    }
    whole.matrix.for_each([&](Index i, Index j, double value) {
        offsets[i].add(-value * centre[j]);
        if (i < n) {
            entries.push_back({i, j, value});
        } else {
            observed[i - n].weights.emplace_back(j, value);
        }
    });
    system.a = Sparse::from_entries(n, std::move(entries));
    for (std::size_t i = 0; i < offsets.size(); ++i) {
        (i < n ? system.forcing.emplace_back() : observed[i - n].offset) =
            Signal{{0, 0, offsets[i].net(4 * epsilon)}};
    }
    ClosedForm form = closed_form(
        field, system,
        [&](double, const Vector& state) { return system.a * displaced(state, -1, centre); },
        observed);
    form.linearized_about = about;
    return form;
}

} // namespace odewire::analysis

namespace odewire {

std::vector<double> ClosedForm::operator()(double time) const {
    std::vector<double> values;
    values.reserve(terms.size());
    for (const std::vector<Term>& sum : terms) {
        values.push_back(analysis::evaluate_terms(sum, time - start).value);
    }
    return values;
}

} // namespace odewire
