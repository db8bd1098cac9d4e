// What is the same on every system.
#include <algorithm>
#include <atomic>
#include <clstats/error.hpp>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <thread>

#include "runtime/system.hpp"

namespace clstats::runtime {
namespace {

std::atomic<long> driver_owner = 0;
std::filesystem::path default_cache_folder;

}  // namespace

void claim_drivers() { driver_owner = process_id(); }

bool is_forked_child() { return driver_owner != 0 && driver_owner != process_id(); }

void refuse_forked_child() {
  if (is_forked_child()) throw Error(kForkFault);
}

unsigned thread_limit() {
  const unsigned long cores = std::max(std::thread::hardware_concurrency(), 1U);
  const unsigned long limit = std::strtoul(variable("OMP_THREAD_LIMIT").c_str(), nullptr, 10);
  return limit > 0 ? std::min(limit, cores) : cores;
}

std::filesystem::path cache_folder() {
  if (const std::string chosen = variable("CLSTATS_CACHE_DIR"); !chosen.empty()) return chosen;
  if (!default_cache_folder.empty()) return default_cache_folder;
  const std::filesystem::path caches = user_cache_folder();
  return caches.empty() ? caches : caches / "clstats";
}

void set_default_cache_folder(const std::filesystem::path& folder) { default_cache_folder = folder; }

bool is_writable(const std::filesystem::path& folder) {
  std::error_code ignored;
  std::filesystem::path nearest = std::filesystem::absolute(folder, ignored);
  while (nearest.has_relative_path() && !std::filesystem::exists(nearest, ignored)) nearest = nearest.parent_path();
  return !folder.empty() && std::filesystem::is_directory(nearest, ignored) && may_write(nearest);
}

std::string read_file(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return {};  // A pipe would block.
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(contents).str();
}

std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  std::error_code error;
  for (std::filesystem::directory_iterator file(folder, error); !error && file != end(file); file.increment(error))
    files.push_back(*file);
  std::sort(files.begin(), files.end());
  return files;
}

std::vector<std::string> split_list(const std::string& list, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(list);
  for (std::string part; std::getline(stream, part, separator);)
    if (!part.empty()) parts.push_back(part);
  return parts;
}

const char* gpu_vendor_of(unsigned long pci_vendor) {
  switch (pci_vendor) {
    case 0x10DE: return "nvidia";
    case 0x1002: return "amd";
    case 0x8086: return "intel";
    case 0x106B: return "apple";
    default: return "other";
  }
}

void add_runtime(Host& host, const char* name, const std::vector<std::filesystem::path>& places) {
  std::error_code ignored;
  for (const std::filesystem::path& place : places)
    if (std::filesystem::exists(place, ignored)) return host.runtimes.push_back({name, place.string()});
}

}  // namespace clstats::runtime
