#include "runtime/doctor.hpp"

#include <gmock/gmock.h>

#include "installation.hpp"

namespace clstats::runtime {
namespace {

class Doctor : public Installation {
 protected:
  void add_card(const std::string& address, const std::string& kind, const std::string& vendor,
                const std::string& model) const {
    for (const auto& [file, code] : {std::pair("class", kind), {"vendor", vendor}, {"device", model}})
      write(folder.path() / "sys/bus/pci/devices" / address / file, "0x" + code + "\n");
  }

  Diagnosis examine_folder_as_root(const std::vector<DeviceInfo>& devices = {}) const {
    Diagnosis diagnosis;
    static_cast<Host&>(diagnosis) = describe_host(folder.path());
    diagnosis.devices = devices;
    add_host_findings(diagnosis);
    return diagnosis;
  }
};

TEST_F(Doctor, LeavesNothingBehind) {
  install("pocl", pocl);
  const ScratchFolder home;
  const std::string path = home.path();
  const ScopedVariable in_home("HOME", path), temporary("TMPDIR", path), caches("XDG_CACHE_HOME", "");
  const ScopedVariable ours("CLSTATS_CACHE_DIR", ""), theirs("POCL_CACHE_DIR", "");
  EXPECT_EQ(diagnose().drivers.at(0).verdict, "healthy");
  EXPECT_THAT(files_in(home.path()), testing::IsEmpty());
}

TEST_F(Doctor, SaysWhatARequestChoosesAndWhy) {
  install("pocl", pocl);
  const Diagnosis diagnosis = diagnose("cpu");
  EXPECT_EQ(diagnosis.chosen, diagnosis.devices.at(0).name);
  EXPECT_THAT(diagnosis.reason, testing::HasSubstr("matches the request \"cpu\""));
  EXPECT_EQ(diagnose("gpu").chosen, "");
  EXPECT_EQ(diagnose("HOST").chosen, "host");
  const ScopedVariable no_probe("CLSTATS_PROBE_TIMEOUT", "0");
  EXPECT_THAT(to_text(diagnose()), testing::ContainsRegex("pocl.icd[^\n]*: not probed.*Chosen +none: it is not known"));
}

TEST_F(Doctor, NamesThePackageForEachGpuThatNoDriverOffers) {
  add_card("0000:00:02.0", "030000", "8086", "9a49");
  add_card("0000:00:1f.0", "060100", "8086", "a082");
  add_card("0000:01:00.0", "030200", "10de", "2330");
  add_card("0000:02:00.0", "120000", "1002", "74a1");
  write(folder.path() / "proc/driver/nvidia/gpus/0000:01:00.0/information", "Model: \t\t Green Card\nIRQ: 1\n");
  write(folder.path() / "usr/share/misc/pci.ids",
        "#\n1002  Red\n\t0001  Old\n8086  Blue\n# note\n\t9a49  Blue Card\n8088  Next\n\t74a1  Not Red\n");
  write(folder.path() / "etc/os-release", "ID=debian\n");
  DeviceInfo offered;
  offered.type = DeviceType::Gpu;
  offered.vendor = "NVIDIA Corporation";

  const std::string text = to_text(examine_folder_as_root({offered}));
  EXPECT_THAT(
      text,
      testing::ContainsRegex(
          "Environment +linux\nGPUs +Blue Card .intel.\n +Green Card .nvidia.\n +PCI device 1002:74a1 .amd.\nCUDA"));
  EXPECT_THAT(text, testing::ContainsRegex("Faults +Blue Card: no OpenCL driver[^\n]*\n[^\n]*intel-opencl-icd[^\n]*\n "
                                           "+PCI device[^\n]*\n[^\n]*rocm-opencl-icd"));
}

TEST_F(Doctor, KnowsContainersAndWsl) {
  write(folder.path() / "dev/nvidiactl", "");
  write(folder.path() / ".dockerenv", "");
  write(folder.path() / "opt/rocm/version", "");
  write(folder.path() / "etc/os-release", "NAME=Some\nPRETTY_NAME=\"Some Linux 1\"\n");
  EXPECT_THAT(to_text(examine_folder_as_root()),
              testing::ContainsRegex("linux, in a container: Some Linux 1\n.*rocm: .*NVIDIA_DRIVER_CAPABILITIES"));
  write(folder.path() / "proc/sys/kernel/osrelease", "5.15.90.1-microsoft-standard-WSL2\n");
  EXPECT_THAT(to_text(examine_folder_as_root()), testing::ContainsRegex("Environment +wsl.*WSL has no OpenCL driver"));
}

TEST_F(Doctor, WritesAnyBytesAsValidJson) {
  DeviceInfo device;
  device.name = "\"a\\b\"\t\xC3\xA9 \xE9 \xED\xA0\x80 \xF0\x9F\x98\x80";
  EXPECT_THAT(to_json({device}), testing::StartsWith("[\n  {\n    \"name\": "
                                                     R"("\"a\\b\"\u0009)"
                                                     "\xC3\xA9 \\u00e9 \\u00ed\\u00a0\\u0080 \xF0\x9F\x98\x80\",\n    "
                                                     "\"type\": \"other\",\n    \"fp64\": false,"));
}

}  // namespace
}  // namespace clstats::runtime
