// Faults in a run. Each is put in the table of OpenCL's functions, in front of the real driver.
#include <gmock/gmock.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "runtime/device.hpp"
#include "runtime/discovery.hpp"

namespace clstats::runtime {
namespace {

class Faults : public testing::Test {
 protected:
  Faults() { real = cl::api(); }
  ~Faults() override { mend(); }

  template <class Function, class Replacement>
  static void replace(Function cl::Api::*function, Replacement replacement) {
    cl::Api api = cl::api();
    api.*function = replacement;
    cl::use(api);
  }

  template <cl::Status Code>
  static constexpr auto kFail = [](auto... /*arguments*/) { return Code; };

  template <cl::Status Code>
  static void fail_kernels() {
    replace(&cl::Api::GetEventInfo, [](cl::Event, cl::Uint, cl::Size, void* progress, cl::Size*) {
      *static_cast<cl::Status*>(progress) = Code;
      return cl::kSuccess;
    });
  }

  static void mend() { cl::use(real); }

  static void start_writing(Device& on, const Buffer& buffer, std::int32_t value) {
    const Program program = on.build("__kernel void put(__global int* out, int value) { *out = value; }");
    on.launch(program, "put", std::vector<KernelArgument>{&buffer, value}, 1, 1);
  }

  static std::int32_t read(Device& on, const Buffer& buffer) {
    std::int32_t value = 0;
    on.download(buffer, 0, std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }

  static void expect_next_call_to_work() {
    mend();
    Device& next = *choose_device("");
    const Buffer fresh = next.allocate(4);
    start_writing(next, fresh, 42);
    next.wait([] {});
    EXPECT_EQ(read(next, fresh), 42);
  }

  template <class Thrown>
  static auto throws(const char* pattern) {
    return testing::ThrowsMessage<Thrown>(testing::ContainsRegex(pattern));
  }

  static inline cl::Api real;
  Device& device = open_first();
  Buffer buffer = device.allocate(4);

 private:
  static Device& open_first() {
    if (Device* chosen = choose_device("")) return *chosen;
    throw Error(why_no_device());
  }
};

TEST_F(Faults, EmptyThePoolBeforeReportingThatMemoryHasRunOut) {
  static int failures_left = 0;
  replace(&cl::Api::CreateBuffer,
          [](cl::Context context, cl::Ulong flags, cl::Size size, void* host, cl::Status* status) {
            *status = cl::kAllocationFailure;
            return failures_left-- > 0 ? nullptr : real.CreateBuffer(context, flags, size, host, status);
          });
  device.trim_pool();
  device.allocate(100);
  failures_left = 1;
  const Buffer large = device.allocate(5000);
  EXPECT_EQ(device.pool_statistics().idle_bytes, 0);
  failures_left = 1;
  EXPECT_THAT([&] { device.allocate(7000); }, throws<OutOfMemory>("7000 bytes.*out of memory"));
  EXPECT_FALSE(device.is_lost());
  expect_next_call_to_work();
}

TEST_F(Faults, KeepTheDeviceWhenMemoryRunsOutLate) {
  replace(&cl::Api::EnqueueNDRangeKernel, kFail<cl::kAllocationFailure>);
  EXPECT_THAT([&] { start_writing(device, buffer, 1); }, throws<OutOfMemory>("launch the kernel put"));
  mend();
  fail_kernels<cl::kAllocationFailure>();
  start_writing(device, buffer, 1);
  EXPECT_THROW(read(device, buffer), OutOfMemory);
  EXPECT_FALSE(device.is_lost());
  expect_next_call_to_work();
}

TEST_F(Faults, NeverDeliverWhatAFailedKernelLeft) {
  fail_kernels<cl::kOutOfResources>();
  start_writing(device, buffer, 1);
  EXPECT_THAT([&] { read(device, buffer); }, throws<DeviceLost>("kernel faulted.*opens it afresh"));
  expect_next_call_to_work();
  EXPECT_THAT([&] { read(device, buffer); }, throws<DeviceLost>("earlier fault"));
  EXPECT_THAT([&] { read(*choose_device(""), buffer); }, throws<Error>("lost in a fault"));
}

TEST_F(Faults, ReopenADeviceWhoseQueueHasDied) {
  constexpr cl::Status kInvalidQueue = -36;
  replace(&cl::Api::EnqueueReadBuffer, kFail<cl::kOutOfResources>);
  replace(&cl::Api::Finish, kFail<kInvalidQueue>);
  EXPECT_THAT([&] { read(device, buffer); }, throws<DeviceLost>("copy data from the device.*was lost"));
  expect_next_call_to_work();
}

TEST_F(Faults, DoNotRememberAFailedBuild) {
  const std::string source = "__kernel void once_unbuilt() {}";
  replace(&cl::Api::BuildProgram, kFail<cl::kOutOfHostMemory>);
  EXPECT_THAT([&] { device.build(source); }, throws<Error>("host is out of memory.*build log"));
  mend();
  EXPECT_GT(device.limits(device.build(source), "once_unbuilt").max_group_size, 0);
}

TEST_F(Faults, NarrowTheGroupsOfAKernelWithALimitOfItsOwn) {
  replace(&cl::Api::GetKernelWorkGroupInfo,
          [](cl::Kernel kernel, cl::Device id, cl::Uint name, cl::Size room, void* out, cl::Size* size) {
            const cl::Status status = real.GetKernelWorkGroupInfo(kernel, id, name, room, out, size);
            if (name == cl::kKernelMaxGroupSize) *static_cast<cl::Size*>(out) = 24;
            return status;
          });
  const Program program = device.build("__kernel void narrow(__global int* out) {}");
  EXPECT_EQ(device.fitting_group(program, "narrow", 24), 24);
  EXPECT_EQ(device.fitting_group(program, "narrow", 128), 16);

  constexpr cl::Status kInvalidGroupSize = -54;
  replace(&cl::Api::EnqueueNDRangeKernel, kFail<kInvalidGroupSize>);
  EXPECT_THAT([&] { device.launch(program, "narrow", std::vector<KernelArgument>{&buffer}, 1, 32); },
              throws<Error>("groups of 32.*at most 24. Use smaller"));
}

TEST_F(Faults, NameTheLimitOnArguments) {
  const Program program = device.build("__kernel void one(int x) {}");
  const std::vector<std::byte> bytes(device.info().max_arguments + 1);
  EXPECT_THAT([&] { device.launch(program, "one", std::vector<KernelArgument>{std::span(bytes)}, 1, 1); },
              throws<Error>("bytes of arguments.*in a buffer"));
}

TEST_F(Faults, RefuseDoublesOnADeviceWithoutThem) {
  DeviceInfo info = device.info();
  info.fp64 = false;
  Device floats(device.handles().device, info);
  EXPECT_THAT([&] { floats.build("\n__kernel void k(__global double* x) {}"); },
              throws<Error>(":2:.*no_double_precision"));
  EXPECT_EQ(probed_options(floats.handles().context, floats.handles().device), floats.probed_options());
}

#ifndef _WIN32  // It has no fork().
TEST_F(Faults, LeaveAForkedChildWithNoCallToMake) {
  start_writing(device, buffer, 1);
  Buffer shared = device.adopt(device.share(buffer));
  const auto child = [&] {
    cl::use({});  // Any call now crashes.
    buffer = {};
    shared = {};
    int refusals = 0;
    for (const auto& call : std::vector<std::function<void()>>{[&] { choose_device(""); }, [&] { device.wait(); },
                                                               [&] { device.build(""); }, [&] { device.trim_pool(); }})
      refusals += testing::Value(call, throws<Error>("forked"));
    _exit(list_devices().empty() ? 0 : refusals);
  };
  GTEST_FLAG_SET(death_test_style, "fast");
  EXPECT_EXIT(child(), testing::ExitedWithCode(4), "");
}
#endif

TEST(Threads, DiscoverBuildAndLaunchAtOnceInANewProcess) {
  const auto race = [] {
    std::atomic<int> right = 0;
    std::vector<std::thread> threads;
    for (std::int32_t i = 0; i < 6; ++i) {
      threads.emplace_back([&right, i] {
        Device& device = *choose_device("");
        const Buffer out = device.allocate(4);
        const Program program = device.build("__kernel void put(__global int* out, int value) { *out = value; }",
                                             i % 2 ? "" : kKeepSignatures);
        device.launch(program, "put", std::vector<KernelArgument>{&out, i}, 1, 1);
        std::int32_t value = -1;
        device.download(out, 0, std::as_writable_bytes(std::span(&value, 1)));
        right += value == i && device.pool_statistics().bytes_in_use >= 4;
      });
    }
    for (std::thread& thread : threads) thread.join();
    _exit(right);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(race(), testing::ExitedWithCode(6), "");
}

}  // namespace
}  // namespace clstats::runtime
