#include <algorithm>
#include <bit>
#include <charconv>
#include <clstats/tensor/kernel.hpp>
#include <cmath>

#include "kernel/built_kernel.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/stopwatch.hpp"
#include "runtime/system.hpp"
#include "tensor/fusion.hpp"

namespace clstats {
namespace {

std::mutex tuned_sizes_mutex;

/// Only a kernel that sees nothing but its own index can leave a remainder to another launch.
bool suits(const kernel::BuiltKernel& built, std::size_t items, std::size_t size) {
  return size > 0 && (built.awareness == kernel::Awareness::OwnIndex || items % size == 0);
}

std::string tuning_key(const runtime::DeviceInfo& device, const std::string& source, std::size_t items) {
  return link::join(
      link::Strings{"work-group size 1", device.name, device.driver, std::to_string(std::bit_width(items)), source},
      "\n");
}

/// The least of a few runs, after one that lets the driver compile for this size.
double time_of(const std::function<void()>& launch, DeviceHandle device) {
  constexpr int kRuns = 5;
  double least = HUGE_VAL;
  launch();
  device.synchronize();
  for (int run = 0; run < kRuns; ++run) {
    const runtime::Stopwatch stopwatch;
    launch();
    device.synchronize();
    least = std::min(least, stopwatch.seconds());
  }
  return least;
}

}  // namespace

WorkGroupTuner::WorkGroupTuner(std::size_t max_local) : max_local_(max_local) {
  if (max_local == 0) throw Error("WorkGroupTuner: max_local is 0, and must be at least 1.");
}

std::size_t WorkGroupTuner::choose_local_size(DeviceHandle device) const {
  return std::bit_floor(std::min(max_local_, device.context().device().info().max_group_size));
}

std::pair<std::size_t, std::size_t> WorkGroupTuner::global_local_sizes(std::size_t items, DeviceHandle device) const {
  const std::size_t size = choose_local_size(device);
  return {(items + size - 1) / size * size, size};
}

std::optional<std::size_t> WorkGroupTuner::remembered(const TensorKernel& kernel, std::size_t items) {
  const kernel::BuiltKernel& built = *kernel.built_;
  const std::scoped_lock lock(tuned_sizes_mutex);
  const auto [entry, is_new] = built.tuned_group_sizes.try_emplace(std::bit_width(items), 0);
  const auto stored =
      is_new ? runtime::DiskCache(runtime::cache_folder()).load(tuning_key(built.device.info(), kernel.source_, items))
             : std::nullopt;
  if (stored) std::from_chars(stored->data(), stored->data() + stored->size(), entry->second);
  return suits(built, items, entry->second) ? std::optional(entry->second) : std::nullopt;
}

std::size_t WorkGroupTuner::tune(const TensorKernel& kernel, std::size_t items,
                                 const std::vector<TensorKernel::Argument>& arguments) const {
  if (const auto known = remembered(kernel, items); known && *known <= max_local_) return *known;
  const kernel::BuiltKernel& built = *kernel.built_;
  if (built.awareness == kernel::Awareness::Groups) {
    throw Error("tune: " + built.name +
                " works in groups, so its results may depend on their size. Pass it a local_size.");
  }
  std::vector<TensorKernel::Argument> copies = arguments;
  for (std::size_t k = 0; k < std::min(copies.size(), built.parameters.size()); ++k) {
    const auto* operand = std::get_if<Operand>(&arguments[k]);
    if (operand == nullptr || operand->tensor() == nullptr || !built.parameters[k].is_output) continue;
    copies[k] = tensor::wrap(tensor::packed_copy(tensor::array_of(*operand->tensor(), "tune")));
  }

  constexpr std::size_t kSmallestUseful = 16;
  std::size_t largest = std::bit_floor(std::min(max_local_, built.limits.max_group_size));
  while (!suits(built, items, largest)) largest /= 2;
  std::pair best{HUGE_VAL, largest};
  for (std::size_t size = std::min(kSmallestUseful, largest); size <= largest; size *= 2) {
    best = std::min(best, {time_of([&] { kernel({items}, copies, {size}); }, DeviceHandle(*kernel.context_)), size});
  }
  runtime::DiskCache(runtime::cache_folder())
      .store(tuning_key(built.device.info(), kernel.source_, items), std::to_string(best.second));
  const std::scoped_lock lock(tuned_sizes_mutex);
  return built.tuned_group_sizes[std::bit_width(items)] = best.second;
}

}  // namespace clstats
