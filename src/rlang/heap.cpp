#include "rlang/heap.hpp"

#include <algorithm>

#include "rlang/import.hpp"
#include "rlang/interpreter.hpp"
#include "rlang/leaves.hpp"
#include "rlang/vectors.hpp"

namespace clstats::rlang {
namespace {

constexpr std::int32_t kHeaderSize = 2;
constexpr std::size_t kMaxForms = 64;

Value cells_of(const Instance& heap) { return std::get<Vector>(heap.parts.fields[0]).data; }

Value to_cell(Context& cx, Value x) {
  if (x->type.scalar == ir::Scalar::Bool) return cx.select(x, cx.real(1), cx.real(0));
  return x->type.scalar == ir::Scalar::Double ? x : cx.apply(Op::ToDouble, {x});
}

Value read_cell(Context& cx, Value cells, Value position, ir::Scalar type = ir::Scalar::Int) {
  Value cell = cx.read(cells, position);
  if (type == ir::Scalar::Bool) return cx.ne(cell, cx.real(0));
  return type == ir::Scalar::Double ? cell : cx.apply(Op::ToInt, {cell});
}

/// Single values always go in the entry, so that a list of constants has one form.
int form_of(Context& cx, const RValue& value, Values& leaves) {
  const auto is_stored = [](Leaf leaf) {
    return !ir::is_static(leaf.value) || (leaf.is_data() && !leaf.value->type.array);
  };
  Form form{abstract(value, is_stored, leaves), ir::types_of(leaves)};
  const auto [entry, is_new] = cx.form_numbers.try_emplace(key_of(form.pattern), static_cast<int>(cx.forms.size()));
  if (is_new) cx.forms.push_back(std::move(form));
  return entry->second;
}

/// The room doubles when it runs out, so that the cells are seldom copied.
Value with_room(Context& cx, const Instance& heap, Value needed) {
  Value cells = cells_of(heap);
  Value used = heap_size(heap);
  cx.limit(cx.below(needed, cx.integer(1 << 30)), "a list on the device can hold at most 2^30 values");
  const auto grown = [&] {
    return Values{cx.generate(cx.max(cx.add(needed, needed), cx.integer(2)), [&](Value i) {
      return cx.branch(
          cx.lt(i, used), [&] { return Values{cx.read(cells, i)}; }, [&] { return Values{cx.real(0)}; })[0];
    })};
  };
  return cx.branch(
      cx.le(needed, std::get<Vector>(heap.parts.fields[0]).length), [&] { return Values{cells}; }, grown)[0];
}

Value write_array(Context& cx, Value cells, Value start, Value array, Value length) {
  return cx.loop(length, {cells}, [&](Value i, const Values& carried) {
    return Values{cx.update(carried[0], cx.add(start, i), to_cell(cx, cx.read(array, i)))};
  })[0];
}

void set_cells(Context& cx, Instance& heap, Value cells, Value size) {
  heap.parts.fields[0] = wrap(cx, Mode::Double, cx.length(cells), cells);
  truncate(cx, heap, size);
}

void add_forms(Context& cx, Instance& heap, const std::set<int>& forms) {
  heap.forms.insert(forms.begin(), forms.end());
  if (heap.forms.size() > kMaxForms)
    cx.refuse("a list or a recursion holds values of more than 64 types, as a tree of unlimited depth does");
}

/// Gives the cells and their new size.
Values write_entry(Context& cx, const Instance& heap, const RValue& value, std::size_t first_alternative = 0) {
  if (const auto* choice = std::get_if<Union>(&value)) {
    const auto write_first = [&] { return write_entry(cx, heap, choice->alternatives[first_alternative]); };
    if (first_alternative + 1 == choice->alternatives.size()) return write_first();
    return cx.branch(cx.eq(choice->tag, static_cast<std::int32_t>(first_alternative)), write_first,
                     [&] { return write_entry(cx, heap, value, first_alternative + 1); });
  }
  Values leaves;
  Value form = cx.integer(form_of(cx, value, leaves));
  Value size = cx.integer(kHeaderSize + static_cast<std::int32_t>(leaves.size()));
  for (Value leaf : leaves) size = leaf->type.array ? cx.add(size, cx.length(leaf)) : size;
  leaves.insert(leaves.begin(), {form, size});
  Value position = heap_size(heap);
  Value cells = with_room(cx, heap, cx.add(position, size));
  for (Value leaf : leaves) {
    cells = cx.update(cells, position, to_cell(cx, leaf->type.array ? cx.length(leaf) : leaf));
    position = cx.add(position, 1);
    if (!leaf->type.array) continue;
    cells = write_array(cx, cells, position, leaf, cx.length(leaf));
    position = cx.add(position, cx.length(leaf));
  }
  return {cells, position};
}

RValue read_entry(Context& cx, Value cells, Value start, const Form& form) {
  Value position = cx.add(start, kHeaderSize);
  auto next_type = form.types.begin();
  return instantiate(cx, form.pattern, [&](Leaf leaf) {
    const ir::Type type = *next_type++;
    Value first = read_cell(cx, cells, position, type.array ? ir::Scalar::Int : type.scalar);
    position = cx.add(position, 1);
    if (!type.array) return first;
    Value length = leaf.is_data() && !leaf.may_be_garbage ? leaf.vector->length : cx.max(first, cx.integer(0));
    Value array = cx.generate(length, [&](Value i) { return read_cell(cx, cells, cx.add(position, i), type.scalar); });
    position = cx.add(position, first);
    return array;
  });
}

}  // namespace

Instance empty_heap(Context& cx) {
  Value none = cx.integer(0);
  return {"heap",
          {{"cells", "size"},
           {wrap(cx, Mode::Double, none, cx.pack(ir::Scalar::Double, {})), scalar(cx, Mode::Integer, none)}}};
}

Value heap_size(const Instance& heap) { return std::get<Vector>(heap.parts.fields[1]).data; }

void truncate(Context& cx, Instance& heap, Value size) { heap.parts.fields[1] = scalar(cx, Mode::Integer, size); }

std::set<int> forms_of(Context& cx, const RValue& value) {
  const auto* choice = std::get_if<Union>(&value);
  std::set<int> forms;
  for (const RValue& alternative : choice != nullptr ? std::span(choice->alternatives) : std::span(&value, 1)) {
    Values leaves;
    forms.insert(form_of(cx, alternative, leaves));
  }
  return forms;
}

void store(Context& cx, Instance& heap, const RValue& value) {
  add_forms(cx, heap, forms_of(cx, value));
  const Values written = write_entry(cx, heap, value);
  set_cells(cx, heap, written[0], written[1]);
}

void store_all(Context& cx, Instance& heap, const Instance& other) {
  add_forms(cx, heap, other.forms);
  Value size = cx.add(heap_size(heap), heap_size(other));
  set_cells(cx, heap, write_array(cx, with_room(cx, heap, size), heap_size(heap), cells_of(other), heap_size(other)),
            size);
}

RValue load(Interpreter& interpreter, const Instance& heap, Value start) {
  Context& cx = interpreter.context();
  if (heap.forms.empty()) throw Diverged{};
  const std::vector<int> forms(heap.forms.begin(), heap.forms.end());
  Value number = read_cell(cx, cells_of(heap), start);
  Value position = cx.integer(0);
  for (std::int32_t k = 1; k < std::ssize(forms); ++k)
    position = cx.select(cx.eq(number, forms[k]), cx.integer(k), position);
  return interpreter.choose(position, forms.size(),
                            [&](std::size_t k) { return read_entry(cx, cells_of(heap), start, cx.forms[forms[k]]); });
}

Value next_entry(Context& cx, const Instance& heap, Value start) {
  return cx.add(start, read_cell(cx, cells_of(heap), cx.add(start, 1)));
}

Instance as_dynamic(Context& cx, const List& list) {
  const List fetched = with_fields(cx, list);
  Instance heap = empty_heap(cx);
  Values starts;
  for (const RValue& field : fetched.fields) {
    const auto* x = std::get_if<Vector>(&field);
    const bool is_null = x != nullptr && x->storage == Mode::Null;
    starts.push_back(is_null ? na_of(cx, Mode::Integer) : heap_size(heap));
    if (!is_null) store(cx, heap, field);
  }
  const Axis axis = axis_of(cx, fetched);
  Vector table = wrap(cx, Mode::Integer, axis.extent, cx.pack(ir::Scalar::Int, starts));
  table.names = axis.labels;
  return {"dynamic", {{"starts", "heap"}, {table, heap}}};
}

}  // namespace clstats::rlang
