// What the system does for `Pages`, and for the heap.
#pragma once

#include <cstddef>
#include <span>

namespace odewire::platform {

/// Writable pages that can later hold code, or none if the system refuses.
std::span<std::byte> map_pages(std::size_t size);
void unmap_pages(std::span<std::byte> pages);

bool make_writable(std::span<std::byte> pages);
/// Also makes the processor see the first `used` bytes afresh.
bool make_executable(std::span<std::byte> pages, std::size_t used);

/// On Apple silicon, all such pages are writable or executable at once, for each thread apart. So a
/// thread must say when it writes, and can run no machine code meanwhile. Elsewhere it does
/// nothing.
void set_writing_code(bool writing);

/// Building a large model frees and takes blocks of many megabytes. By default glibc gives each
/// back to the system, and every page of the next must be faulted in afresh. For a program to call,
/// since it affects the whole process.
void keep_freed_memory();

} // namespace odewire::platform
