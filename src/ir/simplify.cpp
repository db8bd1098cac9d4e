#include "ir/simplify.hpp"

#include <algorithm>
#include <cmath>

#include "ir/range.hpp"

namespace clstats::ir {
namespace {

template <class Number>
bool is(Value value, Number number) {
  const Literal* literal = constant_of(value);
  return literal != nullptr && *literal == Literal::of(number);
}

bool is_commutative(Op op, Scalar type) {
  if (type == Scalar::Double) return op == Op::Eq || op == Op::Ne;  // the order decides between two NaN payloads
  return op == Op::Add || op == Op::Mul || op == Op::Min || op == Op::Max || op == Op::Eq || op == Op::Ne ||
         op == Op::And || op == Op::Or;
}

Value simplify_logic(Builder& builder, Op op, Value a, Value b) {
  if (op == Op::Not) return defined_by(a, Op::Not) != nullptr ? a->node->operands[0] : nullptr;
  if (op != Op::And && op != Op::Or) return nullptr;
  const bool neutral = op == Op::And;
  if (a == b || is(b, neutral)) return a;
  const auto negates = [](Value x, Value y) { return defined_by(x, Op::Not) != nullptr && x->node->operands[0] == y; };
  if (is(b, !neutral) || negates(a, b) || negates(b, a)) return builder.boolean(!neutral);

  // Absorption. `whole` matters only where `other` is neutral, which may settle one of its operands.
  for (const auto& [whole, other] : {std::pair(a, b), std::pair(b, a)}) {
    if (defined_by(whole, Op::And) == nullptr && defined_by(whole, Op::Or) == nullptr) continue;
    const Values& parts = whole->node->operands;
    for (std::size_t k = 0; k < 2; ++k) {
      if (parts[k] != other && !negates(parts[k], other) && !negates(other, parts[k])) continue;
      Value settled = builder.boolean((parts[k] == other) == neutral);
      return builder.apply(op, {builder.apply(whole->node->op, {parts[1 - k], settled}), other});
    }
  }
  return nullptr;
}

Value simplify_comparison(Builder& builder, Op op, Value a, Value b) {
  if (op == Op::Lt || op == Op::Le) {
    const int gap = op == Op::Lt ? 1 : 0;
    if (proves_order(a, b, gap)) return builder.boolean(true);
    return proves_order(b, a, 1 - gap) ? builder.boolean(false) : nullptr;
  }
  if (op == Op::Below) {
    if (a->range.high < 0 || proves_order(b, a, 0)) return builder.boolean(false);
    return a->range.low >= 0 && proves_order(a, b, 1) ? builder.boolean(true) : nullptr;
  }
  if (a == b) return builder.boolean(op == Op::Eq);
  if (proves_order(a, b, 1) || proves_order(b, a, 1)) return builder.boolean(op == Op::Ne);
  // Comparing a choice between constants, as in a logical made from a condition, gives the condition back.
  const Node* choice = defined_by(a, Op::Select);
  if (choice == nullptr || constant_of(b) == nullptr) return nullptr;
  const Values& arms = choice->operands;
  if (constant_of(arms[1]) == nullptr && constant_of(arms[2]) == nullptr) return nullptr;
  return builder.select(arms[0], builder.apply(op, {arms[1], b}), builder.apply(op, {arms[2], b}));
}

/// Of a sum of products, none negative, the terms that are multiples of a divisor and those that are not.
class Division {
 public:
  Division(Value dividend, Value divisor) : divisor_(divisor), is_plain_(split(dividend)) {}

  bool has_multiples() const { return is_plain_ && !multiples_.empty(); }

  Value quotient(Builder& builder) const {
    Value sum = builder.integer(0);
    for (const auto& [factor, times] : multiples_)
      sum = builder.add(sum, builder.mul(factor != nullptr ? factor : builder.integer(1), builder.integer(times)));
    return sum;
  }

  Value rest(Builder& builder) const {
    Value sum = builder.integer(left_over_);
    for (Value term : others_) sum = builder.add(term, sum);
    return sum;
  }

 private:
  bool split(Value term) {
    if (defined_by(term, Op::Add) != nullptr && term != divisor_ && ++sums_ <= kMaxSums)
      return split(term->node->operands[0]) && split(term->node->operands[1]);
    const bool is_product = defined_by(term, Op::Mul) != nullptr && term != divisor_;
    Value left = is_product ? term->node->operands[0] : nullptr;
    Value right = is_product ? term->node->operands[1] : term;
    if (left == divisor_) std::swap(left, right);
    if (right->range.low < 0 || (is_product && left->range.low < 0)) return false;
    const std::int64_t size = constant_of(right) != nullptr ? right->range.low : 0;
    const std::int64_t unit = constant_of(divisor_) != nullptr ? divisor_->range.low : 0;
    if (right == divisor_) {
      multiples_.emplace_back(left, 1);
    } else if (unit > 0 && size >= unit && (size % unit == 0 || (!is_product && left_over_ == 0))) {
      multiples_.emplace_back(left, static_cast<std::int32_t>(size / unit));
      left_over_ += static_cast<std::int32_t>(size % unit);
    } else {
      others_.push_back(term);
    }
    return true;
  }

  static constexpr int kMaxSums = 8;
  Value divisor_;
  std::vector<std::pair<Value, std::int32_t>> multiples_;  ///< a null factor is 1
  Values others_;
  std::int32_t left_over_ = 0;
  int sums_ = 0;
  bool is_plain_;
};

/// This undoes the flattening of a row and a column into one index. It is wrong for a sum that has wrapped, but
/// an index cannot wrap, and the front end discards R's integers that do.
Value simplify_division(Builder& builder, Op op, Value a, Value b) {
  const bool is_quotient = op == Op::Quotient;
  if (is(b, 1)) return is_quotient ? a : builder.integer(0);
  if (a == b && !is_quotient) return builder.integer(0);
  if (a->range.low >= 0 && proves_order(a, b, 1)) return is_quotient ? builder.integer(0) : a;
  const Division division(a, b);
  if (!division.has_multiples()) return nullptr;
  Value rest = division.rest(builder);
  if (b->range.low < 1 && !proves_order(rest, b, 1)) return nullptr;
  Value part = builder.apply(op, {rest, b});
  return is_quotient ? builder.add(division.quotient(builder), part) : part;
}

Value simplify_integers(Builder& builder, Op op, Value a, Value b) {
  const Node* sum = defined_by(a, Op::Add);
  switch (op) {
    case Op::Add:
      if (is(b, 0)) return a;
      if (sum == nullptr || constant_of(b) == nullptr || constant_of(sum->operands[1]) == nullptr) return nullptr;
      return builder.add(sum->operands[0], builder.add(sum->operands[1], b));
    case Op::Sub:
      if (constant_of(b) != nullptr) return builder.add(a, builder.sub(builder.integer(0), b));
      if (is(a, 0) && defined_by(b, Op::Sub) != nullptr) return builder.sub(b->node->operands[1], b->node->operands[0]);
      return a == b ? builder.integer(0) : nullptr;
    case Op::Mul: return is(b, 1) ? a : nullptr;
    case Op::Quotient:
    case Op::Remainder: return simplify_division(builder, op, a, b);
    case Op::Abs: return a->range.low >= 0 ? a : nullptr;
    case Op::Min:
    case Op::Max:
      if (proves_order(a, b, 0)) return op == Op::Min ? a : b;
      if (proves_order(b, a, 0)) return op == Op::Min ? b : a;
      return nullptr;
    case Op::Eq:
    case Op::Ne:
    case Op::Lt:
    case Op::Le:
    case Op::Below: return simplify_comparison(builder, op, a, b);
    default: return nullptr;
  }
}

/// The Int that this double equals, where one is at hand.
Value as_exact_int(Builder& builder, Value value) {
  if (const Literal* literal = constant_of(value)) {
    const double number = literal->real();
    const bool whole = std::abs(number) <= kIntMax && number == std::trunc(number);
    return whole ? builder.integer(static_cast<std::int32_t>(number)) : nullptr;
  }
  const Node* conversion = defined_by(value, Op::ToDouble);
  return conversion != nullptr && conversion->operands[0]->type.scalar == Scalar::Int ? conversion->operands[0]
                                                                                      : nullptr;
}

/// Arithmetic on doubles that hold Ints stays in Ints, where ranges can see it.
Value narrow(Builder& builder, Op op, Value a, Value b) {
  const bool sum = op == Op::Add || op == Op::Sub;
  const bool scales = op == Op::Mul || op == Op::Fmod;
  const bool comparison = op == Op::Eq || op == Op::Ne || op == Op::Lt || op == Op::Le;
  if (!sum && !scales && !comparison) return nullptr;
  // An integer that may be NA becomes a double through such a choice.
  const Node* choice = comparison && constant_of(b) != nullptr ? defined_by(a, Op::Select) : nullptr;
  if (choice != nullptr && constant_of(choice->operands[1]) != nullptr &&
      defined_by(choice->operands[2], Op::ToDouble) != nullptr) {
    const Values& arms = choice->operands;
    return builder.select(arms[0], builder.apply(op, {arms[1], b}), builder.apply(op, {arms[2], b}));
  }
  if (defined_by(a, Op::ToDouble) == nullptr && defined_by(b, Op::ToDouble) == nullptr) return nullptr;
  Value x = as_exact_int(builder, a);
  Value y = as_exact_int(builder, b);
  if (x == nullptr || y == nullptr || is(a, -0.0)) return nullptr;
  if (comparison) return builder.apply(op, {x, y});
  // No minus zero may come of it.
  if (scales && (x->range.low < 0 || y->range.low < (op == Op::Fmod ? 1 : 0) || is(b, -0.0))) return nullptr;
  if (op == Op::Fmod) return builder.apply(Op::ToDouble, {builder.apply(Op::Remainder, {x, y})});
  return may_wrap(op, x, y) ? nullptr : builder.apply(Op::ToDouble, {builder.apply(op, {x, y})});
}

Value simplify_reals(Builder& builder, Op op, Value a, Value b) {
  const bool from_integer = defined_by(a, Op::ToDouble) != nullptr;
  switch (op) {
    case Op::IsNan:
    case Op::IsFinite: return from_integer ? builder.boolean(op == Op::IsFinite) : nullptr;
    case Op::Floor:
    case Op::Ceil:
    case Op::Trunc:
    case Op::Rint: return from_integer ? a : nullptr;
    case Op::ToInt: return as_exact_int(builder, a);
    case Op::Mul: return is(b, 1.0) ? a : narrow(builder, op, a, b);
    case Op::Div: return is(b, 1.0) ? a : nullptr;
    case Op::Add: return is(b, -0.0) ? a : narrow(builder, op, a, b);
    case Op::Sub: return is(b, 0.0) ? a : narrow(builder, op, a, b);
    default: return narrow(builder, op, a, b);
  }
}

/// The front end tests for overflow by doing the same sum in Longs.
Value simplify_longs(Builder& builder, Op op, Value a, Value b) {
  const auto narrowed = [&](Value x) -> Value {
    if (const Literal* known = constant_of(x))
      return known->bits >= kIntMin && known->bits <= kIntMax ? builder.integer(static_cast<std::int32_t>(known->bits))
                                                              : nullptr;
    return defined_by(x, Op::ToLong) != nullptr && x->node->operands[0]->type.scalar == Scalar::Int
               ? x->node->operands[0]
               : nullptr;
  };
  const bool is_arithmetic = op == Op::Add || op == Op::Sub || op == Op::Mul;
  if (!is_arithmetic && op != Op::Ne && op != Op::Le) return nullptr;
  Value x = narrowed(a);
  Value y = x != nullptr ? narrowed(b) : nullptr;
  if (y == nullptr) return nullptr;
  if (!is_arithmetic) return builder.apply(op, {x, y});
  return may_wrap(op, x, y) ? nullptr : builder.apply(Op::ToLong, {builder.apply(op, {x, y})});
}

Value simplify_select(Builder& builder, Value condition, Value yes, Value no) {
  if (constant_of(condition) != nullptr) return is(condition, true) ? yes : no;
  if (yes == no) return yes;
  if (defined_by(condition, Op::Not) != nullptr) return builder.select(condition->node->operands[0], no, yes);
  if (is(yes, true)) return builder.either(condition, no);
  if (is(yes, false)) return builder.both(builder.invert(condition), no);
  if (is(no, true)) return builder.either(builder.invert(condition), yes);
  return is(no, false) ? builder.both(condition, yes) : nullptr;
}

}  // namespace

Value simplify(Builder& builder, Op op, Values& operands) {
  if (std::ranges::all_of(operands, constant_of)) {
    std::vector<Literal> literals;
    for (Value operand : operands) literals.push_back(*constant_of(operand));
    return builder.constant(fold(op, literals));
  }
  if (op == Op::Select) return simplify_select(builder, operands[0], operands[1], operands[2]);
  const Scalar type = operands.back()->type.scalar;
  if (is_commutative(op, type) && constant_of(operands[0]) != nullptr) std::swap(operands[0], operands[1]);
  switch (type) {
    case Scalar::Bool: return simplify_logic(builder, op, operands.front(), operands.back());
    case Scalar::Int: return simplify_integers(builder, op, operands.front(), operands.back());
    case Scalar::Double: return simplify_reals(builder, op, operands.front(), operands.back());
    default: return simplify_longs(builder, op, operands.front(), operands.back());
  }
}

}  // namespace clstats::ir
