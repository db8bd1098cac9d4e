#pragma once

#include <stdexcept>
#include <string>

namespace clstats {

/// Something the user can mend: their input, their code or their machine. The message says how.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A broken invariant in clstats itself.
class InternalError : public std::logic_error {
 public:
  explicit InternalError(const std::string& what)
      : std::logic_error("internal error in clstats, please report it: " + what) {}
};

}  // namespace clstats
