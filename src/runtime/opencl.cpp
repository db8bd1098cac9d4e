#include "runtime/opencl.hpp"

#include <clstats/error.hpp>

#include "runtime/device.hpp"
#include "runtime/system.hpp"

namespace clstats::runtime::cl {
namespace {

struct Loader {
  Api api;
  std::string fault;
};

Loader open_loader() {
  Loader loader;
  void* library = open_library(kOpenClLoader);
  if (!library) return {{}, std::string("the OpenCL loader (") + kOpenClLoader + ") is not installed"};
#define CLSTATS_LOOK_UP(name, ...)                                                                 \
  loader.api.name = reinterpret_cast<decltype(loader.api.name)>(find_symbol(library, "cl" #name)); \
  if (!loader.api.name) loader.fault = "the OpenCL loader lacks cl" #name;
  CLSTATS_OPENCL_FUNCTIONS(CLSTATS_LOOK_UP)
#undef CLSTATS_LOOK_UP
  return loader;
}

const Loader& loader() {
  static const auto* const instance = new Loader(open_loader());  // Outlives every static that holds a handle.
  return *instance;
}

std::string describe(Status status) {
  const std::string code = "error " + std::to_string(status);
  switch (status) {
    case -2: return "the device is not available (" + code + ")";
    case kAllocationFailure: return "the device is out of memory (" + code + ")";
    case kOutOfResources: return "the device ran out of resources or a kernel faulted (" + code + ")";
    case kOutOfHostMemory: return "the host is out of memory (" + code + ")";
    case -14: return "an earlier command failed on the device (" + code + ")";
    case -36: return "the queue is no longer valid, as happens after a kernel faults (" + code + ")";
    case -46: return "the program has no kernel of that name (" + code + ")";
    case -38:
    case -50:
    case -51: return "the value does not have the parameter's type (" + code + ")";
    case -54:
    case -55: return "the kernel cannot run in work-groups of that size (" + code + ")";
    default: return code;
  }
}

template <class Handle>
void release(Status (*function)(Handle), Handle handle) {
  if (!is_forked_child()) function(handle);
}

}  // namespace

const std::string& loader_fault() { return loader().fault; }

const Api& api() { return loader().api; }

void check(Status status, std::string_view action) {
  if (status == kSuccess) return;
  const std::string message = "OpenCL could not " + std::string(action) + ": " + describe(status) + ".";
  if (status == kAllocationFailure || status == kOutOfResources || status == kOutOfHostMemory)
    throw OutOfMemory(message + " Use less data in one call, or stop other programs that use the device.");
  throw Error(message);
}

void Release::operator()(Context context) const { release(api().ReleaseContext, context); }
void Release::operator()(Queue queue) const { release(api().ReleaseCommandQueue, queue); }
void Release::operator()(Memory memory) const { release(api().ReleaseMemObject, memory); }
void Release::operator()(Program program) const { release(api().ReleaseProgram, program); }
void Release::operator()(Kernel kernel) const { release(api().ReleaseKernel, kernel); }
void Release::operator()(Event event) const { release(api().ReleaseEvent, event); }

}  // namespace clstats::runtime::cl
