# What src/r/callables.cpp calls for other packages' C code. Arguments and results are strings.
c_functions <- list(
  device_request = function() device_request(NULL),
  package_trees = function() .libPaths(),
  has_opencl = function() as.integer(has_opencl()),
  get_opencl_core_count = function() get_opencl_core_count(),
  opencl_fp64_available = function(force) as.integer(opencl_fp64_available(as.logical(force))),
  reset_selection = function() opencl_reset_device_selection(),
  selected_row = function() device_selection()$row,
  load_kernel_source = function(...) load_kernel_source(...),
  load_kernel_library = function(subdir, package, verbose) load_kernel_library(subdir, package, as.logical(verbose)),
  load_library_for_kernel = function(kernel, subdir, package, tag) {
    load_installed_subset(package_cl_path(kernel, package), package_cl_path(subdir, package), tag, warn)
  },
  load_library_for_kernel_cross_package = function(...) load_library_for_kernel_cross_package(...),
  load_program_preload = function(path, package, verbose) load_program_preload(path, package, as.logical(verbose))
)

# An error must not jump over the caller's frames, so it is returned.
call_from_c <- function(name, arguments) {
  tryCatch(
    as.character(do.call(c_functions[[name]], as.list(arguments))),
    error = function(error) structure(conditionMessage(error), class = "clstats_c_error")
  )
}
