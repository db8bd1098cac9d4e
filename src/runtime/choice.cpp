#include "runtime/choice.hpp"

#include <cctype>
#include <tuple>

namespace clstats::runtime {
namespace {

bool matches(const DeviceInfo& device, const std::string& request) {
  if (request == "gpu") return device.type == DeviceType::Gpu;
  if (request == "cpu") return device.type == DeviceType::Cpu;
  return lower_case(device.name).find(request) != std::string::npos;
}

auto merit(const DeviceInfo& device) {
  const bool gpu = device.type == DeviceType::Gpu;
  return std::tuple(gpu, device.type == DeviceType::Cpu, gpu && !device.shares_host_memory, device.compute_units,
                    device.global_memory, std::string_view(device.name));
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::optional<std::size_t> best_match(std::span<const DeviceInfo> devices, std::string_view request,
                                      Precision precision) {
  const std::string wanted = lower_case(request);
  std::optional<std::size_t> best;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    const bool serves = precision == Precision::Double ? devices[i].usable : devices[i].fault.empty();
    if (serves && matches(devices[i], wanted) && (!best || merit(devices[i]) > merit(devices[*best]))) best = i;
  }
  return best;
}

std::optional<std::size_t> match_for_seat(std::vector<DeviceInfo> devices, std::string_view request, std::size_t seat) {
  const auto kind_of = [&](std::size_t k) { return std::pair(devices[k].type, devices[k].shares_host_memory); };
  std::vector<std::size_t> peers;
  while (const auto next = best_match(devices, request)) {
    if (peers.empty() || kind_of(*next) == kind_of(peers[0])) peers.push_back(*next);
    devices[*next].usable = false;
  }
  return peers.empty() ? std::nullopt : std::optional(peers[seat % peers.size()]);
}

std::string describe_devices(std::span<const DeviceInfo> devices) {
  std::string text;
  for (const DeviceInfo& device : devices) {
    text += (text.empty() ? "\"" : ", \"") + device.name + "\" (";
    text += name_of(device.type);
    if (!device.fp64) text += ", no double precision";
    if (!device.fault.empty()) text += ", " + device.fault;
    text += ")";
  }
  return text;
}

}  // namespace clstats::runtime
