// The ten workloads as an Rcpp user would write them: plain loops that call Rmath, split over threads. R's generator
// cannot be shared by threads, so draws come from <random>. bench/run.R builds this and calls it through .Call().
#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <random>
#include <span>
#include <string>
#include <thread>
#include <vector>

#define R_NO_REMAP
#include <Rinternals.h>
#include <Rmath.h>

namespace {

using Numbers = std::span<const double>;

/// One thread's view of a workload: its arguments in their order, all as doubles.
struct Turn {
  std::vector<Numbers> arguments;
  std::vector<std::size_t> rows;
  std::mt19937_64 generator;
  std::normal_distribution<> normal{};
  std::vector<double> scratch{};
  double x = 0;
  double* result = nullptr;

  std::size_t index() const { return static_cast<std::size_t>(x) - 1; }
  std::size_t count(std::size_t k) const { return static_cast<std::size_t>(arguments[k][0]); }
  Numbers column(std::size_t k, std::size_t j) const { return arguments[k].subspan(j * rows[k], rows[k]); }
  double draw(double mean, double sd) { return mean + sd * normal(generator); }
};

double mean_of(Numbers x) { return std::accumulate(x.begin(), x.end(), 0.0) / static_cast<double>(x.size()); }

void l1_grid(Turn& t) {
  const double a = t.column(2, 0)[t.index()];
  const double b = t.column(2, 1)[t.index()];
  const Numbers first = t.column(0, 0);
  const Numbers second = t.column(0, 1);
  double sum = 0;
  for (std::size_t i = 0; i < first.size(); ++i) sum += std::abs(t.arguments[1][i] - first[i] * a - second[i] * b);
  *t.result = sum;
}

void logit_loglik(Turn& t) {
  const Numbers beta = t.column(2, t.index());
  double sum = 0;
  for (std::size_t i = 0; i < t.rows[0]; ++i) {
    double eta = 0;
    for (std::size_t k = 0; k < beta.size(); ++k) eta += t.arguments[0][i + k * t.rows[0]] * beta[k];
    sum += Rf_dbinom(t.arguments[1][i], 1, Rf_plogis(eta, 0, 1, 1, 0), 1);
  }
  *t.result = sum;
}

void top_k(Turn& t) {
  const Numbers keys = t.column(0, t.index());
  std::vector<std::size_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::partial_sort(order, order.begin() + static_cast<std::ptrdiff_t>(t.count(1)), std::greater{},
                            [&](std::size_t i) { return keys[i]; });
  for (std::size_t k = 0; k < t.count(1); ++k) t.result[k] = static_cast<double>(order[k] + 1);
}

void matmul_columns(Turn& t) {
  const Numbers weights = t.column(1, t.index());
  std::fill_n(t.result, t.rows[0], 0);
  for (std::size_t k = 0; k < weights.size(); ++k) {
    const Numbers column = t.column(0, k);
    for (std::size_t i = 0; i < column.size(); ++i) t.result[i] += column[i] * weights[k];
  }
}

void boot_median(Turn& t) {
  const Numbers x = t.arguments[0];
  std::uniform_int_distribution<std::size_t> pick(0, x.size() - 1);
  t.scratch.resize(x.size());
  for (double& value : t.scratch) value = x[pick(t.generator)];
  const auto middle = t.scratch.begin() + std::ssize(x) / 2;
  std::ranges::nth_element(t.scratch, middle);
  *t.result = (*middle + *std::max_element(t.scratch.begin(), middle)) / 2;
}

void perm_test(Turn& t) {
  t.scratch.assign(t.arguments[0].begin(), t.arguments[0].end());
  std::ranges::shuffle(t.scratch, t.generator);
  *t.result = mean_of(Numbers(t.scratch).first(80)) - mean_of(Numbers(t.scratch).subspan(80));
}

void asian_option(Turn& t) {
  const double steps = t.arguments[0][0];
  const double sd = 0.2 / std::sqrt(steps);
  double position = 0;
  double sum = 0;
  for (std::size_t k = 0; k < t.count(0); ++k) sum += 100 * std::exp(position += t.draw(0.03 / steps, sd));
  *t.result = std::max(sum / steps - 100, 0.0);
}

void welch_power(Turn& t) {
  const double n = t.arguments[0][0];
  const auto sample = [&](double mean, double sd) {
    t.scratch.resize(t.count(0));
    for (double& value : t.scratch) value = t.draw(mean, sd);
    const double centre = mean_of(t.scratch);
    double squares = 0;
    for (const double value : t.scratch) squares += (value - centre) * (value - centre);
    return std::pair(centre, squares / (n - 1) / n);
  };
  const auto [a, va] = sample(0, 1);
  const auto [b, vb] = sample(0.5, 1.5);
  *t.result =
      2 * Rf_pt(-std::abs(a - b) / std::sqrt(va + vb), (va + vb) * (va + vb) / ((va * va + vb * vb) / (n - 1)), 1, 0);
}

void metropolis(Turn& t) {
  const auto log_post = [&](double m) {
    double sum = Rf_dnorm4(m, 0, 10, 1);
    for (const double y : t.arguments[0]) sum += Rf_dcauchy(y, m, 1, 1);
    return sum;
  };
  double m = 0;
  double current = log_post(m);
  for (std::size_t step = 0; step < t.count(1); ++step) {
    const double proposal = t.draw(m, 0.7);
    const double candidate = log_post(proposal);
    if (std::log(std::uniform_real_distribution<>()(t.generator)) >= candidate - current) continue;
    m = proposal;
    current = candidate;
  }
  *t.result = m;
}

void kde_cv(Turn& t) {
  const Numbers x = t.arguments[0];
  *t.result = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    double sum = 0;
    for (std::size_t k = 0; k < x.size(); ++k) sum += k != i ? Rf_dnorm4(x[i], x[k], t.x, 0) : 0;
    *t.result += std::log(sum / static_cast<double>(x.size() - 1));
  }
}

}  // namespace

/// Each element's result has `width` values.
extern "C" SEXP run_workload(SEXP name, SEXP x, SEXP arguments, SEXP width, SEXP thread_count) {
  const std::map<std::string, void (*)(Turn&)> workloads{{"l1_grid", l1_grid},
                                                         {"logit_loglik", logit_loglik},
                                                         {"top_k", top_k},
                                                         {"matmul_columns", matmul_columns},
                                                         {"boot_median", boot_median},
                                                         {"perm_test", perm_test},
                                                         {"asian_option", asian_option},
                                                         {"welch_power", welch_power},
                                                         {"metropolis", metropolis},
                                                         {"kde_cv", kde_cv}};
  const auto numbers = [](SEXP vector) { return Numbers(REAL(vector), Rf_xlength(vector)); };
  const auto workload = workloads.at(CHAR(Rf_asChar(name)));
  const Numbers elements = numbers(x);
  const std::size_t values = Rf_asInteger(width);
  const std::size_t parts = Rf_asInteger(thread_count);
  SEXP results = Rf_allocVector(REALSXP, static_cast<R_xlen_t>(elements.size() * values));

  std::vector<std::jthread> threads;
  for (std::size_t part = 0; part < parts; ++part) {
    Turn turn{{}, {}, std::mt19937_64(part)};
    for (R_xlen_t k = 0; k < Rf_xlength(arguments); ++k) {
      turn.arguments.push_back(numbers(VECTOR_ELT(arguments, k)));
      turn.rows.push_back(Rf_nrows(VECTOR_ELT(arguments, k)));
    }
    threads.emplace_back([=, all = REAL(results)]() mutable {
      for (std::size_t i = elements.size() * part / parts; i < elements.size() * (part + 1) / parts; ++i) {
        turn.x = elements[i];
        turn.result = all + i * values;
        workload(turn);
      }
    });
  }
  return results;
}
