#include "tensor/sweep.hpp"

#include <algorithm>
#include <utility>

#include "tensor/skeleton.hpp"

namespace clstats::tensor {
namespace {

/// Room for the totals that the splits leave for their collector, in inst/cl/tensor/totals.cl.
std::size_t partial_bytes(const Sweep& sweep, const Layout& layout, const Schedule& plan) {
  constexpr std::int64_t kBytesEach = 16;
  const std::int64_t cells = plan.blocks * (plan.group_size / plan.members);
  const std::int64_t totals =
      std::ranges::count(sweep.targets, true, &Target::reduced) * (layout.reduces_inner() ? 1 : layout.width());
  return plan.splits == 1 ? 0 : plan.splits * cells * totals * kBytesEach;
}

/// A chain's only text that can be wrong is its users' expressions.
[[noreturn]] void blame_expressions(const Chain& chain, const Error& error) {
  Strings quoted;
  for (const Instruction& instruction : chain.instructions) {
    if (instruction.op == nullptr || !instruction.op->expressions) continue;
    Strings all = instruction.op->expressions->backward;
    all.insert(all.begin(), instruction.op->expressions->forward);
    quoted.push_back(instruction.op->name + " (`" + join(all, "`, `") + "`)");
  }
  if (quoted.empty()) throw;
  throw Error("In " + join(quoted, " or ") + ": " + error.what());
}

std::pair<Schedule, runtime::Program> plan_and_program(Context& context, const Chain& chain, const Sweep& sweep,
                                                       const Layout& layout) {
  for (std::size_t widest = SIZE_MAX;;) {
    const Schedule plan = schedule(layout, context, widest);
    runtime::Program program;
    try {
      program = context.program(sweep_key(chain, sweep, layout, plan.group_size),
                                [&] { return sweep_source(chain, sweep, layout, plan.group_size); });
    } catch (const Error& error) {
      blame_expressions(chain, error);
    }
    widest = context.device().fitting_group(program, kSweepKernel, plan.group_size);
    if (std::cmp_equal(widest, plan.group_size)) return {plan, std::move(program)};
  }
}

}  // namespace

Source Source::of_number(Context& context, const Operand& number, DType dtype) {
  const auto as = [&]<class Number>(DType passed, Number) {
    const auto convert = []<class Held>(const Held& held) -> Number {
      if constexpr (std::is_arithmetic_v<Held>) return static_cast<Number>(held);
      throw InternalError("a tensor was taken for a number");
    };
    return Source{{&context, passed}, Kind::Number, std::visit(convert, number.held())};
  };
  if (dtype == DType::Float64) return as(dtype, 0.0);
  return is_float(dtype) ? as(DType::Float32, 0.0F) : as(DType::Int64, std::int64_t{});
}

Source Source::of_position(Context& context, const Shape& shape, Axes axes) {
  const Shape among = reduced_shape(shape, ~axes, true);
  return {spread({&context, DType::Int64, among, packed_strides(among)}, shape, ~axes), Kind::Position};
}

std::size_t Chain::add(Source source) {
  sources.push_back(std::move(source));
  return add(Instruction{.dtype = sources.back().array.dtype});
}

std::size_t Chain::add(Instruction instruction) {
  instructions.push_back(std::move(instruction));
  return instructions.size() - 1;
}

Strings Chain::op_names() const {
  Strings names;
  for (const Instruction& instruction : instructions) {
    if (instruction.op != nullptr && std::ranges::count(names, instruction.op->name) == 0)
      names.push_back(instruction.op->name);
  }
  return names;
}

void run(const Chain& chain, const Sweep& sweep) {
  Context& context = *sweep.targets[0].array.context;
  const Layout layout(chain, sweep);
  if (layout.cells() == 0) return;
  const auto [plan, program] = plan_and_program(context, chain, sweep, layout);

  std::vector<runtime::KernelArgument> arguments;
  arguments.reserve(8 + (layout.axes().size() + 2) * (chain.sources.size() + sweep.targets.size()));
  arguments.insert(arguments.end(), {layout.axes()[0].size, layout.cells()});
  for (std::size_t axis = 0; axis < layout.axes().size(); ++axis) arguments.emplace_back(layout.extent(axis));
  const SharedBuffer tickets = context.tickets(plan.splits == 1 ? 0 : plan.blocks);
  const runtime::Buffer partials = context.device().allocate(partial_bytes(sweep, layout, plan));
  if (layout.reduces()) {
    arguments.insert(arguments.end(),
                     {layout.turns(), static_cast<std::int32_t>(plan.members), static_cast<std::int32_t>(plan.splits),
                      reduced_count(sweep.shape, sweep.axes), tickets.get(), &partials});
  }
  std::size_t index = 0;
  const auto pass = [&](const Array& array) {
    if (array.buffer) arguments.emplace_back(array.buffer.get());
    arguments.emplace_back(array.offset);
    for (std::size_t axis = layout.spacing(index) == Spacing::Apart ? 0 : 1; axis < layout.axes().size(); ++axis) {
      arguments.emplace_back(layout.axes()[axis].strides[index]);
    }
  };
  for (const Source& source : chain.sources) {
    source.kind == Source::Kind::Number ? arguments.push_back(source.number) : pass(source.array);
    ++index;
  }
  for (const Target& target : sweep.targets) {
    pass(target.array);
    ++index;
  }
  context.launch(program, kSweepKernel, arguments, plan.blocks * plan.splits, plan.group_size);
}

void store(Source from, const Array& to) {
  Chain chain;
  std::size_t value = chain.add(std::move(from));
  if (chain.instructions[value].dtype != to.dtype)
    value = chain.add({&identity_op(), to.dtype, to.dtype, false, {value}});
  run(chain, {to.shape, {{value, to}}});
}

Array packed_copy(const Array& array) {
  Array copy = allocate(*array.context, array.dtype, array.shape);
  copy.weak = array.weak;
  store({array}, copy);
  return copy;
}

Array zeros(Context& context, DType dtype, const Shape& shape) {
  Array array = allocate(context, dtype, shape);
  store(Source::of_number(context, 0, dtype), array);
  return array;
}

void reduce_into(const Array& array, const Array& totals, Reduction reduction) {
  Chain chain;
  const std::size_t value = chain.add(Source{array});
  run(chain, {array.shape, {{value, totals, true}}, repeated_axes(totals.shape, array.shape), reduction});
}

}  // namespace clstats::tensor
