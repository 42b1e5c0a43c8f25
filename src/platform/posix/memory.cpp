#include "platform/memory.hpp"

#include <sys/mman.h>

#if defined(__APPLE__) && defined(__aarch64__)
#include <libkern/OSCacheControl.h>
#include <pthread.h>
#elif defined(__GLIBC__)
#include <malloc.h>
#endif

namespace odewire::platform {
namespace {

std::span<std::byte> map_with(std::size_t size, int protection, int flags) {
    void* start = mmap(nullptr, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    return start == MAP_FAILED ? std::span<std::byte>()
                               : std::span(static_cast<std::byte*>(start), size);
}

} // namespace

#if defined(__APPLE__) && defined(__aarch64__)
std::span<std::byte> map_pages(std::size_t size) {
    return map_with(size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_JIT);
}

bool make_writable(std::span<std::byte> /*pages*/) {
    return true;
}

bool make_executable(std::span<std::byte> pages, std::size_t used) {
    sys_icache_invalidate(pages.data(), used);
    return true;
}

void set_writing_code(bool writing) {
    pthread_jit_write_protect_np(writing ? 0 : 1);
}
#else
std::span<std::byte> map_pages(std::size_t size) {
    return map_with(size, PROT_READ | PROT_WRITE, MAP_NORESERVE);
}

bool make_writable(std::span<std::byte> pages) {
    return mprotect(pages.data(), pages.size(), PROT_READ | PROT_WRITE) == 0;
}

bool make_executable(std::span<std::byte> pages, std::size_t used) {
    auto* start = reinterpret_cast<char*>(pages.data());
    __builtin___clear_cache(start, start + used);
    return mprotect(start, pages.size(), PROT_READ | PROT_EXEC) == 0;
}

void set_writing_code(bool /*writing*/) {}
#endif

void unmap_pages(std::span<std::byte> pages) {
    munmap(pages.data(), pages.size());
}

void keep_freed_memory() {
#if defined(__GLIBC__)
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
#endif
}

} // namespace odewire::platform
