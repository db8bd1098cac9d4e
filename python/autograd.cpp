#include "binding.hpp"

namespace clstats::python {
namespace {

Tensor returned_tensor(const std::string& function, nb::handle result) {
  if (nb::isinstance<Tensor>(result)) return nb::cast<Tensor>(result);
  throw DTypeError(function + " must return tensors, and returned " + nb::inst_name(result).c_str() + ".");
}

/// Calls `function(*arguments)`, with the given tensors in the places of those among the arguments.
TensorFunction with_tensors(const std::string& name, nb::callable function, nb::tuple arguments) {
  return [name, function = std::move(function), arguments = std::move(arguments)](const std::vector<Tensor>& tensors) {
    nb::list filled;
    auto next = tensors.begin();
    for (nb::handle argument : arguments)
      filled.append(nb::isinstance<Tensor>(argument) ? nb::cast(*next++) : nb::borrow(argument));
    return returned_tensor(name, function(*filled));
  };
}

std::vector<Tensor> tensors_among(const nb::tuple& arguments) {
  std::vector<Tensor> tensors;
  for (nb::handle argument : arguments) {
    if (nb::isinstance<Tensor>(argument)) tensors.push_back(nb::cast<Tensor>(argument));
  }
  return tensors;
}

/// A grad_fn may give one gradient bare, and may or may not give places to inputs that are not tensors.
GradFn to_grad_fn(const std::string& name, nb::callable grad_fn, const nb::tuple& inputs) {
  std::vector<bool> is_tensor;
  for (nb::handle input : inputs) is_tensor.push_back(nb::isinstance<Tensor>(input));
  return [name, grad_fn = std::move(grad_fn), is_tensor](const Tensor& grad) {
    const nb::object result = grad_fn(grad);
    const nb::tuple given =
        PyList_Check(result.ptr()) || PyTuple_Check(result.ptr()) ? nb::tuple(result) : nb::make_tuple(result);
    Gradients gradients;
    for (std::size_t k = 0; k < given.size(); ++k) {
      if (given.size() == is_tensor.size() && !is_tensor[k]) continue;
      gradients.push_back(given[k].is_none() ? std::nullopt
                                             : std::optional(returned_tensor(name + "'s grad_fn", given[k])));
    }
    return gradients;
  };
}

Tensor apply_python_op(nb::callable forward, std::optional<nb::callable> grad_fn, const nb::tuple& inputs,
                       const std::string& name) {
  return apply_op(with_tensors(name + "'s forward", std::move(forward), inputs),
                  grad_fn ? to_grad_fn(name, *grad_fn, inputs) : GradFn(), tensors_among(inputs), name);
}

nb::object call_fused(nb::handle function, const nb::tuple& args, const nb::dict& kwargs, bool fast_math,
                      nb::handle category) {
  std::vector<std::string> warnings;
  const auto warn = [&](const std::string& warning) { warnings.push_back(warning); };
  nb::object result;
  run_fused(
      [&] {
        result = nb::steal(PyObject_Call(function.ptr(), args.ptr(), kwargs.ptr()));
        if (!result.is_valid()) throw nb::python_error();
      },
      {fast_math, warn});
  for (const std::string& warning : warnings) {
    if (PyErr_WarnEx(category.ptr(), warning.c_str(), 2) != 0) throw nb::python_error();
  }
  return result;
}

}  // namespace

void bind_autograd(nb::module_& module) {
  module.def("_set_grad_enabled", &set_grad_enabled);
  module.def("_set_detect_anomaly", &set_detect_anomaly);
  module.def("_call_fused", &call_fused);
  module.def("_is_fusing", &is_fusing);
  module.def("_apply_op", &apply_python_op, "forward"_a, "grad_fn"_a.none(), "inputs"_a, "name"_a);
  module.def(
      "_find_gradient_fault",
      [](nb::callable f, const nb::tuple& inputs, std::optional<double> eps, std::optional<double> atol,
         std::optional<double> rtol) {
        return find_gradient_fault(with_tensors("gradcheck's function", std::move(f), inputs), tensors_among(inputs),
                                   {eps, atol, rtol});
      },
      "f"_a, "inputs"_a, "eps"_a.none(), "atol"_a.none(), "rtol"_a.none());
  module.def("gradients", &gradients, "result"_a, "sources"_a, "grad"_a = nb::none(), "retain_graph"_a = false,
             "The gradients of result with respect to the sources. No grad changes.");
  nb::class_<Tape>(module, "_Tape").def(nb::init()).def("stop", &Tape::stop).def("operations", &Tape::operations);
}

}  // namespace clstats::python
