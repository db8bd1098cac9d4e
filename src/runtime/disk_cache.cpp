// An entry is the checksum of all that follows it, the key's length, a newline, the key and the value.
#include "runtime/disk_cache.hpp"

#include <algorithm>
#include <charconv>
#include <clstats/error.hpp>
#include <fstream>
#include <random>
#include <tuple>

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

/// An entry, or the draft of one. The folder may hold the user's own files too.
bool is_ours(const std::string& name) {
  return name.find_first_not_of("0123456789abcdef") == kDigestLength && name.compare(kDigestLength, 4, ".bin") == 0 &&
         name.find_first_not_of(".0123456789", kDigestLength + 4) == std::string::npos;
}

/// An entry's time of writing stands for its last use, since many file systems do not record reads.
void mark_used(const std::filesystem::path& entry) {
  std::error_code ignored;
  std::filesystem::last_write_time(entry, std::filesystem::file_time_type::clock::now(), ignored);
}

}  // namespace

std::uintmax_t cache_limit() {
  const std::string chosen = variable("CLSTATS_CACHE_SIZE");
  std::uint32_t megabytes = 500;
  const auto [end, error] = std::from_chars(chosen.data(), chosen.data() + chosen.size(), megabytes);
  if (!chosen.empty() && (error != std::errc() || end != chosen.data() + chosen.size()))
    throw Error("CLSTATS_CACHE_SIZE must be a whole number of megabytes, such as 2000, not \"" + chosen +
                "\". Unset it for the default of 500.");
  return std::uintmax_t{megabytes} * 1'000'000;
}

std::filesystem::path DiskCache::path_of(std::string_view key) const { return folder_ / (digest(key) + ".bin"); }

std::optional<std::string> DiskCache::load(std::string_view key) const {
  if (folder_.empty()) return std::nullopt;
  const std::string entry = read_file(path_of(key));
  if (entry.size() < kDigestLength) return std::nullopt;
  const std::string_view body = std::string_view(entry).substr(kDigestLength);
  const std::string expected = heading(key);
  if (!entry.starts_with(digest(body)) || !body.starts_with(expected)) return std::nullopt;
  mark_used(path_of(key));
  return std::string(body.substr(expected.size()));
}

void DiskCache::store(std::string_view key, std::string_view value) const {
  if (folder_.empty()) return;
  const std::string body = heading(key).append(value);
  if (kDigestLength + body.size() > limit_) return evict();
  const std::filesystem::path path = path_of(key);
  const std::filesystem::path draft = path.string() + "." + std::to_string(std::random_device()());
  std::error_code ignored;
  std::filesystem::create_directories(folder_, ignored);
  std::ofstream file(draft, std::ios::binary);
  file << digest(body) << body;
  file.close();
  if (file) std::filesystem::rename(draft, path, ignored);
  std::filesystem::remove(draft, ignored);
  evict();
}

void DiskCache::evict() const {
  std::vector<std::tuple<std::filesystem::file_time_type, std::uintmax_t, std::filesystem::path>> entries;
  std::uintmax_t total = 0;
  std::error_code error;
  for (const std::filesystem::path& file : files_in(folder_)) {
    if (!is_ours(file.filename().string())) continue;
    const std::uintmax_t size = std::filesystem::file_size(file, error);
    if (error) continue;  // Another process has just dropped it.
    entries.emplace_back(std::filesystem::last_write_time(file, error), size, file);
    total += size;
  }
  if (total <= limit_) return;
  std::sort(entries.begin(), entries.end());
  for (const auto& [used, size, file] : entries) {
    if (total <= limit_) break;
    std::filesystem::remove(file, error);
    if (!error) total -= size;
  }
}

}  // namespace clstats::runtime
