#pragma once

#include <cmath>
#include <numbers>

#include <gtest/gtest.h>

#include "odewire/model.hpp"

namespace odewire::solve {

using std::numbers::pi;

/// Runs each test under `auto`, the explicit methods and both stiff ones.
class UnderEachMethod : public testing::TestWithParam<Method> {
protected:
    static Result run(std::string_view model, Options options) {
        options.method = GetParam();
        return Model::parse(model).simulate(options);
    }

    static double last(std::string_view model, std::string_view column, double to) {
        return run(model, {.at = {to}})[column].back();
    }

    /// The run must fail near a time, with its last row there and some words in its message.
    static void expect_failure(std::string_view model, double to, double time,
                               std::initializer_list<const char*> words) {
        try {
            run(model, {.to = to});
            ADD_FAILURE() << model << " ran to its end";
        } catch (const SolveError& error) {
            EXPECT_NEAR(error.time(), time, 1e-3 * time) << error.what();
            EXPECT_NEAR(error.partial()->time().back(), error.time(), 1e-14 * time);
            for (const char* word : words) {
                EXPECT_NE(std::string(error.what()).find(word), std::string::npos) << error.what();
            }
        }
    }
};

inline auto adaptive_methods() {
    return testing::Values(Method::automatic, Method::tsit5, Method::vern7, Method::vern9,
                           Method::rodas5p, Method::bdf, Method::adams);
}

inline std::string method_name(const testing::TestParamInfo<Method>& info) {
    return std::string(to_string(info.param));
}

} // namespace odewire::solve
