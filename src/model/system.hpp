// The flat first-order system that every front end produces.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/event.hpp"
#include "graph/graph.hpp"
#include "graph/noise.hpp"
#include "graph/past.hpp"
#include "language/file.hpp"

namespace odewire::model {

/// Variable i is `graph.state(i)`.
struct Variable {
    /// Any but the first is an unknown. A tracker equals a formula whose derivative is used.
    enum class Role : std::uint8_t { variable, unknown, potential, flow, tracker };

    std::string name;
    graph::Id rate = graph::none; ///< In an implicit system it may have none.
    /// Read at the start, where a state stands for its initial value. `none` if a run must set it.
    graph::Id initial = graph::none;
    Role role = Role::variable;
    bool start_is_solved = false; ///< Together with others', so a run cannot set it alone.
    /// Of a species, the part of `rate` that no reaction accounts for, if any.
    graph::Id other_terms = graph::none;
    bool rate_is_read = false; ///< Some expression holds `rate` in place of its derivative.
};

/// Symbol i stands for the derivative of variable i, in an implicit system.
constexpr graph::Bank slope_bank = graph::Bank::work;

/// Where something was written.
struct Origin {
    language::Span at{};  ///< With no file, `within` says it all.
    std::string within{}; ///< The instance.
    bool is_connection = false;
};

struct Equation {
    graph::Id left = graph::none;
    graph::Id right = graph::none;
    Origin origin{};
};

struct Guess {
    std::size_t variable = 0;
    graph::Id value = graph::none;
};

/// Input i is `graph.input(i)`.
struct Input {
    std::string name;
    /// Read once, like an initial value; the two kinds form no cycle. `none` if a run must set it.
    graph::Id value = graph::none;
    /// Its value is built into the system (an index, a formula that follows time), so setting it
    /// takes a new build.
    bool structural = false;
    /// For the first few with no value: "file:line:column" of a use, then that line and a caret.
    std::string use{};
    bool divides = false; ///< Equations were solved by dividing by it, so zero takes a new build.
};

/// A name for an expression of time, variables and inputs. It may equal another's expression.
struct Output {
    std::string name;
    graph::Id value = graph::none;
};

struct Event {
    std::string name; ///< As the user wrote it: "when h < 0".
    graph::Event action;
    std::string instance{}; ///< What `name` ends in, in brackets: "in cell[3]", "i = 3".
    std::string schedule{}; ///< The table that its times are from, if any.
    /// It fires the rows of a schedule that share their times with those of the event before it.
    bool continues = false;
};

/// A species on one side of a reaction. No side has one twice.
struct Participant {
    std::string name;
    graph::Id value = graph::none; ///< Its state, unless it is held.
    graph::Id count = graph::none; ///< A whole constant, but in SBML.
    bool held = false;             ///< It is read, and not changed.
    /// In SBML, a firing changes the state by count*factor/size. Either may be `none`, for 1.
    graph::Id factor = graph::none;
    graph::Id size = graph::none;
};

/// The rates of its species already include it, unless the system fires it.
struct Reaction {
    std::string name;    ///< As the user wrote it, "S + E <-> C (in cell[3])", or SBML's id.
    language::Span at{}; ///< With no file in SBML.
    std::vector<Participant> reactants{};
    std::vector<Participant> products{};
    bool mass_action = false; ///< Then the two below are constants, and otherwise whole rates.
    graph::Id forward = graph::none;
    graph::Id backward = graph::none; ///< `none` if it goes one way.
};

/// One column of a table, as `Tables` reads it. No two share their `knots`.
struct TableColumn {
    /// `cells` are read by a schedule, row by row, and have no knots.
    enum class Kind : std::uint8_t { linear, steps, smooth, cells };

    std::string table;
    std::string column;
    std::string path; ///< Empty for data given in memory.
    graph::Id knots = graph::none;
    graph::Id samples = graph::none;
    Kind kind = Kind::linear;
};

/// The elements of an array that stand in the system as numbers.
struct BuiltInArray {
    std::string name;
    std::size_t columns = 0;                                ///< 0 for a list.
    std::vector<std::pair<std::size_t, double>> elements{}; ///< With their positions, by rows.
};

/// The time at which the text gives an initial value, as the 3 in `x(3) = 1`.
struct Anchor {
    std::string variable;
    std::string position; ///< "file:line:column".
    std::string excerpt;
    graph::Id time = graph::none; ///< In terms of inputs; `none` for the 0 that means "the start".
};

/// What `Op::delayed` number k reads: one name's past, at one place in the model.
struct Delay {
    std::string name;
    graph::Id value = graph::none;
    std::string use{};      ///< As written: "x(t - tau)".
    std::string position{}; ///< "file:line:column".
};

/// What a variable or an input was before the start, where that is not its starting value.
struct History {
    graph::Id subject = graph::none;
    graph::Id value = graph::none;
};

/// Expressions hold symbols of time, state and input alone: outputs are inlined.
struct System {
    graph::Graph graph;
    std::string time_name = "t";
    graph::Id from =
        graph::none; ///< The default span, in terms of inputs. The start defaults to 0.
    graph::Id to = graph::none;

    std::vector<Variable> variables;
    std::vector<Input> inputs;
    std::vector<Output> outputs;
    std::vector<Event> events;
    std::vector<Reaction> reactions;
    bool fires_reactions = false;    ///< It is what `as_jump_process` makes.
    bool has_fast_reactions = false; ///< Their speed drowns the slopes of all slower motion.
    std::vector<TableColumn> tables;
    /// The name and the path of each array and list that was read from a file.
    std::vector<std::pair<std::string, std::string>> array_files;
    std::vector<BuiltInArray> arrays;
    std::vector<Anchor> anchors;

    /// It has general equations, slopes or guesses, so it must go through `structure::reduce`.
    bool implicit = false;
    std::vector<Equation> equations;
    std::vector<Guess> guesses;                               ///< In their order of precedence.
    std::vector<std::shared_ptr<const language::File>> files; ///< They keep the origins valid.
    // What that leaves, as in `solve::Equations`.
    std::vector<graph::Id> algebraic;
    std::vector<graph::Id> invariants;

    /// The default columns after time. A column's name is looked up among the outputs first.
    std::vector<std::string> columns;
    std::vector<std::string> warnings;
    /// As in SBML, NaN is a value that columns and conditions may have, not an error.
    bool allows_nan = false;

    std::vector<std::string> noises;
    std::vector<graph::NoiseTerm> noise_terms; ///< By variable. The rates are the drift.
    std::vector<std::string> noisy_outputs;    ///< They have no values, and so are no outputs.

    std::vector<Delay> delays;
    std::vector<History> histories;
    graph::Pasts pasts; ///< Filled by `resolve_delays`.
};

/// Throws ModelError if a run over this span would move an initial value from its stated time.
void check_span(const System& system, std::span<const double> inputs, double from,
                std::optional<double> to);

} // namespace odewire::model
