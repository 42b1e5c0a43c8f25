// The live page's server, without its socket.
#include "session/session.hpp"

#include <cmath>
#include <thread>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "odewire/running_plot.hpp"

namespace odewire::page {
namespace {

using Names = std::vector<std::string>;

Json reply_to(Session& session, const std::string& request) {
    return Json::parse(session.answer(request).json);
}

Json reply_of(const std::string& model, const std::string& request) {
    Session session(Model::parse(model), {});
    return reply_to(session, request);
}

Names names_in(const Start& start) {
    Names names;
    for (const Start::Entry& entry : start.entries) {
        names.push_back(entry.name);
    }
    return names;
}

constexpr const char* decay = "x' = -k*x; k = 1; x(0) = 1; time 0 to 1";
constexpr const char* array = "N = 3; k = 2; time 0 to 1\n"
                              "for i in 1..N\n u[i]' = -k*u[i]; u[i](0) = i\nend";

TEST(Start, ComputesDefaultsFromTheSettings) {
    const Start start =
        Model::parse("x' = -k*x; k = 2; x(0) = 3*k; time 1 to 2*k").start({.set = {{"k", 5}}});
    ASSERT_EQ(names_in(start), (Names{"k", "x(0)"}));
    EXPECT_EQ(start.entries[0].value, 5);
    EXPECT_EQ(start.entries[1].value, 15);
    EXPECT_EQ(start.from, 1);
    EXPECT_EQ(start.to, 10);
}

TEST(Start, TellsWhatIsMissingFromWhatFollowsIt) {
    const Start start = Model::parse("x' = -k*x; x(0) = k").start();
    ASSERT_EQ(names_in(start), (Names{"k", "x(0)"}));
    EXPECT_TRUE(start.entries[0].missing);
    EXPECT_FALSE(start.entries[1].missing);
    EXPECT_TRUE(std::isnan(start.entries[1].value));
    EXPECT_FALSE(start.to);
}

TEST(Start, HasTheNamesThatAStructuralInputMakes) {
    const Start start = Model::parse(array).start({.set = {{"N", 2}}});
    ASSERT_EQ(names_in(start), (Names{"N", "k", "u[1](0)", "u[2](0)"}));
    EXPECT_TRUE(start.entries[0].structural);
    EXPECT_FALSE(start.entries[1].structural);
}

TEST(Start, LeavesOutWhatEquationsOrFormulasDecide) {
    EXPECT_EQ(names_in(Model::parse("unknown y\nx' = -y; y^3 + y = x; x(0) = 2").start()),
              Names{"x(0)"});
    EXPECT_EQ(names_in(Model::parse("input u = sin(t)\nx' = u; x(0) = 0").start()), Names{"x(0)"});
}

TEST(RunningPlot, KeepsThePeaksOfALongRunInFewPoints) {
    const RunningPlot plot;
    Model::parse("x' = 0; x(0) = 0; y = sin(t)")
        .stream({.to = 1e3, .points = 9000, .columns = {"y"}}, plot.observer());
    const std::vector<double> y = plot.figure().panels.at(0).curves.at(0).y;
    EXPECT_LT(y.size(), 4100);
    EXPECT_NEAR(std::ranges::max(y), 1, 1e-6);
}

TEST(Encoding, GivesTheVectorsOfRfc4648) {
    EXPECT_EQ(base64(""), "");
    EXPECT_EQ(base64("foob"), "Zm9vYg==");
    EXPECT_EQ(base64("fooba"), "Zm9vYmE=");
    EXPECT_EQ(base64("foobar"), "Zm9vYmFy");
    EXPECT_EQ(base64("\xFF\xFE"), "//4=");
}

TEST(Requests, HoldOnlyNumbersAndNames) {
    Session session(Model::parse(decay), {});
    for (const std::string& bad :
         Names{"", "[]", "{}", R"({"ask": "shell"})", R"({"ask": "run", "file": "x.odw"})",
               R"({"ask": "run", "set": {"k": "2*3"}})", R"({"ask": "run", "set": {"k": [1]}})",
               R"({"ask": "run", "set": {"k": true}})", R"({"ask": "run", "set": {"k": 1e999}})",
               R"({"ask": "run", "columns": [1]})", R"({"ask": "run", "lane": -1})",
               R"({"ask": "phase", "starts": [[1]]})", std::string(100'000, '['),
               R"({"ask": "run"})" + std::string(largest_request, ' '),
               Json{{"ask", "phase"}, {"starts", Json(most_trajectories + 1, {1, 2})}}.dump()}) {
        EXPECT_FALSE(session.answer(bad).understood) << bad.substr(0, 50);
    }
}

TEST(Requests, NameNothingButWhatTheModelHas) {
    const Json reply = reply_of(
        decay,
        R"({"ask": "fit", "set": {"k": 2, "q": 1}, "columns": ["x+1"], "estimate": ["k=0:1"]})");
    EXPECT_EQ(reply.at("unknown"), Json(Names{"q", "x+1", "k=0:1"}));
}

TEST(Session, SetsAnElementOnlyWhileItExists) {
    Session session(Model::parse(array), {});
    const Json grown = reply_to(session, R"-({"ask": "csv", "set": {"N": 4, "u[4](0)": 9}})-");
    EXPECT_TRUE(
        grown.at("text").get<std::string>().starts_with("t,u[1],u[2],u[3],u[4]\n0,1,2,3,9"));
    const Json shrunk = reply_to(session, R"-({"ask": "csv", "set": {"N": 2, "u[3](0)": 9}})-");
    EXPECT_EQ(shrunk.at("unknown"), Json(Names{"u[3](0)"}));
}

TEST(Session, DescribesTheModelOnlyWhenItsNamesChange) {
    Session session(Model::parse(array), {});
    const Json shape = reply_to(session, R"({"ask": "run"})").at("shape");
    const auto describes = [&](const char* name) {
        const Json request{{"ask", "run"}, {"shape", shape}, {"set", {{name, 30}}}};
        return reply_to(session, request.dump()).contains("description");
    };
    EXPECT_FALSE(describes("k"));
    EXPECT_TRUE(describes("N"));
    EXPECT_EQ(reply_to(session, R"({"ask": "run", "set": {"N": 30}})").at("columns"),
              Json(Names{"u[*]"}));
}

TEST(Session, SaysWhatItHasFilledIn) {
    const Json reply = reply_of("x' = -k*x", R"({"ask": "run"})");
    EXPECT_EQ(reply.at("notes").at(0), "The model gives no value to k, x(0), so the page takes 1.");
    EXPECT_EQ(reply.at("to"), 10);
}

TEST(Session, DrawsAFailingRunAsFarAsItCame) {
    const Json reply = reply_of("x' = x^2; x(0) = 1; time 0 to 2", R"({"ask": "run"})");
    EXPECT_TRUE(reply.contains("error"));
    EXPECT_TRUE(reply.contains("figure"));
}

TEST(Session, CancelsARunForANewerOneOfItsLane) {
    Session session(Model::parse("x'' = -x; x(0) = 1; x'(0) = 0"), {});
    Json slow;
    std::thread running(
        [&] { slow = reply_to(session, R"({"ask": "run", "to": 3e7, "lane": 7, "serial": 2})"); });
    const auto is_running = [&] {
        return reply_to(session, R"({"ask": "status", "lane": 7})").contains("progress");
    };
    while (!is_running()) {
        std::this_thread::yield();
    }
    reply_to(session, R"({"ask": "run", "lane": 8, "serial": 3})");
    reply_to(session, R"({"ask": "run", "lane": 7, "serial": 1})");
    EXPECT_TRUE(is_running());
    EXPECT_TRUE(reply_to(session, R"({"ask": "run", "lane": 7, "serial": 3})").contains("figure"));
    running.join();
    EXPECT_EQ(slow, (Json{{"cancelled", true}}));
}

TEST(Session, RefusesOptionsThatNoPageCouldShow) {
    const Model model = Model::parse(decay);
    for (const ExploreOptions& options : std::vector<ExploreOptions>{
             {.sliders = {{"q", 0, 1}}},
             {.sliders = {{"k", 2, 1}}},
             {.data = FitData{"no such file.csv"}},
             {.port = 70'000},
             {.run = {.points = 5}},
             {.run = {.columns = {"q"}}},
         }) {
        EXPECT_THROW(Session(model, options), ModelError);
    }
}

TEST(Report, RefusesAFigureWhoseLengthsDisagree) {
    const Figure figure{.panels = {{.curves = {{"x", {1, 2}, {1}}}}}};
    EXPECT_THROW(Report{.figures = {figure}}.html(), ModelError);
}

} // namespace
} // namespace odewire::page
