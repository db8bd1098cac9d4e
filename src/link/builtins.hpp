// The names that OpenCL C has without any library.
#pragma once

#include <span>
#include <string_view>

namespace clstats::link {

/// A keyword, or a function or constant of OpenCL C or of a vendor's extension.
bool is_builtin(std::string_view name);

/// The functions of OpenCL C, other than whole families such as convert_ and atomic_.
std::span<const std::string_view> builtin_functions();

/// Whether @calls_opencl_builtin lists it.
bool is_notable_builtin(std::string_view name);

/// Whether code that uses it can tell one size of work-group from another.
bool depends_on_groups(std::string_view name);

}  // namespace clstats::link
