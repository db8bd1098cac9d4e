#include <gmock/gmock.h>

#include <array>
#include <clstats/kernel.hpp>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "kernel/numbers.hpp"

namespace clstats {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// One program serves all the tests, as each build takes a while.
constexpr const char* kSource = R"(
  __kernel void scale(__global const double* x, double by, __global double* out) {
    out[get_global_id(0)] += by * x[get_global_id(0)];
  }
  #ifdef cl_khr_fp64
  typedef double real;
  #else
  typedef float real;
  #endif
  __kernel void mixed(uchar a, float2 b, __constant long* c, __global real* out) { *out = a + b.x * b.y + (real)c[1]; }
  typedef struct { int a; } Box;
  __kernel void boxed(Box box) {})";

constexpr const char* kGroups = R"(
  __kernel void sums(__global const int* x, __local int* room, __global int* out) {
    const int lane = get_local_id(0);
    room[lane] = x[get_global_id(0)];
    for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      if (lane < step) room[lane] += room[lane + step];
    }
    if (lane == 0) atomic_add(out, room[0]);
  }
  __attribute__((reqd_work_group_size(2, 1, 1))) __kernel void grid(__global int* out) {
    out[get_global_id(0) + get_global_size(0) * get_global_id(1)] = 10 * get_global_id(1) + get_local_id(0);
  })";

auto fails_with(const char* part, const char* other = "") {
  return ThrowsMessage<Error>(AllOf(HasSubstr(part), HasSubstr(other)));
}

TEST(Kernel, SeesTheWholeSizeThroughAPastedName) {
  const Kernel size(
      "#define ASK(what) get_##what(0)\nkernel void k(global int* n) { n[ASK(global_id)] = ASK(global_size); }");
  std::vector<int> seen(260);
  size(seen.size(), seen);
  EXPECT_EQ(seen, std::vector(260, 260));
}

TEST(Kernel, RunsEachWorkItemOnceWhateverTheirNumber) {
  const Kernel scale(kSource, "scale");
  for (const std::size_t size : {0, 1, 256, 1009}) {
    const std::vector<int> x(size + 1, 3);
    std::vector<double> out(size + 1, 1);
    scale(size, x, 2, out);
    EXPECT_EQ(out.back(), 1);
    out.pop_back();
    EXPECT_THAT(out, Each(7));
  }
}

TEST(Kernel, ChangesADeviceArrayInPlace) {
  const Kernel scale(kSource, "scale");
  const DeviceArray<double> x(std::vector<double>{1, 2}), out(std::vector<double>{0, 0});
  for (int turn = 0; turn < 3; ++turn) scale(2, x, 0.5, out);
  EXPECT_THAT(out.to_vector(), ElementsAre(1.5, 3));
  EXPECT_THAT([&] { scale(1, DeviceArray<int>(std::vector<int>{1}), 1, out); }, fails_with("`x`", "array of int"));
}

TEST(Kernel, ReadsTypesFromTheKernel) {
  const Kernel mixed(kSource, "mixed");
  const std::array<double, 2> pair = {0.5, 3}, longs = {0, 1e15};
  double out = 0;
  mixed(1, 200, pair, longs, host_array(&out, 1));
  EXPECT_EQ(out, 200 + 1.5 + 1e15);
  EXPECT_THAT([&] { mixed(1, 256, pair, longs, host_array(&out, 1)); }, fails_with("`a` of mixed() is 256", "uchar"));
  EXPECT_THAT([&] { mixed(1, 1, 1.0, longs, host_array(&out, 1)); }, fails_with("`b`", "2 numbers"));
  EXPECT_THAT([&] { mixed(1, 1, pair, pair, host_array(&out, 1)); }, fails_with("`c`", "position 1, 0.5"));
  EXPECT_THAT([&] { mixed(1, 1, pair, longs, out); }, fails_with("`out`", "Give an array"));
  EXPECT_THAT([&] { mixed(1, 1); }, fails_with("takes 4 arguments"));
}

TEST(Kernel, NamesWhatItCannotRun) {
  EXPECT_THAT([] { Kernel(kSource, "boxed"); }, fails_with("`box`", "Box"));
  EXPECT_THAT([] { Kernel(kSource, "scael"); }, fails_with("Did you mean scale?"));
  EXPECT_THAT([] { Kernel(kSource, ""); }, fails_with("several kernels", "mixed"));
  EXPECT_THAT([] { Kernel("double one(void) { return 1; }"); }, fails_with("has no kernel"));
  EXPECT_THAT([] { Kernel("absent.cl"); }, fails_with("Cannot read absent.cl"));
  EXPECT_THAT([] { Kernel(kSource, "scale", {{}, "host"}); }, fails_with("needs an OpenCL device"));
  EXPECT_TRUE(has_opencl_device());
  EXPECT_FALSE(has_opencl_device("host"));
}

TEST(Kernel, GivesGroupsAPowerOfTwo) {
  const Kernel sums(kGroups, "sums");
  std::vector<int> x(1000), total = {0};
  std::iota(x.begin(), x.end(), 1);
  sums(x.size(), x, 256, total);
  EXPECT_THAT(total, ElementsAre(500500));
  EXPECT_THAT([&] { sums({{1000}, {16}}, x, 16, total); }, fails_with("1000 work-items in groups of 16", "Round"));
  EXPECT_THAT([&] { sums(8, x, 1 << 30, total); }, fails_with("bytes of local memory"));
}

TEST(Kernel, KeepsARequiredGroupInTwoDimensions) {
  const Kernel grid(kGroups, "grid");
  std::vector<int> out(8);
  grid(WorkSize{{4, 2}}, out);
  EXPECT_THAT(out, ElementsAre(0, 1, 0, 1, 10, 11, 10, 11));
  EXPECT_THAT([&] { grid({{4, 2}, {4, 1}}, out); }, fails_with("reqd_work_group_size is 2 x 1"));
}

template <class To, class From>
bool converts(From value, char from_kind, char to_kind) {
  using kernel::NumberType;
  To result{};
  try {
    kernel::convert({NumberType::Kind(from_kind), sizeof value}, std::as_bytes(std::span(&value, 1)),
                    {NumberType::Kind(to_kind), sizeof result}, std::as_writable_bytes(std::span(&result, 1)), "x");
    return true;
  } catch (const Error&) {
    return false;
  }
}

TEST(Numbers, AreRefusedJustPastTheirLimits) {
  EXPECT_TRUE(converts<std::int32_t>(-0x1p31, 'f', 'i'));
  EXPECT_FALSE(converts<std::int32_t>(0x1p31, 'f', 'i'));
  EXPECT_FALSE(converts<std::int32_t>(std::nan(""), 'f', 'i'));
  EXPECT_FALSE(converts<std::int64_t>(0x1p63, 'f', 'i'));
  EXPECT_TRUE(converts<std::uint64_t>(0x1p63, 'f', 'u'));
  EXPECT_FALSE(converts<std::uint32_t>(-1, 'i', 'u'));
  EXPECT_TRUE(converts<double>(std::int64_t{1} << 53, 'i', 'f'));
  EXPECT_FALSE(converts<double>((std::int64_t{1} << 53) + 1, 'i', 'f'));
  EXPECT_FALSE(converts<double>(~std::uint64_t{0}, 'u', 'f'));
  EXPECT_TRUE(converts<float>(HUGE_VAL, 'f', 'f'));
  EXPECT_FALSE(converts<float>(1e39, 'f', 'f'));
}

}  // namespace
}  // namespace clstats
