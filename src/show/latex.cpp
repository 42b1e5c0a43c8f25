#include <map>
#include <set>

#include <fmt/format.h>

#include "io/cell.hpp"
#include "show/latex_lines.hpp"
#include "show/listing.hpp"
#include "show/translate.hpp"
#include "show/views.hpp"
#include "text/utf8.hpp"

namespace odewire::show {
namespace {

/// Pairs of a letter and its command, in the form " α alpha ".
constexpr std::string_view greek_letters =
    " α alpha β beta γ gamma δ delta ε varepsilon ϵ epsilon ζ zeta η eta θ theta ϑ vartheta ι iota"
    " κ kappa λ lambda μ mu µ mu ν nu ξ xi π pi ϖ varpi ρ rho ϱ varrho σ sigma ς varsigma τ tau"
    " υ upsilon φ varphi ϕ phi χ chi ψ psi ω omega Γ Gamma Δ Delta Θ Theta Λ Lambda Ξ Xi Π Pi"
    " Σ Sigma Υ Upsilon Φ Phi Ψ Psi Ω Omega \u2126 Omega ℓ ell ℏ hbar ";

/// TeX has no commands for these Greek letters, since they look like the Latin ones.
constexpr std::u32string_view greek_twins = U"ΑΒΕΖΗΙΚΜΝΟΡΤΧο";
constexpr std::string_view latin_twins = "ABEZHIKMNOPTXo";

/// The command for a Greek letter, given the letter or its name; or nothing.
std::string greek_command(std::string_view word) {
    std::size_t at = greek_letters.find(" " + std::string(word) + " ");
    if (at == std::string_view::npos || word.find(' ') != std::string_view::npos) {
        return "";
    }
    at += io::is_letter(word[0]) ? 1 : word.size() + 2;
    return "\\" + std::string(greek_letters.substr(at, greek_letters.find(' ', at) - at));
}

bool is_lowered_digit(char32_t code) {
    return code >= U'₀' && code <= U'₉';
}

/// A character beyond ASCII. TeX knows accents and other scripts only as text.
std::string latex_letter(std::string_view letter, char32_t code) {
    if (const std::string command = greek_command(letter); !command.empty()) {
        return "{" + command + "}";
    }
    if (const std::size_t twin = greek_twins.find(code); twin != std::u32string_view::npos) {
        return {latin_twins[twin]};
    }
    return is_lowered_digit(code) ? fmt::format("{{}}_{}", static_cast<int>(code - U'₀'))
                                  : fmt::format("\\text{{{}}}", letter);
}

std::string latex_escaped(std::string_view text) {
    std::string safe;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        if ((c & 0x80) != 0) {
            const auto [code, size] = odewire::text::character_at(text, i);
            safe += latex_letter(text.substr(i, size), code);
            i += size - 1;
        } else if (std::string_view("#$%&_{} ").find(c) != std::string_view::npos) {
            safe += {'\\', c};
        } else if (c == '\\' || c == '^' || c == '~') {
            safe += c == '\\' ? "{\\backslash}" : (c == '^' ? "{\\wedge}" : "{\\sim}");
        } else if (static_cast<unsigned char>(c) >= ' ') {
            safe += c;
        }
    }
    return safe;
}

std::string latex_word(std::string_view word) {
    if (std::string greek = greek_command(word); !greek.empty()) {
        return greek;
    }
    const bool plain = (word.size() == 1 && io::is_letter(word[0])) ||
                       word.find_first_not_of("0123456789,-") == std::string_view::npos;
    return plain ? std::string(word) : "\\mathrm{" + latex_escaped(word) + "}";
}

std::string_view without_primes(std::string_view name) {
    return name.substr(0, name.find_last_not_of('\'') + 1);
}

/// Names that would look alike, as `y1` and `y_1` do, are set just as they are spelt.
class Symbols {
public:
    explicit Symbols(const model::System& system) {
        add(system.time_name);
        const auto add_all = [&](const auto& parts) {
            for (const auto& part : parts) {
                add(part.name);
            }
        };
        add_all(system.variables);
        add_all(system.inputs);
        add_all(system.outputs);
        for (const std::string& noise : system.noises) {
            add(noise);
        }
    }

    std::string operator()(std::string_view name) const {
        const std::string_view stem = without_primes(name);
        if (!ambiguous_.contains(stem)) {
            return latex_name(name);
        }
        return fmt::format("\\mathrm{{{}}}{}", latex_escaped(stem), name.substr(stem.size()));
    }

private:
    void add(std::string_view name) {
        const std::string stem(without_primes(name));
        const std::string& first = stems_.emplace(latex_name(stem), stem).first->second;
        if (first != stem) {
            ambiguous_.insert({first, stem});
        }
    }

    std::map<std::string, std::string> stems_; ///< The first to have each symbol.
    std::set<std::string, std::less<>> ambiguous_;
};

void set_in_latex(model::System& system) {
    const Symbols symbol(system);
    const auto convert = [&](auto& parts) {
        for (auto& part : parts) {
            part.name = symbol(part.name);
        }
    };
    convert(system.variables);
    convert(system.inputs);
    convert(system.outputs);
    convert(system.delays);
    for (model::Reaction& reaction : system.reactions) {
        convert(reaction.reactants);
        convert(reaction.products);
    }
    for (std::string& noise : system.noises) {
        noise = symbol(noise);
    }
    system.time_name = symbol(system.time_name);
}

/// The left side says when, and the right side what happens.
Definition latex_event(const graph::Event& event, const Listing& listing) {
    const auto clause = [&](const char* word, graph::Id value, const Printer& printer) {
        return value == graph::none ? ""
                                    : fmt::format("\\text{{ {} }} {}", word, printer.text(value));
    };
    Definition line{clause("when", event.condition, listing.running) +
                        clause("after", event.delay, listing.running) +
                        clause("every", event.period, listing.at_start) +
                        clause("from", event.first, listing.at_start) +
                        clause("to", event.last, listing.at_start),
                    ""};
    for (const graph::Id time : event.times) {
        line.name += line.name.empty() ? clause("at", time, listing.at_start)
                                       : ", " + listing.at_start.text(time);
    }
    for (const graph::Assignment& assignment : event.assignments) {
        const bool scaled = assignment.scale != graph::none;
        line.text += fmt::format(
            "\\quad {} \\leftarrow {}{}", listing.running.text(assignment.target),
            listing.running.text(assignment.value, scaled ? Level::product : Level::conditional),
            scaled ? " \\cdot " + listing.running.text(assignment.scale, Level::power) : "");
    }
    line.text += event.stops ? "\\quad \\text{stop}" : "";
    line.text += line.text.empty() ? "\\quad \\text{recorded}" : "";
    return line;
}

} // namespace

std::string latex_name(std::string_view name) {
    const std::string primes(name.substr(without_primes(name).size()));
    name = without_primes(name);
    for (std::size_t i = 1; i < name.size(); ++i) {
        if (is_lowered_digit(text::character_at(name, i).code)) {
            return latex_word(name.substr(0, i)) + latex_word(name.substr(i)) + primes;
        }
    }
    std::size_t split = name.find_first_of("_[");
    if (split == std::string_view::npos) {
        split = name.find_last_not_of("0123456789") + 1;
    }
    if (split == 0 || split == name.size() || name.find('.') != std::string_view::npos) {
        return latex_word(name) + primes;
    }
    std::string_view subscript = name.substr(split + (io::is_digit(name[split]) ? 0 : 1));
    subscript.remove_suffix(name[split] == '[' && subscript.ends_with(']') ? 1 : 0);
    const std::string_view base = name.substr(0, split);
    // A short base takes a subscript well; in a longer name the underscore is only a space.
    if (subscript.empty() ||
        (name[split] != '[' && base.size() > 2 && greek_command(base).empty())) {
        return latex_word(name) + primes;
    }
    return latex_word(base) + "_{" + latex_word(subscript) + "}" + primes;
}

std::string as_latex(model::System system) {
    const std::vector<Equation> equations = equations_of(system);
    name_delayed_values(system);
    set_in_latex(system);
    const Listing listing(system, Notation::latex);
    std::string lines;
    for (const Definition& reaction : listing.reactions) {
        lines += fmt::format("{}  {} : \\quad {}", lines.empty() ? "" : " \\\\\n", reaction.name,
                             reaction.text);
    }
    const auto add = [&](const std::string& left, const std::string& right,
                         const char* relation = "=") {
        if (right.empty()) {
            return;
        }
        // A left side that needs rows of its own cannot stand before the alignment.
        lines += (lines.empty() ? "  " : " \\\\\n  ") +
                 (broken_into_rows(left) == left
                      ? fmt::format("{} &{} {}", left, relation, broken_into_rows(right))
                      : "& " + broken_into_rows(fmt::format("{} {} {}", left, relation, right)));
    };
    for (const Equation& equation : equations) {
        const std::string power = equation.order > 1 ? fmt::format("^{{{}}}", equation.order) : "";
        add(fmt::format("\\frac{{d{0} {1}}}{{d {2}{0}}}", power,
                        system.variables[equation.variable].name, system.time_name),
            listing.rates[equation.highest]);
    }
    for (const std::string& noise : system.noises) {
        add(fmt::format("{} \\, d {}", noise, system.time_name), fmt::format("d W_{{{}}}", noise));
    }
    for (const Definition& equation : listing.equations) {
        add(equation.name, equation.text);
    }
    for (std::size_t i = 0; i < system.outputs.size(); ++i) {
        add(system.outputs[i].name, listing.outputs[i]);
    }
    for (const Definition& shared : listing.shared) {
        add(shared.name, shared.text);
    }
    for (const model::Event& event : system.events) {
        const Definition line = latex_event(event.action, listing);
        add(line.name, line.text, ":");
    }
    for (std::size_t i = 0; i < system.variables.size(); ++i) {
        add(system.variables[i].name + listing.start_suffix, listing.initial_values[i]);
    }
    for (const Definition& guess : listing.guesses) {
        add(guess.name, guess.text, "\\approx");
    }
    for (const Definition& history : listing.histories) {
        add(fmt::format("{} \\text{{ before the start}}", history.name), history.text);
    }
    for (std::size_t i = 0; i < system.inputs.size(); ++i) {
        add(system.inputs[i].name, listing.inputs[i]);
    }
    for (const Definition& shared : listing.shared_at_start) {
        add(shared.name, shared.text);
    }
    return "\\begin{aligned}\n" + lines + "\n\\end{aligned}\n";
}

} // namespace odewire::show
