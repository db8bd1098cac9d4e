#include "runtime/program_cache.hpp"

#include <cstdlib>
#include <future>

#include "runtime/build_log.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/signatures.hpp"
#include "runtime/system.hpp"

namespace clstats::runtime {
namespace {

/// PoCL generates a kernel's code for the size of its work-groups, and would do so again, for any size, to give a
/// binary. It has a cache of its own, so ours only notes that it has built the program.
constexpr const char* kLeftToDriver = "left to the driver";

bool pocl_specializes() {
  const char* setting = std::getenv("POCL_WORK_GROUP_SPECIALIZATION");
  return setting == nullptr || setting[0] == '1';
}

/// No fast math unless the caller asks. Without -w, some drivers print a count of warnings on the host's console.
std::string with_our_options(const std::string& options) {
  return (options.find("-cl-std=") == std::string::npos ? "-cl-std=CL1.2 -w" : "-w") +
         (options.empty() ? "" : " " + options);
}

/// A compiler for a device without fp64 may turn doubles into floats, with only a warning.
std::string ban_on_doubles() {
  std::string text;
  for (const char* width : {"", "2", "3", "4", "8", "16"})
    text.append("#define double").append(width).append(" this_device_has_no_double_precision\n");
  return text + "#line 1\n";
}

bool includes_a_file(const std::string& source) {
  for (auto hash = source.find('#'); hash != std::string::npos; hash = source.find('#', hash + 1))
    if (const auto word = source.find_first_not_of(" \t", hash + 1);
        word != std::string::npos && source.compare(word, 7, "include") == 0)
      return true;
  return false;
}

/// Empty when the driver has none to give.
std::string binary_of(cl::Program program) {
  std::string binary(cl::query<cl::Size>(cl::api().GetProgramInfo, program, cl::kProgramBinarySizes), '\0');
  char* data = binary.data();
  if (binary.empty() || cl::api().GetProgramInfo(program, cl::kProgramBinaries, sizeof data, &data, nullptr)) return {};
  return binary;
}

KernelLimits limits_of(cl::Kernel kernel, cl::Device device) {
  const auto ask = cl::api().GetKernelWorkGroupInfo;
  return {cl::query<cl::Size>(ask, kernel, device, cl::kKernelMaxGroupSize),
          cl::query<cl::Size>(ask, kernel, device, cl::kKernelGroupSizeMultiple),
          cl::query<cl::Ulong>(ask, kernel, device, cl::kKernelLocalMemory),
          cl::query<std::array<cl::Size, 3>>(ask, kernel, device, cl::kKernelRequiredGroupSize),
          max_group_sides(device)};
}

}  // namespace

const std::vector<KernelSignature>& BuiltProgram::signatures() const {
  if (!signatures_) throw InternalError("a program was built without kKeepSignatures");
  return *signatures_;
}

const BuiltProgram::Kernel& BuiltProgram::kernel(const std::string& name) {
  if (const auto known = kernels_.find(name); known != kernels_.end()) return known->second;
  auto handle = cl::create("find the kernel " + name, cl::api().CreateKernel, program_.get(), name.c_str());
  const auto parameters = cl::query<cl::Uint>(cl::api().GetKernelInfo, handle.get(), cl::kKernelArgumentCount);
  const KernelLimits limits = limits_of(handle.get(), device_);
  return kernels_[name] = {std::move(handle), parameters, limits};
}

ProgramCache::ProgramCache(cl::Context context, cl::Device device, const DeviceInfo& info)
    : context_(context),
      device_(device),
      device_name_(info.name),
      has_fp64_(info.fp64),
      is_pocl_(info.platform == "Portable Computing Language"),
      builds_in_parallel_(info.type == DeviceType::Gpu && info.platform != "Oclgrind") {
  for (const std::string& part : {info.platform, info.platform_version, info.name, info.version, info.driver})
    toolchain_ += part + "\n";
  if (!has_fp64_) toolchain_ += "no fp64\n";
}

std::string ProgramCache::key_of(const std::string& source, const std::string& options) const {
  return toolchain_ + with_our_options(options) + "\n" + source;
}

std::shared_ptr<BuiltProgram> ProgramCache::get(const std::string& source, const std::string& options) {
  const std::scoped_lock lock(mutex_);
  if (const auto* known = programs_.find(std::tie(options, source))) return *known;
  std::shared_ptr<BuiltProgram> program;
  keeping_signal_handlers([&] { program = std::make_shared<BuiltProgram>(load_or_compile(source, options)); });
  return programs_.keep({options, source}, std::move(program));
}

std::vector<std::shared_ptr<BuiltProgram>> ProgramCache::get_all(const std::vector<std::string>& sources) {
  const std::scoped_lock lock(mutex_);
  const std::string options;
  std::map<std::string, std::shared_ptr<BuiltProgram>> built;
  keeping_signal_handlers([&] {
    const auto policy = sources.size() > 1 && builds_in_parallel_ ? std::launch::async : std::launch::deferred;
    std::map<std::string, std::future<BuiltProgram>> builds;
    for (const std::string& source : sources) {
      if (const auto* known = programs_.find(std::tie(options, source))) built[source] = *known;
      if (!built.contains(source) && !builds.contains(source))
        builds[source] = std::async(policy, [this, &source, &options] { return load_or_compile(source, options); });
    }
    for (auto& [source, build] : builds)
      built[source] = programs_.keep({options, source}, std::make_shared<BuiltProgram>(build.get()));
  });
  std::vector<std::shared_ptr<BuiltProgram>> programs;
  for (const std::string& source : sources) programs.push_back(built.at(source));
  return programs;
}

bool ProgramCache::has_stored(const std::string& source) const {
  return DiskCache(cache_folder()).load(key_of(source, "")).has_value();
}

bool ProgramCache::can_build(const std::string& source, const std::string& options) {
  const std::scoped_lock lock(mutex_);
  const std::string key = "trial\n" + key_of(source, options);
  if (const auto known = trials_.find(key); known != trials_.end()) return known->second;
  const DiskCache disk(cache_folder());
  bool builds = disk.load(key).has_value();
  if (!builds) {
    keeping_signal_handlers([&] { builds = build(read(source).get(), options) == cl::kSuccess; });
    if (builds) disk.store(key, "");
  }
  return trials_[key] = builds;
}

std::string ProgramCache::probed_options() {
  const std::string real =
      has_fp64_ ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\ntypedef double real;\n" : "typedef float real;\n";
  const auto has = [&](const char* function) {
    return can_build(real + "__kernel void trial(__global real* x) { x[0] = " + function + "(x[0]); }", "") ? "1" : "0";
  };
  return std::string("-DHAVE_EXPM1=") + has("expm1") + " -DHAVE_LOG1P=" + has("log1p");
}

BuiltProgram ProgramCache::load_or_compile(const std::string& source, const std::string& options) {
  // The key cannot see into an included file, which may have changed.
  const DiskCache disk(includes_a_file(source) ? "" : cache_folder());
  const std::string key = key_of(source, options);
  const std::string signatures_key = "signatures\n" + key;
  const bool keeps_signatures = options.find(kKeepSignatures) != std::string::npos;
  std::optional<std::string> signatures = keeps_signatures ? disk.load(signatures_key) : std::nullopt;

  const auto stored = signatures || !keeps_signatures ? disk.load(key) : std::nullopt;
  const bool is_with_driver = stored == kLeftToDriver;
  auto program = stored && !is_with_driver ? load(*stored, options) : nullptr;
  const bool is_new = !program && !is_with_driver;
  if (!program) {
    program = read(source);
    if (const cl::Status status = build(program.get(), options)) {
      const std::string log =
          cl::query_text(cl::api().GetProgramBuildInfo, program.get(), device_, cl::kProgramBuildLog);
      throw Error((status == cl::kBuildFailure ? "The OpenCL program does not build on " + device_name_ + "."
                                               : cl::failure(status, "build a program on " + device_name_)) +
                  " The build log:\n" + with_own_places(log, (has_fp64_ ? "" : ban_on_doubles()) + source));
    }
  }
  if (is_new) {
    ++compiled_;
    if (keeps_signatures) disk.store(signatures_key, signatures.emplace(write_signatures(program.get())));
    const std::string entry = is_pocl_ && pocl_specializes() ? kLeftToDriver : binary_of(program.get());
    if (!entry.empty()) disk.store(key, entry);
  }
  return {context_, device_, std::move(program),
          signatures ? BuiltProgram::Signatures(read_signatures(*signatures)) : std::nullopt};
}

/// Null when the driver refuses the binary.
cl::Owned<cl::Program> ProgramCache::load(const std::string& binary, const std::string& options) const {
  const auto* data = reinterpret_cast<const unsigned char*>(binary.data());
  const cl::Size size = binary.size();
  cl::Owned<cl::Program> program(
      cl::api().CreateProgramWithBinary(context_, 1, &device_, &size, &data, nullptr, nullptr));
  if (program && build(program.get(), options) != cl::kSuccess) return nullptr;
  return program;
}

cl::Owned<cl::Program> ProgramCache::read(const std::string& source) const {
  const std::string whole = has_fp64_ ? source : ban_on_doubles() + source;
  const char* text = whole.c_str();
  return cl::create("read a program", cl::api().CreateProgramWithSource, context_, 1U, &text, nullptr);
}

cl::Status ProgramCache::build(cl::Program program, const std::string& options) const {
  return cl::api().BuildProgram(program, 1, &device_, with_our_options(options).c_str(), nullptr, nullptr);
}

}  // namespace clstats::runtime
