// The library's answers as the scripts read them. web/types.d.ts describes the same shapes.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "odewire/page.hpp"

namespace odewire::page {

using Json = nlohmann::json;

std::string base64(std::string_view bytes);
/// Their bytes in base64, which is exact, quick, and has room for NaN and infinity.
std::string packed(std::span<const double> numbers);
Json figure_json(const Figure& figure);
/// Bytes that are not UTF-8 are replaced.
std::string text_of(const Json& json);

std::string report_json(const Report& report);

} // namespace odewire::page
