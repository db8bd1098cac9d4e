#include "driver/runner.hpp"

#include <mutex>

#include "driver/dry_run.hpp"
#include "driver/execution.hpp"
#include "ir/print.hpp"
#include "passes/items.hpp"
#include "runtime/lru_cache.hpp"
#include "runtime/stopwatch.hpp"

namespace clstats::driver {
namespace {

/// All that is kept of a function for one device.
struct Compiled {
  Compiled(const Job& job, const ir::Target& target) : whole(job.function, target) {
    const auto split = job.is_expression ? ir::split_into_items(whole.plain_function()) : std::nullopt;
    if (!split) return;
    item_count = split->count;
    items.emplace(split->item, target);
    if (split->rest) rest.emplace(*split->rest, target);
  }

  Planner whole;
  /// For an expression whose items can be tasks of their own.
  std::optional<Planner> items, rest;
  ir::Value item_count = nullptr;
  bool has_passed_dry_run = false;
};

/// Functions that print alike share their kernels.
class Catalogue {
 public:
  std::shared_ptr<Compiled> find(const Job& job, const ir::Target& target) {
    // A function that comes again need not be printed again.
    if (const auto* known = by_body_.find(&job.function.body())) return known->second;
    const std::string text = print(job.function);
    const auto* known = by_text_.find(text);
    const auto compiled = known != nullptr ? *known : by_text_.keep(text, std::make_shared<Compiled>(job, target));
    return by_body_.keep(&job.function.body(), {job.function, compiled}).second;
  }

 private:
  runtime::LruCache<std::string, std::shared_ptr<Compiled>> by_text_;
  /// The copy of the function keeps its address from being used again.
  runtime::LruCache<const ir::Block*, std::pair<ir::Function, std::shared_ptr<Compiled>>> by_body_;
};

Job whole_of(Job part) {
  part.count = part.whole_count.value_or(part.count);
  return part;
}

/// The site of a guard that every task reaches and fails, once the job's shapes are compiled in.
std::optional<int> doomed_guard(const ir::Block& block) {
  for (const ir::Node* node : block.nodes) {
    const ir::Literal* first = node->operands.empty() ? nullptr : ir::constant_of(node->operands[0]);
    if (node->kind == ir::Kind::Guard && first != nullptr) return static_cast<int>(node->operands[1]->range.low);
    if (node->kind == ir::Kind::Raise && first != nullptr) break;
    const bool is_entered = node->kind == ir::Kind::While || node->kind == ir::Kind::Scope ||
                            node->kind == ir::Kind::Try || (is_loop(node->kind) && node->operands[0]->range.low > 0);
    if (const auto site = is_entered ? doomed_guard(node->body()) : std::nullopt) return site;
    if (jumps_out(*node)) break;
  }
  return std::nullopt;
}

std::optional<int> doomed_speculation(const Strategy& strategy, const Job& job) {
  const auto site = doomed_guard(strategy.plan->last().body());
  return site && job.count > 0 && job.is_speculation(*site) ? site : std::nullopt;
}

class Runner {
 public:
  Runner(runtime::Device& device, Client& client, Report& report) : device_(device), client_(client), report_(report) {}

  void run(Compiled& compiled, const Job& job) {
    if (!compiled.items) return run(compiled.whole, job);
    Job by_item = job;
    by_item.count = static_cast<std::int32_t>(ir::Evaluator(job.parameters)(compiled.item_count).bits);
    if (by_item.count < 2 || is_slow_by_item(compiled, by_item, job)) return run(compiled.whole, job);
    if (compiled.rest) run(*compiled.rest, job);
    const ir::Scalar type = job.function.results()[0]->type.scalar;
    if (!report_.failure) run(*compiled.items, by_item, client_.resident_room(type, by_item.count));
  }

 private:
  /// Work that the items share but that cannot be hoisted would be repeated by each.
  bool is_slow_by_item(Compiled& compiled, const Job& by_item, const Job& job) {
    const runtime::Timer timer(report_.seconds.compile);
    const auto seconds = [](Planner& planner, const Job& each) { return planner.choose(each).seconds; };
    const double item_seconds = seconds(compiled.items.value(), by_item);
    return compiled.whole.is_clearly_slower(item_seconds, 0) &&
           compiled.whole.is_clearly_slower(item_seconds, seconds(compiled.whole, job));
  }

  void run(Planner& planner, const Job& job, const runtime::Buffer* resident = nullptr) {
    const runtime::Stopwatch planning;
    const Strategy strategy = job.whole_count ? planner.choose(whole_of(job)) : planner.choose(job);
    report_.seconds.compile += planning.seconds();
    // That saves a build.
    if (const auto site = planner.has_run(strategy) ? std::nullopt : doomed_speculation(strategy, job)) {
      report_.failure = exec::Failure{.site = *site};
      return;
    }
    try {
      return Execution(device_, planner, job, client_, report_, resident).run(strategy);
    } catch (const exec::ArenaOutgrown&) {
      planner.forbid_local_arenas();
    } catch (const runtime::GroupTooWide& narrower) {
      planner.limit_groups(static_cast<int>(narrower.fitting));
    } catch (const exec::NeedsPauses&) {
      planner.expect_long_tasks();
    }
    report_.lengths.clear();
    run(planner, job, resident);
  }

  runtime::Device& device_;
  Client& client_;
  Report& report_;
};

}  // namespace

void run_job(runtime::Device& device, const Job& job, Client& client, Report& report) {
  // Recursive, since a client's progress handler may itself start a job.
  static std::recursive_mutex mutex;
  // Never destroyed, since it holds buffers and the driver may be gone at exit.
  static auto& functions = *new std::map<std::pair<const runtime::Device*, bool>, Catalogue>;
  const std::scoped_lock lock(mutex);

  report.failure.reset();
  report.warnings = {};
  report.lengths.clear();
  const runtime::Stopwatch compiling;
  const auto compiled = functions[{&device, job.is_expression}].find(job, exec::target_of(device.info()));
  if (!compiled->has_passed_dry_run && !job.logged_element) report.failure = dry_run(job);
  report.seconds.compile += compiling.seconds();
  if (report.failure) return;
  compiled->has_passed_dry_run = true;
  Runner(device, client, report).run(*compiled, job);
}

Explanation explain_job(const ir::Target& target, const Job& job) {
  Planner planner(job.function, target);
  const Strategy strategy = planner.choose(job);
  if (const auto site = doomed_speculation(strategy, job)) return {.failed_site = site};
  std::vector<StageText> texts;
  for (const ir::Stage& stage : strategy.plan->stages()) {
    const std::size_t k = texts.size();
    StageText& text = texts.emplace_back();
    text.schedule = describe(strategy)[k];
    if (stage.role != ir::Stage::Role::Tasks) {
      text.role = stage.role == ir::Stage::Role::Product ? "one product for all elements"
                                                         : std::string(info(stage.routine).name) + " across the device";
      continue;
    }
    const std::int64_t tasks = sizes_of(stage, job)[0];
    text.role = tasks == 1 ? "a task per element" : std::to_string(tasks) + " tasks per element";
    if (stage.runs_once)
      text.role = "once for all elements" + (tasks == 1 ? "" : ", in " + std::to_string(tasks) + " tasks");
    if (stage.iterations) text.role += ", in a loop";
    const Kernel& kernel = planner.kernel(stage, strategy.schedules[k], job);
    text.ir = print(stage.function);
    text.memory = describe(kernel.memory);
    text.source = kernel.source.macros + kernel.source.kernel;
  }
  return {texts, strategy.seconds};
}

}  // namespace clstats::driver
