#pragma once

#include <condition_variable>
#include <cstddef>
#include <future>
#include <mutex>
#include <queue>
#include <thread>
#include <vector>

namespace clstats::runtime {

/// Threads that copy host memory, and sleep between copies.
class CopyThreads {
 public:
  explicit CopyThreads(std::size_t count);
  ~CopyThreads();

  /// Starts a memcpy. The caller keeps both ranges alive until the future is ready.
  std::future<void> copy(std::byte* to, const std::byte* from, std::size_t size);

 private:
  struct Job {
    std::byte* to;
    const std::byte* from;
    std::size_t size;
    std::promise<void> done;
  };

  void work();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::queue<Job> jobs_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace clstats::runtime
