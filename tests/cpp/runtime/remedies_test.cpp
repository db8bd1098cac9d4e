#include "runtime/remedies.hpp"

#include <gmock/gmock.h>

namespace clstats::runtime {
namespace {

Host host_of(const std::string& environment, const std::string& distribution = "") {
  Host host;
  host.environment = environment;
  host.distribution = distribution;
  return host;
}

TEST(Remedies, LeadFromAGpuWithoutDoublesToTheSystemsCpuDriver) {
  for (const auto& [host, words] : {std::pair(host_of("windows"), "CPU Runtime for OpenCL"),
                                    {host_of("macos"), "brew install pocl"},
                                    {host_of("linux", "linuxmint ubuntu debian"), "apt install pocl-opencl-icd"},
                                    {host_of("wsl", "fedora "), "dnf install pocl"},
                                    {host_of("linux", "manjaro arch"), "pacman -S pocl"},
                                    {host_of("linux", "gentoo "), "install PoCL."}}) {
    EXPECT_THAT(remedy_for(DeviceInfo(), host), testing::HasSubstr(words));
    EXPECT_THAT(driver_remedy(host), testing::HasSubstr(words));
  }
}

TEST(Remedies, NameNoLinuxToolElsewhere) {
  Driver driver;
  driver.library = "nvopencl64.dll";
  for (Host host : {host_of("windows"), host_of("macos")}) {
    host.gpus = {{"nvidia", "Green Card"}};
    std::string text = loader_remedy(host) + driver_remedy(host) + remedy_for(host.gpus[0], host);
    for (const Problem::Kind kind : {Problem::Kind::NoDevices, Problem::Kind::Crash, Problem::Kind::Hang})
      text += remedy_for(Problem{kind, ""}, driver, host);
    for (const char* word : {"apt", "render", "/etc"}) EXPECT_THAT(text, testing::Not(testing::HasSubstr(word)));
    EXPECT_EQ(text.find("nvidia.com") != std::string::npos, host.environment == "windows");
  }
}

TEST(Remedies, NameTheVariablesThatRusticlNeeds) {
  Driver driver;
  driver.library = "libRusticlOpenCL.so.1";
  DeviceInfo device;
  device.platform = "rusticl";
  EXPECT_THAT(remedy_for(Problem{Problem::Kind::NoDevices, ""}, driver, host_of("linux")),
              testing::HasSubstr("RUSTICL_ENABLE"));
  EXPECT_THAT(remedy_for(device, host_of("linux")), testing::HasSubstr("RUSTICL_FEATURES=fp64"));
}

}  // namespace
}  // namespace clstats::runtime
