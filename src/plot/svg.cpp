// A figure as SVG, sized for a page's text width and made of plain shapes that any tool reads.
#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "plot/layout.hpp"
#include "plot/thin.hpp"
#include "text/utf8.hpp"

namespace odewire {
namespace drawing {
namespace {

constexpr double page_width = 640;
constexpr double glyph_width = 7.2; // A generous mean at the font's size of 13.
constexpr double panel_gap = 16;
constexpr std::size_t svg_resolution = 1200;
constexpr std::size_t most_cells = 200; // Along each side of a heat map.

constexpr double label_height = 13;

struct LabelBox {
    double left, right, base;
};

std::string escaped(std::string_view text) {
    std::string result;
    for (const std::string& c : text::characters(text)) {
        result += c == "<" ? "&lt;" : (c == ">" ? "&gt;" : (c == "&" ? "&amp;" : c));
    }
    return result;
}

std::string hex(Colour colour) {
    return fmt::format("#{:02x}{:02x}{:02x}", colour.red, colour.green, colour.blue);
}

/// "2e-5" with a true minus sign and a raised power of ten.
std::string typeset(const Tick& tick) {
    const std::string& label = tick.label;
    const auto with_minus = [](const std::string& number) {
        return number.starts_with('-') ? "−" + number.substr(1) : number;
    };
    const std::size_t e = label.find('e');
    if (e == std::string::npos) {
        return with_minus(label);
    }
    const std::string mantissa = label.substr(0, e);
    return fmt::format(R"({}10<tspan dy="-5" font-size="10">{}</tspan>)",
                       tick.is_power ? "" : with_minus(mantissa) + "×",
                       with_minus(label.substr(e + 1)));
}

double widest_label(const std::vector<Tick>& ticks) {
    std::size_t widest = 0;
    for (const Tick& tick : ticks) {
        const bool raised = tick.label.find('e') != std::string::npos;
        widest = std::max(widest, tick.label.size() + (raised && !tick.is_power ? 2 : 0));
    }
    return glyph_width * widest;
}

class SvgPage {
public:
    explicit SvgPage(const Figure& figure) : figure_(figure), layout_(figure) {
        const std::size_t panels = figure.panels.size();
        height_ = panels <= 1 ? 320 : (panels == 2 ? 180 : 135);
        for (std::size_t p = 0; p < panels; ++p) {
            left_ = std::max(left_, 42 + widest_label(vertical_ticks(layout_.y[p])));
            if (figure.panels[p].heat) {
                right_ = std::min(right_,
                                  page_width - 66 - widest_label(vertical_ticks(layout_.heat[p])));
            }
        }
        x_ticks_ = layout_.x.ticks(9);
        x_ticks_ = layout_.x.ticks(std::min(9.0, (right_ - left_) / (widest_label(x_ticks_) + 20)));
        right_ = std::min(right_, page_width - widest_label(x_ticks_) / 2 - 4);
    }

    std::string draw() {
        if (!figure_.title.empty()) {
            text((left_ + right_) / 2, top_ + 12, R"(text-anchor="middle" font-size="15")",
                 escaped(figure_.title));
            top_ += 24;
        }
        for (std::size_t p = 0; p < figure_.panels.size(); ++p) {
            draw_legend(layout_.legends[p]);
            draw_panel(p);
            top_ += height_ + panel_gap;
        }
        for (const Tick& tick : x_ticks_) {
            text(across(tick.value), top_ + 4, R"(text-anchor="middle")", typeset(tick));
        }
        text((left_ + right_) / 2, top_ + 25, R"(text-anchor="middle" font-size="14")",
             escaped(figure_.x.label));
        return fmt::format(
            R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" )"
            R"(viewBox="0 0 {0} {1}" font-family="Helvetica, Arial, sans-serif" font-size="13" )"
            R"(stroke-linejoin="round">)"
            "\n"
            R"(<rect width="{0}" height="{1}" fill="white"/>)"
            "\n{2}</svg>\n",
            page_width, top_ + 35, body_);
    }

private:
    double across(double x) const { return left_ + layout_.x.place(x) * (right_ - left_); }
    double down(const Scale& y, double value) const {
        return top_ + (1 - y.place(value)) * height_;
    }
    std::vector<Tick> vertical_ticks(const Scale& y) const {
        return y.ticks(height_ > 200 ? 8 : 6);
    }

    void text(double x, double y, std::string_view attributes, const std::string& markup) {
        body_ +=
            fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" {}>{}</text>\n", x, y, attributes, markup);
    }

    void upright_label(double x, const std::string& label) {
        body_ += fmt::format("<text transform=\"translate({:.1f} {:.1f}) rotate(-90)\" "
                             "text-anchor=\"middle\" font-size=\"14\">{}</text>\n",
                             x, top_ + height_ / 2, escaped(label));
    }

    void path(const std::string& steps, std::string_view attributes) {
        if (!steps.empty()) {
            body_ += fmt::format("<path d=\"{}\" {}/>\n", steps, attributes);
        }
    }

    static std::string box(double x0, double y0, double x1, double y1) {
        return fmt::format("M{0:.1f} {1:.1f}H{2:.1f}V{3:.1f}H{0:.1f}z", x0, y0, x1, y1);
    }

    void stroke(const std::string& steps, const Pen& pen, Figure::Style style) {
        const bool thin = pen.faint || style == Figure::Style::arrows;
        path(steps, fmt::format(R"(fill="none" stroke="{}" {})", hex(pen.colour),
                                style == Figure::Style::dashed
                                    ? R"(stroke-width="1.3" stroke-dasharray="6 4")"
                                : thin ? R"(stroke-width="0.8")"
                                       : R"(stroke-width="1.7" stroke-linecap="round")"));
    }

    void marker(double x, double y, Colour colour, Figure::Style style, bool large) {
        if (style == Figure::Style::diamonds) {
            path(fmt::format("M{:.1f} {:.1f}l5.5 5.5l-5.5 5.5l-5.5 -5.5z", x, y - 5.5),
                 fmt::format(R"(fill="white" stroke="{}" stroke-width="1.5")", hex(colour)));
            return;
        }
        body_ += fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" {}\"{}\"/>\n", x, y,
                             style == Figure::Style::rings
                                 ? R"(r="3.8" fill="white" stroke-width="1.5" stroke=)"
                             : large ? R"(r="4.5" fill=)"
                                     : R"(r="3" fill=)",
                             hex(colour));
    }

    /// With its tip at the second point.
    static std::string arrowhead(double x0, double y0, double x1, double y1, double size) {
        const double dx = (x1 - x0) * size / std::hypot(x1 - x0, y1 - y0);
        const double dy = (y1 - y0) * size / std::hypot(x1 - x0, y1 - y0);
        return std::isnan(dx + dy)
                   ? ""
                   : fmt::format("M{:.1f} {:.1f}l{:.1f} {:.1f}l{:.1f} {:.1f}z", x1, y1,
                                 -dx + 0.4 * dy, -dy - 0.4 * dx, -0.8 * dy, 0.8 * dx);
    }

    void shade(const std::string& steps, Colour colour) {
        path(steps, fmt::format(R"(fill="{}" fill-opacity="0.22")", hex(colour)));
    }

    void draw_legend(const std::vector<Pen>& legend) {
        double x = left_;
        for (const Pen& pen : legend) {
            const double width = 42 + glyph_width * odewire::text::characters(pen.name).size();
            if (x > left_ && x + width > page_width) {
                x = left_;
                top_ += 18;
            }
            const double y = top_ + 6;
            if (pen.has_band) {
                shade(box(x, y - 6, x + 22, y + 6), pen.colour);
            }
            if (pen.style == Figure::Style::ticks) {
                stroke(fmt::format("M{:.1f} {:.1f}v10", x + 11, y - 5), pen, pen.style);
            } else if (pen.has_curve && has_line(pen.style)) {
                stroke(fmt::format("M{:.1f} {:.1f}h22", x, y), pen, pen.style);
            }
            if (has_marks(pen.style)) {
                marker(x + 11, y, pen.colour, pen.style, pen.chosen != Figure::Colour::automatic);
            }
            text(x + 28, y + 4.5, R"(text-anchor="start")", escaped(pen.name));
            x += width;
        }
        top_ += legend.empty() ? 0 : 22;
    }

    void draw_panel(std::size_t p) {
        const Figure::Panel& panel = figure_.panels[p];
        const Scale& y = layout_.y[p];
        draw_axes(y);
        upright_label(18, panel.y.label);
        if (panel.heat) {
            draw_heat(*panel.heat, y, panel.y.log, layout_.heat[p]);
            draw_colour_bar(panel.heat->scale.label, layout_.heat[p]);
        }
        draw_events();
        for (const Figure::Band& band : panel.bands) {
            draw_band(band, y);
        }
        for (const Figure::Curve& whole : panel.curves) {
            Figure::Curve curve = clipped(whole, figure_.x, panel.y);
            if (curve.style == Figure::Style::arrows) {
                draw_arrows(curve, y);
                continue;
            }
            if (curve.style == Figure::Style::directed) {
                draw_direction(curve, y);
            }
            if (curve.style == Figure::Style::ticks) {
                draw_ticks(curve, y);
                continue;
            }
            if (curve.x.size() > 2 * svg_resolution) {
                thin(curve, figure_.x.log, panel.y.log, svg_resolution);
            }
            draw_curve(curve, y);
        }
        draw_labels(panel, y);
        path(box(left_, top_, right_, top_ + height_), R"(fill="none" stroke="#333")");
    }

    void draw_axes(const Scale& y) {
        std::string grid;
        std::string marks;
        const double bottom = top_ + height_;
        for (const Tick& tick : x_ticks_) {
            grid += fmt::format("M{:.1f} {:.1f}V{:.1f}", across(tick.value), top_, bottom);
            marks += fmt::format("M{:.1f} {:.1f}v5", across(tick.value), bottom);
        }
        for (const Tick& tick : vertical_ticks(y)) {
            const double at = down(y, tick.value);
            grid += fmt::format("M{:.1f} {:.1f}H{:.1f}", left_, at, right_);
            marks += fmt::format("M{:.1f} {:.1f}h-5", left_, at);
            text(left_ - 8, at + 4.5, R"(text-anchor="end")", typeset(tick));
        }
        for (const double value : layout_.x.minor_ticks()) {
            marks += fmt::format("M{:.1f} {:.1f}v2.5", across(value), bottom);
        }
        for (const double value : y.minor_ticks()) {
            marks += fmt::format("M{:.1f} {:.1f}h-2.5", left_, down(y, value));
        }
        path(grid, R"(stroke="#e8e8e8" stroke-width="0.8")");
        path(marks, R"(stroke="#333" stroke-width="0.8")");
    }

    void draw_events() {
        std::string lines;
        std::string heads;
        double last = -1;
        for (const double time : figure_.events) {
            const double x = across(time);
            if (x >= left_ && x <= right_ && std::abs(x - last) >= 1) {
                lines += fmt::format("M{:.1f} {:.1f}v{}", x, top_, height_);
                heads += fmt::format("M{:.1f} {:.1f}h7l-3.5 6z", x - 3.5, top_);
                last = x;
            }
        }
        if (figure_.events.size() <= 60) {
            path(lines, R"(class="event" stroke="#888" stroke-width="0.8" stroke-dasharray="2 3")");
        }
        path(heads, R"(class="event" fill="#555")");
    }

    void draw_curve(const Figure::Curve& curve, const Scale& scale) {
        const Pen& pen = layout_.pen(curve.name);
        std::string steps;
        bool joined = false;
        for (std::size_t i = 0; i < curve.x.size(); ++i) {
            const double x = across(curve.x[i]);
            const double y = down(scale, curve.y[i]);
            const bool shown = !std::isnan(x + y);
            if (shown && has_line(curve.style)) {
                // The empty stroke makes a dot of a point that has no neighbours.
                steps +=
                    fmt::format("{}{:.2f} {:.2f}{}", joined ? 'L' : 'M', x, y, joined ? "" : "h0");
            }
            if (shown && has_marks(curve.style)) {
                marker(x, y, pen.colour, curve.style, pen.chosen != Figure::Colour::automatic);
            }
            joined = shown;
        }
        stroke(steps, pen, curve.style);
    }

    void draw_arrows(const Figure::Curve& curve, const Scale& y) {
        const Pen& pen = layout_.pen(curve.name);
        std::string shafts;
        std::string heads;
        for (std::size_t i = 1; i < curve.x.size(); i += 2) {
            const std::array ends{across(curve.x[i - 1]), down(y, curve.y[i - 1]),
                                  across(curve.x[i]), down(y, curve.y[i])};
            if (const std::string head = arrowhead(ends[0], ends[1], ends[2], ends[3], 4);
                !head.empty()) {
                shafts +=
                    fmt::format("M{:.1f} {:.1f}L{:.1f} {:.1f}", ends[0], ends[1], ends[2], ends[3]);
                heads += head;
            }
        }
        body_ += "<g opacity=\"0.6\">\n";
        stroke(shafts, pen, curve.style);
        path(heads, fmt::format(R"(fill="{}")", hex(pen.colour)));
        body_ += "</g>\n";
    }

    /// The head stands halfway along the line.
    void draw_direction(const Figure::Curve& curve, const Scale& y) {
        std::vector<double> lengths{0};
        for (std::size_t i = 1; i < curve.x.size(); ++i) {
            const double step = std::hypot(across(curve.x[i]) - across(curve.x[i - 1]),
                                           down(y, curve.y[i]) - down(y, curve.y[i - 1]));
            lengths.push_back(lengths.back() + (std::isnan(step) ? 0 : step));
        }
        const std::size_t i =
            std::ranges::upper_bound(lengths, lengths.back() / 2) - lengths.begin();
        if (i < lengths.size() && lengths.back() > 30) {
            const Pen& pen = layout_.pen(curve.name);
            path(arrowhead(across(curve.x[i - 1]), down(y, curve.y[i - 1]), across(curve.x[i]),
                           down(y, curve.y[i]), pen.faint ? 7 : 10),
                 fmt::format(R"(fill="{}")", hex(pen.colour)));
        }
    }

    /// How many pieces of a panel's lines pass through a label's box.
    int crossings(const Figure::Panel& panel, const Scale& y, const LabelBox& place) const {
        int count = 0;
        for (const Figure::Curve& curve : panel.curves) {
            for (std::size_t k = 4; k + 1 < 4 * curve.x.size() && has_line(curve.style); ++k) {
                const double along = 0.25 * static_cast<double>(k % 4);
                const double x = across(std::lerp(curve.x[k / 4 - 1], curve.x[k / 4], along));
                const double rise =
                    place.base - down(y, std::lerp(curve.y[k / 4 - 1], curve.y[k / 4], along));
                count +=
                    x > place.left && x < place.right && rise > -3 && rise < label_height ? 1 : 0;
            }
        }
        return count;
    }

    /// Each takes the clearest free place round its point.
    void draw_labels(const Figure::Panel& panel, const Scale& y) {
        std::vector<LabelBox> taken;
        for (const Figure::Label& label : panel.labels) {
            const double width = 0.85 * glyph_width * odewire::text::characters(label.text).size();
            std::vector<LabelBox> places;
            for (const double drop : {-6.0, label_height + 2, 4.0}) {
                for (const double left : {across(label.x) + 7, across(label.x) - 7 - width}) {
                    places.push_back({left, left + width, down(y, label.y) + drop});
                }
            }
            std::erase_if(places, [&](const LabelBox& place) {
                const auto overlaps = [&](const LabelBox& other) {
                    return place.left < other.right && other.left < place.right &&
                           std::abs(place.base - other.base) < label_height;
                };
                return !(place.left > left_ && place.right < right_ &&
                         place.base > top_ + label_height && place.base < top_ + height_) ||
                       std::ranges::any_of(taken, overlaps);
            });
            if (!places.empty()) {
                taken.push_back(std::ranges::min(
                    places, {}, [&](const LabelBox& place) { return crossings(panel, y, place); }));
                text(taken.back().left, taken.back().base, R"(font-size="12")",
                     escaped(label.text));
            }
        }
    }

    /// Ticks that fall on one pixel are drawn once.
    void draw_ticks(const Figure::Curve& curve, const Scale& scale) {
        const double length =
            std::clamp(0.8 * std::abs(down(scale, 2) - down(scale, 1)), 1.5, 12.0);
        std::set<std::pair<long, long>> drawn;
        std::string steps;
        for (std::size_t i = 0; i < curve.x.size(); ++i) {
            const double x = across(curve.x[i]);
            const double y = down(scale, curve.y[i]);
            if (!std::isnan(x + y) && drawn.emplace(std::lround(x), std::lround(y)).second) {
                steps += fmt::format("M{:.1f} {:.1f}v{:.1f}", x, y - length / 2, length);
            }
        }
        path(steps, fmt::format(R"(class="ticks" stroke="{}" stroke-width="1.2")",
                                hex(layout_.pen(curve.name).colour)));
    }

    void draw_band(const Figure::Band& band, const Scale& y) {
        const auto shown = [&](std::size_t i) {
            return layout_.x.can_show(band.x[i]) && y.can_show(band.high[i]) &&
                   !std::isnan(band.low[i]);
        };
        std::string steps;
        for (std::size_t first = 0, end = 0; first < band.x.size(); first = end + 1) {
            for (end = first; end < band.x.size() && shown(end); ++end) {
                steps += fmt::format("{}{:.1f} {:.1f}", end == first ? 'M' : 'L',
                                     across(band.x[end]), down(y, band.high[end]));
            }
            for (std::size_t i = end; i-- > first;) {
                steps +=
                    fmt::format("L{:.1f} {:.1f}", across(band.x[i]),
                                y.can_show(band.low[i]) ? down(y, band.low[i]) : top_ + height_);
            }
        }
        shade(steps, layout_.pen(band.name).colour);
    }

    void draw_heat(const Figure::HeatMap& map, const Scale& y, bool log_y, const Scale& colours) {
        const std::vector<double> xs = cell_edges(map.x, figure_.x.log);
        const std::vector<double> ys = cell_edges(map.y, log_y);
        const std::size_t di = (map.x.size() + most_cells - 1) / most_cells;
        const std::size_t dj = (map.y.size() + most_cells - 1) / most_cells;
        std::map<int, std::string> cells_by_level;
        for (std::size_t j = 0; j < map.y.size(); j += dj) {
            for (std::size_t i = 0; i < map.x.size(); i += di) {
                const double x0 = across(xs[i]);
                const double x1 = across(xs[std::min(i + di, map.x.size())]);
                const double y0 = down(y, ys[j]);
                const double y1 = down(y, ys[std::min(j + dj, map.y.size())]);
                const double level = 255 * colours.place(map.values[j * map.x.size() + i]);
                if (!std::isnan(x0 + x1 + y0 + y1 + level)) {
                    cells_by_level[static_cast<int>(level)] += box(x0, y0, x1, y1);
                }
            }
        }
        for (const auto& [level, cells] : cells_by_level) {
            fill(cells, level / 255.0);
        }
    }

    /// The outline hides the seams that smoothing leaves between neighbours.
    void fill(const std::string& steps, double level) {
        path(steps, fmt::format(R"(fill="{0}" stroke="{0}" stroke-width="0.8")", hex(ramp(level))));
    }

    void draw_colour_bar(const std::string& label, const Scale& colours) {
        constexpr int slices = 64;
        for (int k = 0; k < slices; ++k) {
            const double y = top_ + height_ * (slices - k) / slices;
            fill(box(right_ + 14, y, right_ + 28, y - height_ / slices), (k + 0.5) / slices);
        }
        std::string marks = box(right_ + 14, top_, right_ + 28, top_ + height_);
        for (const Tick& tick : vertical_ticks(colours)) {
            const double at = down(colours, tick.value);
            marks += fmt::format("M{:.1f} {:.1f}h4", right_ + 28, at);
            text(right_ + 35, at + 4.5, R"(text-anchor="start")", typeset(tick));
        }
        path(marks, R"(fill="none" stroke="#333" stroke-width="0.8")");
        upright_label(page_width - 10, label);
    }

    const Figure& figure_;
    Layout layout_;
    std::vector<Tick> x_ticks_;
    double left_ = 50;
    double right_ = page_width - 18;
    double top_ = 12; // Of whatever is drawn next.
    double height_ = 0;
    std::string body_;
};

} // namespace
} // namespace drawing

std::string Figure::svg() const {
    return drawing::SvgPage(*this).draw();
}

} // namespace odewire
