#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "fit/support.hpp"

namespace odewire::testing {
namespace {

FitOptions estimating(const std::vector<std::string>& names) {
    FitOptions options{.starts = 1};
    for (const std::string& name : names) {
        options.estimate.push_back(Unknown::parse(name));
    }
    return options;
}

FitProblem problem_for(const std::string& model, const std::string& csv,
                       const FitOptions& options) {
    return {Model::parse(model), {"data.csv"}, options, reader_of({{"data.csv", csv}})};
}

// The straight line y = a + b*t. Its least squares are a = 0.9, b = 2.1 and the sum below.
const std::string line = "y' = b; y(0) = a; a = 1; b = 1";
const std::string line_data = "t,y\n0,1\n1,2.5\n2,5.7\n3,7.1\n4,9.2\n";
constexpr double line_a = 0.9;
constexpr double line_b = 2.1;
constexpr double line_rss = 0.01 + 0.25 + 0.36 + 0.01 + 0.01;
constexpr double student_3 = 3.182446305284;

TEST(Fit, MeetsTheCertifiedValuesOfBoxBod) {
    // NIST's Statistical Reference Datasets, from the more distant of its starts.
    const Fit fit =
        problem_for("y' = b2*(b1 - y); b1 = 1; b2 = 1; y(0) = 0",
                    "t,y\n1,109\n2,149\n3,149\n5,191\n7,213\n10,224\n", estimating({"b1", "b2"}))
            .fit();
    EXPECT_TRUE(fit.converged);
    EXPECT_NEAR(fit["b1"].value, 213.80940889, 1e-3);
    EXPECT_NEAR(fit["b2"].value, 0.54723748542, 1e-5);
    EXPECT_NEAR(fit["b1"].standard_error, 12.354515176, 1e-3);
    EXPECT_NEAR(fit["b2"].standard_error, 0.10455993237, 1e-5);
    EXPECT_NEAR(fit.rss, 1168.0088766, 1e-4);
    EXPECT_LT(fit.evaluations, 120U);
}

TEST(Fit, GivesTheIntervalsOfALinearRegression) {
    FitOptions options = estimating({"a", "b"});
    options.profile = true;
    const Fit fit = problem_for(line, line_data, options).fit();
    const double error = std::sqrt(line_rss / 3 / 10);
    EXPECT_NEAR(fit["a"].value, line_a, 1e-6);
    EXPECT_NEAR(fit["b"].value, line_b, 1e-6);
    EXPECT_NEAR(fit["b"].standard_error, error, 1e-7);
    EXPECT_NEAR(fit["b"].high, line_b + student_3 * error, 1e-6);
    EXPECT_NEAR(fit.correlations[1], -2 / std::sqrt(6), 1e-7);
    EXPECT_NEAR(fit.nllh, 2.5 * (1 + std::log(2 * std::numbers::pi * line_rss / 5)), 1e-7);
    EXPECT_NEAR(fit.profiles[1].low, line_b - student_3 * error, 1e-3);
    EXPECT_NEAR(fit.profiles[1].high, line_b + student_3 * error, 1e-3);
    // This one passes through zero.
    EXPECT_NEAR(fit.profiles[0].low, line_a - student_3 * error * std::sqrt(6), 1e-3);
}

TEST(Fit, DoesNotRescaleStatedDeviations) {
    const Fit fit =
        problem_for("y' = 0; y(0) = 1", "t,y,y SD (m)\n1,10,1\n2,,\n2,20,2\n", estimating({"y(0)"}))
            .fit();
    EXPECT_NEAR(fit["y(0)"].value, 12, 1e-5);
    EXPECT_NEAR(fit["y(0)"].standard_error, std::sqrt(0.8), 1e-8);
    EXPECT_NEAR(fit.rss, 20, 1e-7);
}

TEST(Fit, HasTheLikeliestValueOfEachErrorModel) {
    const auto fitted = [](ErrorModel model) {
        FitOptions options = estimating({"y(0)"});
        options.errors["y"] = model;
        return problem_for("y' = 0; y(0) = 1", "t,y\n1,1\n2,4\n3,16\n", options).fit().point[0];
    };
    EXPECT_NEAR(fitted(ErrorModel::additive), 7, 1e-4);
    EXPECT_NEAR(fitted(ErrorModel::lognormal), 4, 1e-4);
    EXPECT_NEAR(fitted(ErrorModel::proportional), 7, 1e-3); // Its size cancels the weights.
}

TEST(Fit, NamesWhatTheDataDoNotFix) {
    FitOptions options = estimating({"a", "p", "q", "idle"});
    options.profile = true;
    const Fit fit = problem_for("y' = p/q + 0*idle; y(0) = a; a = 1; p = 1; q = 1; idle = 3",
                                line_data, options)
                        .fit();
    EXPECT_NEAR(fit["a"].standard_error, std::sqrt(line_rss / 3 * 0.6), 1e-6);
    for (const char* name : {"p", "q", "idle"}) {
        EXPECT_FALSE(fit[name].identifiable);
        EXPECT_TRUE(std::isnan(fit[name].standard_error));
    }
    EXPECT_TRUE(fit.profiles[1].open_above && fit.profiles[3].open_below);
    EXPECT_SAYS(fit.report(), "the data fix only p/q = 2.1.");
    EXPECT_SAYS(fit.report(), "idle is unidentifiable: it has no effect");
}

TEST(Fit, DoesNotTakeAProductOfEqualEstimatesForTheirSum) {
    const Fit fit = Model::parse("x' = -a*b*x; a = 1; b = 1; x(0) = 1")
                        .fit({.table = {{"t", "x"}, {{1, 2, 3}, {0.5, 0.25, 0.125}}}},
                             {.estimate = {{"a"}, {"b"}}, .starts = 1});
    EXPECT_SAYS(fit.notes.at(0), "or a*b = 0.693");
}

TEST(Fit, StopsExactlyAtABound) {
    const Fit fit = problem_for(line, line_data, estimating({"a", "b=0.5:1.7"})).fit();
    EXPECT_EQ(fit["b"].value, 1.7);
    EXPECT_NEAR(fit["a"].value, 5.1 - 2 * 1.7, 1e-5);
    EXPECT_SAYS(fit.report(), "At a bound");
}

TEST(Fit, EscapesAWrongFrequencyFromOneStart) {
    std::string csv = "t,x\n";
    for (int i = 1; i <= 60; ++i) {
        csv += fmt::format("{},{}\n", 0.3 * i, std::cos(0.9 * i) + 0.05 * std::sin(17.0 * i * i));
    }
    const Fit fit =
        problem_for("x'' = -k*x; k = 1; x(0) = 1; x'(0) = 0", csv, estimating({"k"})).fit();
    EXPECT_NEAR(fit["k"].value, 9, 0.02);
}

TEST(Fit, LeavesAStartThatIsManyDecadesTooSmall) {
    for (const double size : {1e12, -1e12, 1e30}) {
        std::string csv = "t,x\n";
        for (int t = 1; t <= 4; ++t) {
            csv += fmt::format("{},{}\n", t, size * std::exp(-0.3 * t));
        }
        const auto expect = [&](const std::string& start, const std::string& unknown, double a) {
            const Fit fit =
                problem_for("x' = -k*x; k = 1; " + start, csv, estimating({"k", unknown})).fit();
            EXPECT_TRUE(fit.converged) << start;
            EXPECT_NEAR(fit["k"].value, 0.3, 1e-5) << start;
            EXPECT_NEAR(fit["a"].value / a, 1, 1e-5) << start;
        };
        expect("x(0) = a; a = 2", "a", size);
        expect("x(0) = a; a = 2", "a=-1e40:1e40", size);
        expect("x(0) = a^3; a = 2", "a", std::cbrt(size));
    }
}

TEST(Fit, DoesNotCallAPlateauConverged) {
    // The slope in K promises to reach these data, but r is too small for any K to.
    const Fit fit = problem_for("x' = r*x*(1 - x/K); x(0) = 1; r = 1; K = 2",
                                "t,x\n5,1e40\n6,1.1e40\n7,0.9e40\n8,1e40\n9,1e40\n",
                                estimating({"r=0.9:1.1", "K"}))
                        .fit();
    EXPECT_FALSE(fit.converged);
}

TEST(Fit, SurvivesRunsThatBlowUp) {
    FitOptions options = estimating({"k"});
    options.starts = 4;
    // x = 1/(1 - k*t), with k = 0.99.
    const Fit fit = problem_for("x' = k*x^2; k = 0.3; x(0) = 1",
                                fmt::format("t,x\n0.5,{}\n1,100\n", 1 / 0.505), options)
                        .fit();
    EXPECT_NEAR(fit["k"].value, 0.99, 1e-6);
    EXPECT_GT(fit.failures, 0U);
}

TEST(Fit, EstimatesTheTimeOfAnEvent) {
    const Fit found =
        problem_for("x' = -x; x(0) = 0; at lag: x = x + 3; lag = 0.5",
                    fmt::format("t,x\n1,{}\n2,{}\n", 3 * std::exp(-0.2), 3 * std::exp(-1.2)),
                    estimating({"lag=0:0.95"}))
            .fit();
    EXPECT_NEAR(found["lag"].value, 0.8, 1e-6);
}

TEST(Fit, SplitsExperimentsBySettingsAndLabels) {
    FitOptions options = estimating({"b"});
    options.by = {"who"};
    options.each = {{"a"}};
    const Fit fit =
        problem_for("y' = b*u; y(0) = a; a = 1; b = 1",
                    "who,Time (h),u,y\nAnn,1,1,5\nBo,1,2,2\nAnn,0,1,2\nBo,2,2,8\n", options)
            .fit();
    EXPECT_NEAR(fit["b"].value, 3, 1e-6);
    EXPECT_NEAR(fit["a[who=Ann]"].value, 2, 1e-6);
    EXPECT_NEAR(fit["a[who=Bo]"].value, -4, 1e-6);
}

TEST(Fit, IsTheSameOnAnyThreadsAndInParts) {
    FitOptions options = estimating({"a", "b"});
    options.starts = 5;
    options.threads = 1;
    const FitProblem problem = problem_for(line, line_data, options);
    options.threads = 3;
    std::vector<FitAttempt> attempts;
    for (std::size_t start = 0; start < problem.starts(); ++start) {
        attempts.push_back(problem.search(start));
    }
    const std::string json = problem.fit().json();
    EXPECT_EQ(problem_for(line, line_data, options).fit().json(), json);
    EXPECT_EQ(problem.conclude(attempts).json(), json);
}

TEST(Fit, KeepsTheBestPointWhenInterrupted) {
    const FitProblem problem = problem_for(line, line_data, estimating({"a", "b"}));
    int calls = 0;
    try {
        problem.fit([&](double) { return ++calls < 5; });
        FAIL() << "it went on";
    } catch (const FitInterrupted& interruption) {
        EXPECT_LT(problem.evaluate(interruption.best().point).nllh,
                  problem.evaluate(problem.start()).nllh);
        EXPECT_SAYS(interruption.best().report(), "did not converge");
    }
}

TEST(Fit, SavesAModelAndDrawsItsBand) {
    const Fit fit = problem_for(line, line_data, estimating({"a", "b"})).fit();
    EXPECT_NEAR(Model::parse(fit.model_text()).simulate({.at = {10}})["y"][0], 21.9, 1e-5);
    const Figure figure = fit.figure();
    ASSERT_EQ(figure.panels.size(), 2U);
    EXPECT_NEAR(figure.panels[0].bands[0].high[0], fit["a"].high, 1e-6);
    EXPECT_NEAR(figure.panels[1].curves[0].y[2], 0.6, 1e-5);
}

TEST(Fit, ReadsDataAsPeopleSaveIt) {
    for (const char* csv : {
             "Trial 7\nt (s);y (m)\n0;1\n1;2,5\n2;5,7\n3;7,1\n4;9,2\n",
             "y,t,remark\n9.2,4,late\n1,0,\n2.5,1,\nNA,1.5,\n5.7,2,\n7.1,3,\n",
             "Animal,Time (h),y\n1,0,1\n1,1,2.5\n1,2,5.7\n2,3,7.1\n2,4,9.2\n",
             "rep,Day,y\n1,0,1\n1,1,2.5\n1,2,5.7\n2,3,7.1\n2,4,9.2\n",
             ",time,y\n0,0,1\n1,1,2.5\n2,2,5.7\n3,3,7.1\n4,4,9.2\n",
             ("date,y\n2024-02-27,1\n2024-02-28,2.5\n2024-02-29,5.7\n2024-03-01,7.1\n"
              "2024-03-02,9.2\n"),
         }) {
        const FitProblem problem = problem_for(line, csv, estimating({"a", "b"}));
        EXPECT_NEAR(problem.evaluate(std::array{line_a, line_b}).chi2, line_rss, 1e-9) << csv;
    }
}

TEST(Fit, JoinsADateAndItsTimeOfDay) {
    const FitProblem problem = problem_for(
        line, "rep,Date,Time,y\n1,2024-01-01,06:00,1\n1,2024-01-02,18:00,2.5\n", estimating({"a"}));
    EXPECT_NEAR(problem.evaluate(problem.start()).chi2, 0, 1e-12);
}

TEST(Fit, WarnsOfDataThatMayMeanSomethingElse) {
    const auto warnings = [](const std::string& csv, const std::vector<std::string>& by = {}) {
        FitOptions options = estimating({"a"});
        options.by = by;
        const FitProblem problem = problem_for(line, csv, options);
        return problem.warnings().empty() ? "" : problem.warnings()[0];
    };
    EXPECT_SAYS(warnings("t,y (log10)\n0,1\n"), "not as its logarithm");
    EXPECT_SAYS(warnings("t,y [ln mg]\n0,1\n"), "not as its logarithm");
    EXPECT_SAYS(warnings("ID,t,y\n1,2024-01-01,1\n2,2024-02-01,1\n", {"ID"}),
                "ID=2 is first measured 31 days after ID=1");
    EXPECT_EQ(warnings("ID,t,y\n1,2024-01-01,1\n2,2024-01-01,1\n", {"ID"}), "");
    EXPECT_EQ(warnings("t,y (%),y_sd (%)\n0,40,5\n"), "");
    EXPECT_EQ(warnings("t,y,y_sd\n0,40%,5%\n"), "");
}

TEST(Fit, SaysWhatToEstimateInstead) {
    const auto fault = [](const std::string& model, const std::string& name) {
        return complaint([&] { problem_for(model, "t,y\n1,1\n", estimating({name})); });
    };
    EXPECT_SAYS(fault("y' = k[1] + k[2]; y(0) = 0; k = [1, 2]", "k"), "such as k[1]");
    EXPECT_SAYS(fault("y' = 1; y(-5) = 0", "y(-5)"), "the initial value is called y(0)");
    EXPECT_SAYS(fault("y' = k; y(9) = 0; k = 1; time 9 to 0", "k"), "a backward span");
}

TEST(Fit, NamesWhatIsWrongBeforeItFits) {
    const auto fault = [](const std::string& csv, const std::vector<std::string>& names = {"a"}) {
        return complaint([&] { problem_for(line, csv, estimating(names)).fit(); });
    };
    EXPECT_SAYS(fault("t,y\n0,1\n1,<0.1\n"), "data.csv, row 3: '<0.1' in column 'y'");
    EXPECT_SAYS(fault("t,y,y_sd\n0,1,0\n"), "data.csv, row 2: column 'y_sd' has '0'");
    EXPECT_SAYS(fault("t,y\n0,1\n,2\n"), "row 3: the time is missing");
    EXPECT_SAYS(fault("t,y\n-1,1\n"), "row 2: the time -1 is before the model's start");
    EXPECT_SAYS(fault("t,b,y\n0,1,1\n1,,2\n"), "row 3: column 'b' is empty");
    EXPECT_SAYS(fault("day,hour,y\n0,1,1\n"), "either 'day' or 'hour' could be the time");
    EXPECT_SAYS(fault("t,y,y_sd (%)\n0,1,5\n"), "looks relative");
    EXPECT_SAYS(fault("t,y,y_sd (CV)\n0,1,5\n"), "looks relative");
    EXPECT_SAYS(fault("t,y,y_sd\n0,1,5%\n"), "looks relative");
    EXPECT_SAYS(fault("t,Y\n0,1\n"), "did you mean 'y'?");
    EXPECT_SAYS(fault("t,y\n0,1\n", {"a", "b"}), "more parameters than data");
    EXPECT_SAYS(fault(line_data, {"a=2:3"}), "'a' starts at 1, outside its bounds 2:3");
    EXPECT_SAYS(fault(line_data, {"y"}), "its initial value is y(0)");
    EXPECT_SAYS(fault(line_data, {"a=3"}), "bounds are written a=0.1:10");
    EXPECT_SAYS(complaint<SolveError>([] {
                    problem_for("y' = k*y^2; k = 1; y(0) = 1", line_data, estimating({"k"})).fit();
                }),
                "the fit cannot start from these values");
}

} // namespace
} // namespace odewire::testing
