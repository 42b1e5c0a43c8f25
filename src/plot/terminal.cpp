// A figure as lines of text. Braille patterns give each character two by four dots.
#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <numbers>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "plot/layout.hpp"
#include "text/utf8.hpp"

namespace odewire {
namespace drawing {
namespace {

using text::characters;

constexpr std::array symbols{"●", "+", "x", "o", "*", "#", "~", "=", "%", "@", "^", "v"};
constexpr std::array chosen_symbols{"*", "o", "x", "=", "+", "~", "%", "#"}; // By Figure::Colour.
constexpr std::array shades{"·", "░", "▒", "▓", "█"};

std::string braille(unsigned dots) {
    return {'\xe2', static_cast<char>(0xa0U | dots >> 6U),
            static_cast<char>(0x80U | (dots & 0x3fU))};
}

std::string printable(std::string_view text) {
    std::string result;
    for (const std::string& c : characters(text)) {
        result += c;
    }
    return result;
}

/// In the 256-colour cube, which every colour terminal has. Black means the text's own colour.
std::string tinted(const std::string& text, Colour colour) {
    if (colour.red + colour.green + colour.blue == 0) {
        return text;
    }
    const auto level = [](int part) { return part < 48 ? 0 : std::max(1, (part - 35) / 40); };
    const int code = 16 + 36 * level(colour.red) + 6 * level(colour.green) + level(colour.blue);
    return fmt::format("\x1b[38;5;{}m{}\x1b[0m", code, text);
}

struct Cell {
    unsigned dots = 0;
    const char* glyph = nullptr; ///< Shown if there are no dots.
    Colour colour{};
};

class TextPage {
public:
    TextPage(const Figure& figure, const TerminalStyle& style)
        : figure_(figure), layout_(figure), colour_(style.colour) {
        const std::ptrdiff_t panels = std::max<std::ptrdiff_t>(std::ssize(figure.panels), 1);
        const std::ptrdiff_t rows =
            static_cast<std::ptrdiff_t>(std::min<std::size_t>(style.rows, 500));
        height_ = std::max<std::ptrdiff_t>((rows - 4) / panels - 1, 5);
        for (std::size_t p = 0; p < figure.panels.size(); ++p) {
            for (const Tick& tick : vertical_ticks(p)) {
                margin_ = std::max(margin_, std::ssize(tick.label) + 1);
            }
        }
        const std::ptrdiff_t columns =
            static_cast<std::ptrdiff_t>(std::min<std::size_t>(style.columns, 1000));
        width_ = std::max<std::ptrdiff_t>(columns - margin_ - 2, 20);
    }

    std::string draw() {
        if (!figure_.title.empty()) {
            centre(figure_.title);
        }
        for (std::size_t p = 0; p < figure_.panels.size(); ++p) {
            draw_panel(p);
        }
        draw_horizontal_axis();
        centre(figure_.x.label);
        return page_;
    }

private:
    std::vector<Tick> vertical_ticks(std::size_t p) const {
        return layout_.y[p].ticks(static_cast<int>(std::min<std::ptrdiff_t>(height_ / 3 + 2, 8)));
    }
    static std::ptrdiff_t slot(double place, std::ptrdiff_t count) {
        return std::clamp(static_cast<std::ptrdiff_t>(place * count), std::ptrdiff_t{0}, count - 1);
    }
    Cell& cell(double x, double y) { return cells_[slot(y, height_) * width_ + slot(x, width_)]; }
    std::string paint(const std::string& text, Colour colour) const {
        return colour_ ? tinted(text, colour) : text;
    }
    void line(std::string text) {
        text.erase(text.find_last_not_of(' ') + 1);
        page_ += text + '\n';
    }
    void centre(const std::string& text) {
        const std::ptrdiff_t indent = margin_ + 1 + (width_ - std::ssize(characters(text))) / 2;
        line(std::string(std::max<std::ptrdiff_t>(indent, 0), ' ') + printable(text));
    }

    void draw_panel(std::size_t p) {
        const Figure::Panel& panel = figure_.panels[p];
        const Scale& y = layout_.y[p];
        cells_.assign(width_ * height_, {});
        std::set<std::string> solid;
        for (const Figure::Curve& curve : panel.curves) {
            if (curve.style != Figure::Style::dashed && !curve.faint &&
                curve.style != Figure::Style::rings) {
                solid.insert(curve.name);
            }
        }
        use_symbols_ = !colour_ && solid.size() > 1;
        std::string heading = printable(panel.y.label);
        if (panel.heat) {
            draw_heat(*panel.heat, y, layout_.heat[p]);
            heading += "    " + heat_key(panel.heat->scale.label, layout_.heat[p]);
        }
        for (const Figure::Band& band : panel.bands) {
            draw_band(band, y);
        }
        // A cell shows one curve, so a dashed reference goes beneath the others.
        for (const bool dashed : {true, false}) {
            for (const Figure::Curve& curve : panel.curves) {
                if ((curve.style == Figure::Style::dashed) == dashed && !curve.faint) {
                    draw_curve(clipped(curve, figure_.x, panel.y), y);
                }
            }
        }
        draw_labels(panel.labels, y);

        std::vector<std::string> labels(height_);
        for (const Tick& tick : vertical_ticks(p)) {
            labels[slot(y.place(tick.value), height_)] = tick.label;
        }
        draw_heading(heading, p);
        for (std::ptrdiff_t row = height_; row-- > 0;) {
            std::string text =
                fmt::format("{:>{}} {}", labels[row], margin_ - 1, labels[row].empty() ? "│" : "┤");
            for (std::ptrdiff_t column = 0; column < width_; ++column) {
                const Cell& c = cells_[row * width_ + column];
                text += c.dots != 0 ? paint(braille(c.dots), c.colour)
                                    : (c.glyph != nullptr ? paint(c.glyph, c.colour) : " ");
            }
            line(text);
        }
    }

    /// What tells a pen from the others without colour, or `otherwise` if nothing need.
    const char* symbol(const Pen& pen, const char* otherwise) const {
        const bool chosen = pen.chosen != Figure::Colour::automatic;
        if (pen.style == Figure::Style::dashed && (!colour_ || chosen)) {
            return pen.chosen == Figure::Colour::red && !colour_ ? ":" : "·";
        }
        if (pen.style == Figure::Style::rings || pen.style == Figure::Style::diamonds) {
            return pen.style == Figure::Style::rings ? "○" : "◇";
        }
        if (chosen) {
            return has_marks(pen.style)
                       ? "●"
                       : (use_symbols_ ? chosen_symbols.at(static_cast<std::size_t>(pen.chosen) - 1)
                                       : otherwise);
        }
        return use_symbols_ ? symbols[pen.index % symbols.size()] : otherwise;
    }

    void dot(double x, double y, const Pen& pen) {
        constexpr std::array<unsigned, 8> bits{0x40, 0x04, 0x02, 0x01, 0x80, 0x20, 0x10, 0x08};
        Cell& c = cell(x, y);
        c.colour = pen.colour;
        if (const char* glyph = symbol(pen, nullptr)) {
            c.glyph = glyph;
        } else {
            c.dots |= bits[4 * (slot(x, 2 * width_) % 2) + slot(y, 4 * height_) % 4];
        }
    }

    void draw_curve(const Figure::Curve& curve, const Scale& scale) {
        const Pen& pen = layout_.pen(curve.name);
        if (curve.style == Figure::Style::arrows) {
            draw_arrows(curve, scale, pen);
            return;
        }
        const bool joined = curve.style != Figure::Style::ticks;
        double x0 = std::nan("");
        double y0 = 0;
        for (std::size_t i = 0; i < curve.x.size() && has_line(curve.style); ++i) {
            const double x = layout_.x.place(curve.x[i]);
            const double y = scale.place(curve.y[i]);
            if (!std::isnan(x + y)) {
                const double length =
                    std::max(std::abs(x - x0) * 2 * width_, std::abs(y - y0) * 4 * height_);
                const int pieces = std::isnan(x0 + y0) ? 0 : static_cast<int>(length) + 1;
                for (int k = 1; k < pieces; ++k) {
                    dot(x0 + (x - x0) * k / pieces, y0 + (y - y0) * k / pieces, pen);
                }
                dot(x, y, pen);
            }
            x0 = joined ? x : x0;
            y0 = y;
        }
        for (std::size_t i = 0; i < curve.x.size() && has_marks(curve.style); ++i) {
            const double x = layout_.x.place(curve.x[i]);
            const double y = scale.place(curve.y[i]);
            if (!std::isnan(x + y)) {
                cell(x, y) = {.glyph = symbol(pen, "●"), .colour = pen.colour};
            }
        }
    }

    /// Every other one, which leaves room for the curves.
    void draw_arrows(const Figure::Curve& curve, const Scale& scale, const Pen& pen) {
        constexpr std::array glyphs{"←", "↙", "↓", "↘", "→", "↗", "↑", "↖", "←"};
        for (std::size_t i = 1; i < curve.x.size(); i += 2) {
            const double x = layout_.x.place(curve.x[i - 1]);
            const double y = scale.place(curve.y[i - 1]);
            const double dx = layout_.x.place(curve.x[i]) - x;
            const double dy = scale.place(curve.y[i]) - y;
            if (!std::isnan(dx + dy) && i % 4 == 1) {
                // A cell is twice as high as it is wide.
                const double eighths =
                    std::atan2(2 * dy * height_, dx * width_) * 4 / std::numbers::pi;
                cell(x + dx / 2, y + dy / 2) = {.glyph = glyphs.at(std::lround(eighths) + 4),
                                                .colour = pen.colour};
            }
        }
    }

    /// Each goes to the right of its point, or to the left, or else a row off.
    void draw_labels(const std::vector<Figure::Label>& labels, const Scale& y) {
        std::vector<bool> taken(cells_.size());
        for (const Figure::Label& label : labels) {
            if (!std::isnan(layout_.x.place(label.x) + y.place(label.y))) {
                taken[&cell(layout_.x.place(label.x), y.place(label.y)) - cells_.data()] = true;
            }
        }
        for (const Figure::Label& label : labels) {
            const std::vector<std::string>& letters = letters_.emplace_back(characters(label.text));
            const std::ptrdiff_t length = std::ssize(letters);
            for (int corner = 0;
                 corner < 6 && !std::isnan(layout_.x.place(label.x) + y.place(label.y)); ++corner) {
                const std::ptrdiff_t column =
                    slot(layout_.x.place(label.x), width_) + (corner % 2 == 0 ? 1 : -length);
                const std::ptrdiff_t row =
                    slot(y.place(label.y), height_) + std::array{0, 1, -1}.at(corner / 2);
                const std::ptrdiff_t first = row * width_ + column;
                if (column < 0 || column + length > width_ || row < 0 || row >= height_ ||
                    std::count(taken.begin() + first, taken.begin() + first + length, true) > 0) {
                    continue;
                }
                for (std::ptrdiff_t k = 0; k < length; ++k) {
                    cells_[first + k] = {.glyph = letters[k].c_str()};
                    taken[first + k] = true;
                }
                break;
            }
        }
    }

    void draw_band(const Figure::Band& band, const Scale& y) {
        std::vector<bool> shaded(cells_.size());
        for (std::size_t i = 1; i < band.x.size(); ++i) {
            const double x0 = layout_.x.place(band.x[i - 1]);
            const double x1 = layout_.x.place(band.x[i]);
            const int pieces =
                std::isnan(x0 + x1) ? -1 : static_cast<int>(std::abs(x1 - x0) * width_) + 1;
            for (int k = 0; k <= pieces; ++k) {
                const double along = static_cast<double>(k) / pieces;
                const double low = std::lerp(band.low[i - 1], band.low[i], along);
                const double high = y.place(std::lerp(band.high[i - 1], band.high[i], along));
                if (std::isnan(high + low)) {
                    continue;
                }
                for (std::ptrdiff_t row = y.can_show(low) ? slot(y.place(low), height_) : 0;
                     row <= slot(high, height_); ++row) {
                    shaded[row * width_ + slot(std::lerp(x0, x1, along), width_)] = true;
                }
            }
        }
        for (std::size_t k = 0; k < cells_.size(); ++k) {
            if (shaded[k]) {
                cells_[k].glyph = cells_[k].glyph == nullptr ? shades[1] : shades[2];
                cells_[k].colour = layout_.pen(band.name).colour;
            }
        }
    }

    /// For each of `count` slots along an axis, the nearest of the centres.
    static std::vector<std::size_t> nearest(const std::vector<double>& centres, const Scale& scale,
                                            std::ptrdiff_t count) {
        std::vector<std::size_t> result;
        for (std::ptrdiff_t k = 0; k < count; ++k) {
            const auto distance = [&](double centre) {
                return std::fmin(std::abs(scale.place(centre) - (k + 0.5) / count), 2.0);
            };
            const auto closer = [&](double a, double b) { return distance(a) < distance(b); };
            result.push_back(std::min_element(centres.begin(), centres.end(), closer) -
                             centres.begin());
        }
        return result;
    }

    Cell heat_cell(double level) const {
        return {.glyph = colour_ ? shades.back() : shades[slot(level, shades.size())],
                .colour = ramp(level)};
    }

    void draw_heat(const Figure::HeatMap& map, const Scale& y, const Scale& colours) {
        const std::vector<std::size_t> is = nearest(map.x, layout_.x, width_);
        const std::vector<std::size_t> js = nearest(map.y, y, height_);
        for (std::size_t k = 0; k < cells_.size() && !map.values.empty(); ++k) {
            const double level =
                colours.place(map.values[js[k / width_] * map.x.size() + is[k % width_]]);
            if (!std::isnan(level)) {
                cells_[k] = heat_cell(level);
            }
        }
    }

    std::string heat_key(const std::string& label, const Scale& colours) const {
        std::string bar;
        for (int k = 0; k < 10; ++k) {
            const Cell c = heat_cell((k + 0.5) / 10);
            bar += paint(c.glyph, c.colour);
        }
        return fmt::format("{}: {:.4g} {} {:.4g}", printable(label), colours.value_at(0), bar,
                           colours.value_at(1));
    }

    void draw_horizontal_axis() {
        std::vector<const char*> rule(width_, "─");
        std::string labels(margin_ + 1 + width_, ' ');
        std::ptrdiff_t free = 0;
        for (const Tick& tick : layout_.x.ticks(static_cast<int>(width_ / 9))) {
            const std::ptrdiff_t column = slot(layout_.x.place(tick.value), width_);
            const std::ptrdiff_t length = std::ssize(tick.label);
            const std::ptrdiff_t first =
                std::min(margin_ + 1 + column - length / 2, std::ssize(labels) - length);
            rule[column] = "┬";
            if (first >= free) {
                labels.replace(first, length, tick.label);
                free = first + length + 1;
            }
        }
        for (const double time : figure_.events) {
            if (const double x = layout_.x.place(time); x >= 0 && x <= 1) {
                rule[slot(x, width_)] = "▲";
            }
        }
        std::string text = std::string(margin_, ' ') + "└";
        for (const char* piece : rule) {
            text += piece;
        }
        line(text);
        line(labels);
    }

    /// With the panel's legend after it, over as many lines as that takes.
    void draw_heading(std::string text, std::size_t p) {
        std::vector<std::pair<std::string, std::string>> entries;
        for (const Pen& pen : layout_.legends[p]) {
            const char* key = pen.has_curve ? symbol(pen, "━") : shades[1];
            if (!pen.faint) {
                entries.emplace_back(paint(key, pen.colour), pen.name);
            }
        }
        if (p == 0 && !figure_.events.empty()) {
            entries.emplace_back("▲", "event");
        }
        std::ptrdiff_t used = std::ssize(characters(text));
        for (const auto& [key, name] : entries) {
            const std::ptrdiff_t length = std::ssize(characters(name)) + 5;
            if (used > 0 && used + length > width_) {
                line(std::string(margin_, ' ') + std::exchange(text, ""));
                used = 0;
            }
            text += "   " + key + " " + printable(name);
            used += length;
        }
        line(std::string(margin_, ' ') + text);
    }

    const Figure& figure_;
    Layout layout_;
    bool colour_;
    bool use_symbols_ = false; // In the present panel.
    std::ptrdiff_t margin_ = 2;
    std::ptrdiff_t width_ = 0;
    std::ptrdiff_t height_ = 0;
    std::vector<Cell> cells_;                      // One panel, from the bottom row up.
    std::deque<std::vector<std::string>> letters_; // Of the labels, which the cells point to.
    std::string page_;
};

} // namespace
} // namespace drawing

std::string Figure::terminal(const TerminalStyle& style) const {
    return drawing::TextPage(*this, style).draw();
}

} // namespace odewire
