#include "solve/lower/fates.hpp"

#include <algorithm>

#include "graph/sum.hpp"
#include "linear/components.hpp"

namespace odewire::solve {
namespace {

using graph::Factor;
using graph::none;
using graph::Term;

/// Judges strong components of the sunk variables, each after those that feed it.
class Judge {
public:
    Judge(const Flows& flows, const Signs& signs, const Situation& situation)
        : flows_(flows), signs_(signs), depths_(situation.depths), idle_(situation.idle_parts),
          is_member_(depths_.size()) {}

    void add_feeders(Id i, std::vector<Id>& feeders) const {
        for (const Term& flow : flows_.rates[i]) {
            const Sign sign = signs_.of(flow);
            if (sign == Sign::zero || (sign == Sign::negative && signs_.is_never_negative(i))) {
                continue;
            }
            for (const Factor factor : flow.factors) {
                if (const Id j = flows_.variable_of(factor);
                    j != none && j != i && depths_[j] == Depth::sunk) {
                    feeders.push_back(j);
                }
            }
        }
    }

    /// It dies if all that flows in dies too, each member has a flow in proportion to the members,
    /// and those flows cannot turn from decay to growth.
    bool dies(std::span<const Id> members, const std::vector<bool>& dying) {
        for (const Id i : members) {
            is_member_[i] = true;
        }
        own_.clear();
        const bool starves = std::all_of(members.begin(), members.end(),
                                         [&](Id i) { return gather_own_flows(i, dying); });
        for (const Id i : members) {
            is_member_[i] = false;
        }
        const auto is_amount = [&](Id i) { return signs_.is_never_negative(i); };
        return starves &&
               (is_time_invariant() ||
                (std::all_of(members.begin(), members.end(), is_amount) && total_falls()));
    }

private:
    template <class Test> bool vanishes_with(const Term& flow, Test test) const {
        return std::any_of(flow.factors.begin(), flow.factors.end(), [&](Factor factor) {
            return flows_.variable_of(factor) != none && test(flows_.variable_of(factor));
        });
    }

    bool is_idle(const Term& flow) const {
        return std::any_of(flow.factors.begin(), flow.factors.end(), [&](Factor factor) {
            return factor.power > 0 && factor.base < idle_.size() && idle_[factor.base];
        });
    }

    /// Whether a flow is of the first order in all that is small.
    bool is_linear(const Term& flow) const {
        int order = 0;
        for (const Factor factor : flow.factors) {
            if (const Id j = flows_.variable_of(factor); j != none && depths_[j] != Depth::afloat) {
                order += flows_.parts[factor.base].vanishing.linear ? factor.power : 2;
            }
        }
        return order == 1 && !is_idle(flow);
    }

    bool gather_own_flows(Id i, const std::vector<bool>& dying) {
        bool has_linear_flow = false;
        for (const Term& flow : flows_.rates[i]) {
            if (signs_.of(flow) == Sign::zero) {
                continue;
            }
            if (vanishes_with(flow, [&](Id j) { return is_member_[j]; })) {
                own_.push_back(&flow);
                has_linear_flow = has_linear_flow || is_linear(flow);
            } else if (!is_idle(flow) && !vanishes_with(flow, [&](Id j) {
                           return dying[j] || depths_[j] == Depth::absent;
                       })) {
                return false;
            }
        }
        return has_linear_flow;
    }

    /// Rates that follow nothing but the members were stable for them to sink, and stay so.
    bool is_time_invariant() const {
        return std::all_of(own_.begin(), own_.end(), [&](const Term* flow) {
            const auto varies = [&](Factor factor) { return !flows_.parts[factor.base].steady; };
            const auto first = std::find_if(flow->factors.begin(), flow->factors.end(), varies);
            return flows_.parts[first->base].stands_alone &&
                   std::none_of(first + 1, flow->factors.end(), varies);
        });
    }

    /// Flows from one member to another cancel in their total, and the rest must drain it.
    bool total_falls() {
        std::sort(own_.begin(), own_.end(),
                  [](const Term* a, const Term* b) { return a->factors < b->factors; });
        for (std::size_t first = 0, end = 0; first < own_.size(); first = end) {
            graph::Sum<double> sum;
            for (end = first; end < own_.size() && own_[end]->factors == own_[first]->factors;
                 ++end) {
                sum.add(own_[end]->coefficient);
            }
            const double net = sum.net(4 * std::numeric_limits<double>::epsilon());
            if (net != 0 && signs_.of({net, own_[first]->factors}) != Sign::negative) {
                return false;
            }
        }
        return true;
    }

    const Flows& flows_;
    const Signs& signs_;
    const std::vector<Depth>& depths_;
    const std::vector<bool>& idle_;
    std::vector<bool> is_member_;
    std::vector<const Term*> own_; // The flows that vanish with the members.
};

} // namespace

Fates::Fates(const Flows& flows, const Signs& signs, const Situation& situation)
    : dies(situation.depths.size()) {
    Judge judge(flows, signs, situation);
    for (Id i = 0; i < dies.size(); ++i) {
        if (situation.depths[i] == Depth::sunk) {
            judge.add_feeders(i, feeders.columns);
        }
        feeders.end_row();
    }
    const graph::Pattern components = linear::strong_components(feeders);
    for (std::size_t k = 0; k < components.size(); ++k) {
        const std::span<const Id> members = components.row(k);
        if (situation.depths[members[0]] == Depth::sunk && judge.dies(members, dies)) {
            for (const Id i : members) {
                dies[i] = true;
            }
        }
    }
}

} // namespace odewire::solve
