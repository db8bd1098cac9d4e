#include "runtime/system.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <clstats/error.hpp>
#include <csignal>
#include <cstdlib>
#include <memory>

namespace clstats::runtime {
namespace {

std::atomic<pid_t> driver_owner = 0;

class SavedSignalHandlers {
 public:
  SavedSignalHandlers() {
    for (int signal = 1; signal < kStandardSignals; ++signal) sigaction(signal, nullptr, &handlers_[signal]);
  }
  ~SavedSignalHandlers() {
    for (int signal = 1; signal < kStandardSignals; ++signal)
      if (signal != SIGFPE) sigaction(signal, &handlers_[signal], nullptr);
  }

 private:
  static constexpr int kStandardSignals = 32;
  std::array<struct sigaction, kStandardSignals> handlers_{};
};

std::filesystem::path path_in_environment(const char* variable) {
  const char* value = std::getenv(variable);
  return value ? value : "";
}

}  // namespace

void* open_library(const char* name) { return dlopen(name, RTLD_NOW | RTLD_LOCAL); }

void* find_symbol(void* library, const char* name) {
  void* preloaded = dlsym(RTLD_DEFAULT, name);
  return preloaded ? preloaded : dlsym(library, name);
}

void claim_drivers() { driver_owner = getpid(); }

bool is_forked_child() { return driver_owner != 0 && driver_owner != getpid(); }

void refuse_forked_child() {
  if (is_forked_child())
    throw Error(
        "OpenCL cannot be used in a process forked from one that has used it, as by parallel::mclapply(). Make the "
        "call in the parent, start workers with parallel::makeCluster(), or set CLSTATS_DEVICE=host in the child.");
}

void keeping_signal_handlers(const std::function<void()>& driver_call) {
  const SavedSignalHandlers saved;
  driver_call();
}

std::filesystem::path cache_folder() {
  if (auto chosen = path_in_environment("CLSTATS_CACHE_DIR"); !chosen.empty()) return chosen;
  if (auto cache = path_in_environment("XDG_CACHE_HOME"); !cache.empty()) return cache / "clstats";
  if (auto home = path_in_environment("HOME"); !home.empty()) return home / ".cache" / "clstats";
  return {};
}

void prefer_huge_pages([[maybe_unused]] std::span<std::byte> memory) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kHugePage = 2 << 20;
  void* start = memory.data();
  std::size_t size = memory.size();
  if (std::align(kHugePage, kHugePage, start, size)) madvise(start, size - size % kHugePage, MADV_HUGEPAGE);
#endif
}

}  // namespace clstats::runtime
