#include "r/data.hpp"

#include <bit>
#include <cpp11/function.hpp>
#include <cpp11/strings.hpp>

#include "r/lists.hpp"
#include "r/session.hpp"

namespace clstats::r {
namespace {

using rlang::Mode;

class Deserializer {
 public:
  Deserializer(const rlang::Program& program, std::span<const double> cells) : program_(program), cells_(cells) {}

  cpp11::sexp read() {
    enum Kind : int { List = 5, Text, WithAttributes };
    const int kind = integer();
    if (kind == Text) {
      const int site = integer();
      return cpp11::package("clstats")["format_message"](message_parts(program_, site, take(ir::kMaxCheckDetails)));
    }
    if (kind == WithAttributes) {
      const cpp11::sexp value = read();
      return cpp11::package("clstats")["with_sent_attributes"](value, read());
    }
    const int length = integer();
    rlang::Datum datum{.mode = kind == List ? Mode::Null : static_cast<Mode>(kind)};
    std::vector<cpp11::sexp> parts;
    if (kind == List) datum.items.emplace();
    for (int k = 0; k < length; ++k) {
      if (kind == List) {
        datum.items->push_back(parts.emplace_back(read()).data());
      } else if (datum.mode == Mode::Character) {
        datum.strings.push_back(string());
      } else {
        datum.bits.push_back(datum.mode == Mode::Double ? std::bit_cast<std::int64_t>(take(1)[0]) : integer());
      }
    }
    rlang::Datum names{.mode = Mode::Character};
    for (int count = integer(); count > 0; --count) names.strings.push_back(string());
    if (!names.strings.empty()) datum.attributes = {{"names", parts.emplace_back(make_object(names)).data()}};
    return make_object(datum);
  }

 private:
  std::span<const double> take(std::size_t count) {
    if (count > cells_.size()) throw InternalError("a result ends too soon");
    const auto taken = cells_.first(count);
    cells_ = cells_.subspan(count);
    return taken;
  }

  int integer() {
    const double cell = take(1)[0];
    return std::isnan(cell) ? NA_INTEGER : static_cast<int>(cell);
  }

  std::optional<std::string> string() {
    const int id = integer();
    return id != NA_INTEGER ? std::optional(program_.strings.at(id)) : std::nullopt;
  }

  const rlang::Program& program_;
  std::span<const double> cells_;
};

}  // namespace

cpp11::sexp make_object(const rlang::Datum& datum) {
  if (datum.mode == Mode::Null && !datum.items) return R_NilValue;
  return cpp11::unwind_protect([&] {
    constexpr std::array<SEXPTYPE, 5> kTypes{VECSXP, LGLSXP, INTSXP, REALSXP, STRSXP};
    const auto length =
        static_cast<R_xlen_t>(datum.items ? datum.items->size() : datum.bits.size() + datum.strings.size());
    SEXP object = PROTECT(Rf_allocVector(kTypes[static_cast<std::size_t>(datum.mode)], length));
    for (R_xlen_t k = 0; k < length; ++k) {
      if (datum.items) {
        SET_VECTOR_ELT(object, k, sexp_of((*datum.items)[k]));
      } else if (datum.mode == Mode::Character) {
        const auto& text = datum.strings[k];
        SET_STRING_ELT(object, k, text ? Rf_mkCharCE(text->c_str(), CE_UTF8) : NA_STRING);
      } else if (datum.mode == Mode::Double) {
        REAL(object)[k] = std::bit_cast<double>(datum.bits[k]);
      } else {
        (datum.mode == Mode::Logical ? LOGICAL(object) : INTEGER(object))[k] = static_cast<int>(datum.bits[k]);
      }
    }
    for (const auto& [name, value] : datum.attributes) Rf_setAttrib(object, Rf_install(name.c_str()), sexp_of(value));
    UNPROTECT(1);
    return object;
  });
}

cpp11::sexp message_parts(const rlang::Program& program, int site, std::span<const double> details) {
  using cpp11::literals::operator""_nm;
  auto detail = details.begin();
  return static_cast<SEXP>(list_of_each(program.site(site).message, [&](const auto& part) -> SEXP {
    if (const auto* text = std::get_if<std::string>(&part)) return cpp11::as_sexp(*text);
    const auto& [mode, format] = std::get<rlang::Shown>(part);
    const double value = *detail++;
    if (mode != Mode::Character)
      return List({"mode"_nm = static_cast<int>(mode), "value"_nm = value, "format"_nm = format});
    return List({"mode"_nm = static_cast<int>(mode),
                 "value"_nm = std::isnan(value) ? "NA" : program.strings.at(static_cast<std::size_t>(value)),
                 "format"_nm = format});
  }));
}

cpp11::sexp deserialize(const rlang::Program& program, std::span<const double> cells) {
  return Deserializer(program, cells).read();
}

}  // namespace clstats::r
