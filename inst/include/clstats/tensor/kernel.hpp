// Kernels that users write, run on tensors.
#pragma once

#include <clstats/tensor/tensor.hpp>
#include <utility>

namespace clstats {

namespace kernel {
struct BuiltKernel;
}

inline constexpr const char* kPrimitivePreamble =
    "#define LOAD(pointer, index) ((pointer)[index])\n"
    "#define STORE(pointer, index, value) ((pointer)[index] = (value))\n"
    "#define ADD(a, b) ((a) + (b))\n"
    "#define SUB(a, b) ((a) - (b))\n"
    "#define MUL(a, b) ((a) * (b))\n"
    "#define DIV(a, b) ((a) / (b))\n"
    "#define RELU(x) ((x) <= 0 ? 0 : (x))\n";

struct KernelSpec {
  std::string name;
  std::vector<std::string> params;
  std::string preamble;
  std::string body;

  /// The kernel as written. Library code is linked in only if `linked`.
  std::string to_source(bool linked = false) const;
};

/// A KernelSpec, linked with the library code that it calls and built for one device.
class TensorKernel {
 public:
  /// Room for a `__local` pointer parameter.
  struct Local {
    std::size_t bytes;
  };
  using Argument = std::variant<Operand, Local>;

  explicit TensorKernel(const KernelSpec& spec, DeviceHandle device = DeviceManager::current());

  /// Work-items, or those of a group, in one to three dimensions.
  using Sizes = std::vector<std::size_t>;

  /// Checks the arguments against the parameters, and queues exactly `items` work-items: any that do not fill a group
  /// run in a second launch. A kernel that could tell, by its barriers or its place in a group, needs whole groups.
  void operator()(const Sizes& items, const std::vector<Argument>& arguments, Sizes local_size = {}) const;
  void operator()(std::size_t items, const std::vector<Argument>& arguments) const { (*this)(Sizes{items}, arguments); }

 private:
  friend class WorkGroupTuner;

  tensor::Context* context_;
  std::string source_;
  std::shared_ptr<const kernel::BuiltKernel> built_;
};

class WorkGroupTuner {
 public:
  explicit WorkGroupTuner(std::size_t max_local = 256);

  /// A suggestion from the device's limits alone.
  std::size_t choose_local_size(DeviceHandle device = DeviceManager::current()) const;
  /// `items` rounded up to whole groups of the suggested size, and that size.
  std::pair<std::size_t, std::size_t> global_local_sizes(std::size_t items,
                                                         DeviceHandle device = DeviceManager::current()) const;

  /// The fastest size, measured on copies of the arguments unless it is remembered. Launches of about as many items
  /// then use it by default, in this process and in later ones.
  std::size_t tune(const TensorKernel& kernel, std::size_t items,
                   const std::vector<TensorKernel::Argument>& arguments) const;
  static std::optional<std::size_t> remembered(const TensorKernel& kernel, std::size_t items);

 private:
  std::size_t max_local_;
};

}  // namespace clstats
