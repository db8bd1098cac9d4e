# Base R is the oracle: types, attributes, NA and NaN must be identical, and finite doubles within `tolerance`.
differences <- function(actual, expected, tolerance = 1e-12, floor = 0) {
  sorted_attributes <- function(x) attributes(x)[sort(as.character(names(attributes(x))))]
  if (typeof(actual) != typeof(expected)) return(paste("type", typeof(actual), "instead of", typeof(expected)))
  if (length(actual) != length(expected)) return(paste("length", length(actual), "instead of", length(expected)))
  if (!identical(sorted_attributes(actual), sorted_attributes(expected))) {
    return(paste("attributes", deparse1(attributes(actual)), "instead of", deparse1(attributes(expected))))
  }
  actual <- unclass(actual)
  expected <- unclass(expected)
  if (is.list(expected)) return(unlist(Map(differences, actual, expected, tolerance, floor)))
  same <- as.logical(Map(identical, as.vector(actual), as.vector(expected)))
  if (is.double(expected)) {
    same <- same | (is.finite(expected) & abs(actual - expected) <= tolerance * pmax(abs(expected), floor))
  }
  wrong <- head(which(!same %in% TRUE), 5)
  rows <- (wrong - 1) %% NROW(expected) + 1
  sprintf("value %d (row %d) is %s instead of %s", wrong, rows, actual[wrong], expected[wrong])
}

with_warnings <- function(expr) {
  warnings <- character()
  value <- withCallingHandlers(expr, warning = function(w) {
    warnings <<- union(warnings, conditionMessage(w))
    invokeRestart("muffleWarning")
  })
  list(value = value, warnings = warnings)
}

without_counts <- function(warnings) sub(" \\(in \\d+ of \\d+ elements\\)$", "", warnings)

# The device has dots in place of computed values.
are_same_warnings <- function(actual, expected) {
  actual <- without_counts(actual)
  patterns <- paste0("^\\Q", gsub("...", "\\E.*\\Q", actual, fixed = TRUE), "\\E$", recycle0 = TRUE)
  matches <- outer(patterns, expected, function(...) as.logical(Map(grepl, ..., perl = TRUE)))
  all(rowSums(matches) > 0) && all(colSums(matches) > 0)
}

# Unlike `all()`, it fails for no values.
expect_all <- function(holds) testthat::expect_identical(unique(as.vector(holds)), TRUE)

count_matches <- function(pattern, text) sum(gregexpr(pattern, text)[[1]] > 0)

expect_like_sapply <- function(X, FUN, ..., tolerance = 1e-12) {
  expected <- with_warnings(sapply(X, FUN, ...))
  actual <- with_warnings(cl_sapply(X, FUN, ...))
  problems <- differences(actual$value, expected$value, tolerance)
  if (cl_last_run()$device == "host") problems <- c(problems, "it ran on the host")
  if (!are_same_warnings(actual$warnings, expected$warnings)) {
    problems <- c(problems, paste("warnings", deparse1(actual$warnings), "instead of", deparse1(expected$warnings)))
  }
  testthat::expect(length(problems) == 0, paste(head(problems, 10), collapse = "\n"))
}

# The same message as R's, or the same `message` within it, at the element where sapply() stops.
expect_fails_like_sapply <- function(X, FUN, ..., message = NULL) {
  reached <- 0
  expected <- tryCatch(sapply(X, function(x, ...) {
    reached <<- reached + 1
    FUN(x, ...)
  }, ...), error = conditionMessage)
  if (!is.null(message)) testthat::expect_match(expected, message, fixed = TRUE)
  wanted <- c(message, expected)[1]
  error <- testthat::expect_error(cl_sapply(X, FUN, ...), wanted, fixed = TRUE, class = "clstats_error")
  testthat::expect_equal(error$element, reached)
  invisible(error)
}

expect_refused <- function(FUN, pattern, X = 1:3, ...) {
  testthat::expect_error(cl_sapply(X, FUN, ...), pattern, fixed = TRUE, class = "clstats_unsupported")
}

skip_without_device <- function() testthat::skip_if(!any(cl_devices()$usable), "no usable OpenCL device")

# Runs R code in a new process, and gives what it printed, with its exit status as an attribute.
run_in_new_process <- function(code, env = character(), through = NULL) {
  script <- withr::local_tempfile(fileext = ".R")
  start <- c("library(clstats)", "options(cli.progress_show_after = Inf)")
  writeLines(c(start, deparse(code, control = "digits17")), script)
  command <- c(through, file.path(R.home("bin"), "Rscript"), script)
  withr::local_envvar(c(env, R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep)))
  suppressWarnings(system2(command[1], command[-1], stdout = TRUE, stderr = TRUE, timeout = 600))
}
