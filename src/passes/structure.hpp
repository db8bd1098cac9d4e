// Control flow without far jumps, for passes that must follow it backwards or take it apart. In the *nested* form:
//
//   there is no Scope, and no Unreachable;
//   both blocks of an If end in an Exit from it, and hold no other jump out of themselves;
//   the body of a sequential loop ends in its only Continue. If the loop can stop early, the Continue follows an If
//   that exits with the same values, and the last of those counts the iterations.
#pragma once

#include "ir/builder.hpp"

namespace clstats::ir {

/// The function in nested form. The Generates and Reduces that `in_order` accepts become sequential loops.
Function nest_control(const Function& function, const Chooser& in_order = {});

/// The If by which a loop in nested form stops early, if it can.
const Node* early_stop(const Node& loop);

struct Iteration {
  Values carried;
  Value stops = nullptr;  ///< null in a loop that never stops early
};

/// Builds a loop in nested form, except for the counting of iterations. With no `count`, it is a While, with no index.
Values repeat(Builder& builder, Value count, const Values& initial,
              const std::function<Iteration(Value index, const Values& carried)>& body);

}  // namespace clstats::ir
