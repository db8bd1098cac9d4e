// The first write to each page of fresh memory is a fault, and the faults take longer than the download that fills it.
#pragma once

#include <cstddef>
#include <future>
#include <span>
#include <vector>

namespace clstats::runtime {

/// Takes those faults on other threads, until the futures are destroyed. The memory's contents are lost.
[[nodiscard]] std::vector<std::future<void>> touch_pages(std::span<std::byte> memory);

}  // namespace clstats::runtime
