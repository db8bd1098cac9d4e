#include "rlang/stack.hpp"

#include <algorithm>

#include "rlang/import.hpp"
#include "rlang/vectors.hpp"

namespace clstats::rlang {
namespace {

using Handles = std::vector<Handle>;

class Stack {
 public:
  Stack(Context& cx, Handle list, Value position) : cx_(cx), list_(list), position_(position) {}

  /// `path` names this part of the list, so that all who read it share one input.
  RValue pick(Handles objects, const std::string& path) {
    constexpr std::size_t kMaxPathLength = 40;
    if (path.size() > kMaxPathLength) return Unusable{"a list that is nested too deep"};
    if (!keep_commonest_form(objects, path)) {
      return Unusable{"one of a list's elements, which are of different kinds (take the same part of each beforehand)"};
    }
    const Object& first = inspect(objects[0]);
    switch (first.kind) {
      case Object::Kind::Vector: return pick_vector(objects, path);
      case Object::Kind::List: return pick_fields(objects, path);
      case Object::Kind::Factor:
        return make_factor(cx_, pick_vector(objects, path),
                           pick_vector(parts(objects, &Object::levels), path + " levels"),
                           cx_.ne(fact(objects, path + " ordered", &Object::is_ordered), 0));
      case Object::Kind::DataFrame: {
        Value rows = fact(objects, path + " rows", [](const Object& x) { return x.dim[0]; });
        return make_data_frame(cx_, pick_fields(objects, path), rows, logical_scalar(cx_, cx_.boolean(true)));
      }
      case Object::Kind::Unsupported: return Unusable{first.name};
      default: return Unusable{"a function that is chosen from a list while running (use `if` or `switch`)"};
    }
  }

  bool can_stack(const Handles& objects) const {
    const auto is_alike = [&, form = form_of(objects[0])](Handle object) { return form_of(object) == form; };
    const Object::Kind kind = inspect(objects[0]).kind;
    return kind != Object::Kind::Closure && kind != Object::Kind::Builtin && std::ranges::all_of(objects, is_alike);
  }

 private:
  const Object& inspect(Handle object) const {
    static const Object kNull{.kind = Object::Kind::Vector};
    return object != nullptr ? cx_.host().inspect(object) : kNull;
  }

  Handles parts(Handles objects, const std::function<Handle(const Object&)>& part_of) const {
    for (Handle& object : objects) object = part_of(inspect(object));
    return objects;
  }

  /// Objects of one form can be stacked.
  std::string form_of(Handle handle) const {
    const Object& object = inspect(handle);
    std::string form = std::to_string(static_cast<int>(object.kind)) + (object.mode == Mode::Character ? "s" : "");
    if (object.kind != Object::Kind::List && object.kind != Object::Kind::DataFrame) return form;
    for (const std::string& name : field_names(cx_, host_list(handle))) form += '\0' + name;
    return form;
  }

  /// A list may hold other things too, as a data frame holds labels beside its numbers, so long as none is picked.
  bool keep_commonest_form(Handles& objects, const std::string& path) {
    std::map<std::string, std::vector<std::size_t>> by_form;
    for (std::size_t k = 0; k < objects.size(); ++k) by_form[form_of(objects[k])].push_back(k);
    if (by_form.size() == 1) return true;
    const auto& kept = std::ranges::max_element(by_form, {}, [](auto& entry) { return entry.second.size(); })->second;
    Integers is_kept(objects.size());
    for (const std::size_t k : kept) is_kept[k] = 1;
    for (std::size_t k = 0; k < objects.size(); ++k) objects[k] = objects[is_kept[k] != 0 ? k : kept[0]];
    // The check would fail for a part that nothing reads, so parts must all be alike.
    return path.empty() && cx_.expect(cx_.ne(look_up(is_kept, " kept"), 0), "of the usual kind");
  }

  Value input(InputSource source, Mode mode, const std::string& path) {
    RValue& known = cx_.imports[{list_, "stacked" + path}];
    Value unbounded = cx_.integer(ir::kIntMax);
    if (known.index() == 0) known = wrap(cx_, mode, unbounded, cx_.add_input(std::move(source), mode, unbounded));
    return std::get<Vector>(known).data;
  }

  Value look_up(const Integers& table, const std::string& path) {
    return cx_.read(input(table, Mode::Integer, path), position_);
  }

  /// A fact that is at least -1, which costs nothing to look up if all objects agree on it.
  Value fact(const Handles& objects, const std::string& path, const std::function<std::int64_t(const Object&)>& of,
             bool is_size = true) {
    Integers table;
    for (Handle object : objects) table.push_back(static_cast<std::int32_t>(of(inspect(object))));
    const auto [least, most] = std::ranges::minmax(table);
    if (least != most) return cx_.max(look_up(table, path), cx_.integer(std::min(least, 0)));
    return least < 2 || !is_size ? cx_.integer(least) : cx_.add_parameter(ir::Literal::of(least), {.low = 2});
  }

  /// The items of one of these vectors, which has this length unless it is NULL.
  Vector pick_items(const Handles& vectors, Mode storage, Value length, const std::string& path) {
    Integers starts;
    std::size_t total = 0;
    for (Handle vector : vectors) {
      starts.push_back(static_cast<std::int32_t>(total));
      total += inspect(vector).length;
    }
    if (total > ir::kIntMax) cx_.refuse("the vectors of a list can hold at most 2^31 - 1 values in all");
    Concatenation whole{vectors, storage};
    std::erase(whole.vectors, nullptr);
    Value items = input(std::move(whole), storage, path);
    Value start = look_up(starts, path + " starts");
    return make_vector(cx_, storage, length, [&](Value i) { return cx_.read(items, cx_.add(start, i)); });
  }

  Labels pick_labels(const Handles& labels, Value extent, const std::string& path) {
    const auto is_present = [](const Object& x) { return x.mode != Mode::Null; };
    Value present = cx_.ne(fact(labels, path + " present", is_present), 0);
    if (!may_hold(present)) return cx_.no_labels();
    Value length = cx_.select(present, extent, cx_.integer(0));
    return {present, as_array(cx_, pick_items(labels, Mode::Character, length, path))};
  }

  Vector pick_vector(const Handles& objects, const std::string& path) {
    Mode storage = Mode::Null;
    for (Handle object : objects) storage = std::max(storage, inspect(object).mode);
    Value length = fact(objects, path + " length", [](const Object& x) { return x.length; });
    Vector x = pick_items(objects, storage, length, path);
    Value mode = fact(
        objects, path + " mode", [](const Object& each) { return static_cast<int>(each.mode); }, false);
    x.mode = cx_.min(mode, mode_value(cx_, storage));
    x.names = pick_labels(parts(objects, &Object::names), length, path + " names");
    x.is_matrix = cx_.ne(fact(objects, path + " matrix", [](const Object& each) { return each.dim.size() == 2; }), 0);

    const std::array extents{&x.nrow, &x.ncol, &x.layers};
    const std::array labels{&x.rownames, &x.colnames, &x.layernames};
    for (std::size_t k = 0; k < kMaxDimensions; ++k) {
      const std::string axis = path + " axis " + std::to_string(k);
      const std::int32_t absent = k < 2 ? 0 : -1;
      *extents.at(k) =
          fact(objects, axis, [&](const Object& each) { return k < each.dim.size() ? each.dim[k] : absent; });
      *labels.at(k) = pick_labels(parts(objects, [&](const Object& each) { return each.dimnames.at(k); }),
                                  *extents.at(k), axis + " names");
    }
    return x;
  }

  List pick_fields(const Handles& objects, const std::string& path) {
    List list{field_names(cx_, host_list(objects[0])), {}};
    for (std::size_t k = 0; k < list.names.size(); ++k) {
      const Handles fields = parts(objects, [&](const Object& each) { return each.fields[k]; });
      list.fields.push_back(pick(fields, path + "$" + std::to_string(k)));
    }
    return list;
  }

  Context& cx_;
  Handle list_;
  Value position_;
};

}  // namespace

bool can_stack(Context& cx, Handle list) {
  const Handles& objects = cx.host().inspect(list).fields;
  return !objects.empty() && Stack(cx, list, nullptr).can_stack(objects);
}

RValue import_element(Context& cx, Handle list, Value position) {
  cx.forbid_reuse();
  const Handles& objects = cx.host().inspect(list).fields;
  return objects.empty() ? null(cx) : Stack(cx, list, position).pick(objects, "");
}

}  // namespace clstats::rlang
