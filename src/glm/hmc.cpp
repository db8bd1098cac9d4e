#include "glm/hmc.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numbers>
#include <random>
#include <utility>

#include "glm/conditionals.hpp"
#include "glm/forecast.hpp"
#include "glm/linear_algebra.hpp"
#include "glm/trajectories.hpp"
#include "runtime/stopwatch.hpp"

namespace clstats::glm {
namespace {

constexpr int kWindow = 20, kUsualWindows = 3, kMostWindows = 25;  // of the warm-up
constexpr std::size_t kFewestIterations = 80;                      // for the diagnostics' sake
constexpr double kFewestSteps = 2, kMostSteps = 256;
/// Errors in the energy. The warm-up is too short to meet rare divergences, so it reacts to the smaller one.
constexpr double kDivergentEnergy = 1000, kAlarmingEnergy = 10;
/// A trajectory's mean length on a standard normal. A quarter of the period, pi / 2, forgets the start. A little more
/// offsets the rejections, and means gain more by it than variances lose.
constexpr double kTurn = 0.6 * std::numbers::pi;

/// About 100 draws a chain, and a number that divides the usual numbers of draws.
std::size_t chains_for(const Sampling& sampling, std::size_t most = 1000) {
  return std::min(std::max<std::size_t>(sampling.draws / 2000, 1) * 20, most);
}

/// Each chain needs room for a value of every row. Only a small model needs more than 1,000 to repay its launches.
std::size_t chains_that_fit(const Machine& machine, const StandardForm& form, const Sampling& sampling) {
  const std::size_t rows = form.design.rows + form.rank();
  const std::size_t room = std::min<std::size_t>(machine.traits().memory, 1 << 29) / sizeof(double) / rows;
  const std::size_t useful = std::max<std::size_t>((1 << 29) / (rows * form.rank()), 1000);
  for (const std::size_t most : {4000, 2000, 1000, 400, 200, 100, 40, 20}) {
    if (most <= std::min(room, useful)) return chains_for(sampling, most);
  }
  return GLM_TILE_ROWS;
}

std::size_t iterations_for(const Sampling& sampling, std::size_t chains) {
  return std::max((sampling.draws - 1) / chains + 1, kFewestIterations);
}

/// A conjugate model comes with a dispersion of 1, which may be far from the posterior's.
double first_scale(const Data& data, const Prior& prior, const StandardForm& form) {
  if (!prior.precision || prior.is_independent) return 1;
  return (prior.precision->shape + static_cast<double>(data.y.size()) / 2) /
         (prior.precision->rate + form.least_energy());
}

Matrix whitening_for(const StandardForm& form, double scale) {
  Matrix whitening = solve(form.factor, identity(form.rank()));
  for (double& entry : whitening.values) entry /= std::sqrt(scale);
  return whitening;
}

/// The posterior of z, where the standard form's point is mode + whitening z.
Evaluator whitened_posterior(Machine& machine, const Data& data, const StandardForm& form, const Matrix& whitening) {
  std::vector<double> offset = form.eta;
  offset.insert(offset.end(), form.mode.values.begin(), form.mode.values.end());
  return {machine, data, stacked(product(form.design, whitening), whitening), offset};
}

/// Gathers the chains' positions on the machine, and fetches them in batches, each times a matrix.
class History {
 public:
  History(Machine& machine, const Matrix& transform, std::size_t chains, std::size_t iterations)
      : machine_(machine),
        transform_(machine.copy_of(transform.values)),
        rank_(static_cast<std::int64_t>(transform.columns)),
        chains_(static_cast<std::int64_t>(chains)),
        draws_(large_matrix(chains * iterations, transform.rows)) {
    const std::size_t room = std::min<std::size_t>(machine.traits().memory, 1 << 28) / sizeof(double);
    const std::size_t batches = draws_.values.size() / room + 1;
    height_ = chains_ * static_cast<std::int64_t>((iterations - 1) / batches + 1);
    positions_ = machine.allocate(height_ * rank_ * sizeof(double));
  }

  void add(Trajectories& trajectories) {
    trajectories.record(positions_, height_, waiting_);
    waiting_ += chains_;
    if (waiting_ < height_ && fetched_ + waiting_ < draws_.rows) return;
    const auto width = static_cast<std::int64_t>(draws_.columns);
    multiply(machine_, positions_, height_, {&transform_, rank_, width, width, 1}, product_);
    for (std::int64_t j = 0; j < width; ++j)
      machine_.read(product_.memory, j * height_, std::span(&draws_(fetched_, j), waiting_));
    fetched_ += std::exchange(waiting_, 0);
  }

  Matrix draws() && { return std::move(draws_); }

 private:
  Machine& machine_;
  const Memory transform_;
  const std::int64_t rank_, chains_;
  Matrix draws_;
  std::int64_t height_ = 0, waiting_ = 0;
  std::size_t fetched_ = 0;
  Memory positions_;
  Scratch product_;
};

class Hamiltonian {
 public:
  Hamiltonian(Machine& machine, const Data& data, const Prior& prior, const StandardForm& form,
              const Sampling& sampling)
      : machine_(machine),
        data_(data),
        sampling_(sampling),
        chains_(chains_that_fit(machine, form, sampling)),
        iterations_(iterations_for(sampling, chains_)),
        rank_(form.rank()),
        scales_prior_(prior.is_conjugate()),
        first_scale_(first_scale(data, prior, form)),
        scales_(chains_, first_scale_),
        whitening_(whitening_for(form, first_scale_)),
        prior_share_(scales_prior_ ? 0 : squared_length(whitening_.values) / static_cast<double>(rank_)),
        posterior_(whitened_posterior(machine, data, form, whitening_)),
        trajectories_(machine, posterior_, chains_, rank_, sampling.seed),
        bits_(sampling.seed),
        theta_jump_(4 / std::sqrt(data.y.size())),
        iterations_left_(static_cast<double>(iterations_ + kWindow)) {
    if (data.draws_theta(prior)) {
      theta_conditional_.emplace(data, prior.precision.value_or(Gamma{}));
      posterior_.set_scaled(GLM_SCALES_THETA);
    } else if (prior.precision) {
      scale_conditional_.emplace(data, *prior.precision, data.y.size() + (scales_prior_ ? rank_ : 0));
      if (scales_prior_) posterior_.set_scaled(GLM_SCALES_EVERY_ROW);
    }
    start(first_scale_ * form.least_energy());
  }

  /// `to_coefficients` takes a point of the standard form.
  ChainDraws run(const Matrix& to_coefficients) && {
    int windows = 1;
    for (; !warm_up(windows) && windows < kMostWindows; ++windows) iterations_left_ += kWindow;
    divergences_ = 0;
    ChainDraws draws;
    History history(machine_, product(to_coefficients, whitening_), chains_, iterations_);
    const double least_loss = data_.least_loss();
    for (std::size_t iteration = 0; iteration < iterations_; ++iteration) {
      iterate(0);
      history.add(trajectories_);
      for (std::size_t c = 0; c < chains_; ++c) {
        if (theta_conditional_) {
          draws.theta.push_back(data_.theta * scales_[c]);
          draws.excess_loss.push_back(here_.likelihood[c] - theta_conditional_->least_loss(draws.theta.back()));
        } else {
          draws.excess_loss.push_back(here_.likelihood[c] / scales_[c] - least_loss);
        }
        draws.variances.push_back(theta_conditional_ ? 1 : 1 / scales_[c]);
      }
    }
    draws.from_mode = std::move(history).draws();
    draws.chains = {.count = static_cast<int>(chains_),
                    .warmup = windows * kWindow,
                    .iterations = static_cast<int>(iterations_),
                    .steps = steps(0.5),
                    .divergences = divergences_,
                    .step_size = step_size_,
                    .is_truncated = length_ / step_size_ > 2 * kMostSteps};
    return draws;
  }

 private:
  /// A uniform `rounding` makes the mean step size right.
  int steps(double rounding) const {
    return static_cast<int>(std::clamp(length_ / step_size_ + rounding, kFewestSteps, kMostSteps));
  }

  /// Roughly what a chain's scale multiplies the posterior's precision by. It serves as the chain's mass.
  double precision_at(double scale) const {
    const double of_data = theta_conditional_ ? theta_conditional_->information(data_.theta * scale) /
                                                    theta_conditional_->information(data_.theta)
                                              : scale / first_scale_;
    return prior_share_ + (1 - prior_share_) * of_data;
  }

  /// From Laplace's approximation. A chain that this puts up a wall of the likelihood retreats towards the mode.
  void start(double least_energy) {
    Matrix positions(chains_, rank_);
    for (double& position : positions.values) position = normal_(bits_);
    for (int retreats = 0, is_high = 1; is_high != 0 && retreats <= 60; ++retreats) {
      trajectories_.set_positions(positions);
      here_ = trajectories_.refresh(scales_);
      is_high = 0;
      for (std::size_t c = 0; c < chains_; ++c) {
        if (here_.likelihood[c] + here_.prior[c] - least_energy < 10 + static_cast<double>(rank_)) continue;
        is_high = 1;
        for (std::size_t j = 0; j < rank_; ++j) positions(c, j) /= 2;
      }
    }
  }

  /// One window, which fits the length to the widest axis. Says whether the warm-up may end.
  bool warm_up(int window) {
    std::vector<double> sums(rank_);
    std::vector<double> squares(rank_);
    std::vector<double> precisions(chains_);
    double total = 0;
    int alarms = 0;
    for (int iteration = 0; iteration < kWindow; ++iteration) {
      const double gain = iteration < kWindow / 2 ? 1 : 0.3;
      alarms_ = 0;
      step_size_ *= std::exp(gain * (iterate(gain) - (1 - target_rejection_)));
      step_size_ = std::min(step_size_, length_ / kFewestSteps);
      // The mean acceptance hides a wall that few trajectories meet.
      if (window > 1 && alarms_ > 0 && target_rejection_ > 0.01) {
        target_rejection_ *= 0.6;
        step_size_ *= 0.8;
      }
      alarms += alarms_;
      const Matrix positions = trajectories_.positions();
      for (std::size_t c = 0; c < chains_; ++c) total += precisions[c] = precision_at(scales_[c]);
      for (std::size_t j = 0; j < rank_; ++j) {
        for (std::size_t c = 0; c < chains_; ++c) {
          sums[j] += precisions[c] * positions(c, j);
          squares[j] += precisions[c] * positions(c, j) * positions(c, j);
        }
      }
      if (iteration % (kWindow / 2) != kWindow / 2 - 1) continue;
      std::vector<double> means = sums;
      for (double& mean : means) mean /= total;
      trajectories_.set_centre(means);
    }
    const auto count = static_cast<double>(chains_ * kWindow);
    double widest = DBL_EPSILON;  // Chains that are stuck must still have a length.
    for (std::size_t j = 0; j < rank_; ++j) widest = std::max(widest, (squares[j] - sums[j] * sums[j] / total) / count);
    // The largest of many estimates is too large, by about this.
    widest /= 1 + 2 * std::sqrt(2 * std::log(rank_) / count);
    const double before = std::exchange(length_, kTurn * std::sqrt(widest));
    is_split_ = is_split_ && widest < 1.3;
    // The chains started from a normal. If the posterior is much like it, they have had all the time that they need.
    const bool is_nearly_normal = window == 1 && is_split_ && alarms == 0 && steps(0.5) <= 4;
    return std::abs(length_ / before - 1) < 0.15 && (is_nearly_normal || window >= kUsualWindows);
  }

  /// Moves every chain once, and gives the mean probability of acceptance. `gain` is 0 after the warm-up.
  double iterate(double gain) {
    const runtime::Stopwatch stopwatch;
    // Varied steps keep a trajectory from being periodic, and let a chain out of a steep corner.
    const int count = steps(unit_(bits_));
    const double mean_size = count == kMostSteps ? step_size_ : length_ / count;
    std::vector<glm_step> of_chains;
    for (const double scale : scales_) {
      const double size = mean_size * (0.6 + 0.8 * unit_(bits_));
      const double width = 1 / std::sqrt(precision_at(scale));
      of_chains.push_back(is_split_ ? glm_step{size, width, 1, std::cos(size), std::sin(size)}
                                    : glm_step{size, width, 0, 1, size});
    }
    const Trajectories::Ends ends = trajectories_.propose(of_chains, count);

    double acceptance = 0;
    std::vector<std::int32_t> is_accepted(chains_);
    for (std::size_t c = 0; c < chains_; ++c) {
      const double rise = (ends.loss.likelihood[c] - here_.likelihood[c]) + (ends.loss.prior[c] - here_.prior[c]) +
                          ends.kinetic_rise[c];
      const bool is_divergent = !(std::isfinite(rise) && rise < kDivergentEnergy);
      const double chance = is_divergent ? 0 : std::min(std::exp(-rise), 1.0);
      divergences_ += is_divergent ? 1 : 0;
      alarms_ += is_divergent || rise > kAlarmingEnergy ? 1 : 0;
      acceptance += chance / static_cast<double>(chains_);
      if (unit_(bits_) >= chance) continue;
      is_accepted[c] = 1;
      here_.likelihood[c] = ends.loss.likelihood[c];
      here_.prior[c] = ends.loss.prior[c];
    }
    trajectories_.accept(is_accepted);
    if (scale_conditional_) update_dispersions(*scale_conditional_);
    if (theta_conditional_) update_thetas(*theta_conditional_, gain);
    record(stopwatch.seconds());
    return acceptance;
  }

  void update_dispersions(const ScaleConditional& conditional) {
    for (std::size_t c = 0; c < chains_; ++c) {
      const double scaled = here_.likelihood[c] + (scales_prior_ ? here_.prior[c] : 0);
      scales_[c] = conditional.update(scales_[c], scaled / scales_[c], bits_);
    }
    here_ = trajectories_.refresh(scales_);
  }

  /// Metropolis steps in theta's logarithm, each of which needs the likelihood anew.
  void update_thetas(const ThetaConditional& conditional, double gain) {
    constexpr double kBestAcceptance = 0.44;  // for a random walk in one dimension
    std::vector<double> densities(chains_);
    for (std::size_t c = 0; c < chains_; ++c)
      densities[c] = conditional.log_density(data_.theta * scales_[c], here_.likelihood[c]);
    for (int step = 0; step < 4; ++step) {
      std::vector<double> proposals = scales_;
      for (double& proposal : proposals) proposal *= std::exp(theta_jump_ * normal_(bits_));
      const std::vector<double> losses = trajectories_.loss_with(proposals).likelihood;
      double acceptance = 0;
      for (std::size_t c = 0; c < chains_; ++c) {
        const double density = conditional.log_density(data_.theta * proposals[c], losses[c]);
        if (!(std::isfinite(density) && std::log(unit_(bits_)) < density - densities[c])) continue;
        scales_[c] = proposals[c];
        densities[c] = density;
        acceptance += 1 / static_cast<double>(chains_);
      }
      theta_jump_ *= std::exp(gain * (acceptance - kBestAcceptance));
    }
    here_ = trajectories_.refresh(scales_);
  }

  /// The quickest iteration counts, since a driver may stop to compile in any.
  void record(double seconds) {
    quickest_ = std::min(quickest_, seconds);
    ++iterations_done_;
    --iterations_left_;
    machine_.set_progress(iterations_done_ / (iterations_done_ + iterations_left_));
    if (iterations_done_ < 3 || quickest_ * iterations_left_ <= sampling_.max_seconds) return;
    throw TooCostly("The chains' predicted time on " + machine_.report().device + " is " +
                    duration_in_words(quickest_ * iterations_left_) + ", and `max_seconds` is " +
                    in_digits(sampling_.max_seconds) +
                    ". What would help: fewer draws, a faster device or a higher `max_seconds`.");
  }

  Machine& machine_;
  const Data& data_;
  const Sampling& sampling_;
  const std::size_t chains_, iterations_, rank_;
  const bool scales_prior_;
  const double first_scale_;
  std::vector<double> scales_;  // each chain's theta over the model's, or the model's dispersion over the chain's
  const Matrix whitening_;
  const double prior_share_;  // the part of the precision that no scale multiplies
  Evaluator posterior_;
  Trajectories trajectories_;
  std::optional<ScaleConditional> scale_conditional_;
  std::optional<ThetaConditional> theta_conditional_;
  std::mt19937_64 bits_;
  std::normal_distribution<double> normal_;
  std::uniform_real_distribution<double> unit_;

  Evaluator::Parts here_;
  double length_ = kTurn, step_size_ = kTurn / kFewestSteps, theta_jump_;
  double target_rejection_ = 0.1;
  bool is_split_ = true;
  int divergences_ = 0, alarms_ = 0;
  double iterations_done_ = 0, iterations_left_, quickest_ = HUGE_VAL;
};

}  // namespace

double hmc_evaluations(const Sampling& sampling) {
  constexpr double kUsualSteps = 4;
  const std::size_t chains = chains_for(sampling);
  return kUsualSteps *
         static_cast<double>(chains * (iterations_for(sampling, chains) + std::size_t{kWindow} * kUsualWindows));
}

ChainDraws draw_by_hmc(Machine& machine, const Data& data, const Prior& prior, const StandardForm& form,
                       const Sampling& sampling) {
  return Hamiltonian(machine, data, prior, form, sampling).run(product(prior.root, form.basis));
}

}  // namespace clstats::glm
