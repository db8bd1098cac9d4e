#include "codegen/cost.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "codegen/memory.hpp"
#include "codegen/vectors.hpp"
#include "stats/library.hpp"

namespace clstats::ir {
namespace {

/// Inside another loop, a While mostly tries again or halves a step.
constexpr double kUnknownInnerIterations = 4;
constexpr double kLaunchSeconds = 3e-5;
/// A GPU's lane is slow, but a compute unit keeps this many going at that speed.
constexpr double kGpuStepSeconds = 4e-9;
constexpr double kGpuLanesPerUnit = 512;
constexpr double kCpuStepSeconds = 3e-10;
constexpr double kStepLaunchSeconds = 6e-6;
/// What a CPU takes of the work of a blocked matrix routine: by itself, and when cores share each step.
constexpr double kBlockedShare = 0.15, kSharedBlockedShare = 0.3;
/// The lanes of vector code leave a loop together, so it lasts as long as for the slowest.
constexpr double kRaggedness = 1.5;
/// A gang takes longer to build, and more room, so it must be clearly faster.
constexpr double kGangHandicap = 1.15;
/// Twice the lanes are less than twice the time, as each half runs while the other waits.
constexpr double kDoubledWidthCost = 1.7;
constexpr double kRefilledShare = 0.7;

/// Steps to reach an array of the arena: in local memory or a CPU's cache; in a GPU's cache; and beyond that.
constexpr double kNearAccess = 3;
constexpr double kCachedAccess = 8;
constexpr double kFarAccess = 30;
constexpr double kCacheBytesPerUnit = 256 << 10;
constexpr double kSharedCacheBytes = 24 << 20;
constexpr double kStepsToStartATask = 20;
/// A unit has this many times the local memory that one group may take.
constexpr double kLocalMemoryPerUnit = 4;
/// Lanes that each follow their own path wait for each other, and waste most of every access to global memory.
constexpr double kDivergence = 2;
constexpr double kScattering = 4;

struct Machine {
  double access = kNearAccess;
  bool diverges = false;
  bool has_shuffles = true, has_matrix_units = false;
  bool shares_elements = false;
  bool has_vectors = false;
  int vector_width = 1;
  bool has_short_loops = false;             ///< see Load::is_least
  double cache_bytes = kCacheBytesPerUnit;  ///< what the arenas leave of it
  Value task = nullptr;                     ///< if neighbouring lanes have neighbouring tasks
};

class Steps {
 public:
  Steps(Evaluator& sizes, Machine machine, const Chooser& left_out = {})
      : sizes_(&sizes), machine_(machine), left_out_(left_out), shared_index_(machine.task) {}
  /// With no sizes but those that are compiled in.
  explicit Steps(Machine machine) : machine_(machine) {}

  /// The steps that all lanes of vector code take together.
  double of_vector_code(const Block& block, const Divergence& divergence) {
    divergence_ = &divergence;
    const double steps = of(block, 1);
    divergence_ = nullptr;
    return steps * std::pow(kDoubledWidthCost, std::log2(1.0 * machine_.vector_width / Schedule::kWideVector));
  }

  const std::set<const Node*>& vector_loops() const { return vector_loops_; }

  /// The steps that each lane takes, in a group of `width`.
  double of(const Block& block, int width) {
    double steps = 0;
    for (const Node* node : block.nodes) steps += of(*node, width);
    return steps;
  }

  double of(const Node& node, int width) {
    if (left_out_ && left_out_(node)) return 1;
    if (divergence_ == nullptr) return of_scalar_code(node, width);
    if (node.blocks.empty() && node.kind != Kind::Pack) return vector_cost_of(node, *divergence_);
    if (node.kind == Kind::If && divergence_->varies(node.operands[0]))
      return 4 + of(*node.blocks[0], 1) + (node.is_likely ? 0 : of(*node.blocks[1], 1));
    if (node.kind == Kind::Scan && node.parent == divergence_->counter()->block)  // across the lanes
      return (std::log2(machine_.vector_width) + 1) * of(node.combiner(), 1);
    const bool is_ragged = is_loop(node.kind) && (divergence_->is_masked({&node, Join::Place::Exit}) ||
                                                  (node.kind != Kind::While && divergence_->varies(node.operands[0])));
    return of_scalar_code(node, 1) * (is_ragged ? kRaggedness : 1);
  }

  double iterations_of(const Node& loop) const {
    if (loop.kind == Kind::For) {
      const bool is_guess = machine_.has_short_loops && is_metered(loop) && !sizes_->bound(loop.operands[0]);
      return is_guess ? kUnknownInnerIterations : likely(loop.operands[0]);
    }
    const auto mostly_leaves = [&](const Node& node) {
      return node.is_likely && node.body().terminator().kind == Kind::Exit && node.body().terminator().target == &loop;
    };
    if (contains(loop, mostly_leaves)) return 1;
    const bool is_short = machine_.has_short_loops || !loops_between(loop, nullptr).empty();
    return is_short ? kUnknownInnerIterations : kUnknownIterations;
  }

  double of_scalar_code(const Node& node, int width) {
    switch (node.kind) {
      case Kind::Scope:
      case Kind::Try: return of(node.body(), width);
      case Kind::Invoke: {
        const auto key = std::pair(node.target, width);
        if (!subroutines_.contains(key)) subroutines_.emplace(key, of(node.target->body(), width));
        return subroutines_.at(key);
      }
      case Kind::If: return 1 + std::max(of(*node.blocks[0], width), node.is_likely ? 0 : of(*node.blocks[1], width));
      case Kind::For:
      case Kind::While: return iterations_of(node) * (2 + of(node.body(), width));
      case Kind::Read:
        return access(node.operands[0]) *
               (access(node.operands[0]) > kNearAccess && is_strided(node.operands[1]) ? kScattering : 1);
      case Kind::Pack:
        return is_static(node.result()) ? 0 : write(node.result(), width, static_cast<double>(node.operands.size()));
      case Kind::Update: return write(node.result(), width, 1);
      case Kind::Scan: return of(node.combiner(), 1);
      case Kind::Generate:
      case Kind::Scatter:
      case Kind::Reduce: return of_parallel_loop(node, width);
      case Kind::Run: return of_routine(node, width);
      default: return cost_of(node);
    }
  }

  RoutineCost cost_of_routine(const Node& node, int width) const {
    RoutineInfo::Sizes sizes{};
    for (std::size_t k = 0; k < std::min(sizes.size(), node.operands.size()); ++k) sizes[k] = likely(node.operands[k]);
    return info(node.routine).cost(sizes, width);
  }

 private:
  double likely(Value count) const {
    if (count->type != Type{Scalar::Int}) return kUnknownIterations;
    const std::int64_t most = std::max<std::int64_t>(count->range.high, 0);
    const auto bound = sizes_ != nullptr                                            ? sizes_->bound(count)
                       : constant_of(count) != nullptr || most < kUnknownIterations ? std::optional(most)
                                                                                    : std::nullopt;
    return bound ? static_cast<double>(*bound) : kUnknownIterations;
  }

  static double barrier(int width) { return width == 1 ? 0 : width <= Schedule::kWarp ? 3 : 12; }

  /// For the lanes to combine this many values each.
  double exchange(int width, double values = 1, double combination = 2) const {
    const double transfer = machine_.has_shuffles ? 4 * values : 6 * values + barrier(width);
    return std::log2(width) * (transfer + combination) + 2 * barrier(width);
  }

  /// Whether neighbouring lanes read places far apart, as they do along a row.
  bool is_strided(Value index) const {
    const Node* op = shared_index_ != nullptr ? defined_by(index, Kind::Apply) : nullptr;
    if (op == nullptr || (op->op != Op::Add && op->op != Op::Mul)) return false;
    return std::ranges::any_of(op->operands,
                               [&](Value x) { return op->op == Op::Mul ? x == shared_index_ : is_strided(x); });
  }

  static bool is_private(Value array) {
    return array->length != nullptr && array->length->range.high <= kMaxPrivateLength;
  }
  double access(Value array) const {
    if (is_private(array)) return 1;
    if (!is_static(array)) return machine_.access;
    // What each element has its own part of, an earlier stage's results included, has the greatest length.
    if (array->length->range.low == kIntMax && machine_.shares_elements) return kNearAccess;
    const double bytes = likely(array->length) * static_cast<double>(size_of(array->type.scalar));
    return !machine_.diverges || bytes <= machine_.cache_bytes ? kNearAccess
           : bytes <= kSharedCacheBytes                        ? kCachedAccess
                                                               : kFarAccess;
  }
  double write(Value array, int width, double items) const {
    return items * access(array) + (is_private(array) ? 0 : 2 * barrier(width));
  }

  double of_vector_loop(const Node& loop) {
    const Divergence divergence(loop);
    const Values& items = loop.body().terminator().operands;
    const double combination = loop.kind == Kind::Reduce ? of_vector_code(loop.combiner(), divergence) : 0;
    const bool scatters = loop.kind == Kind::Scatter && !stride_of(items[0], divergence).is_certain;
    const double iteration = 3 + of_vector_code(loop.body(), divergence) + combination +
                             (scatters ? machine_.vector_width : 1) * (loop.kind == Kind::Reduce ? 1 : kNearAccess);
    return std::ceil(likely(loop.operands[0]) / machine_.vector_width) * iteration + 4 * combination;
  }

  double of_parallel_loop(const Node& loop, int width) {
    const double steps = of_scalar_loop(loop, width);
    if (!machine_.has_vectors || divergence_ != nullptr || !can_vectorize(loop)) return steps;
    const double in_vectors = of_vector_loop(loop);
    if (in_vectors < steps) vector_loops_.insert(&loop);
    return std::min(steps, in_vectors);
  }

  double of_scalar_loop(const Node& loop, int width) {
    const bool reduces = loop.kind == Kind::Reduce;
    const double combination = reduces ? of(loop.combiner(), 1) : 0;
    Value outer_index = std::exchange(shared_index_, width > 1 ? loop.body().parameters[0] : shared_index_);
    const double iteration = 2 + of(loop.body(), 1) + (reduces ? combination : access(loop.result()));
    shared_index_ = outer_index;
    const double iterations = likely(loop.operands[0]);
    if (width == 1 || (!reduces && is_made_in_registers(loop))) return iterations * iteration;
    const double meeting = reduces            ? exchange(width, static_cast<double>(loop.results.size()), combination)
                           : is_ordered(loop) ? exchange(width, 2)
                                              : 2 * barrier(width);
    const int passes = group_passes(loop);
    return passes == 0 ? iterations * iteration + meeting
                       : passes * (std::ceil(iterations / width) * iteration + meeting);
  }

  std::optional<double> of_vector_routine(const Node& node, const RoutineCost& plain) const {
    if (routine_form(node) == RoutineForm::Blocked || node.routine == Routine::Multiply)
      return kBlockedShare * plain.work;
    const double n = likely(node.operands[0]);
    switch (node.routine) {
      case Routine::Where: return 3 * n;
      case Routine::Order: return std::min(plain.work / 4, 8 * n * std::log2(n + 2));
      case Routine::Select: return 10 * n;
      case Routine::Shuffle: return plain.work / 4;
      default: return std::nullopt;
    }
  }

  double of_routine(const Node& node, int width) {
    const RoutineInfo& routine = info(node.routine);
    const RoutineCost cost = cost_of_routine(node, width);
    if (machine_.has_vectors) {
      if (const auto steps = of_vector_routine(node, cost)) return *steps;
    }
    const double access = machine_.access * (cost.is_scattered && machine_.access > kNearAccess ? kScattering : 1);
    if (width > 1 && cost.rounds > 0) {
      // The tiles of a narrow group are small, and are fetched more often. With matrix units each warp has its own
      // anyway.
      const bool has_small_tiles = routine.is_tiled && width <= Schedule::kWarp && !machine_.has_matrix_units;
      const double accesses = cost.accesses * (has_small_tiles ? 2 : 1);
      return (cost.work + accesses * access) / width + cost.rounds * exchange(width);
    }
    if (routine.is_tiled)
      return machine_.diverges ? cost.work * (1 + access)
                               : cost.work * (8 * likely(node.operands[0]) > kCacheBytesPerUnit ? 2 : 0.5);
    return cost.work * (machine_.diverges && cost.diverges ? kDivergence : 1) + cost.accesses * access;
  }

  Evaluator* sizes_ = nullptr;
  Machine machine_;
  Chooser left_out_;
  Value shared_index_ = nullptr;  ///< the task, or the index of the loop whose iterations lanes are sharing
  std::map<std::pair<const Node*, int>, double> subroutines_;
  const Divergence* divergence_ = nullptr;  ///< of the vector code that is being counted
  std::set<const Node*> vector_loops_;
};

/// Of a GPU's compute unit. The totals of a jammed loop take most of a lane's registers.
double lanes_that_fit_registers(const Function& function) {
  constexpr double kRegistersPerUnit = 1 << 16;
  constexpr double kOtherRegisters = 48;
  std::size_t totals = 0;
  walk(function,
       [&](const Node& node) { totals = std::max(totals, node.kind == Kind::Reduce ? node.results.size() : 0); });
  return kRegistersPerUnit / (kOtherRegisters + 2 * static_cast<double>(totals));
}

double step_seconds(const Target& target) { return target.cpu ? kCpuStepSeconds : kGpuStepSeconds; }
double lanes_at_once(const Target& target) { return target.compute_units * (target.cpu ? 1 : kGpuLanesPerUnit); }

}  // namespace

int cost_of(const Node& node) {
  switch (node.kind) {
    case Kind::Apply: {
      constexpr int kDivisionByConstant = 2;
      const bool divides = node.op == Op::Quotient || node.op == Op::Remainder;
      return divides && constant_of(node.operands[1]) != nullptr ? kDivisionByConstant : info(node.op).cost;
    }
    case Kind::Call: return library_cost(node);
    case Kind::Read:
    case Kind::Update: return 3;
    default: return is_terminator(node.kind) ? 0 : 1;
  }
}

double estimate_steps(const Node& node, Evaluator& sizes, int lanes) { return Steps(sizes, {}).of(node, lanes); }

double estimate_iteration_steps(const Node& loop, Evaluator& sizes, int lanes) {
  if (loop.kind == Kind::Run) {
    Steps steps(sizes, {});
    return 1 + steps.of(loop, lanes) / std::max(steps.cost_of_routine(loop, lanes).steps, 1.0);
  }
  const auto counts_for_it = [&](const Node& inner) { return is_metered(inner) && inner.pauses == loop.pauses; };
  if (std::ranges::any_of(loops_between(loop, nullptr),
                          [](const Node* outer) { return is_parallel_loop(outer->kind); }))
    lanes = 1;
  return 2 + Steps(sizes, {}, counts_for_it).of(loop.body(), lanes);
}

double steps_per_launch(const Target& target) { return kLaunchTargetSeconds / step_seconds(target); }

std::set<const Node*> choose_vector_loops(const Function& function, int width) {
  Steps steps({.has_vectors = true, .vector_width = width});
  steps.of(function.body(), 1);
  return steps.vector_loops();
}

Estimate estimate_time(const Function& function, const Load& load, const Schedule& schedule, const Target& target,
                       Evaluator& sizes) {
  const auto [tasks, shares_elements, arena_share, is_least] = load;
  const bool is_gang = schedule.style == Schedule::Style::Gang;
  const double lanes = is_gang ? std::ceil(tasks / schedule.vector_width) : tasks * schedule.lanes_per_task();
  double at_once = lanes_at_once(target);
  Machine machine{.diverges = !target.cpu,
                  .has_shuffles = schedule.has_shuffles,
                  .has_matrix_units = schedule.has_matrix_units,
                  .shares_elements = shares_elements,
                  .has_vectors = schedule.style == Schedule::Style::Vector,
                  .vector_width = schedule.vector_width,
                  .has_short_loops = is_least};
  if (is_gang && static_cast<double>(arena_share) > kCacheBytesPerUnit) machine.access = kFarAccess;
  if (!target.cpu) {
    if (schedule.lanes_per_task() == 1) machine.task = function.task();
    const auto local_bytes =
        static_cast<double>(exchange_bytes(function, schedule) + (schedule.has_local_arena ? arena_share : 0));
    const double groups_that_fit =
        std::floor(kLocalMemoryPerUnit * static_cast<double>(target.local_memory) / (local_bytes + 1));
    const double groups_that_run = std::min(groups_that_fit, lanes_that_fit_registers(function) / schedule.group_size);
    at_once = std::min(at_once, target.compute_units * std::max(groups_that_run, 1.0) * schedule.group_size);
    const double groups_per_unit = std::min(lanes, 2 * at_once) / target.compute_units / schedule.group_size;
    // An arena in global memory takes its part of the same cache.
    machine.cache_bytes -= std::min(groups_that_fit, groups_per_unit) *
                           (local_bytes + static_cast<double>(schedule.has_local_arena ? 0 : arena_share));
    const bool is_cached = groups_per_unit * static_cast<double>(arena_share) <= kCacheBytesPerUnit;
    if (!schedule.has_local_arena) machine.access = is_cached ? kCachedAccess : kFarAccess;
  }
  Steps counter(sizes, machine);
  double steps =
      kStepsToStartATask + (is_gang ? kGangHandicap * counter.of_vector_code(function.body(), Divergence(function))
                                    : counter.of(function.body(), schedule.lanes_per_task()));
  for (Value result : function.results()) {
    const auto items = result->length != nullptr ? sizes.bound(result->length).value_or(1) : 1;
    steps += std::ceil(static_cast<double>(items) / schedule.lanes_per_task()) *
             (!target.cpu                     ? 2 * kFarAccess
              : is_gang && result->type.array ? kFarAccess
                                              : kNearAccess);  // it is read again too
  }
  if (schedule.refills) steps *= kRefilledShare;
  const double wave_seconds = steps * step_seconds(target);
  return {kLaunchSeconds + std::max(1.0, lanes / at_once) * wave_seconds, wave_seconds};
}

double estimate_routine_seconds(Routine routine, const RoutineInfo::Sizes& sizes, double elements,
                                const Target& target) {
  constexpr double kStepsPerRound = 100;
  const RoutineCost cost = info(routine).cost(sizes, lanes_at_once(target) / elements);
  const double shared =
      (target.cpu && info(routine).is_tiled ? kSharedBlockedShare : 1) * elements *
      (cost.work + cost.accesses * (target.cpu ? kNearAccess : kFarAccess * (cost.is_scattered ? kScattering : 1))) /
      lanes_at_once(target);
  return 2 * kLaunchSeconds + cost.steps * kStepLaunchSeconds +
         (shared + cost.rounds * kStepsPerRound) * step_seconds(target);
}

double estimate_product_seconds(double multiplications, const Target& target) {
  const double per_unit_and_second = target.cpu ? 8e9 : 4e10;
  return kLaunchSeconds + multiplications / (per_unit_and_second * target.compute_units);
}

}  // namespace clstats::ir
