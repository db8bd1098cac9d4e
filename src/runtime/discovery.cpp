// Finds the machine's devices once, and opens each when it is first chosen. No driver is loaded into this process
// before it has passed its probe.
#include "runtime/discovery.hpp"

#include <algorithm>
#include <atomic>
#include <list>
#include <mutex>
#include <set>

#include "runtime/choice.hpp"
#include "runtime/device.hpp"
#include "runtime/loader.hpp"
#include "runtime/probe.hpp"
#include "runtime/program_cache.hpp"
#include "runtime/remedies.hpp"
#include "runtime/scratch.hpp"

namespace clstats::runtime {
namespace {

bool is_same_model(const DeviceInfo& a, const DeviceInfo& b) {
  return a.platform == b.platform && a.name == b.name && a.driver == b.driver && a.fp64 == b.fp64;
}

bool offers(const Driver& driver, const std::string& platform) {
  return std::ranges::count(driver.platforms, platform) > 0;
}

class Machine {
 public:
  Machine() {
    if (!loader().fault.empty()) return;
    drivers_ = installed_drivers(loader());
    std::optional<ScopedVariable> pocl_cache;
    if (!blocked_pocl_cache(drivers_).empty()) {
      static const ScratchFolder kStandIn;
      pocl_cache.emplace("POCL_CACHE_DIR", kStandIn.path().string());
    }
    constexpr std::uintmax_t kRoomForPasses = 1'000'000;
    const DiskCache passes(cache_folder().empty() ? "" : cache_folder() / "drivers", kRoomForPasses);
    for (Driver& driver : drivers_) recall_pass(driver, passes);
    probe_drivers(drivers_, passes);
    keeping_signal_handlers([this] { list(start_drivers(drivers_)); });
    for (Driver& driver : drivers_)
      if (has_new_device(driver)) driver.forget_probe();
    probe_drivers(drivers_, passes);
    for (const Driver& driver : drivers_) apply_verdicts(driver);
    opened_.resize(ids_.size());
  }

  const std::vector<Driver>& drivers() const { return drivers_; }
  const std::vector<DeviceInfo>& devices() const { return devices_; }

  Device& open(std::size_t index) {
    refuse_forked_child();
    const std::scoped_lock lock(mutex_);
    if (!opened_[index] || opened_[index]->is_lost())
      keeping_signal_handlers([&] { opened_[index] = &all_opened_.emplace_back(ids_[index], devices_[index]); });
    return *opened_[index];
  }

 private:
  /// A loader that another library started first still offers duplicates, and platforms that failed their probe.
  void list(const std::vector<cl::Platform>& platforms) {
    for (auto platform = platforms.begin(); platform != platforms.end(); ++platform) {
      const std::string name = cl::query_text(cl::api().GetPlatformInfo, *platform, cl::kPlatformName);
      const auto has_it = [&](const Driver& driver) { return offers(driver, name); };
      const auto vouches = [&](const Driver& driver) { return has_it(driver) && driver.is_admitted(); };
      if (std::find(platforms.begin(), platform, *platform) != platform) continue;
      if (std::ranges::any_of(drivers_, has_it) && std::ranges::none_of(drivers_, vouches)) continue;
      for (const auto& [id, info] : devices_of(*platform)) {
        ids_.push_back(id);
        devices_.push_back(info);
      }
    }
  }

  /// The same files may drive another card: in a new slot, or on another machine with the same home folder.
  bool has_new_device(const Driver& driver) const {
    return driver.evidence == Driver::Evidence::Remembered &&
           std::ranges::any_of(devices_, [&](const DeviceInfo& live) {
             const auto is_it = [&](const DeviceInfo& probed) { return is_same_model(probed, live); };
             const auto knows_it = [&](const Driver& any) { return std::ranges::any_of(any.devices, is_it); };
             return offers(driver, live.platform) && std::ranges::none_of(drivers_, knows_it);
           });
  }

  /// Devices of one model pair up in order. Those of a driver that was not loaded are listed, with no handle.
  void apply_verdicts(const Driver& driver) {
    for (const DeviceInfo& probed : driver.devices) {
      std::size_t i = 0;
      while (i < devices_.size() && (judged_.contains(i) || !is_same_model(devices_[i], probed))) ++i;
      if (i == devices_.size() && !driver.is_admitted()) {
        ids_.push_back(nullptr);
        devices_.push_back(probed);
      }
      if (i == devices_.size()) continue;
      judged_.insert(i);
      if (!probed.fault.empty()) devices_[i].set_fault(probed.fault);
    }
  }

  std::vector<Driver> drivers_;
  std::vector<cl::Device> ids_;
  std::vector<DeviceInfo> devices_;
  std::set<std::size_t> judged_;
  std::mutex mutex_;
  std::vector<Device*> opened_;
  std::list<Device> all_opened_;  // Lost ones too, which their buffers still point to.
};

Machine& machine() {
  static std::atomic<Machine*> instance = nullptr;  // Never destroyed: by then the driver may be gone.
  if (instance) return *instance;
  // A child forked in the middle of discovery would wait for this lock for ever.
  refuse_forked_child();
  claim_drivers();
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (!instance) instance = new Machine;
  return *instance;
}

}  // namespace

std::vector<DeviceInfo> list_devices() { return machine().devices(); }

Device& open_device(std::size_t index) {
  const DeviceInfo& info = machine().devices().at(index);
  if (!info.fault.empty()) throw Error(info.name + " cannot be used: " + info.fault + ".");
  return machine().open(index);
}

Device* choose_device(std::string_view request, Precision precision) {
  const auto& devices = machine().devices();
  if (const auto index = best_match(devices, request, precision)) return &machine().open(*index);
  if (request.empty()) return nullptr;
  const std::string problem = "No usable OpenCL device matches \"" + std::string(request) + "\". ";
  if (!best_match(devices, "", precision)) throw Error(problem + why_no_device(precision));
  const std::string left_out = what_was_left_out();
  throw Error(problem + "Ask for the type, or part of the name, of one of these: " + describe_devices(devices) + "." +
              (left_out.empty() ? "" : " " + left_out));
}

Device* choose_device_for_seat(std::string_view request, std::size_t seat) {
  const auto index = seat > 0 ? match_for_seat(machine().devices(), request, seat) : std::nullopt;
  return index ? &machine().open(*index) : choose_device(request);
}

std::string why_no_device(Precision precision) {
  const auto& devices = machine().devices();
  if (best_match(devices, "", precision)) return {};
  if (!loader().fault.empty()) return "OpenCL is missing, as " + loader().fault + ". " + loader_remedy(describe_host());
  const std::string left_out = what_was_left_out();
  return (devices.empty() ? "No OpenCL driver offers a device. "
                          : "No OpenCL device is usable, among " + describe_devices(devices) + ". ") +
         driver_remedy(describe_host()) + (left_out.empty() ? "" : " " + left_out);
}

std::string what_was_left_out() {
  std::string text;
  for (const Driver& driver : machine().drivers()) {
    for (const Problem& problem : driver.problems)
      if (problem.is_serious()) text += "The driver " + driver.file + " was left out: " + problem.text + ". ";
    for (const DeviceInfo& device : driver.devices)
      if (!driver.is_left_out() && !device.fault.empty()) text += device.name + " was left out: " + device.fault + ". ";
  }
  return text.empty() ? text : text + "For remedies, run cl_doctor() in R or the command `clstats doctor`.";
}

std::string probed_options(cl::Context context, cl::Device device) {
  machine();
  refuse_forked_child();
  if (!cl::api().GetDeviceInfo) throw Error(why_no_device());
  return ProgramCache(context, device, inspect(platform_of(device), device)).probed_options();
}

}  // namespace clstats::runtime
