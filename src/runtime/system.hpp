// All that the runtime asks of the operating system.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <span>

namespace clstats::runtime {

#ifdef __APPLE__
inline constexpr const char* kOpenClLoader = "/System/Library/Frameworks/OpenCL.framework/OpenCL";
#else
inline constexpr const char* kOpenClLoader = "libOpenCL.so.1";
#endif

/// Opens a shared library for the rest of the process; nullptr when there is none.
void* open_library(const char* name);

/// As for a linked program, a preloaded definition comes first: that is how the oclgrind command takes over.
void* find_symbol(void* library, const char* name);

/// Records that this process has started OpenCL drivers, whose threads and handles a forked child does not inherit.
void claim_drivers();

/// Whether this process was forked from one that had claimed the drivers.
bool is_forked_child();

/// Throws an Error with the remedy in such a child, where a call into the driver would hang.
void refuse_forked_child();

/// Runs `driver_call`, then puts back the signal handlers that it replaced. Drivers built on LLVM take over SIGINT,
/// SIGSEGV and a dozen more, which belong to the host program. SIGFPE stays theirs: a CPU driver needs it to keep
/// an integer division by zero in a kernel from ending the process.
void keeping_signal_handlers(const std::function<void()>& driver_call);

/// CLSTATS_CACHE_DIR, or clstats' folder in the user's cache. Empty when the user has no home.
std::filesystem::path cache_folder();

/// Hints that `memory` is about to be overwritten, so that fresh pages arrive 2 MB at a time and not 4 KB.
void prefer_huge_pages(std::span<std::byte> memory);

}  // namespace clstats::runtime
