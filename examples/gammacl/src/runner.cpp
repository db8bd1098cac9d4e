#include <array>
#include <cpp11/declarations.hpp>

// After cpp11, which configures R's headers.
#include <clstats/kernel.hpp>

namespace {

SEXP has_device() { return Rf_ScalarLogical(clstats::has_opencl_device()); }

SEXP run_gamma_density(SEXP path, SEXP x, SEXP shape, SEXP scale, SEXP give_log) {
  BEGIN_CPP11  // Turns a clstats::Error into an R error.
      const clstats::Kernel density(
          cpp11::as_cpp<std::string>(path));  // It is built once, and then found in the cache.
  const R_xlen_t size = Rf_xlength(x);
  const cpp11::sexp out = cpp11::safe[Rf_allocVector](REALSXP, size);
  density(size, clstats::host_array(REAL_RO(x), size), Rf_asReal(shape), Rf_asReal(scale), Rf_asLogical(give_log),
          clstats::host_array(REAL(out), size));
  return out;
  END_CPP11
}

}  // namespace

extern "C" void R_init_gammacl(DllInfo* library) {  // NOLINT(readability-identifier-naming)
  const std::array<R_CallMethodDef, 3> routines = {
      {{"has_device", reinterpret_cast<DL_FUNC>(has_device), 0},
       {"run_gamma_density", reinterpret_cast<DL_FUNC>(run_gamma_density), 5},
       {}}};
  R_registerRoutines(library, nullptr, routines.data(), nullptr, nullptr);
}
