#include "analysis/response/linearize.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/common/flow.hpp"
#include "analysis/common/formula.hpp"
#include "analysis/eigen/rounding.hpp"
#include "analysis/modes/analyze.hpp"
#include "analysis/modes/spectrum.hpp"
#include "analysis/response/transfer.hpp"
#include "analysis/steady/find_rest.hpp"
#include "analysis/steady/steady.hpp"
#include "analysis/steady/threshold.hpp"
#include "run/compiled.hpp"

namespace odewire::analysis {
namespace {

constexpr std::size_t most_transfers = 2500;

Point chosen_point(const run::Family& family, const VectorField& field, bool at_rest,
                   const Options& options) {
    if (at_rest) {
        const std::vector<Law> laws = conservation_laws(field);
        Point point = first_guess(family, field, laws, options);
        point.state = find_rest(field, laws, point, options).state;
        return point;
    }
    if (options.at.size() > 1) {
        throw ModelError(
            Advice{"linearize looks at one time, but ", Remedy{"at"}, " gives several"});
    }
    if (!options.at.empty()) {
        return point_at(family, options);
    }
    return field.start();
}

/// An input that follows a formula of time is built into the system. This makes it a number again.
Settings with_inputs_held(const VectorField& field, const Point& point, const LinearizeOptions& how,
                          Settings set) {
    for (const std::string& name : how.inputs) {
        if (std::ranges::count(how.inputs, name) > 1) {
            throw ModelError(fmt::format("the input '{}' is named twice", name));
        }
        if (!field.instance().compiled->slot_of(name) &&
            std::ranges::count(field.system().outputs, name, &model::Output::name) > 0) {
            const Flow formula(field, point, {}, {.columns = {name}});
            set[name] = formula.column_values(point.state)[0];
        }
    }
    return set;
}

/// The same point in another build of the model, whose names may stand in another order.
Point moved_to(const VectorField& to, const VectorField& from, const Point& point) {
    Point result{point.time, to.start().state, to.start().inputs};
    const run::Compiled& compiled = *to.instance().compiled;
    for (std::size_t i = 0; i < point.state.size(); ++i) {
        const auto found = i < to.names().size() && to.names()[i] == from.names()[i]
                               ? to.names().begin() + i
                               : std::ranges::find(to.names(), from.names()[i]);
        if (found != to.names().end()) {
            result.state[found - to.names().begin()] = point.state[i];
        }
    }
    for (const Index k : from.assigned_inputs()) {
        if (const auto slot = compiled.slot_of(from.system().inputs[k].name)) {
            result.inputs[*slot] = point.inputs[k];
        }
    }
    return result;
}

/// The equations were reduced with the inputs held still. If one ties a quantity whose derivative
/// is used, that has dropped the input's own rate, and no state-space form would be right.
void refuse_input_rates(const VectorField& field, const Point& point, Flow::Choices choices,
                        const Vector& u) {
    choices.columns = differentiated_names(field.instance().compiled->written());
    const Flow flow(field, point, {}, choices);
    std::vector<Entry> entries =
        choices.columns.empty() ? std::vector<Entry>() : flow.column_slopes(u);
    std::ranges::copy_if(
        flow.linearize(u).entries, std::back_inserter(entries),
        [&](const Entry& entry) { return entry.row >= flow.size() && entry.value != 0; });
    for (const Entry& entry : entries) {
        if (entry.column >= flow.size()) {
            throw ModelError(fmt::format(
                "the response depends on the rate of {0}, since an equation ties {0} to "
                "something whose derivative is used. Make {0} a variable, and its rate the input",
                choices.free[entry.column - flow.size()]));
        }
    }
}

/// Returns A.
Sparse fill_matrices(StateSpace& model, const Sparse& whole) {
    const std::size_t n = model.variables.size();
    model.a.assign(n, Vector(n));
    model.b.assign(n, Vector(model.inputs.size()));
    model.c.assign(model.outputs.size(), Vector(n));
    model.d.assign(model.outputs.size(), Vector(model.inputs.size()));
    std::vector<Entry> entries;
    whole.for_each([&](Index i, Index j, double value) {
        if (!std::isfinite(value)) {
            const bool named = i < n + model.outputs.size() && j < n + model.inputs.size();
            throw ModelError(
                Advice{named ? fmt::format("the derivative of {} by {} is not finite at this point",
                                           i < n ? model.variables[i] + "'" : model.outputs[i - n],
                                           j < n ? model.variables[j] : model.inputs[j - n])
                             : "the algebraic equations are singular at this point",
                       "; choose another with ", Remedy{"at"}, " or ", Remedy{"steady"}});
        }
        if (i < n && j < n) {
            entries.push_back({i, j, value});
        }
        (i < n ? (j < n ? model.a : model.b)[i]
               : (j < n ? model.c : model.d)[i - n])[j < n ? j : j - n] = value;
    });
    return Sparse::from_entries(n, std::move(entries));
}

bool is_at_rest(const VectorField& field, const Point& point) {
    return std::ranges::equal(
        field.rates(point), field.rate_sizes(point),
        [](double rate, double size) { return !(std::abs(rate) > 1e-9 * size); });
}

} // namespace

StateSpace linearize(const run::Family& family, const LinearizeOptions& how,
                     const Options& options) {
    const VectorField written(family, {.from = options.from, .set = options.set}, false);
    if (written.names().size() > largest_dense_block) {
        throw ModelError(
            fmt::format("the matrices are dense, so linearize takes at most {} variables; "
                        "'analyze' gives the sparse Jacobian",
                        largest_dense_block));
    }
    const Point original = chosen_point(family, written, how.steady, options);
    const Settings set = with_inputs_held(written, original, how, options.set);
    const VectorField field(family, {.from = options.from, .set = set}, false);
    const Point point = moved_to(field, written, original);
    const Flow flow(field, point, {}, {.free = how.inputs, .given = set, .columns = how.outputs});
    if (how.inputs.size() * flow.columns.size() > most_transfers) {
        throw ModelError(
            Advice{fmt::format("there would be more than {} pairs of an input and an output; "
                               "choose a few with ",
                               most_transfers),
                   Remedy{"outputs"}});
    }

    StateSpace model{.inputs = how.inputs,
                     .outputs = flow.column_names,
                     .time_name = field.system().time_name,
                     .time = point.time};
    Vector u = point.state;
    for (const std::string& name : how.inputs) {
        const std::size_t slot = free_slot(*field.instance().compiled, name);
        if (slot >= point.inputs.size()) {
            throw ModelError(
                fmt::format("'{}' is an initial value, and an input is needed here", name));
        }
        u.push_back(model.input_values.emplace_back(point.inputs[slot]));
    }
    if (!field.written().are_states) {
        refuse_input_rates(field, point, {.free = how.inputs, .given = set}, u);
    }
    model.output_values = flow.column_values(u);
    const Block whole = flow.state_space(u);
    if (!all_finite(whole.matrix.values) && !all_finite(u)) {
        family.instantiate(
            {.from = options.from, .set = set}); // This names the values that are missing.
    }
    for (const Index i : whole.variables) {
        if (i < flow.size()) {
            model.variables.push_back(flow.names[i]);
            model.state.push_back(u[i]);
        }
    }
    const Sparse a = fill_matrices(model, whole.matrix);
    if (a.size() > 0) {
        model.poles = Spectrum(a, conservation_laws(field).size()).modes();
    }
    add_transfers(model, a);
    if (!how.steady && !field.has_constant_jacobian() && !is_at_rest(field, point)) {
        model.notes.emplace_back("The model is not at rest here, so this holds only for a while.");
    }
    if (all_finite(u) && !(is_smooth_at(field, point, Vector(u.size())) && is_smooth_at(flow, u))) {
        model.notes.emplace_back("The model has a jump or a kink here, so this holds on one side "
                                 "of it at most.");
    }
    return model;
}

} // namespace odewire::analysis
