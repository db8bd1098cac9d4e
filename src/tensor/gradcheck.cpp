// Gradients against central differences. The result is projected on fixed random weights, so that one backward pass
// serves, and each input element then costs two calls.
#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <sstream>

#include "tensor/fusion.hpp"

namespace clstats {
namespace {

using namespace tensor;

/// Converts on the host, since a device may have no doubles.
std::vector<double> doubles_of(const Tensor& x) {
  if (x.dtype() == DType::Float64) return x.to_host<double>();
  const std::vector<float> floats = x.to_host<float>();
  return {floats.begin(), floats.end()};
}

Tensor shaped_like(const Tensor& x, const std::vector<double>& values) {
  if (x.dtype() == DType::Float64) return Tensor::from_host(values, x.shape(), x.device());
  return Tensor::from_host(std::vector<float>(values.begin(), values.end()), x.shape(), x.device());
}

class Comparison {
 public:
  Comparison(const TensorFunction& f, const std::vector<Tensor>& inputs, const GradcheckOptions& options)
      : f_(f), options_(options) {
    const bool marked = std::ranges::any_of(inputs, &Tensor::requires_grad);
    for (const Tensor& input : inputs) {
      inputs_.push_back(input.detach());
      if (marked ? input.requires_grad() : is_float(input.dtype())) checked_.push_back(inputs_.size() - 1);
    }
    if (checked_.empty()) throw DTypeError("gradcheck: no input is a float tensor, so there is no gradient to check.");
  }

  std::optional<std::string> find_fault() {
    std::vector<Tensor> sources;
    for (const std::size_t k : checked_) sources.push_back(note_precision(inputs_[k]).set_requires_grad());
    const Tensor result = note_precision(f_(inputs_));
    std::mt19937 random;
    for (std::int64_t k = 0; k < result.size(); ++k)
      weights_.push_back((512 + random() % 512) / 1024.0 * (random() % 2 == 0 ? 1 : -1));
    const std::vector<Tensor> found =
        result.requires_grad() ? gradients(result, sources, shaped_like(result, weights_)) : std::vector<Tensor>();

    const NoGrad no_grad;
    for (std::size_t k = 0; k < checked_.size(); ++k) {
      const auto slopes = found.empty() ? std::vector<double>(sources[k].size()) : doubles_of(found[k]);
      if (auto fault = compare(checked_[k], slopes)) return fault;
    }
    return std::nullopt;
  }

 private:
  Tensor note_precision(const Tensor& x) {
    if (x.dtype() < DType::Float32)
      throw DTypeError("gradcheck: differences need float32 or float64, not " + describe(x.dtype()) +
                       ". Convert with astype().");
    single_ |= x.dtype() == DType::Float32;
    return x;
  }

  std::vector<double> result_at(std::size_t input, std::vector<double> values, std::size_t element,
                                double value) const {
    std::vector<Tensor> moved = inputs_;
    values[element] = value;
    moved[input] = shaped_like(inputs_[input], values);
    return doubles_of(f_(moved));
  }

  std::optional<std::string> compare(std::size_t input, const std::vector<double>& slopes) const {
    const double roundoff = single_ ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
    const auto rounded = [&](double x) { return inputs_[input].dtype() == DType::Float32 ? static_cast<float>(x) : x; };
    const std::vector<double> values = doubles_of(inputs_[input]);
    for (std::size_t element = 0; element < values.size(); ++element) {
      const double step = options_.eps.value_or((single_ ? 1e-3 : 1e-6) * std::max(1.0, std::abs(values[element])));
      const double high = rounded(values[element] + step);
      const double low = rounded(values[element] - step);
      const std::vector<double> above = result_at(input, values, element, high);
      const std::vector<double> below = result_at(input, values, element, low);
      double difference = 0;
      double noise = 0;
      for (std::size_t k = 0; k < weights_.size(); ++k) {
        if (above[k] == below[k]) continue;
        difference += weights_[k] * (above[k] - below[k]) / (high - low);
        noise += 4 * roundoff * std::abs(weights_[k] * above[k]) / (high - low);
      }
      const double allowed = options_.atol.value_or((single_ ? 1e-3 : 1e-7) + noise) +
                             options_.rtol.value_or(single_ ? 1e-2 : 1e-5) * std::abs(difference);
      if (std::isfinite(difference) && std::abs(slopes[element] - difference) <= allowed) continue;
      std::ostringstream fault;
      fault.precision(10);
      fault << "gradcheck: for element " << element << " of input " << input + 1 << ", which is " << values[element]
            << ", the backward pass gives " << slopes[element] << " and finite differences give " << difference
            << " (each for a randomly weighted sum of the result).";
      return fault.str();
    }
    return std::nullopt;
  }

  const TensorFunction& f_;
  const GradcheckOptions& options_;
  std::vector<Tensor> inputs_;
  std::vector<std::size_t> checked_;
  std::vector<double> weights_;
  bool single_ = false;
};

}  // namespace

std::optional<std::string> find_gradient_fault(const TensorFunction& f, const std::vector<Tensor>& inputs,
                                               const GradcheckOptions& options) {
  const ScopedMode<set_grad_enabled, true> recording;
  return Comparison(f, inputs, options).find_fault();
}

}  // namespace clstats
