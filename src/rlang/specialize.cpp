// What the host can tell of an array's items, by following the code that makes them.
#include "rlang/context.hpp"

namespace clstats::rlang {

namespace {

/// Looks through the scopes of functions that can return in only one place.
Value origin_of(Value value) {
  const ir::Node* scope = ir::defined_by(value, ir::Kind::Scope);
  const auto exits = scope != nullptr ? ir::jumps_to(*scope) : std::vector<const ir::Node*>{};
  return exits.size() == 1 ? origin_of(exits[0]->operands[value->index]) : value;
}

}  // namespace

Value Context::uniform_item(Value array, Value index) {
  array = origin_of(array);
  const auto position = index != nullptr ? specialize(index) : std::nullopt;
  if (!position || position->bits < 0 || array->node == nullptr) return nullptr;
  const ir::Node& node = *array->node;
  const auto k = static_cast<std::size_t>(position->bits);
  if (node.kind == ir::Kind::Pack) return k < node.operands.size() ? uniform_form(node.operands[k], {}) : nullptr;
  if (node.kind == ir::Kind::Generate)
    return uniform_form(node.body().terminator().operands[0], {node.body().parameters[0], constant(*position)});

  const auto* whole = node.kind == ir::Kind::Input ? std::get_if<WholeVector>(&inputs_.at(node.number)) : nullptr;
  if (whole == nullptr || k >= host_.inspect(whole->vector).length) return nullptr;
  if (host_.inspect(whole->vector).mode == Mode::Character) return integer(intern(host_.strings(whole->vector)[k]));

  const void* items = host_.numbers(whole->vector).data();
  return array->type.scalar == ir::Scalar::Double ? real(static_cast<const double*>(items)[k])
                                                  : integer(static_cast<const std::int32_t*>(items)[k]);
}

Value Context::uniform_form(Value value, std::map<Value, Value>::value_type iteration) {
  std::map<Value, Value> forms{iteration};
  const std::function<Value(Value)> form_of = [&](Value x) -> Value {
    x = origin_of(x);
    if (ir::is_uniform(x)) return x;
    if (const auto known = forms.find(x); known != forms.end()) return known->second;
    if (const ir::Node* read = ir::defined_by(x, ir::Kind::Read))
      return forms[x] = uniform_item(read->operands[0], form_of(read->operands[1]));
    if (ir::defined_by(x, ir::Kind::Apply) == nullptr) return nullptr;
    Values operands;
    for (Value operand : x->node->operands) {
      if (operands.emplace_back(form_of(operand)) == nullptr) return forms[x] = nullptr;
    }
    return forms[x] = apply(x->node->op, operands);
  };
  return form_of(value);
}

std::optional<std::vector<ir::Literal>> Context::specialize_items(const Vector& x) {
  constexpr std::int64_t kMaxItems = 1001;
  const auto length = specialize(x.length);
  if (!length || length->bits > kMaxItems) return std::nullopt;
  std::vector<ir::Literal> items;
  for (std::int32_t k = 0; k < length->bits; ++k) {
    Value item = x.is_scalar() ? uniform_form(x.data, {}) : uniform_item(x.data, integer(k));
    if (item == nullptr) return std::nullopt;
    items.push_back(specialize(item).value());
  }
  return items;
}

}  // namespace clstats::rlang
