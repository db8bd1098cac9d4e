#' Build helpers of opencltools
#'
#' For a package that calls OpenCL's C functions itself. One that uses [cl_kernel()] or `<clstats/kernel.hpp>` needs no
#' flags and no configure script. These have the arguments and results of their namesakes in the package opencltools.
#'
#' `use_opencl_configure()` writes `configure` and `configure.win`. At installation they write `src/Makevars`, from
#' `src/Makevars.in` if there is one, with `-DUSE_OPENCL` and the link flags if a trial program builds, and without them
#' if not. They look under `OPENCL_HOME`, `CUDA_PATH` and `ROCM_PATH` too. `port_to_opencl_configure()` does the same
#' for a package that has a `src/Makevars` of its own.
#'
#' @param path The package's folder.
#' @param overwrite Whether to replace existing scripts.
#' @param backup Whether to rename `src/Makevars` to `src/Makevars.in` now. If not, the script's first run does.
#' @return The paths written, invisibly. `opencltoolsLdFlags()` gives only the `-L` flag for clstats' folder, since its
#'   headers need no library.
#' @examples
#' dir.create(package <- tempfile())
#' use_opencl_configure(package)
#' opencltoolsLdFlags()
#' @export
use_opencl_configure <- function(path = ".", overwrite = FALSE) {
  path <- existing_paths(path, folders = TRUE, one = TRUE)
  check_flag(overwrite)
  template <- readLines(system.file("templates", "configure.sh", package = "clstats", mustWork = TRUE))
  written <- character()
  for (suffix in c("", ".win")) {
    script <- file.path(path, paste0("configure", suffix))
    if (file.exists(script) && !overwrite) {
      message(script, " already exists, and is skipped. Use `overwrite = TRUE` to replace it.")
      next
    }
    writeBin(charToRaw(paste0(gsub("@SUFFIX@", suffix, template, fixed = TRUE), "\n", collapse = "")), script)
    Sys.chmod(script, "755")
    written <- c(written, script)
  }
  invisible(written)
}

#' @rdname use_opencl_configure
#' @export
port_to_opencl_configure <- function(path = ".", backup = TRUE, overwrite = FALSE) {
  path <- existing_paths(path, folders = TRUE, one = TRUE)
  check_flag(backup)
  check_flag(overwrite)
  scripts <- Filter(file.exists, file.path(path, c("configure", "configure.win")))
  if (length(scripts) > 0 && !overwrite) stop(scripts[1], " already exists. Use `overwrite = TRUE` to replace it.")
  makevars <- file.path(path, "src", "Makevars")
  base <- paste0(makevars, ".in")
  if (file.exists(makevars)) {
    lines <- readLines(makevars, warn = FALSE)
    has <- function(pattern) any(grepl(pattern, lines, ignore.case = TRUE, useBytes = TRUE))
    if (has("\\+=")) warning(makevars, " uses +=, which only GNU make has. Check the file that configure writes.")
    is_generated <- has("^#.*generated|-DUSE_OPENCL")
    if (is_generated) warning(makevars, " looks generated. Keep OpenCL's flags out of ", base, ".")
    if (file.exists(base) && !is_generated) stop("Both ", makevars, " and ", base, " exist. Merge them into one.")
    if (backup && !file.exists(base) && !file.rename(makevars, base)) stop("Cannot rename ", makevars, ".")
  }
  use_opencl_configure(path, overwrite)
}

#' @rdname use_opencl_configure
#' @export
opencltoolsLdFlags <- function() { # nolint: object_name_linter.
  paste0("-L", shQuote(system.file("libs", package = "clstats")))
}
