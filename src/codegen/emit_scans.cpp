// Loops with running totals, shared among a group. Each lane takes a run of neighbouring iterations, and goes through
// it once for each scan, only as far as that scan. The lanes then add up their totals, so that each knows where to
// start from.
#include "codegen/emitter.hpp"
#include "ir/print.hpp"

namespace clstats::ir {
namespace {

std::vector<std::string> starts_of(const Node& scan) {
  std::vector<std::string> names;
  for (Value total : scan.results) names.push_back("before" + std::to_string(total->id));
  return names;
}

}  // namespace

void Emitter::emit_scan(const Node& scan) {
  combine(scan, operands_of(scan.results), operands_of(std::span(scan.operands).last(scan.results.size())));
  if (const auto pass = passes_.find(&scan); pass != passes_.end())
    line("if (pass == " + std::to_string(pass->second) + ") continue;");
}

/// Hillis and Steele's scan. A lane starts from the total of the lanes before it.
void Emitter::scan_lanes(const Node& scan) {
  const Strings totals = operands_of(scan.results);
  const auto publish = [&] {
    assign(exchange_cells(scan.results, "lane"), totals);
    line("group_barrier(group);");
  };
  publish();
  nest("for (int reach = 1; reach < GROUP_SIZE; reach *= 2)", [&] {
    nest("if (lane >= reach)", [&] { combine(scan, totals, exchange_cells(scan.results, "lane - reach")); });
    line("group_barrier(group);");
    publish();
  });
  nest("if (lane > 0)", [&] { assign(starts_of(scan), exchange_cells(scan.results, "lane - 1")); });
  line("group_barrier(group);");
}

void Emitter::emit_passes(const Node& loop) {
  const std::string iteration = label("iteration", loop);
  const std::string count = name(loop.operands[0]);
  const auto take_iterations = [&](const std::string& from, const std::string& to) {
    line("const int end_of_run = " + to + ";");
    nest("for (" + iteration + " = " + from + "; " + iteration + " < end_of_run; ++" + iteration + ")", [&] {
      define(loop.body().parameters[0], iteration);
      emit_iteration(loop);
    });
    line(iteration + " = " + count + ";");
    leave_if_stuck(loop);
  };
  if (group_passes(loop) == 0) return nest("", [&] { take_iterations("0", "(lane == 0 ? " + count + " : 0)"); });

  std::vector<const Node*> scans;
  for (const Node* node : loop.body().nodes) {
    if (node->kind != Kind::Scan) continue;
    passes_[node] = scans.size();
    scans.push_back(node);
    for (Value total : node->results)
      line(name_of(total->type.scalar) + " " + starts_of(*node)[total->index] + " = " + name(total) + ";");
  }
  nest("for (int pass = 0; pass <= " + std::to_string(scans.size()) + "; ++pass)", [&] {
    for (const Node* scan : scans) assign(operands_of(scan->results), starts_of(*scan));
    take_iterations("group_run_start(group, " + count + ", 0)", "group_run_start(group, " + count + ", 1)");
    for (const Node* scan : scans)
      nest("if (pass == " + std::to_string(passes_[scan]) + ")", [&] { scan_lanes(*scan); });
  });
}

}  // namespace clstats::ir
