#include <cmath>
#include <random>

#include <fmt/format.h>

#include "analysis/models.hpp"

namespace odewire {
namespace {

std::string first_formula(std::string_view text) {
    return Model::parse(text).exact().solution.at(0);
}

TEST(Exact, PrintsTheTextbookSolutions) {
    const ClosedForm form = example("stiff-linear").exact();
    EXPECT_EQ(form.solution.at(0), "2*exp(-t) - exp(-1000*t)");
    EXPECT_EQ(form.solution.at(1), "-exp(-t) + exp(-1000*t)");
    EXPECT_EQ(form.eigenpairs.at(0).eigenvalue, -1.0);
    EXPECT_NEAR(std::abs(form.eigenpairs[0].vector.at(1) + 0.5), 0, 1e-12);
    EXPECT_NEAR(std::abs(form.eigenpairs[0].coefficient - 2.0), 0, 1e-12);
    EXPECT_TRUE(mentions(example("spring-mass").exact().report(),
                         "x = 1.154700538*exp(-0.5*t)*sin(0.8660254038*t)"));
    EXPECT_EQ(example("forced-oscillator").exact().solution.at(0),
              "-0.2*cos(2*x) - 0.1*sin(2*x) + exp(-x)*(0.2*cos(x) + 0.9*sin(x))");
    EXPECT_NEAR(example("xenon").exact()(86400).at(1) / 3195334058258722.0, 1, 1e-13);
    EXPECT_EQ(example("heat-rod").exact().terms.at(17).size(), 1U);
}

TEST(Exact, HandlesRepeatedRootsSingularMatricesAndResonance) {
    EXPECT_EQ(first_formula("x'' = -2*x' - x; x(0) = 1; x'(0) = 0"), "exp(-t) + t*exp(-t)");
    EXPECT_EQ(first_formula("x''' = -3*x'' - 3*x' - x; x(0) = 0; x'(0) = 0; x''(0) = 2"),
              "t^2*exp(-t)");
    EXPECT_EQ(first_formula("x'' = -9.81; x(0) = 10; x'(0) = 2"), "10 + 2*t - 4.905*t^2");
    EXPECT_EQ(first_formula("x' = y - x; y' = x - y; x(0) = 1; y(0) = 0"), "0.5 + 0.5*exp(-2*t)");
    EXPECT_EQ(first_formula("x'' + 4*x = cos(2*t); x(0) = 0; x'(0) = 0"), "0.25*t*sin(2*t)");
    EXPECT_EQ(first_formula("x' = -x + t*exp(-t); x(0) = 0"), "0.5*t^2*exp(-t)");
    EXPECT_EQ(first_formula("x'''' + 2*x'' + x = 0; x(0) = 0; x'(0) = 0; x''(0) = 2; x'''(0) = 0"),
              "t*sin(t)");
    EXPECT_EQ(first_formula("x' = sin(t)^2; x(0) = 0"), "0.5*t - 0.25*sin(2*t)");
    EXPECT_EQ(first_formula("x' = if k > 0 then -k*x else x^2; k = 2; x(0) = 1"), "exp(-2*t)");
    EXPECT_EQ(first_formula("x' = -x; x(0) = 0"), "0");
    EXPECT_EQ(first_formula("y' = z - x; x' = y; z' = y + 1; x(0) = 0; y(0) = 0; z(0) = 0"),
              "0.5*t^2");
    const ClosedForm critical = Model::parse("x'' = -2*x' - x; x(0) = 1; x'(0) = 0").exact();
    EXPECT_FALSE(critical.eigenpairs.at(0).generalized);
    EXPECT_TRUE(critical.eigenpairs.at(1).generalized);
}

TEST(Exact, GivesAPreciseChainForATripleRoot) {
    const ClosedForm form =
        Model::parse("x''' = -3*x'' - 3*x' - x; x(0) = 1; x'(0) = 2; x''(0) = 3").exact();
    for (std::size_t i = 0; i < 3; ++i) {
        EXPECT_LT(std::abs(form.eigenpairs.at(0).vector.at(i) - (i == 1 ? -1.0 : 1.0)), 1e-12);
        std::complex<double> initial;
        for (const ClosedForm::Eigenpair& pair : form.eigenpairs) {
            initial += pair.coefficient * pair.vector[i];
        }
        EXPECT_LT(std::abs(initial - (i + 1.0)), 1e-12);
    }
}

TEST(Exact, CountsTimeFromTheStart) {
    EXPECT_EQ(first_formula("x' = -x; x(3) = 2"), "2*exp(-(t - 3))");
    EXPECT_EQ(first_formula("x' = t; x(-1) = 0"), "-(t + 1) + 0.5*(t + 1)^2");
    EXPECT_NEAR(Model::parse("x' = cos(t); x(1.7e9) = 0").exact()(1.7e9 + 2).at(0),
                std::sin(1.7e9 + 2) - std::sin(1.7e9), 1e-12);
}

TEST(Exact, WritesFormulasThatTheLanguageReads) {
    const ClosedForm form =
        Model::parse(
            "x' = -3e-5*x + y + 2^(-t) + t*cos(3*t + 1); y' = -x + 1/exp(t); x(1) = 1e16; y(1) = 3")
            .exact();
    const Model reread = Model::parse("z' = 0; z(0) = 0; f = " + form.solution.at(0));
    EXPECT_NEAR(reread.simulate({.at = {2.5}, .columns = {"f"}})["f"].at(0) / form(2.5).at(0), 1,
                1e-14);
}

TEST(Exact, KeepsEveryMemberOfADecayChain) {
    // In secular equilibrium every member has the parent's activity.
    const ClosedForm chain =
        Model::parse("u' = -5e-18*u; a' = 5e-18*u - 3e-7*a; b' = 3e-7*a - 4e3*b;"
                     "u(0) = 1e24; a(0) = 0; b(0) = 0")
            .exact();
    EXPECT_NEAR(4e3 * chain(1e9).at(2) / (5e6 * std::exp(-5e-9)), 1, 1e-10);
}

TEST(Exact, SolvesANetworkWhoseRatesSpanTenDecades) {
    const Model network = Model::parse(
        "a' = -47000.37017*a + 230000*c; b' = -170000*b; d' = 1e-4*c - 180*d;"
        "c' = 1.7e-4*a + 170000*b - 230000.000139*c + 180*d + 4.9e-4*e;"
        "e' = 0.37*a + 3.9e-5*c - 4.9e-4*e; a(0) = 1; b(0) = 1; c(0) = 0; d(0) = 1; e(0) = 1");
    const std::vector<double> formulas = network.exact()(1000);
    const Result run = network.simulate({.at = {1000}, .rtol = 1e-10, .atol = 1e-30});
    for (const std::size_t i : {0, 2, 3, 4}) {
        EXPECT_NEAR(formulas.at(i) / run.row(0)[i + 1], 1, 1e-7);
    }
}

TEST(Exact, RefusesWithTheOffendingTerm) {
    const auto reason = [](const char* text) { return refusal([&] { first_formula(text); }); };
    EXPECT_TRUE(mentions(reason("x' = x - b*x*y; y' = -y; b = 2"), "b*x*y in x' is not linear"));
    EXPECT_TRUE(mentions(reason("x' = -t*x"), "changes with time"));
    EXPECT_TRUE(mentions(reason("x' = -x + floor(t)"), "floor(t)"));
    EXPECT_TRUE(mentions(reason("x' = -x + sin(t^2)"), "sin(t^2)"));
    EXPECT_TRUE(mentions(reason("x' = -x + 1/(1 + t)"), "polynomials"));
    EXPECT_TRUE(mentions(reason("x' = if t < 1 then 1 else 0"), "t < 1"));
    EXPECT_TRUE(mentions(reason("x' = -abs(x)"), "abs(x)"));
    EXPECT_TRUE(mentions(reason("x' = -x; at 1: x = 2"), "at 1"));
    EXPECT_TRUE(mentions(reason("x' = -x"), "x(0)"));
    EXPECT_TRUE(mentions(
        reason("c' = b - 1.000002*c; b' = a - 1.000001*b; a' = -a; a(0) = 1; b(0) = 0; c(0) = 0"),
        "cancel"));
}

TEST(Exact, LinearizesAboutTheSteadyState) {
    const ClosedForm logistic = Model::parse("x' = x*(1 - x/10); x(0) = 9").exact_linearized();
    EXPECT_EQ(logistic.solution.at(0), "10 - exp(-t)");
    EXPECT_EQ(logistic.linearized_about.at(0), 10);
    EXPECT_EQ(
        Model::parse("x'' = -4*sin(x); x(0) = 0.1; x'(0) = 0").exact_linearized().solution.at(0),
        "0.1*cos(2*t)");
}

using Grid = std::vector<std::vector<long double>>;

Grid multiply(const Grid& a, const Grid& b) {
    Grid c(a.size(), std::vector<long double>(a.size()));
    for (std::size_t i = 0; i < a.size(); ++i) {
        for (std::size_t j = 0; j < a.size(); ++j) {
            for (std::size_t k = 0; k < a.size(); ++k) {
                c[i][j] += a[i][k] * b[k][j];
            }
        }
    }
    return c;
}

/// By scaling, Taylor's series and squaring, which shares nothing with the eigenvalues' route.
Grid matrix_exponential(const Grid& a, double time) {
    constexpr int squarings = 8;
    Grid sum(a.size(), std::vector<long double>(a.size()));
    for (int k = 24; k >= 1; --k) {
        sum = multiply(a, sum);
        for (std::size_t i = 0; i < a.size(); ++i) {
            for (long double& entry : sum[i]) {
                entry *= std::ldexp(time, -squarings) / static_cast<long double>(k);
            }
            sum[i][i] += 1;
        }
    }
    for (int k = 0; k < squarings; ++k) {
        sum = multiply(sum, sum);
    }
    return sum;
}

/// A Jordan form with few distinct eigenvalues, some complex, hidden by shears in whole numbers.
Grid defective_matrix(std::size_t n, std::mt19937& random) {
    Grid a(n, std::vector<long double>(n));
    const std::size_t pairs = random() % (n / 2 + 1);
    for (std::size_t i = 0; i < n; ++i) {
        const bool paired = i < 2 * pairs;
        a[i][i] = paired ? -1.0L : -1.0L * (random() % 2);
        if (paired) {
            a[i][i ^ 1U] = i % 2 == 0 ? 2 : -2;
        }
        if (const std::size_t next = i + (paired ? 2 : 1); next < n) {
            a[i][next] = random() % 4 != 0 ? 1 : 0;
        }
    }
    for (std::size_t shear = random() % (2 * n); shear > 0; --shear) {
        const std::size_t i = random() % n;
        const std::size_t j = (i + 1 + random() % (n - 1)) % n;
        for (std::size_t k = 0; k < n; ++k) {
            a[i][k] += a[j][k];
        }
        for (std::size_t k = 0; k < n; ++k) {
            a[k][j] -= a[k][i];
        }
    }
    return a;
}

void check_against_exponential(unsigned seed, bool defective, int decades) {
    std::mt19937 random(seed);
    const auto uniform = [&] { return static_cast<double>(random()) / 0x1p31 - 1; };
    const std::size_t n = 2 + random() % 5;
    Grid a = defective_matrix(n, random);
    const double pace = std::pow(10.0, std::round(decades * uniform() / 2));
    std::vector<double> unit;
    std::vector<double> start;
    for (std::size_t i = 0; i < n; ++i) {
        for (std::size_t j = 0; j < n && !defective; ++j) {
            a[i][j] = random() % 3 == 0 ? 0 : 2 * uniform();
        }
        a[i].push_back(seed % 2 == 0 ? 0 : uniform()); // A constant source, as one more variable.
        unit.push_back(std::pow(10.0, decades * uniform()));
        start.push_back(uniform());
    }
    a.emplace_back(n + 1);
    unit.push_back(1);
    start.push_back(1);

    std::string text;
    for (std::size_t i = 0; i < n; ++i) {
        text += fmt::format("y{0}(0) = {1}; y{0}' = 0", i, start[i] * unit[i]);
        for (std::size_t j = 0; j <= n; ++j) {
            text += fmt::format(" + ({})", static_cast<double>(a[i][j]) * pace * unit[i] / unit[j]);
            text += j < n ? fmt::format("*y{}", j) : "\n";
        }
    }
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, text));
    ClosedForm form;
    ASSERT_NO_THROW(form = Model::parse(text).exact());
    for (const double time : {0.3, 2.0}) {
        const Grid e = matrix_exponential(a, time);
        const std::vector<double> got = form(time / pace);
        for (std::size_t i = 0; i < n; ++i) {
            long double wanted = 0;
            long double size = 1;
            for (std::size_t j = 0; j <= n; ++j) {
                wanted += e[i][j] * start[j];
                size += std::abs(e[i][j]);
            }
            ASSERT_NEAR(got[i] / unit[i], static_cast<double>(wanted),
                        static_cast<double>(1e-8 * size));
        }
    }
}

TEST(Exact, MatchesTheMatrixExponentialOnRandomSystems) {
    const char* more = std::getenv("ODEWIRE_SEEDS");
    for (unsigned seed = 0; seed < (more ? std::stoul(more) : 100); ++seed) {
        for (const bool defective : {false, true}) {
            check_against_exponential(seed, defective, 0);
            check_against_exponential(seed, defective, 12);
        }
    }
}

} // namespace
} // namespace odewire
