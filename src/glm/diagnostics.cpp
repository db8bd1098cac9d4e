#include "glm/diagnostics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "glm/threads.hpp"

namespace clstats::glm {
namespace {

double mean_of(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

/// The two halves of each chain, as chains of their own.
class SplitChains {
 public:
  /// Of `value(draw)`. `room` has a place for each draw.
  template <class Value>
  SplitChains(std::span<const double> draws, std::size_t chains, std::vector<double>& room, Value value)
      : length_(draws.size() / chains / 2), halves_(2 * chains), centred_(room.data(), halves_ * length_) {
    const std::size_t second = draws.size() - length_ * chains;
    std::vector<double> means(halves_);
    for (std::size_t t = 0; t < length_; ++t) {
      for (std::size_t c = 0; c < chains; ++c) {
        means[c] += centred_[t * halves_ + c] = value(draws[t * chains + c]);
        means[chains + c] += centred_[t * halves_ + chains + c] = value(draws[second + t * chains + c]);
      }
    }
    for (double& mean : means) mean /= static_cast<double>(length_);
    for (std::size_t t = 0; t < length_; ++t) {
      for (std::size_t c = 0; c < halves_; ++c) centred_[t * halves_ + c] -= means[c];
    }
    pooled_ = autocovariance(0);
    within_ = pooled_ / (1 - 1 / static_cast<double>(length_));
    const double centre = mean_of(means);
    for (const double mean : means) pooled_ += (mean - centre) * (mean - centre) / static_cast<double>(2 * chains - 1);
  }

  double rhat() const { return std::sqrt(pooled_ / within_); }

  /// By Geyer's initial monotone sequence.
  double effective_size() const {
    double time = -1;
    double pair = HUGE_VAL;
    for (std::size_t lag = 0; lag + 1 < length_; lag += 2) {
      const double even = autocorrelation(lag);
      pair = std::min(pair, even + autocorrelation(lag + 1));
      if (!(pair > 0)) {
        time += std::max(even, 0.0);  // This steadies the estimate for antithetic chains.
        break;
      }
      time += 2 * pair;
    }
    const auto size = static_cast<double>(centred_.size());
    return size / std::max(time, 1 / std::log10(size));
  }

 private:
  double autocovariance(std::size_t lag) const {
    const std::span<const double> later = centred_.subspan(lag * halves_);
    return std::transform_reduce(later.begin(), later.end(), centred_.begin(), 0.0) /
           static_cast<double>(centred_.size());
  }

  double autocorrelation(std::size_t lag) const { return lag == 0 ? 1 : 1 - (within_ - autocovariance(lag)) / pooled_; }

  std::size_t length_, halves_;
  std::span<double> centred_;  // with a row for each half
  double within_ = 0, pooled_ = 0;
};

}  // namespace

void diagnose(const std::vector<std::span<const double>>& quantities, Chains& chains) {
  chains.rhat.resize(quantities.size());
  chains.effective_size.resize(quantities.size());
  // Fresh memory costs more than the sums do, so a thread's room serves several quantities.
  const std::int64_t share = std::ssize(quantities) / runtime::thread_limit() + 1;
  in_chunks(0, std::ssize(quantities), share, [&](std::int64_t first, std::int64_t end) {
    std::vector<double> room(quantities[first].size());
    for (std::int64_t j = first; j < end; ++j) {
      const SplitChains plain(quantities[j], chains.count, room, [](double draw) { return draw; });
      chains.effective_size[j] = plain.effective_size();
      // Chains that agree in location may yet differ in spread.
      const double centre = mean_of(quantities[j]);
      const SplitChains folded(quantities[j], chains.count, room, [&](double draw) { return std::abs(draw - centre); });
      chains.rhat[j] = std::max(plain.rhat(), folded.rhat());
    }
  });
}

}  // namespace clstats::glm
