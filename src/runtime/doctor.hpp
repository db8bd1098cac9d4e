// Says what OpenCL this machine has, what is wrong with it, and what to do. It works with no OpenCL at all.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/device_info.hpp"
#include "runtime/system.hpp"

namespace clstats::runtime {

struct LoaderReport {
  std::string path, level, fault;
};

struct DriverReport {
  std::string file, library, path;
  std::string verdict;        ///< "healthy", "used" in spite of a fault, "left out", or "not probed" and so trusted.
  std::string fault, remedy;  ///< Those of all its findings.
};

struct Finding {
  std::string subject, fault, remedy;
};

struct Diagnosis : Host {
  LoaderReport loader;
  std::vector<std::string> vendor_folders;
  std::vector<DriverReport> drivers;
  std::vector<DeviceInfo> devices;
  std::string cache;   ///< The folder.
  std::string chosen;  ///< A device's name, or "host". Empty when the request matches nothing, or it is not known.
  std::string reason;
  std::vector<Finding> findings;
};

/// Probes every driver afresh, and loads none into this process. It leaves no file behind. `request` is as for
/// choose_device(), or "host".
Diagnosis diagnose(std::string_view request = {});

/// Adds what follows from the rest of a diagnosis: GPUs that no driver offers, and device files out of reach.
void add_host_findings(Diagnosis& diagnosis);

std::string to_text(const Diagnosis& diagnosis);
std::string to_json(const Diagnosis& diagnosis);

/// A table with a row for each device, and a mark on the one that `request` chooses.
std::string to_text(const std::vector<DeviceInfo>& devices, std::string_view request);
std::string to_json(const std::vector<DeviceInfo>& devices);

// The names of the fields, for JSON and R alike.

void for_each_field(const Gpu& gpu, auto visit) {
  visit("vendor", gpu.vendor);
  visit("name", gpu.name);
}

void for_each_field(const ComputeRuntime& runtime, auto visit) {
  visit("name", runtime.name);
  visit("path", runtime.path);
}

void for_each_field(const LoaderReport& loader, auto visit) {
  visit("path", loader.path);
  visit("level", loader.level);
  visit("fault", loader.fault);
}

void for_each_field(const DriverReport& driver, auto visit) {
  visit("file", driver.file);
  visit("library", driver.library);
  visit("path", driver.path);
  visit("verdict", driver.verdict);
  visit("fault", driver.fault);
  visit("remedy", driver.remedy);
}

void for_each_field(const Finding& finding, auto visit) {
  visit("subject", finding.subject);
  visit("fault", finding.fault);
  visit("remedy", finding.remedy);
}

void for_each_field(const Diagnosis& diagnosis, auto visit) {
  visit("environment", diagnosis.environment);
  visit("system", diagnosis.system);
  visit("container", diagnosis.container);
  visit("gpus", diagnosis.gpus);
  visit("runtimes", diagnosis.runtimes);
  visit("opencl_headers", diagnosis.opencl_headers);
  visit("loader", diagnosis.loader);
  visit("vendor_folders", diagnosis.vendor_folders);
  visit("drivers", diagnosis.drivers);
  visit("devices", diagnosis.devices);
  visit("cache", diagnosis.cache);
  visit("chosen", diagnosis.chosen);
  visit("reason", diagnosis.reason);
  visit("findings", diagnosis.findings);
}

}  // namespace clstats::runtime
