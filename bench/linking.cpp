// The CPU time to link a kernel to a library on disk, as the library grows. Every shard is reached.
#include <algorithm>
#include <cstdio>
#include <ctime>
#include <random>

#include "link/program.hpp"

namespace {

using namespace clstats::link;

/// Each shard calls the next, and the last too, which its tag reaches only through the whole chain.
void write_chain(const Path& folder, int shards) {
  std::filesystem::create_directories(folder);
  const std::string last = std::to_string(shards - 1);
  write_atomically(folder / ("s" + last + ".cl"), "double f" + last + "(double x) { return x; }\n");
  for (int i = 0; i + 1 < shards; ++i) {
    const std::string own = std::to_string(i), next = std::to_string(i + 1);
    write_atomically(folder / ("s" + own + ".cl"),
                     "// @depends: s" + next + "\n// @provides: f" + own + "\n#define K " + own + "\ndouble f" + own +
                         "(double x) { return K * f" + next + "(x) + f" + last + "(x); }\n#undef K\n");
  }
}

}  // namespace

int main() {
  const Path root =
      std::filesystem::temp_directory_path() / ("clstats-linking-" + std::to_string(std::random_device()()));
  const Shard kernel("k.cl", "// @library_deps: chain\n__kernel void k(__global double* x) { *x = f0(*x); }\n");
  std::printf("%8s %10s %14s %10s\n", "shards", "ms", "us per shard", "bytes");
  for (const int shards : {1000, 2000, 5000, 10000}) {
    write_chain(root / "chain", shards);
    double best = 1e9;
    std::size_t bytes = 0;
    for (int run = 0; run < 5; ++run) {
      const std::clock_t start = std::clock();
      bytes = link_program(kernel, {{root}, {}}).text.size();
      best = std::min(best, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    }
    std::printf("%8d %10.1f %14.1f %10zu\n", shards, 1e3 * best, 1e6 * best / shards, bytes);
    std::filesystem::remove_all(root);
  }
}
