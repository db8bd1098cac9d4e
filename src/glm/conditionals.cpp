#include "glm/conditionals.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

namespace clstats::glm {
namespace {

/// What log(gamma(x)) exceeds (x - 1/2) log(x) - x by.
double stirling_rest(double x) {
  return x > 1e3 ? 1 / (12 * x) + std::log(2 * std::numbers::pi) / 2 : std::lgamma(x) - (x - 0.5) * std::log(x) + x;
}

/// By golden section, for a function with one peak.
template <class Function>
double highest_point(const Function& height, double low, double high) {
  constexpr double kShare = 2 - std::numbers::phi;
  double best = low + kShare * (high - low);
  double best_height = height(best);
  while (high - low > 1e-4) {
    const double probe = best + kShare * (high - best > best - low ? high - best : low - best);
    const double probe_height = height(probe);
    if (probe_height > best_height) {
      (probe > best ? low : high) = best;
      best = probe;
      best_height = probe_height;
    } else {
      (probe > best ? high : low) = probe;
    }
  }
  return best;
}

}  // namespace

ScaleConditional::ScaleConditional(const Data& data, Gamma precision, std::size_t terms)
    : is_gaussian_(data.is_gaussian()),
      shape_(precision.shape + static_cast<double>(terms) / 2),
      rate_(precision.rate / data.dispersion - data.least_loss()) {
  for (const double weight : data.weights) ++rows_of_weight_[weight];
}

double ScaleConditional::update(double scale, double loss, std::mt19937_64& bits) const {
  if (is_gaussian_) return std::gamma_distribution<double>(shape_)(bits) / (rate_ + loss);
  std::normal_distribution<double> jump(0, 2 / std::sqrt(shape_));
  double density = log_density(scale, loss);
  for (int step = 0; step < 10; ++step) {
    const double proposal = scale * std::exp(jump(bits));
    const double proposed = log_density(proposal, loss);
    if (!(std::exponential_distribution<double>()(bits) > density - proposed)) continue;
    scale = proposal;
    density = proposed;
  }
  return scale;
}

/// A Gamma response's is a Gaussian one's, less the errors of Stirling's formula.
double ScaleConditional::log_density(double scale, double loss) const {
  double sum = shape_ * std::log(scale) - scale * (rate_ + loss);
  for (const auto& [weight, rows] : rows_of_weight_) sum -= rows * stirling_rest(weight * scale);
  return sum;
}

ThetaConditional::ThetaConditional(const Data& data, Gamma prior) : prior_(prior) {
  for (std::size_t i = 0; i < data.y.size(); ++i) weight_of_count_[data.counts.y[i]] += data.counts.weights[i];
  const double total = std::reduce(data.counts.weights.begin(), data.counts.weights.end());
  for (const auto& [count, weight] : weight_of_count_) mean_count_ += count * weight / total;
}

double ThetaConditional::log_density(double theta, double loss) const {
  // Stirling's formula gives log(gamma(count + theta) / gamma(theta)) with no cancellation, however large theta is.
  const double rest = stirling_rest(theta);
  double sum = prior_.shape * std::log(theta) - prior_.rate * theta - loss;
  for (const auto& [count, weight] : weight_of_count_) {
    sum += weight * ((theta - 0.5) * std::log1p(count / theta) + count * std::log(count + theta) +
                     stirling_rest(count + theta) - rest);
  }
  return sum;
}

double ThetaConditional::least_loss(double theta) const {
  double sum = 0;
  for (const auto& [count, weight] : weight_of_count_) {
    if (count > 0) sum += weight * (count * std::log1p(theta / count) + theta * std::log1p(count / theta));
  }
  return sum;
}

StandardForm standard_form_with_theta(Machine& machine, Data& data, const Prior& prior) {
  const ThetaConditional conditional(data, prior.precision.value_or(Gamma{}));
  // The two are nearly uncorrelated, so few rounds are needed.
  for (int round = 0;; ++round) {
    StandardForm form = standard_form(machine, data, prior);
    const double before = std::log(data.theta);
    const auto log_density = [&](double log_theta) {
      machine.poll();
      const double theta = std::exp(log_theta);
      double loss = 0;
      for (std::size_t i = 0; i < form.eta.size(); ++i) {
        const double trials = data.counts.y[i] + theta;
        loss += data.counts.weights[i] * trials *
                data.family.loss(form.eta[i] + before - log_theta, data.counts.y[i] / trials).value;
      }
      return conditional.log_density(theta, loss);
    };
    const double after = highest_point(log_density, -20, 30);
    if (std::abs(after - before) < 1e-3 || round == 10) return form;
    data.set_theta(std::exp(after));
  }
}

}  // namespace clstats::glm
