#ifdef _WIN32

#include <windows.h>

// These need windows.h first.
#include <io.h>
#include <psapi.h>

#include <array>
#include <cstdlib>
#include <random>

#include "runtime/system.hpp"

namespace clstats::runtime {
namespace {

std::string file_of(HMODULE library) {
  std::array<char, 4096> path{};
  GetModuleFileNameA(library, path.data(), static_cast<DWORD>(path.size()));
  return path.data();
}

}  // namespace

void* open_library(const char* name) { return LoadLibraryA(name); }

std::string library_error() { return std::system_category().message(static_cast<int>(GetLastError())); }

void* find_own_symbol(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}

void* find_symbol(void* library, const char* name) { return find_own_symbol(library, name); }

std::string library_holding(void* symbol) {
  HMODULE library = nullptr;
  constexpr DWORD kByAddress = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
  return GetModuleHandleExA(kByAddress, static_cast<const char*>(symbol), &library) ? file_of(library) : "";
}

std::vector<std::string> loaded_libraries() {
  std::array<HMODULE, 1024> libraries{};
  DWORD bytes = 0;
  K32EnumProcessModules(GetCurrentProcess(), libraries.data(), sizeof libraries, &bytes);
  std::vector<std::string> files;
  for (std::size_t i = 1; i < libraries.size() && libraries[i]; ++i)
    files.push_back(file_of(libraries[i]));  // 0 is us.
  return files;
}

std::vector<std::filesystem::path> find_libraries(const std::string& name) {
  std::array<char, 4096> path{};
  if (SearchPathA(nullptr, name.c_str(), nullptr, static_cast<DWORD>(path.size()), path.data(), nullptr) == 0)
    return {};
  return {path.data()};
}

OpenClPlaces opencl_places() {
  return {.loaders = {"OpenCL.dll"},
          .folders = {},
          .unregistered_drivers = {},
          .list_separator = ';',
          .clblast = {"clblast.dll", "libclblast.dll"}};
}

long process_id() { return static_cast<long>(GetCurrentProcessId()); }

void keeping_signal_handlers(const std::function<void()>& driver_call) { driver_call(); }

void crash_quietly() { SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX); }

// A path converts between UTF-8 and the system's UTF-16.
std::string variable(const char* name) {
  const wchar_t* value = _wgetenv(std::filesystem::path(name).c_str());
  return value ? std::filesystem::path(value).string() : "";
}

void set_variable(const char* name, const std::string& value) {
  _wputenv_s(std::filesystem::path(name).c_str(), std::filesystem::path(value).c_str());
}

void prefer_huge_pages(std::span<std::byte> /*memory*/) {}

std::filesystem::path user_cache_folder() { return variable("LOCALAPPDATA"); }

bool may_write(const std::filesystem::path& existing) {
  constexpr int kReadAndWrite = 6;
  return _waccess(existing.c_str(), kReadAndWrite) == 0;
}

// The temporary folder is the user's own.
std::filesystem::path make_private_folder(const std::filesystem::path& parent) {
  const std::filesystem::path folder = parent / ("clstats-" + std::to_string(std::random_device()()));
  std::error_code ignored;
  return std::filesystem::create_directory(folder, ignored) ? folder : "";
}

}  // namespace clstats::runtime

#endif
