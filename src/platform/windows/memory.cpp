#include "platform/memory.hpp"

#include "platform/windows/win32.hpp"

namespace odewire::platform {
namespace {

bool protect(std::span<std::byte> pages, DWORD protection) {
    DWORD before = 0;
    return VirtualProtect(pages.data(), pages.size(), protection, &before) != 0;
}

} // namespace

std::span<std::byte> map_pages(std::size_t size) {
    void* start = VirtualAlloc(nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    return {static_cast<std::byte*>(start), start != nullptr ? size : 0};
}

void unmap_pages(std::span<std::byte> pages) {
    VirtualFree(pages.data(), 0, MEM_RELEASE);
}

bool make_writable(std::span<std::byte> pages) {
    return protect(pages, PAGE_READWRITE);
}

bool make_executable(std::span<std::byte> pages, std::size_t used) {
    return protect(pages, PAGE_EXECUTE_READ) &&
           FlushInstructionCache(GetCurrentProcess(), pages.data(), used) != 0;
}

void set_writing_code(bool /*writing*/) {}

void keep_freed_memory() {}

} // namespace odewire::platform
