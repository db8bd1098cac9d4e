// Fits a line through the origin by gradient descent.
#include <clstats/tensor.hpp>
#include <iostream>

int main() try {
  using namespace clstats;
  const Tensor x = Tensor::from_host(std::vector<float>{1, 2, 3});
  const Tensor y = Tensor::from_host(std::vector<float>{2.1, 3.9, 6});
  const auto loss = jit_compile([&](const Tensor& slope) { return sum(square(y - slope * x)); });

  float estimate = 0;
  for (int step = 0; step < 20; ++step) {
    const Tensor slope = Tensor::full({1}, estimate, DType::Float32).set_requires_grad();
    loss(slope).backward();
    estimate -= 0.03F * slope.grad()->to_host<float>()[0];
  }
  std::cout << "Slope: " << estimate << '\n';
  return 0;
} catch (const clstats::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
