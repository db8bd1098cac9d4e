#include "runtime/probe.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <clstats/error.hpp>
#include <csignal>
#include <map>

#include "installation.hpp"
#include "runtime/dispatch.hpp"

namespace clstats::runtime {
namespace {

class Probe : public Installation {
 protected:
  /// The installed drivers as discovery would find them, by the stems of their files.
  std::map<std::string, Driver> discover() const {
    std::vector<Driver> drivers = installed_drivers(loader());
    for (Driver& driver : drivers) recall_pass(driver, passes);
    probe_drivers(drivers, passes);
    std::map<std::string, Driver> named;
    for (const Driver& driver : drivers) named[std::filesystem::path(driver.file).stem()] = driver;
    return named;
  }

  static std::string faults_of(const Driver& driver) {
    std::string text;
    for (const Problem& problem : driver.problems) text += problem.text + ". ";
    for (const DeviceInfo& device : driver.devices) text += device.fault;
    return text;
  }

  void expect_left_out(const std::map<std::string, std::string>& faults) const {
    for (const auto& fault : faults) install(fault.first, faulty_driver(fault.first));
    const auto drivers = discover();
    for (const auto& [name, pattern] : faults) {
      EXPECT_THAT(faults_of(drivers.at(name)), testing::ContainsRegex(pattern));
      EXPECT_FALSE(drivers.at(name).is_admitted()) << name;
    }
  }

  const DiskCache passes{folder.path() / "passes"};
};

TEST_F(Probe, NamesTheFaultOfEachDriver) {
  const ScopedVariable fault("FAULT", "build");
  expect_left_out({{"abort_loading", "crashes while loading, with signal 6.*no licence"},
                   {"segv_devices", "crashes while listing its devices.*signal 11"},
                   {"null_context", "leaves clCreateContext empty"},
                   {"short_11", "has only OpenCL 1.1"},
                   {"real_wrong_answer", "wrong answer to a test kernel in double precision"},
                   {"real_faltering", "could not build a test kernel"},
                   {"real_null_entry", "leaves clEnqueueMapBuffer empty"}});
}

TEST_F(Probe, LeavesOutADeviceWithLooseArithmetic) {
  const ScopedVariable options("LOOSE_OPTIONS", "-cl-fast-relaxed-math");
  expect_left_out({{"real_loose", "arithmetic would give wrong results: it loses NaN in `a . 0.0`.*reorders sums"}});
}

TEST_F(Probe, DoesNotBlameTheDriverForItsOwnSlowStart) {
  install("driver", faulty_driver("zero_devices"));
  const ScopedVariable preload("LD_PRELOAD", faulty_driver("slow_start")), timeout("CLSTATS_PROBE_TIMEOUT", "1");
  EXPECT_EQ(faults_of(discover().at("driver")), "it offers no devices. ");
  set_variable("CLSTATS_PROBE_TIMEOUT", "0.01");
  const Driver unprobed = discover().at("driver");
  EXPECT_TRUE(unprobed.is_admitted());
  EXPECT_THAT(unprobed.why_not_probed, testing::HasSubstr("did not start"));
}

TEST_F(Probe, CallsAFrameworkAndADriverSideBySide) {
  // As Apple's are, these handles are no addresses.
  static auto* const kPlatform = reinterpret_cast<cl::Platform>(0x7FFF0000);
  static auto* const kDevice = reinterpret_cast<cl::Device>(0x1024500);
  static void* context_object = nullptr;
  const auto list_one = []<class Handle>(Handle handle, Handle* out, cl::Uint* count) {
    if (out) *out = handle;
    if (count) *count = 1;
    return cl::kSuccess;
  };
  cl::Api own;
  own.GetPlatformIDs = [](cl::Uint, cl::Platform* out, cl::Uint* count) {
    return decltype(list_one)()(kPlatform, out, count);
  };
  own.GetDeviceIDs = [](cl::Platform, cl::Ulong, cl::Uint, cl::Device* out, cl::Uint* count) {
    return decltype(list_one)()(kDevice, out, count);
  };
  own.CreateContext = [](auto...) { return reinterpret_cast<cl::Context>(&context_object); };
  own.ReleaseContext = [](cl::Context) { return 77; };

  const auto drivers = cl::enumerate<cl::Platform>(platform_lister_of(open_library(faulty_driver("healthy").c_str())));
  const cl::Api api = functions_beside(own, drivers);
  const auto first_device = [&](cl::Platform platform) {
    return cl::enumerate<cl::Device>(api.GetDeviceIDs, platform, cl::kTypeAll).at(0);
  };
  EXPECT_EQ(cl::query_text(api.GetDeviceInfo, first_device(drivers.at(0)), cl::kDeviceName), "Faulty GPU");
  EXPECT_EQ(first_device(kPlatform), kDevice);
  EXPECT_EQ(api.ReleaseContext(api.CreateContext(nullptr, 1, &kDevice, nullptr, nullptr, nullptr)), 77);
}

TEST_F(Probe, EndsADriverThatHangsInSilenceOrNot) {
  const ScopedVariable timeout("CLSTATS_PROBE_TIMEOUT", "0.5");
  expect_left_out({{"hang_devices", "hangs while listing its devices.*after 0.5 s"}, {"babble", "hangs.*still here"}});
}

TEST_F(Probe, WorksInAProgramThatIgnoresItsChildren) {
  const auto previous = std::signal(SIGCHLD, SIG_IGN);
  expect_left_out({{"segv_platforms", "crashes while listing its platforms"}, {"zero_devices", "offers no devices"}});
  std::signal(SIGCHLD, previous);
}

TEST_F(Probe, TriesADeviceWithoutDoublesInSinglePrecision) {
  install("floats", faulty_driver("real_float_only"));
  const Driver driver = discover().at("floats");
  EXPECT_TRUE(driver.is_admitted());
  EXPECT_FALSE(driver.devices.at(0).usable);
}

TEST_F(Probe, RemembersAPassUntilOneOfItsFilesChanges) {
  const auto touch = [](const std::string& file) {
    std::filesystem::last_write_time(file, std::filesystem::last_write_time(file) - std::chrono::seconds(1));
  };
  const std::string dependency = faulty_driver("healthy");
  const std::string library = faulty_driver("real_float_only");
  install("sound", library);
  install("unsound", dependency);
  const ScopedVariable preload("LD_PRELOAD", dependency);
  const Driver probed = discover().at("sound");
  for (const std::string& file : {library, dependency}) {
    const auto drivers = discover();
    EXPECT_EQ(drivers.at("sound").evidence, Driver::Evidence::Remembered);
    EXPECT_EQ(drivers.at("sound").devices.at(0).extensions, probed.devices.at(0).extensions);
    EXPECT_EQ(drivers.at("unsound").evidence, Driver::Evidence::Probed);
    touch(file);
    EXPECT_EQ(discover().at("sound").evidence, Driver::Evidence::Probed) << file;
  }
}

TEST_F(Probe, IsTurnedOffByATimeoutOfZeroAndRefusesNonsense) {
  install("unsound", faulty_driver("segv_platforms"));
  const ScopedVariable timeout("CLSTATS_PROBE_TIMEOUT", "0");
  EXPECT_TRUE(discover().at("unsound").is_admitted());
  for (const char* nonsense : {"-1", "soon", "3 s", "1e99"}) {
    set_variable("CLSTATS_PROBE_TIMEOUT", nonsense);
    EXPECT_THAT([&] { discover(); }, testing::ThrowsMessage<Error>(testing::HasSubstr(nonsense)));
  }
}

TEST_F(Probe, ReadsIcdFilesAsPeopleSaveThem) {
  const std::string library = faulty_driver("healthy");
  const auto read = [&](const std::string& text) {
    write(folder.path() / "a.icd", text);
    return installed_drivers(loader()).at(0);
  };
  for (const std::string& text : {library, library + "\n"}) EXPECT_EQ(faults_of(read(text)), "");
  for (const std::string& text : {library + "\r\n", "\xEF\xBB\xBF" + library, "\n " + library + " \n\n"}) {
    EXPECT_EQ(read(text).library, library);
    EXPECT_EQ(read(text).problems.at(0).kind, Problem::Kind::StrayBytes);
  }
  for (const std::string& text : {std::string(" \n"), read_file(library)}) EXPECT_TRUE(read(text).is_left_out());

  std::filesystem::create_symlink(library, folder.path() / "alias.so");
  install("a", library);
  install("b", folder.path() / "alias.so");
  std::filesystem::create_directory(folder.path() / "c.icd");
  EXPECT_THAT(faults_of(installed_drivers(loader()).at(1)), testing::HasSubstr("duplicate"));
  EXPECT_THAT(faults_of(installed_drivers(loader()).at(2)), testing::HasSubstr("cannot be read"));
}

TEST_F(Probe, FollowsTheLoadersVariables) {
  const std::string library = faulty_driver("healthy");
  install("a", library);
  for (const std::string& chosen : {library, (folder.path() / "a.icd").string()}) {
    set_variable("OCL_ICD_VENDORS", chosen);
    EXPECT_EQ(installed_drivers(loader()).at(0).library, library);
  }
  set_variable("OCL_ICD_FILENAMES", "libone.so:libtwo.so");
  EXPECT_EQ(installed_drivers(loader()).at(2).library, "libtwo.so");
}

TEST_F(Probe, FindsNvidiasLibraryWithoutItsIcdFile) {
  const std::filesystem::path library = folder.path() / "libnvidia-opencl.so.1";
  std::filesystem::rename(faulty_driver("healthy"), library);
  const ScopedVariable search_path("LD_LIBRARY_PATH", folder.path().string() + ":" + variable("LD_LIBRARY_PATH"));
  EXPECT_EQ(discover().at("libnvidia-opencl.so").problems.at(0).kind, Problem::Kind::NotListed);

  set_variable("OCL_ICD_VENDORS", "");
  const std::vector<Driver> drivers = installed_drivers(loader());
  const auto found = std::ranges::find(drivers, library.string(), &Driver::path);
  ASSERT_NE(found, drivers.end());
  EXPECT_TRUE(found->awaits_probe());
}

}  // namespace
}  // namespace clstats::runtime
