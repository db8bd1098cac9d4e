// The two ways to reach OpenCL's functions: a library's exports, and a driver's own dispatch table (cl_khr_icd).
#pragma once

#include <string>
#include <vector>

#include "runtime/opencl.hpp"

namespace clstats::runtime {

/// The functions that a loader exports. Each that it lacks is null, and is added to `lacking` unless it came only with
/// OpenCL 1.2, in which case its callers check.
cl::Api exported_functions(void* library, std::vector<std::string>& lacking);

/// Functions that go through the table of the handle that they are given, as a loader's do. Where a loader would crash
/// on an empty entry, they throw an Error that names it. GetPlatformIDs, which has no handle, is null.
cl::Api dispatching_functions();

/// The same for the handles of `drivers`, while all others go to `own`: the functions of a framework that is no loader
/// and has no tables, as Apple's is.
cl::Api functions_beside(const cl::Api& own, const std::vector<cl::Platform>& drivers);

/// Throws the same for the first empty entry. Tables carry no length, so the handle's driver must have OpenCL 1.2.
void check_dispatch_table(const void* handle);

/// A driver's own clGetPlatformIDs. Null if the library is not a driver.
decltype(cl::Api::GetPlatformIDs) platform_lister_of(void* library);

}  // namespace clstats::runtime
