// The way to std::filesystem, for what `paths.hpp` lacks.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace odewire::platform {

std::filesystem::path native_path(std::string_view path);
std::string path_text(const std::filesystem::path& path);

/// Whether the system takes the name for a device in any folder, though no folder lists it.
bool is_reserved_name(const std::string& path);

} // namespace odewire::platform
