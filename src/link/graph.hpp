// Dependencies among nodes 0 to n - 1. Nothing here recurses, as a chain may be very long.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace clstats::link {

using Nodes = std::vector<std::size_t>;
/// For each node, those that it needs.
using Graph = std::vector<Nodes>;

Nodes all_nodes(std::size_t count);

/// The part of `graph` among `nodes`, each renumbered by its place there.
Graph subgraph(const Graph& graph, const Nodes& nodes);

/// The result of passing over the unplaced nodes again and again, placing each whose needs are placed.
struct Sweep {
  Nodes order;
  std::vector<int> pass;  ///< By node, from 1. It is -1 for a node that a cycle keeps out.
};

/// Takes one look at each edge, however many passes there are. With `leaves_first`, nodes that need nothing are pass 0.
Sweep sweep(const Graph& graph, bool leaves_first = false);

/// Cycles that share no node. Every node that `swept` could not place leads to one of them.
std::vector<Nodes> find_cycles(const Graph& graph, const Sweep& swept);

/// The roots and all that they need, each after its needs.
Nodes needs_first(const Graph& graph, std::span<const std::size_t> roots);

/// Transitive needs, for a graph whose nodes are numbered in load order. Edges to later nodes are ignored.
class Closure {
 public:
  explicit Closure(const Graph& graph);

  bool needs(std::size_t node, std::size_t other) const {
    return other < node && (rows_[node][other / 64] >> (other % 64) & 1) != 0;
  }
  /// In load order.
  Nodes of(std::size_t node) const;

 private:
  std::vector<std::vector<std::uint64_t>> rows_;  // a bit for each earlier node
};

}  // namespace clstats::link
