#include "rlang/lower.hpp"

#include <algorithm>

#include "rlang/builtins.hpp"
#include "rlang/import.hpp"

namespace clstats::rlang {
namespace {

/// Sorts the facts about an element's result into those that the host can know and those that the device must send.
class Results {
 public:
  explicit Results(Context& cx) : cx_(cx) {}

  void send(const std::string& name, Value value) {
    parts_[name] = values_.size();
    values_.push_back(value);
  }

  void add(const std::string& name, Value value) {
    const ir::Node* pack = ir::defined_by(value, ir::Kind::Pack);
    std::vector<std::int32_t> known;
    for (Value part : pack != nullptr ? pack->operands : Values{value}) {
      const auto literal = cx_.peek(part);
      if (!literal) return send(name, value);
      known.push_back(static_cast<std::int32_t>(literal->bits));
    }
    parts_[name] = known;
  }

  void add(const std::string& name, const Labels& labels, Value length) {
    if (!may_hold(labels.present)) return;
    if (labels.present == cx_.boolean(true) && labels.ids->length == length) return add(name, labels.ids);
    add(name, cx_.generate(length, [&](Value i) {
      return cx_.select(labels.present, label_at(cx_, labels, i), cx_.integer(-1));
    }));
  }

  Program finish() { return cx_.finish(values_, parts_); }

 private:
  Context& cx_;
  Values values_;
  std::map<std::string, Part> parts_;
};

Vector import_elements(Context& cx, Handle handle) {
  const Object& object = cx.host().inspect(handle);
  if (object.kind != Object::Kind::Vector || object.length > ir::kIntMax) {
    cx.refuse("X must be a plain vector or matrix of at most 2^31 - 1 values, but it is " +
              describe(import_object(cx, handle)));
  }
  // Elements are read by their index in the job, so the length plays no part.
  Value unbounded = cx.integer(ir::kIntMax);
  return scalar(cx, object.mode, cx.read(cx.add_input(handle, object.mode, unbounded), cx.element()));
}

Vector evaluate_element(Context& cx, const Request& request) {
  std::vector<Actual> actuals;
  if (request.x != nullptr) actuals.push_back({.value = import_elements(cx, request.x)});
  for (const auto& [name, object] : request.arguments)
    actuals.push_back({.name = name, .value = import_object(cx, object)});
  Interpreter interpreter(cx, request.caller);
  try {
    const RValue result = interpreter.call(import_object(cx, request.function), actuals, Interpreter::kTopFrame);
    if (!std::holds_alternative<Vector>(result))
      cx.refuse("the function must return a vector or matrix, but it returns " + describe(result));
    return std::get<Vector>(result);
  } catch (const Diverged&) {
    return scalar(cx, Mode::Logical, cx.integer(0));
  }
}

}  // namespace

Program lower(Host& host, const Request& request) {
  Context cx(host, request);
  const Vector x = evaluate_element(cx, request);

  Results results(cx);
  const bool is_exact = x.is_scalar() || x.data->length == x.length;
  results.send("values", is_exact ? x.data : cx.generate(x.length, [&](Value i) { return item(cx, x, i); }));
  results.add("length", x.length);
  results.add("mode", x.mode);
  results.add("names", x.names, x.length);
  const bool may_stay_a_list = request.keep_dimensions || !cx.holds(cx.ne(x.length, 0));
  if (may_stay_a_list && may_hold(x.is_matrix)) {
    results.add("dim", cx.pack(ir::Scalar::Int, {cx.select(x.is_matrix, x.nrow, cx.integer(-1)), x.ncol}));
    results.add("rownames", x.rownames, x.nrow);
    results.add("colnames", x.colnames, x.ncol);
  }
  return results.finish();
}

}  // namespace clstats::rlang
