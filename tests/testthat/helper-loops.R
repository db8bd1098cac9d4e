# Runs `setup` and then `loop` twice, in R and through cl_loop(), and gives what differs: the value, any variable, or
# whether it fails. A refusal is "refused", provided that it leaves the variables as they were.
loop_differences <- function(loop, setup = NULL, parent = globalenv(), ...) {
  run <- function(code) {
    env <- new.env(parent = parent)
    eval(setup, env)
    before <- data_in(env)
    value <- tryCatch(suppressMessages(suppressWarnings(eval(code, env))), error = identity)
    list(value = value, before = before, variables = data_in(env))
  }
  expected <- run(loop)
  actual <- run(as.call(list(cl_loop, loop, ...)))
  if (inherits(actual$value, "error")) {
    text <- conditionMessage(actual$value)
    if (!identical(actual$variables, actual$before)) return(paste("variables changed before:", text))
    if (inherits(actual$value, "clstats_unsupported")) return(structure("refused", reason = text))
    return(if (!inherits(expected$value, "error")) text)
  }
  if (inherits(expected$value, "error")) return(paste("no error where R has", conditionMessage(expected$value)))
  if (!identical(names(actual$variables), names(expected$variables))) {
    return(paste("variables", toString(names(actual$variables)), "instead of", toString(names(expected$variables))))
  }
  problems <- Map(differences, c(actual["value"], actual$variables), c(expected["value"], expected$variables), 1e-9)
  paste0(names(unlist(problems)), ": ", unlist(problems), recycle0 = TRUE)
}

data_in <- function(env) {
  is_data <- function(x) if (is.list(x)) all(vapply(x, is_data, NA)) else is.null(x) || is.atomic(x)
  Filter(is_data, as.list(env, all.names = TRUE, sorted = TRUE))
}

expect_like_r <- function(loop, setup = NULL, ...) {
  problems <- loop_differences(substitute(loop), substitute(setup), parent.frame(), ...)
  if (length(problems) == 0 && cl_last_run()$device == "host") problems <- "it ran on the host"
  testthat::expect(length(problems) == 0, paste(c(head(problems), attr(problems, "reason")), collapse = "\n"))
}

# The refusal must hold each of these `texts`.
expect_dependence <- function(loop, setup, texts) {
  problems <- loop_differences(substitute(loop), substitute(setup), parent.frame())
  testthat::expect_identical(c(problems), "refused")
  for (text in texts) testthat::expect_match(attr(problems, "reason"), text, fixed = TRUE)
}

# What differs between some results of the last call and their replays.
replay_differences <- function(results, elements = seq_along(results), tolerance = 1e-9) {
  unlist(lapply(elements, function(k) {
    replayed <- withCallingHandlers(cl_replay(k), warning = function(warning) {
      if (!inherits(warning, "clstats_other_draws")) invokeRestart("muffleWarning")
    })
    differences(results[[k]], replayed, tolerance, floor = 1e-3)
  }))
}

expect_replays <- function(FUN, X = 1:3, ..., tolerance = 1e-9) {
  results <- suppressWarnings(cl_lapply(X, FUN, ...))
  testthat::expect_identical(as.character(replay_differences(results, tolerance = tolerance)), character())
}
