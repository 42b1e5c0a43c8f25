#include "structure/faults.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "graph/derive.hpp"
#include "graph/rewrite.hpp"
#include "graph/tape.hpp"
#include "linear/echelon.hpp"
#include "linear/matching.hpp"
#include "odewire/error.hpp"
#include "structure/dae.hpp"
#include "structure/rows.hpp"
#include "text/arrange.hpp"

namespace odewire::structure {
namespace {

using graph::Op;
using Role = model::Variable::Role;

class Inspection {
public:
    explicit Inspection(const model::System& written)
        : written_(written), graph_(written.graph), equations_(all_equations(written, graph_)) {
        for (const model::Equation& equation : equations_) {
            residuals_.push_back(graph_.sub(equation.left, equation.right));
        }
    }

    /// A variable and its derivative count as one.
    std::string miscount() {
        Walker walker;
        const std::size_t count = written_.variables.size();
        const graph::Pattern pattern =
            incidence(graph_, walker, residuals_, [](Id) { return true; });
        const graph::Pattern by_variable = linear::transposed(pattern, count);
        const std::vector<Id> surplus = linear::Matching(pattern, count).surplus_rows();
        const std::vector<Id> loose = linear::Matching(by_variable, pattern.size()).surplus_rows();
        std::string message;
        if (!surplus.empty()) {
            std::vector<Id> solved;
            for (const Id k : surplus) {
                solved.insert(solved.end(), pattern.row(k).begin(), pattern.row(k).end());
            }
            std::sort(solved.begin(), solved.end());
            solved.erase(std::unique(solved.begin(), solved.end()), solved.end());
            message = fmt::format(
                "there are too many equations for {}, so they repeat or contradict each other:{}{}",
                solved.empty() ? "what they hold" : names(solved), lines(surplus),
                advice_on_inputs(surplus));
        }
        if (!loose.empty()) {
            message +=
                fmt::format("{}here are too few equations to determine {}{}",
                            message.empty() ? "t" : "\nT", names(loose),
                            std::ranges::any_of(loose, [&](Id i) { return is(Role::potential, i); })
                                ? "; look for a port that is not connected, or a missing ground"
                                : "");
        }
        return message;
    }

    /// Looks for a null vector of the equations linearised about an arbitrary motion.
    std::string singularity() {
        const graph::Jacobian jacobian = graph::jacobian(graph_, arbitrary_linearisation());
        const graph::Pattern& pattern = jacobian.pattern;
        std::vector<double> entries;
        for (const Id entry : jacobian.entries) {
            entries.push_back(graph_[entry].value());
        }
        const std::vector<Id> loose = null_support(pattern, entries);
        if (loose.empty()) {
            return {};
        }
        if (std::ranges::any_of(loose, [&](Id i) { return is(Role::potential, i); }) &&
            std::ranges::none_of(loose, [&](Id i) { return is(Role::flow, i); })) {
            return fmt::format("the equations set only differences of {}; a reference is missing, "
                               "such as a ground",
                               names(loose));
        }
        const graph::Pattern by_column = linear::transposed(pattern, pattern.size());
        std::vector<double> turned;
        for (std::size_t column = 0; column < by_column.size(); ++column) {
            for (const Id row : by_column.row(column)) {
                turned.push_back(entries[pattern.find(row, column).value_or(0)]);
            }
        }
        return fmt::format(
            "these equations repeat or contradict each other, and leave {} undetermined:{}",
            names(loose), lines(null_support(by_column, turned)));
    }

private:
    bool is(Role role, Id i) const { return written_.variables[i].role == role; }

    std::string names(std::span<const Id> variables) const {
        std::vector<std::string> all;
        for (const Id i : variables) {
            all.push_back(written_.variables[i].name);
        }
        return text::listed(all);
    }

    /// Connections only pass values on, so they come last.
    std::string lines(std::vector<Id> chosen) const {
        std::stable_partition(chosen.begin(), chosen.end(),
                              [&](Id k) { return !equations_[k].origin.is_connection; });
        const auto is_same_line = [&](Id a, Id b) {
            const model::Origin& one = equations_[a].origin;
            const model::Origin& other = equations_[b].origin;
            return one.is_connection && one.at.file == other.at.file &&
                   one.at.begin == other.at.begin && one.within == other.within;
        };
        chosen.erase(std::unique(chosen.begin(), chosen.end(), is_same_line), chosen.end());
        std::string text;
        for (const Id k : std::span(chosen).first(std::min(chosen.size(), text::most_named))) {
            text += "\n  " + describe(equations_[k].origin);
        }
        return chosen.size() > text::most_named
                   ? fmt::format("{}\n  and {} more", text, chosen.size() - text::most_named)
                   : text;
    }

    std::string advice_on_inputs(std::span<const Id> chosen) const {
        std::vector<Id> roots;
        for (const Id k : chosen) {
            roots.push_back(residuals_[k]);
        }
        std::vector<std::string> unset;
        for (const Id id : graph_.reachable(roots)) {
            const graph::Node node = graph_[id];
            if (node.op == Op::symbol && node.bank() == graph::Bank::input &&
                written_.inputs[node.index()].value == none) {
                unset.push_back("'unknown " + written_.inputs[node.index()].name + "'");
            }
        }
        return unset.empty() ? ""
                             : "\nA name with no value is an input; to solve for it, write " +
                                   text::listed(unset);
    }

    /// Each nonlinear operation gets arbitrary slopes, so that no domain and no overflow
    /// interferes.
    std::vector<Id> arbitrary_linearisation() {
        graph::Definitions defaults(graph_);
        for (std::size_t k = 0; k < written_.inputs.size(); ++k) {
            if (written_.inputs[k].value != none) {
                defaults.define(graph_.input(k), written_.inputs[k].value);
            }
        }
        return graph::rewrite(graph_, residuals_, [&](Id original, Id rebuilt) {
            const graph::Node node = graph_[rebuilt];
            const Id arbitrary = graph_.constant(arbitrary_number(original));
            if (graph_[original].op == Op::symbol && node.bank() != graph::Bank::state) {
                const Id value = defaults.expand(rebuilt);
                return node.bank() == model::slope_bank
                           ? graph_.mul(graph_.constant(arbitrary_number(0)),
                                        graph_.state(node.index()))
                           : (graph_.is_constant(value) ? value : arbitrary);
            }
            const bool scales =
                (node.op == Op::mul && graph_.is_constant(node.a)) ||
                ((node.op == Op::mul || node.op == Op::div) && graph_.is_constant(node.b));
            if (scales || arity(node.op) == 0 || node.op == Op::neg || node.op == Op::add ||
                node.op == Op::sub) {
                return rebuilt;
            }
            Id sum = arbitrary;
            for (int k = 0; k < arity(node.op); ++k) {
                const Id slope = graph_.constant(arbitrary_number(3 * std::size_t{original} + k));
                sum = graph_.add(sum, graph_.mul(slope, node.operand(k)));
            }
            return sum;
        });
    }

    static std::vector<Id> null_support(const graph::Pattern& pattern,
                                        std::span<const double> entries) {
        constexpr double negligible = 1e-10;
        linear::Echelon echelon;
        std::vector<double> vector(pattern.size(), 1);
        echelon.factor(pattern, entries, vector);
        for (std::size_t j = 0; j < vector.size(); ++j) {
            vector[j] = echelon.is_free(j) ? arbitrary_number(j) : 0;
        }
        echelon.complete_null_vector(vector);
        std::vector<Id> support;
        for (Id j = 0; j < vector.size(); ++j) {
            support.insert(support.end(), std::abs(vector[j]) > negligible ? 1 : 0, j);
        }
        return support;
    }

    const model::System& written_;
    graph::Graph graph_;
    std::vector<model::Equation> equations_;
    std::vector<Id> residuals_;
};

} // namespace

void check_matching(const model::System& written) {
    if (const std::string message = Inspection(written).miscount(); !message.empty()) {
        throw ModelError(message);
    }
}

void refuse_equations(const model::System& written, const std::string& otherwise) {
    check_matching(written);
    const std::string message = Inspection(written).singularity();
    throw ModelError(message.empty() ? otherwise : message);
}

void refuse_at(const model::Origin& origin, const std::string& message) {
    if (origin.at.file != nullptr) {
        language::fail(origin.at, message);
    }
    throw ModelError(origin.within + ": " + message);
}

std::string describe(const model::Origin& origin) {
    if (origin.at.file == nullptr) {
        return origin.within;
    }
    const std::string_view rest = std::string_view(origin.at.file->text).substr(origin.at.begin);
    std::string_view text = rest.substr(0, rest.find_first_of(";#\r\n"));
    text = text.substr(0, text.find_last_not_of(" \t") + 1);
    return fmt::format("{}: {}{}{}{}", language::position(origin.at),
                       origin.is_connection ? "the flows and potentials at " : "",
                       language::quote(text), origin.within.empty() ? "" : ", in ", origin.within);
}

} // namespace odewire::structure
