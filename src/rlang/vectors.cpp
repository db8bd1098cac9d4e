#include "rlang/vectors.hpp"

#include <algorithm>

#include "ir/range.hpp"

namespace clstats::rlang {
namespace {

bool is_real(Value item) { return item->type.scalar == ir::Scalar::Double; }

}  // namespace

Value mode_value(Context& cx, Mode mode) { return cx.integer(static_cast<std::int32_t>(mode)); }

Value na_of(Context& cx, Mode storage) {
  return storage == Mode::Double ? cx.constant({ir::Scalar::Double, kNaReal}) : cx.integer(ir::kIntMin);
}

Value is_missing(Context& cx, Value item) {
  return is_real(item) ? cx.apply(Op::IsNan, {item}) : cx.eq(item, ir::kIntMin);
}

Value is_na(Context& cx, Value item) {
  return is_real(item) ? cx.both(is_missing(cx, item), cx.eq(cx.apply(Op::LowWord, {item}), kNaWord))
                       : is_missing(cx, item);
}

Vector wrap(Context& cx, Mode mode, Value length, Value data) {
  if (length == cx.integer(1) && data->type.array) data = cx.read(data, cx.integer(0));
  const Labels none = cx.no_labels();
  return {mode,
          mode_value(cx, mode),
          length,
          data,
          cx.boolean(false),
          cx.integer(0),
          cx.integer(0),
          cx.integer(-1),
          none,
          none,
          none,
          none};
}

Vector scalar(Context& cx, Mode mode, Value item) { return wrap(cx, mode, cx.integer(1), item); }

Vector logical_scalar(Context& cx, Value condition) { return scalar(cx, Mode::Logical, from_condition(cx, condition)); }

Vector null(Context& cx) { return wrap(cx, Mode::Null, cx.integer(0), cx.pack(ir::Scalar::Int, {})); }

Value is_null(Context& cx, const Vector& x) { return cx.eq(x.mode, mode_value(cx, Mode::Null)); }

Vector unless_null(Context& cx, const Vector& x, const std::string& message) {
  if (x.storage == Mode::Null) cx.fail({{message}, {}});
  cx.require(cx.either(cx.ne(x.length, 0), cx.invert(is_null(cx, x))), message);
  return x;
}

Vector make_vector(Context& cx, Mode mode, Value length, const ItemAt& item_at) {
  return wrap(cx, mode, length, length == cx.integer(1) ? item_at(cx.integer(0)) : cx.generate(length, item_at));
}

Vector map(Context& cx, const Vector& x, Mode mode, const ItemAt& transform) {
  Vector result = x;
  result.storage = mode;
  result.mode = mode_value(cx, mode);
  result.data = make_vector(cx, mode, x.length, [&](Value i) { return transform(item(cx, x, i)); }).data;
  return result;
}

Vector without_attributes(Context& cx, const Vector& x) {
  Vector result = wrap(cx, x.storage, x.length, x.data);
  result.mode = x.mode;
  return result;
}

Vector with_dimensions(Context& cx, Vector x, Value nrow, Value ncol) {
  x = without_attributes(cx, x);
  x.is_matrix = cx.boolean(true);
  x.nrow = nrow;
  x.ncol = ncol;
  return x;
}

Vector with_axes(Context& cx, Vector x, const Axes& axes) {
  x = without_attributes(cx, x);
  if (axes.size() == 1) {
    x.names = axes[0].labels;
    return x;
  }
  x.is_matrix = cx.boolean(axes.size() == 2);
  std::tie(x.nrow, x.rownames) = std::tie(axes[0].extent, axes[0].labels);
  std::tie(x.ncol, x.colnames) = std::tie(axes[1].extent, axes[1].labels);
  if (axes.size() == 3) std::tie(x.layers, x.layernames) = std::tie(axes[2].extent, axes[2].labels);
  return x;
}

Axes axes_of(const Vector& x, std::size_t rank) {
  if (rank == 1) return {{x.length, x.names}};
  Axes axes{{x.nrow, x.rownames}, {x.ncol, x.colnames}, {x.layers, x.layernames}};
  axes.resize(rank);
  return axes;
}

Value has_rank(Context& cx, const Vector& x, std::size_t rank) {
  return rank == 2 ? x.is_matrix : rank == 3 ? cx.le(cx.integer(0), x.layers) : cx.boolean(rank == 1);
}

Value has_dimensions(Context& cx, const Vector& x) { return cx.either(x.is_matrix, has_rank(cx, x, 3)); }

void take_attributes(Context& cx, Vector& x, Value condition, const Vector& source) {
  for (const auto fact : {&Vector::is_matrix, &Vector::nrow, &Vector::ncol, &Vector::layers})
    x.*fact = cx.select(condition, source.*fact, x.*fact);
  for (const auto labels : {&Vector::names, &Vector::rownames, &Vector::colnames, &Vector::layernames})
    x.*labels = choose(cx, condition, source.*labels, x.*labels);
}

Value item(Context& cx, const Vector& x, Value index) { return x.is_scalar() ? x.data : cx.read(x.data, index); }

Vector element(Context& cx, const Vector& x, Value index) {
  Vector result = scalar(cx, x.storage, item(cx, x, index));
  result.mode = x.mode;
  return result;
}

Value as_array(Context& cx, const Vector& x) { return x.is_scalar() ? cx.pack(x.data->type.scalar, {x.data}) : x.data; }

Value to_real(Context& cx, Value item) {
  return is_real(item) ? item
                       : cx.select(is_missing(cx, item), na_of(cx, Mode::Double), cx.apply(Op::ToDouble, {item}));
}

Value to_integer(Context& cx, Value item) {
  if (!is_real(item)) return item;
  if (ir::defined_by(item, Op::ToDouble) != nullptr) return cx.apply(Op::ToInt, {item});
  Value fits = cx.lt(cx.apply(Op::Abs, {item}), cx.real(0x1p31));
  return cx.select(fits, cx.apply(Op::ToInt, {item}), na_of(cx, Mode::Integer));
}

Value to_logical(Context& cx, Value item) {
  return cx.select(is_missing(cx, item), na_of(cx, Mode::Logical),
                   from_condition(cx, cx.ne(item, cx.zero(item->type))));
}

Value from_condition(Context& cx, Value condition) { return cx.select(condition, cx.integer(1), cx.integer(0)); }

Value widen(Context& cx, Value item, Mode storage) { return storage == Mode::Double ? to_real(cx, item) : item; }

Vector widen(Context& cx, const Vector& x, Mode storage) {
  Vector result =
      scalar_of(storage) == scalar_of(x.storage) ? x : map(cx, x, storage, [&](Value v) { return to_real(cx, v); });
  result.storage = storage;
  result.mode = x.mode;
  return result;
}

bool mixes_strings_and_numbers(Mode a, Mode b) {
  return a != b && std::max(a, b) == Mode::Character && std::min(a, b) != Mode::Null;
}

Mode common_storage(Context& cx, Mode a, Mode b) {
  if (mixes_strings_and_numbers(a, b)) cx.refuse("numbers cannot be turned into strings on the device");
  return std::max(a, b);
}

Value multiply_lengths(Context& cx, Value a, Value b) {
  if (ir::may_wrap(Op::Mul, a, b)) {
    Value exact = cx.mul(cx.apply(Op::ToLong, {a}), cx.apply(Op::ToLong, {b}));
    Value fits = cx.le(exact, cx.constant(ir::Literal::of(std::int64_t{ir::kIntMax})));
    if (!cx.holds(fits)) cx.limit(fits, "a vector on the device can hold at most 2^31 - 1 values");
  }
  return cx.max(cx.mul(a, b), cx.integer(0));
}

Message dimensions_mismatch(Context& cx, Value product, Value length) {
  return {{"dims [product ", Shown{Mode::Integer}, "] do not match the length of object [", Shown{Mode::Integer}, "]"},
          {to_real(cx, product), to_real(cx, length)}};
}

bool may_hold(Value condition) {
  const ir::Literal* known = ir::constant_of(condition);
  return known == nullptr || known->bits != 0;
}

Value label_at(Context& cx, const Labels& labels, Value index) {
  return cx.branch(
      labels.present, [&] { return Values{cx.read(labels.ids, index)}; }, [&] { return Values{cx.string("")}; })[0];
}

Labels make_labels(Context& cx, Value present, Value length, const ItemAt& id_at) {
  return may_hold(present) ? Labels{present, cx.generate(length, id_at)} : cx.no_labels();
}

Labels choose(Context& cx, Value condition, const Labels& yes, const Labels& no) {
  if (!may_hold(no.present)) return only_if(cx, condition, yes);
  if (!may_hold(yes.present)) return only_if(cx, cx.invert(condition), no);
  const auto ids_of = [](const Labels& labels) { return [&labels] { return Values{labels.ids}; }; };
  return {cx.select(condition, yes.present, no.present), cx.branch(condition, ids_of(yes), ids_of(no))[0]};
}

Labels only_if(Context& cx, Value condition, const Labels& labels) {
  Value present = cx.both(condition, labels.present);
  return may_hold(present) ? Labels{present, labels.ids} : cx.no_labels();
}

Labels prefixed_labels(Context& cx, const std::string& prefix, const std::string& separator, const Labels& own,
                       Value length) {
  constexpr std::int32_t kMaxNumbered = 1000;
  const auto numbered = [&](std::int64_t k) { return prefix + std::to_string(k + 1); };
  // A design matrix, which has no separator, numbers only columns that have no names at all.
  Value stays_bare = cx.either(cx.eq(length, 1), separator.empty() ? own.present : cx.boolean(false));
  const ir::Literal* count = ir::constant_of(length);
  Values ids;
  for (int k = 0; count != nullptr && k < std::min<std::int64_t>(count->bits, kMaxNumbered); ++k) {
    const auto text = cx.text_of(label_at(cx, own, cx.integer(k)));
    if (!text) break;
    ids.push_back(text->empty() ? cx.select(stays_bare, cx.string(prefix), cx.string(numbered(k)))
                                : cx.string(prefix + separator + *text));
  }
  if (count != nullptr && count->bits == std::ssize(ids)) return {cx.boolean(true), cx.pack(ir::Scalar::Int, ids)};
  if (!cx.is_demanded(prefix)) return {cx.boolean(true), cx.placeholder(prefix, {ir::Scalar::Int, true})};

  // The device looks the names up in tables that the host makes.
  const auto known = cx.specialize(length);
  Integers numbers(known ? known->bits : kMaxNumbered);
  for (std::int32_t k = 0; k < std::ssize(numbers); ++k) numbers[k] = cx.intern(numbered(k));
  Value most = cx.integer(static_cast<std::int32_t>(numbers.size()));
  if (!cx.speculate(cx.le(length, most), "few names")) cx.refuse("too many names would be numbered here; use unname()");
  Value by_position = cx.add_input(numbers, Mode::Character, most);
  Value by_name = cx.add_input(PrefixedStrings{prefix + separator}, Mode::Character, cx.integer(ir::kIntMax));
  return make_labels(cx, cx.boolean(true), length, [&](Value i) {
    Value name = label_at(cx, own, i);
    const auto pasted = [&] {
      Value id = cx.select(is_missing(cx, name), cx.string("NA"), name);
      if (!cx.speculate(cx.lt(id, cx.read(by_name, cx.integer(0))), "pasted once"))
        cx.refuse("a name that was pasted together at run time gets a second prefix here; use unname()");
      return Values{cx.read(by_name, cx.add(id, 1))};
    };
    const auto unnamed = [&] { return Values{cx.select(stays_bare, cx.string(prefix), cx.read(by_position, i))}; };
    return cx.branch(cx.ne(name, cx.string("")), pasted, unnamed)[0];
  });
}

std::pair<Value, Value> indices_where(Context& cx, Value length, const ItemAt& test) {
  Value flags = cx.generate(length, [&](Value i) { return from_condition(cx, test(i)); });
  const Values found = cx.run(ir::Routine::Where, {length, flags});
  return {found[0], found[1]};
}

Recycled::Recycled(Context& cx, std::vector<Vector> operands, bool warn_of_remainder)
    : cx_(cx), operands_(std::move(operands)) {
  // A value for each row goes with every column.
  for (const Vector& matrix : operands_) {
    const auto is_column = [&](const Vector& x) {
      return !x.is_scalar() && x.length != matrix.length && x.length == matrix.nrow && !may_hold(has_dimensions(cx, x));
    };
    const auto fits = [&](const Vector& x) { return x.is_scalar() || x.length == matrix.length || is_column(x); };
    if (matrix.is_matrix != cx.boolean(true) || ir::is_uniform(matrix.length) ||
        !std::ranges::any_of(operands_, is_column) || !std::ranges::all_of(operands_, fits))
      continue;
    length_ = matrix.length;
    wraps_ = true;
    return;
  }
  for (const Vector& x : operands_) {
    if (x.is_scalar()) continue;
    Value same = length_ == nullptr ? x.length
                 : wraps_           ? nullptr
                                    : cx.speculate_equal(length_, x.length, "equal lengths");
    wraps_ = same == nullptr;
    length_ = !wraps_ ? same : cx.select(cx.eq(cx.min(length_, x.length), 0), cx.integer(0), cx.max(length_, x.length));
  }
  if (length_ == nullptr) length_ = cx.integer(1);
  if (!wraps_ || !warn_of_remainder) return;
  for (const Vector& x : operands_) {
    cx.warn_if(cx.ne(cx.apply(Op::Remainder, {length_, x.length}), 0),
               "longer object length is not a multiple of shorter object length");
  }
}

Recycled::Recycled(Context& cx, std::vector<Vector> operands, Value length)
    : cx_(cx), operands_(std::move(operands)), length_(length) {
  wraps_ = !std::ranges::all_of(operands_, [&](const Vector& x) {
    return x.is_scalar() ||
           (ir::is_uniform(x.length) && ir::is_uniform(length) && cx.speculate_equal(length, x.length, ""));
  });
}

Values Recycled::items(Value index) const {
  Values values;
  for (const Vector& x : operands_)
    values.push_back(item(cx_, x, wraps_ && x.length != length_ ? cx_.apply(Op::Remainder, {index, x.length}) : index));
  return values;
}

Value Recycled::spans(std::size_t operand) const {
  const Vector& x = operands_[operand];
  return wraps_ || x.is_scalar() ? cx_.eq(x.length, length_) : cx_.boolean(true);
}

}  // namespace clstats::rlang
