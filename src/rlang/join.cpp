#include "rlang/join.hpp"

#include <algorithm>

#include "rlang/import.hpp"
#include "rlang/vectors.hpp"

namespace clstats::rlang {
namespace {

template <class AnyVector>
auto fields_of(AnyVector& x) {
  // clang-format off
  return std::array{&x.mode, &x.length, &x.data, &x.is_matrix, &x.nrow, &x.ncol, &x.layers,
                    &x.names.present, &x.names.ids, &x.rownames.present, &x.rownames.ids,
                    &x.colnames.present, &x.colnames.ids, &x.layernames.present, &x.layernames.ids};
  // clang-format on
}

template <class Function>
bool same_function(const RValue& a, const RValue& b) {
  return std::holds_alternative<Function>(a) && std::holds_alternative<Function>(b) &&
         std::get<Function>(a) == std::get<Function>(b);
}

void fill_arguments(Context& cx, RValue& value, std::span<const Value>& values) {
  if (auto* list = list_in(value)) {
    for (RValue& field : list->fields) fill_arguments(cx, field, values);
  }
  auto* x = std::get_if<Vector>(&value);
  if (x == nullptr) return;
  for (Value* field : fields_of(*x)) {
    if (*field != nullptr) continue;
    *field = values.front();
    values = values.subspan(1);
    // A loop's carried values have no range of their own, so restate what we know.
    if (field == &x->mode) *field = cx.min(*field, mode_value(cx, x->storage));
    if (field == &x->length || field == &x->nrow || field == &x->ncol) *field = cx.max(*field, cx.integer(0));
  }
  if (x->length == cx.integer(1) && x->data->type.array) x->data = cx.read(x->data, cx.integer(0));
}

}  // namespace

Join::Join(Context& cx, const State& before) : cx_(cx), common_(before) { common_.value = {}; }

RValue Join::adopt(RValue value) const {
  if (auto* x = std::get_if<Vector>(&value)) {
    for (Value* field : fields_of(*x)) *field = cx_.sees(*field) ? *field : nullptr;
  } else if (auto* list = list_in(value)) {
    for (RValue& field : list->fields) field = adopt(field);
  } else if (std::holds_alternative<Message>(value)) {
    return Unusable{"text that was pasted together in a branch or loop"};
  }
  return value;
}

void Join::merge(Value& common, Value value) {
  if (common == nullptr || common == value) return;
  common = nullptr;
  changed_ = true;
}

void Join::merge(Vector& common, const Vector& value) {
  const auto theirs = fields_of(value);
  const auto ours = fields_of(common);
  for (std::size_t k = 0; k < ours.size(); ++k) merge(*ours[k], *theirs[k]);
  // The same contents can go with another length or type, yet the argument must have one form.
  if (common.length == nullptr && common.data != nullptr && !common.data->type.array) merge(common.data, nullptr);
  if (value.storage > common.storage) {
    common.storage = value.storage;
    changed_ = true;
  }
}

bool Join::merge(List& common, const List& list) {
  if (common.source != nullptr && common.source == list.source) return true;
  changed_ |= common.source != nullptr;
  common = with_fields(cx_, common);
  const List theirs = with_fields(cx_, list);
  if (common.names != theirs.names) return false;
  for (std::size_t k = 0; k < common.fields.size(); ++k) merge(common.fields[k], theirs.fields[k]);
  return true;
}

void Join::merge(RValue& common, const RValue& value) {
  if (std::holds_alternative<std::monostate>(value) || std::holds_alternative<Unusable>(common)) return;
  if (same_function<Closure>(common, value) || same_function<BuiltinFunction>(common, value)) return;
  auto* x = std::get_if<Vector>(&common);
  const auto* y = std::get_if<Vector>(&value);
  if (x != nullptr && y != nullptr && !mixes_strings_and_numbers(x->storage, y->storage)) return merge(*x, *y);
  List* a = list_in(common);
  const List* b = list_in(value);
  if (a != nullptr && b != nullptr && class_of(common) == class_of(value) && merge(*a, *b)) return;
  changed_ = true;
  if (std::holds_alternative<std::monostate>(common) || std::holds_alternative<Unusable>(value)) {
    common = adopt(value);
  } else {
    common = Unusable{"a different kind of object, or another function, depending on the path taken"};
  }
}

void Join::merge(Frame& common, const Frame& frame) {
  for (const auto& [name, binding] : frame.variables) {
    changed_ |= common.variables.try_emplace(name, Binding{cx_.boolean(false)}).second;
  }
  for (auto& [name, ours] : common.variables) {
    const auto theirs = frame.variables.find(name);
    merge(ours.is_set, theirs != frame.variables.end() ? theirs->second.is_set : cx_.boolean(false));
    if (theirs == frame.variables.end()) continue;
    merge(ours.value, theirs->second.value);
    ours.is_missing_on_some_paths |=
        theirs->second.is_missing_on_some_paths || ours.is_missing != theirs->second.is_missing;
    if (theirs->second.promise != nullptr) {
      ours.promise = theirs->second.promise;
      ours.promise_frame = theirs->second.promise_frame;
    }
  }
}

bool Join::add(const State& path) {
  changed_ = is_empty_;
  for (auto& [id, frame] : common_.frames) {
    if (frame == path.frames.at(id)) continue;
    if (!is_empty_) {
      merge(common_.edit(id), *path.frames.at(id));
      continue;
    }
    frame = path.frames.at(id);
    for (auto& [name, binding] : common_.edit(id).variables) {
      binding.value = adopt(binding.value);
      if (!cx_.sees(binding.is_set)) binding.is_set = nullptr;
    }
  }
  if (is_empty_) common_.draws = cx_.sees(path.draws) ? path.draws : nullptr;
  merge(common_.draws, path.draws);
  merge(common_.value, path.value);
  is_empty_ = false;
  return changed_;
}

void Join::collect(const RValue& common, const RValue& value, Values& operands) const {
  if (const List* list = list_in(common); list != nullptr && list->source == nullptr) {
    const List own = list_in(value) != nullptr ? with_fields(cx_, *list_in(value)) : List{};
    for (std::size_t k = 0; k < list->fields.size(); ++k)
      collect(list->fields[k], k < own.fields.size() ? own.fields[k] : RValue{}, operands);
  }
  const auto* shape = std::get_if<Vector>(&common);
  if (shape == nullptr) return;
  const bool is_scalar = shape->length == cx_.integer(1);
  // A path on which the variable is not set passes anything of the right type.
  Vector x = is_scalar ? scalar(cx_, Mode::Null, cx_.integer(0)) : null(cx_);
  if (const auto* own = std::get_if<Vector>(&value)) x = *own;
  if (shape->data == nullptr) {
    x = widen(cx_, x, shape->storage);
    if (!is_scalar) x.data = as_array(cx_, x);
  }
  const auto block_arguments = fields_of(*shape);
  const auto values = fields_of(x);
  for (std::size_t k = 0; k < block_arguments.size(); ++k) {
    if (*block_arguments[k] == nullptr) operands.push_back(*values[k]);
  }
}

Values Join::operands(const State& path) const {
  Values operands;
  for (const auto& [id, frame] : common_.frames) {
    const auto& variables = path.frames.at(id)->variables;
    for (const auto& [name, ours] : frame->variables) {
      const auto found = variables.find(name);
      const Binding& theirs = found != variables.end() ? found->second : Binding{cx_.boolean(false)};
      if (ours.is_set == nullptr) operands.push_back(theirs.is_set);
      collect(ours.value, theirs.value, operands);
    }
  }
  if (common_.draws == nullptr) operands.push_back(path.draws);
  collect(common_.value, path.value, operands);
  return operands;
}

State Join::fill(std::span<const Value> values) const {
  const auto take = [&](Value& argument) {
    if (argument != nullptr) return;
    argument = values.front();
    values = values.subspan(1);
  };
  State state = common_;
  for (auto& [id, frame] : state.frames) {
    Frame filled = *frame;
    const std::size_t before = values.size();
    for (auto& [name, binding] : filled.variables) {
      take(binding.is_set);
      fill_arguments(cx_, binding.value, values);
    }
    if (values.size() != before) frame = std::make_shared<Frame>(std::move(filled));
  }
  take(state.draws);
  fill_arguments(cx_, state.value, values);
  return state;
}

}  // namespace clstats::rlang
