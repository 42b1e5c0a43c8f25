#include "sweep/fingerprint.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "graph/tape.hpp"
#include "model/reactions.hpp"
#include "run/family.hpp"
#include "run/settings.hpp"
#include "sweep/plan.hpp"

namespace odewire::sweep {
namespace {

// clang-format off
/// Stored fingerprints know these operations by their places here, and any other by its spelling.
constexpr std::array numbered_ops = [] {
    using enum graph::Op;
    return std::array{
        constant, symbol, neg, abs, sign, floor, ceil, sqrt, sin, cos, tan, asin, acos, atan, sinh,
        cosh, tanh, asinh, acosh, atanh, exp, expm1, log, log1p, log10, log2, cbrt, erf, erfc,
        gamma, lgamma, digamma, rough_log2, rough_exp2, search, lookup, call, result, add, sub, mul,
        div, min, max, less, less_equal, equal, not_equal, mod, pow, atan2, pair, fma, select};
}();
// clang-format on

class Digest {
public:
    template <class... Parts> void add(const Parts&... parts) { (add_one(parts), ...); }
    std::string text() const { return fmt::format("{:016x}", hash_of(bytes_)); }

private:
    template <class Plain>
    requires std::is_arithmetic_v<Plain> || std::is_enum_v<Plain>
    void add_one(const Plain& value) {
        bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    }

    template <class Range>
    requires requires(Range range) { range.begin(); }
    void add_one(const Range& items) {
        add(items.size());
        for (const auto& item : items) {
            add(item);
        }
    }

    template <class Number> void add_one(const std::optional<Number>& value) {
        add(value.has_value(), value.value_or(0));
    }

    void add_one(const Settings::value_type& setting) {
        std::visit([&](const auto& value) { this->add(setting.first, value); },
                   setting.second.content);
    }

    void add_one(graph::Op op) {
        const auto* const found = std::find(numbered_ops.begin(), numbered_ops.end(), op);
        if (found == numbered_ops.end()) {
            add(std::uint8_t{numbered_ops.size()}, graph::spelling(op));
        } else {
            add(static_cast<std::uint8_t>(found - numbered_ops.begin()));
        }
    }

    void add_one(const Table& table) { add(table.names, table.columns); }
    void add_one(const Array& array) { add(array.values, array.columns); }
    void add_one(const Label& label) { add(label.name, label.cells); }
    void add_one(const Vary& vary) { add(vary.name, vary.kind, vary.values, vary.count, vary.log); }
    void add_one(const graph::Node& node) { add(node.op, node.a, node.b, node.c); }

    std::string bytes_;
};

void add_system(Digest& digest, const model::System& system) {
    std::vector<graph::Id> roots{system.from, system.to};
    for (const model::Variable& variable : system.variables) {
        roots.insert(roots.end(), {variable.rate, variable.initial});
    }
    for (const model::Input& input : system.inputs) {
        roots.push_back(input.value);
    }
    for (const model::Output& output : system.outputs) {
        roots.push_back(output.value);
    }
    for (model::Event event : system.events) {
        digest.add(event.action.stops);
        event.action.for_each_expression([&](graph::Id id) { roots.push_back(id); });
    }
    for (const model::Delay& delay : system.delays) {
        roots.push_back(delay.value);
    }
    for (const model::History& history : system.histories) {
        roots.insert(roots.end(), {history.subject, history.value});
    }
    for (const model::Equation& equation : system.equations) {
        roots.insert(roots.end(), {equation.left, equation.right});
    }
    for (const model::Guess& guess : system.guesses) {
        digest.add(guess.variable);
        roots.push_back(guess.value);
    }
    for (const graph::NoiseTerm& term : system.noise_terms) {
        digest.add(term.variable, term.noise);
        roots.push_back(term.value);
    }
    std::erase(roots, graph::none);
    const graph::Tape tape(system.graph, roots);
    digest.add(tape.nodes, tape.roots);
    for (const auto& series : tape.series) {
        digest.add(series->values);
    }
}

/// Different reactions may add up to the same rates.
void add_reactions(Digest& digest, const model::System& system) {
    std::vector<graph::Id> roots;
    for (const model::Reaction& reaction : system.reactions) {
        digest.add(reaction.mass_action, reaction.reactants.size(), reaction.products.size());
        digest.add(reaction.backward != graph::none);
        roots.insert(roots.end(), {reaction.forward, reaction.backward});
        model::for_each_participant(reaction, [&](const model::Participant& species, double) {
            digest.add(species.held);
            roots.insert(roots.end(), {species.value, species.count});
        });
    }
    std::erase(roots, graph::none);
    const graph::Tape tape(system.graph, roots);
    digest.add(tape.nodes, tape.roots);
}

} // namespace

std::string fingerprint(const Sweep& sweep, RunRange range) {
    const run::Family& family = *sweep.plan().family;
    const SweepOptions& options = sweep.options();
    const Options& run = options.run;
    Digest digest;
    add_system(digest, family.system());
    digest.add(family.settings(), sweep.names(), range.first, range.last);
    digest.add(options.vary, options.table, options.samples, options.latin, options.seed);
    digest.add(run.set, run.from, run.to, run.at, run.points, run.log, run.every, run.each_step);
    digest.add(run.method, run.step, run.rtol, run.atol, run.atols);
    if (options.after || !options.labels.empty()) { // Stored fingerprints have neither.
        digest.add(options.after, options.labels);
    }
    if (run::is_random(family.system(), run)) {
        digest.add(options.runs, run.stochastic, run.seed, run.limits.firings);
    }
    if (run.stochastic) {
        add_reactions(digest, family.system());
    }
    return digest.text();
}

} // namespace odewire::sweep
