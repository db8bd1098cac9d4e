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

/// Thrown when placeholders turn out to be used.
struct Demanded {
  std::set<Speculation> speculations;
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
  };
  Place where;
  bool warnings_are_muted = false;
  /// Then no short cut may rest on an exact value, since its derivative would be that of the short cut.
  bool is_differentiating = false;

  [[noreturn]] void refuse(const std::string& reason) const;
  /// A value that makes the program refused, but only if something depends on it.
  Value refuse_if_used(const std::string& reason, ir::Type type);
  /// R's error, unless `ok`.
  void require(Value ok, const Message& message);
  void require(Value ok, const std::string& message) { require(ok, Message{{message}, {}}); }
  [[noreturn]] void fail(const Message& message);
  void warn_if(Value condition, const std::string& message);
  /// The numbers of a check's site and of a warning, for code that makes its own nodes.
  int add_site(const Message& message);
  int add_warning(const std::string& message);

  /// The value's literal for this call's arguments, if they settle it. Code that relies on it is specialised.
  std::optional<ir::Literal> specialize(Value value);
  /// The same for all the items of a short vector.
  std::optional<std::vector<ir::Literal>> specialize_items(const Vector& x);
  bool holds(Value condition) { return specialize(condition) == ir::Literal::of(true); }
  /// Whether the code that follows may take `condition` for granted. `claim` tells speculations in one expression
  /// apart.
  bool speculate(Value condition, const std::string& claim);
  /// The better known of two lengths if they may be taken to be equal, or else null.
  Value speculate_equal(Value a, Value b, const std::string& claim);
  /// Like `speculate`, for a condition that `test` evaluates only if the speculation is to be made.
  bool speculate_lazily(const std::function<Value()>& test, const std::string& claim);
  /// Stands for `what`, which is costly to make and seldom used. If it is used, lowering starts over and finds it
  /// demanded.
  Value placeholder(const std::string& what, ir::Type type);
  bool is_demanded(const std::string& what) const { return request_.failed_speculations.contains(speculation(what)); }

  Value string(const std::string& text) { return integer(intern(text)); }
  std::int32_t intern(const std::optional<std::string>& text) { return strings_.intern(text); }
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

  Program finish(const Values& results, Layout layout);

 private:
  /// A uniform value that equals the item, or null.
  Value uniform_item(Value array, Value index);
  /// The same for a value in this iteration of a loop.
  Value uniform_form(Value value, std::map<Value, Value>::value_type iteration);
  Quotation source() const;
  Speculation speculation(const std::string& claim) const;
  void reject_poison(const ir::Function& function) const;

  Host& host_;
  const Request& request_;
  Program program_;
  Dependence dependence_;

  std::vector<ir::Literal> parameters_;
  std::vector<InputSource> inputs_;
  std::vector<std::variant<Refusal, Speculation>> poisons_;
  StringTable strings_;
  std::deque<Expr> made_up_code_;
  ir::Assumptions assumptions_;
  ir::Evaluator evaluate_{parameters_};
  Value seed_;
  Labels no_labels_;
};

}  // namespace clstats::rlang
