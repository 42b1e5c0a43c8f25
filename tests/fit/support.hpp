#pragma once

#include <map>
#include <string>

#include <gtest/gtest.h>

#include "odewire/fit.hpp"
#include "odewire/model.hpp"

namespace odewire::testing {

using Files = std::map<std::string, std::string>;

inline FitProblem::Reader reader_of(const Files& files) {
    return [files](const std::string& path) { return files.at(path); };
}

/// The message of the error that `action` throws.
template <class Kind = ModelError, class Action> std::string complaint(Action action) {
    try {
        action();
    } catch (const Kind& error) {
        return error.what();
    }
    return "(nothing was thrown)";
}

#define EXPECT_SAYS(text, part) EXPECT_PRED_FORMAT2(::testing::IsSubstring, part, text)

} // namespace odewire::testing
