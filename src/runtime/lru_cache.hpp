// Bounds what a long process keeps of its programs, each of which may take megabytes in the driver.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

namespace clstats::runtime {

constexpr std::size_t kMaxKeptPrograms = 256;

/// A map that forgets the entry least recently used. Its owner does the locking.
template <class Key, class Value>
class LruCache {
 public:
  explicit LruCache(std::size_t capacity = kMaxKeptPrograms) : capacity_(capacity) {}

  /// Null if it is not kept. `key` need only compare with a Key.
  const Value* find(const auto& key) {
    const auto known = entries_.find(key);
    if (known == entries_.end()) return nullptr;
    known->second.last_use = ++uses_;
    return &known->second.value;
  }

  const Value& keep(Key key, Value value) {
    // The search costs nothing beside the build that made the value.
    if (entries_.size() == capacity_)
      entries_.erase(std::ranges::min_element(entries_, {}, [](const auto& entry) { return entry.second.last_use; }));
    return entries_.insert_or_assign(std::move(key), Entry{std::move(value), ++uses_}).first->second.value;
  }

 private:
  struct Entry {
    Value value;
    std::uint64_t last_use;
  };

  std::size_t capacity_;
  std::uint64_t uses_ = 0;
  std::map<Key, Entry, std::less<>> entries_;
};

}  // namespace clstats::runtime
