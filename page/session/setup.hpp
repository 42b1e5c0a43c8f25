#pragma once

#include "session/request.hpp"
#include "session/subject.hpp"

namespace odewire::page {

/// A request, checked against the model's names and put as the options of a run.
struct Setup {
    /// Throws UnknownNames, or ModelError if the settings make no model.
    Setup(std::shared_ptr<const Subject::Version> of, Options base, const Request& request);

    const Model& model() const { return version->model; }
    /// Null if no number can be given to that name.
    const Start::Entry* entry(std::string_view name) const;

    std::shared_ptr<const Subject::Version> version;
    Options options;
    Start start{};
    /// Every name that may be asked for as a column. A pattern, "u[*]", leads a large array.
    std::vector<std::string> choices{};
    /// What the model leaves open, and the page has filled in.
    std::vector<std::string> notes{};

private:
    void settle(std::map<std::string, double>& wanted);
    void read_start();
    std::vector<std::string> first_columns() const;
};

/// Names that the model lacks, perhaps only since an edit. They never reach the library.
struct UnknownNames {
    std::vector<std::string> names;
};

} // namespace odewire::page
