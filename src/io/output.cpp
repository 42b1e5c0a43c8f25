#include "io/output.hpp"

#include <filesystem>

#include <fmt/format.h>

#include "io/cell.hpp"
#include "platform/process.hpp"

namespace odewire::io {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t buffer_size = 1U << 16U;

} // namespace

Output::Output(const std::string& path) : name_("'" + path + "'") {
    if (path.empty() || path == "-") {
        name_ = "standard output";
        check(file_.open_standard_output());
        return;
    }
    target_ = platform::follow_links(path);
    std::error_code error;
    const fs::file_status old = fs::symlink_status(target_, error);
    const bool stream = platform::names_stream(target_);
    if (!stream && error == std::errc::no_such_file_or_directory) {
        open_beside(target_);
    } else if (stream || !fs::is_regular_file(old)) {
        check(file_.open(path, platform::File::Mode::append));
    } else {
        check(platform::check_writable(path));
        open_beside(target_);
        file_.copy_access_from(target_);
    }
}

Output::~Output() {
    file_.close();
    if (!temporary_.empty()) {
        std::error_code ignored;
        fs::remove(temporary_, ignored);
    }
}

void Output::open_beside(const std::string& path) {
    const fs::path folder = fs::path(path).parent_path();
    std::error_code error;
    int attempt = 0;
    do {
        const auto name = fmt::format(".odewire-{}-{}.part", platform::process_id(), attempt++);
        temporary_ = (folder / name).string();
        error = file_.open(temporary_, platform::File::Mode::create);
    } while (error == std::errc::file_exists);
    check(error);
}

void Output::check(std::error_code error) const {
    if (!error) {
        return;
    }
    const bool no_folder = error == std::errc::no_such_file_or_directory;
    const std::string message = fmt::format(
        "cannot write {}: {}", name_, no_folder ? "its folder does not exist" : error.message());
    if (error == std::errc::broken_pipe) {
        throw ClosedPipe(message);
    }
    if (no_folder || error == std::errc::not_a_directory || error == std::errc::is_a_directory ||
        error == std::errc::filename_too_long) {
        throw ModelError(message);
    }
    throw SystemError(message);
}

void Output::write(std::string_view text) {
    buffer_ += text;
    if (buffer_.size() >= buffer_size) {
        flush();
    }
}

void Output::flush() {
    check(file_.write(buffer_));
    buffer_.clear();
}

void Output::commit() {
    flush();
    // The new contents must be on the disk before the old ones go.
    if (std::error_code unknown; !temporary_.empty() && fs::exists(target_, unknown)) {
        check(file_.sync());
    }
    check(file_.close());
    if (!temporary_.empty()) {
        check(platform::replace_file(temporary_, target_));
    }
    temporary_.clear();
}

bool Output::has_text_for_terminal() const {
    return !buffer_.empty() && file_.is_terminal();
}

void write_file(const std::string& path, std::string_view text) {
    Output output(path);
    output.write(text);
    output.commit();
}

bool has_extension(std::string_view path, std::string_view extension) {
    return lower_case(path).ends_with(extension);
}

bool is_csv_file(const std::string& path) {
    std::error_code error;
    const auto status = std::filesystem::status(path, error);
    const bool stream = path.empty() || path == "-" || platform::names_stream(path);
    return !stream && !has_extension(path, ".json") && (!exists(status) || is_regular_file(status));
}

bool same_file(const std::string& a, const std::string& b) {
    std::error_code error;
    const auto resolved = [](const std::string& path) {
        return platform::resolved_path(platform::follow_links(path));
    };
    if (a.empty() || b.empty() || fs::is_other(a, error)) {
        return false;
    }
    const std::optional<std::string> first = resolved(a);
    return first && first == resolved(b);
}

} // namespace odewire::io
