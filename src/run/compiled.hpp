// A system together with its kernels, and the link between its names and their numbers.
#pragma once

#include <optional>
#include <unordered_map>

#include "model/system.hpp"
#include "run/columns.hpp"
#include "run/stopwatch.hpp"
#include "solve/compiled/problem.hpp"

namespace odewire::run {

class Slopes;

/// Immutable to its users, so threads may share it.
class Compiled {
public:
    /// `stopwatch` was started when the system began to be built.
    Compiled(model::System system, const Stopwatch& stopwatch);

    /// As it is solved, with inputs of the solver's own after the model's.
    const model::System& system() const { return system_; }
    /// As it was built.
    const model::System& written() const { return written_ ? *written_ : system_; }
    const solve::Problem& problem() const { return problem_; }
    double build_seconds() const { return build_seconds_; }
    std::string_view backend() const { return problem_.plain().dynamics().rates().backend(); }
    /// Those that hold for every run.
    std::vector<std::string> warnings() const;

    // A run starts from a list of numbers: the inputs, the initial values, `from` and `to`.
    std::size_t state_slot() const { return system_.inputs.size(); }
    std::size_t from_slot() const { return state_slot() + system_.variables.size(); }
    std::size_t to_slot() const { return from_slot() + 1; }
    std::size_t slots() const { return from_slot() + 2; }

    /// The slot of "k" or "x(0)", if a number can go there without a new build.
    std::optional<std::size_t> slot_of(std::string_view name) const;
    /// Whether the number must be built in all the same, as the equations were divided by it.
    bool rules_out(std::size_t slot, double value) const {
        return value == 0 && slot < state_slot() && system_.inputs[slot].divides;
    }
    /// Completes a list in which NaN stands for the default. What has no default stays NaN.
    std::vector<double> complete(std::span<const double> given) const;

    /// The default columns if there are no names. Throws ModelError for an unknown name.
    std::shared_ptr<const Columns> columns(const std::vector<std::string>& names) const;
    /// Those that the options ask for, with their sensitivities.
    std::shared_ptr<const Columns> columns_for(const Options& options) const;
    /// The variables as written, of which an implicit system may have lost some to its reduction.
    const Columns& written_variables() const;
    /// Every variable, then these inputs. No name would do: an output may hide it, as in SBML.
    std::shared_ptr<const Columns> state_columns(std::span<const std::uint32_t> inputs) const;

    /// Throws ModelError for a system that has no sensitivities.
    const Slopes& slopes() const;

private:
    struct Names {
        std::unordered_map<std::string_view, graph::Id> values;
        std::unordered_map<std::string_view, std::size_t> slots; // A variable's, by its bare name.
    };
    const Names& names() const;
    graph::Id column_value(const std::string& name, std::size_t position) const;
    /// Spells out "I[*]" and the like.
    std::vector<std::string> with_elements(const std::vector<std::string>& wanted) const;
    solve::Routine starting_values() const;
    std::optional<std::vector<double>> complete_with_numbers(std::span<const double> given) const;

    std::shared_ptr<const model::System> written_; // If that differs.
    model::System system_;
    solve::Problem problem_;
    double build_seconds_;
    solve::Lazy<Names> names_;
    solve::Lazy<solve::Routine> starting_values_;
    solve::Lazy<std::shared_ptr<const Columns>> default_columns_;
    solve::Lazy<std::shared_ptr<const Columns>> written_variables_;
    mutable std::shared_ptr<const Columns> last_columns_;
    mutable std::vector<std::string> last_wanted_;
    solve::Lazy<std::shared_ptr<const Slopes>> slopes_;
};

} // namespace odewire::run
