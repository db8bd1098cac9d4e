// The part of OpenCL 1.2 that we call, declared here so that building needs no SDK and loading needs no driver.
// tests/cpp/runtime/opencl_test.cpp holds these declarations against Khronos's headers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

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

constexpr Uint kPlatformVersion = 0x0901, kPlatformName = 0x0902, kPlatformVendor = 0x0903;
constexpr Uint kDeviceType = 0x1000, kDeviceComputeUnits = 0x1002, kDeviceMaxGroupSize = 0x1004;
constexpr Uint kDeviceDoubleVectorWidth = 0x100B, kDeviceMaxAllocation = 0x1010, kDeviceGlobalMemory = 0x101F;
constexpr Uint kDeviceLocalMemory = 0x1023, kDeviceAvailable = 0x1027, kDeviceCompilerAvailable = 0x1028;
constexpr Uint kDeviceName = 0x102B, kDeviceVendor = 0x102C, kDriverVersion = 0x102D, kDeviceVersion = 0x102F;
constexpr Uint kDeviceDoubleConfig = 0x1032, kDeviceSharesHostMemory = 0x1035, kDeviceCudaCapability = 0x4000;
constexpr Uint kDeviceFloatVectorWidth = 0x100A, kDeviceMegahertz = 0x100C, kDeviceConstantMemory = 0x1020;
constexpr Uint kDevicePlatform = 0x1031, kDeviceMaxGroupSides = 0x1005, kDeviceMaxArgumentBytes = 0x1017;
constexpr Uint kDeviceExtensions = 0x1030, kMemorySize = 0x1102, kMemoryContext = 0x1106;
constexpr Uint kProgramKernelCount = 0x1167, kProgramKernelNames = 0x1168;
constexpr Uint kProgramBinarySizes = 0x1165, kProgramBinaries = 0x1166, kProgramBuildLog = 0x1183;
constexpr Uint kKernelArgumentCount = 0x1191, kEventStatus = 0x11D3;
constexpr Uint kArgumentSpace = 0x1196, kArgumentType = 0x1198, kArgumentQualifiers = 0x1199, kArgumentName = 0x119A;
constexpr Uint kSpaceGlobal = 0x119B, kQualifierConst = 1 << 0;
constexpr Uint kKernelMaxGroupSize = 0x11B0, kKernelRequiredGroupSize = 0x11B1, kKernelLocalMemory = 0x11B2;
constexpr Uint kKernelGroupSizeMultiple = 0x11B3;

// X(name without its "cl", place in a driver's dispatch table, result, parameters...)
#define CLSTATS_OPENCL_FUNCTIONS(X)                                                                                   \
  X(GetPlatformIDs, 0, Status, Uint, Platform*, Uint*)                                                                \
  X(GetPlatformInfo, 1, Status, Platform, Uint, Size, void*, Size*)                                                   \
  X(GetDeviceIDs, 2, Status, Platform, Ulong, Uint, Device*, Uint*)                                                   \
  X(GetDeviceInfo, 3, Status, Device, Uint, Size, void*, Size*)                                                       \
  X(CreateContext, 4, Context, const std::intptr_t*, Uint, const Device*,                                             \
    void (*)(const char*, const void*, Size, void*), void*, Status*)                                                  \
  X(ReleaseContext, 7, Status, Context)                                                                               \
  X(CreateCommandQueue, 9, Queue, Context, Device, Ulong, Status*)                                                    \
  X(ReleaseCommandQueue, 11, Status, Queue)                                                                           \
  X(Flush, 46, Status, Queue)                                                                                         \
  X(Finish, 47, Status, Queue)                                                                                        \
  X(CreateBuffer, 14, Memory, Context, Ulong, Size, void*, Status*)                                                   \
  X(RetainMemObject, 17, Status, Memory)                                                                              \
  X(GetMemObjectInfo, 20, Status, Memory, Uint, Size, void*, Size*)                                                   \
  X(ReleaseMemObject, 18, Status, Memory)                                                                             \
  X(EnqueueWriteBuffer, 49, Status, Queue, Memory, Uint, Size, Size, const void*, Uint, const Event*, Event*)         \
  X(EnqueueReadBuffer, 48, Status, Queue, Memory, Uint, Size, Size, void*, Uint, const Event*, Event*)                \
  X(EnqueueCopyBuffer, 50, Status, Queue, Memory, Memory, Size, Size, Size, Uint, const Event*, Event*)               \
  X(EnqueueMapBuffer, 56, void*, Queue, Memory, Uint, Ulong, Size, Size, Uint, const Event*, Event*, Status*)         \
  X(EnqueueUnmapMemObject, 58, Status, Queue, Memory, void*, Uint, const Event*, Event*)                              \
  X(CreateProgramWithSource, 26, Program, Context, Uint, const char**, const Size*, Status*)                          \
  X(CreateProgramWithBinary, 27, Program, Context, Uint, const Device*, const Size*, const unsigned char**, Status*,  \
    Status*)                                                                                                          \
  X(BuildProgram, 30, Status, Program, Uint, const Device*, const char*, void (*)(Program, void*), void*)             \
  X(GetProgramInfo, 32, Status, Program, Uint, Size, void*, Size*)                                                    \
  X(GetProgramBuildInfo, 33, Status, Program, Device, Uint, Size, void*, Size*)                                       \
  X(ReleaseProgram, 29, Status, Program)                                                                              \
  X(CreateKernel, 34, Kernel, Program, const char*, Status*)                                                          \
  X(GetKernelInfo, 39, Status, Kernel, Uint, Size, void*, Size*)                                                      \
  X(GetKernelWorkGroupInfo, 40, Status, Kernel, Device, Uint, Size, void*, Size*)                                     \
  X(GetKernelArgInfo, 101, Status, Kernel, Uint, Uint, Size, void*, Size*)                                            \
  X(SetKernelArg, 38, Status, Kernel, Uint, Size, const void*)                                                        \
  X(ReleaseKernel, 37, Status, Kernel)                                                                                \
  X(EnqueueNDRangeKernel, 59, Status, Queue, Kernel, Uint, const Size*, const Size*, const Size*, Uint, const Event*, \
    Event*)                                                                                                           \
  X(GetEventInfo, 42, Status, Event, Uint, Size, void*, Size*)                                                        \
  X(WaitForEvents, 41, Status, Uint, const Event*)                                                                    \
  X(ReleaseEvent, 44, Status, Event)

struct Api {
#define CLSTATS_DECLARE(name, slot, result, ...) result (*name)(__VA_ARGS__) = nullptr;  // NOLINT(*-macro-parentheses)
  CLSTATS_OPENCL_FUNCTIONS(CLSTATS_DECLARE)
#undef CLSTATS_DECLARE
};

/// The functions to call. They are null until discovery has called use().
const Api& api();
void use(const Api& functions);

/// A sentence on a call that failed. `action` completes "OpenCL could not ...".
std::string failure(Status status, std::string_view action);

/// Throws OutOfMemory or Error, with that sentence, unless `status` is success.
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

/// Calls one of the clGet...IDs functions. "None found" is an error to them, and a normal state to us.
template <class Handle, class Function, class... Arguments>
std::vector<Handle> enumerate(Function function, Arguments... arguments) {
  Uint count = 0;
  if (function(arguments..., 0, nullptr, &count) != kSuccess || count == 0) return {};
  std::vector<Handle> handles(count);
  if (function(arguments..., count, handles.data(), nullptr) != kSuccess) return {};
  return handles;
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
