#' OpenCL devices
#'
#' `cl_devices()` lists the devices of every installed driver. `cl_use_device()` chooses the one for later calls.
#'
#' A call's `.device` argument comes first, then `cl_use_device()`, then the environment variable `CLSTATS_DEVICE`. With
#' none of them, a GPU with double precision is preferred, then a CPU device, and then base R.
#'
#' @param device `"gpu"`, `"cpu"`, part of a device's name, or `"host"` for base R. `NULL` restores the default.
#' @return `cl_devices()` gives a data frame with a row for each device: its `name`, `type` (`"gpu"`, `"cpu"` or
#'   `"other"`), whether it has double precision (`fp64`) and is `usable`, its `compute_units`, its `memory` in bytes,
#'   and its `vendor`, `platform`, `version` and `driver`. `cl_use_device()` gives the previous choice, invisibly.
#' @examples
#' cl_devices()
#'
#' previous <- cl_use_device("host")
#' cl_sapply(1:3, sqrt)
#' cl_use_device(previous)
#' @export
cl_devices <- function() {
  none <- data.frame(
    name = character(), type = character(), fp64 = logical(), usable = logical(), compute_units = integer(),
    memory = double(), vendor = character(), platform = character(), version = character(), driver = character()
  )
  do.call(rbind, c(list(none), lapply(.Call(C_list_devices), as.data.frame)))
}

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
  if (!is.null(name)) return(name)
  if (is.null(the$has_told_of_host)) message("clstats is running in base R. ", .Call(C_why_no_device))
  the$has_told_of_host <- TRUE
  "host"
}
