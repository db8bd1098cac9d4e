#include "exec/launcher.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "codegen/cost.hpp"
#include "exec/drafts.hpp"
#include "link/link.hpp"
#include "runtime/stopwatch.hpp"

namespace clstats::exec {
namespace {

using Space = ir::Slot::Space;

/// The first guess at a length that is up to the data.
constexpr std::int64_t kGuessedLength = 64;
/// Learned capacities above this are forgotten, so that one huge job does not slow the later ones.
constexpr std::int64_t kMaxLearnedLength = 1 << 16;
/// The model may be far out for a slow device, so the first launch that can pause does this part of its estimate.
constexpr double kFirstFuelShare = 1.0 / 16;

/// More groups than fit at once let a GPU even out their work, but each costs it time to start.
constexpr std::int64_t kOversubscription = 4;

std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

std::string megabytes(std::int64_t bytes) { return std::to_string(bytes >> 20) + " MB"; }

struct ProductKernel {
  ProductKernel(const char* name, int lanes, const char* macros = "")
      : name(name), lanes(lanes), source(link::assemble_entry(name, macros)) {}

  const char* name;
  int lanes;
  std::string source;
};

const ProductKernel& product_kernel(const ir::Target& target) {
  static const ProductKernel kByVectors("product_by_vectors", 1);
  static const ProductKernel kByTiles("product_by_tiles", 64);
  static const ProductKernel kByWarps("product_by_warps", 128, "#define HAS_MATRIX_UNITS 1\n");
  static const ProductKernel kByTallWarps("product_by_warps", 128,
                                          "#define HAS_MATRIX_UNITS 1\n#define HAS_TALL_MATRIX_UNITS 1\n");
  if (target.cpu || target.max_group_size < kByTiles.lanes) return kByVectors;
  if (!ir::schedule_for_parts(target).has_matrix_units || target.max_group_size < kByWarps.lanes) return kByTiles;
  return target.cuda_capability >= 9 ? kByTallWarps : kByWarps;
}

}  // namespace

Launcher::Launcher(runtime::Device& device, const Job& job, Report& report, std::function<void()> poll)
    : device_(device),
      job_(job),
      report_(report),
      poll_(std::move(poll)),
      sizes_(job.parameters),
      inputs_(device, job, report),
      step_limit_(static_cast<std::int64_t>(2 * ir::steps_per_launch(target_of(device.info())))),
      fuel_(kFirstFuelShare * ir::steps_per_launch(target_of(device.info()))) {}

std::int64_t Launcher::memory_budget() const {
  constexpr std::size_t kEnough = std::size_t{4} << 30;
  return static_cast<std::int64_t>(
      std::min({device_.info().max_allocation, device_.info().global_memory / 8, kEnough}));
}

std::int64_t Launcher::output_budget() const { return std::min(memory_budget(), kMaxBatchBytes); }

std::int64_t Launcher::capacity(const Kernel& kernel, int slot) {
  const auto [entry, is_new] = capacities_.try_emplace({&kernel, slot}, 0);
  if (!is_new) return entry->second;
  const ir::Values& lengths = kernel.memory.slots[slot].lengths;
  if (lengths.empty()) return entry->second = 1;
  const int copies = std::max(kernel.schedule.group_size, kernel.schedule.workers_per_group());
  // A huge length may belong to a branch that no element takes, so it gets room only when a task asks.
  const std::int64_t affordable = memory_budget() / (copies * std::ssize(kernel.memory.slots) * 8);
  const auto learned = kernel.learned_capacities.find(slot);
  const std::int64_t guess = learned != kernel.learned_capacities.end() ? learned->second : kGuessedLength;
  // A filter seldom keeps all that it could, and room for that should not leave the device short of workers.
  const std::int64_t workers = resident_workers(target_of(device_.info()), kernel.schedule);
  const std::int64_t spare = memory_budget() / (workers * std::ssize(kernel.memory.slots) * 8);
  for (ir::Value length : lengths) {
    std::int64_t bound = sizes_.bound(length).value_or(guess);
    if (!ir::is_uniform(length) && !kernel.schedule.has_local_arena) bound = std::min(bound, std::max(guess, spare));
    const bool is_result = kernel.memory.slots[slot].space == Space::Output && ir::is_uniform(length);
    if (bound <= affordable || is_result) entry->second = std::max(entry->second, bound);
  }
  return entry->second;
}

void Launcher::fit_capacity(Kernel& kernel, int slot, std::int64_t longest) {
  const std::int64_t ample = std::max(2 * longest, kGuessedLength);
  if (capacity(kernel, slot) > 4 * ample) set_capacity(kernel, slot, ample);
}

void Launcher::set_capacity(Kernel& kernel, int slot, std::int64_t length) {
  capacities_[{&kernel, slot}] = length;
  kernel.learned_capacities[slot] = std::min(length, kMaxLearnedLength);
}

std::int64_t Launcher::slot_bytes(const Kernel& kernel, int slot) {
  const ir::Slot& plan = kernel.memory.slots[slot];
  return plan.in_arena() ? arena_bytes(plan, capacity(kernel, slot), kernel.schedule)
                         : capacity(kernel, slot) * static_cast<std::int64_t>(size_of(plan.type));
}

std::int64_t Launcher::arena_share(const Kernel& kernel) {
  std::int64_t bytes = 0;
  for (int slot = 0; slot < std::ssize(kernel.memory.slots); ++slot) {
    if (kernel.memory.slots[slot].in_arena()) bytes += slot_bytes(kernel, slot);
  }
  return bytes;
}

/// Each worker needs its own arena, so then there are only as many as can run at once.
std::int64_t Launcher::group_count(const Kernel& kernel, std::int64_t tasks) {
  const ir::Target target = target_of(device_.info());
  const int workers_per_group = kernel.schedule.workers_per_group();
  const std::int64_t groups = divide_up(tasks, workers_per_group);
  const std::int64_t share = arena_share(kernel);
  const std::int64_t resident = ir::resident_workers(target, kernel.schedule) / workers_per_group;
  if (kernel.schedule.has_local_arena &&
      share + exchange_bytes(kernel.function, kernel.schedule) > local_memory_limit(target))
    throw ArenaOutgrown{};

  if ((share == 0 || kernel.schedule.has_local_arena) && !target.cpu && !kernel.schedule.is_resumable)
    return std::min(groups, kOversubscription * resident);
  if (share > static_cast<std::int64_t>(device_.info().max_allocation)) {
    throw runtime::OutOfMemory("the vectors that the function makes need " + megabytes(share) + " at once, but " +
                               device_.info().name + " can allocate " +
                               megabytes(static_cast<std::int64_t>(device_.info().max_allocation)) +
                               ". Use shorter vectors, or a device with more memory.");
  }
  const std::int64_t affordable = std::max<std::int64_t>(memory_budget() / std::max<std::int64_t>(share, 1), 1);
  return std::min({groups, resident, affordable});
}

void Launcher::optimize(Buildable& kernel) {
  const runtime::Timer timer(report_.seconds.build);
  kernel.program = device_.build(text_of(kernel.source, false));
  kernel.draft_seconds.reset();
  kernel.has_run = false;
}

/// PoCL generates machine code at the first launch, which would upset every decision that rests on a launch's time.
void Launcher::warm_up(Kernel& kernel, std::vector<runtime::KernelArgument> arguments) {
  if (std::exchange(kernel.has_run, true) || !target_of(device_.info()).cpu) return;
  const runtime::Timer timer(report_.seconds.build);
  const runtime::Buffer saved = device_.allocate(kernel.schedule.group_size * sizeof(std::int64_t));
  using enum ir::FixedArgument;
  for (const auto number : {TaskCount, Resumes}) arguments[static_cast<std::size_t>(number)] = std::int32_t{0};
  arguments[static_cast<std::size_t>(Fuel)] = std::int64_t{0};
  arguments[static_cast<std::size_t>(Saved)] = &saved;
  device_.launch(kernel.program.value(), ir::kKernelName, arguments, 1, kernel.schedule.group_size);
  device_.wait(poll_);
}

void Launcher::build(const std::vector<Buildable*>& kernels, double estimate) {
  for (Buildable* kernel : kernels) {
    if (kernel != nullptr && is_worth_optimizing_for_reuse(*kernel)) optimize(*kernel);
  }
  const runtime::Timer timer(report_.seconds.build);
  std::vector<Buildable*> unbuilt;
  std::vector<std::string> sources;
  for (Buildable* kernel : kernels) {
    if (kernel == nullptr || kernel->program) continue;
    unbuilt.push_back(kernel);
    sources.push_back(text_of(kernel->source, false));
    if (!is_worth_a_draft(kernel->source, device_.info(), estimate) || device_.has_stored(sources.back())) continue;
    sources.back() = text_of(kernel->source, true);
    kernel->draft_seconds = 0;
  }
  if (sources.empty()) return;
  for (std::size_t k = 0; const runtime::Program& program : device_.build_all(sources)) unbuilt[k++]->program = program;
  std::optional<std::size_t> narrowest;
  for (const Buildable* kernel : unbuilt) {
    const std::size_t fitting = device_.fitting_group(*kernel->program, ir::kKernelName, kernel->group_size);
    if (std::cmp_less(fitting, kernel->group_size)) narrowest = std::min(narrowest.value_or(fitting), fitting);
  }
  if (narrowest) throw runtime::GroupTooWide{*narrowest};
}

void Launcher::finish_launch(const runtime::Stopwatch& started, const Meanwhile& meanwhile, int launches) {
  report_.launches += launches;
  report_.device_bytes = std::max(report_.device_bytes, device_.pool_statistics().bytes_in_use);
  if (meanwhile) meanwhile();
  device_.wait(poll_);
  report_.longest_launch = std::max(report_.longest_launch, started.seconds() / launches);
  longest_launch_ = std::max(longest_launch_, started.seconds() / launches);
}

std::int64_t Launcher::loop_cost(const Kernel& kernel, const ir::Node& loop) {
  std::int64_t& cost = loop_costs_[&loop];
  if (cost == 0)
    cost = static_cast<std::int64_t>(
        std::min(estimate_iteration_steps(loop, sizes_, kernel.schedule.lanes_per_task()), 0x1p30));
  return cost;
}

Launcher::Bindings Launcher::bind(Kernel& kernel, const Batch& batch, const std::vector<runtime::Buffer>& outputs) {
  const ir::KernelArguments& layout = kernel.arguments;
  std::vector<std::int64_t> table(layout.table_size);
  for (const auto& [number, position] : layout.parameters) table[position] = job_.parameters.at(number).bits;

  for (const auto& [loop, position] : layout.loop_costs) table[position] = loop_cost(kernel, *loop);

  std::map<int, const runtime::Buffer*> own_buffers;
  std::int64_t arena_used = 0;
  for (const auto& [index, descriptor] : layout.descriptors) {
    const ir::Slot& slot = kernel.memory.slots[index];
    if (slot.space == Space::Input) {
      const Inputs::Part part = inputs_.part(kernel.function, slot.input, batch.first_element, batch.tasks);
      own_buffers[index] = part.buffer;
      table[descriptor.start] = -part.first * static_cast<std::int64_t>(size_of(slot.type));
      continue;
    }
    table[descriptor.capacity] = capacity(kernel, index);
    if (slot.in_arena()) {
      table[descriptor.start] = std::exchange(arena_used, arena_used + slot_bytes(kernel, index));
    } else {
      own_buffers[index] = batch.destination != nullptr ? batch.destination : &outputs[slot.number];
    }
  }

  Bindings bound;
  for (const auto& [space, slots] : layout.buffers) {
    if (slots.size() == 1) {
      bound.buffers.push_back(own_buffers.at(slots[0]));
      continue;
    }
    const auto room_for = [&](int slot) {
      return (own_buffers.at(slot)->size() + sizeof(double) - 1) / sizeof(double) * sizeof(double);
    };
    std::size_t size = 0;
    for (const int slot : slots) size += room_for(slot);
    const runtime::Buffer& pool = bound.pools.emplace_back(device_.allocate(size));
    bound.buffers.push_back(&pool);
    for (std::size_t start = 0; const int slot : slots) {
      const runtime::Buffer& own = *own_buffers.at(slot);
      table[layout.descriptors.at(slot).start] += static_cast<std::int64_t>(start);
      if (own.size() > 0 && space == Space::Input) device_.copy(own, 0, pool, start, own.size());
      if (own.size() > 0 && space == Space::Output) bound.pooled_outputs.emplace_back(&own, &pool, start);
      start += room_for(slot);
    }
  }

  if (table != kernel.table) {
    kernel.table.clear();
    if (kernel.table_buffer.size() == 0) kernel.table_buffer = device_.allocate(table.size() * sizeof(std::int64_t));
    device_.upload(kernel.table_buffer, 0, std::as_bytes(std::span(table)));
    kernel.table = std::move(table);
  }
  return bound;
}

std::vector<std::int32_t> Launcher::launch(Kernel& kernel, const Batch& batch,
                                           const std::vector<runtime::Buffer>& outputs, Status& status,
                                           const Meanwhile& meanwhile) {
  const std::int64_t groups = group_count(kernel, batch.tasks);
  const std::int64_t share = arena_share(kernel);
  const bool is_local = kernel.schedule.has_local_arena;
  // The driver may take local memory of its own.
  if (is_local && device_.limits(*kernel.program, ir::kKernelName).local_memory + share > device_.info().local_memory)
    throw ArenaOutgrown{};
  const runtime::Buffer arena = device_.allocate(is_local ? 0 : groups * share);
  std::vector<std::int32_t> needed(kernel.memory.slots.size());
  std::vector<std::byte> record(sizeof(Status) + needed.size() * sizeof(std::int32_t));
  status = {};
  std::memcpy(record.data(), &status, sizeof status);
  const auto blank = record;
  std::optional<runtime::Buffer> record_buffer = std::exchange(kernel.blank_status, std::nullopt);
  if (!record_buffer) device_.upload(record_buffer.emplace(device_.allocate(record.size())), 0, record);

  const Bindings bound = bind(kernel, batch, outputs);
  using Fixed = ir::FixedArgument;
  std::vector<runtime::KernelArgument> arguments(ir::kFixedArguments.size());
  const auto pass = [&](ir::FixedArgument which, runtime::KernelArgument value) {
    arguments[static_cast<std::size_t>(which)] = value;
  };
  pass(Fixed::Status, &*record_buffer);
  pass(Fixed::Table, &kernel.table_buffer);
  pass(Fixed::FirstElement, batch.first_element);
  pass(Fixed::TaskCount, static_cast<std::int32_t>(batch.tasks));
  pass(Fixed::StepLimit, step_limit_);
  pass(Fixed::Arena,
       is_local ? runtime::KernelArgument(runtime::LocalMemory{static_cast<std::size_t>(share)}) : &arena);
  pass(Fixed::ArenaShare, is_local ? 0 : share);
  pass(Fixed::FirstOutput, std::int64_t{batch.destination != nullptr ? batch.first_element : 0});
  const auto saved_words = kernel.schedule.is_resumable ? std::max(kernel.source.saved_words, 2) : 0;
  const runtime::Buffer saved =
      device_.allocate(groups * kernel.schedule.group_size * saved_words * sizeof(std::int64_t));
  pass(Fixed::Saved, &saved);
  const runtime::Buffer log = device_.allocate(kernel.has_log ? log_capacity_ * sizeof(std::int64_t) : 0);
  pass(Fixed::Log, &log);
  pass(Fixed::LogCapacity, static_cast<std::int32_t>(log_capacity_));

  arguments.insert(arguments.end(), bound.buffers.begin(), bound.buffers.end());

  for (std::int32_t resumes = 0;; resumes = 1) {
    if (is_worth_optimizing(kernel, static_cast<double>(batch.first_element) / job_.count)) optimize(kernel);
    warm_up(kernel, arguments);
    const runtime::Timer timer(report_.seconds.run);
    pass(Fixed::Fuel, job_.overrides.steps_per_launch.value_or(static_cast<std::int64_t>(fuel_)));
    pass(Fixed::Resumes, resumes);
    const runtime::Stopwatch started;
    device_.launch(kernel.program.value(), ir::kKernelName, arguments, groups, kernel.schedule.group_size);
    for (const auto& [output, pool, start] : bound.pooled_outputs)
      device_.copy(*pool, start, *output, 0, output->size());
    finish_launch(started, meanwhile);
    if (kernel.draft_seconds) *kernel.draft_seconds += started.seconds();
    device_.download(*record_buffer, 0, record);
    std::memcpy(static_cast<void*>(&status), record.data(), sizeof status);
    // Tasks past one that failed do not matter, and one that is unfinished makes the whole batch start again.
    if (status.first_paused >= status.first_failed || status.first_unfinished < status.first_failed) break;
    fuel_ = std::clamp(fuel_ * std::min(4.0, ir::kLaunchTargetSeconds / started.seconds()), 1.0, 0x1p50);
    device_.upload(*record_buffer, offsetof(Status, first_paused), std::as_bytes(std::span(&Status::kNone, 1)));
    poll_();
  }
  log_.resize(std::min(status.log_length, log_capacity_));
  if (!log_.empty()) device_.download(log, 0, std::as_writable_bytes(std::span(log_)));
  if (record == blank) kernel.blank_status = std::move(record_buffer);
  std::ranges::copy(
      std::span(record).subspan(offsetof(Status, first_length_needed), needed.size() * sizeof(std::int32_t)),
      std::as_writable_bytes(std::span(needed)).begin());
  return needed;
}

std::vector<runtime::Buffer> Launcher::run(Kernel& kernel, const Batch& batch, Status& status,
                                           const Meanwhile& meanwhile) {
  constexpr std::int64_t kMostLogWordsAtFirst = 1 << 20;
  log_.clear();
  log_capacity_ = std::max(log_capacity_, std::bit_ceil<std::uint32_t>(std::min(batch.tasks, kMostLogWordsAtFirst)));
  for (status = {};; poll_()) {
    std::vector<runtime::Buffer> outputs;
    for (const int slot : kernel.memory.outputs) {
      if (batch.destination != nullptr) break;
      const auto bytes = static_cast<std::size_t>(batch.tasks * slot_bytes(kernel, slot));
      runtime::Buffer lent = batch.lend ? batch.lend(outputs.size()) : runtime::Buffer{};
      outputs.push_back(bytes > 0 && lent.size() == bytes ? std::move(lent) : device_.allocate(bytes));
    }
    if (batch.tasks == 0) return outputs;
    const auto needed = launch(kernel, batch, outputs, status, meanwhile);
    if (status.log_length > log_capacity_) {
      log_capacity_ = status.log_length;
      continue;
    }
    // Only the lowest failure is reported, so the tasks above it need not finish.
    if (status.first_unfinished >= status.first_failed) return outputs;

    if (status.out_of_iterations != 0 && !kernel.schedule.is_resumable) throw NeedsPauses{};
    // What is left cannot pause, so an endless loop there can be stopped only between tries.
    if (status.out_of_iterations != 0) step_limit_ *= 4;
    for (int slot = 0; slot < std::ssize(needed); ++slot) {
      if (needed[slot] == 0) continue;
      const std::int64_t length = std::clamp<std::int64_t>(2 * capacity(kernel, slot), needed[slot], ir::kIntMax);
      const bool is_output = kernel.memory.slots[slot].space == Space::Output;
      if (is_output && batch.tasks > 1 && batch.tasks * length > output_budget() / 8) return outputs;
      set_capacity(kernel, slot, length);
    }
  }
}

runtime::Buffer Launcher::multiply(const ir::Stage& product, std::int32_t elements, const Meanwhile& meanwhile) {
  constexpr std::int64_t kTile = 64;
  const auto sizes = sizes_of(product, job_);
  const std::int64_t rows = sizes[0];
  const std::int64_t columns = sizes[2] * elements;
  const ProductKernel* kernel = nullptr;
  runtime::Program program;
  for (ir::Target target = target_of(device_.info()); kernel == nullptr || target.max_group_size < kernel->lanes;) {
    const runtime::Timer timer(report_.seconds.build);
    kernel = &product_kernel(target);
    program = device_.build(kernel->source);
    target.max_group_size = static_cast<int>(device_.fitting_group(program, kernel->name, kernel->lanes));
  }
  if (product.operands.size() > 2 && !has_any(inputs_.whole(product.operands[2]))) return {};
  runtime::Buffer result = device_.allocate(rows * columns * sizeof(double));
  if (columns == 0) return result;
  const std::vector<runtime::KernelArgument> arguments{
      &inputs_.whole(product.operands[0]), &inputs_.whole(product.operands[1]), &result,
      static_cast<std::int32_t>(rows),     static_cast<std::int32_t>(sizes[1]), static_cast<std::int32_t>(columns)};
  const runtime::Timer timer(report_.seconds.run);
  const runtime::Stopwatch started;
  device_.launch(program, kernel->name, arguments, divide_up(rows, kTile) * divide_up(columns, kTile), kernel->lanes);
  finish_launch(started, meanwhile);
  return result;
}

}  // namespace clstats::exec
