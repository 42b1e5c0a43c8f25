#include "model/noise.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include <fmt/format.h>

#include "graph/derive.hpp"
#include "graph/polynomial.hpp"
#include "model/draft.hpp"
#include "model/expressions.hpp"
#include "model/passes.hpp"

namespace odewire::model {
namespace {

using graph::Op;
using language::fail;
using language::quote;

bool is_noise(const graph::Node& node) {
    return node.op == Op::symbol && node.bank() == graph::Bank::time && node.index() > 0;
}

/// How an expression reads noise, as it is written.
struct Reading {
    enum Kind : std::uint8_t { not_at_all, linear, otherwise, in_condition };

    Kind kind = not_at_all;
    std::uint32_t noise = 0; ///< One that it reads in that way.
};

class NoiseSeparator {
public:
    NoiseSeparator(Draft& draft, const Inliner& inline_names)
        : draft_(draft), system_(draft.system), graph_(draft.graph), inline_names_(inline_names) {}

    void run() {
        refuse_other_features();
        refuse_other_readers();
        std::vector<Id> rates;
        for (const Variable& variable : system_.variables) {
            rates.push_back(variable.rate);
        }
        drop_outputs(rates);
        for (std::size_t i = 0; i < rates.size(); ++i) {
            rates[i] = system_.variables[i].rate = in_linear_form(rates[i], i);
        }
        list_terms(rates);
        rewrite_system(system_, [&](Id original, Id rebuilt) {
            return is_silent(original, rebuilt) ? graph_.constant(0) : rebuilt;
        });
    }

private:
    Reading reading(Id id) {
        while (id != none && readings_.size() <= id) {
            readings_.push_back(reading_from_operands(graph_[static_cast<Id>(readings_.size())]));
        }
        return id == none ? Reading{} : readings_[id];
    }

    Reading reading_from_operands(const graph::Node& node) const {
        Reading found;
        if (is_noise(node)) {
            return {Reading::linear, node.index() - 1};
        }
        for (int k = 0; k < arity(node.op); ++k) {
            Reading part = readings_[node.operand(k)];
            if (part.kind == Reading::not_at_all) {
                continue;
            }
            const bool stays_linear = node.op == Op::add || node.op == Op::sub ||
                                      node.op == Op::neg || node.op == Op::select ||
                                      (node.op == Op::div && k == 0) ||
                                      (node.op == Op::mul && found.kind == Reading::not_at_all);
            if (is_comparison(node.op) || (node.op == Op::select && k == 0)) {
                part.kind = Reading::in_condition;
            } else if (!stays_linear) {
                part.kind = std::max(part.kind, Reading::otherwise);
            }
            found = part.kind > found.kind ? part : found;
        }
        return found;
    }

    std::string name_of(Reading found) const { return quote(system_.noises[found.noise]); }

    [[noreturn]] void refuse(Reading found, const std::string& place, Span at) const {
        fail(at, found.kind == Reading::in_condition
                     ? fmt::format("a condition in {} reads the noise {}, which has no value at an "
                                   "instant; test a variable that it drives",
                                   place, name_of(found))
                     : fmt::format("{0} is not linear in the noise {1}; white noise can only be "
                                   "scaled and added, as in x' = -x + s*{2}",
                                   place, name_of(found), system_.noises[found.noise]));
    }

    Span declaration_of(Reading found) const {
        return draft_.by_name.find(system_.noises[found.noise])->at;
    }

    void refuse_other_features() const {
        for (const std::string& noise : system_.noises) {
            if (const Symbol* derivative = draft_.by_name.find(noise + "'")) {
                fail(derivative->at,
                     fmt::format("the noise {} has no derivative; it is itself the rate "
                                 "of a Brownian motion, so write it without a prime",
                                 quote(noise)));
            }
        }
        if (system_.implicit) {
            fail(declaration_of({}), "noise cannot be combined with unknowns or algebraic "
                                     "equations; write each equation as x' = ...");
        }
        if (!system_.delays.empty()) {
            fail(declaration_of({}),
                 fmt::format("noise cannot be combined with delays, such as {} at {}",
                             system_.delays[0].use, system_.delays[0].position));
        }
    }

    void refuse_other_readers() {
        const auto refuse_in = [&](Id id, std::string_view place, Span at) {
            if (const Reading found = reading(id); found.kind != Reading::not_at_all) {
                fail(at.file != nullptr ? at : declaration_of(found),
                     fmt::format("{} reads the noise {}, which has no value at an instant; only "
                                 "rate equations can, and must be linear in it",
                                 place, name_of(found)));
            }
        };
        auto event = system_.events.begin();
        for (const Entry& entry : draft_.entries) {
            if (entry.event != nullptr) {
                const Span at = entry.event->syntax->title;
                refuse_in(event->action.condition, "the condition of this event", at);
                (event++)->action.for_each_expression(
                    [&](Id id) { refuse_in(id, "this event", at); });
            }
        }
        for (const Reaction& reaction : system_.reactions) {
            refuse_in(reaction.forward, "this reaction", reaction.at);
            refuse_in(reaction.backward, "this reaction", reaction.at);
        }
        for (const Variable& variable : system_.variables) {
            refuse_in(variable.initial, fmt::format("{}(0)", variable.name), {});
        }
        for (const Input& input : system_.inputs) {
            refuse_in(input.structural ? none : input.value, input.name, {});
        }
    }

    /// One that is not linear may still cancel in a rate.
    void drop_outputs(std::span<const Id> rates) {
        const std::vector<Id> in_rates = graph_.reachable(rates);
        std::unordered_set<std::string> dropped;
        for (const Output& output : system_.outputs) {
            const Reading found = reading(output.value);
            if (found.kind > Reading::linear &&
                !std::ranges::binary_search(in_rates, output.value)) {
                refuse(found, quote(output.name), draft_.by_name.find(output.name)->at);
            }
            if (found.kind != Reading::not_at_all) {
                dropped.insert(output.name);
                system_.noisy_outputs.push_back(output.name);
            }
        }
        std::erase_if(system_.outputs,
                      [&](const Output& each) { return dropped.contains(each.name); });
        std::erase_if(system_.columns,
                      [&](const std::string& name) { return dropped.contains(name); });
    }

    [[noreturn]] void refuse_rate(Reading found, std::size_t variable) {
        Span at = declaration_of(found);
        Reading::Kind worst = Reading::not_at_all;
        for (const Term& term : draft_.terms) {
            const Symbol& root = root_of(*term.variable);
            if (root.state + root.order - 1 == variable) {
                const Reading::Kind kind = reading(inline_names_(term.right)).kind;
                at = kind > worst ? term.syntax->name.at : at;
                worst = std::max(worst, kind);
            }
        }
        refuse(found, "the rate of " + quote(system_.variables[variable].name), at);
    }

    /// A rate that is linear only once it is multiplied out, such as (1 + w)^2 - w^2, becomes that.
    Id in_linear_form(Id rate, std::size_t variable) {
        const Reading written = reading(rate);
        if (written.kind == Reading::in_condition) {
            refuse_rate(written, variable);
        }
        if (written.kind != Reading::otherwise) {
            return rate;
        }
        Id sum = graph_.constant(0);
        const std::vector<graph::Polynomial> expanded = graph::expand(graph_, {&rate, 1});
        for (const graph::Term& term : expanded[0]) {
            sum = term.coefficient == 0 ? sum : graph_.add(sum, graph::build(graph_, term));
        }
        if (const Reading found = reading(sum); found.kind > Reading::linear) {
            refuse_rate(found, variable);
        }
        return sum;
    }

    void list_terms(std::span<const Id> rates) {
        const auto [pattern, slopes] =
            graph::gradients(graph_, rates, [&](Id symbol) { return is_noise(graph_[symbol]); });
        for (std::uint32_t i = 0; i < rates.size(); ++i) {
            const auto first = std::ssize(system_.noise_terms);
            for (std::size_t e = pattern.row_start[i]; e < pattern.row_start[i + 1]; ++e) {
                if (!graph_.is_constant(slopes[e], 0)) {
                    system_.noise_terms.push_back(
                        {i, graph_[pattern.columns[e]].index() - 1, slopes[e]});
                }
            }
            std::sort(system_.noise_terms.begin() + first, system_.noise_terms.end(),
                      [](const auto& a, const auto& b) { return a.noise < b.noise; });
        }
    }

    /// Whether a node is zero without noise. A graph would keep 0*x, and all that x costs.
    bool is_silent(Id original, Id rebuilt) {
        const graph::Node node = graph_[rebuilt];
        return reading(original).kind != Reading::not_at_all &&
               (is_noise(node) ||
                ((node.op == Op::mul || node.op == Op::div) && graph_.is_constant(node.a, 0)) ||
                (node.op == Op::mul && graph_.is_constant(node.b, 0)));
    }

    Draft& draft_;
    System& system_;
    graph::Graph& graph_;
    const Inliner& inline_names_;
    std::vector<Reading> readings_; // By id.
};

class DriftSource final : public Source {
public:
    explicit DriftSource(std::shared_ptr<const Source> source) : source_(std::move(source)) {}

    System build(const Settings& settings) const override {
        System system = source_->build(settings);
        system.noise_terms.clear();
        return system;
    }

private:
    std::shared_ptr<const Source> source_;
};

} // namespace

void separate_noise(Draft& draft, const Inliner& inline_names) {
    if (!draft.system.noises.empty()) {
        NoiseSeparator(draft, inline_names).run();
    }
}

System with_noise_in_rates(System system) {
    graph::Graph& graph = system.graph;
    for (const auto& [variable, noise, value] : std::exchange(system.noise_terms, {})) {
        const Id term = graph.mul(value, noise_symbol(graph, noise));
        for (Id* sum :
             {&system.variables[variable].rate, &system.variables[variable].other_terms}) {
            *sum = *sum == none ? none : graph.add(*sum, term);
        }
    }
    return system;
}

std::shared_ptr<const Source> drift_of(std::shared_ptr<const Source> source) {
    return std::make_shared<const DriftSource>(std::move(source));
}

} // namespace odewire::model
