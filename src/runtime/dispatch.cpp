#include "runtime/dispatch.hpp"

#include <clstats/error.hpp>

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
void* table_entry(const void* handle, int slot) {
  void* entry = (*static_cast<void* const* const*>(handle))[slot];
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
