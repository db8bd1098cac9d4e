// The probe: a program of its own that tries one OpenCL driver, so that a crash or a hang costs only this process.
// The runtime carries it as bytes, and reads its reports in runtime/probe.cpp.
//
//   clstats-probe driver LIBRARY    a driver, called through its dispatch table
//   clstats-probe loader LIBRARY    a library that exports OpenCL's functions itself
#include <algorithm>
#include <clstats/error.hpp>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "probe/trial.hpp"
#include "runtime/device_info.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/probe_protocol.hpp"
#include "runtime/system.hpp"

namespace clstats::runtime {
namespace {

void report(Report kind, std::string text = {}) {
  std::replace(text.begin(), text.end(), '\n', ' ');
  const std::string line = "\n" + std::string(kReportMark) + static_cast<char>(kind) + text + "\n";
  std::fwrite(line.data(), 1, line.size(), stdout);
  std::fflush(stdout);
}

/// Runs no destructor, since drivers hang in those too.
[[noreturn]] void finish(Report kind, const std::string& text = {}) {
  report(kind, text);
  std::_Exit(0);
}

void report_device(const DeviceInfo& info) {
  report(Report::Device);
  for_each_field(info, []<class Field>(const char* /*name*/, const Field& field) {
    if constexpr (std::is_same_v<Field, std::string>)
      report(Report::Field, field);
    else
      report(Report::Field, std::to_string(static_cast<unsigned long long>(field)));
  });
}

void try_device(const ListedDevice& device, bool has_table) {
  const std::string on = " on " + device.info.name;
  report(Report::Step, "making a context (clCreateContext)" + on);
  cl::Status status = cl::kSuccess;
  cl::Context context = cl::api().CreateContext(nullptr, 1, &device.id, nullptr, nullptr, &status);
  if (!context) return report(Report::Trial, cl::failure(status, "make a context"));
  if (has_table) check_dispatch_table(device.id);
  const cl::Owned<cl::Context> owner(context);
  // Before the build, after which a CPU driver has the kernel itself loaded.
  for (const std::string& file : loaded_libraries()) report(Report::Dependency, file);
  try {
    run_trial(context, device, [&](const char* step) { report(Report::Step, step + on); });
  } catch (const Error& error) {
    report(Report::Trial, error.what());
  }
}

void probe(bool has_table, const char* name) {
  report(Report::Step, "loading");
  void* library = open_library(name);
  if (!library) finish(Report::Unloadable, library_error());
  std::vector<std::string> lacking;
  cl::Api api = has_table ? dispatching_functions() : exported_functions(library, lacking);
  if (has_table) api.GetPlatformIDs = platform_lister_of(library);
  if (!api.GetPlatformIDs || !lacking.empty()) finish(Report::NotADriver);
  cl::use(api);
  report(Report::Path, library_holding(find_own_symbol(library, "clGetExtensionFunctionAddress")));

  report(Report::Step, "listing its platforms (clGetPlatformIDs)");
  for (cl::Platform platform : cl::enumerate<cl::Platform>(api.GetPlatformIDs)) {
    report(Report::Platform, cl::query_text(api.GetPlatformInfo, platform, cl::kPlatformName));
    report(Report::Step, "listing its devices (clGetDeviceIDs, clGetDeviceInfo)");
    for (const ListedDevice& device : devices_of(platform)) {
      report_device(device.info);
      if (device.info.fault.empty()) try_device(device, has_table);
    }
  }
}

}  // namespace
}  // namespace clstats::runtime

int main(int count, char** arguments) {
  using namespace clstats::runtime;
  if (count != 3) return 2;
  crash_quietly();
  // Our input ends with the process that started us, and a driver that hangs must not outlive that.
  std::thread([] {
    std::getchar();
    std::_Exit(1);
  }).detach();
  try {
    probe(arguments[1] == std::string_view("driver"), arguments[2]);
  } catch (const clstats::Error& error) {
    finish(Report::Broken, error.what());
  }
  finish(Report::Done);
}
