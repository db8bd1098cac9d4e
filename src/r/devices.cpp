#include <array>
#include <cpp11/list.hpp>

#include "r/entry_points.hpp"
#include "runtime/device.hpp"

namespace clstats::r {

SEXP list_devices() {
  using cpp11::literals::operator""_nm;
  constexpr std::array kTypes{"gpu", "cpu", "other"};
  cpp11::writable::list devices(R_xlen_t{0});
  for (const runtime::DeviceInfo& d : runtime::list_devices()) {
    devices.push_back(
        cpp11::writable::list({"name"_nm = d.name, "type"_nm = kTypes.at(static_cast<std::size_t>(d.type)),
                               "fp64"_nm = d.fp64, "usable"_nm = d.usable, "compute_units"_nm = d.compute_units,
                               "memory"_nm = static_cast<double>(d.global_memory), "vendor"_nm = d.vendor,
                               "platform"_nm = d.platform, "version"_nm = d.version, "driver"_nm = d.driver}));
  }
  return devices;
}

/// The name of the device that would be used, or NULL if the request is "" and none is usable.
SEXP choose_device(SEXP device) {
  const runtime::Device* chosen = runtime::choose_device(cpp11::as_cpp<std::string>(device));
  return chosen != nullptr ? cpp11::as_sexp(chosen->info().name) : R_NilValue;
}

SEXP why_no_device() { return cpp11::as_sexp(runtime::why_no_device()); }

CLSTATS_ENTRY_POINT(list_devices);
CLSTATS_ENTRY_POINT(choose_device);
CLSTATS_ENTRY_POINT(why_no_device);

}  // namespace clstats::r
