// The kernel, and a C function for each subroutine. That returns a struct of its results and of the task's state, so
// that no caller's variable has its address taken.
#include <algorithm>
#include <utility>

#include "codegen/cost.hpp"
#include "codegen/emitter.hpp"
#include "ir/print.hpp"

namespace clstats::ir {
namespace {

constexpr std::array kExchangedTypes{"double", "int", "long"};

/// The variables that a subroutine takes from its caller and hands back.
constexpr std::array<std::pair<const char*, const char*>, 4> kTaskState{
    {{"uint", "warnings"}, {"bool", "reports"}, {"long", "uniform_steps"}, {"long", "lane_steps"}}};

std::string c_type_of(Value value) { return value->type.array ? "int" : name_of(value->type.scalar); }

std::string declare_buffer(const KernelArguments::Buffer& buffer, std::size_t index) {
  return std::string(buffer.space == Slot::Space::Input ? "global const" : "global") + " char* restrict buffer" +
         std::to_string(index);
}

}  // namespace

std::string Emitter::declaration_of(int index) const {
  const Slot& slot = memory_.slots[index];
  const std::string number = std::to_string(index);
  const std::string type = stored_type(slot.type) + (holds_vectors(index) ? "N" : "");
  if (slot.space == Slot::Space::Private) {
    // Vector code reads and writes whole vectors, whatever its mask.
    const int unit = schedule_.style == Schedule::Style::Vector ? schedule_.vector_width : 1;
    return type + " a" + number + "[" + std::to_string((slot.number + unit - 1) / unit * unit) +
           (schedule_.has_vectors() ? "] __attribute__((aligned(8 * VECTOR_WIDTH))) = {0};" : "];");
  }

  if (slot.space == Slot::Space::Local)
    return "local " + stored_type(slot.type) + "* const a" + number + " = local" + number + ";";
  if (slot.space == Slot::Space::Constant) {
    return "constant " + stored_type(slot.type) + "* const a" + number + " = constants_" + name_of(slot.type) + " + " +
           std::to_string(slot.number) + ";";
  }

  const KernelArguments::Descriptor& descriptor = arguments_.descriptors.at(index);
  const std::string space = slot.in_arena() ? "ARENA " : slot.space == Slot::Space::Input ? "global const " : "global ";
  const std::string pointer = space + type + "*";
  const std::string base = slot.in_arena() ? "arena" : "buffer" + std::to_string(descriptor.buffer);
  std::string start = "(" + pointer + ")(" + base + " + " + word(descriptor.start) + ")";
  if (slot.space == Slot::Space::Lane) start += " + lane";
  if (slot.space == Slot::Space::Output) start += " + (first_output + task) * " + word(descriptor.capacity);
  return pointer + " const a" + number + " = " + start + ";";
}

std::string Emitter::with_slots(const Action& body) {
  std::string outer = std::exchange(text_, "");
  used_slots_.clear();
  body();
  const std::string code = std::exchange(text_, "");
  for (const int slot : used_slots_) line(declaration_of(slot));
  return std::exchange(text_, std::move(outer)) + code;
}

void Emitter::emit_uniform_values(const Block& user) {
  std::set<Value> needed;
  const auto need = [&](const Values& values) {
    for (Value value : values) needed.insert({value, value->length});
  };
  need(user.parameters);
  walk(user, [&](const Node& node) {
    need(node.operands);
    need(node.results);
  });
  const auto& nodes = function_.preamble().nodes;
  const auto is_needed = [&](const Node* node) { return !node->results.empty() && needed.contains(node->result()); };
  std::for_each(nodes.rbegin(), nodes.rend(), [&](const Node* node) {
    if (is_needed(node)) need(node->operands);
  });
  for (const Node* node : nodes) {
    if (is_needed(node) && is_uniform(node->result())) emit(*node);
  }
}

Emitter::Strings Emitter::environment(bool declares) const {
  Strings items;
  const auto add = [&](const std::string& type, const std::string& name) {
    items.push_back(declares ? type + " " + name : name);
  };
  add("TABLE long* restrict", "table");
  add("ARENA char*", "arena");
  add("int", "lane");
  if (logs_) {
    add("global task_status*", "status");
    add("global long*", "log_words");
    add("uint", "log_capacity");
  }
  for (std::size_t k = 0; k < arguments_.buffers.size(); ++k) {
    if (arguments_.buffers[k].space == Slot::Space::Input)
      add("global const char* restrict", "buffer" + std::to_string(k));
  }
  for (const char* type : kExchangedTypes) {
    if (schedule_.lanes_per_task() > 1) add("local " + std::string(type) + "*", std::string("exchange_") + type);
  }
  for (const auto& [type, name] : kTaskState) add(type, name);
  return items;
}

std::string Emitter::subroutine_text(const Node& subroutine) {
  const Node& yield = subroutine.body().terminator();
  const std::string outcome = label("outcome", subroutine);
  std::string head = "typedef struct {\n  task_fault fault;\n";
  for (const auto& [type, name] : kTaskState) head += std::string("  ") + type + " " + name + ";\n";
  for (std::size_t k = 0; k < yield.operands.size(); ++k)
    head += "  " + c_type_of(yield.operands[k]) + " result" + std::to_string(k) + ";\n";
  Strings formals = environment(true);
  for (Value formal : subroutine.body().parameters) formals.push_back(c_type_of(formal) + " " + name(formal));
  head += "} " + outcome + ";\n\nTASK_CODE " + outcome + " " + label("subroutine", subroutine) + "(" + join(formals) +
          ") {\n";

  const bool was_uniform =
      std::exchange(is_uniform_, is_uniform_ && !memory_.per_lane_subroutines.contains(&subroutine));
  const std::string body = with_slots([&] {
    line(outcome + " outcome;");
    line("task_fault fault;");
    if (is_uniform_) line("const lane_group group = {lane, GROUP_SIZE, exchange_double, 0, 1};");
    emit_uniform_values(subroutine.body());
    emit(subroutine.body());
    for (std::size_t k = 0; k < yield.operands.size(); ++k) {
      Value result = yield.operands[k];
      if (result->type.array) stage_operand(yield, k);
      line("outcome.result" + std::to_string(k) + " = " + (result->type.array ? length_of(result) : name(result)) +
           ";");
    }
    line("fault.site = NO_FAULT;");
    place_label("abandon");
    line("outcome.fault = fault;");
    for (const auto& [type, name] : kTaskState) line(std::string("outcome.") + name + " = " + name + ";");
    line("return outcome;");
  });
  used_labels_.erase("abandon");
  is_uniform_ = was_uniform;
  return head + body + "}\n\n";
}

void Emitter::emit_invoke(const Node& invoke) {
  const Block& callee = invoke.target->body();
  Strings arguments = environment(false);
  for (Value formal : callee.parameters) {
    Value argument = invoke.operands[formal->index];
    arguments.push_back(argument->type.array ? length_of(argument) : name(argument));
    if (argument->type.array) copy(slot_of(formal), slot_of(argument), length_of(argument));
  }
  const std::string outcome = label("returned", invoke);
  line("const " + label("outcome", *invoke.target) + " " + outcome + " = " + label("subroutine", *invoke.target) + "(" +
       join(arguments) + ");");
  for (const auto& [type, name] : kTaskState) line(std::string(name) + " = " + outcome + "." + name + ";");
  nest("if (" + outcome + ".fault.site != NO_FAULT)", [&] {
    line("fault = " + outcome + ".fault;");
    line(go_to_landing());
  });
  for (Value result : invoke.results) {
    define(result, outcome + ".result" + std::to_string(result->index));
    if (!result->type.array) continue;
    const auto detour = memory_.detours.find({&callee.terminator(), result->index});
    const int source =
        detour != memory_.detours.end() ? detour->second : slot_of(callee.terminator().operands[result->index]);
    copy(slot_of(result), source, length_of(result));
  }
}

void Emitter::emit_log(const Strings& words) {
  nest("", [&] {
    line("global long* const entry = log_entry(status, log_words, log_capacity, " + std::to_string(words.size()) +
         ");");
    for (std::size_t k = 0; k < words.size(); ++k)
      line("if (entry) entry[" + std::to_string(k) + "] = " + words[k] + ";");
  });
}

void Emitter::emit_warnings() {
  if (is_uniform_) line("warnings = group_union(group, warnings);");
  nest(is_uniform_ ? "if (warnings != 0 && lane == 0)" : "if (warnings != 0)",
       [&] { emit_log({"upsample(task, warnings)"}); });
  line("warnings = 0;");
}

void Emitter::emit_results(const Node& yield) {
  for (std::size_t k = 0; k < yield.operands.size(); ++k) {
    Value result = yield.operands[k];
    const int output = memory_.outputs[k];
    if (vector_ && !result->type.array) {
      store_run(output, "0", stored_vector_of(result));
    } else if (result->type.array) {
      copy(output, slot_of(result), length_of(result));
    } else {
      line((is_uniform_ ? "if (lane == 0) " : "") + at(output, "0") + " = " + name(result) + ";");
    }
  }
}

void Emitter::emit_task_loop() {
  const auto task = [&] {
    line("long uniform_steps = step_limit, lane_steps = step_limit;");
    const std::string body = with_slots([&] {
      emit(function_.body());
      emit_results(function_.body().terminator());
    });
    text_ += body;
  };
  if (schedule_.style == Schedule::Style::Gang) return emit_gangs(task);
  std::string head = "for (long next = get_global_id(0); next < task_count; next += get_global_size(0))";
  if (is_uniform_) head = "for (long next = get_group_id(0); next < task_count; next += get_num_groups(0))";
  // A core takes a run of neighbouring tasks, so that no two write to the same cache line.
  if (schedule_.group_size == 1)
    head = "for (long next = run_start(task_count, 0), end = run_start(task_count, 1); next < end; ++next)";
  const bool takes_runs = schedule_.has_vectors() && !schedule_.is_resumable;
  if (takes_runs) head = "FOR_EACH_RUN(task_count, run_from, run_to) for (long next = run_from; next < run_to; ++next)";
  if (schedule_.refills)
    head =
        "for (long next = resume_at ? 0 : take_task(status); next < task_count; next = resume_at ? 0 : "
        "take_task(status))";
  nest(head, [&] {
    if (schedule_.refills) line("long quantum = REFILL_STEPS;");
    if (schedule_.is_resumable) line("if (resume_at) next = SAVED(1);");
    line("task = next;");
    task();
    if (warns_) emit_warnings();
    if (schedule_.refills) line("refill:;");
  });
}

void Emitter::emit_worker() {
  const bool is_alone = schedule_.group_size == 1;
  line(is_alone ? "const int lane = 0;" : "const int lane = get_local_id(0);");
  line(std::string("ARENA char* const arena = (ARENA char*)arenas + ") + (is_alone ? "WORK_ITEM" : "get_group_id(0)") +
       " * arena_share;");
  line("int task;");
  line("uint warnings = 0;");
  line("task_fault fault;");
  line(is_uniform_ ? "bool reports = lane == 0;" : "bool reports = true;");
  if (is_uniform_) line("const lane_group group = {lane, GROUP_SIZE, exchange_double, 0, 1};");
  if (schedule_.is_resumable) {
    line("int resume_at = resumes ? SAVED(0) : 0;");
    line("if (resume_at == ALL_TASKS_DONE) return;");
    line("SAVED(0) = ALL_TASKS_DONE;");
  }
  emit_uniform_values(function_.body());
  emit_task_loop();
  if (used_labels_.contains("abandon")) {
    line("return;");
    place_label("abandon");
    line("if (reports) report_fault(status, task, task_count, fault);");
  }
}

std::string Emitter::kernel_text() {
  emit_worker();
  Strings formals(kFixedArguments.begin(), kFixedArguments.end());
  for (std::size_t k = 0; k < arguments_.buffers.size(); ++k)
    formals.push_back(declare_buffer(arguments_.buffers[k], k));
  std::string kernel = "kernel UNVECTORIZED __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))\nvoid " +
                       std::string(kKernelName) + "(" + join(formals) + ") {\n";
  // PoCL compiles a kernel's own code three times over, and with it every function that asks which work-item it is.
  if (schedule_.group_size == 1) {
    Strings arguments;
    for (const std::string& formal : formals) arguments.push_back(formal.substr(formal.rfind(' ') + 1));
    return "static TASK_CODE void work(long work_item, long work_items, " + join(formals) + ") {\n" + text_ + "}\n\n" +
           kernel + "  work(get_global_id(0), get_global_size(0), " + join(arguments) + ");\n}\n";
  }
  for (const auto& [type, cells] : exchange_sizes_)
    kernel += "  local " + type + " exchange_" + type + "[" + std::to_string(cells) + "];\n";
  for (int index = 0; const Slot& slot : memory_.slots) {
    if (slot.space == Slot::Space::Local)
      kernel += "  local " + stored_type(slot.type) + " local" + std::to_string(index) + "[" +
                std::to_string(slot.number) + "];\n";
    ++index;
  }
  return kernel + text_ + "}\n";
}

KernelSource Emitter::run() {
  constexpr int kManyLoops = 24;
  constexpr int kMaxConstantWords = 4096;  // half of the constant memory that OpenCL guarantees
  int loops = 0;
  walk(function_, [&](const Node& node) { loops += is_loop(node.kind) ? 1 : 0; });
  is_large_ = loops > kManyLoops;
  warns_ = has_node(function_, [](const Node& node) { return node.kind == Kind::Warn; });
  logs_ = has_node(function_, [](const Node& node) { return node.kind == Kind::Log; });
  if (schedule_.style == Schedule::Style::Vector)
    vector_loops_ = choose_vector_loops(function_, schedule_.vector_width);
  number_pauses(function_.body());
  if (is_uniform_) reserve_exchange("double", std::max(3 * schedule_.group_size, 6));  // room for a fault too

  std::string source;
  for (const auto& [type, pool] : memory_.constants) {
    source += "constant " + stored_type(type) + " constants_" + name_of(type) + "[] = {";
    for (Value item : pool) source += name(item) + ", ";
    source += "0};\n\n";
  }
  for (const Node* node : function_.preamble().nodes) {
    if (node->kind != Kind::Subroutine) continue;
    for (const char* type : kExchangedTypes) {
      if (is_uniform_) reserve_exchange(type, 1);
    }
    source += subroutine_text(*node);
  }
  source += kernel_text();
  const std::string table = arguments_.table_size <= kMaxConstantWords ? "constant" : "global const";
  const std::string place = schedule_.group_size == 1
                                ? "#define WORK_ITEM work_item\n#define WORK_ITEMS work_items\n"
                                : "#define WORK_ITEM get_global_id(0)\n#define WORK_ITEMS get_global_size(0)\n";
  return {macros_for(schedule_) + "#define TABLE " + table + "\n" + place, helpers_ + source, saved_words_};
}

std::string macros_for(const Schedule& schedule) {
  return "#define GROUP_SIZE " + std::to_string(schedule.group_size) + "\n#define VECTOR_WIDTH " +
         std::to_string(schedule.vector_width) + "\n#define LANES_PER_TASK " +
         std::to_string(schedule.lanes_per_task()) + "\n#define HAS_SHUFFLES " + (schedule.has_shuffles ? "1" : "0") +
         "\n#define HAS_MATRIX_UNITS " + (schedule.has_matrix_units ? "1" : "0") + "\n#define ARENA " +
         (schedule.has_local_arena ? "local" : "global") + "\n";
}

KernelSource emit(const Function& function, const Schedule& schedule, const MemoryPlan& memory,
                  const KernelArguments& arguments) {
  return Emitter(function, schedule, memory, arguments).run();
}

}  // namespace clstats::ir
