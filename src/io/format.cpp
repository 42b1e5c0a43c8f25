#include "io/format.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include <fmt/format.h>

namespace odewire::io {

void append_number(std::string& out, double value) {
    if (std::isnan(value)) {
        out += "nan";
        return;
    }
    const double size = std::abs(value);
    const bool plain = size == 0 || (size >= 1e-4 && size < 1e16);
    std::array<char, 32> digits{};
    const auto written =
        std::to_chars(digits.begin(), digits.end(), value,
                      plain ? std::chars_format::fixed : std::chars_format::scientific);
    out.append(digits.data(), written.ptr - digits.data());
}

void append_csv_text(std::string& out, std::string_view text) {
    if (text.find_first_of(",\"\r\n") == std::string_view::npos) {
        out += text;
        return;
    }
    out += '"';
    for (const char c : text) {
        out.append(c == '"' ? 2 : 1, c);
    }
    out += '"';
}

Json::Json(std::string_view text) : text_(1, '"') {
    for (const char c : text) {
        if (static_cast<unsigned char>(c) < ' ') {
            text_ += c == '\n' ? "\\n" : fmt::format("\\u{:04x}", static_cast<int>(c));
            continue;
        }
        if (c == '"' || c == '\\') {
            text_ += '\\';
        }
        text_ += c;
    }
    text_ += '"';
}

Json Json::object() {
    Json empty;
    empty.text_ = "{}";
    return empty;
}

Json Json::array() {
    Json empty;
    empty.text_ = "[]";
    return empty;
}

Json& Json::add(const Json& item) {
    insert(item.text_);
    return *this;
}

Json& Json::add(std::string_view key, const Json& value) {
    insert(Json(key).text_ + ": " + value.text_);
    return *this;
}

void Json::set_number(double value) {
    if (std::isfinite(value)) {
        append_number(text_, value);
    } else {
        text_ = "null";
    }
}

void Json::insert(std::string_view element) {
    const char closing = text_.back();
    text_.pop_back();
    text_ += text_.size() > 1 ? ", " : "";
    text_ += element;
    text_ += closing;
}

} // namespace odewire::io
