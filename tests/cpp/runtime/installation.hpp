#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>

#include "runtime/loader.hpp"
#include "runtime/scratch.hpp"

namespace clstats::runtime {

/// A folder of .icd files that stands in for the machine's while the test runs.
class Installation : public testing::Test {
 protected:
  static void write(const std::filesystem::path& file, const std::string& text) {
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << text;
  }

  /// The library of the driver in faulty.c.
  std::string faulty_driver(const std::string& fault) const {
    static const ScratchFolder kBuild;
    static const std::string kLibrary = kBuild.path() / "faulty.so";
    static const int kStatus = std::system(
        ("cc -shared -fPIC '" CLSTATS_SOURCE_DIR "/tests/testthat/drivers/faulty.c' -ldl -o '" + kLibrary + "'")
            .c_str());
    EXPECT_EQ(kStatus, 0);
    const std::filesystem::path library = folder.path() / ("lib" + fault + ".so");
    std::filesystem::copy_file(kLibrary, library);
    return library;
  }

  void install(const std::string& name, const std::string& library) const {
    write(folder.path() / (name + ".icd"), library + "\n");
  }

  static std::string find_pocl() {
    for (const Driver& driver : installed_drivers(loader()))
      if (driver.library.find("pocl") != std::string::npos) return driver.path;
    ADD_FAILURE() << "These tests need PoCL.";
    return {};
  }

  /// The doctor would otherwise have PoCL compile its test kernel every time.
  static std::string shared_pocl_cache() {
    static const ScratchFolder kCache;
    return kCache.path();
  }

  const std::string pocl = find_pocl();
  const ScratchFolder folder;
  const ScopedVariable vendors{"OCL_ICD_VENDORS", folder.path()}, extra_drivers{"OCL_ICD_FILENAMES", ""};
  const ScopedVariable real_driver{"REAL_DRIVER", pocl}, pocl_cache{"POCL_CACHE_DIR", shared_pocl_cache()};
};

}  // namespace clstats::runtime
