// The array IR: typed SSA with structured control flow.
//
// A function computes one *task*: usually one element of an apply. Arrays are flat, immutable values; the memory
// planner later decides which updates happen in place. Lengths and captured scalars are parameters, so a function
// serves data of any size. A value is *uniform* when it depends on parameters alone: those live in the preamble, and
// the host can evaluate them before a launch.
//
// The preamble also holds the *subroutines*, each before its callers. One sees the preamble and its own parameters.
//
// Reads are unchecked: a front end puts a *check*, which is a Raise or a Guard, before them. Checks, warnings, the log
// and endless loops are the only effects. Random draws are pure calls on a counter, so they can be moved, repeated or
// dropped like arithmetic.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ir/ops.hpp"
#include "ir/routines.hpp"

namespace clstats::ir {

struct Type {
  Scalar scalar = Scalar::Int;
  bool array = false;
  bool operator==(const Type&) const = default;
};

struct Block;
struct Node;
struct Definition;
using Value = const Definition*;
using Values = std::vector<Value>;
using Types = std::vector<Type>;

/// What is known of an Int, or of every value in an array of them: low <= x <= high, and x <= limit + slack.
struct Range {
  std::int64_t low = kIntMin;
  std::int64_t high = kIntMax;
  Value limit = nullptr;
  std::int64_t slack = 0;
};

struct Definition {
  int id = 0;
  std::uint64_t serial = 0;  ///< unlike the id or the address, never that of another function's value
  Type type;
  const Block* block = nullptr;
  const Node* node = nullptr;  ///< null for a block's parameter
  std::size_t index = 0;       ///< among the node's results or the block's parameters
  Range range;
  Value length = nullptr;  ///< of an array, unless it depends on the path taken
};

enum class Kind : std::uint8_t {
  // (operands) {blocks} -> results
  Constant,     ///< -> `literal`
  Parameter,    ///< -> the scalar argument in slot `number`
  Input,        ///< (length) -> the array argument in slot `number`
  Poison,       ///< -> a value that cannot be computed, for the reason in slot `number`; harmless while unused
  Apply,        ///< (x...) -> `op` of them
  Call,         ///< (x...) -> the library function `callee` of them, in the given `style`
  Pack,         ///< (x...) -> an array of them
  Length,       ///< (array) -> its length
  Read,         ///< (array, index) -> one value
  Update,       ///< (array, index, x) -> the array with one value replaced
  Generate,     ///< (n) {i: yield x} -> an array
  Reduce,       ///< (n, identity...) {i: yield x...} {a..., b...: yield a + b...} -> totals, in any order
  Scatter,      ///< (n, array) {i: yield index, x} -> the array with those replaced; indices differ, or are -1 for none
  Scan,         ///< (identity..., x...) {a..., b...: yield a + b...} -> running totals over the enclosing loop
  Product,      ///< (a, b, rows, inner, columns) -> the matrix product, all column-major
  Run,          ///< (n, x...) -> the results of `routine`
  Subroutine,   ///< {x...: yield y...}
  Invoke,       ///< (x...) -> what the subroutine `target` yields for them
  Raise,        ///< (ok, site, detail...): unless ok, an error, which ends the nearest Try or else the task
  Guard,        ///< (ok, site, detail...): unless ok, the task ends, whatever encloses it
  Warn,         ///< (condition): raises warning `number`
  Log,          ///< (x...): appends these Longs to the launch's log, in the order of execution
  Scope,        ///< {} -> what an Exit gives it
  Try,          ///< {} -> what its Exit gives it, whose last values are a `Caught`; after an error only those are set
  If,           ///< (condition) {} {} -> what an Exit gives it
  For,          ///< (n, initial...) {i, carried...} -> the carried values at the end, or what an Exit gives it
  While,        ///< (initial...) {carried...} -> what an Exit gives it, typed as the carried values
  Exit,         ///< (x...): leaves `target`, which may be any enclosing node inside the nearest parallel loop
  Continue,     ///< (x...): starts the next iteration of `target`
  Yield,        ///< (x...): ends the function, or a block of a Subroutine, a parallel loop or a Scan
  Unreachable,  ///< ends a block that cannot be left this way
};

enum class CallStyle : std::uint8_t {
  Plain,
  /// The first four operands are a place in a random stream: key, element, call and position.
  Generator,
  /// A generator that makes two neighbouring positions at once, and keeps the spare for the next iteration of a loop.
  PairedGenerator,
};

constexpr std::size_t kMaxCheckDetails = 4;
constexpr int kMaxWarnings = 32;

/// The last results of a Try.
struct Caught {
  static constexpr std::ptrdiff_t kCount = 2 + kMaxCheckDetails;
  static constexpr std::int32_t kNoError = -1;

  explicit Caught(const Values& results)
      : site(results.end()[-kCount]),
        warnings(results.end()[1 - kCount]),
        details(results.end() - kMaxCheckDetails, results.end()) {}

  Value site;
  Value warnings;  ///< a bit for each, if the Try `collects_warnings`
  Values details;
};

/// What running some code can do besides giving values.
struct Effects {
  bool raises = false;
  bool fails = false;  ///< it raises, has a guard, logs, or may never end, and so must keep its order
  bool warns = false;
  bool may_never_end = false;

  bool any() const { return fails || warns; }
  void operator|=(const Effects& other) {
    raises |= other.raises;
    fails |= other.fails;
    warns |= other.warns;
    may_never_end |= other.may_never_end;
  }
};

/// What a node says besides its operands. Each kind uses the fields named beside it above.
struct Attributes {
  Op op{};
  Routine routine{};
  CallStyle style{};
  int number = 0;
  Literal literal{};
  std::string callee{};
  /// Of a For: its iterations do nothing with the carried values but add to them, so they can run in any order.
  bool accumulates = false;
  /// Of a For, While or Run: a launch may end between two of its iterations or steps, and the next go on from there.
  bool pauses = false;
  /// Of an If: its second block runs too seldom to count in the cost.
  bool is_likely = false;
  /// Of a Scope: if nothing uses its results, its effects go with it.
  bool is_optional = false;
  /// Of a Try: the warnings inside it are a result, and are not raised.
  bool collects_warnings = false;
  bool operator==(const Attributes&) const = default;
};

struct Node : Attributes {
  static constexpr std::size_t kUnplaced = SIZE_MAX;

  Kind kind{};
  Values operands;
  Values results;
  std::vector<Block*> blocks;
  const Node* target = nullptr;
  mutable std::vector<const Node*> sources;  ///< the nodes that have this `target`, in abandoned code too
  Effects summary;                           ///< of a Subroutine
  Block* parent = nullptr;
  std::size_t position = kUnplaced;  ///< in the parent

  Value result() const { return results.front(); }
  const Block& body() const { return *blocks.front(); }
  const Block& combiner() const { return *blocks.back(); }
  /// The operands that start a loop's carried values, and the parameters that hold them.
  std::span<const Value> initial() const;
  std::span<const Value> carried() const;
};

struct Block {
  Node* owner = nullptr;  ///< null for a function's preamble and body
  Block* parent = nullptr;
  Values parameters;
  std::vector<const Node*> nodes;

  const Node& terminator() const { return *nodes.back(); }
};

class Function {
 public:
  const Block& preamble() const { return storage_->blocks[0]; }
  const Block& body() const { return storage_->blocks[1]; }
  /// The task's index within a launch, and the index of the launch's first element within the job.
  Value task() const { return body().parameters[0]; }
  Value first_element() const { return body().parameters[1]; }
  const Values& results() const { return body().terminator().operands; }
  Value value(int id) const { return &storage_->definitions[id]; }
  std::size_t value_count() const { return storage_->definitions.size(); }
  /// Whether it is the very same one. A pass that finds no work gives back what it got.
  bool operator==(const Function&) const = default;

 private:
  friend class Builder;
  struct Storage {
    std::deque<Definition> definitions;
    std::deque<Node> nodes;
    std::deque<Block> blocks;
  };
  /// Shared, since a function never changes once built.
  std::shared_ptr<Storage> storage_ = std::make_shared<Storage>();
};

inline bool is_parallel_loop(Kind kind) {
  return kind == Kind::Generate || kind == Kind::Reduce || kind == Kind::Scatter;
}
inline bool is_sequential_loop(Kind kind) { return kind == Kind::For || kind == Kind::While; }
inline bool is_loop(Kind kind) { return is_parallel_loop(kind) || is_sequential_loop(kind); }
inline bool is_check(Kind kind) { return kind == Kind::Raise || kind == Kind::Guard; }
/// Whether it runs one of its blocks once.
inline bool is_region(Kind kind) { return kind == Kind::Scope || kind == Kind::Try || kind == Kind::If; }
inline bool is_jump(Kind kind) { return kind == Kind::Exit || kind == Kind::Continue; }
inline bool is_terminator(Kind kind) { return kind >= Kind::Exit; }

/// The node that defines `value`, if it is of this kind or op.
const Node* defined_by(Value value, Kind kind);
const Node* defined_by(Value value, Op op);
/// The value's literal, if it is a constant.
const Literal* constant_of(Value value);
/// Whether it is this Double, to the bit.
bool is_constant(Value value, double number);
/// Whether it is in the preamble: uniform, an input, or an array of constants.
inline bool is_static(Value value) { return value->block->parent == nullptr; }
bool is_uniform(Value value);
/// Whether `block` is one of `node`'s blocks, or nested in one.
bool is_inside(const Block* block, const Node& node);
/// Whether a use at `position` in `block` may refer to `value`.
bool is_visible(Value value, const Block* block, std::size_t position = Node::kUnplaced);
/// Whether the iterations of this Generate or Reduce must run in order.
bool is_ordered(const Node& loop);

/// Those of the node itself, or of the subroutine that it invokes.
Effects own_effects(const Node& node);
/// With those of its blocks, apart from optional scopes.
Effects effects_of(const Node& node);
/// The nearest node around this one that is a Subroutine, or null.
const Node* subroutine_of(const Node& node);

/// Picks the nodes that a pass is to change.
using Chooser = std::function<bool(const Node&)>;
/// Visits nodes in program order, each before the nodes in its blocks.
using Visitor = std::function<void(const Node&)>;
void walk(const Node& node, const Visitor& visit);
void walk(const Block& block, const Visitor& visit);
void walk(const Function& function, const Visitor& visit);
bool has_node(const Function& function, const Chooser& matches);
int count_uses(const Function& function, Value value);
/// Whether the node, or one in its blocks, `matches`.
bool contains(const Node& node, const Chooser& matches);
/// Whether a jump in the node leaves it.
bool jumps_out(const Node& node);
/// Whether it is a For that always takes all its iterations, each to the end of its body.
bool is_counted_loop(const Node& node);
/// The loops around `node` that do not also enclose `block`, innermost first.
std::vector<const Node*> loops_between(const Node& node, const Block* block);
/// Whether the node would rather change one of its operands in place than copy it.
bool overwrites_arrays(const Node& node);
/// The values that `node` and its blocks use but do not define.
Values free_values(const Node& node);
/// The Exits and Continues that target `node`, or the Invokes of a subroutine.
std::vector<const Node*> jumps_to(const Node& node);
Types types_of(std::span<const Value> values);

}  // namespace clstats::ir
