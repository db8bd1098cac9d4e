#include "runtime/doctor.hpp"

#include <algorithm>
#include <clstats/error.hpp>

#include "runtime/choice.hpp"
#include "runtime/loader.hpp"
#include "runtime/probe.hpp"
#include "runtime/remedies.hpp"
#include "runtime/scratch.hpp"

namespace clstats::runtime {
namespace {

/// Drivers keep caches of their own, so theirs go to a scratch folder.
void probe_without_trace(std::vector<Driver>& drivers) {
  const ScratchFolder scratch;
  Variables variables{{"CUDA_CACHE_DISABLE", "1"}};
  if (const std::string folder = scratch.path().string(); !folder.empty()) {
    variables.insert(variables.end(), {{"XDG_CACHE_HOME", folder}, {"CUDA_CACHE_PATH", folder}});
    if (!blocked_pocl_cache(drivers).empty()) variables.emplace_back("POCL_CACHE_DIR", folder);
  }
  probe_drivers(drivers, DiskCache("", 0), variables);
}

std::vector<Finding> findings_on(const Driver& driver, const Host& host) {
  std::vector<Finding> findings;
  for (const Problem& problem : driver.problems)
    findings.push_back({driver.file, problem.text, remedy_for(problem, driver, host)});
  if (driver.awaits_probe())
    findings.push_back({driver.file,
                        "it is loaded on trust, since it could not be probed (" + driver.why_not_probed + ")",
                        "Unset CLSTATS_PROBE_TIMEOUT if it is 0, or set " +
                            std::string(host.environment == "windows" ? "TMP" : "TMPDIR") +
                            " to a folder in which programs can be written and run."});
  for (const DeviceInfo& device : driver.devices) {
    if (driver.is_left_out() || device.usable) continue;
    const std::string lack = device.fp64 ? "" : " has no double precision (fp64)";
    const std::string fault =
        device.fault.empty() ? "" : (device.fp64 ? "" : ", and") + (" cannot be used: " + device.fault);
    findings.push_back({driver.file, "its device " + device.name + lack + fault, remedy_for(device, host)});
  }
  return findings;
}

void add_driver(Diagnosis& diagnosis, const Driver& driver) {
  const std::vector<Finding> findings = findings_on(driver, diagnosis);
  DriverReport report{driver.file, driver.library, driver.path, {}, {}, {}};
  report.verdict = !driver.is_admitted()   ? "left out"
                   : driver.awaits_probe() ? "not probed"
                   : findings.empty()      ? "healthy"
                                           : "used";
  for (const Finding& finding : findings) {
    report.fault += (report.fault.empty() ? "" : "; ") + finding.fault;
    report.remedy += (report.remedy.empty() ? "" : " ") + finding.remedy;
    diagnosis.findings.push_back(finding);
  }
  diagnosis.drivers.push_back(report);
  for (DeviceInfo device : driver.devices) {
    if (device.fault.empty() && !diagnosis.loader.fault.empty()) device.set_fault("there is no working loader");
    diagnosis.devices.push_back(device);
  }
}

void add_loader(Diagnosis& diagnosis) {
  diagnosis.loader = {loader().path, loader().level, loader().fault};
  if (!loader().fault.empty())
    return diagnosis.findings.push_back({"loader", loader().fault, loader_remedy(diagnosis)});
  for (const std::string& fault : loader().rejected)
    diagnosis.findings.push_back(
        {"loader", fault, "Remove or replace it; clstats uses " + loader().path + " in its place."});
}

void add_caches(Diagnosis& diagnosis, const std::vector<Driver>& drivers) {
  diagnosis.cache = cache_folder().string();
  if (!is_writable(cache_folder()))
    diagnosis.findings.push_back({diagnosis.cache.empty() ? "cache" : diagnosis.cache,
                                  "the cache cannot be written, so every process probes the drivers and compiles again",
                                  "Set CLSTATS_CACHE_DIR to a folder that you can write."});
  try {
    cache_limit();
  } catch (const Error& error) {
    diagnosis.findings.push_back({"cache", "its size cannot be read, so no program can be built", error.what()});
  }
  if (const auto blocked = blocked_pocl_cache(drivers); !blocked.empty())
    diagnosis.findings.push_back({blocked.string(),
                                  "PoCL cannot write its cache there, so clstats gives it a temporary one",
                                  "Set POCL_CACHE_DIR to a folder that you can write."});
}

std::pair<std::string, std::string> choice_and_reason(const std::vector<DeviceInfo>& devices,
                                                      std::string_view request) {
  const std::string quoted = "the request \"" + std::string(request) + "\"";
  if (lower_case(request) == "host") return {"host", quoted + " asks for no device"};
  const auto index = best_match(devices, request);
  if (!index && request.empty()) return {"host", "no device is usable"};
  if (!index)
    return {"", "no usable device matches " + quoted +
                    ", so calls fail until CLSTATS_DEVICE or cl_use_device() changes it"};
  const DeviceInfo& device = devices[*index];
  if (!request.empty()) return {device.name, "it is the best usable device that matches " + quoted};
  if (std::ranges::count(devices, true, &DeviceInfo::usable) == 1) return {device.name, "it is the only usable device"};
  if (device.type != DeviceType::Gpu) return {device.name, "no GPU is usable, and it is the best of the other devices"};
  return {device.name, device.shares_host_memory
                           ? "it is the usable GPU with the most compute units, and none has its own memory"
                           : "of the usable GPUs with their own memory, it has the most compute units"};
}

}  // namespace

void add_host_findings(Diagnosis& diagnosis) {
  std::vector<Gpu> gpus = diagnosis.gpus;
  // WSL hides the GPU, but passes CUDA through.
  if (diagnosis.environment == "wsl" && std::ranges::count(diagnosis.runtimes, "cuda", &ComputeRuntime::name) > 0)
    gpus.push_back({"nvidia", "the GPU behind CUDA"});
  for (const Gpu& gpu : gpus) {
    const auto is_its = [&](const DeviceInfo& device) {
      const std::string vendor = lower_case(device.vendor);
      return device.type == DeviceType::Gpu &&
             (vendor.starts_with(gpu.vendor) || (gpu.vendor == "amd" && vendor.starts_with("advanced micro")));
    };
    if (gpu.vendor != "other" && std::ranges::none_of(diagnosis.devices, is_its))
      diagnosis.findings.push_back({gpu.name, "no OpenCL driver offers this GPU", remedy_for(gpu, diagnosis)});
  }
  for (const std::string& file : diagnosis.forbidden_files)
    diagnosis.findings.push_back(
        {file, "this user may not open the GPU's device file",
         "Join the groups render and video (sudo usermod -aG render,video $USER), and log in again."});
}

Diagnosis diagnose(std::string_view request) {
  Diagnosis diagnosis;
  static_cast<Host&>(diagnosis) = describe_host();
  add_loader(diagnosis);
  for (const auto& folder : vendor_folders(loader().path)) diagnosis.vendor_folders.push_back(folder.string());
  std::vector<Driver> drivers = installed_drivers(loader());
  probe_without_trace(drivers);
  for (const Driver& driver : drivers) {
    const bool is_idle_loader =
        driver.is_loader && driver.platforms.empty() && std::ranges::none_of(driver.problems, &Problem::is_serious);
    if (!is_idle_loader) add_driver(diagnosis, driver);
  }
  const bool is_unsure = loader().fault.empty() && std::ranges::any_of(drivers, &Driver::awaits_probe);
  if (loader().fault.empty() && !is_unsure && !best_match(diagnosis.devices, ""))
    diagnosis.findings.push_back(
        {"drivers", diagnosis.drivers.empty() ? "no OpenCL driver is installed" : "no driver offers a usable device",
         driver_remedy(diagnosis)});
  add_host_findings(diagnosis);
  add_caches(diagnosis, drivers);
  if (is_unsure)
    diagnosis.reason = "it is not known what devices a driver has until it is probed; list the devices to find out";
  else
    std::tie(diagnosis.chosen, diagnosis.reason) = choice_and_reason(diagnosis.devices, request);
  return diagnosis;
}

}  // namespace clstats::runtime
