// The start: fixed values, the constraints, and guesses for as long as freedom remains.
#include <algorithm>

#include <fmt/format.h>

#include "graph/rewrite.hpp"
#include "model/delays.hpp"
#include "model/draft.hpp"
#include "model/inputs.hpp"
#include "odewire/error.hpp"
#include "structure/faults.hpp"
#include "structure/reduced.hpp"
#include "text/arrange.hpp"
#include "text/number.hpp"

namespace odewire::structure {
namespace {

/// Words a failed search.
struct StartRefusal {
    std::shared_ptr<const model::System> written;
    std::vector<Id> fixed{};   ///< Written variables, as `spare` are.
    std::vector<Id> origins{}; ///< Of each fixed value's formula, then of each constraint.
    std::vector<std::string> spare{};
    std::vector<std::string> variables{};

    void operator()(const Miss& miss) const {
        miss.demands.empty() ? refuse_freedom(miss) : refuse_conflict(miss);
    }

    [[noreturn]] void refuse_conflict(const Miss& miss) const {
        std::vector<std::string> values;
        Id origin = none;
        Id first = none;
        for (std::size_t k = 0; k < miss.demands.size(); ++k) {
            const std::size_t demand = miss.demands[k];
            origin = origin != none ? origin : origins[demand];
            if (demand < fixed.size()) {
                first = fixed[demand];
                values.push_back(fmt::format("{}(0) = {}", written->variables[first].name,
                                             text::rounded(miss.targets[k], 10)));
            }
        }
        graph::Graph graph = written->graph;
        const std::string equation =
            origin == none
                ? ""
                : fmt::format(":\n  {}", describe(all_equations(*written, graph)[origin].origin));
        throw ModelError(fmt::format(
            "the start is inconsistent, or none can be found: {}an equation is off by {}{}\n{}",
            values.empty() ? "" : fmt::format("with {}, ", text::listed(values)),
            text::rounded(std::abs(miss.misfit), 3), equation,
            fmt::format("{} with ~, as in {}(0) ~ 1",
                        values.empty()
                            ? "Give a guess near the root"
                            : "Make one of those values a guess, or give a better guess,",
                        first != none ? written->variables[first].name : variables.front())));
    }

    [[noreturn]] void refuse_freedom(const Miss& miss) const {
        std::vector<std::string> names;
        for (const std::size_t k : miss.spare.empty() ? miss.variables : miss.spare) {
            names.push_back((miss.spare.empty() ? variables : spare)[k]);
        }
        if (miss.spare.empty()) {
            refuse_equations(
                *written,
                fmt::format(
                    "at the start, the equations do not determine {}; "
                    "some may repeat or contradict others, or be singular at just these values",
                    text::listed(names)));
        }
        throw ModelError(Advice{
            fmt::format(
                "there are too few initial values: {} more {} needed, among {}\nAdd a line such "
                "as \"{}(0) = 1\" to the model, or set it for this run, as in ",
                miss.freedom, miss.freedom == 1 ? "is" : "are", text::listed(names), names[0]),
            Remedy{"set", "1", names[0] + "(0)"}});
    }
};

class StartMaker {
public:
    explicit StartMaker(Reduced& reduced)
        : reduced_(reduced), written_(*reduced.as_written), system_(reduced.system),
          graph_(system_.graph), guesses_(written_.variables.size(), none),
          given_(guesses_), refusal_{reduced.as_written} {
        for (const model::Guess& guess : system_.guesses) {
            Id& own = guesses_[guess.variable];
            if (own == none && written_.variables[guess.variable].initial == none) {
                own = guess.value;
                guessed_.push_back(guess.variable);
            }
        }
        system_.guesses.clear();
        find_solved_groups();
    }

    void run() {
        for (std::size_t i = 0; i < given_.size(); ++i) {
            given_[i] =
                written_.variables[i].initial != none ? written_.variables[i].initial : guesses_[i];
            const Reduced::Written& each = reduced_.written[i];
            if (given_[i] != none && !is_solved(each.group)) {
                system_.variables[each.variable].initial = given_[i];
            } else if (given_[i] != none && !reads_solved(given_[i])) {
                system_.inputs.push_back(
                    {written_.variables[i].name + (guesses_[i] != none ? "(0)~" : "(0)"),
                     given_[i]});
                given_[i] = graph_.input(system_.inputs.size() - 1);
            }
        }
        translate_initial_values();
        Search search = demands();
        resolve_delays(search);
        if (!search.variables.empty() || !search.fixed.empty()) {
            const std::vector<Id> variables = search.variables;
            search.refuse = std::move(refusal_);
            const std::vector<Id> found = call_search(graph_, std::move(search), std::identity());
            for (std::size_t k = 0; k < variables.size(); ++k) {
                system_.variables[variables[k]].initial = found[k];
                system_.variables[variables[k]].start_is_solved = true;
            }
            if (variables.empty()) { // Something must read it, for the fixed values to be checked.
                system_.inputs.push_back({"the start", found.back(), true});
            }
        }
        if (const std::vector<std::string> cycle = model::find_start_cycle(system_);
            !cycle.empty()) {
            throw ModelError(
                fmt::format("the start depends on itself: {}; give one of these a fixed value",
                            model::cycle_text(cycle)));
        }
    }

private:
    bool is_solved(Id group) const { return group != none && solved_[group]; }

    /// In any other group, each variable starts from a value of its own.
    void find_solved_groups() {
        solved_.resize(reduced_.groups.size());
        solved_.back() = true;
        std::vector<bool> is_written(system_.variables.size());
        for (std::size_t i = 0; i < reduced_.written.size(); ++i) {
            const Reduced::Written& each = reduced_.written[i];
            if (each.variable != none) {
                is_written[each.variable] = true;
            } else if (written_.variables[i].initial != none || guesses_[i] != none) {
                solved_[each.group] = true;
            }
        }
        for (std::size_t j = 0; j < is_written.size(); ++j) {
            solved_[reduced_.groups[j]] = solved_[reduced_.groups[j]] || !is_written[j];
        }
        for (const Reduced::Constraint& constraint : reduced_.constraints) {
            solved_[constraint.group] = true;
        }
    }

    /// Whether an initial value reads one that is not given but found.
    bool reads_solved(Id value) {
        return std::ranges::any_of(walker_.beneath(graph_, {&value, 1}), [&](Id id) {
            return graph_[id].op == graph::Op::symbol &&
                   (graph_[id].bank() == model::slope_bank ||
                    written_.variables[graph_[id].index()].initial == none);
        });
    }

    /// What is read at the start has the written variables for their initial values.
    void translate_initial_values() {
        std::vector<Id*> places;
        model::for_each_expression(system_, true, [&](Id& id) { places.push_back(&id); });
        for (Id& given : given_) {
            places.push_back(&given);
        }
        graph::rewrite_in_place(graph_, places, [&](Id original, Id rebuilt) {
            const graph::Node node = graph_[original];
            if (node.op == graph::Op::symbol && node.bank() == model::slope_bank) {
                return reduced_.written[node.index()].slope;
            }
            if (node.op != graph::Op::symbol || node.bank() != graph::Bank::state) {
                return rebuilt;
            }
            const Id i = node.index();
            const bool is_input = is_solved(reduced_.written[i].group) &&
                                  written_.variables[i].initial != none &&
                                  given_[i] != written_.variables[i].initial;
            return is_input ? given_[i] : reduced_.written[i].value;
        });
    }

    /// With no history, a past value is one of the starting values that are sought.
    void resolve_delays(Search& search) {
        std::vector<Id*> values;
        for (auto* list : {&search.fixed, &search.constraints, &search.wishes, &search.hints}) {
            for (Demand& demand : *list) {
                values.push_back(&demand.value);
            }
        }
        for (Id& value : search.spare) {
            values.push_back(&value);
        }
        model::resolve_at_start(system_, values);
    }

    Search demands() {
        Search search;
        const Id zero = graph_.constant(0);
        std::vector<Id> from(system_.variables.size(), zero);
        for (Id i = 0; i < given_.size(); ++i) {
            const Reduced::Written& each = reduced_.written[i];
            if (!is_solved(each.group)) {
                continue;
            }
            // A fixed value that reads others is one more equation among them.
            const bool is_equation =
                given_[i] != none && graph_.uses(given_[i], graph::bit(graph::Bank::state));
            if (each.variable != none && given_[i] != none && !is_equation) {
                from[each.variable] = given_[i];
            }
            if (written_.variables[i].initial != none) {
                search.fixed.push_back(is_equation ? Demand{graph_.sub(each.value, given_[i]), zero}
                                                   : Demand{each.value, given_[i]});
                refusal_.fixed.push_back(i);
                refusal_.origins.push_back(each.origin);
            } else if (each.is_differentiated && given_[i] == none) {
                search.spare.push_back(each.value);
                refusal_.spare.push_back(written_.variables[i].name);
            }
        }
        for (const Reduced::Constraint& constraint : reduced_.constraints) {
            search.constraints.push_back({constraint.value, zero});
            refusal_.origins.push_back(constraint.origin);
        }
        for (const std::size_t i : guessed_) {
            if (const Reduced::Written& each = reduced_.written[i]; is_solved(each.group)) {
                (each.is_differentiated ? search.wishes : search.hints)
                    .push_back({each.value, given_[i]});
            }
        }
        for (Id j = 0; j < from.size(); ++j) {
            if (solved_[reduced_.groups[j]]) {
                search.variables.push_back(j);
                search.from.push_back(from[j]);
                refusal_.variables.push_back(system_.variables[j].name);
            }
        }
        return search;
    }

    Reduced& reduced_;
    const model::System& written_;
    model::System& system_;
    graph::Graph& graph_;
    std::vector<Id> guesses_, given_; // For each written variable.
    std::vector<std::size_t> guessed_;
    std::vector<bool> solved_; // For each group.
    StartRefusal refusal_;
    Walker walker_;
};

} // namespace

void make_start(Reduced& reduced) {
    StartMaker(reduced).run();
}

} // namespace odewire::structure
