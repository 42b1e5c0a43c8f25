#include "platform/paths.hpp"

#include <fstream>

#include "platform/native_path.hpp"

namespace odewire::platform {
namespace {

namespace fs = std::filesystem;

Entry find_entry(const std::string& path, bool follows) {
    if (is_reserved_name(path)) {
        return Entry::stream;
    }
    std::error_code error;
    const fs::path native = native_path(path);
    const fs::file_status status =
        follows ? fs::status(native, error) : fs::symlink_status(native, error);
    if (error) {
        return error == std::errc::no_such_file_or_directory ? Entry::missing : Entry::unknown;
    }
    switch (status.type()) {
    case fs::file_type::regular:
        return Entry::file;
    case fs::file_type::directory:
        return Entry::folder;
    case fs::file_type::symlink:
        return Entry::link;
    default:
        return Entry::stream;
    }
}

} // namespace

Entry entry_at(const std::string& path) {
    return find_entry(path, true);
}

Entry entry_named(const std::string& path) {
    return find_entry(path, false);
}

std::uint64_t file_size(const std::string& path) {
    std::error_code error;
    const std::uint64_t size = fs::file_size(native_path(path), error);
    return error ? 0 : size;
}

std::unique_ptr<std::istream> open_stream(const std::string& path) {
    return std::make_unique<std::ifstream>(native_path(path), std::ios::binary);
}

void remove_file(const std::string& path) {
    std::error_code ignored;
    fs::remove(native_path(path), ignored);
}

std::string path_beside(const std::string& origin, std::string_view path) {
    return path_text(native_path(origin).parent_path() / native_path(path));
}

std::string normal_path(const std::string& path) {
    return path_text(native_path(path).lexically_normal());
}

} // namespace odewire::platform
