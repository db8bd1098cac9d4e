#include <clstats/tensor/kernel.hpp>

#include "kernel/shape.hpp"
#include "link/lexer.hpp"
#include "link/link.hpp"
#include "tensor/fusion.hpp"

namespace clstats {
namespace {

using namespace tensor;
using kernel::NumberType;
using Space = kernel::Parameter::Space;

/// Bools are bytes, and halves may pass as their bits.
bool can_point_to(NumberType type, DType dtype) {
  if (type.bytes != size_of(dtype)) return false;
  if (dtype == DType::Bool || dtype == DType::Float16) return true;
  return type.name() == info(dtype).stored || (dtype == DType::Int64 && type.name() == "ulong");
}

/// Turns one launch's arguments into the runtime's, and holds their memory until it is queued.
class Binder {
 public:
  Binder(const kernel::BuiltKernel& built, Context& context)
      : built_(built), context_(context), numbers_(built.parameters.size()) {}

  runtime::KernelArgument bind(std::size_t k, const TensorKernel::Argument& argument) {
    const kernel::Parameter& parameter = built_.parameters[k];
    const auto* operand = std::get_if<Operand>(&argument);
    const Tensor* x = operand != nullptr ? operand->tensor() : nullptr;
    if (operand == nullptr && parameter.space == Space::Local)
      return runtime::LocalMemory{std::get<TensorKernel::Local>(argument).bytes};
    if (x != nullptr && (parameter.space == Space::Global || parameter.space == Space::Constant))
      return bind_tensor(k, *x);
    if (operand != nullptr && x == nullptr && parameter.space == Space::Private && parameter.width == 1)
      return bind_number(k, *operand);
    throw DTypeError(
        given(k) +
        (x != nullptr         ? "a tensor"
         : operand != nullptr ? "a number"
                              : "local memory") +
        ". A __global pointer takes a tensor, a __local one takes local memory, and a scalar takes a number.");
  }

 private:
  std::string given(std::size_t k) const {
    return built_.describe(k) + " is " + built_.parameters[k].declared_type + ", and was given ";
  }

  runtime::KernelArgument bind_tensor(std::size_t k, const Tensor& x) {
    Array array = array_of(x, built_.name);
    require_same_device(built_.name, context_, *array.context);
    if (!can_point_to(built_.parameters[k].type, array.dtype)) {
      throw DTypeError(given(k) + describe(array.dtype) + ". Convert it with astype().");
    }
    if (!array.is_contiguous()) {
      if (built_.parameters[k].is_output) {
        throw Error(given(k) +
                    "a view with gaps or an offset. Pass its contiguous() copy, or declare the parameter const.");
      }
      array = packed_copy(array);
    }
    return buffers_.emplace_back(array.buffer).get();
  }

  runtime::KernelArgument bind_number(std::size_t k, const Operand& number) {
    const NumberType type = built_.parameters[k].type;
    const auto result = std::as_writable_bytes(std::span(&numbers_[k], 1)).first(type.bytes);
    const auto convert = [&](NumberType from, auto value) {
      kernel::convert(from, std::as_bytes(std::span(&value, 1)), type, result, built_.describe(k));
    };
    if (const auto* real = std::get_if<double>(&number.held())) {
      convert(kernel::kDouble, *real);
    } else {
      convert({NumberType::Kind::Signed, 8},
              std::get<std::int64_t>(Source::of_number(context_, number, DType::Int64).number));
    }
    return std::span<const std::byte>(result);
  }

  const kernel::BuiltKernel& built_;
  Context& context_;
  std::vector<std::uint64_t> numbers_;
  std::vector<SharedBuffer> buffers_;
};

/// As kernel::plan_ranges(), but a size of group that does not divide the items serves for as many as it can.
std::vector<kernel::Range> ranges_for(const kernel::BuiltKernel& built, const kernel::Sizes& items,
                                      const kernel::Sizes& group) {
  const bool may_part = items.size() == 1 && group.size() == 1 && group[0] > 0 &&
                        built.awareness == kernel::Awareness::OwnIndex && built.limits.required_group_size[0] == 0;
  if (!may_part) return kernel::plan_ranges(built, items, group);
  const std::size_t most = items[0] - items[0] % group[0];
  std::vector<kernel::Range> ranges = kernel::plan_ranges(built, {most}, group);
  for (kernel::Range rest : kernel::plan_ranges(built, {items[0] - most}, {})) {
    rest.offset = {most + (rest.offset.empty() ? 0 : rest.offset[0])};
    ranges.push_back(rest);
  }
  return ranges;
}

}  // namespace

std::string KernelSpec::to_source(bool linked) const {
  const auto tokens = link::tokenize(name);
  if (tokens.size() != 1 || !tokens[0].is_identifier() || tokens[0].text != name) {
    throw Error("KernelSpec: \"" + name + "\" is not a C identifier. Use letters, digits and underscores.");
  }
  const std::string source = (preamble.empty() ? "" : preamble + "\n") + "__kernel void " + name + "(" + join(params) +
                             ") {\n" + body + "\n}\n";
  return linked ? link::assemble(source) : source;
}

TensorKernel::TensorKernel(const KernelSpec& spec, DeviceHandle device)
    : context_(&device.context()),
      source_(spec.to_source(true)),
      built_(kernel::BuiltKernel::get(context_->device(), source_, spec.name)) {}

void TensorKernel::operator()(const Sizes& items, const std::vector<Argument>& arguments, Sizes local_size) const {
  if (arguments.size() != built_->parameters.size()) {
    throw Error(built_->name + " takes " + std::to_string(built_->parameters.size()) + " arguments, and was given " +
                std::to_string(arguments.size()) + ".");
  }
  if (local_size.empty() && items.size() == 1) {
    if (const auto tuned = WorkGroupTuner::remembered(*this, items[0])) local_size = {*tuned};
  }
  break_fusion(built_->name);
  materialize_watched();
  Binder binder(*built_, *context_);
  std::vector<runtime::KernelArgument> bound;
  for (std::size_t k = 0; k < arguments.size(); ++k) bound.push_back(binder.bind(k, arguments[k]));
  for (const kernel::Range& range : ranges_for(*built_, items, local_size)) {
    context_->device().launch_range(built_->program, built_->name.c_str(), bound, range.items, range.group,
                                    range.offset);
    context_->count_launch();
  }
}

}  // namespace clstats
