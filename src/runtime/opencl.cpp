#include "runtime/opencl.hpp"

#include <clstats/error.hpp>

#include "runtime/device.hpp"
#include "runtime/system.hpp"

namespace clstats::runtime::cl {
namespace {

Api functions_in_use;

std::string describe(Status status) {
  const std::string code = "error " + std::to_string(status);
  switch (status) {
    case -2: return "the device is not available (" + code + ")";
    case kAllocationFailure: return "the device is out of memory (" + code + ")";
    case kOutOfResources: return "the device ran out of resources or a kernel faulted (" + code + ")";
    case kOutOfHostMemory: return "the host is out of memory (" + code + ")";
    case -14: return "an earlier command failed on the device (" + code + ")";
    case -36: return "the queue is no longer valid, as happens after a kernel faults (" + code + ")";
    case -43: return "the build options are not valid (" + code + ")";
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

const Api& api() { return functions_in_use; }

void use(const Api& functions) { functions_in_use = functions; }

std::string failure(Status status, std::string_view action) {
  return "OpenCL could not " + std::string(action) + ": " + describe(status) + ".";
}

void check(Status status, std::string_view action) {
  if (status == kSuccess) return;
  const std::string message = failure(status, action);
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
