// The OpenCL C emitter, shared by the emit_*.cpp files.
//
// One lowering serves every schedule. Code is either *uniform* code, which all lanes of a work-group run in step with
// equal scalars, so that barriers are legal; or *per-lane* code, which a lane runs by itself. A kernel is uniform code
// under the group schedule and per-lane code otherwise, and the body of a parallel loop is always per-lane.
//
// A *fault* (a failed check, a slot too small, a metered loop out of steps) jumps to the nearest *landing*: the end of
// a shared loop, of a Try or of the function. A Try keeps errors, and passes other faults on; a subroutine returns
// them. Uniform code meets a fault in all lanes at once, and they leave together. A lane that meets one in its share of
// a loop leaves only that loop; the group then finds the earliest faulty iteration, and leaves together. This follows
// Futhark's protocol for failures under barriers.
#pragma once

#include <set>
#include <unordered_map>

#include "codegen/emit.hpp"
#include "codegen/vectors.hpp"

namespace clstats::ir {

class Emitter {
 public:
  Emitter(const Function& function, const Schedule& schedule, const MemoryPlan& memory,
          const KernelArguments& arguments)
      : function_(function),
        schedule_(schedule),
        memory_(memory),
        arguments_(arguments),
        is_uniform_(schedule.lanes_per_task() > 1) {}

  KernelSource run();

 private:
  using Strings = std::vector<std::string>;
  using Action = std::function<void()>;

  // emit.cpp: text and scalars
  void line(const std::string& text);
  void nest(const std::string& head, const Action& body);
  static std::string join(const Strings& parts);
  static std::string name(Value value);
  Strings operands_of(std::span<const Value> values, bool as_vectors = false) const;
  static std::string stored_type(Scalar type);
  /// An array's variable holds its length.
  static Scalar scalar_type(Value value) { return value->type.array ? Scalar::Int : value->type.scalar; }
  std::string variable_type(Value value) const;
  void define(Value value, const std::string& expression);
  void emit(const Block& block);
  void emit(const Node& node);
  void emit_op(const Node& node);
  void emit_call(const Node& node);

  // emit_functions.cpp: the kernel, and a C function for each subroutine
  /// The text that `body` emits, after the declarations of the slots that it uses.
  std::string with_slots(const Action& body);
  std::string declaration_of(int index) const;
  std::string word(int position) const { return "table[" + std::to_string(position) + "]"; }
  void emit_uniform_values(const Block& user);
  /// What every subroutine is given, as declarations or as arguments.
  Strings environment(bool declares) const;
  std::string subroutine_text(const Node& subroutine);
  void emit_invoke(const Node& invoke);
  void emit_log(const Strings& words);
  /// Logs those of the task that has just ended.
  void emit_warnings();
  void emit_results(const Node& yield);
  void emit_task_loop();
  void emit_worker();
  std::string kernel_text();

  // emit_control.cpp
  std::string go_to_landing();
  void note_fault(const std::string& site, const Strings& details, bool is_error);
  void fault_if(const std::string& condition, const std::string& site, const Strings& details = {},
                bool is_error = false);
  void emit_try(const Node& node);
  void declare_results(const Node& node);
  void transfer_arrays(const Node& from, std::span<const Value> values, const Node& target);
  void emit_transfer(const Node& from, std::span<const Value> values, const Node& target);
  void emit_jump(const Node& jump);
  void emit_branches(const Node& node);
  /// Charges a metered loop for an iteration, or with `times` for several.
  void meter(const Node& loop, const std::string& times);
  void emit_sequential_loop(const Node& node);
  std::string label(const std::string& role, const Node& node);
  void place_label(const std::string& label);

  // emit_arrays.cpp
  int slot_of(Value array) const { return memory_.slot_of.at(array); }
  /// Whether all lanes of the group see one copy of this slot.
  bool is_shared(int slot) const {
    const Slot::Space space = memory_.slots[slot].space;
    return is_uniform_ && space != Slot::Space::Private && space != Slot::Space::Lane;
  }
  /// In vector code, the greatest.
  std::string length_of(Value array) const { return greatest(scalar_part(array)); }
  void define_length(Value result, Value array);
  std::string array_name(int slot) const;
  std::string at(int slot, const std::string& index) const;
  void reserve(int slot, const std::string& length);
  void write_to(int slot, const Action& writes);
  void write_alone(int slot, const Action& writes);
  void copy(int to, int from, const std::string& length);
  /// The slot that holds operand `k` of `node`, after any detour.
  int stage_operand(const Node& node, std::size_t k);
  void store(int slot, Value index, Value value, bool may_skip = false);
  void emit_pack(const Node& node);
  void start_as_copy(Value result, Value array);
  void emit_update(const Node& node);
  void emit_routine(const Node& node);

  // emit_loops.cpp
  void declare_pairs(const Node& draw);
  void declare_loop_state(const Node& loop);
  void combine(const Node& node, const Strings& totals, const Strings& values);
  /// With `plain_sum`, the iteration's term is added to that and not to the loop's totals.
  void emit_iteration(const Node& loop, const std::string& plain_sum = "");
  /// Cuts a sum into runs of iterations, in multiples of `step`. `run` gets their bounds, and a name for their
  /// sum.
  using Run = std::function<void(const std::string&, const std::string&, const std::string&)>;
  void for_each_run(const Node& sum, int step, const Run& run);
  void emit_per_lane_loop(const Node& loop);
  void emit_strided_iterations(const Node& loop);
  void leave_if_stuck(const Node& loop);
  void emit_shared_loop(const Node& loop);
  void reserve_exchange(const std::string& type, int cells);
  /// The places in local memory for these values, of one of the `owners`, who are by default the lanes.
  Strings exchange_cells(const Values& values, const std::string& owner, int owners = 0);
  void assign(const Strings& places, const Strings& values);
  void combine_lanes_by_shuffles(const Node& reduce);
  void combine_lanes(const Node& reduce);
  void emit_parallel_loop(const Node& loop);

  // emit_pauses.cpp
  struct PauseRange {
    int first, last;
  };
  void number_pauses(const Block& block);
  /// The condition of a branch, which a task that resumes has no need of.
  std::string unless_resuming(const std::string& condition, const Block& if_true) const;
  void skip_to_pause(const Block& block);
  /// Each with its type.
  std::map<std::string, Scalar> variables_live_at(const Node& loop);
  void emit_pause(const Node& loop);

  // emit_scans.cpp
  void emit_scan(const Node& scan);
  void scan_lanes(const Node& scan);
  void emit_passes(const Node& loop);

  // emit_vectors.cpp
  bool varies(Value value) const { return vector_ && vector_->divergence.varies(value); }
  static std::string vector_type(Scalar type);
  std::string vector_of(Value value) const;
  std::string lane_of(Value value, const std::string& lane) const;
  /// Over the active lanes.
  std::string greatest(Value count) const;
  /// Whether the node differs so much from its scalar form that it has been emitted here.
  bool emit_vector_node(const Node& node);
  bool emit_vector_op(const Node& node);
  std::string function_by_lanes(const Node& call);
  void emit_vector_call(const Node& call);
  void combine_active_lanes(const Node& node, const Strings& totals, const Strings& values);
  void emit_vector_scan(const Node& scan);
  void emit_ragged_loop(const Node& loop);
  /// The loop over `first`, whose `end` a fault may bring forward. If it `is_whole`, every lane starts active.
  void for_each_vector(const std::string& from, const std::string& to, bool is_whole, const Action& body);
  void emit_vector_iteration(const Node& loop, const std::string& plain_sum);
  static Strings partials_of(const Node& reduce);
  void emit_vector_loop(const Node& loop);
  void fold_lanes(const Node& reduce);
  void emit_gangs(const Action& task);

  // emit_masks.cpp
  bool is_masked(Join join) const { return vector_->divergence.is_masked(join); }
  std::string label(Join join);
  std::string go_to(Join join);
  std::optional<Join> nearest_masked_join() const;
  /// Whether some inactive lanes will be active again.
  bool has_waiting_lanes() const;
  void open_join(Join join, const std::string& waiting = "0");
  void close_join();
  static std::string blend(Scalar type, const std::string& active, const std::string& inactive);
  static std::string variable_at(Join join, std::size_t k);
  void declare_variables(Join join);
  void pass_values(const Node& from, std::span<const Value> values, Join join);
  void arrive(const Node& from, std::span<const Value> values, Join join);
  void emit_masked_jump(const Node& jump);
  void emit_masked_branches(const Node& node);
  void emit_masked_loop(const Node& loop);
  /// The site and the details may use `part`, the first of the failing `lanes`.
  void narrow_if(const std::string& lanes, const std::string& site, const Strings& details, bool is_error);
  void emit_masked_warning(const Node& warning);
  void emit_masked_check(const Node& check);

  // emit_vector_arrays.cpp
  bool holds_vectors(int slot) const;
  std::string stored_vector_of(Value x) const;
  std::pair<std::string, std::string> places_in(int slot, const std::string& indices) const;
  void for_each_item(int slot, const Action& body);
  std::string first_of_run(Value index) const;
  /// Of the loop's present iterations.
  std::string whole_vector(int slot) const;
  std::string vector_load(const Node& read);
  void emit_vector_read(const Node& read);
  /// At the same index in each task's array.
  void store_for_each_task(int slot, const std::string& index, const std::string& values);
  void scatter(int slot, const std::string& indices, const std::string& values, const std::string& lanes);
  /// If it `may_skip`, a negative index stores nothing.
  void vector_store(int slot, Value index, Value value, bool may_skip);
  void store_run(int slot, const std::string& first, const std::string& values);
  void copy_for_each_task(int to, int from, const std::string& length);

  const Function& function_;
  const Schedule& schedule_;
  const MemoryPlan& memory_;
  const KernelArguments& arguments_;

  std::string text_;
  int depth_ = 1;
  bool is_uniform_;
  /// A driver that unrolled every loop of such a kernel would take twice as long to build it, for a tenth of its speed.
  bool is_large_ = false;
  bool warns_ = false, logs_ = false;
  /// The loop whose iterations the lanes are sharing, if any.
  const Node* shared_loop_ = nullptr;
  Strings landings_{"abandon"};
  mutable std::set<int> used_slots_;
  std::set<std::string> used_labels_;
  std::unordered_map<const Node*, int> label_numbers_;
  /// Paired draws whose spare is kept across the iterations of their loop.
  std::set<const Node*> remembered_draws_;
  /// The scans that a group shares, and the pass of its loop that ends at each.
  std::map<const Node*, std::size_t> passes_;
  /// For each type, how many values the group exchanges at once.
  std::map<std::string, int> exchange_sizes_;
  /// The numbers of the pauses in each node that has any.
  std::map<const Node*, PauseRange> pauses_;
  int pause_count_ = 0;
  int saved_words_ = 0;

  /// The loops that the cost model gives to vector code.
  std::set<const Node*> vector_loops_;
  /// The vector code that is being emitted.
  struct VectorCode {
    const Node* loop;  ///< null for a gang
    Divergence divergence;
    std::string narrowed;       ///< the label that starts an iteration again
    std::vector<Join> joins{};  ///< around this point, the nearest last
    int ragged_loops = 0;       ///< likewise
  };
  std::optional<VectorCode> vector_;
  /// Their names by their signatures, and their text.
  std::map<std::string, std::string> functions_by_lanes_;
  std::string helpers_;
};

}  // namespace clstats::ir
