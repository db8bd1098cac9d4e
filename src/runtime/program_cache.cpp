#include "runtime/program_cache.hpp"

#include "runtime/disk_cache.hpp"
#include "runtime/system.hpp"

namespace clstats::runtime {
namespace {

// No fast math, ever. Without -w, some drivers print a count of warnings on the host program's console.
constexpr const char* kBuildOptions = "-cl-std=CL1.2 -w";

/// Empty when the driver has none to give.
std::string binary_of(cl::Program program) {
  std::string binary(cl::query<cl::Size>(cl::api().GetProgramInfo, program, cl::kProgramBinarySizes), '\0');
  char* data = binary.data();
  if (binary.empty() || cl::api().GetProgramInfo(program, cl::kProgramBinaries, sizeof data, &data, nullptr)) return {};
  return binary;
}

}  // namespace

const BuiltProgram::Kernel& BuiltProgram::kernel(const std::string& name) {
  if (const auto known = kernels_.find(name); known != kernels_.end()) return known->second;
  auto handle = cl::create("find the kernel " + name, cl::api().CreateKernel, program_.get(), name.c_str());
  const auto parameters = cl::query<cl::Uint>(cl::api().GetKernelInfo, handle.get(), cl::kKernelArgumentCount);
  return kernels_[name] = {std::move(handle), parameters};
}

ProgramCache::ProgramCache(cl::Context context, cl::Device device, const DeviceInfo& info)
    : context_(context), device_(device), device_name_(info.name) {
  for (const std::string& part : {info.platform, info.platform_version, info.name, info.version, info.driver})
    toolchain_ += part + "\n";
  toolchain_.append(kBuildOptions).append("\n");
}

BuiltProgram& ProgramCache::get(const std::string& source) {
  const std::scoped_lock lock(mutex_);
  if (!programs_.contains(source))
    keeping_signal_handlers([&] { programs_.try_emplace(source, context_, load_or_compile(source)); });
  return programs_.at(source);
}

cl::Owned<cl::Program> ProgramCache::load_or_compile(const std::string& source) {
  const DiskCache disk(cache_folder());
  const std::string key = toolchain_ + source;
  if (const auto binary = disk.load(key))
    if (auto program = load(*binary)) return program;
  auto program = compile(source);
  ++compiled_;
  if (const std::string binary = binary_of(program.get()); !binary.empty()) disk.store(key, binary);
  return program;
}

/// Null when the driver refuses the binary.
cl::Owned<cl::Program> ProgramCache::load(const std::string& binary) const {
  const auto* data = reinterpret_cast<const unsigned char*>(binary.data());
  const cl::Size size = binary.size();
  cl::Owned<cl::Program> program(
      cl::api().CreateProgramWithBinary(context_, 1, &device_, &size, &data, nullptr, nullptr));
  if (program && cl::api().BuildProgram(program.get(), 1, &device_, kBuildOptions, nullptr, nullptr) != cl::kSuccess)
    return nullptr;
  return program;
}

cl::Owned<cl::Program> ProgramCache::compile(const std::string& source) const {
  const char* text = source.c_str();
  auto program = cl::create("read a program", cl::api().CreateProgramWithSource, context_, 1U, &text, nullptr);
  const cl::Status status = cl::api().BuildProgram(program.get(), 1, &device_, kBuildOptions, nullptr, nullptr);
  if (status == cl::kBuildFailure)
    throw Error("The OpenCL program does not build on " + device_name_ + ". The build log:\n" +
                cl::query_text(cl::api().GetProgramBuildInfo, program.get(), device_, cl::kProgramBuildLog));
  cl::check(status, "build a program on " + device_name_);
  return program;
}

}  // namespace clstats::runtime
