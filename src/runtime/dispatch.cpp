#include "runtime/dispatch.hpp"

#include <clstats/error.hpp>
#include <set>

#include "runtime/system.hpp"

namespace clstats::runtime {
namespace {

constexpr int kFirstSlotOfOpenCl12 = 93;

const char* function_in(int slot) {
#define CLSTATS_NAME(name, place, ...) \
  if (slot == (place)) return "cl" #name;
  CLSTATS_OPENCL_FUNCTIONS(CLSTATS_NAME)
#undef CLSTATS_NAME
  return "";
}

/// Every handle starts with a pointer to its driver's table.
void* const* table_of(const void* handle) { return *static_cast<void* const* const*>(handle); }

void* table_entry(const void* handle, int slot) {
  void* entry = table_of(handle)[slot];
  if (!entry) throw Error(std::string("it leaves ") + function_in(slot) + " empty (null) in its dispatch table");
  return entry;
}

template <class... Rest>
const void* handle_among(const void* first, Rest... /*rest*/) {
  return first;
}
const void* handle_among(cl::Uint /*count*/, const cl::Event* events) { return *events; }
template <class... Rest>
const void* handle_among(const std::intptr_t* /*properties*/, cl::Uint /*count*/, const cl::Device* devices,
                         Rest... /*rest*/) {
  return *devices;
}

template <int Slot, class Result, class... Parameters>
Result dispatch(Parameters... arguments) {
  return reinterpret_cast<Result (*)(Parameters...)>(table_entry(handle_among(arguments...), Slot))(arguments...);
}

template <int Slot, class Result, class... Parameters>
void point_at_table(Result (*&function)(Parameters...)) {
  if constexpr (Slot > 0) function = dispatch<Slot, Result, Parameters...>;
}

/// Tells a framework's handles from the drivers'. Its platforms and devices are mere numbers, which cannot be read.
struct Framework {
  cl::Api api;
  std::set<const void*> numbers;
  std::set<void* const*> driver_tables;

  bool owns(const void* handle) const { return numbers.contains(handle) || !driver_tables.contains(table_of(handle)); }
};

const Framework* framework = nullptr;  // Never destroyed, since handles are released until the process ends.

template <auto Function, int Slot, class Result, class... Parameters>
void point_at_owner(Result (*&function)(Parameters...)) {
  if constexpr (Slot > 0) {
    function = [](Parameters... arguments) {
      return framework->owns(handle_among(arguments...)) ? (framework->api.*Function)(arguments...)
                                                         : dispatch<Slot, Result, Parameters...>(arguments...);
    };
  }
}

}  // namespace

cl::Api exported_functions(void* library, std::vector<std::string>& lacking) {
  const auto look_up = [&](const char* name, int slot) {
    void* symbol = find_symbol(library, name);
    if (!symbol && slot < kFirstSlotOfOpenCl12) lacking.emplace_back(name);
    return symbol;
  };
  cl::Api api;
#define CLSTATS_LOOK_UP(name, slot, ...) api.name = reinterpret_cast<decltype(api.name)>(look_up("cl" #name, slot));
  CLSTATS_OPENCL_FUNCTIONS(CLSTATS_LOOK_UP)
#undef CLSTATS_LOOK_UP
  return api;
}

cl::Api dispatching_functions() {
  cl::Api api;
#define CLSTATS_POINT(name, slot, ...) point_at_table<slot>(api.name);
  CLSTATS_OPENCL_FUNCTIONS(CLSTATS_POINT)
#undef CLSTATS_POINT
  return api;
}

cl::Api functions_beside(const cl::Api& own, const std::vector<cl::Platform>& drivers) {
  auto* const known = new Framework{own, {}, {}};
  for (cl::Platform platform : drivers) known->driver_tables.insert(table_of(platform));
  for (cl::Platform platform : cl::enumerate<cl::Platform>(own.GetPlatformIDs)) {
    known->numbers.insert(platform);
    for (cl::Device device : cl::enumerate<cl::Device>(own.GetDeviceIDs, platform, cl::kTypeAll))
      known->numbers.insert(device);
  }
  framework = known;
  cl::Api api;
#define CLSTATS_POINT(name, slot, ...) point_at_owner<&cl::Api::name, slot>(api.name);
  CLSTATS_OPENCL_FUNCTIONS(CLSTATS_POINT)
#undef CLSTATS_POINT
  return api;
}

void check_dispatch_table(const void* handle) {
#define CLSTATS_CHECK(name, slot, ...) \
  if ((slot) > 0) table_entry(handle, slot);
  CLSTATS_OPENCL_FUNCTIONS(CLSTATS_CHECK)
#undef CLSTATS_CHECK
}

decltype(cl::Api::GetPlatformIDs) platform_lister_of(void* library) {
  constexpr const char* kName = "clIcdGetPlatformIDsKHR";
  const auto extension =
      reinterpret_cast<void* (*)(const char*)>(find_own_symbol(library, "clGetExtensionFunctionAddress"));
  void* lister = extension ? extension(kName) : nullptr;
  if (extension && !lister) lister = find_own_symbol(library, kName);  // As ocl-icd allows.
  return reinterpret_cast<decltype(cl::Api::GetPlatformIDs)>(lister);
}

}  // namespace clstats::runtime
