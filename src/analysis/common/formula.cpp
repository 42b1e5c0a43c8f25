#include "analysis/common/formula.hpp"

#include <fmt/format.h>

#include "show/expression.hpp"
#include "text/number.hpp"

namespace odewire::analysis {
namespace {

constexpr std::size_t longest_formula = 1000;

std::string joined(const std::string& a, const std::string& b) {
    return a.empty() || b.empty() ? a + b : a + "*" + b;
}

std::string power_of(const model::System& system, graph::Id base, int power) {
    const graph::Op op = system.graph[base].op;
    const bool bare = op == graph::Op::symbol || (op > graph::Op::neg && op <= graph::Op::digamma);
    const std::string text = show::expression(system, base, longest_formula);
    return (bare ? text : "(" + text + ")") + (power == 1 ? "" : fmt::format("^{}", power));
}

} // namespace

std::string decimal(double value, int digits) {
    value = value == 0 ? 0 : value; // Drops the sign of -0.
    std::string text = digits < all_digits ? text::rounded(value, digits) : text::shortest(value);
    if (const std::size_t e = text.find('e'); e != std::string::npos) {
        text = text.substr(0, e + 1) + std::to_string(std::stoi(text.substr(e + 1)));
    }
    return text;
}

std::string decimal(std::complex<double> value) {
    // A part that is too small for the other's digits would only distract.
    const double visible = 1e-7 * std::abs(value);
    if (std::abs(value.imag()) <= visible) {
        return decimal(value.real());
    }
    const std::string size = decimal(std::abs(value.imag()));
    const std::string imaginary = (size == "1" ? "" : size) + "i";
    if (std::abs(value.real()) <= visible) {
        return (value.imag() < 0 ? "-" : "") + imaginary;
    }
    return decimal(value.real()) + (value.imag() < 0 ? " - " : " + ") + imaginary;
}

void append_term(std::string& sum, double coefficient, std::string_view factor, int digits) {
    if (coefficient == 0) {
        return;
    }
    const bool negative = coefficient < 0;
    const std::string size = decimal(std::abs(coefficient), digits);
    sum += sum.empty() ? (negative ? "-" : "") : (negative ? " - " : " + ");
    sum += joined(size == "1" && !factor.empty() ? "" : size, std::string(factor));
}

std::string formula(const model::System& system, graph::Id expression,
                    const graph::Polynomial& expanded) {
    const std::string plain = show::expression(system, expression, longest_formula);
    std::string sum;
    for (auto term = expanded.begin(); term != expanded.end() && sum.size() <= plain.size();
         ++term) {
        std::string constants;
        std::string others;
        std::string below;
        for (const auto& [base, power] : term->factors) {
            const std::string text = power_of(system, base, std::abs(power));
            if (power < 0) {
                below += "/" + text;
            } else {
                std::string& above = system.graph.uses(base, graph::moving) ? others : constants;
                above = joined(above, text);
            }
        }
        append_term(sum, term->coefficient, joined(constants, others), 15);
        sum += below;
    }
    return sum.size() <= plain.size() ? (sum.empty() ? "0" : sum) : plain;
}

std::string formula(const ClosedForm& form, std::size_t variable, int digits) {
    std::string elapsed = form.time_name;
    append_term(elapsed, -form.start, "", all_digits);
    const std::string factor = form.start == 0 ? elapsed : "(" + elapsed + ")";
    const auto call = [&](const char* function, double rate) {
        std::string argument;
        append_term(argument, rate, factor, digits);
        return rate == 0 ? ""
                         : fmt::format("{}({})", function, argument == factor ? elapsed : argument);
    };

    std::string sum;
    for (const ClosedForm::Term& term : form.terms[variable]) {
        const std::string power = term.power > 1 ? fmt::format("{}^{}", factor, term.power)
                                                 : (term.power == 1 ? factor : "");
        const std::string envelope = joined(power, call("exp", term.rate));
        const bool grouped = !envelope.empty() && term.cosine != 0 && term.sine != 0;
        std::string wave;
        std::string& target = grouped ? wave : sum;
        const std::string common = grouped ? "" : envelope;
        append_term(target, term.cosine, joined(common, call("cos", term.frequency)), digits);
        append_term(target, term.sine, joined(common, call("sin", term.frequency)), digits);
        if (grouped) {
            append_term(sum, 1, joined(envelope, "(" + wave + ")"), digits);
        }
    }
    return sum.empty() ? "0" : sum;
}

} // namespace odewire::analysis
