#' Diagnose the host as opencltools does
#'
#' These give the findings of [cl_doctor()] in the forms of their namesakes in the package opencltools. Each works with
#' no argument, needs no compiler, and installs nothing. A driver is filed under its own vendor, so one of no GPU
#' vendor, such as PoCL, shows only in the report of `diagnose_glmbayes()`.
#'
#' @param info A result of `detect_environment_and_gpus()`.
#' @param runtime_info A result of `detect_compute_runtimes()`.
#' @param lib_dirs Accepted with a message, and not needed, as the loader is found in the system's way.
#' @return Lists with the `environment`, and for each of `nvidia`, `amd` and `intel`:
#'   * `detect_environment_and_gpus()`: whether a GPU is `present`, and their `names`.
#'   * `detect_or_install_gpu_drivers()`, under `drivers`: `installed`, `issues` and `actions`.
#'   * `detect_compute_runtimes()`, under `runtimes`: for `opencl`, and for NVIDIA's `cuda`, whether it is `installed`,
#'     and its `bin_dirs`, `include_dirs` and `lib_dirs`.
#'   * `check_runtime_env()`, under `diagnostics`: which of those folders are on `PATH` and `LD_LIBRARY_PATH`.
#'
#'   `verify_opencl_runtime()` says whether OpenCL lists a device. `diagnose_glmbayes()` prints the doctor's report, and
#'   gives all of these, invisibly.
#' @examples
#' diagnosis <- diagnose_glmbayes()
#' diagnosis$environment_info$nvidia
#' verify_opencl_runtime()
#' @export
detect_environment_and_gpus <- function() gpus_by_vendor(cl_doctor())

#' @rdname detect_environment_and_gpus
#' @export
detect_or_install_gpu_drivers <- function(info = NULL) drivers_by_vendor(cl_doctor(), info)

#' @rdname detect_environment_and_gpus
#' @export
detect_compute_runtimes <- function(info = NULL) runtimes_by_vendor(cl_doctor(), info)

#' @rdname detect_environment_and_gpus
#' @export
check_runtime_env <- function(runtime_info = NULL) {
  if (is.null(runtime_info)) runtime_info <- detect_compute_runtimes()
  if (!is.list(runtime_info) || !is.list(runtime_info$runtimes)) {
    stop("`runtime_info` must be a result of detect_compute_runtimes().")
  }
  check <- function(runtime) {
    bin <- as.character(runtime$bin_dirs)
    lib <- as.character(runtime$lib_dirs)
    has_bin <- is_on_path(bin, "PATH")
    has_lib <- is_on_path(lib, "LD_LIBRARY_PATH")
    list(
      installed = isTRUE(runtime$installed), found_path_dirs = bin[has_bin], missing_path_dirs = bin[!has_bin],
      found_lib_dirs = lib[has_lib], missing_lib_dirs = lib[!has_lib], include_dirs = as.character(runtime$include_dirs)
    )
  }
  list(environment = runtime_info$environment, diagnostics = lapply(runtime_info$runtimes, lapply, check))
}

#' @rdname detect_environment_and_gpus
#' @export
verify_opencl_runtime <- function(lib_dirs = NULL) {
  if (length(lib_dirs) > 0) note_unneeded(match.call(), "lib_dirs")
  nrow(cl_devices()) > 0
}

#' @rdname detect_environment_and_gpus
#' @export
diagnose_glmbayes <- function() {
  doctor <- print(cl_doctor())
  runtimes <- runtimes_by_vendor(doctor)
  invisible(list(
    environment_info = gpus_by_vendor(doctor), driver_status = drivers_by_vendor(doctor), runtime_status = runtimes,
    env_diag = check_runtime_env(runtimes), opencl_runtime_probe = nrow(doctor$devices) > 0,
    opencl_enabled = any(doctor$devices$fault == "")
  ))
}

# What the names of each vendor's drivers contain.
vendor_patterns <- c(nvidia = "nvidia", amd = "amd|rocm", intel = "intel|igdrcl")

for_each_vendor <- function(describe) sapply(names(vendor_patterns), describe, simplify = FALSE)

gpus_by_vendor <- function(doctor, info = NULL) {
  if (!is.null(info)) {
    if (is.list(info) && is.character(info$environment)) return(info)
    stop("`info` must be a result of detect_environment_and_gpus().", call. = FALSE)
  }
  c(environment = sub("macos", "unknown", doctor$environment), for_each_vendor(function(vendor) {
    names <- doctor$gpus$name[doctor$gpus$vendor == vendor]
    list(present = length(names) > 0, names = names)
  }))
}

vendor_drivers <- function(doctor, vendor) {
  names <- paste(basename(doctor$drivers$file), basename(doctor$drivers$library))
  doctor$drivers[grepl(vendor_patterns[[vendor]], names, ignore.case = TRUE), ]
}

drivers_by_vendor <- function(doctor, info = NULL) {
  info <- gpus_by_vendor(doctor, info)
  list(environment = info$environment, drivers = for_each_vendor(function(vendor) {
    drivers <- vendor_drivers(doctor, vendor)
    installed <- any(drivers$verdict != "left out")
    findings <- rbind(
      drivers[drivers$fault != "", c("fault", "remedy")],
      doctor$findings[doctor$findings$subject %in% info[[vendor]]$names, c("fault", "remedy")]
    )
    if (isTRUE(info[[vendor]]$present) && !installed && nrow(findings) == 0) {
      findings <- list(fault = "This GPU has no OpenCL driver.", remedy = "Install its vendor's OpenCL driver.")
    }
    list(installed = installed, issues = findings$fault, actions = findings$remedy)
  }))
}

runtimes_by_vendor <- function(doctor, info = NULL) {
  runtimes <- for_each_vendor(function(vendor) {
    drivers <- vendor_drivers(doctor, vendor)
    paths <- drivers$path[drivers$verdict != "left out"]
    list(opencl = list(
      installed = length(paths) > 0, headers_present = nzchar(doctor$opencl_headers),
      runtime_present = length(paths) > 0, bin_dirs = character(),
      include_dirs = setdiff(sub("/CL$", "", doctor$opencl_headers), ""),
      lib_dirs = unique(dirname(paths[nzchar(paths)]))
    ))
  })
  roots <- doctor$runtimes$path[doctor$runtimes$name == "cuda"]
  below <- function(folders) Filter(dir.exists, as.character(outer(roots, folders, file.path)))
  cuda <- list(
    installed = length(roots) > 0, bin_dirs = below("bin"), include_dirs = below("include"),
    lib_dirs = below(c("lib64", "lib"))
  )
  runtimes$nvidia <- c(list(cuda = cuda), runtimes$nvidia)
  list(environment = gpus_by_vendor(doctor, info)$environment, runtimes = runtimes)
}
