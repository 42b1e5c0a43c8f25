#include "platform/pages.hpp"

#include <array>
#include <atomic>
#include <cstring>

#include "platform/memory.hpp"

namespace odewire::platform {
namespace {

// Mapping pages, faulting them in and unmapping them takes as long as compiling a small kernel.
// So a few mappings are kept for the next kernels, writable, with their size in their first bytes.
std::array<std::atomic<std::byte*>, 4> spare_mappings;
constexpr std::size_t largest_spare = std::size_t{1} << 20U;

/// A spare that is too small is dropped, so that the spares grow to the sizes in use.
std::span<std::byte> take_spare(std::size_t least_size) {
    for (std::atomic<std::byte*>& spare : spare_mappings) {
        if (std::byte* start = spare.exchange(nullptr)) {
            std::size_t size = 0;
            std::memcpy(&size, start, sizeof size);
            if (size >= least_size) {
                return {start, size};
            }
            unmap_pages({start, size});
            break;
        }
    }
    return {};
}

bool keep_spare(std::span<std::byte> bytes) {
    const std::size_t size = bytes.size();
    for (std::atomic<std::byte*>& spare : spare_mappings) {
        if (size <= largest_spare && spare.load() == nullptr && make_writable(bytes)) {
            std::memcpy(bytes.data(), &size, sizeof size);
            std::byte* vacant = nullptr;
            return spare.compare_exchange_strong(vacant, bytes.data());
        }
    }
    return false;
}

} // namespace

Pages::Pages(std::size_t size) : bytes_(take_spare(size)) {
    if (bytes_.empty()) {
        bytes_ = map_pages(size);
    }
    set_writing_code(!bytes_.empty());
}

Pages::~Pages() {
    set_writing_code(true);
    if (!bytes_.empty() && !keep_spare(bytes_)) {
        unmap_pages(bytes_);
    }
    set_writing_code(false);
}

bool Pages::seal(std::size_t used) {
    set_writing_code(false);
    return make_executable(bytes_, used);
}

} // namespace odewire::platform
