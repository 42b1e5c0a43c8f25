#include "io/read_file.hpp"

#include <array>
#include <system_error>

#include <fmt/format.h>

#include "odewire/error.hpp"
#include "platform/file.hpp"

namespace odewire::io {
namespace {

void check_reading(std::error_code error, const std::string& name) {
    if (error) {
        throw ModelError(fmt::format("cannot read {}: {}", name, error.message()));
    }
}

void check_size(std::size_t size, const std::string& name) {
    if (size > largest_file) {
        throw ModelError(
            fmt::format("{} is larger than the limit of {} MiB", name, largest_file >> 20U));
    }
}

std::string read_all(const platform::File& file, const std::string& name) {
    std::string bytes;
    if (const auto size = file.size()) {
        check_size(*size, name);
        bytes.reserve(*size);
    }
    std::array<char, 16384> buffer{};
    std::span<char> block;
    do {
        block = buffer;
        check_reading(file.read(block), name);
        check_size(bytes.size() + block.size(), name);
        bytes.append(block.data(), block.size());
    } while (!block.empty());
    return bytes;
}

} // namespace

std::string read_file(const std::string& path) {
    const std::string name = "'" + path + "'";
    platform::File file;
    check_reading(file.open(path, platform::File::Mode::read), name);
    return read_all(file, name);
}

std::string read_standard_input() {
    const std::string name = "standard input";
    platform::File file;
    check_reading(file.open_standard_input(), name);
    return read_all(file, name);
}

} // namespace odewire::io
