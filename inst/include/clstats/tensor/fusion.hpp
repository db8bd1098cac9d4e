// Chains of elementwise ops as single kernels, and ops made from C expressions.
#pragma once

#include <clstats/tensor/tensor.hpp>
#include <map>

namespace clstats {

struct JitOptions {
  /// Lets float32 code use the device's native exp, log, sqrt, sin, cos and division, whose accuracy is its own affair.
  bool fast_math = false;
  /// Hears of each op that breaks fusion, once a call.
  std::function<void(const std::string&)> on_warning{};
};

/// Runs `body` with its elementwise ops put off. Each tensor that outlives it is then made by one kernel, with any
/// trailing reduction, and has one kernel for its backward pass.
void run_fused(const std::function<void()>& body, const JitOptions& options = {});

/// Whether this thread is inside run_fused().
bool is_fusing();

/// `function`, fused. It runs on every call, so it sees what it captures as that is now. Kernels are kept by the
/// chain's structure, whatever the lengths and numbers.
template <class Function>
auto jit_compile(Function function, JitOptions options = {}) {
  return [function = std::move(function), options = std::move(options)](auto&&... arguments) {
    using Result = std::invoke_result_t<const Function&, decltype(arguments)...>;
    const auto call = [&] { return function(std::forward<decltype(arguments)>(arguments)...); };
    if constexpr (std::is_void_v<Result>) {
      run_fused(call, options);
    } else {
      std::optional<std::decay_t<Result>> result;
      run_fused([&] { result.emplace(call()); }, options);
      return std::move(*result);
    }
  };
}

/// An elementwise op, from generators of OpenCL C expressions. These may use the macros of kPrimitivePreamble, the
/// statistical library, and `T` for the values' type. Their real literals take that type too.
struct Primitive {
  using Names = std::vector<std::string>;
  using Attribute = std::variant<bool, std::int64_t, double, std::string, std::vector<double>>;
  using Attributes = std::map<std::string, Attribute>;
  using Forward = std::function<std::string(const Names& args, const Attributes& attrs)>;
  /// For each input, `grad_var` times the op's derivative in it.
  using Backward = std::function<Names(const Names& args, const std::string& grad_var, const Attributes& attrs,
                                       const std::string& out_var)>;

  std::string name;
  Forward forward;
  Backward backward{};
  std::optional<std::size_t> arity{};
  bool fusible = true;

  Tensor operator()(const std::vector<Operand>& operands, const Attributes& attributes = {}) const;
};

/// Replaces any primitive of the same name. The built-in ops are apart, and stay as they are.
Primitive register_primitive(const std::string& name, Primitive::Forward forward, Primitive::Backward backward,
                             std::optional<std::size_t> arity = {}, bool fusible = true);
std::optional<Primitive> find_primitive(const std::string& name);

/// An expression in `v0`, or in `v0` and `v1`. These fuse, and have no derivative. The result has the operands'
/// dtype, so on integers it is truncated, as in C.
Tensor elementwise_unary(const Tensor& x, const std::string& expression);
Tensor elementwise_binary(const Operand& a, const Operand& b, const std::string& expression);

}  // namespace clstats
