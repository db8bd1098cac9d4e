// What the probe (src/probe) tells the process that started it. Drivers print too, so each report is a line of its own:
// the mark, a letter for its kind, and text.
#pragma once

#include <string_view>

namespace clstats::runtime {

inline constexpr std::string_view kReportMark = "@clstats-probe ";

/// How the fault starts of a device whose doubles are not those of IEEE 754.
inline constexpr std::string_view kArithmeticFault = "its arithmetic would give wrong results";

enum class Report : char {
  Step = 's',        ///< What it is about to ask of the driver, to follow "while".
  Path = 'p',        ///< The file that the library's name stands for.
  Platform = 'P',    ///< A platform's name.
  Device = 'd',      ///< Starts a device's profile.
  Field = 'f',       ///< The next field of that profile, in the order of for_each_field().
  Trial = 't',       ///< Why the device last reported has failed its trial.
  Dependency = 'l',  ///< A library that the driver has loaded.
  Unloadable = 'u',  ///< Why the library cannot be opened. This and the kinds below end the probe.
  NotADriver = 'n',
  Broken = 'b',  ///< How the driver is incomplete.
  Done = 'D',
};

}  // namespace clstats::runtime
