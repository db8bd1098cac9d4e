#include "runtime/device.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <numeric>
#include <thread>

#include "runtime/lru_cache.hpp"
#include "runtime/system.hpp"
#include "temporary_folder.hpp"

namespace clstats::runtime {
namespace {

using testing::AllOf;
using testing::ExitedWithCode;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kSource = R"(
  #pragma OPENCL EXTENSION cl_khr_fp64 : enable
  __kernel void affine(__global double* x, long n, int times, double plus) {
    if (get_global_id(0) < n) x[get_global_id(0)] = x[get_global_id(0)] * times + plus;
  }
  __kernel void count_slowly(__global volatile double* x, long n) {
    for (long i = 0; i < n; ++i) x[0] += 1;
  })";

Device& device() {
  Device* chosen = choose_device("");
  if (!chosen) throw Error(why_no_device());
  return *chosen;
}

Buffer to_device(const std::vector<double>& values) {
  Buffer buffer = device().allocate(values.size() * sizeof(double));
  device().upload(buffer, 0, std::as_bytes(std::span(values)));
  return buffer;
}

std::vector<double> to_host(const Buffer& buffer) {
  std::vector<double> values(buffer.size() / sizeof(double));
  device().download(buffer, 0, std::as_writable_bytes(std::span(values)));
  return values;
}

void launch_affine(const Buffer& x, std::int32_t times, double plus) {
  const std::size_t n = x.size() / sizeof(double);
  const std::vector<KernelArgument> arguments = {&x, static_cast<std::int64_t>(n), times, plus};
  device().launch(device().build(kSource), "affine", arguments, n / 16 + 1, 16);
}

std::vector<double> counting(std::size_t count, double first) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

TEST(Device, PassesEveryKindOfArgumentAndKeepsLaunchesInOrder) {
  const Buffer x = to_device({1, 2, 3});
  launch_affine(x, 2, 0.5);
  launch_affine(x, -10, 1);
  EXPECT_EQ(to_host(x), (std::vector<double>{-24, -44, -64}));
}

constexpr const char* kDescribed = R"(
  __kernel __attribute__((reqd_work_group_size(2, 3, 1)))
  void spread(__global float* out, __global const float* in, __local float* scratch, float plus, ushort times) {
    scratch[get_local_id(1) * 2 + get_local_id(0)] = in[0];
    out[get_global_id(1) * 4 + get_global_id(0)] = get_global_id(1) * times + plus + SHIFT;
  })";

Program build_described(int shift) {
  return device().build(kDescribed, kKeepSignatures + (" -DSHIFT=" + std::to_string(shift)));
}

TEST(Device, LaunchesInTwoDimensionsWithOptionsAndLocalMemory) {
  const Buffer out = device().allocate(12 * sizeof(float));
  const std::uint16_t times = 10;
  const auto last_value = [&](int shift, std::size_t local_bytes) {
    const std::vector<KernelArgument> arguments = {&out, &out, LocalMemory{local_bytes}, 0.5F,
                                                   std::as_bytes(std::span(&times, 1))};
    device().launch_range(build_described(shift), "spread", arguments, std::array<std::size_t, 2>{4, 3},
                          std::array<std::size_t, 2>{2, 3});
    float value = 0;
    device().download(out, 11 * sizeof(float), std::as_writable_bytes(std::span(&value, 1)));
    return value;
  };
  EXPECT_EQ(last_value(100, 24), 120.5);
  EXPECT_EQ(last_value(200, 24), 220.5);
  EXPECT_THAT([&] { last_value(100, device().info().local_memory + 1); },
              ThrowsMessage<Error>(HasSubstr("local memory")));
}

TEST(Device, DescribesAKernel) {
  const Program program = build_described(100);
  ASSERT_EQ(device().signatures(program).size(), 1);
  std::string text = device().signatures(program)[0].name;
  for (const KernelParameter& parameter : device().signatures(program)[0].parameters)
    text += std::string(", ") + "GLCP"[static_cast<int>(parameter.space)] + (parameter.is_const ? " const " : " ") +
            parameter.type + " " + parameter.name;
  EXPECT_EQ(text, "spread, G float* out, G const float* in, L float* scratch, P float plus, P ushort times");
  EXPECT_EQ(device().limits(program, "spread").required_group_size, (std::array<std::size_t, 3>{2, 3, 1}));
  EXPECT_GE(device().limits(program, "spread").max_group_size, 6);
}

TEST(Device, FindsOptionsByTrialBuilds) {
  EXPECT_EQ(device().probed_options(), "-DHAVE_EXPM1=1 -DHAVE_LOG1P=1");
  EXPECT_FALSE(device().can_build("__kernel void k(__global float* x) { x[0] = expm2(x[0]); }"));
  EXPECT_FALSE(device().can_build(kSource, "-cl-no-such-option"));
}

TEST(Device, NeverPoolsMemoryThatAnotherHolds) {
  Buffer original = to_device(counting(77, 0));
  const Buffer alias = device().adopt(device().share(original));
  original = {};
  const Buffer other = to_device(counting(77, 5));
  EXPECT_EQ(to_host(alias), counting(77, 0));
  device().copy(other, 0, alias, 76 * sizeof(double), sizeof(double));
  EXPECT_EQ(to_host(alias).back(), 5);
}

TEST(Device, CountsWhatThePoolHolds) {
  device().trim_pool();
  const PoolStatistics before = device().pool_statistics();
  device().allocate(1000);
  EXPECT_EQ(device().pool_statistics().idle_bytes, 1000);
  const Buffer again = device().allocate(900);
  const PoolStatistics after = device().pool_statistics();
  EXPECT_EQ(after.misses, before.misses + 1);
  EXPECT_EQ(after.hits, before.hits + 1);
  EXPECT_EQ(after.bytes_in_use, before.bytes_in_use + 1000);
  EXPECT_EQ(after.idle_bytes, 0);
}

TEST(Device, AcceptsEmptyWork) {
  const Buffer empty = to_device({});
  launch_affine(empty, 1, 1);
  device().wait([] {});
  EXPECT_TRUE(to_host(empty).empty());
}

TEST(Device, ReusesABufferWhoseLaunchIsStillQueued) {
  for (int round = 0; round < 300; ++round) {
    const auto values = counting(1000 + round * 7 % 500, round);
    const Buffer x = to_device(values);
    ASSERT_EQ(to_host(x), values);
    launch_affine(x, 0, -1);
  }
}

TEST(Device, NamesWhatIsWrongWithACall) {
  const Program program = device().build(kSource);
  const Buffer x = to_device({1});
  std::vector<std::byte> bytes(8);
  EXPECT_THAT([] { choose_device("abacus"); },
              ThrowsMessage<Error>(AllOf(HasSubstr("abacus"), HasSubstr(device().info().name))));
  EXPECT_THAT([] { device().allocate(device().info().max_allocation + 1); },
              ThrowsMessage<OutOfMemory>(HasSubstr(std::to_string(device().info().max_allocation))));
  EXPECT_THAT([] { device().build("__kernel void k() { misspelt = 1; }"); },
              ThrowsMessage<Error>(HasSubstr("misspelt")));
  EXPECT_THAT([&] { device().launch(program, "absent", {}, 1, 1); }, ThrowsMessage<Error>(HasSubstr("absent")));
  EXPECT_THAT([&] { device().launch(program, "affine", {}, 1, 1); }, ThrowsMessage<Error>(HasSubstr("takes 4")));
  EXPECT_THAT([&] { device().launch(program, "affine", {}, 1, 0); }, ThrowsMessage<Error>(HasSubstr("groups of 0")));
  EXPECT_THROW(device().upload(x, 1, bytes), InternalError);
  EXPECT_THROW(device().download(x, 9, bytes), InternalError);
}

TEST(Device, StagedAndPlainTransfersAgree) {
  const Staging staging{.threshold = 0, .chunk_size = 1000, .threads = 3};
  for (const std::size_t count : {1, 31, 125, 126, 1250, 1251, 100003}) {
    for (const bool stage_upload : {false, true}) {
      device().set_staging(std::nullopt);
      const Buffer x = to_device(counting(count + 2, 0));
      device().set_staging(stage_upload ? std::optional(staging) : std::nullopt);
      launch_affine(x, 0, -2);
      auto middle = counting(count, 5);
      device().upload(x, sizeof(double), std::as_bytes(std::span(middle)));
      std::fill(middle.begin(), middle.end(), 0);

      device().set_staging(stage_upload ? std::nullopt : std::optional(staging));
      launch_affine(x, 1, 1);
      device().download(x, sizeof(double), std::as_writable_bytes(std::span(middle)));
      EXPECT_EQ(middle, counting(count, 6));
      const auto all = to_host(x);
      EXPECT_EQ(all.front(), -1);
      EXPECT_EQ(all.back(), -1);
    }
  }
}

TEST(Device, ServesSeveralThreads) {
  device().set_staging(Staging{.threshold = 4000, .chunk_size = 1024, .threads = 2});
  std::vector<std::thread> threads;
  for (const double plus : {1, 2, 3, 4}) {
    threads.emplace_back([plus] {
      for (std::size_t count = 1; count < 1000; count += 20) {
        const Buffer x = to_device(counting(count, 0));
        launch_affine(x, 1, plus);
        device().wait([] {});
        ASSERT_EQ(to_host(x), counting(count, plus));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST(Device, StaysUsableAfterAnInterruptedWait) {
  struct Interrupt : std::exception {};
  const Buffer x = to_device({0});
  std::int64_t total = 0;
  // Doubles the work until a launch outlasts the polling interval.
  const auto work = [&] {
    for (std::int64_t n = 1 << 16; n < std::int64_t{1} << 34; n *= 2) {
      device().launch(device().build(kSource), "count_slowly", std::vector<KernelArgument>{&x, n}, 1, 1);
      total += n;
      device().wait([] { throw Interrupt(); });
    }
  };
  EXPECT_THROW(work(), Interrupt);
  EXPECT_EQ(to_host(x).front(), total);
}

#ifndef _WIN32  // It has no fork().
TEST(Device, RefusesAForkedChild) {
  Device& chosen = device();
  Buffer x = to_device({1});
  const auto child = [&] {
    x = {};
    try {
      chosen.allocate(8);
    } catch (const Error& error) {
      std::fputs(error.what(), stderr);
      _exit(0);
    }
  };
  GTEST_FLAG_SET(death_test_style, "fast");
  EXPECT_EXIT(child(), ExitedWithCode(0), "forked.*makeCluster");
  EXPECT_EQ(to_host(x).front(), 1);
}
#endif

/// Runs `body` in a new process, where no driver has started, and expects the exit status that it returns.
void expect_in_new_process(int status, const std::function<int()>& body) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(_exit(body()), ExitedWithCode(status), "");
}

TEST(NewProcess, KeepsItsSignalHandlers) {
  expect_in_new_process(0, [] {
    const auto handler = +[](int) {};
    std::signal(SIGINT, handler);
    std::signal(SIGSEGV, handler);
    const TemporaryFolder cache;
    set_variable("CLSTATS_CACHE_DIR", cache.path.string());
    set_variable("POCL_CACHE_DIR", cache.path.string());
    launch_affine(to_device({1}), 1, 1);
    device().wait();
    return (std::signal(SIGINT, SIG_DFL) != handler) + (std::signal(SIGSEGV, SIG_DFL) != handler);
  });
}

TEST(NewProcess, ExplainsAMissingDriver) {
  expect_in_new_process(0, [] {
    const TemporaryFolder empty;
    std::filesystem::create_directory(empty.path);
    set_variable("OCL_ICD_VENDORS", empty.path.string());
    set_variable("OCL_ICD_FILENAMES", "");
    return !(list_devices().empty() && !choose_device("") && why_no_device().starts_with("No OpenCL driver"));
  });
}

TEST(Device, ForgetsOldProgramsWhoseHandlesStillWork) {
  // The disk cache leaves out a source that may include a file, so that only memory spares it a build.
  const std::string source = std::string(kSource) + "// #include";
  const Program program = device().build(source);
  const auto compiles = [&] {
    const std::size_t before = device().programs_compiled();
    device().build(source);
    return device().programs_compiled() > before;
  };
  EXPECT_FALSE(compiles());
  for (std::size_t k = 0; k < kMaxKeptPrograms; ++k) device().build("// " + std::to_string(k));
  EXPECT_TRUE(compiles());

  const Buffer x = to_device({1});
  const std::vector<KernelArgument> arguments = {&x, std::int64_t{1}, std::int32_t{2}, 0.5};
  device().launch(program, "affine", arguments, 1, 1);
  EXPECT_EQ(to_host(x).front(), 2.5);
}

TEST(NewProcess, CompilesOnlyWhatTheDiskCacheLacks) {
  // Each new process replays this test up to its own part, so only the first may pick the folder or damage it.
  const bool is_first = variable("CLSTATS_TEST_CACHE").empty();
  const TemporaryFolder folder;
  if (is_first) set_variable("CLSTATS_TEST_CACHE", folder.path.string());
  const auto programs_compiled = [] {
    set_variable("CLSTATS_CACHE_DIR", variable("CLSTATS_TEST_CACHE"));
    const Buffer x = to_device({1});
    launch_affine(x, 2, 0);
    launch_affine(x, 3, 0);
    return to_host(x).front() == 6 ? static_cast<int>(device().programs_compiled()) : -1;
  };
  expect_in_new_process(1, programs_compiled);
  expect_in_new_process(0, programs_compiled);
  if (is_first) {
    for (const auto& entry : std::filesystem::directory_iterator(folder.path))
      if (entry.is_regular_file()) std::filesystem::resize_file(entry, entry.file_size() - 1);
  }
  expect_in_new_process(1, programs_compiled);
  expect_in_new_process(0, programs_compiled);
  set_variable("CLSTATS_TEST_CACHE", "");
}

}  // namespace
}  // namespace clstats::runtime
