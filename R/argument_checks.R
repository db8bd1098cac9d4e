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

# As R's own functions do, it takes a number too.
check_truth <- function(value) {
  if (!is.atomic(value) || length(value) != 1 || is.na(as.logical(value))) {
    refuse_argument(deparse(substitute(value)), "TRUE or FALSE", value, sys.call(-1))
  }
}

check_expression <- function(code) {
  if (nzchar(deparse(code, nlines = 1))) return()
  stop(simpleError("`expr` is missing. Give the expression to evaluate.", sys.call(-1)))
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

# A method must take its generic's `...`. What is in there is refused, but for the `.harmless` names, which R's own
# functions pass and which could change nothing.
refuse_others <- function(..., .harmless = character()) {
  problem <- describe_others(substitute(list(...)), .harmless, sys.function(sys.parent()))
  if (!is.null(problem)) stop(simpleError(problem, sys.call(sys.parent())))
}

# For a method that only prints. R hands the arguments of a list's print() on to each element's.
warn_of_others <- function(...) {
  problem <- describe_others(substitute(list(...)), names(formals(print.default)), sys.function(sys.parent()))
  if (!is.null(problem)) warning(simpleWarning(problem, sys.call(sys.parent())))
}

describe_others <- function(dots, harmless, method) {
  given <- as.list(dots)[-1]
  if (length(given) == 0) return(NULL)
  labels <- if (is.null(names(given))) character(length(given)) else names(given)
  shown <- ifelse(nzchar(labels), paste0("`", labels, "`"), vapply(given, quote_code, ""))[!labels %in% harmless]
  own <- paste0("`", setdiff(names(formals(method)), "..."), "`")
  if (length(shown) > 0) paste0("this method has no use for ", toString(shown), ". It takes only ", toString(own), ".")
}

# For arguments that a package which we replace needed, and we do not.
note_unneeded <- function(call, unneeded) {
  given <- sprintf("`%s`", intersect(names(call), unneeded))
  if (length(given) > 0) message("clstats has no need of ", toString(given), ", so that changes nothing.")
}
