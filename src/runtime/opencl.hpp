// The part of OpenCL 1.2 that we call, declared here so that building needs no SDK and loading needs no driver.
// tests/cpp/runtime/opencl_test.cpp holds these declarations against Khronos's headers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

// NOLINTBEGIN(readability-identifier-naming): Khronos's own tags, so that our handles are the same types as theirs.
struct _cl_platform_id;
struct _cl_device_id;
struct _cl_context;
struct _cl_command_queue;
struct _cl_mem;
struct _cl_program;
struct _cl_kernel;
struct _cl_event;
// NOLINTEND(readability-identifier-naming)

namespace clstats::runtime::cl {

using Platform = _cl_platform_id*;
using Device = _cl_device_id*;
using Context = _cl_context*;
using Queue = _cl_command_queue*;
using Memory = _cl_mem*;
using Program = _cl_program*;
using Kernel = _cl_kernel*;
using Event = _cl_event*;
using Status = std::int32_t;
using Uint = std::uint32_t;
using Ulong = std::uint64_t;
using Size = std::size_t;

constexpr Status kSuccess = 0, kComplete = 0;
constexpr Status kAllocationFailure = -4, kOutOfResources = -5, kOutOfHostMemory = -6, kBuildFailure = -11;
constexpr Uint kBlocking = 1, kNonBlocking = 0;
constexpr Ulong kTypeCpu = 1 << 1, kTypeGpu = 1 << 2, kTypeAll = 0xFFFFFFFF;
constexpr Ulong kMemoryReadWrite = 1 << 0, kMemoryAllocHostPointer = 1 << 4;
constexpr Ulong kMapRead = 1 << 0, kMapWrite = 1 << 1;

constexpr Uint kPlatformVersion = 0x0901, kPlatformName = 0x0902;
constexpr Uint kDeviceType = 0x1000, kDeviceComputeUnits = 0x1002, kDeviceMaxGroupSize = 0x1004;
constexpr Uint kDeviceDoubleVectorWidth = 0x100B, kDeviceMaxAllocation = 0x1010, kDeviceGlobalMemory = 0x101F;
constexpr Uint kDeviceLocalMemory = 0x1023, kDeviceAvailable = 0x1027, kDeviceCompilerAvailable = 0x1028;
constexpr Uint kDeviceName = 0x102B, kDeviceVendor = 0x102C, kDriverVersion = 0x102D, kDeviceVersion = 0x102F;
constexpr Uint kDeviceDoubleConfig = 0x1032, kDeviceSharesHostMemory = 0x1035;
constexpr Uint kProgramBinarySizes = 0x1165, kProgramBinaries = 0x1166, kProgramBuildLog = 0x1183;
constexpr Uint kKernelArgumentCount = 0x1191, kEventStatus = 0x11D3;

// X(name without its "cl", result, parameters...)
#define CLSTATS_OPENCL_FUNCTIONS(X)                                                                               \
  X(GetPlatformIDs, Status, Uint, Platform*, Uint*)                                                               \
  X(GetPlatformInfo, Status, Platform, Uint, Size, void*, Size*)                                                  \
  X(GetDeviceIDs, Status, Platform, Ulong, Uint, Device*, Uint*)                                                  \
  X(GetDeviceInfo, Status, Device, Uint, Size, void*, Size*)                                                      \
  X(CreateContext, Context, const std::intptr_t*, Uint, const Device*,                                            \
    void (*)(const char*, const void*, Size, void*), void*, Status*)                                              \
  X(ReleaseContext, Status, Context)                                                                              \
  X(CreateCommandQueue, Queue, Context, Device, Ulong, Status*)                                                   \
  X(ReleaseCommandQueue, Status, Queue)                                                                           \
  X(Flush, Status, Queue)                                                                                         \
  X(Finish, Status, Queue)                                                                                        \
  X(CreateBuffer, Memory, Context, Ulong, Size, void*, Status*)                                                   \
  X(ReleaseMemObject, Status, Memory)                                                                             \
  X(EnqueueWriteBuffer, Status, Queue, Memory, Uint, Size, Size, const void*, Uint, const Event*, Event*)         \
  X(EnqueueReadBuffer, Status, Queue, Memory, Uint, Size, Size, void*, Uint, const Event*, Event*)                \
  X(EnqueueMapBuffer, void*, Queue, Memory, Uint, Ulong, Size, Size, Uint, const Event*, Event*, Status*)         \
  X(EnqueueUnmapMemObject, Status, Queue, Memory, void*, Uint, const Event*, Event*)                              \
  X(CreateProgramWithSource, Program, Context, Uint, const char**, const Size*, Status*)                          \
  X(CreateProgramWithBinary, Program, Context, Uint, const Device*, const Size*, const unsigned char**, Status*,  \
    Status*)                                                                                                      \
  X(BuildProgram, Status, Program, Uint, const Device*, const char*, void (*)(Program, void*), void*)             \
  X(GetProgramInfo, Status, Program, Uint, Size, void*, Size*)                                                    \
  X(GetProgramBuildInfo, Status, Program, Device, Uint, Size, void*, Size*)                                       \
  X(ReleaseProgram, Status, Program)                                                                              \
  X(CreateKernel, Kernel, Program, const char*, Status*)                                                          \
  X(GetKernelInfo, Status, Kernel, Uint, Size, void*, Size*)                                                      \
  X(SetKernelArg, Status, Kernel, Uint, Size, const void*)                                                        \
  X(ReleaseKernel, Status, Kernel)                                                                                \
  X(EnqueueNDRangeKernel, Status, Queue, Kernel, Uint, const Size*, const Size*, const Size*, Uint, const Event*, \
    Event*)                                                                                                       \
  X(GetEventInfo, Status, Event, Uint, Size, void*, Size*)                                                        \
  X(WaitForEvents, Status, Uint, const Event*)                                                                    \
  X(ReleaseEvent, Status, Event)

struct Api {
#define CLSTATS_DECLARE(name, result, ...) result (*name)(__VA_ARGS__) = nullptr;  // NOLINT(*-macro-parentheses)
  CLSTATS_OPENCL_FUNCTIONS(CLSTATS_DECLARE)
#undef CLSTATS_DECLARE
};

/// Opens the ICD loader on first use. Returns what is wrong with it, or "" when api() may be called.
const std::string& loader_fault();

const Api& api();

/// Throws OutOfMemory or Error unless `status` is success. `action` completes "OpenCL could not ...".
void check(Status status, std::string_view action);

/// Releases a handle, except in a forked child, where any call into the driver may hang.
struct Release {
  void operator()(Context) const;
  void operator()(Queue) const;
  void operator()(Memory) const;
  void operator()(Program) const;
  void operator()(Kernel) const;
  void operator()(Event) const;
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// Calls one of the clCreate functions, which report their status through a last parameter.
template <class Function, class... Arguments>
auto create(std::string_view action, Function function, Arguments... arguments) {
  Status status = kSuccess;
  auto* handle = function(arguments..., &status);
  check(status, action);
  return Owned<decltype(handle)>(handle);
}

/// Calls one of the clGet...Info functions. A driver that has no answer gives zero.
template <class Value, class Function, class... Arguments>
Value query(Function function, Arguments... arguments) {
  Value value{};
  return function(arguments..., sizeof value, &value, nullptr) == kSuccess ? value : Value{};
}

/// The same for text, without the padding that some drivers add.
template <class Function, class... Arguments>
std::string query_text(Function function, Arguments... arguments) {
  Size size = 0;
  if (function(arguments..., 0, nullptr, &size) != kSuccess) return {};
  std::string text(size, '\0');
  if (function(arguments..., size, text.data(), nullptr) != kSuccess) return {};
  constexpr std::string_view kPadding(" \n\0", 3);
  text.erase(text.find_last_not_of(kPadding) + 1);
  return text.erase(0, text.find_first_not_of(kPadding));
}

}  // namespace clstats::runtime::cl
