// What the two renderers share: ranges, colours and the legend.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "odewire/plot.hpp"
#include "plot/scale.hpp"

namespace odewire::drawing {

struct Colour {
    int red = 0;
    int green = 0;
    int blue = 0;
};

/// Dark at 0 and light at 1, evenly to the eye and in order for the colour-blind.
Colour ramp(double place);

/// How everything of one name is drawn.
struct Pen {
    std::string name;
    std::size_t panel = 0; ///< The first that it draws in.
    std::size_t index = 0; ///< Among the pens that it must be told from.
    Colour colour{};
    Figure::Style style = Figure::Style::line;
    Figure::Colour chosen = Figure::Colour::automatic;
    bool faint = false;
    bool has_curve = false;
    bool has_band = false;
};

class Layout {
public:
    /// Throws ModelError if lengths in the figure disagree.
    explicit Layout(const Figure& figure);

    const Pen& pen(const std::string& name) const { return pens_[index_.at(name)]; }

    Scale x;
    std::vector<Scale> y;                  ///< One for each panel.
    std::vector<Scale> heat;               ///< Likewise.
    std::vector<std::vector<Pen>> legends; ///< Likewise, with the pens that are new there.

private:
    Pen& add_pen(const std::string& name);

    std::vector<Pen> pens_;
    std::map<std::string, std::size_t> index_;
};

bool has_line(Figure::Style style);
bool has_marks(Figure::Style style);

/// The parts of a curve within the ranges of the axes that have one, with gaps between them.
Figure::Curve clipped(const Figure::Curve& curve, const Figure::Axis& x, const Figure::Axis& y);

/// The boundaries of a heat map's cells along one axis: one more than there are centres.
std::vector<double> cell_edges(const std::vector<double>& centres, bool log);

} // namespace odewire::drawing
