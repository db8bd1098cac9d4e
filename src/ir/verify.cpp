#include "ir/verify.hpp"

#include <algorithm>
#include <clstats/error.hpp>

#include "ir/print.hpp"

namespace clstats::ir {
namespace {

constexpr Type kBool{Scalar::Bool};
constexpr Type kInt{Scalar::Int};
constexpr Type kLong{Scalar::Long};
constexpr Type kDoubles{Scalar::Double, true};

Types concatenate(Types front, const Types& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

bool all_scalar(const Types& types) { return std::ranges::none_of(types, &Type::array); }

bool yields(const Block& block, const Types& types) {
  return !block.nodes.empty() && block.terminator().kind == Kind::Yield &&
         types_of(block.terminator().operands) == types;
}

bool fits_op(Op op, const Types& in) {
  const OpInfo& row = info(op);
  if (std::ssize(in) != row.arity || !all_scalar(in)) return false;
  if ((in.back().scalar == Scalar::Double ? row.on_reals : row.on_integers).empty()) return false;
  if (op == Op::Select) return in[0] == kBool && in[1] == in[2];
  if (op == Op::ScaleBits) return in == Types{kLong, kInt};
  return std::ranges::count(in, in[0]) == row.arity;
}

bool is_well_typed(const Node& node) {
  const Types in = types_of(node.operands);
  const Types out = types_of(node.results);
  const Type item = out.empty() ? kBool : Type{out[0].scalar};
  const Type array{item.scalar, true};
  switch (node.kind) {
    case Kind::Input: return in == Types{kInt};
    case Kind::Apply: return fits_op(node.op, in);
    case Kind::Call:
      return all_scalar(in) &&
             (node.style == CallStyle::Plain ||
              (in.size() >= 4 && Types(in.begin(), in.begin() + 4) == Types{kLong, kInt, kLong, kInt}));
    case Kind::Pack: return in == Types(in.size(), item);
    case Kind::Length: return in.size() == 1 && in[0].array;
    case Kind::Read: return in == Types{array, kInt};
    case Kind::Update: return in == Types{array, kInt, item};
    case Kind::Generate: return in == Types{kInt} && yields(node.body(), {item});
    case Kind::Reduce:
      return in == concatenate({kInt}, out) && all_scalar(out) && yields(node.body(), out) &&
             yields(node.combiner(), out);
    case Kind::Scatter: return in == Types{kInt, array} && yields(node.body(), {kInt, item});
    case Kind::Scan: return in == concatenate(out, out) && all_scalar(out) && yields(node.combiner(), out);
    case Kind::Product: return in == Types{kDoubles, kDoubles, kInt, kInt, kInt};
    case Kind::Run: return !in.empty() && in[0] == kInt;
    case Kind::Invoke: return in == types_of(node.target->body().parameters) && yields(node.target->body(), out);
    case Kind::Raise:
    case Kind::Guard:
      return in.size() >= 2 && in[0] == kBool && in[1] == kInt && all_scalar(in) && in.size() <= 2 + kMaxCheckDetails;
    case Kind::Try: return std::ssize(out) >= Caught::kCount;
    case Kind::Warn: return in == Types{kBool} && node.number < kMaxWarnings;
    case Kind::Log: return in == Types(in.size(), {Scalar::Long});
    case Kind::If: return in == Types{kBool} && node.blocks.size() == 2;
    case Kind::For: return in == concatenate({kInt}, out);
    case Kind::While: return in == out;
    case Kind::Exit: return in == types_of(node.target->results);
    case Kind::Continue: return in == types_of(node.target->results) && is_sequential_loop(node.target->kind);
    default: return true;
  }
}

bool reaches_target(const Node& jump) {
  const Node* owner = jump.parent->owner;
  while (owner != nullptr && owner != jump.target && !is_parallel_loop(owner->kind)) owner = owner->parent->owner;
  return owner != nullptr && !is_parallel_loop(owner->kind);
}

/// The rule that the node breaks, if any.
const char* fault_in(const Node& node) {
  const Node* owner = node.parent->owner;
  if (!std::ranges::all_of(node.operands, [&](Value x) { return is_visible(x, node.parent, node.position); })) {
    return "uses a value that is not defined on every path to it";
  }
  if (std::ranges::any_of(node.blocks, [](const Block* block) {
        return block->nodes.empty() || !is_terminator(block->terminator().kind);
      })) {
    return "has a block with no terminator";
  }
  if (node.kind == Kind::Subroutine && node.parent->parent != nullptr) return "is not in the preamble";
  if (is_terminator(node.kind) && &node != &node.parent->terminator()) return "is not last in its block";
  if (is_jump(node.kind) && !reaches_target(node)) return "cannot reach its target";
  const bool in_parallel_loop = owner != nullptr && is_parallel_loop(owner->kind);
  if (node.kind == Kind::Scan && !in_parallel_loop) return "is not directly in a generate or reduce";
  if (node.kind == Kind::Yield && owner != nullptr && !in_parallel_loop && owner->kind != Kind::Scan &&
      owner->kind != Kind::Subroutine) {
    return "has nothing to yield to";
  }
  return is_well_typed(node) ? nullptr : "has operands of the wrong types";
}

}  // namespace

void verify(const Function& function) {
  walk(function, [&](const Node& node) {
    if (const char* fault = fault_in(node)) {
      throw InternalError("a '" + std::string(name_of(node.kind)) + "' " + fault + ", in\n" + print(function));
    }
  });
}

}  // namespace clstats::ir
