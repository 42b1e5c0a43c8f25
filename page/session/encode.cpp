#include "session/encode.hpp"

#include <array>
#include <bit>

#include <nlohmann/json.hpp>

namespace odewire::page {
namespace {

// In the order of their enumerations.
constexpr std::array style_names{"line",  "dashed",   "points", "line_and_points", "ticks",
                                 "rings", "diamonds", "arrows", "directed"};
constexpr std::array colour_names{"",       "blue", "red",  "green", "purple",
                                  "orange", "sky",  "grey", "black"};

Json axis_json(const Figure::Axis& axis) {
    return {{"label", axis.label},
            {"log", axis.log},
            {"range", axis.range ? Json(*axis.range) : Json()}};
}

Json panel_json(const Figure::Panel& panel) {
    Json json{{"y", axis_json(panel.y)},
              {"curves", Json::array()},
              {"bands", Json::array()},
              {"labels", Json::array()}};
    for (const Figure::Curve& curve : panel.curves) {
        json["curves"].push_back(
            {{"name", curve.name},
             {"x", packed(curve.x)},
             {"y", packed(curve.y)},
             {"style", style_names.at(static_cast<std::size_t>(curve.style))},
             {"colour", colour_names.at(static_cast<std::size_t>(curve.colour))},
             {"faint", curve.faint}});
    }
    for (const Figure::Band& band : panel.bands) {
        json["bands"].push_back({{"name", band.name},
                                 {"x", packed(band.x)},
                                 {"low", packed(band.low)},
                                 {"high", packed(band.high)}});
    }
    for (const Figure::Label& label : panel.labels) {
        json["labels"].push_back({{"text", label.text}, {"x", label.x}, {"y", label.y}});
    }
    if (panel.heat) {
        json["heat"] = {{"scale", axis_json(panel.heat->scale)},
                        {"x", packed(panel.heat->x)},
                        {"y", packed(panel.heat->y)},
                        {"values", packed(panel.heat->values)}};
    }
    return json;
}

} // namespace

// RFC 4648, section 4.
std::string base64(std::string_view bytes) {
    constexpr std::string_view digits =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string text((bytes.size() + 2) / 3 * 4, '=');
    for (std::size_t first = 0; first < bytes.size(); first += 3) {
        const std::size_t count = std::min<std::size_t>(3, bytes.size() - first);
        std::uint32_t group = 0;
        for (std::size_t k = 0; k < 3; ++k) {
            group = group << 8U | (k < count ? static_cast<unsigned char>(bytes[first + k]) : 0U);
        }
        for (std::size_t k = 0; k <= count; ++k) {
            text[first / 3 * 4 + k] = digits[group >> (18 - 6 * k) & 63U];
        }
    }
    return text;
}

std::string packed(std::span<const double> numbers) {
    static_assert(std::endian::native == std::endian::little, "as a browser reads them");
    return base64({reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()});
}

Json figure_json(const Figure& figure) {
    Json panels = Json::array();
    for (const Figure::Panel& panel : figure.panels) {
        panels.push_back(panel_json(panel));
    }
    return {{"title", figure.title},
            {"x", axis_json(figure.x)},
            {"panels", std::move(panels)},
            {"events", packed(figure.events)}};
}

std::string text_of(const Json& json) {
    return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string report_json(const Report& report) {
    Json figures = Json::array();
    for (const Figure& figure : report.figures) {
        figures.push_back(figure_json(figure));
    }
    return text_of({{"title", report.title},
                    {"figures", std::move(figures)},
                    {"text", report.text},
                    {"warnings", report.warnings},
                    {"equations", report.equations},
                    {"csv", report.csv}});
}

} // namespace odewire::page
