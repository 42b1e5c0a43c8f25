// Writing that either succeeds or says so, and never harms what was there.
#pragma once

#include <string>
#include <string_view>

#include "odewire/error.hpp"
#include "platform/file.hpp"

namespace odewire::io {

/// Whoever read our output has gone, as `head` does.
class ClosedPipe : public SystemError {
public:
    using SystemError::SystemError;
};

/// A buffered destination. A regular file appears, or replaces the old one, only at `commit`; it
/// keeps the old one's permissions, and links to it stay links. Devices and pipes are written as
/// they are. A failure throws SystemError, or ModelError if the path itself is wrong.
class Output {
public:
    /// An empty path, or "-", is standard output.
    explicit Output(const std::string& path = "");
    Output(const Output&) = delete;
    Output& operator=(const Output&) = delete;
    ~Output();

    void write(std::string_view text);
    void flush();
    void commit();
    /// Whether a flush would print something on a terminal.
    bool has_text_for_terminal() const;

private:
    void open_beside(const std::string& path);
    void check(std::error_code error) const;

    std::string name_;
    std::string target_;
    std::string temporary_; ///< Empty when writing in place.
    std::string buffer_;
    platform::File file_;
};

/// The whole of a file, or of standard output, at once.
void write_file(const std::string& path, std::string_view text);

/// Whether a path ends in the lower-case extension, such as ".json", in either case.
bool has_extension(std::string_view path, std::string_view extension);
/// Whether rows sent there make a regular CSV file, rather than JSON or a stream.
bool is_csv_file(const std::string& path);
/// Whether two paths lead to one regular file, present or yet to be made.
bool same_file(const std::string& a, const std::string& b);

} // namespace odewire::io
