// Real IR values with C++'s operators, so that a formula can be written as one.
#pragma once

#include "ir/builder.hpp"

namespace clstats::ir {

class Real {
 public:
  Real(Builder& builder, Value value) : builder_(&builder), value_(value) {}

  Value value() const { return value_; }
  Builder& builder() const { return *builder_; }
  /// A constant of this value's type.
  Real like(double number) const { return {*builder_, builder_->real(number)}; }
  Real apply(Op op) const { return {*builder_, builder_->apply(op, {value_})}; }
  Real apply(Op op, Real other) const { return {*builder_, builder_->apply(op, {value_, other.value_})}; }
  /// The condition that this equals `number`.
  Value is(double number) const { return builder_->eq(value_, like(number).value_); }

  friend Real operator-(Real a) { return a.apply(Op::Neg); }
  friend Real operator+(Real a, Real b) { return a.apply(Op::Add, b); }
  friend Real operator-(Real a, Real b) { return a.apply(Op::Sub, b); }
  friend Real operator*(Real a, Real b) { return a.apply(Op::Mul, b); }
  friend Real operator/(Real a, Real b) { return a.apply(Op::Div, b); }
  friend Real operator+(Real a, double b) { return a + a.like(b); }
  friend Real operator-(Real a, double b) { return a - a.like(b); }
  friend Real operator*(Real a, double b) { return a * a.like(b); }
  friend Real operator/(Real a, double b) { return a / a.like(b); }
  friend Real operator+(double a, Real b) { return b + a; }
  friend Real operator-(double a, Real b) { return b.like(a) - b; }
  friend Real operator*(double a, Real b) { return b * a; }
  friend Real operator/(double a, Real b) { return b.like(a) / b; }
  friend Value operator<(Real a, Real b) { return a.builder_->lt(a.value_, b.value_); }

  friend Real choose(Value condition, Real yes, Real no) {
    return {*yes.builder_, yes.builder_->select(condition, yes.value_, no.value_)};
  }
  friend Real zero_if(Value condition, Real otherwise) { return choose(condition, otherwise.like(0), otherwise); }

 private:
  Builder* builder_;
  Value value_;
};

}  // namespace clstats::ir
