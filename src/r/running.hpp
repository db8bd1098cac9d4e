// What a long call takes from R: a seed, and an ear for interrupts.
#pragma once

#include <R_ext/Random.h>

#include <cpp11/function.hpp>
#include <cstdint>

#include "runtime/stopwatch.hpp"

namespace clstats::r {

/// 64 bits from R's generator, so that set.seed() decides the draws.
inline std::uint64_t seed_from_r() {
  std::uint64_t seed = 0;
  cpp11::unwind_protect([&] {
    GetRNGstate();
    for (int part = 0; part < 4; ++part) seed = seed << 16 | static_cast<std::uint64_t>(unif_rand() * 65536);
    PutRNGstate();
  });
  return seed;
}

/// Throws on Ctrl-C, and now and then passes the fraction done to what progress_reporter() made.
class ProgressReporter {
 public:
  explicit ProgressReporter(SEXP on_progress) : on_progress_(on_progress) {}

  void operator()(double fraction_done) {
    constexpr double kQuietSeconds = 0.2;
    cpp11::check_user_interrupt();
    if (since_report_.seconds() < kQuietSeconds) return;
    on_progress_(fraction_done);
    since_report_ = {};
  }

  /// The same function takes NA for that.
  void building() { on_progress_(NA_REAL); }

 private:
  cpp11::function on_progress_;
  runtime::Stopwatch since_report_;
};

}  // namespace clstats::r
