#include "run_plot.hpp"

namespace odewire::cli {
namespace {

// The default rows are too few for a smooth curve. A power of two leaves their times as they are.
constexpr std::size_t default_intervals = 200;
constexpr std::size_t plot_stride = 8;

} // namespace

OptionGroup RunPlot::options() {
    OptionGroup group = plot_options();
    group.options.push_back({"--phase", "X,Y", "Draw Y against X, in place of both against time"});
    group.options.push_back(
        {"--log-y", "", "A logarithmic vertical axis; for the time axis, use --log"});
    group.options.push_back({"--lines", "", "Draw curves in place of a heat map or a raster"});
    return group;
}

RunPlot::RunPlot(const Arguments& arguments, const Model& model, Options& shared)
    : model_(model), target_(arguments, model),
      replaces_rows_(target_.is_terminal() && !arguments.has("-o")) {
    const std::vector<std::string> phase = arguments.list("--phase");
    style_ = {.against = phase.empty() ? "" : phase[0],
              .log_x = shared.log && phase.empty(),
              .log_y = arguments.has("--log-y"),
              .lines = arguments.has("--lines"),
              .steps = shared.stochastic};
    if (phase.size() > 1) {
        arguments.at_most_one({"--columns", "--phase"});
        shared.columns = phase;
    }
    // Steps end on thresholds, where two solves may rightly differ, so they are no rows to verify.
    Options& options =
        target_.wanted() && arguments.has("--verify") ? own_run_.emplace(shared) : shared;
    if (target_.wanted() && options.at.empty() && !options.points && !options.every &&
        !options.log && !options.step) {
        options.points = default_intervals * plot_stride + 1;
        options.each_step = true; // Steps crowd where the solution is quick, so no spike is lost.
        grid_.emplace(options, model.family().instantiate(options));
        grid_time_ = grid_->next();
    }
}

Observer RunPlot::before(Observer next) {
    if (!target_.wanted() || own_run_) {
        return next;
    }
    next_ = std::move(next);
    return observer();
}

Observer RunPlot::observer() {
    return {.header =
                [this](std::span<const std::string> names) {
                    plotter_.emplace(names, style_);
                    if (next_.header) {
                        next_.header(names);
                    }
                },
            .row = [this](std::span<const double> values) { row(values); },
            .event =
                [this](const EventRecord& record) {
                    if (plotter_) {
                        plotter_->add_event(record.time, record.trigger, record.instance);
                    }
                    if (next_.event) {
                        next_.event(record);
                    }
                },
            .warning = next_.warning};
}

void RunPlot::row(std::span<const double> values) {
    plotter_->add_row(values);
    const bool on_grid = grid_ && values[0] == grid_time_;
    if (on_grid) {
        grid_time_ = grid_->next();
    }
    const bool wanted = !grid_ || (on_grid && grid_rows_++ % plot_stride == 0);
    if (wanted || !solve::same_instant(values[0], handed_time_)) {
        held_.assign(values.begin(), values.end());
    }
    if (wanted) {
        handed_time_ = values[0];
        end_rows();
    }
}

void RunPlot::end_rows() {
    if (!held_.empty() && next_.row) {
        next_.row(held_);
    }
    held_.clear();
}

void RunPlot::draw(Progress& progress) {
    if (own_run_) {
        own_run_->progress = [&](double done) { return progress.update(done); };
        try {
            model_.stream(*own_run_, observer());
        } catch (const SolveError&) { // NOLINT(bugprone-empty-catch): the rows' run reports it.
        }
        progress.clear();
    }
    if (plotter_) {
        target_.draw(plotter_->figure());
    }
}

} // namespace odewire::cli
