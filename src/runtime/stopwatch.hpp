#pragma once

#include <chrono>

namespace clstats::runtime {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Adds its own lifetime to a total.
class Timer : Stopwatch {
 public:
  explicit Timer(double& total) : total_(total) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { total_ += seconds(); }

 private:
  double& total_;
};

}  // namespace clstats::runtime
