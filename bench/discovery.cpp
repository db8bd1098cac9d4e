// Times discovery with remembered probes against a bare listing of the devices, each in new processes.
//
//   discovery [RUNS]
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "runtime/device.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/system.hpp"

namespace {

using namespace clstats::runtime;

/// What any program does: opens the loader, and asks each device for its name.
std::size_t list_barely() {
  std::vector<std::string> lacking;
  const cl::Api api = exported_functions(open_library(opencl_places().loaders.front()), lacking);
  std::vector<std::string> names;
  for (cl::Platform platform : cl::enumerate<cl::Platform>(api.GetPlatformIDs))
    for (cl::Device device : cl::enumerate<cl::Device>(api.GetDeviceIDs, platform, cl::kTypeAll))
      names.push_back(cl::query_text(api.GetDeviceInfo, device, cl::kDeviceName));
  return names.size();
}

double milliseconds_in_new_process(const char* program, const char* way) {
  Child child(program, {way}, {});
  std::string output;
  while (!output.ends_with('\n')) {
    const std::string more = child.read(std::chrono::minutes(1)).value_or("");
    if (more.empty()) throw clstats::Error(std::string("The ") + way + " listing failed: " + output);
    output += more;
  }
  return std::stod(output);
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace

int main(int count, char** arguments) try {
  const std::string argument = count > 1 ? arguments[1] : "41";
  if (argument == "bare" || argument == "clstats") {
    const auto start = std::chrono::steady_clock::now();
    const std::size_t devices = argument == "bare" ? list_barely() : list_devices().size();
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    if (devices > 0) std::printf("%f\n", time.count());
    return 0;
  }
  std::printf("first discovery  %8.2f ms\n", milliseconds_in_new_process(arguments[0], "clstats"));
  std::vector<double> bare, ours;
  for (int run = 0; run < std::max(std::stoi(argument), 1); ++run) {
    bare.push_back(milliseconds_in_new_process(arguments[0], "bare"));
    ours.push_back(milliseconds_in_new_process(arguments[0], "clstats"));
  }
  std::printf("bare listing     %8.2f ms\ndiscovery        %8.2f ms, %.3f times as long (medians of %zu)\n",
              median(bare), median(ours), median(ours) / median(bare), bare.size());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
