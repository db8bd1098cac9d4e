// A user's kernel, built for one device, with what the driver says of its parameters.
#pragma once

#include <map>

#include "kernel/numbers.hpp"
#include "runtime/device.hpp"

namespace clstats::kernel {

struct Parameter {
  using Space = runtime::KernelParameter::Space;

  std::string name, declared_type;
  Space space;
  bool is_output;  ///< A pointer to global memory that is not const.
  NumberType type;
  std::size_t width;  ///< The numbers in one item: 2 for a double2, and 4 for a double3.

  /// Such as "__global const double* x".
  std::string declaration() const;
};

/// How much of the launch's shape the program can observe.
enum class Awareness { OwnIndex, GlobalSize, Groups };

struct BuiltKernel {
  /// Builds a linked program, unless it is in memory. `name` may be empty if it has only one kernel.
  static std::shared_ptr<const BuiltKernel> get(runtime::Device& device, const std::string& text,
                                                const std::string& name);

  /// "Argument `x` of f()".
  std::string describe(std::size_t parameter) const;

  runtime::Device& device;
  runtime::Program program;
  std::string name;
  std::vector<Parameter> parameters;
  runtime::KernelLimits limits;
  Awareness awareness;
  /// The tuner's, under its lock: the size on disk for each bit width of the number of items, or zero.
  mutable std::map<std::size_t, std::size_t> tuned_group_sizes;
};

/// As runtime::choose_device(), but an Error stands in for the host, where OpenCL C cannot run.
runtime::Device& device_for_kernels(const std::string& request);

/// The options to build a linked program with. Ported libraries test HAVE_EXPM1 and HAVE_LOG1P.
std::string build_options(runtime::Device& device, const std::string& text);

}  // namespace clstats::kernel
