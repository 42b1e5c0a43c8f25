// The models are in the language, which the reader takes as it takes SBML.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "fit/support.hpp"

namespace odewire::testing {
namespace {

const double log_root_two_pi = std::log(2 * std::numbers::pi) / 2;

/// The tables' cells are separated by '|' here.
FitProblem petab_of(Files changes) {
    changes.merge(Files{
        {"p.yaml", "{format_version: 2.0.0, model_files: {m: {language: sbml, location: model}}, "
                   "parameter_files: [parameters], condition_files: [conditions], "
                   "experiment_files: [experiments], observable_files: [observables], "
                   "measurement_files: [measurements]}"},
        {"model", "x' = u - k*x; x(0) = 1; k = 1; u = 0"},
        {"parameters", "parameterId|lowerBound|upperBound|nominalValue|estimate\nk|0.1|10|2|true"},
        {"conditions", "conditionId|targetId|targetValue"},
        {"experiments", "experimentId|time|conditionId"},
        {"observables", "observableId|observableFormula|noiseFormula\ny|x|1"},
        {"measurements", "observableId|experimentId|time|measurement\ny||1|0"},
    });
    for (auto& [path, text] : changes) {
        std::ranges::replace(text, '|', '\t');
        std::ranges::replace(text, '$', '|');
    }
    return FitProblem::petab("p.yaml", {.starts = 2}, reader_of(changes));
}

FitProblem version_1_of(Files changes) {
    changes.emplace("p.yaml",
                    "{format_version: 1, parameter_file: parameters, problems: [{sbml_files: "
                    "[model], condition_files: [conditions], observable_files: "
                    "[observables], measurement_files: [measurements]}]}");
    return petab_of(std::move(changes));
}

std::vector<double> simulated(const FitProblem& problem) {
    return problem.assess(problem.start()).predictions;
}

void expect_gradient_of_differences(const FitProblem& problem) {
    const Likelihood here = problem.evaluate(problem.start());
    for (std::size_t k = 0; k < here.gradient.size(); ++k) {
        constexpr double step = 1e-3;
        const auto moved = [&](double by) {
            std::vector<double> point = problem.start();
            point[k] += by;
            const Likelihood there = problem.evaluate(point, false);
            return there.nllh - there.log_prior;
        };
        const double slope = (moved(step) - moved(-step)) / (2 * step);
        EXPECT_NEAR(here.gradient[k] - here.prior_gradient[k], slope, 1e-4 * (1 + std::abs(slope)))
            << here.names[k];
    }
}

TEST(Petab, ReadsFormulasAsTheSpecificationHasThem) {
    for (const auto& [formula, value] : std::map<std::string, double>{
             {"-2^2 + 2^-1 + 2^3^2", 508.5},
             {"8/4/2 - 1 - 1 + 2**2", 3},
             {"log(8, 2) + ln(exp(1)) + log10(100) + log2(4)", 8},
             {"piecewise(1, k < 2, 5, k >= 2 && !false, 7)", 5},
             {"true $$ false && false", 0},
             {"arccot(1) + sech(0) + min(time, .5e1)", std::numbers::pi / 4 + 2},
             {"2*other", 6},
         }) {
        const std::string table = "observableId|observableFormula|noiseFormula\nother|k + 1|1\ny|";
        EXPECT_NEAR(simulated(petab_of({{"observables", table + formula + "|1"}}))[0], value, 1e-12)
            << formula;
    }
}

TEST(Petab, HasEachNoiseModel) {
    const double r = -2 - std::log(0.5);
    for (const auto& [distribution, nllh] : std::map<std::string, double>{
             {"normal", log_root_two_pi + std::log(3) + std::pow(std::exp(-2) - 0.5, 2) / 18},
             {"laplace", std::log(6) + (0.5 - std::exp(-2)) / 3},
             {"log-normal", log_root_two_pi + std::log(1.5) + r * r / 18},
             {"log-laplace", std::log(3) - r / 3},
         }) {
        const FitProblem problem =
            petab_of({{"observables",
                       "observableId|observableFormula|noiseFormula|noiseDistribution\ny|x|3|" +
                           distribution},
                      {"measurements", "observableId|time|measurement\ny|1|0.5"}});
        EXPECT_NEAR(problem.evaluate(problem.start()).nllh, nllh, 1e-7) << distribution;
        expect_gradient_of_differences(problem);
    }
}

TEST(Petab, DifferentiatesARootOfWhatStartsAtZero) {
    expect_gradient_of_differences(petab_of({
        {"model", "x' = 1 - k*x; x(0) = 0; k = 1"},
        {"observables", "observableId|observableFormula|noiseFormula\ny|sqrt(k*x)|1"},
        {"measurements", "observableId|time|measurement\ny|0|0.1\ny|1|0.5"},
    }));
}

TEST(Petab, ChainsPeriodsFromASteadyState) {
    const FitProblem problem = petab_of({
        {"parameters", "parameterId|lowerBound|upperBound|nominalValue|estimate\n"
                       "k|0.1|10|2|true\nfeed|0.1|10|6|true\ndose|0.1|10|5|true"},
        {"conditions", "conditionId|targetId|targetValue\nfed|u|feed\nhalf|u|u/2\npush|x|x + dose"},
        {"experiments", "experimentId|time|conditionId\ne|-inf|fed\ne|1|half\ne|2|push"},
        {"measurements", "observableId|experimentId|time|measurement\ny|e|1|0\ny|e|2|0\ny|e|inf|0"},
    });
    const std::vector<double> rows = simulated(problem);
    EXPECT_NEAR(rows[0], 3, 1e-7);
    EXPECT_NEAR(rows[1], 6.5 + 1.5 * std::exp(-2), 1e-7);
    EXPECT_NEAR(rows[2], 1.5, 1e-7);
    expect_gradient_of_differences(problem);
}

TEST(Petab, FiresEventsAfterAPeriodsChangesAndOnlyOnce) {
    const std::vector<double> rows = simulated(petab_of({
        {"model", "x' = 0*k; x(0) = 1; k = 1; when t >= 2: x = 10*x; when x > 50: x = x + 0.5"},
        {"conditions", "conditionId|targetId|targetValue\nadd|x|x + 2\nleap|x|x + 30"},
        {"experiments", "experimentId|time|conditionId\ne|0|\ne|2|add\ne|3|leap\ne|4|add"},
        {"measurements", "observableId|experimentId|time|measurement\ny|e|2|0\ny|e|3|0\ny|e|5|0"},
    }));
    EXPECT_EQ(rows, (std::vector{30.0, 60.5, 62.5}));
}

TEST(Petab, TakesVersionOnesOverridesScalesAndPriors) {
    const FitProblem problem = version_1_of({
        {"parameters", "parameterId|parameterScale|lowerBound|upperBound|nominalValue|estimate|"
                       "objectivePriorType|objectivePriorParameters\n"
                       "k|log10|1e-9|1e9|2|1|parameterScaleNormal|0;1\n"
                       "gain|log|0.1|10|3|1|logLaplace|0;2\nsd|lin|0.1|10|0.5|1\nfeed|lin|||4|0"},
        {"conditions", "conditionId|u|x\nfed|feed|0\nstarved|0|NaN\nreset|0|7"},
        {"observables",
         "observableId|observableFormula|noiseFormula|observableTransformation\n"
         "y|observableParameter1_y*x + observableParameter2_y|noiseParameter1_y*y|log10"},
        {"measurements",
         "observableId|preequilibrationConditionId|simulationConditionId|time|"
         "measurement|observableParameters|noiseParameters\n"
         "y|fed|starved|1|1|gain;1|sd\ny|fed|reset|0|9|2;gain|0.1\ny||fed|inf|2|1;0|sd"},
    });
    const std::vector<double> rows = simulated(problem);
    EXPECT_NEAR(rows[0], 6 * std::exp(-2) + 1, 1e-7);
    EXPECT_NEAR(rows[1], 17, 1e-12);
    EXPECT_NEAR(rows[2], 2, 1e-7);
    EXPECT_DOUBLE_EQ(problem.start()[0], std::log10(2));
    expect_gradient_of_differences(problem);
}

TEST(Petab, FindsTheModeOfAPosteriorAndWritesItsTables) {
    const Fit fit =
        petab_of({
                     {"parameters", "parameterId|lowerBound|upperBound|nominalValue|estimate|"
                                    "priorDistribution|priorParameters\n"
                                    "m|-inf|inf|1|true|normal|4;1"},
                     {"observables", "observableId|observableFormula|noiseFormula\ny|m|1"},
                 })
            .fit();
    EXPECT_NEAR(fit["m"].value, 2, 1e-5);
    EXPECT_NEAR(fit["m"].standard_error, std::sqrt(0.5), 1e-9);
    EXPECT_NEAR(fit.log_prior, -2 - log_root_two_pi, 1e-4);
    const Fit stated{.problem = fit.problem, .point = {2.5}};
    EXPECT_EQ(stated.simulation_table(),
              "observableId\texperimentId\ttime\tsimulation\ny\t\t1\t2.5\n");
    EXPECT_SAYS(stated.parameter_table(), "\nm\t-inf\tinf\t2.5\ttrue\tnormal\t4;1\n");
}

TEST(Petab, CutsPriorsOffAtTheBounds) {
    // The logarithms of SciPy's densities at 5, over their masses between 0 and 10.
    for (const auto& [prior, log_density] : std::map<std::string, double>{
             {"uniform|2;8", -1.791759469},
             {"normal|4;2", -1.712690526},
             {"log-normal|5;2", -2.236191597},
             {"cauchy|3;5", -2.157282378},
             {"chisquare|4", -2.235588853},
             {"exponential|3", -2.728953095},
             {"gamma|3;5", -2.173483443},
             {"laplace|3;5", -2.195578335},
             {"log-laplace|3;5", -3.357505261},
             {"log-uniform|3;5", -0.937710920},
             {"rayleigh|3", -1.972802142},
         }) {
        const FitProblem problem =
            petab_of({{"parameters", "parameterId|lowerBound|upperBound|nominalValue|estimate|"
                                     "priorDistribution|priorParameters\nk|0|10|5|true|" +
                                         prior}});
        EXPECT_NEAR(problem.evaluate(problem.start(), false).log_prior, log_density, 1e-8) << prior;
    }
}

TEST(Petab, HoldsAParameterBetweenEqualBounds) {
    const FitProblem problem =
        petab_of({{"parameters", "parameterId|lowerBound|upperBound|nominalValue|estimate\n"
                                 "k|3|3||true\nu|0|9|0|true"}});
    EXPECT_EQ(problem.names(), std::vector<std::string>{"u"});
    EXPECT_NEAR(simulated(problem)[0], std::exp(-3), 1e-7);
}

TEST(Petab, WarnsOfWhatHasNoEffect) {
    EXPECT_TRUE(petab_of({}).warnings().empty());
    const FitProblem problem = petab_of({
        {"parameters", "parameterId|lowerBound|upperBound|nominalValue|estimate\nkk|1|3|2|true"},
        {"observables",
         "observableId|observableFormula|noiseFormula|noiseDistributon\ny|x|1|laplace"},
    });
    ASSERT_EQ(problem.warnings().size(), 2U);
    EXPECT_SAYS(problem.warnings()[0], "did you mean 'noiseDistribution'?");
    EXPECT_SAYS(problem.warnings()[1], "'kk' is estimated, but nothing");
}

TEST(Petab, NamesTheFileTheRowAndTheCell) {
    const auto fault = [](const std::string& file, const std::string& text) {
        return complaint([&] { petab_of({{file, text}}); });
    };
    const std::string observables = "observableId|observableFormula|noiseFormula\ny|";
    const std::string measurements = "observableId|time|measurement|noiseParameters\n";
    EXPECT_SAYS(fault("observables", observables + "2*X|1"),
                "observables, row 2: '2*X' in column 'observableFormula': 'X' is neither");
    EXPECT_SAYS(fault("observables", observables + "2 x|1"), "an operator is missing before 'x'");
    EXPECT_SAYS(fault("observables", observables + "y|1"), "defined in terms of itself");
    EXPECT_SAYS(fault("observables", observables + std::string(9999, '(') + "|1"), "nested over");
    EXPECT_SAYS(fault("measurements", measurements + "y|1|1,5"), "row 2: '1,5' in column");
    EXPECT_SAYS(fault("measurements", measurements + "y|1|1|3"), "has 0 placeholders");
    EXPECT_SAYS(fault("measurements", measurements + "y|-1|1"), "before the experiment's start");
    EXPECT_SAYS(fault("measurements", "observableId,time,measurement\ny,1,1"), "separated by tabs");
    EXPECT_SAYS(fault("conditions", "conditionId|targetId|targetValue\nc|U|1"),
                "did you mean 'u'?");
    EXPECT_SAYS(fault("conditions", "conditionId|targetId|targetValue\nc|k|1"),
                "the condition table sets it too");
    EXPECT_SAYS(fault("p.yaml", "format_version: [1"), "p.yaml: line");
    EXPECT_SAYS(fault("p.yaml", "format_version: 3"), "version 3 is not supported");
}

} // namespace
} // namespace odewire::testing
