#include "runtime/disk_cache.hpp"

#include <gmock/gmock.h>
#ifndef _WIN32
#include <sys/resource.h>
#include <unistd.h>
#endif

#include <clstats/error.hpp>
#include <csignal>
#include <fstream>

#include "runtime/scratch.hpp"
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
    std::fstream(entry, std::ios::in | std::ios::out | std::ios::binary)
        .seekp(static_cast<std::streamoff>(at))
        .put('\0');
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

#ifndef _WIN32  // It has no limit on the size of files.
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
#endif

TEST_F(DiskCacheTest, DropsWhatWasUsedLongestAgoAndNoFileOfTheUsers) {
  const DiskCache small(folder.path, 3500);
  const std::string value(1000, 'x');
  const auto let_an_hour_pass = [&] {
    for (const fs::path& file : files_in(folder.path))
      fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
  };
  fs::create_directory(folder.path);
  std::ofstream(folder.path / "results.bin") << std::string(5000, 'x');
  const fs::path abandoned_draft = folder.path / "0123456789abcdef.bin.42";
  std::ofstream(abandoned_draft) << value;
  for (const char* key : {"a", "b", "c"}) {
    let_an_hour_pass();
    small.store(key, value);
  }
  EXPECT_FALSE(fs::exists(abandoned_draft));
  let_an_hour_pass();
  EXPECT_EQ(small.load("a"), value);
  small.store("d", value);
  small.store("too large", std::string(3500, 'x'));
  for (const char* key : {"b", "too large"}) EXPECT_EQ(small.load(key), std::nullopt) << key;
  for (const char* key : {"a", "c", "d"}) EXPECT_EQ(small.load(key), value) << key;

  DiskCache(folder.path, 0).store("e", value);
  EXPECT_EQ(only_entry().filename(), "results.bin");
}

TEST(CacheLimit, IsInMegabytesAndRefusesNonsense) {
  const ScopedVariable size("CLSTATS_CACHE_SIZE", "");
  EXPECT_EQ(cache_limit(), 500'000'000);
  set_variable("CLSTATS_CACHE_SIZE", "8000");
  EXPECT_EQ(cache_limit(), 8'000'000'000);
  for (const char* nonsense : {"-1", "2 GB", "0.5", "99999999999"}) {
    set_variable("CLSTATS_CACHE_SIZE", nonsense);
    EXPECT_THAT(cache_limit, testing::ThrowsMessage<Error>(testing::HasSubstr(nonsense)));
  }
}

TEST_F(DiskCacheTest, IgnoresAFolderThatCannotBeMade) {
  std::ofstream(folder.path) << "a file";
  const DiskCache blocked(folder.path / "cache");
  blocked.store("key", "value");
  EXPECT_EQ(blocked.load("key"), std::nullopt);
}

}  // namespace
}  // namespace clstats::runtime
