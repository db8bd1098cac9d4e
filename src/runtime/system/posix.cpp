// What Linux and macOS share.
#ifndef _WIN32

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <mutex>

#include "runtime/system.hpp"

namespace clstats::runtime {
namespace {

/// The first of several threads saves and the last restores, or one would save what another's driver had put there.
class SavedSignalHandlers {
 public:
  SavedSignalHandlers() {
    sigaltstack(nullptr, &stack_);
    const std::scoped_lock lock(mutex);
    if (users++ > 0) return;
    for (int signal = 1; signal < kStandardSignals; ++signal) sigaction(signal, nullptr, &handlers[signal]);
  }
  ~SavedSignalHandlers() {
    sigaltstack(&stack_, nullptr);
    const std::scoped_lock lock(mutex);
    if (--users > 0) return;
    for (int signal = 1; signal < kStandardSignals; ++signal)
      if (signal != SIGFPE) sigaction(signal, &handlers[signal], nullptr);
  }

 private:
  static constexpr int kStandardSignals = 32;
  static inline std::mutex mutex;
  static inline int users = 0;
  static inline std::array<struct sigaction, kStandardSignals> handlers{};
  stack_t stack_{};  // On which this thread's handlers run.
};

}  // namespace

// Lazily, as loaders open drivers: some have symbols that nothing defines and nothing calls.
void* open_library(const char* name) { return dlopen(name, RTLD_LAZY | RTLD_LOCAL); }

std::string library_error() {
  const char* error = dlerror();
  return error ? error : "";
}

void* find_own_symbol(void* library, const char* name) { return dlsym(library, name); }

void* find_symbol(void* library, const char* name) {
  void* preloaded = dlsym(RTLD_DEFAULT, name);
  return preloaded ? preloaded : dlsym(library, name);
}

std::string library_holding(void* symbol) {
  Dl_info info{};
  return dladdr(symbol, &info) && info.dli_fname ? info.dli_fname : "";
}

std::vector<std::pair<std::string, std::string>> drivers_in_registry() { return {}; }

long process_id() { return getpid(); }

void keeping_signal_handlers(const std::function<void()>& driver_call) {
  const SavedSignalHandlers saved;
  driver_call();
}

void crash_quietly() {
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

void set_variable(const char* name, const std::string& value) {
  if (value.empty())
    unsetenv(name);
  else
    setenv(name, value.c_str(), 1);
}

void prefer_huge_pages([[maybe_unused]] std::span<std::byte> memory) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kHugePage = 2 << 20;
  void* start = memory.data();
  std::size_t size = memory.size();
  if (std::align(kHugePage, kHugePage, start, size)) madvise(start, size - size % kHugePage, MADV_HUGEPAGE);
#endif
}

std::filesystem::path user_cache_folder() {
  if (const std::string caches = variable("XDG_CACHE_HOME"); !caches.empty()) return caches;
  const std::filesystem::path home = variable("HOME");
  return home.empty() ? home : home / ".cache";
}

bool may_write(const std::filesystem::path& existing) { return access(existing.c_str(), R_OK | W_OK) == 0; }

std::filesystem::path make_private_folder(const std::filesystem::path& parent) {
  std::string name = parent / "clstats-XXXXXX";
  return mkdtemp(name.data()) ? name : "";
}

}  // namespace clstats::runtime

#endif
