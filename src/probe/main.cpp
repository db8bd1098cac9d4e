// The probe: a program of its own that tries one OpenCL driver, so that a crash or a hang costs only this process.
// The runtime carries it as bytes, and reads its reports in runtime/probe.cpp.
//
//   clstats-probe driver LIBRARY    a driver, called through its dispatch table
//   clstats-probe loader LIBRARY    a library that exports OpenCL's functions itself
#include <algorithm>
#include <array>
#include <clstats/error.hpp>
#include <cstdio>
#include <cstdlib>
#include <thread>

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

/// Every step is exact in the precision that it is given, and the first result would be zero in a narrower one.
constexpr const char* kKnownAnswer = R"(
  __kernel void known_answer(__global real* x) {
    const real a = x[0], b = x[1];
    x[0] = (a * a - 1) * b;
    x[1] = a * b + b;
  })";

template <class Real>
void run_known_answer(cl::Context context, cl::Device device, const std::string& on) {
  constexpr bool kIsDouble = sizeof(Real) == sizeof(double);
  constexpr Real kTiny = kIsDouble ? 0x1p-26 : 0x1p-11;
  std::array<Real, 2> values{1 + kTiny, 4};
  constexpr std::array<Real, 2> kExpected{8 * kTiny + 4 * kTiny * kTiny, 8 + 4 * kTiny};
  const cl::Api& api = cl::api();

  report(Report::Step, "building a kernel" + on);
  std::array sources{
      kIsDouble ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\ntypedef double real;" : "typedef float real;",
      kKnownAnswer};
  const auto program = cl::create("read a program", api.CreateProgramWithSource, context, 2U, sources.data(), nullptr);
  if (const cl::Status status = api.BuildProgram(program.get(), 1, &device, "-cl-std=CL1.2 -w", nullptr, nullptr))
    throw Error(cl::failure(status, "build a test kernel") + " The build log: " +
                cl::query_text(api.GetProgramBuildInfo, program.get(), device, cl::kProgramBuildLog).substr(0, 400));

  report(Report::Step, "running a kernel" + on);
  const auto queue = cl::create("make a queue", api.CreateCommandQueue, context, device, 0U);
  const auto kernel = cl::create("find a kernel", api.CreateKernel, program.get(), "known_answer");
  const auto buffer =
      cl::create("allocate memory", api.CreateBuffer, context, cl::kMemoryReadWrite, sizeof values, nullptr);
  cl::Memory memory = buffer.get();
  const cl::Size one = 1;
  const auto check = [](cl::Status status) { cl::check(status, "run a test kernel"); };
  check(
      api.EnqueueWriteBuffer(queue.get(), memory, cl::kBlocking, 0, sizeof values, values.data(), 0, nullptr, nullptr));
  check(api.SetKernelArg(kernel.get(), 0, sizeof(cl::Memory), &memory));
  check(api.EnqueueNDRangeKernel(queue.get(), kernel.get(), 1, nullptr, &one, &one, 0, nullptr, nullptr));
  check(
      api.EnqueueReadBuffer(queue.get(), memory, cl::kBlocking, 0, sizeof values, values.data(), 0, nullptr, nullptr));
  if (values != kExpected)
    throw Error(std::string("it gives a wrong answer to a test kernel in ") + (kIsDouble ? "double" : "single") +
                " precision");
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
    (device.info.fp64 ? run_known_answer<double> : run_known_answer<float>)(context, device.id, on);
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
