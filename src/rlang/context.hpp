// The IR builder, and the program's tables that grow beside the IR.
#pragma once

#include <deque>

#include "ir/builder.hpp"
#include "ir/evaluate.hpp"
#include "passes/substitute.hpp"
#include "rlang/value.hpp"

namespace clstats::rlang {

/// Thrown once nothing more can run on the present path, and caught by whoever opened its block.
struct Diverged {
  bool jumped = false;  ///< otherwise the block still needs a terminator
};

/// Thrown to make lowering start over with these demands.
struct Demanded {
  std::set<Speculation> speculations;
};

/// The text of a condition, with the run-time values that go into it.
struct Message {
  MessageParts parts;
  Values details;
};

/// See heap.hpp.
struct Form {
  RValue pattern;
  ir::Types types;  ///< of its null leaves
};

/// Gives errors and warnings to the handlers that R code has set up.
class Signaller {
 public:
  virtual ~Signaller() = default;
  virtual void require(Value ok, const Message& message) = 0;
  virtual void warn_if(Value condition, const std::string& message) = 0;
  /// Sees to those that a loop, branch or call of the builder's holds, and gives its results.
  virtual Values contain(ir::Node& node) = 0;
};

class Context : public ir::Builder {
 public:
  Context(Host& host, const Request& request);

  Host& host() const { return host_; }

  /// The code being lowered, and the user's call that led to it if it lies in the prelude.
  struct Place {
    const Expr* expr = nullptr;
    const Expr* user_call = nullptr;
    int user_frame = 0;
    /// The same two leave out a package's code too: what a message quotes, and the code around that.
    const Expr *quoted = nullptr, *around = nullptr;
    Handle package_function = nullptr;  ///< the one that the user called, while its code is being lowered
  };
  Place where;
  Signaller* signaller = nullptr;
  /// Then no short cut may rest on an exact value, since its derivative would be that of the short cut.
  bool is_differentiating = false;

  Quotation source() const;
  [[noreturn]] void refuse(const std::string& reason) const;
  /// Refuses the reading of a variable that an earlier iteration of the caller's loop may have changed.
  [[noreturn]] void refuse_dependence(const std::string& variable) const;
  /// A value that makes the program refused, but only if something depends on it.
  Value refuse_if_used(const std::string& reason, ir::Type type);
  /// R's error, unless `ok`.
  void require(Value ok, const Message& message);
  void require(Value ok, const std::string& message) { require(ok, Message{{message}, {}}); }
  [[noreturn]] void fail(const Message& message);
  void warn_if(Value condition, const std::string& message);
  /// An error of ours that R would not have, and that no handler may therefore see.
  void limit(Value ok, const std::string& message);
  /// The numbers of a check's site and of a warning, for code that makes its own nodes.
  int add_site(const MessageParts& message, const Classes& classes = {});
  const std::vector<Site>& sites() const { return program_.sites; }
  /// Those of the sites, by the remainder of a site's number.
  const std::vector<Classes>& class_lists() const { return class_lists_; }
  const std::vector<std::string>& warnings() const { return program_.warnings; }
  int add_warning(const std::string& message);

  /// The value's literal for this call's arguments, if they settle it. Code that relies on it is specialised.
  std::optional<ir::Literal> specialize(Value value);
  /// The same for all the items of a short vector.
  std::optional<std::vector<ir::Literal>> specialize_items(const Vector& x);
  bool holds(Value condition) { return specialize(condition) == ir::Literal::of(true); }
  /// Whether the code that follows may take `condition` for granted. `claim` tells speculations in one expression
  /// apart.
  bool speculate(Value condition, const std::string& claim) { return speculate(condition, speculation(claim)); }
  bool speculate(Value condition, const Speculation& speculation);
  /// The better known of two lengths if they may be taken to be equal, or else null.
  Value speculate_equal(Value a, Value b, const std::string& claim);
  /// Like `speculate`, for a condition that `test` evaluates only if the speculation is to be made.
  bool speculate_lazily(const std::function<Value()>& test, const std::string& claim);
  /// Stands for `what`, which is costly to make and seldom used. If it is used, lowering starts over and finds it
  /// demanded.
  Value placeholder(const std::string& what, ir::Type type);
  bool is_demanded(const std::string& what) const { return is_demanded(speculation(what)); }
  bool is_demanded(const Speculation& demand) const { return request_.failed_speculations.contains(demand); }
  Speculation speculation(const std::string& claim) const;
  /// A guard for a speculation that is not about the code being lowered.
  void guard_speculation(Value condition, const Speculation& speculation);
  bool logs_draws() const { return request_.goal == Goal::Draws; }
  bool is_expression() const { return request_.mapped.empty(); }
  /// Whether the code being lowered runs for this call's arguments, if they settle that.
  std::optional<bool> is_reached();
  /// The few values that a scalar, or any item of an array, can be told to have.
  std::optional<std::vector<ir::Literal>> domain_of(Value value, Mode storage);
  /// The ids of the strings that it can be told to have, however many, in order and without NA.
  std::optional<Integers> strings_in(Value value);
  /// The same for all the strings of the code and the inputs so far.
  Integers every_string();
  /// Says that each element's `value` is an item of the host's vector.
  void note_domain(Value value, Handle vector) { domains_[value] = vector; }
  void note_skipped_output(const std::string& function) { program_.skipped_output.insert(function); }
  void note_host_evaluation(const std::string& function) { program_.evaluated_by_host.insert(function); }
  void note_error_handler() { program_.handles_errors = true; }
  void note_draw() { program_.draws = true; }
  using Builder::enclose_in_try;

  Value string(const std::string& text) { return integer(intern(text)); }
  std::int32_t intern(const std::optional<std::string>& text) { return strings_.intern(text); }
  const std::vector<std::string>& strings() const { return strings_.texts(); }
  /// The string that a constant id stands for.
  std::optional<std::string> text_of(Value id) const;

  /// Code that we make up lives as long as the host's.
  const Expr* keep(Expr code) { return &made_up_code_.emplace_back(std::move(code)); }

  Value seed() const { return seed_; }
  Labels no_labels() const { return no_labels_; }
  Value add_parameter(const ParameterSource& source, ir::Range range = {});
  /// It is fetched only if the program turns out to read it.
  Value add_input(InputSource source, Mode mode, Value length);
  /// Says that the program depends on this call's data in a way that no source describes.
  void forbid_reuse() { dependence_.is_complete = false; }
  /// Imports that are made once and shared, by the host's object and a name for the part of it.
  std::map<std::pair<Handle, std::string>, RValue> imports;

  /// The host's object for each vector that was imported, by its data.
  std::multimap<Value, std::pair<Vector, Handle>> imported_vectors;
  /// The attributes that some plain vector has in R, and not here.
  std::set<std::string> omitted_attributes;
  /// The labels of the arrays whose axes have titles in R, as a table's do.
  Values titled_labels;
  std::deque<Form> forms;
  std::map<std::string, int> form_numbers;
  std::set<Value> tags;  ///< of unions

  Program finish(const Values& results, Layout layout);

 private:
  Values conclude(ir::Node& node) override { return signaller != nullptr ? signaller->contain(node) : node.results; }
  bool add_domain(Value value, Mode storage, std::set<Value>& seen, std::set<std::int64_t>& domain);
  bool add_domain(Handle vector, std::set<std::int64_t>& domain);
  /// A uniform value that equals the item, or null.
  Value uniform_item(Value array, Value index);
  /// The same for a value in this iteration of a loop.
  Value uniform_form(Value value, std::map<Value, Value>::value_type iteration);

  Refusal refusal(const std::string& reason) const;
  void reject_poison(const ir::Function& function) const;

  Host& host_;
  const Request& request_;
  Program program_;
  Dependence dependence_;

  std::vector<ir::Literal> parameters_;
  std::vector<InputSource> inputs_;
  std::vector<std::variant<Refusal, Speculation>> poisons_;
  std::map<std::tuple<MessageParts, Handle, Classes>, int> site_numbers_;
  std::vector<Classes> class_lists_{{}};
  std::map<Speculation, int> placeholders_;
  std::map<Value, Handle> domains_;
  StringTable strings_;
  std::deque<Expr> made_up_code_;
  ir::Assumptions assumptions_;
  ir::Evaluator evaluate_{parameters_};
  Value seed_;
  Labels no_labels_;
};

}  // namespace clstats::rlang
