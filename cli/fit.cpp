#include <algorithm>
#include <cstdio>

#include "commands.hpp"
#include "odewire/fit.hpp"
#include "present.hpp"
#include "progress.hpp"

namespace odewire::cli {
namespace {

std::vector<Unknown> read_unknowns(const Arguments& arguments, std::string_view option) {
    std::vector<Unknown> unknowns;
    for (const std::string& text : arguments.list(option)) {
        unknowns.push_back(Unknown::parse(text));
    }
    return unknowns;
}

FitOptions read_fit_options(const Arguments& arguments) {
    FitOptions options{.estimate = read_unknowns(arguments, "--estimate"),
                       .by = arguments.list("--by"),
                       .each = read_unknowns(arguments, "--each"),
                       .profile = arguments.has("--profile"),
                       .starts = arguments.count("--starts").value_or(0),
                       .seed = read_seed(arguments),
                       .threads = arguments.count("--threads").value_or(0),
                       .run = read_options(arguments)};
    if (read_methods(arguments).size() > 1) {
        arguments.refuse("--method", "fit takes one method");
    }
    for (const std::string& pair : arguments.list("--error")) {
        const std::size_t equals = pair.rfind('=');
        if (equals == std::string::npos) {
            arguments.refuse("--error", "--error needs COLUMN=MODEL, as in --error C=proportional",
                             pair);
        }
        try {
            options.errors[pair.substr(0, equals)] = parse_error_model(pair.substr(equals + 1));
        } catch (const ModelError& error) {
            arguments.refuse("--error", error.what(), pair);
        }
    }
    for (const char* search : {"--profile", "--starts", "--seed"}) {
        arguments.at_most_one({"--evaluate", search});
    }
    for (const char* option : {"--stats", "--repeat"}) {
        if (arguments.has(option) && !arguments.has("--evaluate")) {
            arguments.refuse(option, std::string(option) + " times one evaluation; add --evaluate");
        }
    }
    return options;
}

/// With the files that no output may replace.
std::pair<FitProblem, Sources> load_problem(const Arguments& arguments) {
    FitOptions options = read_fit_options(arguments);
    const std::string path = arguments.text("MODEL");
    if (io::has_extension(path, ".yaml") || io::has_extension(path, ".yml")) {
        if (arguments.has("DATA")) {
            arguments.refuse("DATA", "a PEtab problem names its own data", arguments.text("DATA"));
        }
        options.run.set = read_settings(arguments, "--set");
        const FitProblem problem = FitProblem::petab(path, options);
        return {problem, Sources(problem.files())};
    }
    if (!arguments.has("DATA") && (arguments.has("MODEL") || arguments.has("-e"))) {
        arguments.refuse("", "no data given; name a CSV file after the model");
    }
    const Model model = load_model(arguments);
    Sources sources(model);
    sources.paths.push_back(arguments.text("DATA"));
    return {FitProblem(model, {arguments.text("DATA")}, options), sources};
}

/// Where the results go. It is made first, so that a bad path costs no work.
class FitOutputs {
public:
    FitOutputs(const Arguments& arguments, const Sources& sources)
        : report_(ReportFile::is_asked_for(arguments) ? ""
                                                      : report_destination(arguments, sources)),
          plot_(arguments, sources),
          json_(arguments.has("--json") || io::has_extension(report_, ".json")) {
        std::vector<std::string> taken{report_, arguments.text("--plot")};
        for (const auto& [option, extension, text] : {
                 std::tuple("--save", ".odw", &Fit::model_text),
                 std::tuple("--simulations", ".tsv", &Fit::simulation_table),
                 std::tuple("--parameters", ".tsv", &Fit::parameter_table),
             }) {
            if (!arguments.has(option)) {
                continue;
            }
            const std::string path = destination(arguments, option, sources);
            if (!io::has_extension(path, extension)) {
                arguments.refuse(option, "end this name in " + std::string(extension), path);
            }
            if (std::ranges::any_of(taken,
                                    [&](auto& other) { return io::same_file(path, other); })) {
                arguments.refuse(option, "another option writes there; choose another name", path);
            }
            const io::Output trial(path);
            taken.push_back(path);
            files_.emplace_back(path, text);
        }
        const io::Output trial(report_);
    }

    template <class Answer> void report(const Answer& answer) const {
        std::ranges::for_each(answer.warnings, warn);
        if (ReportFile* page = plot_.page()) {
            page->add_text(answer.report());
            page->write(); // It stands even if the picture is never drawn.
        } else {
            io::write_file(report_, json_ ? answer.json() + '\n' : answer.report());
        }
    }

    void save(const Fit& fit) const {
        for (const auto& [path, text] : files_) {
            io::write_file(path, (fit.*text)());
        }
    }

    void draw(const Fit& fit) const {
        if (plot_.wanted()) {
            plot_.draw(fit.figure());
        }
        if (plot_.page() != nullptr) {
            plot_.page()->write();
        }
    }

private:
    std::string report_;
    PlotTarget plot_;
    bool json_;
    std::vector<std::pair<std::string, std::string (Fit::*)() const>> files_;
};

void evaluate_problem(const Arguments& arguments, const FitProblem& problem,
                      const FitOutputs& outputs) {
    const std::size_t evaluations = arguments.count("--repeat").value_or(1);
    const std::vector<double> point = problem.start();
    const Likelihood likelihood = problem.evaluate(point);
    outputs.report(likelihood);
    const Fit nominal{.problem = problem, .point = point};
    outputs.save(nominal);
    outputs.draw(nominal);
    if (arguments.has("--stats") || arguments.has("--repeat")) {
        Stats stats = likelihood.stats;
        for (std::size_t i = 1; i < evaluations; ++i) {
            stats.solve_seconds =
                std::min(stats.solve_seconds, problem.evaluate(point).stats.solve_seconds);
        }
        std::fprintf(stderr, "%s\n", stats_json(stats).text().c_str());
    }
}

Fit fit_with_progress(const FitProblem& problem) {
    Progress progress;
    return problem.fit([&](double done) { return progress.update(done); });
}

void fit_model(const Arguments& arguments) {
    const auto [problem, sources] = load_problem(arguments);
    const FitOutputs outputs(arguments, sources);
    std::ranges::for_each(problem.warnings(), warn);
    if (arguments.has("--evaluate")) {
        evaluate_problem(arguments, problem, outputs);
        return;
    }
    try {
        const Fit fit = fit_with_progress(problem);
        outputs.report(fit);
        outputs.save(fit);
        outputs.draw(fit);
    } catch (const FitInterrupted& interruption) {
        outputs.report(interruption.best());
        outputs.save(interruption.best());
        throw;
    }
}

} // namespace

Command fit_command() {
    const OptionGroup unknowns{
        "What to estimate",
        {{"--estimate", "NAME,...", "Inputs and initial values, with any bounds: k1,k2=0.1:10,x(0)",
          Option::repeatable},
         {"--by", "COLUMN", "Split the experiments by this column too", Option::repeatable},
         {"--each", "NAME,...", "Estimate these separately for each experiment",
          Option::repeatable},
         {"--error", "COLUMN=MODEL", "additive (default), proportional or lognormal noise",
          Option::repeatable}}};
    const OptionGroup search{
        "Search",
        {{"--profile", "", "Take the 95% intervals from the profile likelihood"},
         {"--starts", "N", "Starts, the model's own included (default: up to 20, as is cheap)"},
         {"--seed", "N", "The seed of the other starts (default: 0)"},
         {"--threads", "N", "Threads (default: all cores)"},
         {"--evaluate", "", "Only give the likelihood and its gradient at the start"},
         {"--stats", "", "With --evaluate, end standard error with JSON on the work done"},
         {"--repeat", "N", "As --stats, with the least time of N evaluations"}}};
    OptionGroup output = report_options();
    output.options.back().help += ", or a page if in .html";
    output.options.insert(output.options.end(),
                          {{"--save", "FILE.odw", "Write the model with the estimates in place"},
                           {"--simulations", "FILE.tsv", "Write PEtab's simulation table"},
                           {"--parameters", "FILE.tsv", "Write PEtab's parameter table"}});
    OptionGroup runs = only(method_options(), {"--method", "--rtol", "--atol"});
    runs.options.push_back(only(span_options(), {"--from"}).options[0]);
    return {"fit",
            "Estimate inputs and initial values from measurements",
            {unknowns, search, runs, output, plot_options()},
            {"examples/influenza.odw examples/influenza.csv --estimate \"beta,gamma,I(0)\"",
             "examples/influenza.odw examples/influenza.csv --estimate beta=0.1:10,gamma --profile",
             "examples/petab/problem.yaml --evaluate"},
            fit_model,
            "odewire fit MODEL DATA.csv --estimate NAME,... [OPTIONS]\n"
            "       odewire fit PROBLEM.yaml [OPTIONS]"};
}

} // namespace odewire::cli
