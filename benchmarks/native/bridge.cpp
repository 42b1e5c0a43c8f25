// odewire behind a C interface: its own solve, and a model's equations for the peers.
#include <cstdio>

#include "codegen/kernel.hpp"
#include "graph/derive.hpp"
#include "graph/rewrite.hpp"
#include "io/format.hpp"
#include "job.hpp"
#include "odewire/model.hpp"
#include "run/family.hpp"
#include "solve/lower/lower.hpp"

using namespace odewire;
using graph::Id;
using io::Json;

namespace {

/// Each node is ["constant", value], ["time"], ["state", index] or [operation, operands...].
Json tape_json(const graph::Graph& graph, std::span<const Id> roots) {
    const graph::Tape tape(graph, roots);
    Json nodes = Json::array();
    for (const graph::Node& node : tape.nodes) {
        Json item = Json::array();
        if (node.op == graph::Op::constant) {
            item.add("constant").add(node.value());
        } else if (node.op != graph::Op::symbol) {
            item.add(node.op == graph::Op::neg ? "neg" : graph::spelling(node.op));
        } else if (node.bank() == graph::Bank::time) {
            item.add("time");
        } else {
            item.add("state").add(node.index());
        }
        for (int k = 0; k < graph::arity(node.op); ++k) {
            item.add(node.operand(k));
        }
        nodes.add(item);
    }
    return Json::object().add("nodes", nodes).add("roots", Json::array(tape.roots));
}

/// Of an implicit system they are the residuals as written, with the slopes after the variables.
std::vector<Id> rates_with_inputs_folded(graph::Graph& graph, const model::System& system,
                                         const run::Instance& instance) {
    std::vector<Id> rates;
    for (const model::Variable& variable : system.variables) {
        rates.insert(rates.end(), system.implicit ? 0 : 1, variable.rate);
    }
    for (const model::Equation& equation : system.equations) {
        rates.push_back(graph.sub(equation.left, equation.right));
    }
    return graph::rewrite(graph, rates, [&](Id, Id id) {
        const graph::Node node = graph[id];
        if (node.op == graph::Op::symbol && node.bank() == model::slope_bank) {
            return graph.state(system.variables.size() + node.index());
        }
        const bool is_input = node.op == graph::Op::symbol && node.bank() == graph::Bank::input;
        return is_input ? graph.constant(instance.inputs[node.index()]) : id;
    });
}

} // namespace

struct Equations {
    Equations(const Model& model, bool as_tapes) {
        const run::Instance instance = model.family().instantiate({});
        const model::System& system = model.family().system();
        graph::Graph graph = system.graph;
        std::vector<double> initial = instance.state;
        if (system.implicit) {
            const Observer observer{.row = [&](std::span<const double> row) {
                initial.assign(row.begin() + 1, row.end());
            }};
            model.stream({.at = {instance.from}, .columns = model.variables()}, observer);
        }
        const std::vector<Id> written = rates_with_inputs_folded(graph, system, instance);
        const graph::Jacobian slopes = graph::jacobian(graph, written);
        // The peers get small powers as products and roots, as odewire's own solver does.
        const std::vector<Id> cheap_rates = solve::lower_freely(graph, {}, written);
        const std::vector<Id> cheap_slopes = solve::lower_freely(graph, {}, slopes.entries);

        json.add("names", Json::array(model.variables()))
            .add("initial", Json::array(initial))
            .add("end", instance.to.value_or(0))
            .add("row_start", Json::array(slopes.pattern.row_start))
            .add("columns", Json::array(slopes.pattern.columns));
        if (as_tapes) {
            json.add("written", tape_json(graph, written))
                .add("rates", tape_json(graph, cheap_rates))
                .add("jacobian", tape_json(graph, cheap_slopes));
        } else {
            rates = {graph, codegen::stores_to(graph::Bank::result, cheap_rates)};
            jacobian = {graph, codegen::stores_to(graph::Bank::result, cheap_slopes)};
        }
    }

    Json json = Json::object();
    codegen::Kernel rates;
    codegen::Kernel jacobian;
    codegen::Scratch scratch;
};

extern "C" {

Model* load_model(const char* path) {
    try {
        return new Model(Model::load(path));
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return nullptr;
    }
}

void free_model(Model* model) {
    delete model;
}

/// Times the whole call, from the options to the last row. A job's one run is the model's own.
double solve_job(const Job* job) {
    const auto& model = *static_cast<const Model*>(job->data);
    const Options options{.to = job->end,
                          .points = job->rows > 1 ? job->rows + 1 : 1,
                          .rtol = job->rtol,
                          .atol = job->atol};
    const Observer observer{.row = [&](std::span<const double> row) {
        std::copy_n(row.begin() + 1, job->size, job->result); // Outputs follow the variables.
    }};
    try {
        return least_seconds(*job, [&](const double*, double*) {
            model.stream(options, observer);
            return true;
        });
    } catch (const std::exception&) {
        return std::numeric_limits<double>::quiet_NaN();
    }
}

/// Lives as long as the process.
Equations* equations_of(const Model* model, bool as_tapes) {
    return new Equations(*model, as_tapes);
}

const char* equations_json(const Equations* equations) {
    return equations->json.text().c_str();
}

void rates(double t, double* y, double* out, Equations* equations) {
    equations->rates({.time = &t, .state = y, .result = out}, equations->scratch);
}

void jacobian(double t, double* y, double* out, Equations* equations) {
    equations->jacobian({.time = &t, .state = y, .result = out}, equations->scratch);
}

} // extern "C"
