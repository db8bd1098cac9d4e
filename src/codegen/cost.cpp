#include "codegen/cost.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "stats/library.hpp"

namespace clstats::ir {
namespace {

constexpr double kUnknownIterations = 100;
constexpr double kLaunchSeconds = 3e-5;
/// A GPU's lane is slow, but a compute unit keeps this many going at that speed.
constexpr double kGpuStepSeconds = 4e-9;
constexpr double kGpuLanesPerUnit = 512;
constexpr double kCpuStepSeconds = 3e-10;
constexpr double kLongWaveSeconds = 0.2;
/// Lanes that each follow their own path through their own array waste most of every memory access.
constexpr double kDivergence = 12;

/// Of its time, what a task that sorts or shuffles still takes when its arrays are in local memory.
constexpr double kLocalArenaShare = 0.5;

constexpr double kVectorShare = 0.4;

class Steps {
 public:
  Steps(Evaluator& sizes, double divergence) : sizes_(sizes), divergence_(divergence) {}

  /// The steps that each lane takes, in a group of `width`.
  double of(const Block& block, int width) {
    double steps = 0;
    for (const Node* node : block.nodes) steps += of(*node, width);
    return steps;
  }

  double of(const Node& node, int width) {
    const double exchange = 12 * std::log2(width);
    switch (node.kind) {
      case Kind::Scope:
      case Kind::Try: return of(node.body(), width);
      case Kind::Invoke: {
        const auto key = std::pair(node.target, width);
        if (!subroutines_.contains(key)) subroutines_.emplace(key, of(node.target->body(), width));
        return subroutines_.at(key);
      }
      case Kind::If: return 1 + std::max(of(*node.blocks[0], width), of(*node.blocks[1], width));
      case Kind::For: return iterations(node) * (2 + of(node.body(), width));
      case Kind::While: return kUnknownIterations * (2 + of(node.body(), width));
      case Kind::Update: return cost_of(node) + exchange / 2;
      case Kind::Scan: return of(node.combiner(), 1);
      case Kind::Generate:
      case Kind::Reduce: {
        const double iteration = 2 + of(node.body(), 1) + (node.kind == Kind::Reduce ? of(node.combiner(), 1) : 2);
        const int passes = width > 1 ? group_passes(node) : 0;
        return passes == 0 ? iterations(node) * iteration + exchange
                           : passes * (std::ceil(iterations(node) / width) * iteration + exchange);
      }
      case Kind::Run: {
        const RoutineInfo& routine = info(node.routine);
        const double work = iterations(node) * routine.cost_per_value;
        if (routine.rounds == 0) return work * divergence_;
        if (width == 1) return routine.scratch.empty() ? work : work * divergence_;
        return work / width + routine.rounds * exchange;
      }
      default: return cost_of(node);
    }
  }

 private:
  double iterations(const Node& node) {
    const auto bound = sizes_.bound(node.operands[0]);
    return bound ? static_cast<double>(*bound) : kUnknownIterations;
  }

  Evaluator& sizes_;
  double divergence_;
  std::map<std::pair<const Node*, int>, double> subroutines_;
};

}  // namespace

int cost_of(const Node& node) {
  switch (node.kind) {
    case Kind::Apply: return info(node.op).cost;
    case Kind::Call: return library_cost(node);
    case Kind::Read:
    case Kind::Update: return 3;
    default: return is_terminator(node.kind) ? 0 : 1;
  }
}

double estimate_steps(const Node& node, Evaluator& sizes) { return Steps(sizes, 1).of(node, 1); }

double estimate_seconds(const Function& function, double tasks, const Schedule& schedule, const Target& target,
                        Evaluator& sizes) {
  double steps = Steps(sizes, target.cpu ? 1 : kDivergence).of(function.body(), schedule.lanes_per_task());
  if (schedule.has_local_arena) steps *= kLocalArenaShare;
  if (schedule.style == Schedule::Style::Vector) steps *= kVectorShare;
  const double lanes_at_once = target.compute_units * (target.cpu ? 1 : kGpuLanesPerUnit);
  const double waves = std::max(1.0, tasks * schedule.lanes_per_task() / lanes_at_once);
  const double wave_seconds = steps * (target.cpu ? kCpuStepSeconds : kGpuStepSeconds);
  // No launch is shorter than a wave, and a long one holds off Ctrl-C and can trip a display's watchdog.
  const double penalty = !target.cpu && wave_seconds > kLongWaveSeconds ? 2 : 1;
  return kLaunchSeconds + waves * wave_seconds * penalty;
}

double estimate_product_seconds(double multiplications, const Target& target) {
  const double per_unit_and_second = target.cpu ? 8e9 : 4e10;
  return kLaunchSeconds + multiplications / (per_unit_and_second * target.compute_units);
}

}  // namespace clstats::ir
