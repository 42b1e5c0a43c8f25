#include "io/read_file.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include <fmt/format.h>
#include <sys/stat.h>

#include "odewire/error.hpp"

namespace odewire::io {
namespace {

[[noreturn]] void cannot_read(const std::string& name, int code) {
    throw ModelError(
        fmt::format("cannot read {}: {}", name, std::generic_category().message(code)));
}

void check_size(std::size_t size, const std::string& name) {
    if (size > largest_file) {
        throw ModelError(
            fmt::format("{} is larger than the limit of {} MiB", name, largest_file >> 20U));
    }
}

std::string read_all(std::FILE* file, const std::string& name) {
    std::string bytes;
    struct stat status {};
    if (::fstat(::fileno(file), &status) == 0 && S_ISREG(status.st_mode)) {
        check_size(static_cast<std::size_t>(status.st_size), name);
        bytes.reserve(static_cast<std::size_t>(status.st_size));
    }
    std::array<char, 16384> block{};
    while (const std::size_t count = std::fread(block.data(), 1, block.size(), file)) {
        check_size(bytes.size() + count, name);
        bytes.append(block.data(), count);
    }
    if (std::ferror(file) != 0) {
        cannot_read(name, errno);
    }
    return bytes;
}

} // namespace

std::string read_file(const std::string& path) {
    const std::string name = "'" + path + "'";
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                               std::fclose);
    if (!file) {
        cannot_read(name, errno);
    }
    return read_all(file.get(), name);
}

std::string read_standard_input() {
    return read_all(stdin, "standard input");
}

} // namespace odewire::io
