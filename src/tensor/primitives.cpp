// Ops made from users' C expressions.
#include <algorithm>

#include "tensor/elementwise.hpp"
#include "tensor/fusion.hpp"

namespace clstats {
namespace {

using namespace tensor;

std::mutex primitives_mutex;

std::map<std::string, Primitive>& primitives() {
  // Never destroyed, since the generators may belong to an interpreter that has ended by then.
  static auto& registered = *new std::map<std::string, Primitive>;
  return registered;
}

}  // namespace

Tensor Primitive::operator()(const std::vector<Operand>& operands, const Attributes& attributes) const {
  const std::size_t count = operands.size();
  if (count == 0 || count != arity.value_or(count)) {
    throw Error(name + " takes " + (arity ? std::to_string(*arity) : "one or more") + " operands, and was given " +
                std::to_string(count) + ".");
  }
  const Strings arguments = argument_names(count);
  Expressions expressions{forward(arguments, attributes),
                          backward ? backward(arguments, "grad", attributes, "out") : Strings()};
  if (backward && expressions.backward.size() != count) {
    throw Error(name + ": backward gave " + std::to_string(expressions.backward.size()) + " expressions for " +
                std::to_string(count) + " inputs. It must give one for each.");
  }
  const Op& op = user_op(name, count, Typing::Real, std::move(expressions));
  if (fusible) return apply(op, operands);

  break_fusion(name);
  for (const Operand& operand : operands) {
    if (operand.tensor() != nullptr) array_of(*operand.tensor(), name);
  }
  Tensor result = apply(op, operands);
  array_of(result, name);
  return result;
}

Primitive register_primitive(const std::string& name, Primitive::Forward forward, Primitive::Backward backward,
                             std::optional<std::size_t> arity, bool fusible) {
  if (name.empty() || !forward || arity == 0U) {
    throw Error("register_primitive: a primitive needs a name, a forward generator and at least one operand.");
  }
  const std::scoped_lock lock(primitives_mutex);
  return primitives()[name] = Primitive{name, std::move(forward), std::move(backward), arity, fusible};
}

std::optional<Primitive> find_primitive(const std::string& name) {
  const std::scoped_lock lock(primitives_mutex);
  const auto found = primitives().find(name);
  return found != primitives().end() ? std::optional(found->second) : std::nullopt;
}

Tensor elementwise_unary(const Tensor& x, const std::string& expression) {
  return apply(user_op("elementwise_unary", 1, Typing::Arithmetic, {expression, {}}), {x});
}

Tensor elementwise_binary(const Operand& a, const Operand& b, const std::string& expression) {
  return apply(user_op("elementwise_binary", 2, Typing::Arithmetic, {expression, {}}), {a, b});
}

}  // namespace clstats
