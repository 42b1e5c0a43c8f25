#include "sbml/gunzip.hpp"

#include <array>
#include <memory>
#include <new>

#include <fmt/format.h>
#define ZLIB_CONST
#include <zlib.h>

#include "sbml/fail.hpp"

namespace odewire::sbml {

namespace {

constexpr std::size_t most_unpacked_megabytes = 128;
constexpr int gzip_window = MAX_WBITS + 16;

bool is_gzip(std::string_view bytes) {
    return bytes.starts_with("\x1F\x8B");
}

} // namespace

std::string gunzip(std::string_view bytes, const std::string& origin) {
    if (!is_gzip(bytes)) {
        return std::string(bytes);
    }
    z_stream stream{};
    if (inflateInit2(&stream, gzip_window) != Z_OK) {
        throw std::bad_alloc();
    }
    const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, inflateEnd);
    stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream.avail_in = static_cast<uInt>(bytes.size());

    std::string content;
    std::array<char, 1U << 15U> chunk{};
    while (true) {
        stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
        stream.avail_out = chunk.size();
        const int status = inflate(&stream, Z_NO_FLUSH);
        if (status != Z_OK && status != Z_STREAM_END) {
            fail(origin, 0, "the gzip file is damaged or cut short");
        }
        content.append(chunk.data(), chunk.size() - stream.avail_out);
        if (content.size() > most_unpacked_megabytes << 20U) {
            fail(origin, 0,
                 fmt::format("the gzip file unpacks to more than {} MB", most_unpacked_megabytes));
        }
        if (status == Z_STREAM_END) {
            // A gzip file may be several, joined end to end.
            if (!is_gzip(bytes.substr(bytes.size() - stream.avail_in))) {
                return content;
            }
            inflateReset(&stream);
        }
    }
}

} // namespace odewire::sbml
