// The kernel around a formula: finding a pack's place, loading it, and storing or reducing it. The formula is written
// once. The last pack of a row, which may be short, loads its last value into the spare lanes and stores none of them.
#include "tensor/skeleton.hpp"

#include <algorithm>
#include <clstats/tensor/kernel.hpp>

#include "link/link.hpp"
#include "tensor/packs.hpp"

namespace clstats::tensor {
namespace {

/// One of the kernel's arrays, with the text that reaches into it.
struct Access {
  std::size_t index;
  DType dtype;
  Source::Kind kind;
  Spacing spacing;

  std::string name(std::string_view stem) const { return numbered(stem, index); }
  std::string stride(std::size_t axis) const {
    if (axis == 0 && spacing != Spacing::Apart) return spacing == Spacing::Same ? "0" : "1";
    return numbered(name("stride") + "_", axis);
  }
  /// The type of a value once it is out of the buffer.
  std::string type() const { return std::string(info(dtype == DType::Float16 ? DType::Float32 : dtype).stored); }
  std::string place(const std::string& lane) const { return name("at") + " + " + lane + " * " + stride(0); }

  std::string load_lane(const std::string& lane) const {
    if (kind != Source::Kind::Memory) return kind == Source::Kind::Number ? name("a") : place(lane);
    return dtype == DType::Float16 ? "vload_half(" + place(lane) + ", " + name("a") + ")"
                                   : name("a") + "[" + place(lane) + "]";
  }

  std::string store_lane(const std::string& value) const {
    if (dtype == DType::Float16) return "vstore_half(" + value + ", " + place("lane") + ", " + name("a") + ")";
    return name("a") + "[" + place("lane") + "] = " + value;
  }
};

class Skeleton {
 public:
  Skeleton(const Chain& chain, const Sweep& sweep, const Layout& layout)
      : sweep_(sweep),
        layout_(layout),
        formula_(lower(chain, sweep)),
        packs_(code_, formula_, layout.width(), chain.fast_math) {
    std::size_t index = 0;
    for (const Source& source : chain.sources) {
      sources_.push_back({index, source.array.dtype, source.kind, layout.spacing(index)});
      ++index;
    }
    for (const Target& target : sweep.targets) {
      (target.reduced ? reduced_ : stored_)
          .push_back({index, target.array.dtype, Source::Kind::Memory, layout.spacing(index)});
      ++index;
    }
  }

  std::string assemble(std::int64_t group_size) {
    code_.nest(signature(), [&] { layout_.reduces() ? emit_reduction() : emit_map(); });
    std::string preamble = numbered("#define GROUP_SIZE ", group_size) + "\n#define TENSOR_REAL " +
                           packs_.type_of(ir::Scalar::Double) + "\n";
    if (layout_.reduces()) preamble += reduction_macros();
    const std::string users = formula_.definitions.empty() ? "" : kPrimitivePreamble + formula_.definitions;
    return link::assemble(users + code_.text(), preamble);
  }

 private:
  std::size_t rank() const { return layout_.axes().size(); }
  ir::Value result_of(const Access& target) const {
    return formula_.function.results()[target.index - sources_.size()];
  }
  std::string type_of(const Access& target) const { return packs_.type_of(result_of(target)->type.scalar); }
  /// The totals that one lane has. An extreme's two targets are one total.
  std::size_t lane_totals() const { return is_extreme(sweep_.reduction) ? 1 : reduced_.size(); }
  std::string total(const std::string& lane, std::size_t k) const {
    return "[" + lane + numbered(" * ", lane_totals()) + numbered(" + ", k) + "]";
  }

  std::string signature() const {
    Strings parameters{"long size", "ulong cells"};
    for (std::size_t axis = 0; axis < rank(); ++axis) parameters.push_back(numbered("ulong extent", axis));
    if (layout_.reduces()) {
      parameters.insert(parameters.end(), {"ulong turns", "uint members", "uint splits", "long count",
                                           "global uint* tickets", "global uint* partials"});
    }
    std::vector<Access> all = sources_;
    std::ranges::merge(stored_, reduced_, std::back_inserter(all), {}, &Access::index, &Access::index);
    for (const Access& access : all) {
      const std::string type(info(access.dtype).stored);
      if (access.kind == Source::Kind::Number) {
        parameters.push_back(type + " " + access.name("a"));
        continue;
      }
      if (access.kind == Source::Kind::Memory) {
        parameters.push_back((access.index < sources_.size() ? "global const " : "global ") + type + "* restrict " +
                             access.name("a"));
      }
      parameters.push_back("long " + access.name("offset"));
      for (std::size_t axis = access.spacing == Spacing::Apart ? 0 : 1; axis < rank(); ++axis) {
        parameters.push_back("long " + access.stride(axis));
      }
    }
    return "kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))\nvoid " + std::string(kSweepKernel) + "(" +
           join(parameters) + ")";
  }

  std::string reduction_macros() const {
    const bool whole = result_of(reduced_[0])->type.scalar == ir::Scalar::Long;
    const auto [name, identity] = [&]() -> std::pair<std::string, std::string> {
      switch (sweep_.reduction) {
        case Reduction::Product: return {"PRODUCT", "1"};
        case Reduction::Max: return {"MAX", whole ? "LONG_MIN" : "-INFINITY"};
        case Reduction::Min: return {"MIN", whole ? "LONG_MAX" : "INFINITY"};
        default: return {"SUM", "0"};
      }
    }();
    Strings macros{name, "IDENTITY " + identity, "VALUE " + type_of(reduced_[0]),
                   numbered("TOTALS ", lane_totals() * (layout_.reduces_inner() ? 1 : layout_.width())),
                   numbered("NEIGHBOURS_SHARE ", layout_.reduces_inner() ? 1 : 0)};
    if (whole) macros.emplace_back("WHOLE");
    return "#define TENSOR_" + join(macros, "\n#define TENSOR_") + "\n";
  }

  /// Splits a cell's or a turn's number into a position i<axis> on each of its axes.
  void emit_positions(std::string number, bool reduced) {
    std::vector<std::size_t> axes;
    for (std::size_t axis = 0; axis < rank(); ++axis) {
      if (layout_.axes()[axis].reduced == reduced) axes.push_back(axis);
    }
    for (const std::size_t axis : axes) {
      const std::string extent = numbered("extent", axis);
      code_.line(numbered("const long i", axis) + " = " + number + (axis == axes.back() ? "" : " % " + extent) +
                 (axis == 0 ? " * " + packs_.width() : "") + ";");
      if (axis == 0) code_.line("const int lanes = min(size - i0, " + packs_.width() + "L);");
      number += " / " + extent;
    }
  }

  void emit_places(const std::vector<Access>& accesses, bool with_reduced_axes = true) {
    for (const Access& access : accesses) {
      if (access.kind == Source::Kind::Number) continue;
      Strings terms{access.name("offset")};
      for (std::size_t axis = 0; axis < rank(); ++axis) {
        if (with_reduced_axes || !layout_.axes()[axis].reduced)
          terms.push_back(numbered("i", axis) + " * " + access.stride(axis));
      }
      code_.line("const long " + access.name("at") + " = " + join(terms, " + ") + ";");
    }
  }

  /// Some drivers split vloadn into scalar loads, since it promises no alignment.
  std::string load_pack(const Access& source) const {
    const std::string pointer = source.name("a") + " + " + source.name("at");
    const std::string& width = packs_.width();
    if (source.dtype == DType::Float16)
      return (layout_.is_aligned() ? "vloada_half" : "vload_half") + width + "(0, " + pointer + ")";
    if (layout_.is_aligned()) return "*(global const " + source.type() + width + "*)(" + pointer + ")";
    return "vload" + width + "(0, " + pointer + ")";
  }

  std::string store_pack(const Access& target) const {
    const std::string pointer = target.name("a") + " + " + target.name("at");
    const std::string& width = packs_.width();
    const std::string arguments = width + "(" + target.name("m") + ", 0, " + pointer + ")";
    if (target.dtype == DType::Float16) return (layout_.is_aligned() ? "vstorea_half" : "vstore_half") + arguments;
    if (layout_.is_aligned()) return "*(global " + target.type() + width + "*)(" + pointer + ") = " + target.name("m");
    return "vstore" + arguments;
  }

  /// Moves all whole packs in one branch, so that the accesses are in flight together.
  template <class Move>
  void emit_moves(const std::vector<Access>& accesses, const Move& move) {
    if (accesses.empty()) return;
    for (const bool whole : {true, false}) {
      code_.nest(whole ? "if (lanes == " + packs_.width() + ")" : "else", [&] {
        for (const Access& access : accesses)
          move(access, whole && access.spacing == Spacing::Adjacent && access.kind == Source::Kind::Memory, whole);
      });
    }
  }

  void emit_loads() {
    emit_places(sources_);
    for (const Access& source : sources_) code_.line(source.type() + packs_.width() + " " + source.name("m") + ";");
    emit_moves(sources_, [&](const Access& source, bool at_once, bool whole) {
      if (at_once || source.spacing == Spacing::Same) {
        return code_.line(source.name("m") + " = " + (at_once ? load_pack(source) : source.load_lane("0")) + ";");
      }
      packs_.each_lane(Packs::lane_of(source.type(), source.name("m")) + " = " +
                       source.load_lane(whole ? "lane" : "min(lane, lanes - 1)"));
    });
    for (const Access& source : sources_) {
      const std::string type = packs_.type_of(scalar_of(source.dtype));
      code_.line("const " + type + packs_.width() + " " + source.name("p") + " = " +
                 packs_.converted(type, source.name("m")) + (source.dtype == DType::Bool ? " != 0;" : ";"));
    }
  }

  void emit_pack() {
    emit_loads();
    for (const Access& target : stored_) {
      const std::string value = (target.dtype == DType::Bool ? "-" : "") + packs_.emit(result_of(target));
      code_.line("const " + target.type() + packs_.width() + " " + target.name("m") + " = " +
                 packs_.converted(target.type(), value) + ";");
    }
    emit_places(stored_);
    emit_moves(stored_, [&](const Access& target, bool at_once, bool /*whole*/) {
      if (at_once) return code_.line(store_pack(target) + ";");
      packs_.each_lane("if (lane < lanes) " + target.store_lane(Packs::lane_of(target.type(), target.name("m"))));
    });
  }

  void emit_map() {
    code_.line("const ulong cell = get_global_id(0);");
    code_.line("if (cell >= cells) return;");
    emit_positions("cell", false);
    emit_pack();
  }

  void emit_turn() {
    emit_positions("turn", true);
    emit_pack();
    Strings terms;
    for (const Access& target : reduced_) {
      code_.line("const " + type_of(target) + packs_.width() + " " + target.name("m") + " = " +
                 packs_.emit(result_of(target)) + ";");
      terms.push_back(Packs::lane_of(type_of(target), target.name("m")));
    }
    for (std::size_t k = 0; k < lane_totals(); ++k) {
      const std::string running = "running" + total("lane", k);
      packs_.each_lane("if (lane < lanes) " + running + " = tensor_combine(" + running + ", (tensor_total){" +
                       terms[k] + ", " + (is_extreme(sweep_.reduction) ? terms[1] : "0") + "})");
    }
  }

  void emit_reduction() {
    const std::string lane = layout_.reduces_inner() ? "0" : "lane";
    code_.line("local tensor_total exchange[GROUP_SIZE];");
    code_.line("local int collects;");
    code_.line("const tensor_share share = tensor_share_of(members, splits, turns);");
    // Two arrays, since one that is indexed at run time cannot stay in registers.
    code_.line(numbered("tensor_total running[", lane_totals() * layout_.width()) + "], totals[TENSOR_TOTALS];");
    for (std::size_t k = 0; k < lane_totals(); ++k) {
      packs_.each_lane("running" + total("lane", k) + " = totals" + total(lane, k) + " = tensor_no_total()");
    }
    emit_positions("share.cell", false);
    code_.nest("for (ulong turn = share.first_turn; share.cell < cells && turn < share.end_turn; turn += members)",
               [&] { emit_turn(); });
    for (std::size_t k = 0; k < lane_totals(); ++k) {
      const std::string folded = "totals" + total(lane, k);
      packs_.each_lane(folded + " = tensor_combine(" + folded + ", running" + total("lane", k) + ")");
    }

    code_.line(
        "if (!tensor_gather(totals, share, exchange, &collects, tickets, partials) || share.cell >= cells) return;");
    emit_places(reduced_, false);
    for (std::size_t k = 0; k < reduced_.size(); ++k) {
      std::string value = k < lane_totals() ? "totals" + total("lane", k) + ".value" : "totals[lane].extra";
      if (sweep_.reduction == Reduction::Mean) value += " / count";
      if (reduced_[k].dtype == DType::Bool) value += " != 0";
      code_.line("for (int lane = 0; lane < " + std::string(layout_.reduces_inner() ? "1" : "lanes") + "; ++lane) " +
                 reduced_[k].store_lane(value) + ";");
    }
  }

  const Sweep& sweep_;
  const Layout& layout_;
  Formula formula_;
  Code code_;
  Packs packs_;
  std::vector<Access> sources_, stored_, reduced_;
};

template <class... Parts>
void append_bytes(std::string& key, Parts... parts) {
  (key.append(reinterpret_cast<const char*>(&parts), sizeof parts), ...);
}

}  // namespace

std::string sweep_source(const Chain& chain, const Sweep& sweep, const Layout& layout, std::int64_t group_size) {
  return Skeleton(chain, sweep, layout).assemble(group_size);
}

std::string sweep_key(const Chain& chain, const Sweep& sweep, const Layout& layout, std::int64_t group_size) {
  std::string key;
  key.reserve(32 * chain.instructions.size() + 128);
  const Seed seed = sweep.seed.value_or(Seed{SIZE_MAX, SIZE_MAX});
  append_bytes(key, chain.instructions.size(), sweep.targets.size(), layout.axes().size(), chain.fast_math,
               sweep.reduction, seed, layout.is_aligned(), group_size);
  for (const Instruction& instruction : chain.instructions) {
    append_bytes(key, static_cast<const void*>(instruction.op), instruction.dtype, instruction.operand_dtype,
                 instruction.detached);
    for (const std::size_t operand : instruction.operands) append_bytes(key, operand);
  }
  std::size_t array = 0;
  for (const Source& source : chain.sources) append_bytes(key, source.kind, layout.spacing(array++));
  for (const Target& target : sweep.targets) {
    append_bytes(key, target.value, target.array.dtype, target.reduced, layout.spacing(array++));
  }
  for (const Layout::Axis& axis : layout.axes()) append_bytes(key, axis.reduced);
  return key;
}

}  // namespace clstats::tensor
