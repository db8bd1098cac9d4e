dgamma_opencl <- function(x, shape, scale = 1, log = FALSE, use_opencl = .Call(C_has_device)) {
  stopifnot(is.numeric(x), is.numeric(shape), length(shape) == 1, is.numeric(scale), length(scale) == 1)
  stopifnot(isTRUE(log) || isFALSE(log))
  if (!use_opencl) return(stats::dgamma(as.double(x), shape, scale = scale, log = log))
  kernel <- system.file("cl", "gamma_density.cl", package = "gammacl")
  .Call(C_run_gamma_density, kernel, as.double(x), as.double(shape), as.double(scale), log) # nolint: object_usage.
}
