#include <algorithm>

#include "binding.hpp"

namespace clstats::python {
namespace {

std::vector<TensorKernel::Argument> to_arguments(const nb::args& values) {
  std::vector<TensorKernel::Argument> arguments;
  for (nb::handle value : values) {
    if (nb::isinstance<TensorKernel::Local>(value)) {
      arguments.emplace_back(nb::cast<TensorKernel::Local>(value));
      continue;
    }
    // What a kernel wrote to a copy of an array would be lost.
    const Operand operand = to_operand(value);
    if (operand.tensor() != nullptr && !nb::isinstance<Tensor>(value)) {
      throw DTypeError("A kernel takes tensors and numbers, not " + std::string(nb::inst_name(value).c_str()) +
                       ". Use Tensor.from_host().");
    }
    arguments.emplace_back(operand);
  }
  return arguments;
}

TensorKernel::Sizes to_sizes(nb::handle sizes) {
  const Shape shape = to_shape(sizes);
  if (std::ranges::any_of(shape, [](std::int64_t size) { return size < 0; }))
    throw ShapeError("A count of work-items cannot be negative, and this one is " +
                     std::string(nb::repr(sizes).c_str()) + ".");
  return {shape.begin(), shape.end()};
}

/// Calls a Python generator, and checks what it gives.
template <class Result>
auto generator(const std::string& what, nb::callable function) {
  return [what, function = std::move(function)](const auto&... arguments) {
    const nb::object given = function(arguments...);
    Result result;
    if (nb::try_cast(given, result)) return result;
    if constexpr (std::is_same_v<Result, Primitive::Names>) {
      if (nb::isinstance<nb::str>(given)) return Result{nb::cast<std::string>(given)};
    }
    throw DTypeError(what + " must return C expressions as strings, and returned " + nb::repr(given).c_str() + ".");
  };
}

Tensor call_primitive(const Primitive& primitive, const nb::args& operands, const nb::kwargs& attrs) {
  Primitive::Attributes attributes;
  if (!nb::try_cast(attrs, attributes)) {
    throw DTypeError(primitive.name + ": attributes are bools, numbers, strings or lists of numbers, not " +
                     nb::repr(attrs).c_str() + ".");
  }
  return primitive(to_operands(operands), attributes);
}

void bind_primitives(nb::module_& module) {
  nb::class_<Primitive>(module, "Primitive", "A registered op. Call it with operands, and attributes by keyword.")
      .def_ro("name", &Primitive::name)
      .def_ro("arity", &Primitive::arity)
      .def_ro("fusible", &Primitive::fusible)
      .def("__call__", &call_primitive);
  module.def(
      "register_primitive",
      [](const std::string& name, nb::callable forward, std::optional<nb::callable> backward,
         std::optional<std::size_t> arity, bool fusible) {
        return register_primitive(
            name, generator<std::string>(name + "'s forward", std::move(forward)),
            backward ? Primitive::Backward(generator<Primitive::Names>(name + "'s backward", *backward)) : nullptr,
            arity, fusible);
      },
      "name"_a, "forward"_a, "backward"_a.none(), "arity"_a = nb::none(), "fusible"_a = true,
      "Adds an elementwise op from generators of C expressions, and returns it.");
  module.def("find_primitive", &find_primitive, "name"_a, "The op registered under this name, or None.");

  const auto delivered = [](const Tensor& result, nb::handle out) {
    if (out.is_none()) return nb::cast(result);
    out.attr("assign")(result);
    return nb::borrow(out);
  };
  module.def(
      "elementwise_unary",
      [=](const Tensor& x, const std::string& expression, nb::handle out) {
        return delivered(elementwise_unary(x, expression), out);
      },
      "x"_a, "expression"_a, "out"_a = nb::none(),
      "A C expression in v0, for each element. The result keeps the dtype.");
  module.def(
      "elementwise_binary",
      [=](nb::handle a, nb::handle b, const std::string& expression, nb::handle out) {
        const std::vector<Operand> operands = to_operands(nb::make_tuple(a, b));
        return delivered(elementwise_binary(operands[0], operands[1], expression), out);
      },
      "a"_a, "b"_a, "expression"_a, "out"_a = nb::none(),
      "A C expression in v0 and v1, for each pair of elements. The result has their dtype.");
}

}  // namespace

void bind_kernels(nb::module_& module) {
  bind_primitives(module);
  const auto device = "device"_a = nb::none();
  module.attr("PRIMITIVE_PREAMBLE") = kPrimitivePreamble;

  nb::class_<TensorKernel::Local>(module, "LocalMemory", "Room for a __local pointer parameter.")
      .def(nb::init<std::size_t>(), "nbytes"_a);
  nb::class_<TensorKernel>(module, "TensorKernel", "A built KernelSpec.")
      .def(
          "__call__",
          [](const TensorKernel& kernel, nb::handle items, const nb::args& arguments, nb::handle local_size) {
            kernel(to_sizes(items), to_arguments(arguments),
                   local_size.is_none() ? TensorKernel::Sizes() : to_sizes(local_size));
          },
          "items"_a, "arguments"_a, "local_size"_a = nb::none());

  using Names = std::vector<std::string>;
  nb::class_<KernelSpec>(module, "KernelSpec", "An OpenCL C kernel, in parts.")
      .def(
          "__init__",
          [](KernelSpec* spec, const std::string& name, const std::variant<std::string, Names>& params,
             const std::string& preamble, const std::string& body) {
            new (spec)
                KernelSpec{name, std::visit([](const auto& given) { return Names{given}; }, params), preamble, body};
          },
          "name"_a, "params"_a, "preamble"_a = "", "body"_a = "")
      .def_ro("name", &KernelSpec::name)
      .def_ro("params", &KernelSpec::params)
      .def_ro("preamble", &KernelSpec::preamble)
      .def_ro("body", &KernelSpec::body)
      .def("to_source", &KernelSpec::to_source, "linked"_a = false,
           "The kernel's text; if linked, with the library code that it calls.")
      .def(
          "build", [](const KernelSpec& spec, nb::handle where) { return TensorKernel(spec, to_device(where)); },
          device);

  nb::class_<WorkGroupTuner>(module, "WorkGroupTuner", "Suggests a work-group size, or measures and remembers one.")
      .def(nb::init<std::size_t>(), "max_local"_a = 256)
      .def(
          "choose_local_size",
          [](const WorkGroupTuner& tuner, nb::handle where) { return tuner.choose_local_size(to_device(where)); },
          device)
      .def(
          "global_local_sizes",
          [](const WorkGroupTuner& tuner, std::size_t items, nb::handle where) {
            return tuner.global_local_sizes(items, to_device(where));
          },
          "n_items"_a, device)
      .def(
          "tune",
          [](const WorkGroupTuner& tuner, const TensorKernel& kernel, std::size_t items, const nb::args& arguments) {
            return tuner.tune(kernel, items, to_arguments(arguments));
          },
          "kernel"_a, "items"_a, "arguments"_a)
      .def_static("remembered", &WorkGroupTuner::remembered, "kernel"_a, "items"_a);
}

}  // namespace clstats::python
