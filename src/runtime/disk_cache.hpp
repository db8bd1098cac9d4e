#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace clstats::runtime {

/// The bytes that CLSTATS_CACHE_SIZE allows, which it gives in megabytes. Throws an Error if it is no such number.
std::uintmax_t cache_limit();

/// A map from keys to bytes that several processes may share. Drivers crash on a damaged binary, so an entry holds its
/// whole key and a checksum, and appears by rename. Any fault is a miss: the cache only ever saves time.
class DiskCache {
 public:
  /// An empty path turns the cache off. Past `limit` bytes, the entries that were used longest ago are dropped.
  explicit DiskCache(std::filesystem::path folder, std::uintmax_t limit = cache_limit())
      : folder_(std::move(folder)), limit_(limit) {}

  std::optional<std::string> load(std::string_view key) const;
  void store(std::string_view key, std::string_view value) const;

 private:
  std::filesystem::path path_of(std::string_view key) const;
  void evict() const;

  std::filesystem::path folder_;
  std::uintmax_t limit_;
};

}  // namespace clstats::runtime
