#include "glm/sampler.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numbers>

#include "glm/evaluator.hpp"
#include "glm/forecast.hpp"
#include "glm/grid.hpp"
#include "glm/linear_algebra.hpp"
#include "glm/tangents.hpp"
#include "runtime/stopwatch.hpp"

namespace clstats::glm {
namespace {

/// A grid on the machine, with its faces weighed and scanned.
struct Envelope {
  std::vector<int> points;
  Memory axes, pieces, tree;
  std::int64_t faces = 0, root = 0;
  std::int32_t levels = 0;
  double log_mass = 0;
};

std::int64_t runs_in(std::int64_t entries) { return ((entries - 1) >> GLM_FAN_BITS) + 1; }

std::vector<double> precisions_of(const StandardForm& form) {
  std::vector<double> precisions;
  for (std::size_t j = 0; j < form.rank(); ++j)
    precisions.push_back(std::max(form.factor(j, j) * form.factor(j, j), 1.0));
  return precisions;
}

/// As likelihood.cl reads them.
std::vector<double> packed_rows(const Data& data, const StandardForm& form, const std::optional<Tangents>& tangents,
                                std::size_t lanes, std::size_t width) {
  const std::size_t length = 3 + width + 2 * static_cast<std::size_t>(data.family.tangents);
  std::vector<double> rows(((data.y.size() - 1) / lanes + 1) * length * lanes);
  for (std::size_t i = 0; i < data.y.size(); ++i) {
    double* row = &rows[i / lanes * length * lanes + i % lanes];
    row[0] = tangents ? 0 : form.eta[i];
    row[lanes] = data.y[i];
    row[2 * lanes] = data.weights[i];
    for (std::size_t j = 0; j < form.rank(); ++j) row[(3 + j) * lanes] = form.design(i, j);
    for (std::size_t j = 3 + width; tangents && j < length; ++j) row[j * lanes] = tangents->of(i)[j - 3 - width];
  }
  return rows;
}

std::optional<Tangents> tangents_for(const Machine& machine, const Data& data, const StandardForm& form) {
  if (!data.loss) return std::nullopt;
  const std::size_t bytes = data.y.size() * (form.rank() + 2 * std::size_t{GLM_TABLE_SIZE} + 8) * sizeof(double);
  if (bytes <= machine.traits().memory) return Tangents(machine, data, form);
  throw TooCostly("Exact draws for this log-likelihood need a table of " + in_digits(static_cast<double>(bytes), 3) +
                  " bytes, but " + machine.report().device + " has room for " +
                  in_digits(static_cast<double>(machine.traits().memory), 3) + ". Use Hamiltonian chains.");
}

/// In multiplications.
double face_cost(const Data& data, const StandardForm& form) {
  return static_cast<double>(data.y.size() * (2 * form.rank() + (data.loss ? 150 : 50)) + 400 * form.rank());
}

double most_faces(const Machine& machine) {
  return std::min(0x1p30, static_cast<double>(machine.traits().memory) / (1.01 * sizeof(double)));
}

/// The most faces, or their worth in candidates, that are better than `alternative` evaluations of the likelihood.
double affordable_faces(const Machine& machine, const Data& data, const StandardForm& form, const Sampling& sampling,
                        double alternative) {
  // Nominal speeds, in multiplications a second, of a large GPU and of two CPU cores.
  const double speed = machine.traits().lanes == 1 ? 5e12 : 2e10;
  return std::max(alternative, speed * sampling.max_seconds / 5 / face_cost(data, form));
}

GridPlan first_plan(const Machine& machine, const StandardForm& form, const Sampling& sampling) {
  GridPlan plan(precisions_of(form), std::max(sampling.points, 1));
  if (sampling.points == 0) plan.fit_to(static_cast<double>(sampling.draws), most_faces(machine));
  return plan;
}

/// A team reads the observations less efficiently than lone items, so it is for when those would be too few.
int team_for(const Machine& machine, const Data& data, double candidates) {
  const bool is_tall = data.y.size() >= 8192 && candidates < 4 * static_cast<double>(machine.traits().parallel_items);
  return is_tall ? machine.traits().team : 1;
}

class Sampler {
 public:
  Sampler(Machine& machine, const Data& data, const StandardForm& form, const Sampling& sampling)
      : machine_(machine),
        data_(data),
        form_(form),
        sampling_(sampling),
        forecast_(machine, sampling, form.rank()),
        plan_(first_plan(machine, form, sampling)),
        rank_(static_cast<int>(form.rank())),
        width_(((rank_ - 1) / machine.traits().width_multiple + 1) * machine.traits().width_multiple),
        team_(team_for(machine, data, static_cast<double>(sampling.draws) * plan_.candidates_per_draw())),
        lanes_(machine.traits().lanes * team_),
        blocks_(static_cast<int>((data.y.size() - 1) / lanes_ + 1)),
        face_cost_(face_cost(data, form)),
        most_faces_(most_faces(machine)),
        rounding_(DBL_EPSILON * (16 + 8 * std::sqrt(data.y.size()))),
        tangents_(tangents_for(machine, data, form)),
        rows_(machine.copy_of(packed_rows(data, form, tangents_, lanes_, width_))),
        accepted_(machine.copy_of(std::vector{0})) {
    if (Evaluator::suits(data)) evaluator_.emplace(machine, data, form.design, form.eta);
    for (const double precision : precisions_of(form))
      normal_log_mass_ += std::log(2 * std::numbers::pi / precision) / 2;
    draws_.from_mode.rows = rank_;
  }

  StandardDraws run() && {
    if (plan_.faces() > most_faces_) {
      throw TooCostly("A grid with " + std::to_string(sampling_.points) + " points on each of " +
                      std::to_string(rank_) + " axes has " + in_digits(plan_.faces(), 3) + " faces, but " +
                      machine_.report().device + " has room for " + in_digits(most_faces_, 3) +
                      ". Leave out `points`, or lower it.");
    }
    envelope_ = build_envelope();
    // Rounds start small and grow, so that a poor envelope is found out early.
    double longest_round = 256 + 16 * plan_.candidates_per_draw();
    while (draws_left() > 0) {
      const double enough = (draws_left() + 2 * std::sqrt(draws_left())) * candidates_per_draw();
      try_candidates(static_cast<std::int64_t>(std::ceil(std::min({enough, longest_round, 0x1p50}))));
      longest_round *= refine() ? 1 : 4;
    }
    draws_.grid = envelope_.points;
    return std::move(draws_);
  }

 private:
  double draws_left() const { return static_cast<double>(sampling_.draws - draws_.from_mode.columns); }

  /// The envelope's mass over the target's. That is first Laplace's approximation, and then the acceptances show it.
  double candidates_per_draw() const {
    const double by_laplace = std::exp(envelope_.log_mass - normal_log_mass_);
    const auto accepted = static_cast<double>(draws_.from_mode.columns);
    return std::max(accepted > 0 ? tried_ / accepted : std::max(by_laplace, tried_), 1.0);
  }

  /// Tries a finer grid if this one is well short of its plan, and that would cost little beside the candidates left.
  /// Every accepted candidate is an exact draw, whichever envelope it came from.
  bool refine() {
    if (sampling_.points != 0 || candidates_per_draw() < 2 * plan_.candidates_per_draw()) return false;
    const double faces = plan_.faces();
    const double affordable = kFacesPerCandidate * draws_left() * candidates_per_draw() / 8;
    if (affordable < 2 * faces) return false;
    while (plan_.add_point(std::min({affordable, 16 * faces, most_faces_}))) continue;
    if (plan_.faces() == faces) return false;

    forecast_.be_patient();
    Envelope finer = build_envelope();
    if (finer.log_mass < envelope_.log_mass) {
      tried_ *= std::exp(finer.log_mass - envelope_.log_mass);
      envelope_ = std::move(finer);
    }
    return true;
  }

  glm_term likelihood_along(int axis, double x) {
    if (evaluator_) {
      Matrix point(1, rank_);
      point(0, axis) = x;
      const Evaluator::Values values = evaluator_->at(point);
      return {values.likelihood[0], values.gradient(0, axis), 0};
    }
    glm_term sum{0, 0, 0};
    for (std::size_t i = 0; i < data_.y.size(); ++i) {
      const double move = x * form_.design(i, axis);
      const glm_term term =
          tangents_ ? tangents_->highest(i, move) : data_.family.loss(form_.eta[i] + move, data_.y[i]);
      sum.value += data_.weights[i] * term.value;
      sum.slope += data_.weights[i] * term.slope * form_.design(i, axis);
    }
    return sum;
  }

  glm_term profile(int axis, double x) {
    const double pull = form_.mode.values[axis];
    const glm_term sum = likelihood_along(axis, x);
    return {sum.value - form_.loss + pull * x, sum.slope + pull, 0};
  }

  Task task_on(const Envelope& envelope, const char* kernel, std::initializer_list<Argument> more) const {
    const double negligible = normal_log_mass_ - std::log(static_cast<double>(envelope.faces)) - 1;
    Task task{{kernel, &data_.family, width_, team_},
              0,
              envelope.faces,
              {&rows_, blocks_, &envelope.axes, rank_, &envelope.pieces, form_.loss, negligible, &envelope.tree},
              face_cost_};
    task.arguments.insert(task.arguments.end(), more);
    return task;
  }

  Envelope build_envelope() {
    const std::vector<double> precisions = precisions_of(form_);
    std::vector<glm_axis> axes;
    std::vector<glm_piece> pieces;
    for (int j = 0; j < rank_; ++j) {
      axes.push_back({form_.mode.values[j], static_cast<int>(pieces.size()), plan_.points()[j]});
      const auto cut = cut_axis([&](double x) { return profile(j, x); }, precisions[j], plan_.points()[j]);
      pieces.insert(pieces.end(), cut.begin(), cut.end());
      machine_.poll();
    }
    Envelope envelope{plan_.points(), machine_.copy_of(axes), machine_.copy_of(pieces), {}};
    envelope.faces = static_cast<std::int64_t>(plan_.faces());
    for (std::int64_t size = envelope.faces; size > 1; size = runs_in(size), ++envelope.levels) envelope.root += size;
    envelope.tree = machine_.allocate((envelope.root + 1) * sizeof(double));

    Forecast::Work left{plan_.faces(), draws_left() * plan_.candidates_per_draw()};
    machine_.run(task_on(envelope, "glm_weigh_faces", {}), [&](std::int64_t faces, double seconds) {
      left.faces -= static_cast<double>(faces);
      forecast_.record({static_cast<double>(faces), 0}, seconds, left);
      return true;
    });
    for (std::int64_t level = 0, size = envelope.faces; size > 1; level += size, size = runs_in(size))
      machine_.run({{"glm_scan_level"}, 0, runs_in(size), {&envelope.tree, level, size}, 40 << GLM_FAN_BITS});
    envelope.log_mass = machine_.read(envelope.tree, envelope.root, 1).front();
    if (!std::isfinite(envelope.log_mass))
      throw InternalError("the envelope's mass is " + in_digits(envelope.log_mass));
    return envelope;
  }

  void try_candidates(std::int64_t count) {
    const std::size_t record_size = GLM_POSITION + rank_;
    const std::size_t room = std::min<std::size_t>(machine_.traits().memory, 256 << 20) / sizeof(double) / record_size;
    const std::int64_t longest_step = std::min(count, static_cast<std::int64_t>(room));
    const Memory records = machine_.allocate(longest_step * record_size * sizeof(double));
    Task task = task_on(envelope_, "glm_try_candidates",
                        {envelope_.root, envelope_.levels, envelope_.faces, static_cast<std::int64_t>(sampling_.seed),
                         rounding_, &accepted_, &records});
    task.first = next_number_;
    task.end = next_number_ += count;
    task.item_cost *= kFacesPerCandidate;
    task.longest_step = longest_step;
    machine_.run(task, [&](std::int64_t candidates, double seconds) {
      tried_ += static_cast<double>(candidates);
      const runtime::Stopwatch keeping;
      keep_draws(machine_.read(records, 0, machine_.take_count(accepted_) * record_size));
      if (tangents_) seconds += keeping.seconds();
      forecast_.record({0, static_cast<double>(candidates)}, seconds, {0, draws_left() * candidates_per_draw()});
      return draws_left() > 0;
    });
  }

  void keep_draws(const std::vector<double>& records) {
    std::vector<const double*> in_order;
    for (std::size_t at = 0; at < records.size(); at += GLM_POSITION + rank_) in_order.push_back(&records[at]);
    std::ranges::sort(in_order, {}, [](const double* record) { return record[GLM_NUMBER]; });
    for (const double* record : in_order) {
      if (!(record[GLM_BREACH] <= 1e-9 + rounding_ * form_.magnitude)) {
        throw InternalError("the envelope is below the target on " + machine_.report().device +
                            ": the logarithm of their ratio is " + in_digits(record[GLM_BREACH]) +
                            ". No draws are returned, since they would be wrong.");
      }
    }
    // A caller's loss is slow, so it sees no more candidates than could be needed.
    const auto batch = static_cast<double>(std::max<std::size_t>((1 << 21) / data_.y.size(), 1));
    for (std::span<const double*> left = in_order; !left.empty() && draws_left() > 0;) {
      const auto some = left.first(std::min(left.size(), static_cast<std::size_t>(std::min(batch, draws_left() + 32))));
      left = left.subspan(some.size());
      const std::vector<double> losses = losses_of(some);
      for (std::size_t k = 0; k < some.size() && draws_left() > 0; ++k) {
        if (!tangents_ || losses[k] - some[k][GLM_LOSS_TOTAL] <= some[k][GLM_MARGIN]) keep_draw(some[k], losses[k]);
      }
    }
  }

  std::vector<double> losses_of(std::span<const double*> records) const {
    std::vector<double> bounds;
    for (const double* record : records) bounds.push_back(record[GLM_LOSS_TOTAL]);
    if (!tangents_) return bounds;
    Matrix points(rank_, records.size());
    for (std::size_t k = 0; k < records.size(); ++k) std::copy_n(records[k] + GLM_POSITION, rank_, &points(0, k));
    std::vector<double> losses = tangents_->true_losses(points);
    for (std::size_t k = 0; k < records.size(); ++k) {
      if (bounds[k] - losses[k] <= 1e-6 + rounding_ * form_.magnitude) continue;
      throw Error("The envelope is below the target: at one candidate, the log-likelihood is " +
                  in_digits(bounds[k] - losses[k]) +
                  " above its tangents, so it is not concave in the linear predictor. No draws are returned, since "
                  "they would be wrong. Use Hamiltonian chains.");
    }
    return losses;
  }

  void keep_draw(const double* record, double loss) {
    draws_.from_mode.values.insert(draws_.from_mode.values.end(), record + GLM_POSITION, record + GLM_POSITION + rank_);
    ++draws_.from_mode.columns;
    draws_.loss.push_back(loss);
    draws_.candidates.push_back(record[GLM_NUMBER] - last_kept_);
    last_kept_ = record[GLM_NUMBER];
  }

  Machine& machine_;
  const Data& data_;
  const StandardForm& form_;
  const Sampling& sampling_;
  Forecast forecast_;
  GridPlan plan_;  // the finest so far
  const std::int32_t rank_, width_, team_, lanes_, blocks_;
  const double face_cost_, most_faces_;
  const double rounding_;  // the relative error of a sum over the observations
  const std::optional<Tangents> tangents_;
  const Memory rows_, accepted_;
  double normal_log_mass_ = 0;

  std::optional<Evaluator> evaluator_;
  Envelope envelope_;
  StandardDraws draws_;
  std::int64_t next_number_ = 0;
  double last_kept_ = -1;
  double tried_ = 0;  // Those from an earlier envelope count as the number that would do as well from this one.
};

}  // namespace

bool may_envelope_be_affordable(const Machine& machine, const Data& data, const StandardForm& form,
                                const Sampling& sampling, double alternative) {
  // An axis multiplies the candidates by its singular value, or else the faces by at least 2. The values' product is
  // the factor's determinant, and none is above its norm. The sum of faces and candidates is above their geometric
  // mean.
  double log_determinant = 0;
  for (std::size_t j = 0; j < form.rank(); ++j) log_determinant += std::log2(std::abs(form.factor(j, j)));
  const double log_norm = std::log2(squared_length(form.factor.values)) / 2;
  return std::exp2(log_determinant / std::max(log_norm, 1.0) / 2) <=
         affordable_faces(machine, data, form, sampling, alternative);
}

bool is_envelope_affordable(const Machine& machine, const Data& data, const StandardForm& form,
                            const Sampling& sampling, double alternative) {
  const GridPlan plan = first_plan(machine, form, sampling);
  const double faces =
      plan.faces() + kFacesPerCandidate * static_cast<double>(sampling.draws) * plan.candidates_per_draw();
  return faces <= affordable_faces(machine, data, form, sampling, alternative);
}

StandardDraws draw_by_envelope(Machine& machine, const Data& data, const StandardForm& form, const Sampling& sampling) {
  // The team's size lays out the observations, so a smaller team starts afresh.
  while (true) {
    try {
      return Sampler(machine, data, form, sampling).run();
    } catch (const runtime::GroupTooWide& narrower) {
      machine.limit_team(static_cast<int>(narrower.fitting));
    }
  }
}

}  // namespace clstats::glm
