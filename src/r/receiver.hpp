#pragma once

#include <algorithm>

#include "exec/job.hpp"
#include "r/device_arrays.hpp"
#include "r/running.hpp"
#include "r/session.hpp"
#include "rlang/lower.hpp"

namespace clstats::r {

/// Receives results straight into R vectors.
class Receiver : public exec::Client {
 public:
  Receiver(runtime::Device& device, const rlang::Program& program, const exec::Job& job, SEXP on_progress)
      : device_(device), program_(program), job_(job), on_progress_(on_progress) {}

  std::span<std::byte> room_for(std::size_t result, ir::Scalar type, std::size_t values) override {
    return writable_bytes_of(results_[result] =
                                 cpp11::safe[Rf_allocVector](storage_of(result, type), static_cast<R_xlen_t>(values)));
  }

  /// What is computed from data on the device stays there.
  const runtime::Buffer* resident_room(ir::Scalar type, std::size_t values) override {
    const auto is_resident = [](const exec::Input& input) {
      return std::holds_alternative<const runtime::Buffer*>(input);
    };
    if (std::ranges::none_of(job_.inputs, is_resident)) return nullptr;
    results_[0] = new_device_array(device_, storage_of(0, type), static_cast<R_xlen_t>(values));
    return buffer_of(results_[0], device_);
  }

  void building() override { on_progress_.building(); }
  void progress(double fraction_done) override { on_progress_(fraction_done); }

  const std::map<std::size_t, cpp11::sexp>& results() const { return results_; }

 private:
  SEXPTYPE storage_of(std::size_t result, ir::Scalar type) const {
    const rlang::Part logical = rlang::Integers{static_cast<std::int32_t>(rlang::Mode::Logical)};
    const bool is_logical = program_.result.values == rlang::Part(result) && program_.result.mode == logical;
    return type == ir::Scalar::Double ? REALSXP : is_logical ? LGLSXP : INTSXP;
  }

  runtime::Device& device_;
  const rlang::Program& program_;
  const exec::Job& job_;
  ProgressReporter on_progress_;
  std::map<std::size_t, cpp11::sexp> results_;
};

}  // namespace clstats::r
