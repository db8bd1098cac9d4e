# Checks of arguments, whose errors name the caller's call and argument.

refuse_argument <- function(name, wanted, value, call) {
  stop(simpleError(paste0("`", name, "` must be ", wanted, ", not ", quote_code(value), "."), call))
}

check_string <- function(value) {
  if (!is.character(value) || length(value) != 1 || is.na(value) || !nzchar(value)) {
    refuse_argument(deparse(substitute(value)), "one string that is not empty", value, sys.call(-1))
  }
}

check_flag <- function(value) {
  if (!isTRUE(value) && !isFALSE(value)) {
    refuse_argument(deparse(substitute(value)), "TRUE or FALSE", value, sys.call(-1))
  }
}

# Gives the full paths.
existing_paths <- function(paths, folders = FALSE, one = FALSE) {
  name <- deparse(substitute(paths))
  what <- if (folders) "folder" else "file"
  if (!is.character(paths) || length(paths) == 0 || anyNA(paths) || (one && length(paths) > 1)) {
    refuse_argument(name, paste(if (one) "the path of one" else "the paths of at least one", what), paths, sys.call(-1))
  }
  absent <- paths[!file.exists(paths) | dir.exists(paths) != folders]
  if (length(absent) > 0) {
    stop(simpleError(paste0("`", name, "` names a ", what, " that does not exist: ", toString(absent)), sys.call(-1)))
  }
  normalizePath(unname(paths), winslash = "/")
}
