#include "runtime/device.hpp"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <thread>

#include "runtime/buffer_pool.hpp"
#include "runtime/program_cache.hpp"
#include "runtime/staging_ring.hpp"
#include "runtime/system.hpp"

namespace clstats::runtime {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

std::optional<Staging> default_staging(const DeviceInfo& info) {
  if (info.type != DeviceType::Gpu || info.shares_host_memory) return std::nullopt;
  Staging staging;
  staging.threads = std::clamp<std::size_t>(std::thread::hardware_concurrency() * 3 / 4, 1, staging.threads);
  return staging;
}

void check_range(const Buffer& buffer, std::size_t offset, std::size_t size) {
  if (offset > buffer.size() || size > buffer.size() - offset)
    throw InternalError("a transfer of " + std::to_string(size) + " bytes at offset " + std::to_string(offset) +
                        " overruns a buffer of " + std::to_string(buffer.size()));
}

bool is_complete(cl::Event event) {
  cl::Status progress = cl::kComplete;
  cl::check(cl::api().GetEventInfo(event, cl::kEventStatus, sizeof progress, &progress, nullptr), "run a kernel");
  if (progress < 0) cl::check(progress, "run a kernel");
  return progress == cl::kComplete;
}

/// OpenCL has no wait with a timeout, so ask repeatedly: eagerly for `spin`, since no sleep is as short as a short
/// kernel, and then between sleeps that add a small fraction to the time already spent.
void wait_for(cl::Event event, Clock::duration spin, const std::function<void()>& poll) {
  const auto start = Clock::now();
  auto polled = start;
  while (!is_complete(event)) {
    const auto now = Clock::now();
    if (now - polled >= 50ms) {
      polled = now;
      poll();
    } else if (now - start < spin) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::min<Clock::duration>((now - start) / 64, 2ms));
    }
  }
}

}  // namespace

struct Device::State {
  State(cl::Device id, DeviceInfo device_info)
      : info(std::move(device_info)),
        context(cl::create("open " + info.name, cl::api().CreateContext, nullptr, 1U, &id, nullptr, nullptr)),
        queue(cl::create("open " + info.name, cl::api().CreateCommandQueue, context.get(), id, 0U)),
        pool(context.get(), info.global_memory / 4),
        programs(context.get(), id, info),
        staging(default_staging(info)) {}

  /// Runs `step`, and once more if it ran out of memory that the pool was holding. A driver may put off allocating a
  /// buffer until its first use, so transfers and launches need this too.
  template <class Step>
  auto making_room(Step step) {
    try {
      return step();
    } catch (const OutOfMemory&) {
      if (!pool.trim()) throw;
      cl::api().Finish(queue.get());  // Memory is freed only once the commands that use it have run.
      return step();
    }
  }

  /// The ring for a transfer of `size` bytes, or null for a plain one. The caller holds transfer_mutex.
  StagingRing* ring_for(std::size_t size) {
    if (!staging || size < staging->threshold) return nullptr;
    if (!ring) ring.emplace(context.get(), queue.get(), *staging);
    return &*ring;
  }

  const DeviceInfo info;
  const cl::Owned<cl::Context> context;
  const cl::Owned<cl::Queue> queue;
  BufferPool pool;
  ProgramCache programs;

  std::mutex transfer_mutex;
  std::optional<Staging> staging;
  std::optional<StagingRing> ring;

  std::mutex launch_mutex;
  std::shared_ptr<_cl_event> last_launch;
};

Device::Device(cl::Device id, DeviceInfo info) : state_(std::make_unique<State>(id, std::move(info))) {}

Device::~Device() = default;

Device::State& Device::state() const {
  refuse_forked_child();
  return *state_;
}

const DeviceInfo& Device::info() const { return state_->info; }

Buffer Device::allocate(std::size_t bytes) {
  State& device = state();
  if (bytes > info().max_allocation)
    throw OutOfMemory("One buffer on " + info().name + " holds at most " + std::to_string(info().max_allocation) +
                      " bytes, and this call needs one of " + std::to_string(bytes) +
                      ". Split the data over several calls, or choose a device with more memory.");
  return device.making_room([&] { return device.pool.take(bytes); });
}

void Device::upload(const Buffer& buffer, std::size_t offset, std::span<const std::byte> from) {
  State& device = state();
  check_range(buffer, offset, from.size());
  if (from.empty()) return;
  cl::Memory memory = device.pool.memory_of(buffer);
  const std::scoped_lock lock(device.transfer_mutex);
  device.making_room([&] {
    if (StagingRing* ring = device.ring_for(from.size())) return ring->upload(memory, offset, from);
    cl::check(cl::api().EnqueueWriteBuffer(device.queue.get(), memory, cl::kBlocking, offset, from.size(), from.data(),
                                           0, nullptr, nullptr),
              "copy data to the device");
  });
}

void Device::download(const Buffer& buffer, std::size_t offset, std::span<std::byte> to) {
  State& device = state();
  check_range(buffer, offset, to.size());
  if (to.empty()) return;
  prefer_huge_pages(to);  // A result is fresh memory, whose page faults cost more than the copy.
  cl::Memory memory = device.pool.memory_of(buffer);
  const std::scoped_lock lock(device.transfer_mutex);
  device.making_room([&] {
    if (StagingRing* ring = device.ring_for(to.size())) return ring->download(memory, offset, to);
    cl::check(cl::api().EnqueueReadBuffer(device.queue.get(), memory, cl::kBlocking, offset, to.size(), to.data(), 0,
                                          nullptr, nullptr),
              "copy data from the device");
  });
}

void Device::set_staging(std::optional<Staging> staging) {
  State& device = state();
  if (staging && (staging->threads == 0 || staging->chunk_size == 0))
    throw InternalError("staging needs a thread and a chunk size");
  const std::scoped_lock lock(device.transfer_mutex);
  device.ring.reset();
  device.staging = staging;
}

Program Device::build(const std::string& source) {
  Program program;
  program.built_ = &state().programs.get(source);
  return program;
}

std::size_t Device::programs_compiled() const { return state_->programs.compiled(); }

void Device::launch(const Program& program, const char* kernel, std::span<const KernelArgument> arguments,
                    std::size_t groups, std::size_t group_size) {
  State& device = state();
  const std::string name = kernel;
  if (!program.built_ || program.built_->context() != device.context.get())
    throw InternalError("the kernel " + name + " was not built for " + info().name);
  const std::scoped_lock lock(device.launch_mutex);
  const auto& [owned, parameters] = program.built_->kernel(name);
  cl::Kernel handle = owned.get();
  // The driver would fill a shortfall with the last launch's arguments.
  if (arguments.size() != parameters)
    throw Error("The kernel " + name + " takes " + std::to_string(parameters) + " arguments, and was given " +
                std::to_string(arguments.size()) + ".");
  if (groups == 0) return;

  for (cl::Uint i = 0; i < arguments.size(); ++i) {
    const auto set = [&]<class Value>(Value value) {
      if constexpr (std::is_pointer_v<Value>) {
        cl::Memory memory = device.pool.memory_of(*value);
        return cl::api().SetKernelArg(handle, i, sizeof(cl::Memory), &memory);
      } else {
        return cl::api().SetKernelArg(handle, i, sizeof value, &value);
      }
    };
    if (const cl::Status status = std::visit(set, arguments[i]))
      cl::check(status, "set argument " + std::to_string(i + 1) + " of the kernel " + name);
  }

  const std::size_t items = groups * group_size;
  cl::Event event = nullptr;
  device.making_room([&] {
    cl::check(
        cl::api().EnqueueNDRangeKernel(device.queue.get(), handle, 1, nullptr, &items, &group_size, 0, nullptr, &event),
        "launch the kernel " + name + " in groups of " + std::to_string(group_size));
  });
  device.last_launch = cl::Owned<cl::Event>(event);
  cl::check(cl::api().Flush(device.queue.get()), "start a kernel");
}

void Device::wait(const std::function<void()>& poll) {
  State& device = state();
  if (!poll) return cl::check(cl::api().Finish(device.queue.get()), "run a kernel");
  // Transfers are complete on return, so the last launch is the end of the queue.
  std::unique_lock lock(device.launch_mutex);
  const auto last_launch = device.last_launch;
  lock.unlock();
  const Clock::duration spin = info().type == DeviceType::Gpu ? 20ms : 100us;  // A CPU device needs this core.
  if (last_launch) wait_for(last_launch.get(), spin, poll);
}

}  // namespace clstats::runtime
