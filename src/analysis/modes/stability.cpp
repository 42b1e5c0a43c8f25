#include "analysis/modes/stability.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/common/formula.hpp"
#include "analysis/common/vector_field.hpp"
#include "analysis/eigen/rounding.hpp"
#include "analysis/modes/spectrum.hpp"
#include "solve/formulas/tableaus.hpp"

namespace odewire::analysis {
namespace {

/// Growth in one step that is only rounding, so that a step equal to the limit passes.
constexpr double harmless_growth = 1 + 1e-12;
/// Nearly every step is too long for a mode that is barely damped. It matters once the mode
/// grows this much over the run.
constexpr double visible_growth = 1.25;

/// The factor by which one step multiplies a mode, for z = step*eigenvalue.
double amplification(const solve::Tableau& tableau, Complex z) {
    std::vector<Complex> slopes;
    Complex result = 1;
    for (std::size_t i = 0; i < tableau.b.size(); ++i) {
        Complex stage = 1;
        for (std::size_t j = 0; j < i && j < tableau.a[i].size(); ++j) {
            stage += tableau.a[i][j] * slopes[j];
        }
        slopes.push_back(z * stage);
        result += tableau.b[i] * slopes.back();
    }
    return std::abs(result);
}

/// The end of the stable steps, given one that is not.
double stable_limit(const solve::Tableau& tableau, Complex eigenvalue, double unstable) {
    double stable = 0;
    unstable = std::min(unstable, 20 / std::abs(eigenvalue));
    for (int k = 0; k < 60; ++k) {
        const double middle = (stable + unstable) / 2;
        (amplification(tableau, middle * eigenvalue) <= harmless_growth ? stable : unstable) =
            middle;
    }
    return stable * std::abs(eigenvalue) < 1e-5 && eigenvalue.real() == 0 ? 0 : stable;
}

/// The lowest limit that a fixed step breaks, among the points that it is shown.
class Survey {
public:
    Survey(const VectorField& field, Method method, double step, double span)
        : field_(field), method_(method), step_(step), span_(span) {}

    void visit(const Point& point) {
        const Sparse jacobian = field_.jacobian(point);
        if (!all_finite(jacobian.values) || is_surely_stable(jacobian)) {
            return;
        }
        const solve::Tableau& tableau = solve::tableau_of(method_);
        const Spectrum spectrum(jacobian, 0, largest_quick_block);
        for (const Mode& mode : spectrum.modes()) {
            const Complex rate = span_ < 0 ? -mode.eigenvalue : mode.eigenvalue;
            const double growth = amplification(tableau, step_ * rate);
            const bool damped =
                -rate.real() > (field_.has_constant_jacobian() ? 0 : 0.1 * std::abs(rate));
            if (rate.real() > 0 || growth <= harmless_growth ||
                (!damped && std::pow(growth, std::abs(span_) / step_) < visible_growth)) {
                continue;
            }
            if (const double limit = stable_limit(tableau, rate, step_); limit < limit_) {
                limit_ = limit;
                time_ = point.time;
                eigenvalue_ = mode.eigenvalue;
            }
        }
    }

    std::optional<UnstableStep> finding() const {
        return limit_ < infinity ? std::optional(UnstableStep{limit_, warning()}) : std::nullopt;
    }

private:
    std::string warning() const {
        const std::string cause = fmt::format(
            "the eigenvalue {}{}", decimal(eigenvalue_),
            field_.has_constant_jacobian()
                ? ""
                : fmt::format(" at {} = {}", field_.system().time_name, decimal(time_)));
        if (limit_ == 0) {
            return fmt::format("{} is unstable at any step, because {} is undamped; its stability "
                               "limit is 0, and the oscillation will grow. Use tsit5 or vern7",
                               to_string(method_), cause);
        }
        return fmt::format("the step {} is beyond the stability limit {} of {}, set by {}; errors "
                           "will grow. Use a smaller step, or backward-euler or rodas5p",
                           decimal(step_), decimal(limit_), to_string(method_), cause);
    }

    /// Spares the eigenvalues where no mode could grow visibly, and none is fast.
    bool is_surely_stable(const Sparse& jacobian) const {
        const double reach = step_ * jacobian.norm();
        return !field_.has_constant_jacobian() && reach < 0.2 &&
               reach * reach / 2 * std::abs(span_) / step_ < std::log(visible_growth);
    }

    const VectorField& field_;
    Method method_;
    double step_;
    double span_;
    double limit_ = infinity;
    double time_ = 0;
    Complex eigenvalue_;
};

} // namespace

std::optional<UnstableStep> unstable_step(const run::Family& family, const Options& options) {
    const Method method = options.method;
    const double step = options.step.value_or(0);
    if (!(step > 0) || !solve::is_explicit(method)) {
        return std::nullopt;
    }
    std::optional<VectorField> field;
    std::optional<Survey> survey;
    try {
        field.emplace(family, options);
        const double span = field->end().value_or(missing) - field->start().time;
        if (!(std::abs(span) > 0)) {
            return std::nullopt;
        }
        survey.emplace(*field, method, std::min(step, std::abs(span)), span);
        survey->visit(field->start());
        if (!field->has_constant_jacobian()) {
            // The limit belongs to the true solution, which an unstable run would soon leave.
            const std::size_t points = field->names().size() <= 30 ? 101 : 11;
            field->follow({.points = points, .rtol = 1e-4, .limits = {.count = 20'000}},
                          [&](const Point& point) { survey->visit(point); });
        }
    } catch (const Error&) {
        // Whatever is wrong, the run itself will say so. The points until then still count.
    }
    return survey ? survey->finding() : std::nullopt;
}

} // namespace odewire::analysis
