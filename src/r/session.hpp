#pragma once

#include <cpp11/sexp.hpp>
#include <deque>
#include <map>
#include <unordered_map>

#include "ir/interrupt.hpp"
#include "r/syntax.hpp"
#include "rlang/host.hpp"
#include "runtime/device.hpp"

namespace clstats::r {

inline SEXP sexp_of(rlang::Handle handle) {
  return handle != nullptr ? static_cast<SEXP>(const_cast<void*>(handle)) : R_NilValue;
}

inline std::size_t item_size(SEXPTYPE type) { return type == REALSXP ? sizeof(double) : sizeof(int); }
/// The values of a logical, integer or double vector.
std::span<const std::byte> bytes_of(SEXP vector);
std::span<std::byte> writable_bytes_of(SEXP fresh_vector);
/// R has already made sure that there is one.
runtime::Device& requested_device(SEXP request);

/// The front end's view of R, for one call. It keeps alive whatever it hands out.
class Session : public rlang::Host {
 public:
  explicit Session(SEXP prelude) : prelude_(prelude) {}

  rlang::Handle find(rlang::Handle environment, const std::string& name, bool only_functions) override;
  rlang::Handle find_in_package(const std::string& package, const std::string& name, bool is_internal) override;
  bool is_loaded(const std::string& package) override;
  rlang::Handle find_method(rlang::Handle caller, rlang::Handle home, const std::string& name) override;
  bool is_generic(const std::string& name) override;
  rlang::Handle make(const rlang::Datum& datum) override;
  rlang::Handle evaluate(const rlang::Evaluation& evaluation) override;
  rlang::Handle find_in_prelude(const std::string& name) override;
  bool is_prelude(rlang::Handle environment) override { return environment == prelude_; }
  const rlang::Object& inspect(rlang::Handle object) override;
  rlang::Handle field(rlang::Handle list, std::size_t position) override;
  rlang::Handle stack(rlang::Handle list) override;
  std::span<const std::byte> numbers(rlang::Handle vector) override { return bytes_of(sexp_of(vector)); }
  rlang::Strings strings(rlang::Handle vector) override;
  std::optional<std::int32_t> run_start(rlang::Handle vector) override;
  const rlang::Expr& syntax_of(rlang::Handle closure) override;
  std::string deparse(rlang::Handle code) override;
  Code keep_code(rlang::Handle closure) override;
  bool has_code(rlang::Handle closure, const Code& code) override;

  /// The `environments` that were searched so far, the `names`, and the `values` that those had.
  SEXP variables_read() const;

 private:
  SEXP get(SEXP environment, const std::string& name, bool only_functions, bool inherits);
  rlang::Object inspect_function(SEXP function);
  rlang::Object inspect_data(SEXP data);
  void inspect_attributes(SEXP data, rlang::Object& object);
  void inspect_dimensions(SEXP array, rlang::Object& object);
  void inspect_rows(SEXP data_frame, rlang::Object& object);
  rlang::Handle keep(SEXP object);

  /// The closure whose code stands for this one's.
  SEXP original_of(SEXP closure) const;

  struct Variable {
    SEXP environment, symbol, value;
  };

  SEXP prelude_;
  std::vector<Variable> variables_read_;
  std::unordered_map<SEXP, Code> originals_;
  ir::InterruptScope interrupts_{cpp11::check_user_interrupt};
  std::unordered_map<std::string, rlang::Handle> in_prelude_;
  std::map<rlang::Datum, rlang::Handle> made_;
  std::map<rlang::Evaluation, rlang::Handle> evaluated_;
  std::deque<cpp11::sexp> kept_;
  Syntax syntax_;
  std::unordered_map<rlang::Handle, std::optional<std::int32_t>> run_starts_;
  std::unordered_map<rlang::Handle, rlang::Object> objects_;
  std::unordered_map<rlang::Handle, rlang::Handle> stacks_;
  /// The name by which each object was found: usually a base function's own.
  std::unordered_map<SEXP, std::string> found_as_;
};

}  // namespace clstats::r
