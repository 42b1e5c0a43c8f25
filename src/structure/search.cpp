#include "structure/search.hpp"

#include <cmath>
#include <unordered_map>

#include "graph/derive.hpp"
#include "graph/rewrite.hpp"
#include "solve/base/grid.hpp"
#include "solve/compiled/root.hpp"
#include "structure/rows.hpp"

namespace odewire::structure {
namespace {

using graph::Bank;
using graph::none;

/// Its arguments are where the variables start, then the targets, then what else the demands read.
/// In its own graph those are the inputs.
class Searcher {
public:
    Searcher(const graph::Graph& outer, std::span<const Id> values, Search search)
        : search_(std::move(search)), size_(search_.variables.size()),
          first_wish_(search_.fixed.size() + search_.constraints.size()),
          end_of_wishes_(first_wish_ + search_.wishes.size()) {
        graph::Graph& graph = workshop_.graph;
        misfits_ = graph::copy(outer, values, graph);
        spare_.assign(misfits_.end() - std::ssize(search_.spare), misfits_.end());
        misfits_.resize(misfits_.size() - spare_.size());
        for (std::size_t k = 0; k < misfits_.size(); ++k) {
            misfits_[k] = graph.sub(misfits_[k], graph.input(size_ + k));
        }
        std::vector<Id> beginning = misfits_;
        beginning.erase(beginning.begin() + std::ssize(search_.fixed),
                        beginning.begin() + static_cast<std::ptrdiff_t>(first_wish_));
        misfits_.resize(end_of_wishes_);
        beginning_.emplace(workshop_, beginning, std::vector(size_, true));
        conditions_.emplace(workshop_, misfits_, std::vector(size_, true));
        for (const Id id : graph.reachable(misfits_)) {
            const graph::Op op = graph[id].op;
            if (op == graph::Op::exp || op == graph::Op::expm1 || op == graph::Op::sinh ||
                op == graph::Op::cosh) {
                beginning.push_back(graph[id].a);
            }
        }
        tame_beginning_.emplace(workshop_, beginning, std::vector(size_, true));
    }

    void evaluate(std::span<const double> in, std::span<double> out) const {
        solve::RootFinder finder(*conditions_);
        find(finder, in, out);
    }

    /// By the implicit function theorem. Where the search began has no effect.
    void jacobian(std::span<const double> in, std::span<double> out) const {
        solve::RootFinder finder(*conditions_);
        std::vector<double> found(size_ + 1);
        find(finder, in, found);
        const solve::Routine& along = by_argument_.get(
            workshop_, [&] { return solve::Routine(workshop_, slopes(misfits_, Bank::input)); });
        std::vector<double> direction(in.size());
        std::vector<double> change(misfits_.size());
        std::vector<double> move(size_);
        codegen::Scratch scratch;
        std::fill(out.begin(), out.end(), 0);
        for (std::size_t j = size_; j < in.size(); ++j) {
            direction[j] = -1;
            along({nullptr, found.data(), const_cast<double*>(in.data()), direction.data(),
                   change.data()},
                  scratch);
            direction[j] = 0;
            finder.factors().solve(change, move);
            for (std::size_t i = 0; i < size_; ++i) {
                out[i * in.size() + j] = move[i];
            }
        }
    }

private:
    /// Along a direction for one bank, which is read from the work bank.
    std::vector<Id> slopes(std::span<const Id> roots, Bank bank) const {
        graph::Graph& graph = workshop_.graph;
        return graph::derive_along(graph, roots, [&](Id symbol) {
            return graph[symbol].bank() == bank ? graph.symbol(Bank::work, graph[symbol].index())
                                                : none;
        });
    }

    void find(solve::RootFinder& finder, std::span<const double> in, std::span<double> out) const {
        const graph::Memory at{.state = out.data(), .input = const_cast<double*>(in.data())};
        if (std::ranges::any_of(in, [](double x) { return std::isnan(x); })) {
            finder.linearise(at);
            return std::fill(out.begin(), out.end(), solve::never);
        }
        out[size_] = 0;
        const auto is_met_from = [&](const solve::Conditions& beginning) {
            std::copy_n(in.begin(), size_, out.begin());
            if (!solve::RootFinder(beginning).converge(at)) {
                std::copy_n(in.begin(), size_, out.begin());
            }
            return finder.search(at, {}, first_wish_, end_of_wishes_);
        };
        const bool met = is_met_from(*beginning_) || is_met_from(*tame_beginning_);
        if (!met && search_.refuse) {
            search_.refuse(conflict(finder, in));
        }
        finder.linearise(at);
        if (finder.factors().rank() < size_ && search_.refuse) {
            search_.refuse(freedom(finder, at));
        }
    }

    /// Spreads from the demand that was missed until it comes to fixed values.
    Miss conflict(const solve::RootFinder& finder, std::span<const double> in) const {
        const graph::Pattern& pattern = conditions_->pattern;
        Miss miss{.demands = {finder.unmet()}, .misfit = finder.values()[finder.unmet()]};
        std::vector<bool> reached(size_);
        std::vector<bool> taken(first_wish_);
        taken[finder.unmet()] = true;
        constexpr int most_spreads = 100;
        for (int spread = 0; spread < most_spreads && miss.demands.size() == 1; ++spread) {
            for (std::size_t k = 0; k < first_wish_; ++k) {
                for (const Id j : taken[k] ? pattern.row(k) : std::span<const Id>()) {
                    reached[j] = true;
                }
            }
            for (std::size_t k = 0; k < first_wish_; ++k) {
                if (!taken[k] &&
                    std::ranges::any_of(pattern.row(k), [&](Id j) { return reached[j]; })) {
                    taken[k] = true;
                    miss.demands.insert(miss.demands.end(), k < search_.fixed.size() ? 1 : 0, k);
                }
            }
        }
        for (const std::size_t k : miss.demands) {
            miss.targets.push_back(in[size_ + k]);
        }
        return miss;
    }

    Miss freedom(const solve::RootFinder& finder, graph::Memory at) const {
        constexpr double negligible = 1e-10;
        Miss miss{.freedom = size_ - finder.factors().rank()};
        std::vector<double> direction(size_);
        for (std::size_t j = 0; j < size_; ++j) {
            direction[j] = finder.factors().is_free(j) ? arbitrary_number(j) : 0;
        }
        finder.factors().complete_null_vector(direction);
        at.work = direction.data();
        const std::lock_guard guard(workshop_.lock);
        const std::vector<double> moves =
            graph::evaluate(workshop_.graph, slopes(spare_, Bank::state), at);
        for (const auto& [numbers, loose] :
             {std::pair(&moves, &miss.spare), {&direction, &miss.variables}}) {
            for (std::size_t k = 0; k < numbers->size(); ++k) {
                loose->insert(loose->end(), std::abs((*numbers)[k]) > negligible ? 1 : 0, k);
            }
        }
        return miss;
    }

    Search search_;
    std::size_t size_, first_wish_, end_of_wishes_;
    mutable solve::Workshop workshop_;
    std::vector<Id> misfits_, spare_;
    std::optional<solve::Conditions> beginning_, conditions_;
    std::optional<solve::Conditions> tame_beginning_; // No exponential overflows there.
    solve::Lazy<solve::Routine> by_argument_;
};

} // namespace

std::vector<Id> call_search(graph::Graph& graph, Search search,
                            const std::function<Id(Id)>& known) {
    std::vector<Id> arguments = search.from;
    std::vector<Id> values;
    for (const auto* demands :
         {&search.fixed, &search.constraints, &search.wishes, &search.hints}) {
        for (const Demand& demand : *demands) {
            values.push_back(demand.value);
            arguments.push_back(demand.target);
        }
    }
    values.insert(values.end(), search.spare.begin(), search.spare.end());
    std::unordered_map<Id, Id> sought;
    for (const Id variable : search.variables) {
        sought.emplace(graph.state(variable), graph.state(sought.size()));
    }
    values = graph::rewrite(graph, values, [&](Id original, Id rebuilt) {
        if (const auto found = sought.find(original); found != sought.end()) {
            return found->second;
        }
        if (graph[original].op != graph::Op::symbol && graph[original].op != graph::Op::delayed) {
            return rebuilt;
        }
        arguments.push_back(known(original));
        return graph.input(arguments.size() - 1);
    });
    const std::size_t results = search.variables.size() + 1;
    const auto searcher = std::make_shared<const Searcher>(graph, values, std::move(search));
    const Id external =
        graph.add_external({"consistent", arguments.size(), results,
                            [searcher](std::span<const double> in, std::span<double> out) {
                                searcher->evaluate(in, out);
                            },
                            [searcher](std::span<const double> in, std::span<double> out) {
                                searcher->jacobian(in, out);
                            }});
    return graph.call(external, arguments);
}

} // namespace odewire::structure
