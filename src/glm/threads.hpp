#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <future>
#include <vector>

#include "runtime/system.hpp"

namespace clstats::glm {

/// How many columns of this height repay a thread, for one pass over them.
inline std::int64_t columns_for_a_thread(std::size_t rows) {
  return static_cast<std::int64_t>((1 << 18) / (rows + 1) + 1);
}

/// Shares the items from `first` up to `end` among threads, in chunks whose places do not depend on the threads.
inline void in_chunks(std::int64_t first, std::int64_t end, std::int64_t chunk,
                      const std::function<void(std::int64_t first, std::int64_t end)>& run) {
  std::atomic<std::int64_t> next = first;
  const auto work = [&] {
    for (std::int64_t from = 0; (from = next.fetch_add(chunk)) < end;) run(from, std::min(from + chunk, end));
  };
  const std::int64_t chunks = (end - first - 1) / chunk + 1;
  const std::int64_t threads = chunks > 1 ? std::min<std::int64_t>(runtime::thread_limit(), chunks) : 1;
  std::vector<std::future<void>> helpers;
  while (std::ssize(helpers) + 1 < threads) helpers.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace clstats::glm
