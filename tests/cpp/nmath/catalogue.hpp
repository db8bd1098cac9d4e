// Every public function of the library behind one signature, so that tests can be tables.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace clstats::nmath {

using Numbers = std::array<double, 4>;

struct Call {
  Numbers numbers{};  ///< As many as the function takes.
  bool lower = true;
  bool log = false;
};

struct Function {
  std::string name;
  int numbers;
  int flags;  ///< 1 for give_log, 2 for lower_tail and log_p.
  std::function<double(const Call&)> evaluate;
};

struct Generator {
  std::string name;
  int numbers;
  std::function<double(std::uint64_t key, int position, const Numbers&)> draw;  ///< In element 0 and call 0.
};

const std::vector<Function>& functions();
const std::vector<Generator>& generators();

/// These throw std::out_of_range for an unknown name.
const Function& function(std::string_view name);
const Generator& generator(std::string_view name);

/// The call as it would be written in a kernel.
std::string describe(const Function& function, const Call& call);

}  // namespace clstats::nmath
