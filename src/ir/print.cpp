#include "ir/print.hpp"

#include <cmath>
#include <unordered_map>

#include "support/decimal.hpp"

namespace clstats::ir {
namespace {

/// Numbers values and jump targets in order of appearance, so that dead code leaves no trace.
class Printer {
 public:
  std::string print(const Function& function) {
    text_ = "function";
    declare(function.body().parameters);
    text_ += " {\n";
    for (const Node* node : function.preamble().nodes) print(*node, 1);
    for (const Node* node : function.body().nodes) print(*node, 1);
    return text_ + "}\n";
  }

 private:
  static std::string number(std::unordered_map<const void*, std::size_t>& numbers, const void* thing) {
    return std::to_string(numbers.try_emplace(thing, numbers.size()).first->second);
  }

  std::string name(Value value) {
    const Literal* literal = constant_of(value);
    return literal != nullptr ? ir::print(*literal) : "%" + number(values_, value);
  }

  std::string declaration(const Values& values) {
    std::string list;
    for (Value value : values) {
      list += (list.empty() ? "" : ", ") + name(value) + ": " + name_of(value->type.scalar);
      if (value->type.array) list += "[]";
      if (value->node == nullptr && value->block->owner != nullptr && value->block->owner->kind == Kind::Subroutine)
        list += value->length != nullptr ? " of " + name(value->length) : bounds(value);
    }
    return list;
  }

  void declare(const Values& parameters) {
    if (!parameters.empty()) text_ += " (" + declaration(parameters) + ")";
  }

  std::string head(const Node& node) {
    std::string kind(name_of(node.kind));
    switch (node.kind) {
      case Kind::Apply: return std::string(info(node.op).name);
      case Kind::Call: return (node.style == CallStyle::Plain ? "call " : "draw ") + node.callee;
      case Kind::Run: return (node.pauses ? "pausing " : "") + std::string(info(node.routine).name);
      case Kind::Parameter:
      case Kind::Input:
      case Kind::Poison:

      case Kind::Warn:
        return kind + " #" + std::to_string(node.number) + (node.kind == Kind::Parameter ? bounds(node.result()) : "");
      case Kind::Subroutine:
      case Kind::Scope:
      case Kind::Try:
      case Kind::If:
      case Kind::For:
      case Kind::While:
        return (node.accumulates         ? "accumulating "
                : node.pauses            ? "pausing "
                : node.is_optional       ? "optional "
                : node.collects_warnings ? "collecting "
                                         : "") +
               kind + " @" + number(labels_, &node);
      default: return node.target != nullptr ? kind + " @" + number(labels_, node.target) : kind;
    }
  }

  /// A parameter's range is a promise that later code relies on.
  static std::string bounds(Value value) {
    if (value->range.low == kIntMin && value->range.high == kIntMax) return "";
    return " in " + std::to_string(value->range.low) + ".." + std::to_string(value->range.high);
  }

  void print(const Node& node, std::size_t depth) {
    if (node.kind == Kind::Constant) return;
    const std::string indent(2 * depth, ' ');
    text_ += indent;
    if (!node.results.empty()) text_ += declaration(node.results) + " = ";
    text_ += head(node);
    for (const Value& operand : node.operands) text_ += (&operand == node.operands.data() ? " " : ", ") + name(operand);
    for (const Block* block : node.blocks) {
      declare(block->parameters);
      text_ += " {\n";
      for (const Node* inner : block->nodes) print(*inner, depth + 1);
      text_ += indent + "}";
    }
    text_ += '\n';
  }

  std::string text_;
  std::unordered_map<const void*, std::size_t> values_;
  std::unordered_map<const void*, std::size_t> labels_;
};

}  // namespace

std::string print(const Function& function) { return Printer().print(function); }

std::string print(Literal literal) {
  if (literal.type == Scalar::Bool) return literal.bits != 0 ? "true" : "false";
  if (literal.type != Scalar::Double) return std::to_string(literal.bits) + (literal.type == Scalar::Long ? "L" : "");
  if (!std::isfinite(literal.real())) return "as_double(" + std::to_string(literal.bits) + "L)";
  const std::string text = shortest_decimal(literal.real());
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string spell(std::string_view pattern, const std::vector<std::string>& operands, const std::string& width) {
  std::string text;
  for (std::size_t k = 0; k < pattern.size(); ++k) {
    if (pattern[k] == '$') {
      text += operands.at(pattern[++k] - '0');
    } else {
      text += pattern[k] == '#' ? width : std::string(1, pattern[k]);
    }
  }
  return text;
}

std::string name_of(Scalar type) {
  constexpr std::array kNames{"bool", "int", "long", "double"};
  return kNames.at(static_cast<std::size_t>(type));
}

std::string_view name_of(Kind kind) {
  constexpr std::array kNames{"constant", "parameter", "input",      "poison",   "apply",  "call",    "pack",
                              "length",   "read",      "update",     "generate", "reduce", "scatter", "scan",
                              "product",  "run",       "subroutine", "invoke",   "raise",  "guard",   "warn",
                              "log",      "scope",     "try",        "if",       "for",    "while",   "exit",
                              "continue", "yield",     "unreachable"};
  return kNames.at(static_cast<std::size_t>(kind));
}

}  // namespace clstats::ir
