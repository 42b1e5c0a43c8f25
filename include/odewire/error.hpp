/// \file
/// What the library throws.
#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace odewire {

class Result;

/// An option that a message advises. Each front end spells it in its own way.
struct Remedy {
    std::string option;  ///< Its plain name: "step", "set".
    std::string value{}; ///< An example, if any.
    std::string name{};  ///< What gets the value, for "set" and "vary".
};

/// A message in parts: text, and the remedies within it.
using Advice = std::vector<std::variant<std::string, Remedy>>;

/// Base of all that the library throws. `what()` is a whole message, fit to show to the user.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
    /// `what()` spells the remedies as C++.
    explicit Error(Advice advice);

    /// The message with its remedies spelt another way, and `separator` between adjacent ones.
    std::string spelt(const std::function<std::string(const Remedy&)>& spell,
                      std::string_view separator) const;

private:
    std::shared_ptr<const Advice> advice_;
};

/// A bad model, table or option. Nothing was integrated.
class ModelError : public Error {
public:
    using Error::Error;
};

/// The system failed us: a full disk, a missing library.
class SystemError : public Error {
public:
    using Error::Error;
};

/// The integration cannot go on.
class SolveError : public Error {
public:
    /// `time` and `partial` tell how far the run came.
    SolveError(const std::string& message, double time, std::shared_ptr<const Result> partial = {})
        : Error(message), time_(time), partial_(std::move(partial)) {}

    /// The last time at which the solution is known.
    double time() const { return time_; }
    /// The rows so far, with a last one at `time()`. Null if the rows were streamed.
    const std::shared_ptr<const Result>& partial() const { return partial_; }

private:
    double time_;
    std::shared_ptr<const Result> partial_;
};

/// `Options::progress` asked to stop.
class Interrupted : public SolveError {
public:
    using SolveError::SolveError;
};

} // namespace odewire
