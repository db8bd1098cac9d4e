// Which device to use. Nothing here calls OpenCL.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "runtime/device.hpp"

namespace clstats::runtime {

std::string lower_case(std::string_view text);

/// The position of the best usable device that matches `request`, as choose_device() reads it. A GPU beats a CPU, and
/// one with its own memory beats an integrated one, whose many compute units are small. The order of `devices` decides
/// only between identical models.
std::optional<std::size_t> best_match(std::span<const DeviceInfo> devices, std::string_view request,
                                      Precision precision = Precision::Double);

/// The same for one of several workers, which take turns at the matches that are of the same kind as the best.
std::optional<std::size_t> match_for_seat(std::vector<DeviceInfo> devices, std::string_view request, std::size_t seat);

/// The devices' names and types, and what keeps each unusable one from use.
std::string describe_devices(std::span<const DeviceInfo> devices);

}  // namespace clstats::runtime
