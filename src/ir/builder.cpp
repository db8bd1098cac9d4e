#include "ir/builder.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "ir/interrupt.hpp"
#include "ir/range.hpp"
#include "ir/simplify.hpp"

namespace clstats::ir {
namespace {

constexpr std::int64_t kMaxUnrolledIterations = 9;
constexpr std::int64_t kMaxUnrolledSize = 400;
/// Past this many values, reductions of tuples stay loops, since each copy of their combiner is a dozen ops.
constexpr std::size_t kLargeFunction = 8000;
/// An op up to this cost is worth evaluating even where its branch may not be taken.
constexpr int kCheapOp = 2;
constexpr std::int64_t kMaxShortBlank = 64;
constexpr std::uint64_t kValuesBetweenPolls = 4096;

int code_size(const Node& node) {
  constexpr int kLibraryCall = 150;
  constexpr int kLoop = 30;
  if (node.kind == Kind::Apply) return info(node.op).cost;
  if (node.kind == Kind::Call || node.kind == Kind::Run || node.kind == Kind::Invoke) return kLibraryCall;
  return is_loop(node.kind) ? kLoop : 1;
}

/// How many copies of its body should replace this Generate or Reduce, if any number should.
/// Then it folds if it is unrolled, and the front end may need to know its result.
bool reads_only_uniform_values(const Node& loop) {
  const auto is_known = [&](Value x) {
    const Node* pack = defined_by(x, Kind::Pack);
    return x->block == &loop.body() || is_uniform(x) ||
           (pack != nullptr && std::ranges::all_of(pack->operands, is_uniform));
  };
  return std::ranges::all_of(loop.body().nodes, [&](const Node* node) {
    return node->blocks.empty() && std::ranges::all_of(node->operands, is_known);
  });
}

std::optional<int> unrolled_iterations(const Node& loop) {
  const Literal* count = constant_of(loop.operands[0]);
  if (count == nullptr || count->bits > kMaxUnrolledIterations || is_ordered(loop)) return std::nullopt;
  std::int64_t size = 0;
  walk(loop.body(), [&](const Node& node) { size += code_size(node); });
  if (count->bits > 1 && count->bits * size > kMaxUnrolledSize) return std::nullopt;
  return static_cast<int>(count->bits);
}

/// Whether a block is a few cheap ops on its index, like a sequence or a repeated scalar.
bool is_formula(const Block& body) {
  constexpr std::size_t kMaxNodes = 6;
  return body.nodes.size() <= kMaxNodes && std::ranges::all_of(body.nodes, [](const Node* node) {
           return node->kind == Kind::Yield || (node->kind == Kind::Apply && info(node->op).cost <= kCheapOp);
         });
}

/// C has none for NA or infinity.
bool has_literal(Value value) {
  const Literal* literal = constant_of(value);
  return literal != nullptr && (literal->type != Scalar::Double || std::isfinite(literal->real()));
}

std::size_t hash(Kind kind, const Attributes& attributes, const Values& operands) {
  auto sum = static_cast<std::size_t>(kind);
  const auto mix = [&](auto part) { sum = sum * 1000003 + static_cast<std::size_t>(part); };
  mix(attributes.op);
  mix(attributes.number);
  mix(attributes.literal.bits);
  for (Value operand : operands) mix(operand->id);
  return sum;
}

void append(Node& node) {
  node.position = node.parent->nodes.size();
  node.parent->nodes.push_back(&node);
  if (node.target != nullptr) node.target->sources.push_back(&node);
}

Values concatenate(Values front, const Values& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

}  // namespace

Builder::Builder() {
  Block& preamble = function_.storage_->blocks.emplace_back();
  block_ = &function_.storage_->blocks.emplace_back();
  block_->parent = &preamble;
  add_parameter(*block_, {Scalar::Int}).range.low = 0;
  add_parameter(*block_, {Scalar::Int}).range.low = 0;
}

Function Builder::finish(const Values& results) {
  jump(Kind::Yield, nullptr, results);
  return function_;
}

Definition& Builder::define(Type type, const Block& block) {
  static std::atomic<std::uint64_t> serials;
  Definition& definition = function_.storage_->definitions.emplace_back();
  definition.id = static_cast<int>(function_.value_count()) - 1;
  definition.serial = ++serials;
  if (definition.serial % kValuesBetweenPolls == 0) InterruptScope::poll();
  definition.type = type;
  definition.block = &block;
  return definition;
}

Definition& Builder::add_parameter(Block& block, Type type) {
  Definition& definition = define(type, block);
  definition.index = block.parameters.size();
  block.parameters.push_back(&definition);
  return definition;
}

Definition& Builder::add_result(Node& node, Type type) {
  Definition& definition = define(type, *node.parent);
  definition.node = &node;
  definition.index = node.results.size();
  node.results.push_back(&definition);
  return definition;
}

Node& Builder::start(Kind kind, Values operands) {
  Node& node = function_.storage_->nodes.emplace_back();
  node.kind = kind;
  node.operands = std::move(operands);
  node.parent = block_;
  return node;
}

Block& Builder::add_block(Node& node) {
  Block& block = function_.storage_->blocks.emplace_back();
  block.owner = &node;
  block.parent = node.parent;
  node.blocks.push_back(&block);
  if (!is_loop(node.kind) || node.blocks.size() > 1) return block;
  if (node.kind != Kind::While) add_parameter(block, {Scalar::Int}).range = index_range(node.operands[0]);
  if (is_sequential_loop(node.kind)) {
    for (Value value : node.initial()) add_parameter(block, value->type);
  }
  return block;
}

void Builder::jump(Kind kind, const Node* target, Values values) {
  Node& node = start(kind, std::move(values));
  node.target = target;
  append(node);
}

const Values& Builder::place(Node& node, const Types& results) {
  for (const Type type : results) add_result(node, type);
  append(node);
  if (!is_region(node.kind)) return node.results;
  const auto exits = jumps_to(node);
  for (Value result : std::span(node.results).first(results.size() - (node.kind == Kind::Try ? Caught::kCount : 0))) {
    Values sources;
    for (const Node* exit : exits) sources.push_back(exit->operands[result->index]);
    edit(result).range = common_range(sources);
    Value length = node.kind == Kind::Try ? sources.at(0)->length : nullptr;
    if (length != nullptr && is_visible(length, node.parent, node.position)) edit(result).length = length;
  }
  return node.results;
}

Block& Builder::home_of(Kind kind, const Attributes& attributes, const Values& operands) {
  const bool is_table = kind == Kind::Pack && std::ranges::all_of(operands, has_literal);
  const bool leaf = kind == Kind::Constant || kind == Kind::Parameter || kind == Kind::Input || is_table;
  if (leaf || (kind == Kind::Apply && std::ranges::all_of(operands, is_uniform))) return function_.storage_->blocks[0];
  // These are safe only where the checks and branches before them have put them.
  if (kind == Kind::Length || (kind == Kind::Read && !is_always_in_range(operands[0], operands[1]))) return *block_;

  const bool cheap = kind == Kind::Pack || (kind == Kind::Apply && info(attributes.op).cost <= kCheapOp);
  Block* home = block_;
  for (Block* block = block_; block->owner != nullptr && block->owner->position == Node::kUnplaced;
       block = block->parent) {
    if (block->owner->kind == Kind::Subroutine) break;
    if (std::ranges::any_of(operands, [&](Value operand) { return operand->block == block; })) break;
    if (cheap || is_loop(block->owner->kind)) home = block->parent;
  }
  return *home;
}

Value Builder::share(Kind kind, const Attributes& attributes, Values operands, Type type, const Range& range) {
  const std::size_t key = hash(kind, attributes, operands);
  for (auto [entry, end] = shared_.equal_range(key); entry != end; ++entry) {
    const Node& node = *entry->second;
    if (node.kind == kind && node.operands == operands && attributes == node && node.result()->type == type &&
        sees(node.result())) {
      return node.result();
    }
  }
  const Inside home(*this, home_of(kind, attributes, operands));
  Node& node = start(kind, std::move(operands));
  static_cast<Attributes&>(node) = attributes;
  add_result(node, type).range = range;
  append(node);
  shared_.emplace(key, &node);
  return node.result();
}

Value Builder::constant(Literal literal) {
  Value& known = constants_[static_cast<std::size_t>(literal.type)][literal.bits];
  if (known != nullptr) return known;
  const Range range = literal.type == Scalar::Int ? Range{literal.bits, literal.bits} : Range{};
  return known = share(Kind::Constant, {.literal = literal}, {}, {literal.type}, range);
}

Value Builder::zero(Type type) { return type.array ? pack(type.scalar, {}) : constant({type.scalar, 0}); }

Values Builder::zeros(const Types& types) {
  Values values;
  for (const Type type : types) values.push_back(zero(type));
  return values;
}

Value Builder::parameter(int slot, Scalar type, Range range) {
  return share(Kind::Parameter, {.number = slot}, {}, {type}, range);
}

Value Builder::input(int slot, Scalar type, Value length) {
  Value array = share(Kind::Input, {.number = slot}, {length}, {type, true});
  edit(array).length = length;
  return array;
}

Value Builder::poison(int reason, Type type) { return share(Kind::Poison, {.number = reason}, {}, type); }

Value Builder::apply(Op op, Values operands) {
  if (Value simpler = simplify(*this, op, operands)) return simpler;
  const Scalar type = info(op).result.value_or(operands.back()->type.scalar);
  const Range range = type == Scalar::Int ? range_of(op, operands) : Range{};
  if (range.low == range.high) return integer(static_cast<std::int32_t>(range.low));
  return share(Kind::Apply, {.op = op}, std::move(operands), {type}, range);
}

Value Builder::call(const std::string& callee, Scalar type, Values operands, CallStyle style) {
  return share(Kind::Call, {.style = style, .callee = callee}, std::move(operands), {type});
}

void Builder::check(Kind kind, Value ok, Value site, const Values& details) {
  if (ok != boolean(true)) append(start(kind, concatenate({ok, site}, details)));
}

void Builder::warn(Value condition, int warning) {
  if (condition == boolean(false)) return;
  Node& node = start(Kind::Warn, {condition});
  node.number = warning;
  append(node);
}

void Builder::log(Values words) { append(start(Kind::Log, std::move(words))); }

Value Builder::pack(Scalar type, Values values) {
  const Range range = common_range(values);
  Value count = integer(static_cast<std::int32_t>(values.size()));
  Value array = share(Kind::Pack, {}, std::move(values), {type, true}, range);
  edit(array).length = count;
  return array;
}

Value Builder::length(Value array) {
  return array->length != nullptr ? array->length : share(Kind::Length, {}, {array}, {Scalar::Int}, {.low = 0});
}

Value Builder::inline_formula(const Block& body, Value index) {
  std::unordered_map<Value, Value> copies{{body.parameters[0], index}};
  for (const Node* node : body.nodes) {
    Values operands = node->operands;
    for (Value& operand : operands) operand = operand->block == &body ? copies.at(operand) : operand;
    if (node->kind == Kind::Yield) return operands[0];
    copies[node->result()] = apply(node->op, operands);
  }
  return nullptr;
}

Value Builder::read(Value array, Value index) {
  if (const Node* pack = defined_by(array, Kind::Pack)) {
    const Values& values = pack->operands;
    const Literal* at = constant_of(index);
    // A read out of bounds is never reached, so any value will do.
    if (values.empty()) return zero({array->type.scalar});
    if (at != nullptr) return values[std::clamp<std::int64_t>(at->bits, 0, std::ssize(values) - 1)];
    if (std::ranges::count(values, values[0]) == std::ssize(values)) return values[0];
  }
  const Node* generate = defined_by(array, Kind::Generate);
  if (generate != nullptr && is_formula(generate->body())) return inline_formula(generate->body(), index);
  return share(Kind::Read, {}, {array, index}, {array->type.scalar}, array->range);
}

Value Builder::update(Value array, Value index, Value value) {
  const Node* packed = defined_by(array, Kind::Pack);
  const Literal* at = constant_of(index);
  if (packed != nullptr && at != nullptr) {
    Values values = packed->operands;
    if (at->bits >= 0 && at->bits < std::ssize(values)) values[at->bits] = value;
    return pack(array->type.scalar, values);
  }
  Value result = place(start(Kind::Update, {array, index, value}), {array->type})[0];
  edit(result).length = array->length;
  return result;
}

Value Builder::product(Value a, Value b, Value rows, Value inner, Value columns) {
  Value count = max(mul(rows, columns), integer(0));
  Value result = place(start(Kind::Product, {a, b, rows, inner, columns}), {{Scalar::Double, true}})[0];
  edit(result).length = count;
  return result;
}

Values Builder::run(Routine routine, Values operands, bool pauses) {
  // A short array can live in registers.
  if (routine == Routine::Blank && operands[0]->range.high <= kMaxShortBlank)
    return {generate(operands[0], [&](Value) { return real(0); })};
  Node& node = start(Kind::Run, std::move(operands));
  node.routine = routine;
  node.pauses = pauses;
  Value extent = node.operands[0];
  for (const RoutineArray& array : info(routine).arrays) {
    Definition& result = add_result(node, {array.type, true});
    result.length = node.operands[array.length];
    if (array.indexes) result.range = index_range(node.operands[*array.indexes]);
  }
  for (const Scalar type : info(routine).scalar_results) {
    add_result(node, {type}).range = type == Scalar::Int ? Range{0, extent->range.high, extent} : Range{};
  }
  append(node);
  return node.results;
}

Value Builder::generate(Value count, const std::function<Value(Value)>& body) {
  Node& node = start(Kind::Generate, {count});
  {
    const Inside inside(*this, add_block(node));
    jump(Kind::Yield, nullptr, {body(block_->parameters[0])});
  }
  Value item = node.body().terminator().operands[0];
  if (const auto iterations = unrolled_iterations(node)) {
    Values values;
    for (int iteration = 0; iteration < *iterations; ++iteration) values.push_back(body(integer(iteration)));
    return pack(item->type.scalar, values);
  }
  Definition& array = edit(place(node, {{item->type.scalar, true}})[0]);
  array.length = count;
  array.range = item->range;
  return conclude(node)[0];
}

void Builder::add_combiner(Node& node, const Monoid& monoid) {
  const Inside inside(*this, add_block(node));
  Values left;
  Values right;
  for (Value value : monoid.identity) left.push_back(&add_parameter(*block_, value->type));
  for (Value value : monoid.identity) right.push_back(&add_parameter(*block_, value->type));
  jump(Kind::Yield, nullptr, monoid.combine(left, right));
}

Values Builder::reduce(Value count, const Monoid& monoid, const std::function<Values(Value)>& body) {
  Node& node = start(Kind::Reduce, concatenate({count}, monoid.identity));
  {
    const Inside inside(*this, add_block(node));
    jump(Kind::Yield, nullptr, body(block_->parameters[0]));
  }
  if (node.body().nodes.size() == 1 && node.body().terminator().operands == monoid.identity) return monoid.identity;
  const bool is_too_dear =
      monoid.identity.size() > 1 && function_.value_count() > kLargeFunction && !reads_only_uniform_values(node);
  if (const auto iterations = unrolled_iterations(node); iterations && (*iterations <= 1 || !is_too_dear)) {
    Values totals = *iterations > 0 ? body(integer(0)) : monoid.identity;
    for (int iteration = 1; iteration < *iterations; ++iteration)
      totals = monoid.combine(totals, body(integer(iteration)));
    return totals;
  }
  add_combiner(node, monoid);
  place(node, types_of(monoid.identity));
  return conclude(node);
}

Value Builder::scatter(Value count, Value array, const std::function<Values(Value)>& body) {
  Node& node = start(Kind::Scatter, {count, array});
  {
    const Inside inside(*this, add_block(node));
    jump(Kind::Yield, nullptr, body(block_->parameters[0]));
  }
  edit(place(node, {array->type})[0]).length = array->length;
  return conclude(node)[0];
}

Values Builder::scan(const Monoid& monoid, const Values& values) {
  Node& node = start(Kind::Scan, concatenate(monoid.identity, values));
  add_combiner(node, monoid);
  return place(node, types_of(values));
}

Monoid Builder::monoid(Op op, Value identity) {
  return {{identity}, [this, op](const Values& a, const Values& b) { return Values{apply(op, {a[0], b[0]})}; }};
}

void Builder::for_each(Value count, const std::function<void(Value)>& body) {
  reduce(count, {{}, [](const Values&, const Values&) { return Values{}; }}, [&](Value index) {
    body(index);
    return Values{};
  });
}

Values Builder::branch(Value condition, const std::function<Values()>& yes, const std::function<Values()>& no,
                       const Attributes& attributes) {
  if (const Literal* known = constant_of(condition)) return known->bits != 0 ? yes() : no();
  Node& node = start(Kind::If, {condition});
  static_cast<Attributes&>(node) = attributes;
  for (const auto* side : {&yes, &no}) {
    const Inside inside(*this, add_block(node));
    jump(Kind::Exit, &node, (*side)());
  }
  place(node, types_of(node.body().terminator().operands));
  return conclude(node);
}

Values Builder::loop(Value count, const Values& initial, const LoopBody& body, const Attributes& attributes) {
  Node& node = start(Kind::For, concatenate({count}, initial));
  static_cast<Attributes&>(node) = attributes;
  {
    const Inside inside(*this, add_block(node));
    jump(Kind::Continue, &node, body(block_->parameters[0], Values(node.carried().begin(), node.carried().end())));
  }
  place(node, types_of(initial));
  return conclude(node);
}

Values Builder::close_try(Node& node, Values values) {
  values.insert(values.end(), {integer(Caught::kNoError), integer(0)});
  values.insert(values.end(), kMaxCheckDetails, real(0));
  {
    const Inside inside(*this, *node.blocks[0]);
    jump(Kind::Exit, &node, values);
  }
  return place(node, types_of(values));
}

Values Builder::try_region(bool collects_warnings, const std::function<Values()>& body) {
  Node& node = start(Kind::Try);
  node.collects_warnings = collects_warnings;
  Values values;
  {
    const Inside inside(*this, add_block(node));
    values = body();
  }
  return close_try(node, values);
}

Values Builder::enclose_in_try(Node& node, bool collects_warnings) {
  block_->nodes.pop_back();
  return try_region(collects_warnings, [&] {
    node.parent = block_;
    for (Block* block : node.blocks) block->parent = block_;
    for (Value result : node.results) edit(result).block = block_;
    node.position = 0;
    block_->nodes.push_back(&node);
    return node.results;
  });
}

const Node& Builder::subroutine(const std::function<Values()>& body) {
  const Inside preamble(*this, function_.storage_->blocks[0]);
  Node& node = start(Kind::Subroutine);
  {
    const Inside inside(*this, add_block(node));
    jump(Kind::Yield, nullptr, body());
  }
  node.summary = effects_of(node);
  append(node);
  return node;
}

Value Builder::add_formal(Type type, const Range& range, Value length) {
  Definition& formal = add_parameter(*block_, type);
  formal.range = {range.low, range.high};
  formal.length = length;
  return &formal;
}

Values Builder::invoke(const Node& subroutine, Values arguments) {
  Node& node = start(Kind::Invoke, std::move(arguments));
  node.target = &subroutine;
  for (Value yielded : subroutine.body().terminator().operands) {
    Definition& result = add_result(node, yielded->type);
    result.range = {yielded->range.low, yielded->range.high};
    Value length = yielded->length;
    if (length != nullptr && is_uniform(length)) result.length = length;
    if (length != nullptr && length->node == nullptr && length->block == &subroutine.body())
      result.length = node.operands[length->index];
  }
  append(node);
  return conclude(node);
}

}  // namespace clstats::ir
