// Spares a call the lowering that an earlier one did. While a function is lowered, every question put to the host is
// recorded. A later call that gets answers of the same form, and whose sizes settle every speculation the same way,
// needs the same program with its own parameters and inputs. So an edited helper or global is noticed without being
// tracked.
#pragma once

#include <list>

#include "rlang/lower.hpp"

namespace clstats::driver {

using rlang::Host;
using rlang::Program;
using rlang::Request;

class SpecializationCache {
 public:
  SpecializationCache();
  ~SpecializationCache();

  /// An earlier program, if one fits. It may have been made without some speculations that would hold here.
  std::optional<Program> find(Host& host, const Request& request);
  Program lower(Host& host, const Request& request);

 private:
  struct Record;
  std::list<Record> records_;  ///< the most recently used first
};

}  // namespace clstats::driver
