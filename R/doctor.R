#' Diagnose the OpenCL installation
#'
#' Tries each installed driver afresh in a child process, and says what is wrong with any and what to do about it. It
#' works with no OpenCL at all, loads no driver into R, and changes nothing on the machine. A driver that hangs takes
#' eight seconds to be found out, or as many as the environment variable `CLSTATS_PROBE_TIMEOUT` gives.
#'
#' @return A list of class `clstats_doctor`, which prints as a report:
#'   * `environment`: `"linux"`, `"wsl"`, `"macos"` or `"windows"`; with the `system`'s name, and whether R runs in a
#'     `container`.
#'   * `gpus`, `runtimes`: data frames of the GPUs that the system knows of, and of the CUDA and ROCm runtimes.
#'   * `opencl_headers`: their folder, or `""`. clstats does not need them.
#'   * `loader`: its `path`, its API `level`, and its `fault` or `""`.
#'   * `vendor_folders`: where `.icd` files were looked for.
#'   * `drivers`: a data frame with each `.icd` `file`, its `library` and that library's `path`, a `verdict`
#'     (`"healthy"`, `"used"` in spite of a fault, `"left out"` or `"not probed"`), and any `fault` and `remedy`.
#'   * `devices`: as from [cl_devices()].
#'   * `cache`: the folder of compiled programs.
#'   * `chosen`, `reason`: the device that calls will use, or `"host"`, and why.
#'   * `findings`: a data frame with the `subject`, `fault` and `remedy` of all that is wrong.
#'   * `report`: the text that is printed.
#' @examples
#' diagnosis <- cl_doctor()
#' diagnosis
#' diagnosis$drivers$verdict
#' @export
cl_doctor <- function() structure(.Call(C_diagnose, device_request(NULL)), class = "clstats_doctor")

#' @export
print.clstats_doctor <- function(x, ...) {
  warn_of_others(...)
  cat(x$report)
  invisible(x)
}
