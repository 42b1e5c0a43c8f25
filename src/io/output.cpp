#include "io/output.hpp"

#include <fmt/format.h>

#include "io/cell.hpp"
#include "platform/paths.hpp"
#include "platform/process.hpp"

namespace odewire::io {
namespace {

using platform::Entry;

constexpr std::size_t buffer_size = 1U << 16U;

} // namespace

Output::Output(const std::string& path) : name_("'" + path + "'") {
    if (path.empty() || path == "-") {
        name_ = "standard output";
        check(file_.open_standard_output());
        return;
    }
    target_ = platform::follow_links(path);
    const Entry old = platform::entry_named(target_);
    if (old == Entry::missing) {
        open_beside(target_);
    } else if (old != Entry::file) {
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
        platform::remove_file(temporary_);
    }
}

void Output::open_beside(const std::string& path) {
    std::error_code error;
    int attempt = 0;
    do {
        const auto name = fmt::format(".odewire-{}-{}.part", platform::process_id(), attempt++);
        temporary_ = platform::path_beside(path, name);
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
    if (!temporary_.empty() && platform::entry_at(target_) != Entry::missing) {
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
    const Entry entry = platform::entry_at(path);
    const bool stream = path.empty() || path == "-" || platform::names_stream(path);
    return !stream && !has_extension(path, ".json") && entry != Entry::folder &&
           entry != Entry::stream;
}

bool same_file(const std::string& a, const std::string& b) {
    const auto resolved = [](const std::string& path) {
        return platform::resolved_path(platform::follow_links(path));
    };
    if (a.empty() || b.empty() || platform::entry_at(a) == Entry::stream) {
        return false;
    }
    const std::optional<std::string> first = resolved(a);
    return first && first == resolved(b);
}

} // namespace odewire::io
