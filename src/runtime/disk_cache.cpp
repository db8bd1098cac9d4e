// An entry is the checksum of all that follows it, the key's length, a newline, the key and the value.
#include "runtime/disk_cache.hpp"

#include <cstdint>
#include <fstream>
#include <random>

#include "runtime/system.hpp"

namespace clstats::runtime {
namespace {

constexpr std::size_t kDigestLength = 16;

/// 64-bit FNV-1a, in hexadecimal.
std::string digest(std::string_view bytes) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3;
  std::string text(kDigestLength, '0');
  for (char& digit : text) {
    digit = "0123456789abcdef"[hash >> 60];
    hash <<= 4;
  }
  return text;
}

std::string heading(std::string_view key) { return std::to_string(key.size()).append("\n").append(key); }

}  // namespace

std::filesystem::path DiskCache::path_of(std::string_view key) const { return folder_ / (digest(key) + ".bin"); }

std::optional<std::string> DiskCache::load(std::string_view key) const {
  if (folder_.empty()) return std::nullopt;
  const std::string entry = read_file(path_of(key));
  if (entry.size() < kDigestLength) return std::nullopt;
  const std::string_view body = std::string_view(entry).substr(kDigestLength);
  const std::string expected = heading(key);
  if (!entry.starts_with(digest(body)) || !body.starts_with(expected)) return std::nullopt;
  return std::string(body.substr(expected.size()));
}

void DiskCache::store(std::string_view key, std::string_view value) const {
  if (folder_.empty()) return;
  const std::string body = heading(key).append(value);
  const std::filesystem::path path = path_of(key);
  const std::filesystem::path draft = path.string() + "." + std::to_string(std::random_device()());
  std::error_code ignored;
  std::filesystem::create_directories(folder_, ignored);
  std::ofstream file(draft, std::ios::binary);
  file << digest(body) << body;
  file.close();
  if (file) std::filesystem::rename(draft, path, ignored);
  std::filesystem::remove(draft, ignored);
}

}  // namespace clstats::runtime
