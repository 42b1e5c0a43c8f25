#include "solve/lower/fates.hpp"

#include <algorithm>

#include "graph/sum.hpp"
#include "linear/components.hpp"

namespace odewire::solve {
namespace {

using graph::Factor;
using graph::none;
using graph::Term;

/// Judges the variables of some `least` depth by strong components, each after those that feed it.
class Judge {
public:
    Judge(const Flows& flows, const Signs& signs, const Situation& situation, Depth least)
        : flows_(flows), signs_(signs), depths_(situation.depths), idle_(situation.idle_parts),
          is_member_(depths_.size()), weights_(depths_.size(), 1) {
        for (Depth& depth : depths_) {
            depth = has_sunk(depth) ? (depth < least ? Depth::afloat : Depth::sunk) : depth;
        }
    }

    graph::Pattern feeders() const {
        graph::Pattern found;
        for (Id i = 0; i < depths_.size(); found.end_row(), ++i) {
            if (depths_[i] == Depth::sunk) {
                add_feeders(i, found.columns);
            }
        }
        return found;
    }

    /// That matters if the absent one can grow, or if the flow into it is only shut for now.
    void find_seeds(std::vector<bool>& seeds) const {
        for (Id i = 0; i < depths_.size(); ++i) {
            const auto is_gain = [&](const Term& flow) {
                const bool is_own = vanishes_with(flow, [&](Id j) { return j == i; });
                const Sign sign = signs_.of(flow);
                return sign != Sign::zero &&
                       (is_own ? sign != Sign::negative || !signs_.is_never_negative(i)
                               : is_idle(flow));
            };
            if (depths_[i] == Depth::absent &&
                std::any_of(flows_.rates[i].begin(), flows_.rates[i].end(), is_gain)) {
                std::vector<Id> feeders;
                add_feeders(i, feeders);
                for (const Id j : feeders) {
                    seeds[j] = true;
                }
            }
        }
    }

    /// Adds to those that are known to die.
    void find_dying(std::vector<bool>& dying) {
        drop_what_is_fed();
        const graph::Pattern components = linear::strong_components(feeders());
        for (std::size_t k = 0; k < components.size(); ++k) {
            const std::span<const Id> members = components.row(k);
            if (depths_[members[0]] == Depth::sunk && dies(members, dying)) {
                for (const Id i : members) {
                    dying[i] = true;
                }
            }
        }
    }

private:
    /// A flow of a member that vanishes with the members.
    struct Own {
        const Term* flow;
        Id variable;
    };

    /// Leaves the largest face among the sunk variables, by a work list.
    void drop_what_is_fed() {
        const graph::Pattern links = feeders();
        std::vector<std::vector<Id>> fed_by(depths_.size());
        std::vector<Id> pending;
        for (Id i = 0; i < depths_.size(); ++i) {
            pending.push_back(i);
            for (const Id feeder : links.row(i)) {
                fed_by[feeder].push_back(i);
            }
        }
        const auto is_live = [&](const Term& flow) {
            return signs_.of(flow) != Sign::zero && !is_idle(flow) &&
                   !vanishes_with(flow, [&](Id j) { return depths_[j] != Depth::afloat; });
        };
        while (!pending.empty()) {
            const Id i = pending.back();
            pending.pop_back();
            if (depths_[i] == Depth::sunk &&
                std::any_of(flows_.rates[i].begin(), flows_.rates[i].end(), is_live)) {
                depths_[i] = Depth::afloat;
                pending.insert(pending.end(), fed_by[i].begin(), fed_by[i].end());
            }
        }
    }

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
                own_.push_back({&flow, i});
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
        return std::all_of(own_.begin(), own_.end(), [&](const Own& own) {
            const Term* flow = own.flow;
            const auto varies = [&](Factor factor) { return !flows_.parts[factor.base].steady; };
            const auto first = std::find_if(flow->factors.begin(), flow->factors.end(), varies);
            return flows_.parts[first->base].stands_alone &&
                   std::none_of(first + 1, flow->factors.end(), varies);
        });
    }

    /// Whether some weighted total of the members can only fall. A flow from one to another cancels
    /// in it. One that adds to it, as when a complex comes apart, makes its source weigh more.
    bool total_falls() {
        constexpr int most_rounds = 16;
        std::sort(own_.begin(), own_.end(),
                  [](const Own& a, const Own& b) { return a.flow->factors < b.flow->factors; });
        for (int round = 0; round < most_rounds; ++round) {
            bool reweighed = false;
            for (auto first = own_.begin(), end = first; first != own_.end(); first = end) {
                graph::Sum<double> sum;
                const Own* source = nullptr;
                for (; end != own_.end() && end->flow->factors == first->flow->factors; ++end) {
                    sum.add(weights_[end->variable] * end->flow->coefficient);
                    source = signs_.of(*end->flow) == Sign::negative ? &*end : source;
                }
                const double net = sum.net(4 * std::numeric_limits<double>::epsilon());
                if (net == 0 || signs_.of({net, first->flow->factors}) == Sign::negative) {
                    continue;
                }
                if (source == nullptr) {
                    return false;
                }
                weights_[source->variable] -= net / source->flow->coefficient;
                reweighed = true;
            }
            if (!reweighed) {
                return true;
            }
        }
        return false;
    }

    const Flows& flows_;
    const Signs& signs_;
    std::vector<Depth> depths_;
    const std::vector<bool>& idle_;
    std::vector<bool> is_member_;
    std::vector<double> weights_;
    std::vector<Own> own_;
};

} // namespace

Fates::Fates(const Flows& flows, const Signs& signs, const Situation& situation)
    : dies(situation.depths.size()), seeds(dies.size()) {
    Judge judge(flows, signs, situation, Depth::sunk);
    feeders = judge.feeders();
    judge.find_seeds(seeds);
    judge.find_dying(dies);
    // The deep ones may make a face that can be proved, where all together do not.
    for (std::size_t i = 0; i < dies.size(); ++i) {
        if (situation.depths[i] == Depth::deep && !dies[i]) {
            Judge(flows, signs, situation, Depth::deep).find_dying(dies);
            break;
        }
    }
}

} // namespace odewire::solve
