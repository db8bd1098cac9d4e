#include "runtime/disk_cache.hpp"

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "temporary_folder.hpp"

namespace clstats::runtime {
namespace {

namespace fs = std::filesystem;

class DiskCacheTest : public testing::Test {
 protected:
  fs::path only_entry() const {
    EXPECT_EQ(std::distance(fs::directory_iterator(folder.path), {}), 1);
    return *fs::directory_iterator(folder.path);
  }

  TemporaryFolder folder;
  DiskCache cache{folder.path};
};

TEST_F(DiskCacheTest, ReturnsTheLastValueStored) {
  const std::string value("a\0\r\n\xFF", 5);
  EXPECT_EQ(cache.load("key"), std::nullopt);
  cache.store("key", "first");
  cache.store("key", value);
  EXPECT_EQ(DiskCache(folder.path).load("key"), value);
  EXPECT_EQ(cache.load("other"), std::nullopt);
}

TEST_F(DiskCacheTest, MissesWhenAnyByteIsChangedOrCutOff) {
  cache.store("key", "value");
  const fs::path entry = only_entry();
  for (std::size_t at = fs::file_size(entry); at-- > 0;) {
    cache.store("key", "value");
    std::fstream(entry).seekp(static_cast<std::streamoff>(at)).put('\0');
    EXPECT_EQ(cache.load("key"), std::nullopt) << "changed at " << at;
    cache.store("key", "value");
    fs::resize_file(entry, at);
    EXPECT_EQ(cache.load("key"), std::nullopt) << "cut at " << at;
  }
}

TEST_F(DiskCacheTest, MissesWhenAnotherKeyHasTheSameFileName) {
  cache.store("key", "value");
  const fs::path entry = only_entry();
  fs::remove(entry);
  cache.store("keyv", "alue");
  fs::rename(only_entry(), entry);
  EXPECT_EQ(cache.load("key"), std::nullopt);
}

TEST_F(DiskCacheTest, KeepsTheOldEntryWhenTheDiskIsFull) {
  cache.store("key", "value");
  const auto store_too_much = [&] {
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit room{100, 100};
    setrlimit(RLIMIT_FSIZE, &room);
    cache.store("key", std::string(1000, 'x'));
    _exit(0);
  };
  GTEST_FLAG_SET(death_test_style, "fast");
  EXPECT_EXIT(store_too_much(), testing::ExitedWithCode(0), "");
  EXPECT_EQ(only_entry().extension(), ".bin");
  EXPECT_EQ(cache.load("key"), "value");
}

TEST_F(DiskCacheTest, IgnoresAFolderThatCannotBeMade) {
  std::ofstream(folder.path) << "a file";
  const DiskCache blocked(folder.path / "cache");
  blocked.store("key", "value");
  EXPECT_EQ(blocked.load("key"), std::nullopt);
}

}  // namespace
}  // namespace clstats::runtime
