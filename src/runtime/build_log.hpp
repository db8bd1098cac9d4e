#pragma once

#include <string>

namespace clstats::runtime {

/// NVIDIA's compiler ignores #line, and reports places as `<kernel>:LINE:`. This gives them the file and line that the
/// source's directives say.
std::string with_own_places(std::string log, const std::string& source);

}  // namespace clstats::runtime
