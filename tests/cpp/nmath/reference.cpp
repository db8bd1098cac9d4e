#include "reference.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>

namespace clstats::nmath {
namespace {

std::vector<Case> read() {
  const char* chosen = std::getenv("NMATH_REFERENCE");
  std::ifstream file(chosen ? chosen : CLSTATS_SOURCE_DIR "/tests/cpp/nmath/reference.csv");
  std::vector<Case> cases;
  std::string line;
  std::getline(file, line);
  while (std::getline(file, line)) {
    const Row row = parse_row(line);
    cases.push_back({&function(row.name), row.call, row.value});
  }
  return cases;
}

}  // namespace

Row parse_row(const std::string& line) {
  std::istringstream fields(line);
  const auto next = [&] {
    std::string field;
    std::getline(fields, field, ',');
    return field;
  };
  const auto number = [&] {
    const std::string field = next();
    return field.starts_with("NA") ? NAN : std::strtod(field.c_str(), nullptr);
  };
  return {next(), {{number(), number(), number(), number()}, number() != 0, number() != 0}, number()};
}

const std::vector<Case>& reference() {
  static const std::vector<Case> kCases = read();
  return kCases;
}

void expect_accurate(std::span<const Case> cases, std::span<const double> values) {
  ASSERT_FALSE(cases.empty());
  ASSERT_EQ(cases.size(), values.size());
  std::vector<double> errors;
  std::map<std::string, double> worst;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const auto& [function, call, truth] = cases[i];
    const bool crosses_zero = function->flags == 1 && call.log;
    const double error = std::abs(values[i] - truth) / std::max(std::abs(truth), crosses_zero ? 1.0 : 0.0);
    EXPECT_LE(error, function->name[0] == 'q' ? 1e-11 : 1e-12) << describe(*function, call) << " = " << values[i];
    errors.push_back(std::isnan(error) ? INFINITY : error);
    worst[function->name] = std::max(worst[function->name], errors.back());
  }
  if (std::getenv("NMATH_REFERENCE")) {
    for (const auto& [name, error] : worst) std::cout << name << ' ' << error << '\n';
  }
  std::ranges::sort(errors);
  EXPECT_LE(errors[errors.size() / 2], 1e-15);
}

}  // namespace clstats::nmath
