#include "runtime/copy_threads.hpp"

#include <cstring>

namespace clstats::runtime {

CopyThreads::CopyThreads(std::size_t count) {
  while (threads_.size() < count) threads_.emplace_back([this] { work(); });
}

CopyThreads::~CopyThreads() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

std::future<void> CopyThreads::copy(std::byte* to, const std::byte* from, std::size_t size) {
  Job job{to, from, size, {}};
  std::future<void> done = job.done.get_future();
  {
    const std::scoped_lock lock(mutex_);
    jobs_.push(std::move(job));
  }
  changed_.notify_one();
  return done;
}

void CopyThreads::work() {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return stopping_ || !jobs_.empty(); });
    if (jobs_.empty()) return;
    Job job = std::move(jobs_.front());
    jobs_.pop();
    lock.unlock();
    std::memcpy(job.to, job.from, job.size);
    job.done.set_value();
  }
}

}  // namespace clstats::runtime
