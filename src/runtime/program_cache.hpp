#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <unordered_map>

#include "runtime/device.hpp"

namespace clstats::runtime {

class BuiltProgram {
 public:
  struct Kernel {
    cl::Owned<cl::Kernel> handle;
    std::size_t parameters;
  };

  BuiltProgram(cl::Context context, cl::Owned<cl::Program> program) : context_(context), program_(std::move(program)) {}

  cl::Context context() const { return context_; }

  /// A kernel holds its arguments, so the caller keeps other threads out from here until it is queued.
  const Kernel& kernel(const std::string& name);

 private:
  cl::Context context_;
  cl::Owned<cl::Program> program_;
  std::map<std::string, Kernel> kernels_;
};

/// One device's programs by their source: in memory, then on disk, then from the compiler.
class ProgramCache {
 public:
  ProgramCache(cl::Context context, cl::Device device, const DeviceInfo& info);

  BuiltProgram& get(const std::string& source);
  std::size_t compiled() const { return compiled_; }

 private:
  cl::Owned<cl::Program> load_or_compile(const std::string& source);
  cl::Owned<cl::Program> load(const std::string& binary) const;
  cl::Owned<cl::Program> compile(const std::string& source) const;

  cl::Context context_;
  cl::Device device_;
  std::string device_name_;
  std::string toolchain_;  // all but the source that decides what the binary is
  std::mutex mutex_;
  std::unordered_map<std::string, BuiltProgram> programs_;
  std::atomic<std::size_t> compiled_ = 0;
};

}  // namespace clstats::runtime
