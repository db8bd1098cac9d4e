#include <clstats/error.hpp>

#include "codegen/emitter.hpp"
#include "ir/print.hpp"
#include "ir/range.hpp"

namespace clstats::ir {
namespace {

/// Signed overflow is undefined in C, and ours wraps.
bool needs_wrapping(const Node& node) {
  return (node.op == Op::Add || node.op == Op::Sub || node.op == Op::Mul) &&
         node.result()->type.scalar == Scalar::Int && may_wrap(node.op, node.operands[0], node.operands[1]);
}

}  // namespace

void Emitter::line(const std::string& text) { text_.append(2 * static_cast<std::size_t>(depth_), ' ') += text + '\n'; }

void Emitter::nest(const std::string& head, const Action& body) {
  if (is_large_ && head.starts_with("for (")) line("#pragma unroll 1");
  line(head.empty() ? "{" : head + " {");
  ++depth_;
  body();
  --depth_;
  line("}");
}

std::string Emitter::join(const Strings& parts) {
  std::string text;
  for (const std::string& part : parts) text += (text.empty() ? "" : ", ") + part;
  return text;
}

std::string Emitter::name(Value value) {
  if (const Literal* literal = constant_of(value))
    return *literal == Literal::of(kIntMin) ? "INT_MIN" : print(*literal);
  if (const Node* parameter = defined_by(value, Kind::Parameter)) return "p" + std::to_string(parameter->number);
  if (value->node == nullptr && value->block->owner == nullptr) return value->index == 0 ? "task" : "first_element";
  return (value->type.array ? "n" : "v") + std::to_string(value->id);  // an array's variable holds its length
}

Emitter::Strings Emitter::operands_of(std::span<const Value> values, bool as_vectors) const {
  Strings names;
  for (Value value : values) names.push_back(as_vectors ? vector_of(value) : name(value));
  return names;
}

std::string Emitter::stored_type(Scalar type) { return name_of(type == Scalar::Bool ? Scalar::Int : type); }

void Emitter::define(Value value, const std::string& expression) {
  const Scalar type = value->type.array ? Scalar::Int : value->type.scalar;
  line("const " + (vectors_.contains(value) ? vector_type(type) : name_of(type)) + " " + name(value) + " = " +
       expression + ";");
}

void Emitter::emit(const Block& block) {
  for (const Node* node : block.nodes) emit(*node);
}

void Emitter::emit(const Node& node) {
  const Values& x = node.operands;
  if (is_vector_code(node) && emit_vector_node(node)) return;
  switch (node.kind) {
    case Kind::Apply: return emit_op(node);
    case Kind::Call: return emit_call(node);
    case Kind::Pack: return emit_pack(node);
    case Kind::Length: return define(node.result(), length_of(x[0]));
    case Kind::Read:
      return define(node.result(), vectors_.contains(x[1]) ? vector_read(node) : at(slot_of(x[0]), name(x[1])));
    case Kind::Update: return emit_update(node);
    case Kind::Generate:
    case Kind::Reduce: return emit_parallel_loop(node);
    case Kind::Scan: return emit_scan(node);
    case Kind::Run: return emit_routine(node);
    case Kind::Check:
      return fault_if("!" + name(x[0]), std::to_string(node.number), operands_of(std::span(x).subspan(1)));
    case Kind::Warn:
      return line("if (" + (vectors_.contains(x[0]) ? "any_lane(" + name(x[0]) + ")" : name(x[0])) +
                  ") warnings |= 1U << " + std::to_string(node.number) + ";");
    case Kind::Scope:
    case Kind::If: return emit_branches(node);
    case Kind::For:
    case Kind::While: return emit_sequential_loop(node);
    case Kind::Exit:
    case Kind::Continue: return emit_jump(node);
    case Kind::Poison:
    case Kind::Product: throw InternalError("a '" + std::string(name_of(node.kind)) + "' reached the emitter");
    default: return;  // leaves have names, and whoever owns a block deals with its Yield
  }
}

void Emitter::emit_op(const Node& node) {
  const bool vector = vectors_.contains(node.result());
  const std::string width = vector ? std::to_string(Schedule::kVectorWidth) : "";
  const Scalar input = node.operands.back()->type.scalar;
  Strings operands = operands_of(node.operands, vector);
  std::string pattern(input == Scalar::Double ? info(node.op).on_reals : info(node.op).on_integers);
  if (needs_wrapping(node)) pattern = "as_int#(" + spell(pattern, {"as_uint#($0)", "as_uint#($1)"}, "") + ")";
  // A vector of truth values is a mask of longs, and OpenCL wants masks as wide as the values they go with.
  if (vector && input == Scalar::Int) {
    if (node.op == Op::Select) operands[0] = "convert_int" + width + "(" + operands[0] + ")";
    if (node.result()->type.scalar == Scalar::Bool) pattern = "convert_long#(" + pattern + ")";
  }
  define(node.result(), spell(pattern, operands, width));
}

void Emitter::emit_call(const Node& node) {
  Strings arguments = operands_of(node.operands);
  const std::string state = "s" + std::to_string(node.result()->id);
  if (node.style == CallStyle::Generator) {
    line("rng_state " + state + " = rng_at(" + join({arguments.begin(), arguments.begin() + 4}) + ");");
    arguments.erase(arguments.begin(), arguments.begin() + 4);
  } else if (node.style == CallStyle::PairedGenerator && !remembered_draws_.contains(&node)) {
    line("draw_pair " + state + " = DRAW_PAIR_EMPTY;");
  }
  if (node.style != CallStyle::Plain) arguments.insert(arguments.begin(), "&" + state);
  define(node.result(), node.callee + "(" + join(arguments) + ")");
}

void Emitter::emit_results(const Node& yield) {
  for (std::size_t k = 0; k < yield.operands.size(); ++k) {
    Value result = yield.operands[k];
    const int output = memory_.outputs[k];
    if (result->type.array) {
      copy(output, slot_of(result), length_of(result));
    } else {
      line((is_uniform_ ? "if (lane == 0) " : "") + at(output, "0") + " = " + name(result) + ";");
    }
  }
}

std::string Emitter::signature() const {
  Strings arguments{"global task_status* status", "int first_element", "int task_count",   "long iteration_limit",
                    "ARENA double* arena",        "long arena_share",  "long first_output"};
  for (const Node* node : function_.preamble().nodes) {
    if (node->kind != Kind::Parameter) continue;
    arguments.push_back(stored_type(node->result()->type.scalar) + " " + name(node->result()));
  }
  for (std::size_t index = 0; index < memory_.slots.size(); ++index) {
    const Slot& slot = memory_.slots[index];
    const std::string pointer = stored_type(slot.type) + "* restrict ";
    const std::string number = std::to_string(index);
    if (slot.space == Slot::Space::Input)
      arguments.push_back("global const " + pointer + "input" + number + ", long first" + number);
    if (slot.space == Slot::Space::Output) arguments.push_back("global " + pointer + "output" + number);
    if (slot.in_arena()) arguments.push_back("long offset" + number);
    if (slot.space == Slot::Space::Output || slot.in_arena()) arguments.push_back("int capacity" + number);
  }
  return "kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))\nvoid " + std::string(kKernelName) + "(" +
         join(arguments) + ")";
}

void Emitter::declare_slots() {
  for (std::size_t index = 0; index < memory_.slots.size(); ++index) {
    const Slot& slot = memory_.slots[index];
    const std::string type = stored_type(slot.type);
    const std::string number = std::to_string(index);
    const std::string pointer = (slot.in_arena() ? "ARENA " : "global ") + type + "* const a" + number + " = ";
    if (slot.space == Slot::Space::Input) {
      line("global const " + type + "* const a" + number + " = input" + number + " - first" + number + ";");
    } else if (slot.space == Slot::Space::Private) {
      line(type + " a" + number + "[" + std::to_string(slot.number) + "];");
    } else if (slot.space == Slot::Space::Output) {
      line(pointer + "output" + number + " + (first_output + next) * capacity" + number + ";");
    } else if (slot.in_arena()) {
      line(pointer + "(ARENA " + type + "*)((ARENA char*)arena + get_group_id(0) * arena_share + offset" + number +
           ")" + (slot.space == Slot::Space::Lane ? " + lane;" : ";"));
    }
  }
}

void Emitter::emit_task_loop() {
  std::string head = "for (long next = get_global_id(0); next < task_count; next += get_global_size(0))";
  if (is_uniform_) head = "for (long next = get_group_id(0); next < task_count; next += get_num_groups(0))";
  // A core takes a run of neighbouring tasks, so that no two write to the same cache line.
  if (schedule_.group_size == 1)
    head = "for (long next = run_start(task_count, 0), end = run_start(task_count, 1); next < end; ++next)";
  nest(head, [&] {
    line("task = next;");
    line("long uniform_iterations = iteration_limit, lane_iterations = iteration_limit;");
    declare_slots();
    emit(function_.body());
    emit_results(function_.body().terminator());
  });
}

KernelSource Emitter::run() {
  constexpr int kManyLoops = 24;
  int loops = 0;
  walk(function_, [&](const Node& node) { loops += is_loop(node.kind) ? 1 : 0; });
  is_large_ = loops > kManyLoops;

  line("const int lane = get_local_id(0);");
  line("int task;");
  line("uint warnings = 0;");
  line("task_fault fault;");
  line(is_uniform_ ? "bool reports = lane == 0;" : "bool reports = true;");
  if (is_uniform_) line("const lane_group group = {lane, GROUP_SIZE, exchange_double[0]};");
  if (is_uniform_) exchange_rows_["double"] = 2;
  emit(function_.preamble());
  emit_task_loop();
  line("report_warnings(status, warnings);");
  if (used_labels_.contains("abandon")) {
    line("return;");
    place_label("abandon");
    line("if (reports) report_fault(status, task, task_count, fault);");
  }

  std::string kernel = signature() + " {\n";
  for (const auto& [type, rows] : exchange_rows_) {
    kernel += "  local " + type + " exchange_" + type + "[" + std::to_string(rows) + "][GROUP_SIZE];\n";
  }
  return {"#define GROUP_SIZE " + std::to_string(schedule_.group_size) + "\n#define LANES_PER_TASK " +
              std::to_string(schedule_.lanes_per_task()) + "\n#define ARENA " +
              (schedule_.has_local_arena ? "local" : "global") + "\n",
          kernel + text_ + "}\n"};
}

KernelSource emit(const Function& function, const Schedule& schedule, const MemoryPlan& memory) {
  return Emitter(function, schedule, memory).run();
}

}  // namespace clstats::ir
