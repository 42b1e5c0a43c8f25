#include "odewire/running_plot.hpp"

#include "plot/plotter.hpp"
#include "plot/thin.hpp"

namespace odewire {

struct RunningPlot::State {
    PlotOptions options;
    std::optional<drawing::Plotter> plotter{};
};

RunningPlot::RunningPlot(const PlotOptions& options)
    : state_(std::make_shared<State>(State{options})) {}

Observer RunningPlot::observer() const {
    return {
        .header = [state = state_](auto names) { state->plotter.emplace(names, state->options); },
        .row = [state = state_](auto values) { state->plotter->add_row(values); },
        .event =
            [state = state_](const EventRecord& event) {
                if (state->plotter) {
                    state->plotter->add_event(event.time, event.trigger, event.instance);
                }
            }};
}

Figure RunningPlot::figure() const {
    constexpr std::size_t pixels = 1000;
    constexpr std::size_t points_per_pixel = 4; // The first, the last, the least and the greatest.
    Figure figure = state_->plotter ? state_->plotter->figure() : Figure{};
    for (Figure::Panel& panel : figure.panels) {
        for (Figure::Curve& curve : panel.curves) {
            if (curve.style == Figure::Style::line && curve.x.size() > points_per_pixel * pixels) {
                drawing::thin(curve, figure.x.log, panel.y.log, pixels);
            }
        }
    }
    return figure;
}

} // namespace odewire
