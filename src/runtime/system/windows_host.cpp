// What Windows knows of its GPUs and their OpenCL drivers. The loader loads every driver that it finds, so we look in
// all the places that it does, or one would be loaded without its probe.
#ifdef _WIN32

#include <windows.h>

// These need windows.h first.
#include <cfgmgr32.h>
#include <setupapi.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "runtime/system.hpp"

namespace clstats::runtime {
namespace {

/// Where each driver is listed, and its library.
using Listings = std::vector<std::pair<std::string, std::string>>;
using RegistryKey = std::unique_ptr<std::remove_pointer_t<HKEY>, decltype(&RegCloseKey)>;

/// Display adapters, and the software components that modern display drivers install beside them.
constexpr GUID kDisplayClass{0x4d36e968, 0xe325, 0x11ce, {0xbf, 0xc1, 0x08, 0x00, 0x2b, 0xe1, 0x03, 0x18}};
constexpr GUID kComponentClass{0x5c4c3332, 0x344d, 0x483c, {0x87, 0x39, 0x25, 0x9e, 0x93, 0x4c, 0x9c, 0xc8}};

/// For the functions that MinGW's headers do not declare.
template <class Function>
Function* system_function(const char* library, const char* name) {
  return reinterpret_cast<Function*>(find_own_symbol(open_library(library), name));
}

RegistryKey open_key(const char* path) {
  HKEY key = nullptr;
  RegOpenKeyExA(HKEY_LOCAL_MACHINE, path, 0, KEY_READ, &key);
  return {key, &RegCloseKey};
}

/// The first string of the value, or "".
std::string registry_text(const RegistryKey& key, const wchar_t* name) {
  std::array<wchar_t, 4096> text{};
  DWORD size = sizeof text - sizeof(wchar_t);
  const auto status =
      RegGetValueW(key.get(), nullptr, name, RRF_RT_REG_SZ | RRF_RT_REG_MULTI_SZ, nullptr, text.data(), &size);
  return status == ERROR_SUCCESS ? std::filesystem::path(text.data()).string() : "";
}

/// The driver's key of each device of a class. The registry also keeps those of cards that are long gone, and a new
/// driver's before the restart that it needs; both are left out.
std::vector<RegistryKey> keys_of_present_devices(const GUID& device_class) {
  std::vector<RegistryKey> keys;
  HDEVINFO devices = SetupDiGetClassDevsW(&device_class, nullptr, nullptr, DIGCF_PRESENT);
  if (devices == INVALID_HANDLE_VALUE) return keys;
  SP_DEVINFO_DATA device{};
  device.cbSize = sizeof device;
  for (DWORD i = 0; SetupDiEnumDeviceInfo(devices, i, &device); ++i) {
    ULONG status = 0;
    ULONG problem = 0;
    if (CM_Get_DevNode_Status(&status, &problem, device.DevInst, 0) != CR_SUCCESS) continue;
    if ((status & DN_NEED_RESTART) || ((status & DN_HAS_PROBLEM) && problem == CM_PROB_NEED_RESTART)) continue;
    HKEY key = SetupDiOpenDevRegKey(devices, &device, DICS_FLAG_GLOBAL, 0, DIREG_DRV, KEY_READ);
    if (key != INVALID_HANDLE_VALUE) keys.emplace_back(key, &RegCloseKey);
  }
  SetupDiDestroyDeviceInfoList(devices);
  return keys;
}

/// The structures of Microsoft's d3dkmthk.h and d3dukmdt.h, with the only values that we pass.
namespace d3dkmt {

struct AdapterInfo {
  UINT handle;
  LUID id;
  ULONG sources;
  BOOL prefers_precise_regions;
};

struct EnumAdapters2 {
  ULONG count;
  AdapterInfo* adapters;
};

struct QueryRegistryInfo {
  UINT key = 1;    // the adapter's
  UINT flags = 1;  // translate paths, for a virtual machine that shares its host's GPU
  std::array<wchar_t, MAX_PATH> name{L"OpenCLDriverName"};
  ULONG type = 0, physical_adapter = 0, size = 0, status = 0;
  alignas(8) std::array<wchar_t, 4096> text{};
};

struct QueryAdapterInfo {
  UINT adapter;
  UINT kind;
  void* data;
  UINT size;
};

constexpr UINT kQueryRegistry = 48;

}  // namespace d3dkmt

void list_by_graphics_kernel(Listings& found) {
  auto* const enumerate = system_function<LONG(d3dkmt::EnumAdapters2*)>("gdi32.dll", "D3DKMTEnumAdapters2");
  auto* const query = system_function<LONG(d3dkmt::QueryAdapterInfo*)>("gdi32.dll", "D3DKMTQueryAdapterInfo");
  auto* const close = system_function<LONG(UINT*)>("gdi32.dll", "D3DKMTCloseAdapter");
  d3dkmt::EnumAdapters2 list{0, nullptr};
  if (!enumerate || !query || !close || enumerate(&list) != 0) return;
  std::vector<d3dkmt::AdapterInfo> adapters(list.count);
  list.adapters = adapters.data();
  if (adapters.empty() || enumerate(&list) != 0) return;
  for (d3dkmt::AdapterInfo& adapter : std::span(adapters).first(list.count)) {
    for (const ULONG type : {REG_SZ, REG_MULTI_SZ}) {
      d3dkmt::QueryRegistryInfo value{.type = type};
      d3dkmt::QueryAdapterInfo request{adapter.handle, d3dkmt::kQueryRegistry, &value, sizeof value};
      if (query(&request) == 0 && value.status == 0)
        found.emplace_back("a display adapter", std::filesystem::path(value.text.data()).string());
    }
    close(&adapter.handle);
  }
}

void list_by_device(Listings& found) {
  for (const GUID& device_class : {kDisplayClass, kComponentClass})
    for (const RegistryKey& key : keys_of_present_devices(device_class))
      found.emplace_back(registry_text(key, L"DriverDesc"), registry_text(key, L"OpenCLDriverName"));
}

/// Microsoft's OpenCL on Direct3D 12, which comes from its Store.
void list_by_package(Listings& found) {
  using List = LONG(const wchar_t*, UINT32*, wchar_t**, UINT32*, wchar_t*);
  auto* const list = system_function<List>("kernel32.dll", "GetPackagesByPackageFamily");
  auto* const locate =
      system_function<LONG(const wchar_t*, UINT32*, wchar_t*)>("kernel32.dll", "GetPackagePathByFullName");
  std::array<wchar_t*, 16> names{};
  std::array<wchar_t, 4096> text{}, folder{};
  UINT32 count = names.size(), text_size = text.size(), folder_size = folder.size();
  if (!list || !locate ||
      list(L"Microsoft.D3DMappingLayers_8wekyb3d8bbwe", &count, names.data(), &text_size, text.data()) !=
          ERROR_SUCCESS ||
      count == 0 || locate(names[0], &folder_size, folder.data()) != ERROR_SUCCESS)
    return;
#ifdef __aarch64__
  const char* const library = R"(arm64\OpenCLOn12.dll)";
#else
  const char* const library = R"(x64\OpenCLOn12.dll)";
#endif
  found.emplace_back("Microsoft's Compatibility Pack", (std::filesystem::path(folder.data()) / library).string());
}

void list_by_vendor(Listings& found) {
  const std::string vendors = R"(SOFTWARE\Khronos\OpenCL\Vendors)";
  const RegistryKey key = open_key(vendors.c_str());
  for (DWORD i = 0; key; ++i) {
    std::array<wchar_t, 4096> library{};
    auto length = static_cast<DWORD>(library.size());
    DWORD type = 0;
    DWORD is_disabled = 1;
    DWORD size = sizeof is_disabled;
    const auto status = RegEnumValueW(key.get(), i, library.data(), &length, nullptr, &type,
                                      reinterpret_cast<BYTE*>(&is_disabled), &size);
    if (status != ERROR_SUCCESS && status != ERROR_MORE_DATA) break;
    if (status == ERROR_SUCCESS && type == REG_DWORD && !is_disabled)
      found.emplace_back(vendors, std::filesystem::path(library.data()).string());
  }
}

}  // namespace

std::vector<std::pair<std::string, std::string>> drivers_in_registry() {
  Listings found;
  for (const auto list : {list_by_device, list_by_graphics_kernel, list_by_package, list_by_vendor}) list(found);
  // A driver is listed for each of its cards, and in several of those places.
  Listings drivers;
  for (const auto& listing : found) {
    const auto is_same = [&](const auto& other) { return _stricmp(other.second.c_str(), listing.second.c_str()) == 0; };
    if (!listing.second.empty() && std::ranges::none_of(drivers, is_same)) drivers.push_back(listing);
  }
  return drivers;
}

Host describe_host(const std::filesystem::path& /*root*/) {
  Host host;
  host.environment = "windows";
  host.system =
      "Windows build " + registry_text(open_key(R"(SOFTWARE\Microsoft\Windows NT\CurrentVersion)"), L"CurrentBuild");
  for (const RegistryKey& key : keys_of_present_devices(kDisplayClass)) {
    const std::string id = registry_text(key, L"MatchingDeviceId");
    constexpr std::string_view kPrefix = "pci\\ven_";
    if (_strnicmp(id.c_str(), kPrefix.data(), kPrefix.size()) == 0)
      host.gpus.push_back(
          {gpu_vendor_of(std::strtoul(id.c_str() + kPrefix.size(), nullptr, 16)), registry_text(key, L"DriverDesc")});
  }
  add_runtime(host, "cuda", find_libraries("nvcuda.dll"));
  add_runtime(host, "cuda", {variable("CUDA_PATH")});
  add_runtime(host, "rocm", {variable("HIP_PATH")});
  return host;
}

}  // namespace clstats::runtime

#endif
