#include "ir/cost.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace clstats::ir {
namespace {

constexpr double kUnknownTurns = 100;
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

/// Most distribution functions sum a series, and most quantile functions search.
int cost_of_function(const std::string& name) {
  constexpr std::array kClosedForms{"cauchy", "exp", "geom", "lnorm", "logis", "norm", "unif", "weibull"};
  if (std::ranges::count(kClosedForms, std::string_view(name).substr(1)) > 0) return 60;
  return name.starts_with('q') ? 5000 : name.starts_with('p') ? 1000 : 60;
}

class Steps {
 public:
  Steps(Evaluator& sizes, double divergence) : sizes_(sizes), divergence_(divergence) {}

  /// The steps that each lane takes, in a team of `width`.
  double of(const Block& block, int width) {
    double steps = 0;
    for (const Node* node : block.nodes) steps += of(*node, width);
    return steps;
  }

  double of(const Node& node, int width) {
    const double exchange = 12 * std::log2(width);
    switch (node.kind) {
      case Kind::Scope: return of(node.body(), width);
      case Kind::If: return 1 + std::max(of(*node.blocks[0], width), of(*node.blocks[1], width));
      case Kind::For: return turns(node) * (2 + of(node.body(), width));
      case Kind::While: return kUnknownTurns * (2 + of(node.body(), width));
      case Kind::Update: return cost_of(node) + exchange / 2;
      case Kind::Scan: return of(node.combiner(), 1);
      case Kind::Generate:
      case Kind::Reduce: {
        const double turn = 2 + of(node.body(), 1) + (node.kind == Kind::Reduce ? of(node.combiner(), 1) : 2);
        const int passes = width > 1 ? team_passes(node) : 0;
        return passes == 0 ? turns(node) * turn + exchange
                           : passes * (std::ceil(turns(node) / width) * turn + exchange);
      }
      case Kind::Run: {
        const RoutineInfo& routine = info(node.routine);
        const double work = turns(node) * routine.cost_per_value;
        if (routine.rounds == 0) return work * divergence_;
        if (width == 1) return routine.scratch.empty() ? work : work * divergence_;
        return work / width + routine.rounds * exchange;
      }
      default: return cost_of(node);
    }
  }

 private:
  double turns(const Node& node) {
    const auto bound = sizes_.bound(node.operands[0]);
    return bound ? static_cast<double>(*bound) : kUnknownTurns;
  }

  Evaluator& sizes_;
  double divergence_;
};

}  // namespace

int cost_of(const Node& node) {
  switch (node.kind) {
    case Kind::Apply: return info(node.op).cost;
    case Kind::Call: return node.style == CallStyle::Generator ? 300 : cost_of_function(node.callee);
    case Kind::Read:
    case Kind::Update: return 3;
    default: return is_terminator(node.kind) ? 0 : 1;
  }
}

double estimate_steps(const Node& node, Evaluator& sizes) { return Steps(sizes, 1).of(node, 1); }

double estimate_seconds(const Function& function, double tasks, const Schedule& schedule, const Target& target,
                        Evaluator& sizes) {
  double steps = Steps(sizes, target.cpu ? 1 : kDivergence).of(function.body(), schedule.team_width());
  if (schedule.has_local_arena) steps *= kLocalArenaShare;
  if (schedule.style == Schedule::Style::Vector) steps *= kVectorShare;
  const double lanes_at_once = target.compute_units * (target.cpu ? 1 : kGpuLanesPerUnit);
  const double waves = std::max(1.0, tasks * schedule.team_width() / lanes_at_once);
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
