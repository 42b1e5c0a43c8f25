// Paths, which are UTF-8. On Windows, std::filesystem and the C library would take them for text in
// another encoding, so other layers use neither.
#pragma once

#include <cstdint>
#include <istream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

namespace odewire::platform {

enum class Entry { missing, file, folder, link, stream, unknown };

/// What a path leads to, through any links.
Entry entry_at(const std::string& path);
/// Likewise, but a link is a link.
Entry entry_named(const std::string& path);

/// Zero unless it is a regular file.
std::uint64_t file_size(const std::string& path);

/// For a file too large to read at once. It has failed if the file cannot be opened.
std::unique_ptr<std::istream> open_stream(const std::string& path);

/// Does nothing if it cannot.
void remove_file(const std::string& path);

/// Renames a closed file. Whatever ends the process, `to` is either the old file or the new.
[[nodiscard]] std::error_code replace_file(const std::string& from, const std::string& to);

/// Why an existing file may not be written, or no error.
std::error_code check_writable(const std::string& path);

/// A path that is relative to the folder of `origin`, unless it is absolute.
std::string path_beside(const std::string& origin, std::string_view path);

/// Without the "." and ".." that the text alone can resolve.
std::string normal_path(const std::string& path);

/// Whether the name alone makes it a stream, as with /dev/stdout or NUL.
bool names_stream(const std::string& path);

/// Where a chain of symbolic links ends, even if nothing is there yet. A link to an open file,
/// such as /dev/stdout leads to, is not followed: that file's owner expects it to stay.
std::string follow_links(const std::string& path);

/// Absolute, with forward slashes, and the same for every path to one file, which need not exist.
std::optional<std::string> resolved_path(const std::string& path);

} // namespace odewire::platform
