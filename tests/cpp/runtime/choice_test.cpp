#include "runtime/choice.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace clstats::runtime {
namespace {

DeviceInfo device(const char* name, DeviceType type, int compute_units, bool fp64, bool shares_host_memory) {
  DeviceInfo info;
  info.name = name;
  info.type = type;
  info.compute_units = compute_units;
  info.fp64 = info.usable = fp64;
  info.shares_host_memory = shares_host_memory;
  return info;
}

const DeviceInfo kLargeCard = device("Large Card", DeviceType::Gpu, 80, true, false);
const DeviceInfo kSmallCard = device("Small Card", DeviceType::Gpu, 20, true, false);
const DeviceInfo kIntegrated = device("Integrated", DeviceType::Gpu, 96, true, true);
const DeviceInfo kFloatOnly = device("Float Only", DeviceType::Gpu, 512, false, false);
const DeviceInfo kProcessor = device("Processor", DeviceType::Cpu, 128, true, true);
const DeviceInfo kSimulator = device("Simulator", DeviceType::Other, 1000, true, false);

void expect_choice(std::vector<DeviceInfo> devices, std::string_view request, std::string_view expected) {
  const auto by_name = [](const DeviceInfo& a, const DeviceInfo& b) { return a.name < b.name; };
  std::sort(devices.begin(), devices.end(), by_name);
  do {
    const auto index = best_match(devices, request);
    ASSERT_EQ(index ? devices[*index].name : "none", expected);
  } while (std::next_permutation(devices.begin(), devices.end(), by_name));
}

TEST(Choice, TakesTheMostCapableDeviceInAnyListingOrder) {
  expect_choice({kLargeCard, kSmallCard, kIntegrated, kFloatOnly, kProcessor, kSimulator}, "", "Large Card");
  expect_choice({kIntegrated, kFloatOnly, kProcessor, kSimulator}, "", "Integrated");
  expect_choice({kFloatOnly, kProcessor, kSimulator}, "", "Processor");
  expect_choice({kFloatOnly, kSimulator}, "", "Simulator");
  expect_choice({kFloatOnly}, "", "none");
  expect_choice({}, "", "none");
}

TEST(Choice, FollowsARequestAndNeverSubstitutes) {
  expect_choice({kLargeCard, kProcessor}, "CPU", "Processor");
  expect_choice({kLargeCard, kSmallCard}, "sMALL", "Small Card");
  expect_choice({kLargeCard, kSmallCard}, "card", "Large Card");
  expect_choice({kFloatOnly, kProcessor}, "gpu", "none");
  expect_choice({kFloatOnly, kProcessor}, "float", "none");
}

TEST(Choice, AdmitsADeviceWithoutDoublesOnlyForSingles) {
  std::vector devices{kProcessor, kFloatOnly};
  EXPECT_EQ(best_match(devices, "", Precision::Single), 1);
  devices[1].set_fault("it has no compiler");
  EXPECT_EQ(best_match(devices, "", Precision::Single), 0);
}

TEST(Choice, SeatsTakeTurnsAtTheBestKindOfDevice) {
  const std::vector devices{kProcessor, kSmallCard, kIntegrated, kLargeCard};
  EXPECT_EQ(match_for_seat(devices, "", 0), 3);
  EXPECT_EQ(match_for_seat(devices, "", 1), 1);
  EXPECT_EQ(match_for_seat(devices, "", 2), 3);
  EXPECT_EQ(match_for_seat(devices, "cpu", 1), 0);
  EXPECT_EQ(match_for_seat(devices, "none", 1), std::nullopt);
}

TEST(Choice, SaysWhyADeviceIsUnusable) {
  EXPECT_EQ(describe_devices(std::vector{kProcessor, kFloatOnly}),
            R"("Processor" (cpu), "Float Only" (gpu, no double precision))");
}

}  // namespace
}  // namespace clstats::runtime
