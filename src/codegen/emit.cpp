#include <clstats/error.hpp>

#include "codegen/emitter.hpp"
#include "ir/print.hpp"
#include "ir/range.hpp"

namespace clstats::ir {
namespace {

constexpr int kMaxIndent = 24;

/// Signed overflow is undefined in C, and ours wraps.
bool needs_wrapping(const Node& node) {
  return (node.op == Op::Add || node.op == Op::Sub || node.op == Op::Mul) &&
         node.result()->type.scalar == Scalar::Int && may_wrap(node.op, node.operands[0], node.operands[1]);
}

}  // namespace

void Emitter::line(const std::string& text) {
  text_.append(2 * static_cast<std::size_t>(std::min(depth_, kMaxIndent)), ' ') += text + '\n';
}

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

std::string Emitter::variable_type(Value value) const {
  return varies(value) ? vector_type(scalar_type(value)) : name_of(scalar_type(value));
}

void Emitter::define(Value value, const std::string& expression) {
  line((schedule_.is_resumable ? "" : "const ") + variable_type(value) + " " + name(value) + " = " + expression + ";");
}

void Emitter::emit(const Block& block) {
  skip_to_pause(block);
  for (const Node* node : block.nodes) {
    if (pauses_.contains(node)) place_label(label("enter", *node));
    emit(*node);
  }
}

void Emitter::emit(const Node& node) {
  const Values& x = node.operands;
  if (vector_ && emit_vector_node(node)) return;
  switch (node.kind) {
    case Kind::Parameter: {
      const std::string bits = word(arguments_.parameters.at(node.number));
      return define(node.result(), node.result()->type.scalar == Scalar::Double ? "as_double(" + bits + ")" : bits);
    }
    case Kind::Apply: return emit_op(node);
    case Kind::Call: return emit_call(node);
    case Kind::Pack: return emit_pack(node);
    case Kind::Length: return define_length(node.result(), x[0]);
    case Kind::Read: return define(node.result(), at(slot_of(x[0]), name(x[1])));
    case Kind::Update: return emit_update(node);
    case Kind::Generate:
    case Kind::Scatter:
    case Kind::Reduce: return emit_parallel_loop(node);
    case Kind::Scan: return emit_scan(node);
    case Kind::Run: return emit_routine(node);
    case Kind::Invoke: return emit_invoke(node);
    case Kind::Try: return emit_try(node);
    case Kind::Raise:
    case Kind::Guard:
      return fault_if("!" + name(x[0]), name(x[1]), operands_of(std::span(x).subspan(2)), node.kind == Kind::Raise);
    case Kind::Warn: return line("if (" + name(x[0]) + ") warnings |= 1U << " + std::to_string(node.number) + ";");
    case Kind::Log: return emit_log(operands_of(x));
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
  const bool vector = varies(node.result());
  const std::string width = vector ? "N" : "";
  const Scalar input = node.operands.back()->type.scalar;
  Strings operands = operands_of(node.operands, vector);
  if (const std::string_view exact = info(node.op).exact; !exact.empty())
    return define(node.result(), std::string(exact) + (vector ? "_" : "") + width + "(" + join(operands) + ")");
  std::string pattern(input == Scalar::Double ? info(node.op).on_reals : info(node.op).on_integers);
  if (node.op == Op::Abs && input == Scalar::Double && !vector) pattern = "scalar_" + pattern;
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
    declare_pairs(node);
  }
  if (node.style != CallStyle::Plain) arguments.insert(arguments.begin(), "&" + state);
  define(node.result(), node.callee + "(" + join(arguments) + ")");
}

}  // namespace clstats::ir
