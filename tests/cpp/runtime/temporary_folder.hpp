#pragma once

#include <filesystem>
#include <random>
#include <string>

struct TemporaryFolder {
  ~TemporaryFolder() { std::filesystem::remove_all(path); }

  std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("clstats-test-" + std::to_string(std::random_device()()));
};
