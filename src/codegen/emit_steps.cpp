#include "codegen/emit_steps.hpp"

#include "ir/print.hpp"

namespace clstats::ir {

KernelSource emit_step(Routine routine, const std::vector<StepOperand>& operands, const Schedule& schedule) {
  const RoutineInfo& row = info(routine);
  std::string formals = "int step, int parts, global int* running, global int* goes_on, global int* tallies";
  std::string arguments = "group, step";
  std::string before;
  std::string after;
  int count = 0;
  const auto add = [&](const std::string& type) {
    std::string name = "x" + std::to_string(count++);
    formals += ", " + type + " " + name;
    return name;
  };
  const auto add_array = [&](Scalar type) {
    const std::string buffer = add("global " + name_of(type) + "*");
    arguments += ", (" + name_of(type) + "_array){" + buffer + " + element * " + add("long") + ", 1}";
  };
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const auto [type, is_stored] = operands[k];
    if (k == 1 && row.works_in_place) continue;
    if (type.array) add_array(type.scalar);
    if (!type.array)
      arguments += ", " + (is_stored ? add("global " + name_of(type.scalar) + "*") + "[element]"
                                     : "as_" + std::string(type.scalar == Scalar::Double ? "double(" : "long(") +
                                           add("long") + ")");
  }
  for (const RoutineArray& array : row.arrays) add_array(array.type);
  for (const Scalar type : row.scalar_results) {
    const std::string buffer = add("global " + name_of(type) + "*");
    before += "  " + name_of(type) + " own_" + buffer + ";\n";
    arguments += ", &own_" + buffer;
    after += "  if (is_wanted && !has_more) " + buffer + "[element] = own_" + buffer + ";\n";
  }
  for (const RoutineArray& array : row.scratch) add_array(array.type);

  return {macros_for(schedule),
          "kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))\nvoid " + std::string(kKernelName) + "(" +
              formals +
              ") {\n"
              "  local double exchange[" +
              std::to_string(std::max(tile_doubles(schedule), 3 * schedule.group_size)) +
              "];\n"
              "  const int element = get_group_id(0) / parts;\n"
              "  const lane_group group = {get_local_id(0), GROUP_SIZE, exchange, get_group_id(0) % parts, parts,\n"
              "                            tallies + element * GROUP_TALLIES};\n" +
              before +
              "  const bool is_wanted = step == 0 || running[element];\n"
              "  const bool has_more = is_wanted && " +
              std::string(row.name) + "(" + arguments +
              ");\n"
              "  if (group_rank(group) != 0) return;\n"
              "  goes_on[element] = has_more;\n" +
              after + "}\n"};
}

}  // namespace clstats::ir
