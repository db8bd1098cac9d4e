#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace clstats::runtime {

/// A map from keys to bytes that several processes may share. Drivers crash on a damaged binary, so an entry holds its
/// whole key and a checksum, and appears by rename. Any fault is a miss: the cache only ever saves time.
class DiskCache {
 public:
  /// An empty path turns the cache off.
  explicit DiskCache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  std::optional<std::string> load(std::string_view key) const;
  void store(std::string_view key, std::string_view value) const;

 private:
  std::filesystem::path path_of(std::string_view key) const;

  std::filesystem::path folder_;
};

}  // namespace clstats::runtime
