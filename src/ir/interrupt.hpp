#pragma once

#include <functional>
#include <utility>

namespace clstats::ir {

/// While this lives, building IR on this thread calls `poll` every few milliseconds, and is stopped if that throws.
class InterruptScope {
 public:
  explicit InterruptScope(std::function<void()> poll) : outer_(std::exchange(current(), std::move(poll))) {}
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope() { current() = std::move(outer_); }

  static void poll() {
    if (current()) current()();
  }

 private:
  static std::function<void()>& current() {
    thread_local std::function<void()> poll;
    return poll;
  }

  std::function<void()> outer_;
};

}  // namespace clstats::ir
