// Prints gamma densities, from a kernel where there is a device and from the formula where there is none.
#include <clstats/kernel.hpp>
#include <cmath>
#include <iostream>

int main(int argc, char** argv) try {
  const std::vector<double> x = {0.5, 1, 2, 4};
  const double shape = 2.5;
  std::vector<double> out(x.size());

  if (clstats::has_opencl_device()) {
    std::cout << "With OpenCL:";
    const clstats::Kernel density(argc > 1 ? argv[1] : "density.cl");
    density(x.size(), x, shape, out);
  } else {
    std::cout << "Without OpenCL:";
    for (std::size_t i = 0; i < x.size(); ++i)
      out[i] = std::pow(x[i], shape - 1) * std::exp(-x[i]) / std::tgamma(shape);
  }
  for (const double value : out) std::cout << ' ' << value;
  std::cout << '\n';
  return 0;
} catch (const clstats::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
