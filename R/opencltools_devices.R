#' Devices, as opencltools reports them
#'
#' These have the arguments and results of their namesakes in the package opencltools, but answer for the machine, since
#' clstats is always built with OpenCL. [cl_devices()] says more.
#'
#' The selected device is the first usable GPU with double precision, or else the first such device of any type. The
#' environment variables `NMATHOPENCL_PLATFORM_INDEX` and `NMATHOPENCL_DEVICE_INDEX`, from 0, restrict the choice. It is
#' for code written for opencltools: the device of [cl_kernel()] and [cl_sapply()] is that of [cl_use_device()].
#'
#' @param force Whether to select again, and not to use the remembered selection.
#' @param details Whether to add the `candidates`.
#' @return
#'   * `has_opencl()`: whether a driver offers a working device.
#'   * `opencl_fp64_available()`: whether a device was selected.
#'   * `opencl_device_info()`: a list that describes it, with `ok`, and the `reason` if there is none.
#'   * `opencl_reset_device_selection()`: `NULL`, invisibly. It forgets the selection.
#'   * `get_opencl_core_count()`: the compute units of all GPUs, and at least 1.
#'   * `gpu_names()`: the names of the GPUs that OpenCL offers, of any vendor.
#' @examples
#' has_opencl()
#' opencl_fp64_available()
#' opencl_device_info()$device_name
#' opencl_reset_device_selection()
#' get_opencl_core_count()
#' gpu_names()
#' @export
has_opencl <- function() any(cl_devices()$fault == "")

#' @rdname has_opencl
#' @export
opencl_fp64_available <- function(force = FALSE) opencl_device_info(force)$ok

#' @rdname has_opencl
#' @export
opencl_device_info <- function(force = FALSE, details = FALSE) {
  check_flag(force)
  check_flag(details)
  selection <- device_selection(force)
  c(selection$info, if (details) selection["candidates"])
}

#' @rdname has_opencl
#' @export
opencl_reset_device_selection <- function() {
  the$opencltools_selection <- NULL
  invisible(NULL)
}

#' @rdname has_opencl
#' @export
get_opencl_core_count <- function() {
  devices <- cl_devices()
  max(1L, sum(devices$compute_units[devices$type == "gpu"]))
}

#' @rdname has_opencl
#' @export
gpu_names <- function() {
  devices <- cl_devices()
  devices$name[devices$type == "gpu"]
}

device_selection <- function(force = FALSE) {
  if (force || is.null(the$opencltools_selection)) the$opencltools_selection <- select_device(cl_devices())
  the$opencltools_selection
}

wanted_index <- function(variable) {
  value <- trimws(Sys.getenv(variable))
  if (!grepl("^[0-9]*$", value)) stop(variable, " must be a whole number from 0, not \"", value, "\".", call. = FALSE)
  as.double(value)
}

select_device <- function(devices) {
  platform_sizes <- rle(paste(devices$platform, devices$platform_version))$lengths
  candidates <- list(
    platform_index = rep(seq_along(platform_sizes), platform_sizes) - 1L, device_index = sequence(platform_sizes) - 1L,
    platform_vendor = devices$platform_vendor, platform_name = devices$platform, device_vendor = devices$vendor,
    device_name = devices$name, device_type = toupper(devices$type),
    extension_cl_khr_fp64 = as.integer(devices$fp64), probe_fp64_ok = as.integer(devices$usable)
  )
  platform <- wanted_index("NMATHOPENCL_PLATFORM_INDEX")
  device <- wanted_index("NMATHOPENCL_DEVICE_INDEX")
  allowed <- (is.na(platform) | candidates$platform_index == platform) &
    (is.na(device) | candidates$device_index == device)
  fit <- which(allowed & devices$usable)
  row <- fit[order(devices$type[fit] != "gpu")][1]

  reason <- if (is.na(row)) "no_fp64_capable_device" else ""
  if (!any(allowed)) reason <- "no_devices_match_NMATHOPENCL_*_INDEX"
  if (nrow(devices) == 0) reason <- "no_opencl_platforms"
  chosen <- function(column, none = "") if (is.na(row)) none else column[row]
  info <- c(
    list(ok = !is.na(row), reason = reason), lapply(candidates[1:2], chosen, -1L), lapply(candidates[3:6], chosen),
    device_version = chosen(devices$version), driver_version = chosen(devices$driver),
    device_type = chosen(candidates$device_type), extension_cl_khr_fp64 = !is.na(row), probe_fp64_ok = !is.na(row),
    selection_policy = paste0("fp64_first_gpu_preferred", if (!is.na(platform) || !is.na(device)) "_with_env_override"),
    probe_failure_log = if (is.na(row)) .Call(C_why_no_device) else ""
  )
  list(row = if (is.na(row)) 0L else row, info = info, candidates = candidates)
}
