#include "plot/thin.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "plot/scale.hpp"

namespace odewire::drawing {
namespace {

/// The pixel of each value, or -1 for one that cannot be shown.
std::vector<std::ptrdiff_t> pixels(const std::vector<double>& values, bool log,
                                   std::size_t resolution) {
    Scale scale(log);
    scale.include(values);
    scale.pad(1e-6);
    std::vector<std::ptrdiff_t> result;
    result.reserve(values.size());
    for (const double value : values) {
        const double place = std::clamp(scale.place(value), 0.0, 1 - 1e-9);
        result.push_back(std::isnan(place) ? -1 : static_cast<std::ptrdiff_t>(place * resolution));
    }
    return result;
}

void keep_point(const Figure::Curve& from, std::size_t index, Figure::Curve& to) {
    to.x.push_back(from.x[index]);
    to.y.push_back(from.y[index]);
}

/// Each column of pixels keeps its first, lowest, highest and last point, which draw the same
/// picture as all of them (Jugel and others, "M4", 2014), and one gap if it has any.
void thin_series(const Figure::Curve& curve, const std::vector<std::ptrdiff_t>& column,
                 const Scale& y, Figure::Curve& kept) {
    for (std::size_t first = 0, end = 0; first < column.size(); first = end) {
        std::size_t lowest = first;
        std::size_t highest = first;
        std::size_t gap = first;
        for (end = first; end < column.size() && column[end] == column[first]; ++end) {
            if (!y.can_show(curve.y[end])) {
                gap = end;
            } else if (!y.can_show(curve.y[lowest])) {
                lowest = highest = end;
            } else {
                lowest = curve.y[end] < curve.y[lowest] ? end : lowest;
                highest = curve.y[end] > curve.y[highest] ? end : highest;
            }
        }
        std::array chosen{first, lowest, highest, gap, end - 1};
        std::sort(chosen.begin(), chosen.end());
        std::for_each(chosen.begin(), std::unique(chosen.begin(), chosen.end()),
                      [&](std::size_t index) { keep_point(curve, index, kept); });
    }
}

/// A path keeps the segments that touch a new pixel, so an orbit is drawn once however often it
/// is travelled.
void thin_path(const Figure::Curve& curve, const std::vector<std::ptrdiff_t>& column,
               const std::vector<std::ptrdiff_t>& row, std::size_t resolution,
               Figure::Curve& kept) {
    std::vector<bool> visited(resolution * resolution);
    const auto pixel = [&](std::size_t i) {
        return column[i] < 0 || row[i] < 0
                   ? -1
                   : row[i] * static_cast<std::ptrdiff_t>(resolution) + column[i];
    };
    bool drawing = false;
    bool previous_is_new = false;
    for (std::size_t i = 0, previous = 0; i < column.size(); ++i) {
        const bool last = i + 1 == column.size();
        if (i > 0 && !last && pixel(i) == pixel(previous)) {
            continue;
        }
        const bool is_new = pixel(i) >= 0 && !visited[pixel(i)];
        const bool wanted = is_new || previous_is_new || last;
        if (wanted && !drawing && i > 0) {
            kept.x.push_back(std::nan(""));
            kept.y.push_back(std::nan(""));
            keep_point(curve, previous, kept);
        }
        if (wanted) {
            keep_point(curve, i, kept);
        }
        if (is_new) {
            visited[pixel(i)] = true;
        }
        drawing = wanted;
        previous_is_new = is_new;
        previous = i;
    }
}

} // namespace

void thin(Figure::Curve& curve, bool log_x, bool log_y, std::size_t resolution) {
    const std::vector<std::ptrdiff_t> column = pixels(curve.x, log_x, resolution);
    Figure::Curve kept{curve.name, {}, {}, curve.style, curve.colour, curve.faint};
    if (std::is_sorted(column.begin(), column.end()) ||
        std::is_sorted(column.rbegin(), column.rend())) {
        thin_series(curve, column, Scale(log_y), kept);
    } else {
        thin_path(curve, column, pixels(curve.y, log_y, resolution), resolution, kept);
    }
    curve = std::move(kept);
}

} // namespace odewire::drawing
