#include "kernel/c_interface.hpp"

#include "kernel/call.hpp"
#include "link/program.hpp"
#include "runtime/system.hpp"

// NOLINTBEGIN(readability-identifier-naming): these are C's names.
struct clstats_kernel {
  std::string text, name, device_request, warnings;
};

struct clstats_array {
  clstats::runtime::Device& device;
  clstats::runtime::Buffer buffer;
};
// NOLINTEND(readability-identifier-naming)

namespace clstats::kernel {
namespace {

thread_local std::string last_message;

template <class T>
T& required(T* pointer, const char* what) {
  if (pointer == nullptr) throw Error(std::string("clstats was given a null pointer for ") + what + ".");
  return *pointer;
}

std::string request_for(const char* device) {
  return device != nullptr && *device != '\0' ? device : defaults().device_request();
}

const char* last_error() { return last_message.c_str(); }

int has_device(const char* device) {
  return attempt([&] { device_for_kernels(request_for(device)); });
}

clstats_kernel* create_kernel(const char* source, const char* name, const char* const* library_paths,
                              std::size_t path_count, const char* device) {
  clstats_kernel* kernel = nullptr;
  attempt([&] {
    link::Search search{{}, defaults().package_trees()};
    for (const char* path : std::span(library_paths, path_count))
      search.folders.emplace_back(&required(path, "a library's path"));
    const link::Linked linked = link::link_program(link::source_or_file(&required(source, "the source")), search);
    const std::string request = request_for(device);
    const auto built = BuiltKernel::get(device_for_kernels(request), linked.text, name != nullptr ? name : "");
    kernel = new clstats_kernel{linked.text, built->name, request, link::join(linked.warnings(), "\n")};
  });
  return kernel;
}

const char* kernel_warnings(const clstats_kernel* kernel) { return kernel != nullptr ? kernel->warnings.c_str() : ""; }

NumberType type_of(const clstats_argument& argument) {
  const NumberType type{static_cast<NumberType::Kind>(argument.kind), argument.bytes};
  if (type.name().empty()) throw Error("A kernel's arguments are integers of 1, 2, 4 or 8 bytes, floats and doubles.");
  return type;
}

std::span<std::byte> numbers_of(const clstats_argument& argument) {
  if (argument.count == 0) return {};
  return {&required(static_cast<std::byte*>(argument.data), "an argument"), argument.count * argument.bytes};
}

void set_argument(Call& call, const BuiltKernel& kernel, std::size_t i, const clstats_argument& argument) {
  const Parameter& declared = kernel.parameters[i];
  const bool is_pointer = declared.space == Parameter::Space::Global || declared.space == Parameter::Space::Constant;
  if (argument.role == CLSTATS_NUMBER && is_pointer)
    throw Error(kernel.describe(i) + " is one number, and its type is " + declared.declared_type + ". Give an array.");
  if (argument.role != CLSTATS_DEVICE_ARRAY) return call.set(i, type_of(argument), numbers_of(argument));
  const clstats_array& array = required(static_cast<clstats_array*>(argument.data), "a device array");
  if (&array.device != &kernel.device)
    throw Error(kernel.describe(i) + " was made on another device, or on one since lost. Make it again on " +
                kernel.device.info().name + ".");
  call.set(i, type_of(argument), array.buffer, Call::Access::InPlace);
}

int run_kernel(const clstats_kernel* handle, const clstats_argument* arguments, std::size_t count,
               const std::size_t* items, const std::size_t* group, std::size_t dimensions) {
  return attempt([&] {
    const clstats_kernel& linked = required(handle, "the kernel");
    const auto built = BuiltKernel::get(device_for_kernels(linked.device_request), linked.text, linked.name);
    const BuiltKernel& kernel = *built;
    if (count != kernel.parameters.size())
      throw Error(kernel.name + "() takes " + std::to_string(kernel.parameters.size()) + " arguments, and was given " +
                  std::to_string(count) + ".");
    if (items == nullptr || dimensions == 0) throw Error(kernel.name + "() needs a number of work-items.");
    Call call(kernel);
    for (std::size_t i = 0; i < count; ++i) set_argument(call, kernel, i, arguments[i]);
    call.run(Sizes(items, items + dimensions), group != nullptr ? Sizes(group, group + dimensions) : Sizes());
    for (std::size_t i = 0; i < count; ++i)
      if (kernel.parameters[i].is_output && arguments[i].role == CLSTATS_WRITABLE)
        call.read(i, type_of(arguments[i]), numbers_of(arguments[i]));
  });
}

clstats_array* create_array(const void* values, std::size_t bytes, const char* device) {
  clstats_array* array = nullptr;
  attempt([&] {
    runtime::Device& chosen = device_for_kernels(request_for(device));
    runtime::Buffer buffer = chosen.allocate(bytes);
    if (bytes > 0) chosen.upload(buffer, 0, {&required(static_cast<const std::byte*>(values), "the values"), bytes});
    array = new clstats_array{chosen, std::move(buffer)};
  });
  return array;
}

int read_array(const clstats_array* handle, void* values) {
  return attempt([&] {
    const clstats_array& array = required(handle, "the device array");
    if (array.buffer.size() > 0)
      array.device.download(array.buffer, 0,
                            {&required(static_cast<std::byte*>(values), "the values"), array.buffer.size()});
  });
}

}  // namespace

Defaults& defaults() {
  static Defaults chosen{[] { return runtime::variable("CLSTATS_DEVICE"); }, link::package_trees_in_environment};
  return chosen;
}

bool attempt(const std::function<void()>& action) noexcept {
  try {
    action();
    return true;
  } catch (const std::exception& error) {
    last_message = error.what();
    return false;
  }
}

}  // namespace clstats::kernel

const clstats_api* clstats_linked_api() {
  using namespace clstats::kernel;
  static const clstats_api api{.version = 1,
                               .last_error = last_error,
                               .has_device = has_device,
                               .create_kernel = create_kernel,
                               .kernel_warnings = kernel_warnings,
                               .run_kernel = run_kernel,
                               .destroy_kernel = [](clstats_kernel* kernel) { delete kernel; },
                               .create_array = create_array,
                               .read_array = read_array,
                               .destroy_array = [](clstats_array* array) { delete array; }};
  return &api;
}
