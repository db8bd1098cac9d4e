#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <unordered_map>

#include "runtime/device.hpp"
#include "runtime/lru_cache.hpp"

namespace clstats::runtime {

class BuiltProgram {
 public:
  struct Kernel {
    cl::Owned<cl::Kernel> handle;
    std::size_t parameters;
    KernelLimits limits;
  };

  using Signatures = std::optional<std::vector<KernelSignature>>;

  BuiltProgram(cl::Context context, cl::Device device, cl::Owned<cl::Program> program, Signatures signatures)
      : context_(context), device_(device), program_(std::move(program)), signatures_(std::move(signatures)) {}

  cl::Context context() const { return context_; }
  const std::vector<KernelSignature>& signatures() const;

  /// A kernel holds its arguments, so the caller keeps other threads out from here until it is queued.
  const Kernel& kernel(const std::string& name);

 private:
  cl::Context context_;
  cl::Device device_;
  cl::Owned<cl::Program> program_;
  Signatures signatures_;
  std::map<std::string, Kernel> kernels_;
};

/// One device's programs by their source and options: in memory, then on disk, then from the compiler.
class ProgramCache {
 public:
  ProgramCache(cl::Context context, cl::Device device, const DeviceInfo& info);

  std::shared_ptr<BuiltProgram> get(const std::string& source, const std::string& options);
  /// Those that are not in memory are built side by side.
  std::vector<std::shared_ptr<BuiltProgram>> get_all(const std::vector<std::string>& sources);
  bool has_stored(const std::string& source) const;
  bool can_build(const std::string& source, const std::string& options);
  std::string probed_options();
  std::size_t compiled() const { return compiled_; }

 private:
  std::string key_of(const std::string& source, const std::string& options) const;
  BuiltProgram load_or_compile(const std::string& source, const std::string& options);
  cl::Owned<cl::Program> load(const std::string& binary, const std::string& options) const;
  cl::Owned<cl::Program> read(const std::string& source) const;
  cl::Status build(cl::Program program, const std::string& options) const;

  cl::Context context_;
  cl::Device device_;
  std::string device_name_;
  bool has_fp64_, is_pocl_;
  bool builds_in_parallel_;  // drivers for CPUs gain nothing by it, and a simulator's compiler is not thread-safe
  std::string toolchain_;    // all but the source and options that decides what the binary is
  std::mutex mutex_;
  LruCache<std::tuple<std::string, std::string>, std::shared_ptr<BuiltProgram>> programs_;  // by options and source
  std::unordered_map<std::string, bool> trials_;
  std::atomic<std::size_t> compiled_ = 0;
};

}  // namespace clstats::runtime
