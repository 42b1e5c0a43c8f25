#include "present.hpp"

#include <algorithm>
#include <cstdlib>

#include "platform/terminal.hpp"

namespace odewire::cli {
namespace {

TerminalStyle terminal_style(std::size_t panels) {
    TerminalStyle style{.rows = std::max<std::size_t>(24, 4 + 9 * panels)};
    if (const auto size = platform::terminal_size()) {
        style.columns = std::min<std::size_t>(size->columns, 120);
        style.rows = std::min(style.rows + 6, std::max<std::size_t>(size->rows, 14) - 2);
    }
    const auto setting = [](const char* name) {
        const char* value = std::getenv(name);
        return std::string_view(value != nullptr ? value : "");
    };
    style.colour = platform::is_terminal(platform::Stream::output) && setting("NO_COLOR").empty() &&
                   setting("TERM") != "dumb";
    return style;
}

} // namespace

OptionGroup report_options() {
    return {"Output",
            {{"--json", "", "Print JSON in place of the report"},
             {"-o,--output", "FILE", "Write to a file; JSON if its name ends in .json"}}};
}

OptionGroup plot_options() {
    return {
        "Plot",
        {{"--plot", "FILE.svg", "Draw in the terminal, or to an SVG file", Option::value_optional},
         {"--title", "TEXT", "The plot's title"},
         {"--x-label", "TEXT", "The label of the horizontal axis"},
         {"--y-label", "TEXT", "The label of a vertical axis; repeat it for each panel",
          Option::repeatable}}};
}

OptionGroup only(OptionGroup group, const std::vector<std::string>& names) {
    std::erase_if(group.options, [&](const Option& option) {
        return std::find(names.begin(), names.end(), option.name) == names.end();
    });
    return group;
}

std::string report_destination(const Arguments& arguments, const Sources& sources) {
    std::string path = destination(arguments, "-o", sources);
    if (io::has_extension(path, ".svg")) {
        arguments.refuse("-o", "-o writes the report, as text or JSON; --plot draws", path);
    }
    if (promises_another_format(path)) {
        arguments.refuse(
            "-o", "-o writes the report, as text or JSON; end the name in .txt or .json", path);
    }
    return path;
}

PlotTarget::PlotTarget(const Arguments& arguments, const Sources& sources)
    : plots_(arguments.has("--plot")),
      page_(ReportFile::is_asked_for(arguments) ? std::make_unique<ReportFile>(arguments, sources)
                                                : nullptr),
      path_(destination(arguments, "--plot", sources)), title_(arguments.text("--title")),
      x_label_(arguments.text("--x-label")), y_labels_(arguments.all("--y-label")) {
    for (const char* option :
         {"--title", "--x-label", "--y-label", "--phase", "--log-y", "--lines"}) {
        if (arguments.has(option) && !wanted()) {
            arguments.refuse(option, std::string(option) + " shapes a plot; add --plot");
        }
    }
    if (!path_.empty() && !io::has_extension(path_, ".svg")) {
        arguments.refuse(
            "--plot",
            "--plot writes SVG; end the name in .svg, or give none to draw in the terminal", path_);
    }
    if (!path_.empty() && io::same_file(path_, arguments.text("-o"))) {
        arguments.refuse("--plot", "-o writes there already; choose another name", path_);
    }
    if (is_terminal() && arguments.has("--json") && !arguments.has("-o")) {
        arguments.refuse(
            "--plot",
            "the plot would spoil the JSON on standard output; name a file, as in --plot out.svg");
    }
    if (!path_.empty()) {
        const io::Output trial(path_); // Throws if it cannot be made, and leaves no file behind.
    }
}

void PlotTarget::draw(Figure figure) const {
    figure.title = title_.empty() ? figure.title : title_;
    figure.x.label = x_label_.empty() ? figure.x.label : x_label_;
    for (std::size_t p = 0; p < std::min(y_labels_.size(), figure.panels.size()); ++p) {
        figure.panels[p].y.label = y_labels_[p];
    }
    if (plots_) {
        io::write_file(path_, path_.empty() ? figure.terminal(terminal_style(figure.panels.size()))
                                            : figure.svg());
    }
    if (page_) {
        page_->add_figure(std::move(figure));
    }
}

} // namespace odewire::cli
