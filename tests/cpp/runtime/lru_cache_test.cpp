#include "runtime/lru_cache.hpp"

#include <gmock/gmock.h>

namespace clstats::runtime {
namespace {

TEST(LruCache, ForgetsTheEntryLeastRecentlyUsed) {
  LruCache<char, int> recent(2);
  recent.keep('a', 1);
  recent.keep('b', 2);
  recent.find('a');
  recent.keep('c', 3);
  EXPECT_THAT(recent.find('a'), testing::Pointee(1));
  EXPECT_EQ(recent.find('b'), nullptr);
  EXPECT_THAT(recent.find('c'), testing::Pointee(3));
}

}  // namespace
}  // namespace clstats::runtime
