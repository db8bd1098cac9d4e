// The installed drivers, and what is known of each. Nothing here loads one.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runtime/device_info.hpp"

namespace clstats::runtime {

struct Loader;

struct Problem {
  enum class Kind {
    // clstats works around these, though other programs do not.
    StrayBytes,
    Unregistered,
    // The driver is left out, and nothing is lost.
    Duplicate,
    NotListed,
    NoDevices,
    // The driver is left out, and a device may be lost with it.
    NoLibrary,
    Missing,
    Unloadable,
    NotADriver,
    Broken,
    Crash,
    Hang,
  };

  Kind kind;
  std::string text;  ///< A clause about "it".

  bool leaves_out() const { return kind >= Kind::Duplicate; }
  bool is_serious() const { return kind >= Kind::NoLibrary; }
};

struct Driver {
  std::string file;        ///< Where it is listed: an .icd file, a registry key or a variable. Else its library.
  std::string library;     ///< As listed.
  std::string path;        ///< The library's file, where known.
  bool is_loader = false;  ///< The loader is its own driver, or stands for those that only it can find.
  std::vector<Problem> problems;

  // From the probe.
  enum class Evidence { None, Probed, Remembered } evidence = Evidence::None;
  std::string why_not_probed;
  std::vector<std::string> platforms;
  std::vector<DeviceInfo> devices;

  void forget_probe();
  bool is_left_out() const;
  bool awaits_probe() const { return evidence == Evidence::None && !is_left_out(); }
  /// Whether this process may load it: it is not left out, and has a working device or could not be probed.
  bool is_admitted() const;
};

/// The folders whose .icd files count: those that the environment names, or else the system's and the loader's own.
std::vector<std::filesystem::path> vendor_folders(const std::filesystem::path& loader);

/// Every entry that some loader would read, with the problems that reading alone shows.
std::vector<Driver> installed_drivers(const Loader& loader);

/// PoCL's own cache folder, if a PoCL is among `drivers` and cannot write there. It then offers no device.
std::filesystem::path blocked_pocl_cache(const std::vector<Driver>& drivers);

}  // namespace clstats::runtime
