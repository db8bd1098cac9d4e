#include "runtime/device.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <chrono>
#include <mutex>
#include <numeric>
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
  staging.threads = std::clamp<std::size_t>(thread_limit() * 3 / 4, 1, staging.threads);
  return staging;
}

void check_range(const Buffer& buffer, std::size_t offset, std::size_t size) {
  if (offset > buffer.size() || size > buffer.size() - offset)
    throw InternalError("a transfer of " + std::to_string(size) + " bytes at offset " + std::to_string(offset) +
                        " overruns a buffer of " + std::to_string(buffer.size()));
}

std::string describe_group(std::span<const std::size_t> group) {
  std::string text;
  for (const std::size_t size : group) text += (text.empty() ? " in groups of " : " x ") + std::to_string(size);
  return text;
}

std::size_t bytes_of(const KernelArgument& argument) {
  const auto size = []<class Value>(const Value& value) {
    if constexpr (std::is_same_v<Value, std::span<const std::byte>>)
      return value.size();
    else
      return std::is_arithmetic_v<Value> ? sizeof(Value) : sizeof(cl::Memory);
  };
  return std::visit(size, argument);
}

/// Positive while the command is under way, and negative once it has failed.
cl::Status progress_of(cl::Event event) {
  cl::Status progress = cl::kComplete;
  const cl::Status status = cl::api().GetEventInfo(event, cl::kEventStatus, sizeof progress, &progress, nullptr);
  return status == cl::kSuccess ? progress : status;
}

/// OpenCL has no wait with a timeout, so ask repeatedly: eagerly for `spin`, since no sleep is as short as a short
/// kernel, and then between sleeps that add a small fraction to the time already spent.
void wait_for(cl::Event event, Clock::duration spin, const std::function<void()>& poll) {
  const auto start = Clock::now();
  auto polled = start;
  while (progress_of(event) > cl::kComplete) {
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
  State(cl::Device device_id, DeviceInfo device_info)
      : id(device_id),
        info(std::move(device_info)),
        context(cl::create("open " + info.name, cl::api().CreateContext, nullptr, 1U, &id, nullptr, nullptr)),
        queue(cl::create("open " + info.name, cl::api().CreateCommandQueue, context.get(), id, 0U)),
        pool(context.get(), info.global_memory / 4),
        programs(context.get(), id, info),
        staging(default_staging(info)) {}

  [[noreturn]] void lose(const char* cause) {
    is_lost = true;
    pool.close();
    throw DeviceLost(
        cause + (" " + info.name) +
        " was lost, with the data on it. The next call opens it afresh; if that fails, start a new process.");
  }

  /// Runs `step`, which calls the driver. No status means "lost" to every driver, so after a failure we ask whether
  /// the queue still works.
  template <class Step>
  auto watching_for_loss(Step step) {
    try {
      return step();
    } catch (const Error& error) {
      if (cl::api().Finish(queue.get()) != cl::kSuccess) lose(error.what());
      throw;
    }
  }

  /// The same, and once more if it ran out of memory that the pool was holding. A driver may put off allocating a
  /// buffer until its first use, so transfers and launches need this too.
  template <class Step>
  auto making_room(Step step) {
    try {
      return watching_for_loss(step);
    } catch (const OutOfMemory&) {
      if (!pool.trim()) throw;
      cl::api().Finish(queue.get());  // Memory is freed only once the commands that use it have run.
      return watching_for_loss(step);
    }
  }

  std::shared_ptr<_cl_event> latest_command() {
    const std::scoped_lock lock(launch_mutex);
    return last_command;
  }

  /// Throws if a queued command has failed, which a driver may tell only through its event.
  void check_outcome(const std::shared_ptr<_cl_event>& command) {
    const cl::Status progress = command ? progress_of(command.get()) : cl::kComplete;
    if (progress >= cl::kComplete) return;
    if (progress != cl::kAllocationFailure) lose(cl::failure(progress, "run a kernel").c_str());
    const std::scoped_lock lock(launch_mutex);
    if (last_command == command) last_command.reset();
    cl::check(progress, "run a kernel");
  }

  /// Queues the command that `enqueue(&event)` makes. The caller holds launch_mutex.
  template <class Enqueue>
  void start(Enqueue enqueue) {
    cl::Event event = nullptr;
    making_room([&] { enqueue(&event); });
    last_command = cl::Owned<cl::Event>(event);
    watching_for_loss([&] { cl::check(cl::api().Flush(queue.get()), "start a kernel"); });
  }

  cl::Status set_argument(cl::Kernel kernel, cl::Uint index, const KernelArgument& argument) const {
    const auto set = [&]<class Value>(Value value) {
      if constexpr (std::is_same_v<Value, const Buffer*>) {
        cl::Memory memory = pool.memory_of(*value);
        return cl::api().SetKernelArg(kernel, index, sizeof(cl::Memory), &memory);
      } else if constexpr (std::is_same_v<Value, LocalMemory>) {
        return cl::api().SetKernelArg(kernel, index, std::max<std::size_t>(value.bytes, 1), nullptr);
      } else if constexpr (std::is_arithmetic_v<Value>) {
        return cl::api().SetKernelArg(kernel, index, sizeof value, &value);
      } else {
        return cl::api().SetKernelArg(kernel, index, value.size(), value.data());
      }
    };
    return std::visit(set, argument);
  }

  /// PoCL ends the process when a launch asks for more than there is.
  void check_local_memory(const std::string& kernel, std::size_t bytes,
                          std::span<const KernelArgument> arguments) const {
    for (const KernelArgument& argument : arguments)
      if (const auto* local = std::get_if<LocalMemory>(&argument)) bytes += std::min(local->bytes, SIZE_MAX - bytes);
    if (bytes > info.local_memory)
      throw Error("The kernel " + kernel + " needs " + std::to_string(bytes) + " bytes of local memory, and " +
                  info.name + " has " + std::to_string(info.local_memory) +
                  ". Use smaller local arrays or work-groups.");
  }

  /// Names the limit behind a launch that the driver has refused, if there is one. Some drivers allow more than they
  /// declare, so this is not asked beforehand.
  void blame_limits(const std::string& kernel, const KernelLimits& limits, std::span<const KernelArgument> arguments,
                    std::span<const std::size_t> group) const {
    const auto bytes = std::transform_reduce(arguments.begin(), arguments.end(), std::size_t{}, std::plus(), bytes_of);
    if (info.max_arguments > 0 && bytes > info.max_arguments)
      throw Error("The kernel " + kernel + " has " + std::to_string(bytes) + " bytes of arguments, and " + info.name +
                  " takes " + std::to_string(info.max_arguments) + ". Pass some of them together, in a buffer.");
    const auto refuse = [&](std::size_t most, const std::string& where) {
      throw Error("The kernel " + kernel + " cannot run" + describe_group(group) + ": on " + info.name +
                  " its groups hold at most " + std::to_string(most) + where + ". Use smaller work-groups.");
    };
    const auto items = std::accumulate(group.begin(), group.end(), std::size_t{1}, std::multiplies());
    if (limits.max_group_size > 0 && items > limits.max_group_size) refuse(limits.max_group_size, "");
    for (std::size_t k = 0; k < group.size(); ++k)
      if (group[k] > limits.max_group_sides[k])
        refuse(limits.max_group_sides[k], " in dimension " + std::to_string(k + 1));
  }

  BuiltProgram& own(const std::shared_ptr<BuiltProgram>& program) const {
    if (!program || program->context() != context.get())
      throw InternalError("a program was not built for " + info.name);
    return *program;
  }

  /// The ring for a transfer of `size` bytes, or null for a plain one. The caller holds transfer_mutex.
  StagingRing* ring_for(std::size_t size) {
    if (!staging || size < staging->threshold) return nullptr;
    if (!ring) ring.emplace(context.get(), queue.get(), *staging);
    return &*ring;
  }

  cl::Device id;
  const DeviceInfo info;
  const cl::Owned<cl::Context> context;
  const cl::Owned<cl::Queue> queue;
  BufferPool pool;
  ProgramCache programs;
  std::atomic<bool> is_lost = false;

  std::mutex transfer_mutex;
  std::optional<Staging> staging;
  std::optional<StagingRing> ring;

  std::mutex launch_mutex;
  std::shared_ptr<_cl_event> last_command;
};

Device::Device(cl::Device id, DeviceInfo info) : state_(std::make_unique<State>(id, std::move(info))) {}

Device::~Device() = default;

Device::State& Device::state() const {
  refuse_forked_child();
  if (is_lost())
    throw DeviceLost("The data on " + info().name +
                     " was lost in an earlier fault of the device. Copy it there again.");
  return *state_;
}

const DeviceInfo& Device::info() const { return state_->info; }

bool Device::is_lost() const { return state_->is_lost; }

Buffer Device::allocate(std::size_t bytes) {
  State& device = state();
  if (bytes > info().max_allocation)
    throw OutOfMemory("One buffer on " + info().name + " holds at most " + std::to_string(info().max_allocation) +
                      " bytes, and this call needs one of " + std::to_string(bytes) +
                      ". Split the data over several calls, or choose a device with more memory.");
  return device.making_room([&] { return device.pool.take(bytes); });
}

Buffer Device::borrow(std::span<const std::byte> bytes) {
  constexpr cl::Ulong kReadOnly = 1 << 2, kUseHostPointer = 1 << 3;
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the driver's signature, for memory that it only reads
  void* host = const_cast<std::byte*>(bytes.data());
  return adopt(cl::create("lend memory to the device", cl::api().CreateBuffer, state().context.get(),
                          kReadOnly | kUseHostPointer, bytes.size(), host)
                   .get());
}

PoolStatistics Device::pool_statistics() const { return state().pool.statistics(); }

void Device::trim_pool() { state().pool.trim(); }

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
  const auto producer = device.latest_command();
  const std::scoped_lock lock(device.transfer_mutex);
  device.making_room([&] {
    if (StagingRing* ring = device.ring_for(to.size())) return ring->download(memory, offset, to);
    cl::check(cl::api().EnqueueReadBuffer(device.queue.get(), memory, cl::kBlocking, offset, to.size(), to.data(), 0,
                                          nullptr, nullptr),
              "copy data from the device");
  });
  device.check_outcome(producer);
}

void Device::copy(const Buffer& from, std::size_t from_offset, const Buffer& to, std::size_t to_offset,
                  std::size_t bytes) {
  State& device = state();
  check_range(from, from_offset, bytes);
  check_range(to, to_offset, bytes);
  if (bytes == 0) return;
  const std::scoped_lock lock(device.launch_mutex);
  device.start([&](cl::Event* event) {
    cl::check(cl::api().EnqueueCopyBuffer(device.queue.get(), device.pool.memory_of(from), device.pool.memory_of(to),
                                          from_offset, to_offset, bytes, 0, nullptr, event),
              "copy data on the device");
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

Program Device::build(const std::string& source, const std::string& options) {
  Program program;
  program.built_ = state().programs.get(source, options);
  return program;
}

std::vector<Program> Device::build_all(const std::vector<std::string>& sources) {
  std::vector<Program> programs;
  for (auto& built : state().programs.get_all(sources)) programs.emplace_back().built_ = std::move(built);
  return programs;
}

bool Device::has_stored(const std::string& source) const { return state().programs.has_stored(source); }

bool Device::can_build(const std::string& source, const std::string& options) {
  return state().programs.can_build(source, options);
}

std::string Device::probed_options() { return state().programs.probed_options(); }

const std::vector<KernelSignature>& Device::signatures(const Program& program) const {
  return state().own(program.built_).signatures();
}

KernelLimits Device::limits(const Program& program, const char* kernel) {
  State& device = state();
  const std::scoped_lock lock(device.launch_mutex);
  return device.own(program.built_).kernel(kernel).limits;
}

std::size_t Device::fitting_group(const Program& program, const char* kernel, std::size_t wanted) {
  if (wanted == 1) return 1;
  const KernelLimits declared = limits(program, kernel);
  // NVIDIA's driver declares 256 for any kernel, yet fits one that requires a size to that size.
  const bool is_fitted = info().cuda_capability > 0 && declared.required_group_size[0] == wanted;
  const std::size_t most =
      std::min(info().max_group_size, is_fitted || declared.max_group_size == 0 ? wanted : declared.max_group_size);
  if (wanted > most) return std::bit_floor(std::max<std::size_t>(most, 1));
  return declared.local_memory > info().local_memory ? std::bit_floor(wanted - 1) : wanted;
}

std::size_t Device::programs_compiled() const { return state_->programs.compiled(); }

void Device::launch(const Program& program, const char* kernel, std::span<const KernelArgument> arguments,
                    std::size_t groups, std::size_t group_size) {
  const std::size_t items = groups * group_size;
  launch_range(program, kernel, arguments, {&items, 1}, {&group_size, 1});
}

void Device::launch_range(const Program& program, const char* kernel, std::span<const KernelArgument> arguments,
                          std::span<const std::size_t> items, std::span<const std::size_t> group,
                          std::span<const std::size_t> offset) {
  State& device = state();
  const std::string name = kernel;
  const auto fits = [&](std::span<const std::size_t> sizes) { return sizes.empty() || sizes.size() == items.size(); };
  if (items.empty() || items.size() > 3 || !fits(group) || !fits(offset))
    throw Error("The kernel " + name +
                " needs a range of one to three dimensions and a work-group and offset of as many, not " +
                std::to_string(items.size()) + ", " + std::to_string(group.size()) + " and " +
                std::to_string(offset.size()) + ".");
  if (std::ranges::count(group, 0) > 0) throw Error("The kernel " + name + " cannot run" + describe_group(group) + ".");
  const std::scoped_lock lock(device.launch_mutex);
  const BuiltProgram::Kernel& built = device.own(program.built_).kernel(name);
  cl::Kernel handle = built.handle.get();
  // The driver would fill a shortfall with the last launch's arguments.
  if (arguments.size() != built.parameters)
    throw Error("The kernel " + name + " takes " + std::to_string(built.parameters) + " arguments, and was given " +
                std::to_string(arguments.size()) + ".");
  if (std::ranges::count(items, 0) > 0) return;
  device.check_local_memory(name, built.limits.local_memory, arguments);

  for (cl::Uint i = 0; i < arguments.size(); ++i) {
    if (const cl::Status status = device.set_argument(handle, i, arguments[i])) {
      device.blame_limits(name, built.limits, arguments, {});
      cl::check(status, "set argument " + std::to_string(i + 1) + " of the kernel " + name);
    }
  }
  device.start([&](cl::Event* event) {
    if (const cl::Status status = cl::api().EnqueueNDRangeKernel(
            device.queue.get(), handle, static_cast<cl::Uint>(items.size()), offset.empty() ? nullptr : offset.data(),
            items.data(), group.empty() ? nullptr : group.data(), 0, nullptr, event)) {
      if (status != cl::kAllocationFailure) device.blame_limits(name, built.limits, arguments, group);
      cl::check(status, "launch the kernel " + name + describe_group(group));
    }
  });
}

void Device::wait(const std::function<void()>& poll) {
  State& device = state();
  // Transfers are complete on return, so this is the end of the queue.
  const auto command = device.latest_command();
  const Clock::duration spin = info().type == DeviceType::Gpu ? 20ms : 100us;  // A CPU device needs this core.
  if (!poll)
    device.watching_for_loss([&] { cl::check(cl::api().Finish(device.queue.get()), "run a kernel"); });
  else if (command)
    wait_for(command.get(), spin, poll);
  device.check_outcome(command);
}

Handles Device::handles() const {
  const State& device = state();
  return {device.id, device.context.get(), device.queue.get(), platform_of(device.id)};
}

cl::Memory Device::memory_of(const Buffer& buffer) const { return state().pool.memory_of(buffer); }

cl::Memory Device::share(Buffer& buffer) { return state().pool.share(buffer); }

Buffer Device::adopt(cl::Memory memory) { return state().pool.adopt(memory); }

}  // namespace clstats::runtime
