#include "r/kept_inputs.hpp"

#include <cpp11/environment.hpp>
#include <cpp11/external_pointer.hpp>

#include "r/device_arrays.hpp"
#include "r/session.hpp"
#include "runtime/stopwatch.hpp"

namespace clstats::r {

KeptInputs::KeptInputs(SEXP store, runtime::Device& device, double& upload_seconds)
    : device_(device), upload_seconds_(upload_seconds) {
  if (store == R_NilValue) return;
  const cpp11::environment variables(store);
  // The pointer is null in a store that has been saved and loaded.
  if (!variables.exists("copies") || R_ExternalPtrAddr(variables["copies"]) == nullptr) {
    variables["copies"] = static_cast<SEXP>(cpp11::external_pointer<Copies>(new Copies, true, false));
  }
  kept_ = static_cast<Copies*>(R_ExternalPtrAddr(variables["copies"]));
  earlier_.swap(*kept_);
}

exec::Input KeptInputs::input_for(SEXP vector) {
  constexpr R_xlen_t kShortest = 1024;
  if (kept_ == nullptr || Rf_xlength(vector) < kShortest) return bytes_of(vector);
  const Copies::key_type key{&device_, vector};
  kept_->insert(earlier_.extract(key));
  if (!kept_->contains(key)) {
    const runtime::Timer timer(upload_seconds_);
    Copy copy{vector, {}};
    retry_after_collecting([&] { copy.buffer = device_.allocate(bytes_of(vector).size()); });
    device_.upload(copy.buffer, 0, bytes_of(vector));
    MARK_NOT_MUTABLE(vector);
    kept_->emplace(key, std::move(copy));
  }
  return &kept_->at(key).buffer;
}

}  // namespace clstats::r
