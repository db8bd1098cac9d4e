#include <clstats/glm.hpp>
#include <cpp11/doubles.hpp>
#include <cpp11/function.hpp>

#include "glm/threads.hpp"
#include "r/entry_points.hpp"
#include "r/lists.hpp"
#include "r/running.hpp"

namespace clstats::r {
namespace {

using cpp11::literals::operator""_nm;

std::vector<double> numbers_of(SEXP vector) {
  const cpp11::doubles numbers(vector);
  return {REAL_RO(numbers), REAL_RO(numbers) + numbers.size()};
}

glm::Matrix glm_matrix_of(SEXP matrix) {
  glm::Matrix result;
  result.rows = Rf_nrows(matrix);
  result.columns = Rf_ncols(matrix);
  result.values = numbers_of(matrix);
  return result;
}

/// The names come from here, since R would copy the matrix to set them.
cpp11::sexp describe_matrix(const glm::Matrix& matrix, SEXP column_names = R_NilValue) {
  cpp11::sexp result = cpp11::safe[Rf_allocVector](REALSXP, std::ssize(matrix.values));
  const std::span<double> cells(REAL(result), matrix.values.size());
  runtime::prefer_huge_pages(std::as_writable_bytes(cells));
  glm::in_chunks(0, std::ssize(cells), 1 << 19, [&](std::int64_t first, std::int64_t end) {
    std::copy(matrix.values.begin() + first, matrix.values.begin() + end, cells.begin() + first);
  });
  result.attr("dim") = {static_cast<int>(matrix.rows), static_cast<int>(matrix.columns)};
  if (column_names != R_NilValue) result.attr("dimnames") = List({R_NilValue, column_names});
  return result;
}

glm::LossFunction glm_loss_of(SEXP function) {
  if (function == R_NilValue) return {};
  return [function](const glm::Matrix& eta, const std::vector<double>& y) {
    const cpp11::function loss(function);
    const cpp11::list losses(loss(describe_matrix(eta), y));
    return glm::Losses{numbers_of(losses["value"]), numbers_of(losses["slope"])};
  };
}

glm::Model glm_model_of(const cpp11::list& model) {
  const cpp11::list family(model["family"]);
  return {.family = cpp11::as_cpp<std::string>(model["family_name"]),
          .link = cpp11::as_cpp<std::string>(family["link"]),
          .x = glm_matrix_of(model["x"]),
          .y = numbers_of(model["y"]),
          .weights = numbers_of(model["prior.weights"]),
          .offset = numbers_of(model["offset"]),
          .dispersion = cpp11::as_cpp<double>(model["dispersion"]),
          .theta = family["theta"] == R_NilValue ? 0 : cpp11::as_cpp<double>(family["theta"]),
          .loss = glm_loss_of(model["loss"])};
}

glm::Prior glm_prior_of(const cpp11::list& prior) {
  glm::Prior result{numbers_of(prior["mean"]), glm_matrix_of(prior["root"])};
  if (prior["shape"] != R_NilValue)
    result.precision = {cpp11::as_cpp<double>(prior["shape"]), cpp11::as_cpp<double>(prior["rate"])};
  result.is_independent = prior["is_independent"] != R_NilValue;
  return result;
}

glm::Execution glm_execution_of(SEXP device, SEXP on_progress) {
  return {cpp11::as_cpp<std::string>(device), ProgressReporter(on_progress)};
}

cpp11::sexp describe_chains(const std::optional<glm::Chains>& chains) {
  if (!chains) return R_NilValue;
  return SEXP(List({"count"_nm = chains->count, "warmup"_nm = chains->warmup, "iterations"_nm = chains->iterations,
                    "steps"_nm = chains->steps, "step_size"_nm = chains->step_size,
                    "divergences"_nm = chains->divergences, "rhat"_nm = chains->rhat, "ess"_nm = chains->effective_size,
                    "is_truncated"_nm = chains->is_truncated, "reason"_nm = chains->reason}));
}

/// As record_run() takes it.
List describe_glm_run(const glm::Run& run) {
  return {"device"_nm = run.device, "compiled"_nm = run.compiled, "launches"_nm = run.launches,
          "seconds"_nm = cpp11::writable::doubles({"build"_nm = run.build_seconds, "upload"_nm = run.upload_seconds,
                                                   "run"_nm = run.run_seconds, "download"_nm = run.download_seconds})};
}

}  // namespace

/// R calls this before it computes defaults from the data.
SEXP glm_check(SEXP model) {
  glm::check(glm_model_of(model));
  return R_NilValue;
}

SEXP glm_prior_root(SEXP mean, SEXP covariance) {
  return describe_matrix(glm::normal_prior(numbers_of(mean), glm_matrix_of(covariance)).root);
}

/// Gives a list with `refusal`, or with the draws.
SEXP glm_sample(SEXP model, SEXP prior, SEXP options, SEXP device, SEXP on_progress) try {
  const cpp11::list given(options);
  const glm::Sampling sampling{.draws = cpp11::as_cpp<std::size_t>(given["draws"]),
                               .seed = seed_from_r(),
                               .points = cpp11::as_cpp<int>(given["points"]),
                               .max_seconds = cpp11::as_cpp<double>(given["max_seconds"]),
                               .method = static_cast<glm::Method>(cpp11::as_cpp<int>(given["method"]))};
  const glm::Draws draws =
      glm::sample(glm_model_of(model), glm_prior_of(prior), sampling, glm_execution_of(device, on_progress));
  return List({"draws"_nm = describe_matrix(draws.coefficients, given["names"]), "theta"_nm = draws.theta,
               "dispersion"_nm = draws.dispersion, "deviances"_nm = draws.deviance, "candidates"_nm = draws.candidates,
               "mode"_nm = draws.mode, "grid"_nm = draws.grid, "chains"_nm = describe_chains(draws.chains),
               "run"_nm = describe_glm_run(draws.run)});
} catch (const glm::TooCostly& refusal) {
  return List({"refusal"_nm = std::string(refusal.what())});
}

SEXP glm_objective(SEXP model, SEXP prior, SEXP points, SEXP device, SEXP on_progress) {
  const glm::Objective objective = glm::objective(glm_model_of(model), glm_prior_of(prior), glm_matrix_of(points),
                                                  glm_execution_of(device, on_progress));
  return List({"value"_nm = objective.value, "gradient"_nm = describe_matrix(objective.gradient),
               "run"_nm = describe_glm_run(objective.run)});
}

CLSTATS_ENTRY_POINT(glm_check);
CLSTATS_ENTRY_POINT(glm_prior_root);
CLSTATS_ENTRY_POINT(glm_sample);
CLSTATS_ENTRY_POINT(glm_objective);

}  // namespace clstats::r
