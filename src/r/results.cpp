// Whatever allocates runs under cpp11::safe or cpp11::unwind_protect(), so it holds nothing with a destructor.
#include "r/results.hpp"

#include <algorithm>
#include <cpp11/protect.hpp>
#include <cstring>

#include "r/deserializer.hpp"
#include "r/session.hpp"

namespace clstats::r {
namespace {

using rlang::Mode;

constexpr std::int32_t kNoLabels = -1;

SEXP utf8_string(const std::string& text) {
  return Rf_mkCharLenCE(text.data(), static_cast<int>(text.size()), CE_UTF8);
}

}  // namespace

Results::Results(const rlang::Program& program, const exec::Report& report, std::map<std::size_t, cpp11::sexp> sent,
                 R_xlen_t count)
    : program_(program), layout_(&program.result), sent_(std::move(sent)), count_(count) {
  for (const auto& [result, lengths] : report.lengths) {
    auto& starts = starts_[result] = {0};
    for (const std::int32_t length : lengths) starts.push_back(starts.back() + length);
  }
}

std::pair<R_xlen_t, R_xlen_t> Results::extent_of(std::size_t result, R_xlen_t element) const {
  if (const auto found = starts_.find(result); found != starts_.end())
    return {found->second[element], found->second[element + 1] - found->second[element]};
  const R_xlen_t length = Rf_xlength(sent_.at(result)) / count_;
  return {element * length, length};
}

std::span<const std::int32_t> Results::all_integers(const rlang::Part& part) const {
  if (const auto* shared = std::get_if<rlang::Integers>(&part)) return *shared;
  SEXP all = sent_.at(std::get<std::size_t>(part));
  return {static_cast<const std::int32_t*>(DATAPTR_RO(all)), static_cast<std::size_t>(Rf_xlength(all))};
}

std::span<const std::int32_t> Results::integers(const rlang::Part& part, R_xlen_t element) const {
  if (std::holds_alternative<rlang::Integers>(part)) return all_integers(part);
  const auto [start, length] = extent_of(std::get<std::size_t>(part), element);
  return all_integers(part).subspan(start, length);
}

SEXP Results::strings(std::span<const std::int32_t> ids) const {
  SEXP texts = PROTECT(Rf_allocVector(STRSXP, std::ssize(ids)));
  for (R_xlen_t k = 0; k < std::ssize(ids); ++k)
    SET_STRING_ELT(texts, k, ids[k] == NA_INTEGER ? NA_STRING : utf8_string(program_.strings[std::max(ids[k], 0)]));
  UNPROTECT(1);
  return texts;
}

SEXP Results::labels(const std::optional<rlang::Part>& part, R_xlen_t element) const {
  const auto ids = part ? integers(*part, element) : std::span<const std::int32_t>{};
  return ids.empty() || ids[0] == kNoLabels ? R_NilValue : strings(ids);
}

SEXP Results::in_mode(SEXP values, std::int32_t mode) const {
  switch (static_cast<Mode>(mode)) {
    case Mode::Null: return R_NilValue;
    case Mode::Logical: return Rf_coerceVector(values, LGLSXP);
    case Mode::Integer: return Rf_coerceVector(values, INTSXP);
    case Mode::Double: return Rf_coerceVector(values, REALSXP);
    default: return strings({INTEGER(values), static_cast<std::size_t>(Rf_xlength(values))});
  }
}

void Results::set_dimensions(SEXP array, const rlang::Layout& layout, R_xlen_t index) const {
  const auto extents = layout.dim ? integers(*layout.dim, index) : std::span<const std::int32_t>{};
  const R_xlen_t rank = extents.empty() || extents[0] < 0 ? 0 : extents[2] < 0 ? 2 : 3;
  if (rank == 0) return;
  SEXP dim = PROTECT(Rf_allocVector(INTSXP, rank));
  SEXP dimnames = PROTECT(Rf_allocVector(VECSXP, rank));
  bool is_named = false;
  for (R_xlen_t k = 0; k < rank; ++k) {
    INTEGER(dim)[k] = extents[k];
    is_named |= SET_VECTOR_ELT(dimnames, k, labels(layout.dimnames.at(k), index)) != R_NilValue;
  }
  Rf_setAttrib(array, R_DimSymbol, dim);
  if (is_named) Rf_setAttrib(array, R_DimNamesSymbol, dimnames);
  UNPROTECT(2);
}

SEXP Results::element(const rlang::Layout& layout, R_xlen_t index, Deserializer& deserializer) const {
  if (!layout.values || !layout.mode) {
    SEXP list = PROTECT(Rf_allocVector(VECSXP, std::ssize(layout.fields)));
    SEXP names = PROTECT(Rf_allocVector(STRSXP, std::ssize(layout.fields)));
    for (R_xlen_t k = 0; k < std::ssize(layout.fields); ++k) {
      SET_VECTOR_ELT(list, k, element(layout.fields[k], index, deserializer));
      SET_STRING_ELT(names, k, utf8_string(layout.field_names[k]));
    }
    if (std::ranges::count(layout.field_names, "") < std::ssize(layout.fields))
      Rf_setAttrib(list, R_NamesSymbol, names);
    UNPROTECT(2);
    return list;
  }

  // A lone element's values are used as they are, since they may be large, or on the device.
  SEXP all = sent_.at(std::get<std::size_t>(*layout.values));
  const auto [start, length] = extent_of(std::get<std::size_t>(*layout.values), index);
  if (layout.is_serialized)
    return deserializer.read({static_cast<const double*>(DATAPTR_RO(all)) + start, static_cast<std::size_t>(length)});
  SEXP values = PROTECT(count_ == 1 ? all : Rf_allocVector(TYPEOF(all), length));
  const std::size_t size = item_size(TYPEOF(all));
  if (count_ > 1 && length > 0) {
    void* fresh = TYPEOF(values) == REALSXP ? static_cast<void*>(REAL(values)) : INTEGER(values);
    std::memcpy(fresh, static_cast<const std::byte*>(DATAPTR_RO(all)) + start * size, length * size);
  }
  values = PROTECT(in_mode(values, integers(*layout.mode, index)[0]));
  if (values != R_NilValue) {
    set_dimensions(values, layout, index);
    const bool has_empty_names = layout.has_empty_names && integers(*layout.has_empty_names, index)[0] != 0;
    Rf_setAttrib(values, R_NamesSymbol, has_empty_names ? strings({}) : labels(layout.names, index));
  }
  UNPROTECT(2);
  return values;
}

SEXP Results::listed() const {
  Deserializer deserializer(program_);
  return cpp11::unwind_protect([&] {
    SEXP list = PROTECT(Rf_allocVector(VECSXP, count_));
    for (R_xlen_t k = 0; k < count_; ++k) SET_VECTOR_ELT(list, k, element(*layout_, k, deserializer));
    UNPROTECT(1);
    return list;
  });
}

std::vector<exec::Failure> Results::failures() const {
  std::vector<exec::Failure> failures;
  if (!program_.error_sites) return failures;
  const auto sites = all_integers(*program_.error_sites);
  const auto* details = static_cast<const double*>(DATAPTR_RO(sent_.at(*program_.error_sites + 1)));
  for (std::int32_t k = 0; k < count_; ++k) {
    if (sites[k] == ir::Caught::kNoError) continue;
    exec::Failure& failure = failures.emplace_back(exec::Failure{k, sites[k]});
    std::copy_n(details + extent_of(*program_.error_sites + 1, k).first, failure.details.size(),
                failure.details.begin());
  }
  return failures;
}

void Results::drop(const std::vector<exec::Failure>& failures) {
  if (failures.empty()) return;
  for (auto& [result, all] : sent_) {
    const std::size_t size = item_size(TYPEOF(all));
    std::byte* const bytes = writable_bytes_of(all).data();
    std::vector<R_xlen_t> starts{0};
    auto failure = failures.begin();
    for (R_xlen_t k = 0; k < count_; ++k) {
      if (failure != failures.end() && failure->element == k) {
        ++failure;
        continue;
      }
      const auto [start, length] = extent_of(result, k);
      if (length > 0) std::memmove(bytes + starts.back() * size, bytes + start * size, length * size);
      starts.push_back(starts.back() + length);
    }
    all = cpp11::safe[Rf_xlengthgets](all, starts.back());
    if (starts_.contains(result)) starts_[result] = std::move(starts);
  }
  count_ -= std::ssize(failures);
}

std::vector<Results> Results::fields() const {
  std::vector<Results> fields(layout_->fields.size(), *this);
  for (std::size_t k = 0; k < fields.size(); ++k) fields[k].layout_ = &layout_->fields[k];
  return fields;
}

bool Results::are_regular(bool labelled) const {
  if (!layout_->length || layout_->is_serialized) return false;
  const auto [shortest, longest] = std::ranges::minmax(all_integers(*layout_->length));
  if (shortest != longest || shortest == 0) return false;
  if (!layout_->names) return true;
  if (longest == 1) return !labelled;
  const auto ids = all_integers(*layout_->names);
  return std::equal(ids.begin() + longest, ids.end(), ids.begin());
}

bool Results::are_separable() const {
  if (!layout_->mode || (layout_->names && !std::holds_alternative<rlang::Integers>(*layout_->names))) return false;
  const auto modes = all_integers(*layout_->mode);
  return std::ranges::adjacent_find(modes, std::not_equal_to{}) == modes.end();
}

SEXP Results::side_by_side() const {
  const std::int32_t length = all_integers(layout_->length.value())[0];
  const std::int32_t mode = std::ranges::max(all_integers(layout_->mode.value()));
  SEXP all = sent_.at(std::get<std::size_t>(layout_->values.value()));
  rlang::Integers names;
  if (length == 1 && layout_->names) {
    for (R_xlen_t k = 0; k < count_; ++k) names.push_back(integers(*layout_->names, k)[0]);
  }
  return cpp11::unwind_protect([&] {
    SEXP values = PROTECT(in_mode(all, mode));
    SEXP dim = PROTECT(Rf_allocVector(INTSXP, 2));
    SEXP dimnames = PROTECT(Rf_allocVector(VECSXP, 2));
    if (length > 1) {
      INTEGER(dim)[0] = length;
      INTEGER(dim)[1] = static_cast<int>(count_);
      Rf_setAttrib(values, R_DimSymbol, dim);
      if (SET_VECTOR_ELT(dimnames, 0, labels(layout_->names, 0)) != R_NilValue)
        Rf_setAttrib(values, R_DimNamesSymbol, dimnames);
    } else if (std::ranges::count(names, kNoLabels) < std::ssize(names)) {
      Rf_setAttrib(values, R_NamesSymbol, strings(names));
    }
    UNPROTECT(3);
    return values;
  });
}

}  // namespace clstats::r
