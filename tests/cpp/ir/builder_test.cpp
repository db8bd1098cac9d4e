#include "ir/builder.hpp"

#include <gmock/gmock.h>

#include <clstats/error.hpp>
#include <random>
#include <set>

#include "ir/evaluate.hpp"
#include "ir/print.hpp"
#include "ir/verify.hpp"

namespace clstats::ir {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Builder, SharesRepeatedWorkAndLiftsItOutOfLoops) {
  Builder b;
  Value x = b.apply(Op::ToDouble, {b.function().task()});
  Value inside = nullptr;
  b.generate(b.parameter(0, Scalar::Int), [&](Value) { return inside = b.apply(Op::Exp, {x}); });
  EXPECT_EQ(inside->block, &b.function().body());
  EXPECT_EQ(b.apply(Op::Exp, {x}), inside);
}

TEST(Builder, KeepsReadsBehindTheirGuards) {
  Builder b;
  Value n = b.parameter(0, Scalar::Int);
  Value array = b.input(0, Scalar::Double, n);
  Value read = nullptr;
  b.generate(n, [&](Value) { return read = b.read(array, b.integer(0)); });
  EXPECT_NE(read->block, &b.function().body());
}

TEST(Builder, ProvesALoopIndexInRange) {
  Builder b;
  Value n = b.parameter(0, Scalar::Int);
  b.for_each(n, [&](Value i) {
    EXPECT_EQ(b.below(b.add(b.add(i, 1), -1), n), b.boolean(true));
    EXPECT_EQ(constant_of(b.below(b.add(i, 1), n)), nullptr);
    EXPECT_EQ(constant_of(b.below(b.add(i, -1), n)), nullptr);
  });
}

/// Builds a random expression, and computes it beside the builder with no simplification at all.
class RandomExpression {
 public:
  explicit RandomExpression(unsigned seed) : random_(seed) {}

  std::pair<Value, Literal> integer(int depth) {
    if (depth == 0) return leaf();
    constexpr std::array kOps{Op::Add, Op::Sub, Op::Mul, Op::Min, Op::Max, Op::Quotient, Op::Remainder};
    switch (pick(5)) {
      case 0: return apply(Op::Select, {condition(depth - 1), integer(depth - 1), integer(depth - 1)});
      case 1: return apply(Op::ToInt, {real(depth - 1)});
      case 2: return apply(Op::Abs, {integer(depth - 1)});
      default: return apply(kOps.at(pick(kOps.size())), {integer(depth - 1), integer(pick(2) == 0 ? 0 : depth - 1)});
    }
  }

  Literal evaluate(Value value) const { return Evaluator(parameters_)(value); }
  /// Whether no dividend has wrapped.
  bool has_one_value() const { return has_one_value_; }

 private:
  using Both = std::pair<Value, Literal>;

  std::size_t pick(std::size_t count) { return random_() % count; }

  Both leaf() {
    constexpr std::array kNumbers{kIntMin, kIntMin + 1, -7, -1, 0, 1, 2, 9, 46341, kIntMax - 1, kIntMax};
    if (!leaves_.empty() && pick(3) == 0) return leaves_[pick(leaves_.size())];
    const std::size_t k = pick(kNumbers.size());
    const Literal literal = Literal::of(kNumbers.at(k));
    if (pick(2) == 0) return {builder_.constant(literal), literal};
    const Range range{kNumbers.at(pick(k + 1)), kNumbers.at(k + pick(kNumbers.size() - k))};
    parameters_.push_back(literal);
    return leaves_.emplace_back(builder_.parameter(static_cast<int>(parameters_.size()) - 1, Scalar::Int, range),
                                literal);
  }

  Both real(int depth) {
    if (depth == 0 || pick(2) == 0) return apply(Op::ToDouble, {integer(depth)});
    return apply(pick(2) == 0 ? Op::Add : Op::Sub, {real(depth - 1), real(depth - 1)});
  }

  Both condition(int depth) {
    constexpr std::array kOps{Op::Eq, Op::Ne, Op::Lt, Op::Le};
    switch (depth == 0 ? 0 : pick(5)) {
      case 0: return apply(kOps.at(pick(4)), {integer(depth), integer(0)});
      case 1: return apply(kOps.at(pick(4)), {real(depth), real(0)});
      case 2:
        return apply(Op::Below, {integer(depth), apply(Op::Max, {integer(0), {builder_.integer(0), Literal::of(0)}})});
      case 3: return apply(Op::Not, {condition(depth - 1)});
      default: return apply(pick(2) == 0 ? Op::And : Op::Or, {condition(depth - 1), condition(depth - 1)});
    }
  }

  Both apply(Op op, const std::vector<Both>& operands) {
    Values values;
    std::vector<Literal> literals;
    for (const Both& operand : operands) {
      values.push_back(operand.first);
      literals.push_back(operand.second);
    }
    const Both result{builder_.apply(op, values), fold(op, literals)};
    const auto has_wrapped = [&](Value value) { return wrapped_.contains(value); };
    if ((op == Op::Quotient || op == Op::Remainder) && has_wrapped(values[0])) has_one_value_ = false;
    if ((op == Op::Add || op == Op::Sub || op == Op::Mul) && values[0]->type.scalar == Scalar::Int) {
      const std::int64_t a = literals[0].bits;
      const std::int64_t b = op == Op::Sub ? -literals[1].bits : literals[1].bits;
      if ((op == Op::Mul ? a * b : a + b) != result.second.bits || std::ranges::any_of(values, has_wrapped))
        wrapped_.insert(result.first);
    }
    return result;
  }

  std::mt19937 random_;
  Builder builder_;
  std::vector<Literal> parameters_;
  std::vector<Both> leaves_;
  std::set<Value> wrapped_;
  bool has_one_value_ = true;
};

TEST(Builder, SimplifiesWithoutChangingValuesOrOverstatingRanges) {
  for (unsigned seed = 0; seed < 20000; ++seed) {
    RandomExpression expression(seed);
    const auto [value, expected] = expression.integer(3);
    const std::int64_t actual = expression.evaluate(value).bits;
    ASSERT_TRUE(actual == expected.bits || !expression.has_one_value()) << "seed " << seed;
    const Range& range = value->range;
    ASSERT_THAT(actual, testing::AllOf(testing::Ge(range.low), testing::Le(range.high))) << "seed " << seed;
    if (range.limit == nullptr) continue;
    ASSERT_LE(actual, expression.evaluate(range.limit).bits + range.slack) << "seed " << seed;
  }
}

TEST(Evaluator, DoesNotTakeAValueForAFormerOneAtItsAddress) {
  const std::vector parameters{Literal::of(100)};
  Evaluator evaluate(parameters);
  for (int k = 1; k <= 20; ++k) {
    Builder b;
    Value size = b.add(b.parameter(0, Scalar::Int), k);
    EXPECT_EQ(evaluate(size).bits, 100 + k);
    EXPECT_EQ(evaluate.bound(b.min(b.function().task(), size)), 100 + k);
  }
}

TEST(Print, ShowsEveryNode) {
  Builder b;
  Value n = b.parameter(0, Scalar::Int);
  const Values total = b.reduce(n, b.monoid(Op::Add, b.integer(0)), [&](Value i) { return Values{b.mul(i, i)}; });
  EXPECT_EQ(print(b.finish(total)), R"(function (%0: int, %1: int) {
  %2: int = parameter #0
  %3: int = reduce %2, 0 (%4: int) {
    %5: int = mul %4, %4
    yield %5
  } (%6: int, %7: int) {
    %8: int = add %6, %7
    yield %8
  }
  yield %3
}
)");
}

TEST(Verify, RejectsMixedTypes) {
  Builder b;
  const Function function = b.finish({b.add(b.parameter(0, Scalar::Int), b.parameter(1, Scalar::Double))});
  EXPECT_THAT([&] { verify(function); }, ThrowsMessage<InternalError>(HasSubstr("wrong types")));
}

TEST(Verify, RejectsAValueThatEscapesItsLoop) {
  Builder b;
  Value escaped = nullptr;
  b.generate(b.parameter(0, Scalar::Int), [&](Value i) { return escaped = b.mul(i, i); });
  const Function function = b.finish({escaped});
  EXPECT_THAT([&] { verify(function); }, ThrowsMessage<InternalError>(HasSubstr("not defined on every path")));
}

}  // namespace
}  // namespace clstats::ir
