#ifdef _WIN32

#include <windows.h>

// These need windows.h first.
#include <io.h>
#include <psapi.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <random>

#include "runtime/system.hpp"

namespace clstats::runtime {
namespace {

/// Display adapters, and the software components that modern display drivers install beside them.
const std::string kDisplayClass = R"(SYSTEM\CurrentControlSet\Control\Class\{4d36e968-e325-11ce-bfc1-08002be10318})";
const std::string kComponentClass = R"(SYSTEM\CurrentControlSet\Control\Class\{5c4c3332-344d-483c-8739-259e934c9cc8})";

using RegistryKey = std::unique_ptr<std::remove_pointer_t<HKEY>, decltype(&RegCloseKey)>;

RegistryKey open_key(const std::string& path) {
  HKEY key = nullptr;
  RegOpenKeyExA(HKEY_LOCAL_MACHINE, path.c_str(), 0, KEY_READ, &key);
  return {key, &RegCloseKey};
}

std::vector<std::string> subkeys_of(const std::string& path) {
  const RegistryKey key = open_key(path);
  std::vector<std::string> subkeys;
  std::array<char, MAX_PATH> name{};
  for (DWORD i = 0; key && RegEnumKeyA(key.get(), i, name.data(), MAX_PATH) == ERROR_SUCCESS; ++i)
    subkeys.push_back(path + "\\" + name.data());
  return subkeys;
}

/// The first string of the value, or "".
std::string registry_text(const std::string& path, const char* name) {
  std::array<char, 4096> text{};
  auto size = static_cast<DWORD>(text.size() - 1);
  const auto status = RegGetValueA(HKEY_LOCAL_MACHINE, path.c_str(), name, RRF_RT_REG_SZ | RRF_RT_REG_MULTI_SZ, nullptr,
                                   text.data(), &size);
  return status == ERROR_SUCCESS ? text.data() : "";
}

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

OpenClPlaces opencl_places() { return {{"OpenCL.dll"}, {}, {}, ';'}; }

std::vector<std::pair<std::string, std::string>> drivers_in_registry() {
  std::vector<std::pair<std::string, std::string>> drivers;
  // Each of several cards lists the driver that they share.
  const auto add = [&](const std::string& key, const std::string& library) {
    const auto has_it = [&](const auto& driver) { return driver.second == library; };
    if (!library.empty() && std::ranges::none_of(drivers, has_it)) drivers.emplace_back(key, library);
  };
  for (const std::string& device_class : {kDisplayClass, kComponentClass})
    for (const std::string& key : subkeys_of(device_class)) add(key, registry_text(key, "OpenCLDriverName"));

  const std::string vendors = R"(SOFTWARE\Khronos\OpenCL\Vendors)";
  const RegistryKey key = open_key(vendors);
  for (DWORD i = 0; key; ++i) {
    std::array<char, 4096> library{};
    auto length = static_cast<DWORD>(library.size());
    DWORD is_disabled = 1;
    DWORD size = sizeof is_disabled;
    const auto status = RegEnumValueA(key.get(), i, library.data(), &length, nullptr, nullptr,
                                      reinterpret_cast<BYTE*>(&is_disabled), &size);
    if (status != ERROR_SUCCESS && status != ERROR_MORE_DATA) break;
    if (status == ERROR_SUCCESS && !is_disabled) add(vendors, library.data());
  }
  return drivers;
}

long process_id() { return static_cast<long>(GetCurrentProcessId()); }

void keeping_signal_handlers(const std::function<void()>& driver_call) { driver_call(); }

void crash_quietly() { SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX); }

void set_variable(const char* name, const std::string& value) { _putenv_s(name, value.c_str()); }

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

Host describe_host(const std::filesystem::path& /*root*/) {
  Host host;
  host.environment = "windows";
  host.system = "Windows build " + registry_text(R"(SOFTWARE\Microsoft\Windows NT\CurrentVersion)", "CurrentBuild");
  for (const std::string& key : subkeys_of(kDisplayClass)) {
    const std::string id = registry_text(key, "MatchingDeviceId");
    constexpr std::string_view kPrefix = "pci\\ven_";
    if (_strnicmp(id.c_str(), kPrefix.data(), kPrefix.size()) == 0)
      host.gpus.push_back(
          {gpu_vendor_of(std::strtoul(id.c_str() + kPrefix.size(), nullptr, 16)), registry_text(key, "DriverDesc")});
  }
  add_runtime(host, "cuda", find_libraries("nvcuda.dll"));
  add_runtime(host, "cuda", {variable("CUDA_PATH")});
  add_runtime(host, "rocm", {variable("HIP_PATH")});
  return host;
}

}  // namespace clstats::runtime

#endif
