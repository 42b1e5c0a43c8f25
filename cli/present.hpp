// Showing an answer: as a report or as JSON, and as a plot.
#pragma once

#include "io/output.hpp"
#include "odewire/analysis.hpp"
#include "report_file.hpp"
#include "shared_options.hpp"

namespace odewire::cli {

OptionGroup report_options(); ///< --json, -o
OptionGroup plot_options();   ///< --plot and its labels

/// Where --plot and -o FILE.html send a figure, if anywhere. Make it first, so that a bad path
/// costs no work.
class PlotTarget {
public:
    PlotTarget(const Arguments& arguments, const Sources& sources);

    bool wanted() const { return plots_ || page_; }
    bool is_terminal() const { return plots_ && path_.empty(); }
    /// Null unless -o names one. The caller fills in the rest, and writes it.
    ReportFile* page() const { return page_.get(); }
    void draw(Figure figure) const;

private:
    bool plots_;
    std::unique_ptr<ReportFile> page_;
    std::string path_;
    std::string title_;
    std::string x_label_;
    std::vector<std::string> y_labels_;
};

/// Where -o sends a report.
std::string report_destination(const Arguments& arguments, const Sources& sources);

/// Loads the model, asks it a question under the command line's options, and writes the answer.
template <class Question> void present(const Arguments& arguments, Question ask) {
    const Options options = read_options(arguments);
    const Model model = load_model(arguments);
    const std::string path = report_destination(arguments, model);
    const PlotTarget plot(arguments, model);
    const auto answer = ask(model, options);
    const bool json = arguments.has("--json") || io::has_extension(path, ".json");
    io::write_file(path, json ? answer.json() + '\n' : answer.report());
    if constexpr (requires { answer.figure(); }) {
        if (plot.wanted()) {
            plot.draw(answer.figure());
        }
    }
}

/// The options of a group that have one of these names.
OptionGroup only(OptionGroup group, const std::vector<std::string>& names);

} // namespace odewire::cli
