#' OpenCL devices
#'
#' `cl_devices()` lists the devices of every installed driver. `cl_use_device()` chooses the one for later calls.
#'
#' A call's `.device` argument comes first, then `cl_use_device()`, then the environment variable `CLSTATS_DEVICE`. With
#' none of them, a GPU with double precision is preferred, then a CPU device, and then base R.
#'
#' Drivers do not survive a fork. Once the parent has used OpenCL, calls in the workers of [parallel::mclapply()] run in
#' base R and say so, or fail if they ask for a device. The workers of [parallel::makeCluster()] can each use one.
#'
#' @param device `"gpu"`, `"cpu"`, part of a device's name, or `"host"` for base R. `NULL` restores the default.
#' @return `cl_devices()` gives a data frame with a row for each device: its `name`, `type` (`"gpu"`, `"cpu"` or
#'   `"other"`), whether it has double precision (`fp64`) and is `usable`, its `compute_units`, its `memory` in bytes,
#'   its `vendor`, `platform`, `version` and `driver`, and any `fault` that keeps it from use. The other columns are its
#'   profile: `fp16`, `sub_groups`, `local_memory`, its limits and its `extensions`.
#'
#'   `cl_use_device()` gives the previous choice, invisibly.
#' @seealso [cl_doctor()], when a device is missing or unusable.
#' @examples
#' cl_devices()
#'
#' previous <- cl_use_device("host")
#' cl_sapply(1:3, sqrt)
#' cl_use_device(previous)
#' @export
cl_devices <- function() .Call(C_list_devices)

#' @rdname cl_devices
#' @export
cl_use_device <- function(device = NULL) {
  if (!is.null(device)) device_name(device_request(device))
  previous <- the$device
  the$device <- device
  invisible(previous)
}

device_request <- function(device) {
  if (is.null(device)) device <- the$device
  if (is.null(device)) return(Sys.getenv("CLSTATS_DEVICE"))
  if (!is.character(device) || length(device) != 1 || is.na(device)) {
    stop(
      "a device is one string (\"gpu\", \"cpu\", \"host\" or part of a name in `cl_devices()`), not ",
      quote_code(device), call. = FALSE
    )
  }
  device
}

# The name of the device that answers a request, or "host".
device_name <- function(request) {
  if (tolower(request) == "host") return("host")
  name <- .Call(C_choose_device, request)
  if (request == "") tell_of_fallback(name)
  if (is.null(name)) "host" else name
}

# Once in each process, as a forked one has news of its own.
tell_of_fallback <- function(name) {
  if (identical(the$told_in_process, Sys.getpid())) return()
  the$told_in_process <- Sys.getpid()
  reason <- .Call(C_why_no_better_device)
  place <- if (is.null(name)) "in base R" else paste("on", name)
  if (nzchar(reason)) message("clstats is running ", place, ". ", reason)
}
