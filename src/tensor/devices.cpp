#include "runtime/choice.hpp"
#include "runtime/remedies.hpp"
#include "runtime/system.hpp"
#include "tensor/context.hpp"

namespace clstats {
namespace {

std::atomic<tensor::Context*> context_in_use = nullptr;

}  // namespace

const std::string& DeviceHandle::name() const { return context_->device().info().name; }

DeviceStatistics DeviceHandle::statistics() const {
  const runtime::PoolStatistics pool = context_->device().pool_statistics();
  return {.launches = context_->launches(),
          .programs_built = context_->device().programs_compiled(),
          .hits = pool.hits,
          .misses = pool.misses,
          .bytes_in_use = pool.bytes_in_use,
          .peak_bytes_in_use = pool.peak_bytes_in_use,
          .idle_bytes = pool.idle_bytes};
}

void DeviceHandle::trim_pool() const { context_->device().trim_pool(); }

void DeviceHandle::synchronize(const std::function<void()>& poll) const {
  if (poll) context_->device().wait(poll);
  context_->device().wait();  // for what CLBlast and PyOpenCL have queued
}

void* DeviceHandle::native_device() const { return context_->device().handles().device; }
void* DeviceHandle::native_context() const { return context_->device().handles().context; }
void* DeviceHandle::native_queue() const { return context_->device().handles().queue; }

std::vector<DeviceHandle> DeviceManager::discover() {
  std::vector<DeviceHandle> found;
  const std::vector<runtime::DeviceInfo> devices = runtime::list_devices();
  for (std::size_t k = 0; k < devices.size(); ++k) {
    if (devices[k].fault.empty()) found.emplace_back(tensor::Context::of(runtime::open_device(k)));
  }
  return found;
}

DeviceHandle DeviceManager::choose(std::string_view request) {
  if (runtime::lower_case(request) == "host") {
    throw DeviceError(
        "Tensors need an OpenCL device, and \"host\" is none. Choose \"cpu\", and if there is no such device, " +
        runtime::cpu_remedy(runtime::describe_host()) + ".");
  }
  runtime::Device* device = nullptr;
  try {
    device = runtime::choose_device(request, runtime::Precision::Single);
  } catch (const Error& error) {
    throw DeviceError(error.what());
  }
  if (device == nullptr)
    throw DeviceError("Tensors need an OpenCL device. " + runtime::why_no_device(runtime::Precision::Single));
  return DeviceHandle(tensor::Context::of(*device));
}

DeviceHandle DeviceManager::current() {
  const tensor::Context* const context = context_in_use;
  if (context == nullptr) use(choose(runtime::variable("CLSTATS_DEVICE")));
  if (context != nullptr && context->device().is_lost()) use(choose(context->device().info().name));
  return DeviceHandle(*context_in_use);
}

void DeviceManager::use(DeviceHandle device) { context_in_use = &device.context(); }

DeviceProfile device_profile(DeviceHandle device) {
  const runtime::DeviceInfo& info = device.context().device().info();
  return {.name = info.name,
          .vendor = info.vendor,
          .platform = info.platform,
          .version = info.version,
          .device_type = runtime::name_of(info.type),
          .extensions = info.extensions,
          .compute_units = info.compute_units,
          .preferred_vector_width_float = info.float_vector_width,
          .max_work_group_size = info.max_group_size,
          .global_mem_size = info.global_memory,
          .local_mem_size = info.local_memory,
          .max_allocation = info.max_allocation,
          .has_fp64 = info.fp64,
          .has_fp16 = info.fp16,
          .has_subgroups = info.sub_groups};
}

}  // namespace clstats
