// Device copies of the long vectors that a series of calls reads, such as an optimiser's calls of a gradient.
// Each vector is held with its copy. R then duplicates it before any change, so one address means one content.
#pragma once

#include <cpp11/sexp.hpp>
#include <map>

#include "exec/job.hpp"

namespace clstats::r {

class KeptInputs {
 public:
  /// `store` is an environment that lasts from call to call, or NULL to keep nothing.
  KeptInputs(SEXP store, runtime::Device& device, double& upload_seconds);

  /// Only the vectors that are asked for here stay in the store.
  exec::Input input_for(SEXP vector);

 private:
  struct Copy {
    cpp11::sexp original;
    runtime::Buffer buffer;
  };
  using Copies = std::map<std::pair<const runtime::Device*, SEXP>, Copy>;

  runtime::Device& device_;
  double& upload_seconds_;
  Copies* kept_ = nullptr;
  Copies earlier_;
};

}  // namespace clstats::r
