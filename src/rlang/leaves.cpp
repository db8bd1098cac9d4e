#include "rlang/leaves.hpp"

#include <algorithm>
#include <sstream>
#include <utility>

namespace clstats::rlang {
namespace {

void visit_leaves(RValue& value, bool may_be_garbage, const std::function<void(Leaf)>& visit) {
  if (auto* x = std::get_if<Vector>(&value)) {
    for (Value* leaf : leaves_of(*x)) visit({*leaf, x, may_be_garbage});
  } else if (List* list = list_in(value)) {
    for (RValue& field : list->fields) visit_leaves(field, may_be_garbage, visit);
  } else if (auto* choice = std::get_if<Union>(&value)) {
    visit({choice->tag, nullptr, may_be_garbage});
    for (RValue& alternative : choice->alternatives) visit_leaves(alternative, true, visit);
  }
}

void write_key(std::ostream& key, const RValue& value) {
  const auto write_leaf = [&](Value leaf) { key << ' ' << (leaf != nullptr ? leaf->id : -1); };
  const auto write_text = [&](const std::string& text) { key << ' ' << text.size() << ':' << text; };
  key << '(' << value.index();
  if (const auto* x = std::get_if<Vector>(&value)) {
    key << ' ' << static_cast<int>(x->storage);
    for (const Value* leaf : leaves_of(*x)) write_leaf(*leaf);
  } else if (const auto* choice = std::get_if<Union>(&value)) {
    write_leaf(choice->tag);
    for (const RValue& alternative : choice->alternatives) write_key(key, alternative);
  } else if (const auto* closure = std::get_if<Closure>(&value)) {
    key << ' ' << closure->function << ' ' << closure->frame << ' ' << closure->environment;
  } else if (const auto* builtin = std::get_if<BuiltinFunction>(&value)) {
    write_text(builtin->name);
  } else if (const auto* unusable = std::get_if<Unusable>(&value)) {
    key << ' ' << unusable->source;
  } else if (const auto* instance = std::get_if<Instance>(&value)) {
    write_text(instance->representation);
    std::ranges::for_each(instance->classes, write_text);
    for (const int form : instance->forms) key << ' ' << form;
  }
  if (const List* list = list_in(value)) {
    key << ' ' << list->source;
    std::ranges::for_each(list->names, write_text);
    for (const RValue& field : list->fields) write_key(key, field);
  }
  key << ')';
}

bool holds_closure(const RValue& value, bool counts_formulas) {
  const auto holds = [&](const RValue& part) { return holds_closure(part, counts_formulas); };
  if (const auto* closure = std::get_if<Closure>(&value)) return closure->frame >= 0;
  if (const auto* choice = std::get_if<Union>(&value)) return std::ranges::any_of(choice->alternatives, holds);
  const List* list = counts_formulas || representation_of(value) != "formula" ? list_in(value) : nullptr;
  return list != nullptr && std::ranges::any_of(list->fields, holds);
}

/// A vector of length one holds a scalar, and an object with new leaves is no longer the host's.
void normalize(ir::Builder& builder, RValue& value) {
  if (auto* instance = std::get_if<Instance>(&value)) instance->source = nullptr;
  if (auto* x = std::get_if<Vector>(&value)) {
    if (x->length == builder.integer(1) && x->data->type.array) x->data = builder.read(x->data, builder.integer(0));
  } else if (List* list = list_in(value)) {
    for (RValue& field : list->fields) normalize(builder, field);
  }
}

}  // namespace

void for_each_leaf(RValue& value, const std::function<void(Leaf)>& visit) { visit_leaves(value, false, visit); }

RValue abstract(RValue value, const std::function<bool(Leaf)>& is_abstracted, Values& leaves) {
  std::vector<Value*> chosen;
  for_each_leaf(value, [&](Leaf leaf) {
    if (is_abstracted(leaf)) chosen.push_back(&leaf.value);
  });
  for (Value* leaf : chosen) leaves.push_back(std::exchange(*leaf, nullptr));
  return value;
}

RValue instantiate(ir::Builder& builder, RValue pattern, const std::function<Value(Leaf)>& next) {
  bool is_changed = false;
  for_each_leaf(pattern, [&](Leaf leaf) {
    if (leaf.value != nullptr) return;
    is_changed = true;
    leaf.value = next(leaf);
    if (leaf.is_mode())
      leaf.value = builder.min(leaf.value, builder.integer(static_cast<std::int32_t>(leaf.vector->storage)));
    if (leaf.is_extent()) leaf.value = builder.max(leaf.value, builder.integer(0));
  });
  if (is_changed) normalize(builder, pattern);
  return pattern;
}

std::string key_of(const RValue& value) {
  std::ostringstream key;
  write_key(key, value);
  return key.str();
}

bool needs_frame(const RValue& value) { return holds_closure(value, true); }
bool holds_local_function(const RValue& value) { return holds_closure(value, false); }

}  // namespace clstats::rlang
