#pragma once

#include <string>
#include <string_view>

namespace odewire::page {

/// One HTML file that holds all that it needs: web/KIND.html, started by web/KIND.js, which finds
/// `json` in the element "content".
std::string document(const std::string& kind, std::string_view json);

} // namespace odewire::page
