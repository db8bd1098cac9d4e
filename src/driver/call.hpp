// One call of an apply function, from R code to results: finds or lowers a program, runs it, and lowers it again after
// each speculation that fails on the device.
#pragma once

#include "driver/runner.hpp"
#include "rlang/lower.hpp"

namespace clstats::driver {

/// What the binding does for a call.
class Binding {
 public:
  virtual ~Binding() = default;
  /// Asked at most once, and only if the function draws.
  virtual std::uint64_t seed() = 0;
  /// Called before the function is lowered, which may take a while.
  virtual void lowering() = 0;
  /// Runs the program on the call's elements and inputs, and adds to the report.
  virtual void run(const rlang::Program& program, exec::Report& report) = 0;
};

/// Gives the program that ran last. `elements_before` counts those of a distributed call that other workers have.
rlang::Program run_call(rlang::Host& host, rlang::Request request, std::int32_t elements_before, Binding& binding,
                        exec::Report& report);
/// The request for a log of the draws that this one made. It speculates as that did, so that they have the same places.
rlang::Request request_for_draws(rlang::Host& host, rlang::Request request);
/// Throws what `run_call` would before it needs a device.
void check_call(rlang::Host& host, const rlang::Request& request);

}  // namespace clstats::driver
