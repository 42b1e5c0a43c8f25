/// \file
/// Pictures: a plain description of a figure, drawn as SVG or as text for a terminal.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "odewire/result.hpp"

namespace odewire {

/// The size of a picture in characters, and whether it may use colour.
struct TerminalStyle {
    std::size_t columns = 80;
    std::size_t rows = 24;
    bool colour = false; ///< Without it, curves that share a panel get a symbol each.
};

/// Panels stacked over one horizontal axis. Ranges, ticks, colours and the legend follow from the
/// data. A value that an axis cannot show, such as NaN, leaves a gap.
struct Figure {
    /// The label and scale of an axis.
    struct Axis {
        std::string label{};
        bool log = false;
        std::optional<std::pair<double, double>> range{}; ///< Cuts off curves at these ends.
    };

    /// `arrows` run from each even point to the next. A `directed` line has one arrowhead.
    enum class Style {
        line,
        dashed,
        points,
        line_and_points,
        ticks,
        rings,
        diamonds,
        arrows,
        directed
    };
    /// `automatic` takes the next colour that is free.
    enum class Colour { automatic, blue, red, green, purple, orange, sky, grey, black };

    /// Curves and bands of one name share a colour and a legend entry. No name means no entry.
    struct Curve {
        std::string name{};
        std::vector<double> x{};
        std::vector<double> y{};
        Style style = Style::line;
        Colour colour = Colour::automatic;
        bool faint = false; ///< Thin, and left out of a terminal, where it would hide the rest.
    };

    /// Text beside a point. One that would cover another is left out.
    struct Label {
        std::string text{};
        double x = 0;
        double y = 0;
    };

    /// A shaded range. Nested bands darken towards the middle, which makes a fan chart.
    struct Band {
        std::string name{};
        std::vector<double> x{};
        std::vector<double> low{};
        std::vector<double> high{};
    };

    /// values[j*x.size() + i] colours the cell around (x[i], y[j]).
    struct HeatMap {
        Axis scale{};
        std::vector<double> x{};
        std::vector<double> y{};
        std::vector<double> values{};
    };

    /// One pair of axes, and all that is drawn in it.
    struct Panel {
        Axis y{};
        std::vector<Curve> curves{};
        std::vector<Band> bands{};
        std::optional<HeatMap> heat{};
        std::vector<Label> labels{};
    };

    std::string title{};
    Axis x{};
    std::vector<Panel> panels{};
    std::vector<double> events{}; ///< Marked on the horizontal axis of every panel.

    /// An SVG file's text. Throws ModelError if the lengths of a curve, a band or a heat map
    /// disagree.
    std::string svg() const;
    /// Lines of text for a terminal. Throws as `svg` does.
    std::string terminal(const TerminalStyle& style = {}) const;
};

/// How `plot` draws a result.
struct PlotOptions {
    /// The column on the horizontal axis. Any but time makes a phase portrait.
    std::string against{};
    bool log_x = false;
    bool log_y = false;
    std::string title{};
    bool lines = false; ///< Draws no heat map and no raster.
    /// A whole number holds until the next row, as a count does. A stochastic run implies it.
    bool steps = false;
};

/// The picture of a run's columns and events. Columns of very different size get panels of their
/// own, many elements of one array a heat map, and the events of many instances a raster. Throws
/// ModelError if `against` names no column.
Figure plot(const Result& result, const PlotOptions& options = {});

} // namespace odewire
