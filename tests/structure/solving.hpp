#pragma once

#include <cmath>
#include <functional>
#include <numbers>

#include <gtest/gtest.h>

#include "odewire/model.hpp"
#include "odewire/sweep.hpp"

namespace odewire::structure {

using std::numbers::pi;

/// A column must follow a formula over the model's span, to a share of the formula's largest size.
inline void expect_course(const std::string& model, const std::string& column,
                          const std::function<double(double)>& formula, Options options = {}) {
    options.columns = {column};
    options.points = 38; // No row falls on a round time, where the tests have their jumps.
    const Result result = Model::parse(model).simulate(options);
    double size = 0;
    double error = 0;
    for (std::size_t k = 0; k < result.time().size(); ++k) {
        size = std::max(size, std::abs(formula(result.time()[k])));
        error = std::max(error, std::abs(result[column][k] - formula(result.time()[k])));
    }
    EXPECT_LE(error, 2e-6 * size) << column << " in\n" << model;
}

template <class Kind>
void expect_refusal(const std::string& model, std::initializer_list<const char*> words,
                    const Options& options = {}) {
    try {
        Model::parse(model).simulate(options);
        ADD_FAILURE() << model << " ran";
    } catch (const Kind& error) {
        for (const char* word : words) {
            EXPECT_NE(std::string(error.what()).find(word), std::string::npos) << error.what();
        }
    }
}

} // namespace odewire::structure
