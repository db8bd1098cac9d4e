// The rules of the scalar ops against finite differences. The R tests hold the library's rules and whole programs.
#include "passes/autodiff/derivatives.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "ir/evaluate.hpp"
#include "passes/autodiff/gradient.hpp"
#include "passes/dead_code.hpp"

namespace clstats::ir {
namespace {

double value_at(Value formula, const std::vector<double>& point) {
  std::vector<Literal> parameters;
  for (const double x : point) parameters.push_back(Literal::of(x));
  return Evaluator(parameters)(formula).real();
}

TEST(Derivatives, OfEveryRealOpAgreeWithFiniteDifferences) {
  for (int number = 0; number <= static_cast<int>(Op::Erfc); ++number) {
    const OpInfo& row = info(static_cast<Op>(number));
    if (row.on_reals.empty() || row.result || row.op == Op::Select) continue;
    Builder b;
    Values inputs;
    for (int k = 0; k < row.arity; ++k) inputs.push_back(b.parameter(k, Scalar::Double));
    Value y = b.apply(row.op, inputs);
    const Values derivatives = adjoints(b, {y}, {b.real(3)}, inputs);
    for (const auto& point : {std::vector{0.7, 0.3, 2.0}, {1.6, 2.1, -1.0}, {-0.4, 1.3, 0.0}}) {
      for (int k = 0; k < row.arity && std::isfinite(value_at(y, point)); ++k) {
        const auto moved = [&](double by) {
          auto there = point;
          there[k] += by;
          return value_at(y, there);
        };
        const double expected = 3 * (moved(1e-6) - moved(-1e-6)) / 2e-6;
        EXPECT_NEAR(value_at(derivatives[k], point), expected, 1e-7 * (1 + std::abs(expected)))
            << row.name << ", " << k;
      }
    }
  }
}

TEST(Derivatives, LeaveOutTheSideThatIsNotSelected) {
  Builder b;
  Value x = b.parameter(0, Scalar::Double);
  Value y = b.select(b.lt(b.real(0), x), b.apply(Op::Sqrt, {x}), b.mul(x, x));
  Value derivative = adjoints(b, {y}, {b.real(1)}, {x})[0];
  EXPECT_EQ(value_at(derivative, {4}), 0.25);
  EXPECT_EQ(value_at(derivative, {-4}), -8);
}

TEST(Derivatives, AreMissedOnlyInTheInputsThatAreAskedFor) {
  Builder b;
  Value x = b.parameter(0, Scalar::Double);
  Value shape = b.parameter(1, Scalar::Double);
  Value y = b.call("pgamma", Scalar::Double, {x, shape, b.real(1), b.integer(1), b.integer(0)});
  EXPECT_NE(adjoints(b, {y}, {b.real(1)}, {x})[0], b.real(0));
  EXPECT_THAT([&] { adjoints(b, {y}, {b.real(1)}, {shape}); },
              testing::ThrowsMessage<NoDerivative>("`pgamma()` has no derivative in its argument `shape`"));
}

/// How many stores the gradient makes, of a loop over x that carries `step(carried, item)`.
int stores_for(const std::function<Value(Builder&, Value, Value)>& step) {
  Builder b;
  Value rate = b.input(0, Scalar::Double, b.integer(1));
  Value n = b.parameter(0, Scalar::Int, {.low = 2});
  Value data = b.input(1, Scalar::Double, n);
  const Values results = with_gradient(b, rate, b.integer(1), {}, [&](Value x) {
    return b.loop(n, {b.real(1)}, [&](Value i, const Values& carried) {
      return Values{step(b, carried[0], b.mul(b.read(x, b.integer(0)), b.read(data, i)))};
    });
  });
  int stores = 0;
  walk(eliminate_dead_code(b.finish(results)), [&](const Node& node) { stores += node.kind == Kind::Update ? 1 : 0; });
  return stores;
}

TEST(Tapes, HoldOnlyWhatCannotBeRecomputed) {
  EXPECT_EQ(stores_for([](Builder& b, Value sum, Value x) { return b.add(sum, b.apply(Op::Exp, {x})); }), 0);
  EXPECT_EQ(stores_for([](Builder& b, Value state, Value x) { return b.apply(Op::Tanh, {b.mul(state, x)}); }), 1);
}

}  // namespace
}  // namespace clstats::ir
