// Turns the parts that the device sent into R's objects.
#pragma once

#include <cpp11/sexp.hpp>
#include <map>

#include "exec/job.hpp"
#include "rlang/lower.hpp"

namespace clstats::r {

class Deserializer;

class Results {
 public:
  /// `sent` holds each of the IR function's results, for all `count` elements end to end. They become ours.
  Results(const rlang::Program& program, const exec::Report& report, std::map<std::size_t, cpp11::sexp> sent,
          R_xlen_t count);

  /// The errors of the elements that ended in one.
  std::vector<exec::Failure> failures() const;
  /// Leaves those elements out.
  void drop(const std::vector<exec::Failure>& failures);
  bool is_empty() const { return count_ == 0; }
  /// If every result is a list with the same fields, the results of each.
  std::vector<Results> fields() const;

  bool has_dimensions() const { return layout_->dim.has_value(); }
  /// Whether sapply() would simply lay the results side by side. `labelled` says whether X has names.
  bool are_regular(bool labelled) const;
  /// Whether they could then be taken apart again, as they must if another worker's are unlike them.
  bool are_separable() const;
  /// A vector, or a matrix with a column for each element.
  SEXP side_by_side() const;
  SEXP listed() const;

 private:
  std::pair<R_xlen_t, R_xlen_t> extent_of(std::size_t result, R_xlen_t element) const;
  std::span<const std::int32_t> integers(const rlang::Part& part, R_xlen_t element) const;
  /// The integers of all elements, or of one if they share them.
  std::span<const std::int32_t> all_integers(const rlang::Part& part) const;
  SEXP strings(std::span<const std::int32_t> ids) const;
  SEXP labels(const std::optional<rlang::Part>& part, R_xlen_t element) const;
  SEXP in_mode(SEXP values, std::int32_t mode) const;
  SEXP element(const rlang::Layout& layout, R_xlen_t index, Deserializer& deserializer) const;
  void set_dimensions(SEXP array, const rlang::Layout& layout, R_xlen_t index) const;

  const rlang::Program& program_;
  const rlang::Layout* layout_;
  std::map<std::size_t, cpp11::sexp> sent_;
  std::map<std::size_t, std::vector<R_xlen_t>> starts_;  ///< of each element, for results whose length varies
  R_xlen_t count_;
};

}  // namespace clstats::r
