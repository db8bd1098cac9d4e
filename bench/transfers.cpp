// Times plain and staged transfers, and an empty launch, on the best device.
//
//   transfers [DEVICE]
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstring>

#include "runtime/device.hpp"

namespace {

using namespace clstats::runtime;

constexpr std::size_t kMegabyte = 1 << 20;
constexpr std::array<std::size_t, 6> kMegabytes = {1, 2, 8, 32, 72, 320};

template <class Action>
double milliseconds(Action action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

template <class Trial>
double median_of(std::size_t count, Trial trial) {
  std::vector<double> times(count);
  std::generate(times.begin(), times.end(), trial);
  std::sort(times.begin(), times.end());
  return times[count / 2];
}

/// Downloads into pages that have never been touched, as those of a new R vector.
double time_download(Device& device, const Buffer& buffer, std::span<const std::byte> expected) {
  void* fresh = mmap(nullptr, buffer.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (fresh == MAP_FAILED) throw std::bad_alloc();
  const double time = milliseconds([&] {
    device.download(buffer, 0, {static_cast<std::byte*>(fresh), buffer.size()});
  });
  if (std::memcmp(fresh, expected.data(), expected.size()) != 0) throw clstats::Error("The data came back changed.");
  munmap(fresh, buffer.size());
  return time;
}

void print_row(Device& device, const std::string& label, std::span<const std::byte> data) {
  std::printf("%-20s", label.c_str());
  for (const std::size_t megabytes : kMegabytes) {
    const auto part = data.first(megabytes * kMegabyte);
    const Buffer buffer = device.allocate(part.size());
    const double up = median_of(5, [&] { return milliseconds([&] { device.upload(buffer, 0, part); }); });
    const double down = median_of(5, [&] { return time_download(device, buffer, part); });
    std::printf(" %7.2f /%7.2f", up, down);
  }
  std::printf("\n");
}

void print_transfers(Device& device) {
  std::vector<std::byte> data(kMegabytes.back() * kMegabyte);
  for (std::size_t i = 0; i < data.size(); ++i) data[i] = static_cast<std::byte>(i % 251);
  std::printf("%-20s", "ms up / down");
  for (const std::size_t megabytes : kMegabytes) std::printf(" %13zu MB", megabytes);
  std::printf("\n");
  print_row(device, "default", data);
  device.set_staging(std::nullopt);
  print_row(device, "plain", data);
  for (const std::size_t threads : {4, 8, 12, 16}) {
    for (const std::size_t chunk : {1, 2, 4}) {
      device.set_staging(Staging{.threshold = 0, .chunk_size = chunk * kMegabyte, .threads = threads});
      print_row(device, std::to_string(threads) + " threads, " + std::to_string(chunk) + " MB", data);
    }
  }
}

void print_launch(Device& device, const char* label, const std::function<void()>& poll) {
  const Program program = device.build("__kernel void nothing() {}");
  const auto launch_and_wait = [&] {
    device.launch(program, "nothing", {}, 1, 1);
    device.wait(poll);
  };
  std::printf("%s: %.1f us\n", label, 1000 * median_of(201, [&] { return milliseconds(launch_and_wait); }));
}

}  // namespace

int main(int argc, char** argv) try {
  Device* device = choose_device(argc > 1 ? argv[1] : "");
  if (!device) throw clstats::Error(why_no_device());
  std::printf("%s\n", device->info().name.c_str());
  print_launch(*device, "launch and wait", {});
  print_launch(*device, "launch and wait, interruptibly", [] {});
  print_transfers(*device);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
