#include "runtime/probe.hpp"

#include <algorithm>
#include <clstats/error.hpp>
#include <cstdlib>
#include <fstream>
#include <future>
#include <locale>
#include <sstream>

#include "runtime/probe_protocol.hpp"
#include "runtime/scratch.hpp"

namespace clstats::runtime {
namespace {

/// What a probe has said: a line for each report, without the mark.
struct Transcript {
  std::string reports;
  std::string last_words;  ///< The driver's own.
  bool is_complete = false, timed_out = false;
  std::string ending;

  /// Says whether `line` was a report.
  bool add(std::string line) {
    if (line.ends_with('\r')) line.pop_back();
    if (!line.starts_with(kReportMark) || line.size() == kReportMark.size()) {
      if (!line.empty()) last_words = line.substr(0, 200);
      return false;
    }
    reports += line.substr(kReportMark.size()) + "\n";
    const auto kind = static_cast<Report>(line[kReportMark.size()]);
    is_complete =
        kind == Report::Done || kind == Report::Broken || kind == Report::NotADriver || kind == Report::Unloadable;
    return true;
  }

  std::vector<std::string> all(Report kind) const {
    std::vector<std::string> texts;
    for (const std::string& line : split_list(reports, '\n'))
      if (line[0] == static_cast<char>(kind)) texts.push_back(line.substr(1));
    return texts;
  }
};

/// For each step, not for the whole: a machine may have many GPUs, and each takes a second or more.
Child::Seconds step_timeout() {
  const std::string chosen = variable("CLSTATS_PROBE_TIMEOUT");
  std::istringstream text(chosen.empty() ? "8" : chosen);
  text.imbue(std::locale::classic());
  double seconds = 0;
  if (!(text >> seconds) || !text.eof() || seconds < 0 || seconds > 86400)
    throw Error("CLSTATS_PROBE_TIMEOUT must be a number of seconds from 0 to 86400, not \"" + chosen +
                "\". Unset it for the default of 8.");
  return Child::Seconds(seconds);
}

Transcript listen_to(Child& child, Child::Seconds timeout) {
  constexpr std::size_t kLongestLine = 1 << 16;
  Transcript transcript;
  std::string pending;
  auto last_report = std::chrono::steady_clock::now();
  // The first report comes before any call to the driver, and a virus scanner may hold a new program for long.
  const auto time_left = [&] {
    return (transcript.reports.empty() ? 8 : 1) * timeout - (std::chrono::steady_clock::now() - last_report);
  };
  // A healthy driver is slow on a busy machine, and while the kernel wakes several GPUs.
  const auto grace = [&] { return child.time_kept_waiting() + std::min(child.time_in_kernel(), 4 * timeout); };
  while (!transcript.is_complete) {
    const auto allowed = time_left().count() > 0 ? time_left() : time_left() + grace();
    transcript.timed_out = allowed.count() <= 0;
    const auto more = transcript.timed_out ? "" : child.read(allowed);
    if (!more) continue;
    if (more->empty()) break;
    for (const char c : *more) {
      if (c != '\n' && pending.size() < kLongestLine) pending += c;
      if (c == '\n' && transcript.add(std::exchange(pending, {}))) last_report = std::chrono::steady_clock::now();
    }
  }
  if (!transcript.timed_out) transcript.add(pending);
  transcript.ending = child.end();
  return transcript;
}

void set_field(DeviceInfo& device, int index, const std::string& text) {
  for_each_field(device, [&]<class Field>(const char* /*name*/, Field& field) {
    if (index-- != 0) return;
    if constexpr (std::is_same_v<Field, std::string>)
      field = text;
    else
      field = static_cast<Field>(std::strtoull(text.c_str(), nullptr, 10));
  });
}

std::string as_clause(std::string sentence) {
  if (sentence.ends_with('.')) sentence.pop_back();
  return sentence;
}

void read_reports(Driver& driver, const std::string& reports) {
  const auto fail = [&](Problem::Kind kind, std::string text) { driver.problems.push_back({kind, std::move(text)}); };
  int field = 0;
  for (const std::string& line : split_list(reports, '\n')) {
    const std::string text = line.substr(1);
    switch (static_cast<Report>(line[0])) {
      case Report::Path: driver.path = text; break;
      case Report::Platform: driver.platforms.push_back(text); break;
      case Report::Device:
        driver.devices.emplace_back();
        field = 0;
        break;
      case Report::Field:
        if (!driver.devices.empty()) set_field(driver.devices.back(), field++, text);
        break;
      case Report::Trial:
        if (!driver.devices.empty()) driver.devices.back().set_fault(as_clause(text));
        break;
      case Report::Unloadable:
        if (driver.path.empty() && text.find(driver.library) != std::string::npos)
          fail(Problem::Kind::Missing, "its library is missing: " + driver.library + " was not found");
        else
          fail(Problem::Kind::Unloadable, "its library cannot be loaded (" + text + ")");
        break;
      case Report::NotADriver:
        fail(Problem::Kind::NotADriver,
             "its library is not an OpenCL driver (ICD), as it lacks clIcdGetPlatformIDsKHR");
        break;
      case Report::Broken: fail(Problem::Kind::Broken, text); break;
      case Report::Done:
        if (driver.devices.empty()) fail(Problem::Kind::NoDevices, "it offers no devices");
        break;
      default: break;
    }
  }
}

void judge(Driver& driver, const Transcript& transcript, Child::Seconds timeout) {
  driver.evidence = Driver::Evidence::Probed;
  read_reports(driver, transcript.reports);
  if (!transcript.is_complete) {
    const auto steps = transcript.all(Report::Step);
    std::ostringstream text;
    text << (transcript.timed_out ? "it hangs while " : "it crashes while ")
         << (steps.empty() ? "loading" : steps.back());
    if (transcript.timed_out)
      text << ", and timed out after " << timeout.count() << " s";
    else
      text << ", with " << transcript.ending;
    if (!transcript.last_words.empty()) text << ", having printed \"" << transcript.last_words << '"';
    driver.problems.push_back({transcript.timed_out ? Problem::Kind::Hang : Problem::Kind::Crash, text.str()});
  }
  if (!driver.is_left_out()) return;
  for (DeviceInfo& device : driver.devices)
    if (device.fault.empty()) device.set_fault("its driver is faulty");
}

/// Changes whenever the file is replaced. The target of a link counts, and has a version in its name.
std::string stamp_of(const std::filesystem::path& file) {
  std::error_code ignored;
  const auto written = std::filesystem::last_write_time(file, ignored).time_since_epoch();
  return std::to_string(std::filesystem::file_size(file, ignored)) + " " +
         std::to_string(static_cast<long long>(written.count())) + " " + file.string() + "\n";
}

/// The fields' names are part of it, since reports give only their values.
std::string pass_key(const Driver& driver) {
  std::string key = "probe 2";
  const DeviceInfo blank;
  for_each_field(blank, [&](const char* name, const auto& /*field*/) { key.append(" ").append(name); });
  key += "\n" + driver.library + "\n";
  for (const std::filesystem::path& file : find_libraries(driver.library)) key += stamp_of(file);
  return key;
}

std::string stamps_of_dependencies(const Transcript& transcript) {
  std::string stamps;
  for (const std::string& file : transcript.all(Report::Dependency)) stamps += stamp_of(file);
  return stamps;
}

void probe_with(const std::filesystem::path& program, std::span<Driver> drivers, const DiskCache& passes,
                const Variables& variables) {
  const Child::Seconds timeout = step_timeout();
  const auto probe_one = [&](Driver& driver) {
    const std::string key = pass_key(driver);
    Child child(program, {driver.is_loader ? "loader" : "driver", driver.library}, variables);
    const Transcript transcript = listen_to(child, timeout);
    if (transcript.reports.empty()) {
      driver.why_not_probed = transcript.timed_out ? "the probe did not start, as when a virus scanner holds it"
                              : transcript.last_words.empty() ? transcript.ending
                                                              : transcript.last_words;
      return;
    }
    judge(driver, transcript, timeout);
    if (driver.is_admitted() && transcript.all(Report::Trial).empty())
      passes.store(key, transcript.reports + '\0' + stamps_of_dependencies(transcript));
  };
  std::vector<std::future<void>> probes;
  for (Driver& driver : drivers)
    if (driver.awaits_probe()) probes.push_back(std::async(std::launch::async, probe_one, std::ref(driver)));
  for (std::future<void>& probe : probes) probe.get();
}

}  // namespace

void recall_pass(Driver& driver, const DiskCache& passes) {
  const auto entry = driver.awaits_probe() ? passes.load(pass_key(driver)) : std::nullopt;
  if (!entry) return;
  const std::size_t split = entry->rfind('\0');
  Transcript transcript;
  transcript.reports = entry->substr(0, split);
  if (entry->substr(split + 1) != stamps_of_dependencies(transcript)) return;
  driver.evidence = Driver::Evidence::Remembered;
  read_reports(driver, transcript.reports);
}

void probe_drivers(std::span<Driver> drivers, const DiskCache& passes, const Variables& variables) {
  const auto is_finished = [&] { return std::ranges::none_of(drivers, &Driver::awaits_probe); };
  const auto give_up = [&](const char* why) {
    for (Driver& driver : drivers) driver.why_not_probed = why;
  };
  if (is_finished()) return;
  if (step_timeout().count() == 0) return give_up("CLSTATS_PROBE_TIMEOUT is 0");
  if (const auto program = program_in_memory(probe_image())) probe_with(program->path, drivers, passes, variables);
  if (is_finished()) return;

  // The system has no programs in memory, or forbids them.
  const ScratchFolder folder;
  if (folder.path().empty()) return give_up("the temporary folder cannot be written");
  const std::filesystem::path program = folder.path() / "clstats-probe.exe";
  std::ofstream(program, std::ios::binary)
      .write(reinterpret_cast<const char*>(probe_image().data()), std::ssize(probe_image()));
  std::error_code ignored;
  std::filesystem::permissions(program, std::filesystem::perms::owner_all, ignored);
  probe_with(program, drivers, passes, variables);
}

}  // namespace clstats::runtime
