#include "ir/interpret.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

namespace clstats::ir {
namespace {

using Items = std::vector<Literal>;

/// A scalar; or an array, whose `scalar` is its length. One without `items` is the `input`.
struct Datum {
  Literal scalar{};
  std::shared_ptr<const Items> items{};
  std::span<const std::byte> input{};
};
using Data = std::vector<Datum>;

struct GivingUp {};
struct Fault {
  const Node* check;
};

Datum array_of(Items items) {
  return {Literal::of(static_cast<std::int32_t>(items.size())), std::make_shared<const Items>(std::move(items))};
}

Datum array_of(const std::vector<int>& indices) {
  Items items;
  for (const int index : indices) items.push_back(Literal::of(index));
  return array_of(std::move(items));
}

class Machine {
 public:
  Machine(const Function& function, const Surroundings& surroundings, std::int64_t& steps)
      : function_(function), surroundings_(surroundings), steps_(steps), data_(function.value_count()) {}

  Ending run_task(std::int32_t task) try {
    bind(function_.body().parameters, {{Literal::of(task)}, {Literal::of(0)}});
    run(function_.preamble());
    run(function_.body());
    return {};
  } catch (const Fault& fault) {
    return {Ending::Kind::FailedCheck, integer(fault.check->operands[1])};
  } catch (const GivingUp&) {
    return {Ending::Kind::GaveUp};
  }

 private:
  Datum& at(Value value) { return data_[value->id]; }
  std::int32_t integer(Value value) { return static_cast<std::int32_t>(at(value).scalar.bits); }

  Data data_of(std::span<const Value> values) {
    Data data;
    for (Value value : values) data.push_back(at(value));
    return data;
  }

  Items scalars_of(std::span<const Value> values) {
    Items scalars;
    for (Value value : values) scalars.push_back(at(value).scalar);
    return scalars;
  }

  void bind(std::span<const Value> values, const Data& data) {
    for (std::size_t k = 0; k < values.size(); ++k) at(values[k]) = data[k];
  }

  /// Gives the count, once it is paid for.
  std::int32_t spend(std::int64_t count) {
    count = std::max<std::int64_t>(count, 0);
    if (count > steps_) throw GivingUp{};
    steps_ -= count;
    return static_cast<std::int32_t>(count);
  }

  Literal read(Value array, std::int64_t index) {
    const Datum& datum = at(array);
    const Scalar type = array->type.scalar;
    const std::size_t size = datum.items ? datum.items->size() : datum.input.size() / size_of(type);
    if (static_cast<std::size_t>(index) >= size) throw GivingUp{};
    if (datum.items) return (*datum.items)[index];
    const auto stored = [&](auto word) -> std::int64_t {
      std::memcpy(&word, &datum.input[index * sizeof word], sizeof word);
      return word;
    };
    return {type, size_of(type) == sizeof(std::int64_t) ? stored(std::int64_t{}) : stored(std::int32_t{})};
  }

  Items items_of(Value array, std::int32_t count) {
    Items items(spend(count));
    for (std::size_t i = 0; i < items.size(); ++i) items[i] = read(array, static_cast<std::int64_t>(i));
    return items;
  }

  void replace(Items& items, Value index, Value x) {
    if (static_cast<std::size_t>(integer(index)) >= items.size()) throw GivingUp{};
    items[integer(index)] = at(x).scalar;
  }

  /// Gives the terminator by which the block was left, which may be that of an inner one.
  const Node* run(const Block& block) {
    spend(std::ssize(block.nodes));
    for (const Node* node : block.nodes) {
      if (const Node* terminator = run(*node)) return terminator;
    }
    return nullptr;
  }

  Data yield_of(const Block& block, const Data& arguments) {
    bind(block.parameters, arguments);
    return data_of(run(block)->operands);
  }

  const Node* run(const Node& node) {
    if (node.kind == Kind::Unreachable) throw GivingUp{};
    if (is_terminator(node.kind)) return &node;
    if (node.kind == Kind::Scope) return leave(node, run(node.body()));
    if (node.kind == Kind::If) return leave(node, run(*node.blocks[integer(node.operands[0]) != 0 ? 0 : 1]));
    if (node.kind == Kind::Try) return run_try(node);
    if (is_sequential_loop(node.kind)) return run_loop(node);
    execute(node);
    return nullptr;
  }

  const Node* leave(const Node& region, const Node* jump) {
    if (jump->target != &region) return jump;
    bind(region.results, data_of(jump->operands));
    return nullptr;
  }

  const Node* run_try(const Node& node) {
    const Caught caught(node.results);
    const std::uint32_t earlier = node.collects_warnings ? std::exchange(warnings_, 0) : 0;
    const Node* jump = nullptr;
    try {
      jump = leave(node, run(node.body()));
    } catch (const Fault& fault) {
      if (fault.check->kind == Kind::Guard) throw;
      const Values& x = fault.check->operands;
      for (Value result : node.results) at(result) = {{result->type.array ? Scalar::Int : result->type.scalar}};
      at(caught.site) = at(x[1]);
      for (std::size_t k = 2; k < x.size(); ++k) {
        const Literal detail = at(x[k]).scalar;
        at(caught.details[k - 2]) = {detail.type == Scalar::Double ? detail : fold(Op::ToDouble, {&detail, 1})};
      }
    }
    if (node.collects_warnings)
      at(caught.warnings) = {Literal::of(static_cast<std::int32_t>(std::exchange(warnings_, earlier)))};
    return jump;
  }

  const Node* run_loop(const Node& loop) {
    Data carried = data_of(loop.initial());
    for (std::int32_t i = 0; loop.kind == Kind::While || i < integer(loop.operands[0]); ++i) {
      if (loop.kind == Kind::For) at(loop.body().parameters[0]) = {Literal::of(i)};
      bind(loop.carried(), carried);
      const Node* jump = run(loop.body());
      if (jump->kind != Kind::Continue || jump->target != &loop) return leave(loop, jump);
      carried = data_of(jump->operands);
    }
    bind(loop.results, carried);
    return nullptr;
  }

  Data combined(const Node& node, Data totals, const Data& terms) {
    totals.insert(totals.end(), terms.begin(), terms.end());
    return yield_of(node.combiner(), totals);
  }

  void run_parallel_loop(const Node& loop) {
    const Values& x = loop.operands;
    const Values& yielded = loop.body().terminator().operands;
    Items items = loop.kind == Kind::Scatter ? items_of(x[1], integer(x[1])) : Items{};
    Data totals = data_of(std::span(x).subspan(1));
    for (std::int32_t i = 0, count = spend(integer(x[0])); i < count; ++i) {
      at(loop.body().parameters[0]) = {Literal::of(i)};
      run(loop.body());
      if (loop.kind == Kind::Generate) items.push_back(at(yielded[0]).scalar);
      if (loop.kind == Kind::Scatter && integer(yielded[0]) != -1) replace(items, yielded[0], yielded[1]);
      if (loop.kind == Kind::Reduce && !totals.empty()) totals = combined(loop, totals, data_of(yielded));
    }
    bind(loop.results, loop.kind == Kind::Reduce ? totals : Data{array_of(std::move(items))});
  }

  void run_scan(const Node& scan) {
    const std::span operands(scan.operands);
    const std::size_t count = scan.results.size();
    const bool is_first = integer(scan.parent->parameters[0]) == 0;
    const Data totals = is_first ? data_of(operands.first(count)) : data_of(scan.results);
    bind(scan.results, combined(scan, totals, data_of(operands.last(count))));
  }

  std::vector<int> order_of(Value keys, std::int32_t count) {
    const Items items = items_of(keys, count);
    std::vector<int> indices(items.size());
    std::iota(indices.begin(), indices.end(), 0);
    std::ranges::stable_sort(indices, [&](int i, int j) {
      return items[i].real() < items[j].real() || (std::isnan(items[j].real()) && !std::isnan(items[i].real()));
    });
    return indices;
  }

  Data results_of_routine(const Node& node) {
    const Values& x = node.operands;
    const std::int32_t n = spend(integer(x[0]));
    std::vector<int> indices;
    switch (node.routine) {
      case Routine::Blank: return {array_of(Items(n, Literal::of(0.0)))};
      case Routine::Order: return {array_of(order_of(x[1], n))};
      case Routine::Select: {
        indices = order_of(x[1], n);
        const auto at_rank = [&](int k) { return k >= 0 && k < n ? read(x[1], indices[k]) : Literal::of(HUGE_VAL); };
        return {{at_rank(integer(x[2]))}, {at_rank(integer(x[2]) + 1)}};
      }
      case Routine::Where: {
        for (int i = 0; i < n; ++i) {
          if (read(x[1], i).bits != 0) indices.push_back(i);
        }
        const Literal count = Literal::of(static_cast<std::int32_t>(indices.size()));
        indices.resize(n);
        return {array_of(indices), {count}};
      }
      case Routine::Shuffle:
        indices = surroundings_.shuffle(scalars_of(x));
        indices.resize(n);
        return {array_of(indices)};
      default: throw GivingUp{};
    }
  }

  Datum result_of(const Node& node) {
    const Values& x = node.operands;
    switch (node.kind) {
      case Kind::Constant: return {node.literal};
      case Kind::Parameter: return {surroundings_.parameters[node.number]};
      case Kind::Input: return {.scalar = at(x[0]).scalar, .input = surroundings_.inputs.at(node.number)};
      case Kind::Poison: return {};
      case Kind::Apply: {
        std::array<Literal, 3> operands{};
        std::ranges::transform(x, operands.begin(), [&](Value operand) { return at(operand).scalar; });
        return {fold(node.op, std::span(operands).first(x.size()))};
      }
      case Kind::Call: {
        constexpr int kStepsForACall = 20;
        spend(kStepsForACall);
        if (const auto result = surroundings_.call(node.callee, scalars_of(x))) return {*result};
        throw GivingUp{};
      }
      case Kind::Pack: return array_of(scalars_of(x));
      case Kind::Length: return {at(x[0]).scalar};
      case Kind::Read: return {read(x[0], integer(x[1]))};
      case Kind::Update: {
        Items items = items_of(x[0], integer(x[0]));
        replace(items, x[1], x[2]);
        return array_of(std::move(items));
      }
      default: throw GivingUp{};
    }
  }

  void execute(const Node& node) {
    switch (node.kind) {
      case Kind::Subroutine:
      case Kind::Log: return;
      case Kind::Raise:
      case Kind::Guard:
        if (integer(node.operands[0]) == 0) throw Fault{&node};
        return;
      case Kind::Warn: warnings_ |= static_cast<std::uint32_t>(integer(node.operands[0])) << node.number; return;
      case Kind::Generate:
      case Kind::Reduce:
      case Kind::Scatter: return run_parallel_loop(node);
      case Kind::Scan: return run_scan(node);
      case Kind::Run: return bind(node.results, results_of_routine(node));
      case Kind::Invoke: return bind(node.results, yield_of(node.target->body(), data_of(node.operands)));
      default: at(node.result()) = result_of(node);
    }
  }

  const Function& function_;
  const Surroundings& surroundings_;
  std::int64_t& steps_;
  Data data_;  ///< by the value's id
  std::uint32_t warnings_ = 0;
};

}  // namespace

Ending interpret(const Function& function, std::int32_t task, const Surroundings& surroundings, std::int64_t& steps) {
  return Machine(function, surroundings, steps).run_task(task);
}

}  // namespace clstats::ir
