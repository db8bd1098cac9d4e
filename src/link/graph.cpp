#include "link/graph.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace clstats::link {

Nodes all_nodes(std::size_t count) {
  Nodes nodes(count);
  std::iota(nodes.begin(), nodes.end(), 0);
  return nodes;
}

Graph subgraph(const Graph& graph, const Nodes& nodes) {
  Nodes place(graph.size(), nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) place[nodes[i]] = i;
  Graph part(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i)
    for (const std::size_t need : graph[nodes[i]])
      if (place[need] < nodes.size()) part[i].push_back(place[need]);
  return part;
}

Sweep sweep(const Graph& graph, bool leaves_first) {
  Graph users(graph.size());
  Nodes waiting(graph.size());
  Sweep swept{{}, std::vector<int>(graph.size(), -1)};
  for (std::size_t node = 0; node < graph.size(); ++node) {
    for (const std::size_t need : graph[node]) users[need].push_back(node);
    waiting[node] = graph[node].size();
    if (waiting[node] == 0) swept.order.push_back(node);
  }
  for (std::size_t next = 0; next < swept.order.size(); ++next) {
    const std::size_t node = swept.order[next];
    // A pass comes to a later need only after it has left this node behind.
    int pass = leaves_first && graph[node].empty() ? 0 : 1;
    for (const std::size_t need : graph[node]) pass = std::max(pass, swept.pass[need] + (need > node));
    swept.pass[node] = pass;
    for (const std::size_t user : users[node])
      if (--waiting[user] == 0) swept.order.push_back(user);
  }
  std::sort(swept.order.begin(), swept.order.end(),
            [&](std::size_t a, std::size_t b) { return std::pair(swept.pass[a], a) < std::pair(swept.pass[b], b); });
  return swept;
}

std::vector<Nodes> find_cycles(const Graph& graph, const Sweep& swept) {
  const auto is_unplaced = [&](std::size_t node) { return swept.pass[node] < 0; };
  std::vector<Nodes> cycles;
  std::vector<bool> walked(graph.size());
  for (std::size_t start = 0; start < graph.size(); ++start) {
    if (!is_unplaced(start)) continue;
    Nodes walk;
    std::size_t node = start;
    for (; !walked[node]; node = *std::find_if(graph[node].begin(), graph[node].end(), is_unplaced)) {
      walked[node] = true;
      walk.push_back(node);
    }
    if (const auto again = std::find(walk.begin(), walk.end(), node); again != walk.end())
      cycles.emplace_back(again, walk.end());
  }
  return cycles;
}

Nodes needs_first(const Graph& graph, std::span<const std::size_t> roots) {
  struct Visit {
    std::size_t node;
    std::span<const std::size_t> rest;
  };
  Nodes order;
  std::vector<bool> seen(graph.size());
  std::vector<Visit> stack = {{graph.size(), roots}};
  while (stack.size() > 1 || !stack.back().rest.empty()) {
    Visit& visit = stack.back();
    if (visit.rest.empty()) {
      order.push_back(visit.node);
      stack.pop_back();
      continue;
    }
    const std::size_t need = visit.rest.front();
    visit.rest = visit.rest.subspan(1);
    if (!seen[need]) stack.push_back({need, graph[need]});
    seen[need] = true;
  }
  return order;
}

Closure::Closure(const Graph& graph) : rows_(graph.size()) {
  for (std::size_t node = 0; node < graph.size(); ++node) {
    std::vector<std::uint64_t>& row = rows_[node];
    row.resize((node + 63) / 64);
    for (const std::size_t need : graph[node]) {
      if (need >= node) continue;
      row[need / 64] |= std::uint64_t{1} << (need % 64);
      for (std::size_t word = 0; word < rows_[need].size(); ++word) row[word] |= rows_[need][word];
    }
  }
}

Nodes Closure::of(std::size_t node) const {
  Nodes needs;
  for (std::size_t word = 0; word < rows_[node].size(); ++word)
    for (std::uint64_t bits = rows_[node][word]; bits != 0; bits &= bits - 1)
      needs.push_back(word * 64 + std::countr_zero(bits));
  return needs;
}

}  // namespace clstats::link
