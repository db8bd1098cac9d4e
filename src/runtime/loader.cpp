#include "runtime/loader.hpp"

#include "runtime/system.hpp"

namespace clstats::runtime {
namespace {

Loader open_loader() {
  Loader loader;
  void* library = open_library(kOpenClLoader);
  if (!library) return {{}, std::string("the OpenCL loader (") + kOpenClLoader + ") is not installed"};
#define CLSTATS_LOOK_UP(name, ...)                                                                 \
  loader.api.name = reinterpret_cast<decltype(loader.api.name)>(find_symbol(library, "cl" #name)); \
  if (!loader.api.name) loader.fault = "the OpenCL loader lacks cl" #name;
  CLSTATS_OPENCL_FUNCTIONS(CLSTATS_LOOK_UP)
#undef CLSTATS_LOOK_UP
  return loader;
}

}  // namespace

const Loader& loader() {
  static const Loader instance = open_loader();
  return instance;
}

}  // namespace clstats::runtime
