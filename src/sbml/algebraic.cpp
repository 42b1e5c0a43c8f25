#include "sbml/algebraic.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include <fmt/format.h>

#include "graph/lines.hpp"
#include "graph/rewrite.hpp"
#include "sbml/fail.hpp"
#include "sbml/storage.hpp"

namespace odewire::sbml {

namespace {

class RuleMatcher {
public:
    explicit RuleMatcher(Network& network)
        : network_(network), graph_(network.graph), quantities_(network.quantities),
          rules_(network.algebraic_rules), owners_(rules_.size()), mentions_(rules_.size()) {}

    void run() {
        find_candidates();
        match();
        solve_linear_rules();
    }

private:
    /// Those that the formula names and nothing else determines.
    std::vector<std::size_t> free_quantities(Id formula) const {
        std::vector<std::size_t> found;
        for (const Id id : graph_.reachable({&formula, 1})) {
            const graph::Node node = graph_[id];
            if (node.op == graph::Op::symbol && node.bank() == graph::Bank::name &&
                !is_rate(node) && !quantities_[item_of(node)].constant &&
                !may_change(quantities_[item_of(node)])) {
                found.push_back(item_of(node));
            }
        }
        return found;
    }

    void find_candidates() {
        graph::Definitions assigned(graph_);
        for (std::size_t i = 0; i < quantities_.size(); ++i) {
            assigned.define(value_of(graph_, i), quantities_[i].rule);
        }
        for (std::size_t k = 0; k < rules_.size(); ++k) {
            for (const std::size_t i : free_quantities(rules_[k].zero)) {
                named_directly_.insert(i);
            }
            try {
                rules_[k].zero = assigned.expand(rules_[k].zero);
            } catch (const graph::Definitions::Cycle&) {
                fail(network_.origin, rules_[k].line,
                     "the assignment rules that this rule uses are defined in terms of each other");
            }
            mentions_[k] = free_quantities(rules_[k].zero);
            for (const std::size_t i : mentions_[k]) {
                rules_of_[i].push_back(k);
            }
        }
    }

    /// Finds the quantity a rule, by the shortest chain of exchanges.
    bool place(std::size_t newcomer) {
        std::map<std::size_t, std::size_t> claimant; // Of each rule that has been reached.
        std::map<std::size_t, std::size_t> vacated;  // The rule that each claimant would leave.
        std::vector<std::size_t> queue{newcomer};
        for (std::size_t next = 0; next < queue.size(); ++next) {
            const std::size_t i = queue[next];
            for (std::size_t k : rules_of_[i]) {
                if (!claimant.try_emplace(k, i).second) {
                    continue;
                }
                if (const std::optional owner = owners_[k]) {
                    vacated[*owner] = k;
                    queue.push_back(*owner);
                    continue;
                }
                for (; claimant[k] != newcomer; k = vacated[claimant[k]]) {
                    owners_[k] = claimant[k];
                }
                owners_[k] = newcomer;
                return true;
            }
        }
        return false;
    }

    /// A file may leave a choice, by calling more things variable than vary.
    void match() {
        std::vector<std::size_t> candidates;
        candidates.reserve(rules_of_.size());
        for (const auto& entry : rules_of_) {
            candidates.push_back(entry.first);
        }
        std::ranges::stable_sort(candidates, {}, [&](std::size_t i) {
            const Quantity& quantity = quantities_[i];
            return std::tuple(!named_directly_.contains(i), quantity.initial != none,
                              quantity.kind != Kind::species, quantity.kind == Kind::compartment);
        });
        for (const std::size_t i : candidates) {
            quantities_[i].algebraic = place(i);
            if (!quantities_[i].algebraic && named_directly_.contains(i)) {
                network_.warnings.push_back(fmt::format(
                    "{}:{}: this algebraic rule could determine '{}' too; taking that as constant",
                    network_.origin, rules_[rules_of_[i][0]].line, quantities_[i].id));
            }
        }
        if (const auto spare = std::ranges::find(owners_, std::optional<std::size_t>());
            spare != owners_.end()) {
            fail(network_.origin, rules_[spare - owners_.begin()].line,
                 "the model is overdetermined: all that this algebraic rule names is constant, or "
                 "is changed by a reaction, an event or another rule");
        }
    }

    /// Takes each rule as soon as it has one unknown left, so the new assignments form no ring.
    void solve_linear_rules() {
        std::vector<std::size_t> unknowns(rules_.size());
        std::vector<std::size_t> ready;
        for (std::size_t k = 0; k < rules_.size(); ++k) {
            unknowns[k] = std::ranges::count_if(
                mentions_[k], [&](std::size_t i) { return quantities_[i].algebraic; });
            if (unknowns[k] == 1) {
                ready.push_back(k);
            }
        }
        while (!ready.empty()) {
            const std::size_t k = ready.back();
            const std::size_t i = owners_[k].value_or(0);
            ready.pop_back();
            const Id symbol = value_of(graph_, i);
            const graph::Lines lines(graph_, graph_.reachable({&rules_[k].zero, 1}),
                                     [&](Id id) { return id == symbol; });
            if (const auto line = lines.of(rules_[k].zero)) {
                quantities_[i].rule = quotient(line->rest, graph_.neg(line->slope));
                rules_[k].zero = none;
            }
            for (const std::size_t other : rules_of_[i]) {
                if (--unknowns[other] == 1) {
                    ready.push_back(other);
                }
            }
        }
        std::erase_if(rules_, [](const AlgebraicRule& rule) { return rule.zero == none; });
    }

    /// With no minus zero where the divisor is -1.
    Id quotient(Id a, Id b) {
        return graph_.is_constant(b, -1) ? graph_.sub(graph_.constant(0), a) : graph_.div(a, b);
    }

    Network& network_;
    graph::Graph& graph_;
    std::vector<Quantity>& quantities_;
    std::vector<AlgebraicRule>& rules_;
    std::vector<std::optional<std::size_t>> owners_;           // The quantity of each rule.
    std::vector<std::vector<std::size_t>> mentions_;           // The candidates in each rule.
    std::map<std::size_t, std::vector<std::size_t>> rules_of_; // The reverse.
    std::set<std::size_t> named_directly_;
};

} // namespace

void assign_algebraic_rules(Network& network) {
    if (!network.algebraic_rules.empty()) {
        RuleMatcher(network).run();
    }
}

} // namespace odewire::sbml
