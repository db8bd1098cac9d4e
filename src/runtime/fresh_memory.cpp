#include "runtime/fresh_memory.hpp"

#include <algorithm>
#include <thread>

#include "runtime/system.hpp"

namespace clstats::runtime {

std::vector<std::future<void>> touch_pages(std::span<std::byte> memory) {
  constexpr std::size_t kPage = 4096;
  constexpr std::size_t kBytesWorthAThread = 8 << 20;
  const std::size_t threads =
      std::min<std::size_t>(memory.size() / kBytesWorthAThread, std::thread::hardware_concurrency() / 2);
  prefer_huge_pages(memory);
  std::vector<std::future<void>> touches;
  for (std::size_t k = 0; k < threads; ++k) {
    const auto share = memory.subspan(k * (memory.size() / threads), memory.size() / threads);
    touches.push_back(std::async(std::launch::async, [share] {
      for (std::size_t at = 0; at < share.size(); at += kPage) share[at] = {};
    }));
  }
  return touches;
}

}  // namespace clstats::runtime
