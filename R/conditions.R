quote_code <- function(code) {
  text <- paste(trimws(deparse(code, nlines = 20)), collapse = " ")
  paste0("`", if (nchar(text) > 120) paste0(substr(text, 1, 117), "...") else text, "`")
}

new_error <- function(class, message, call, ...) {
  structure(list(message = message, call = call, ...), class = c(class, "error", "condition"))
}

# " (model.R, line 12)", where R has kept the source.
describe_place <- function(place) {
  if (!inherits(place, "srcref")) return("")
  file <- utils::getSrcFilename(place)
  paste0(" (", if (isTRUE(nzchar(file) && !startsWith(file, "<"))) paste0(file, ", "), "line ", place[[1]], ")")
}

refusal_condition <- function(refusals, call, remedy = NULL) {
  problems <- unique(vapply(refusals, function(refusal) {
    what <- if (is.null(refusal$code)) "the call" else quote_code(refusal$code)
    paste0(what, describe_place(refusal$place), ": ", refusal$reason, ".\n")
  }, ""))
  if (length(problems) > 1) problems <- c(paste(length(problems), "parts of the function:\n"), paste("*", problems))
  if (is.null(remedy)) {
    remedy <- "Rewrite that, compute it before the call, or use `.device = \"host\"` to run in base R."
  }
  message <- paste0("cannot compile ", paste(problems, collapse = ""), remedy)
  new_error("clstats_unsupported", message, call, code = refusals[[1]]$code, refusals = refusals)
}

format_message <- function(parts) {
  show <- function(part) {
    if (!is.list(part)) return(part)
    value <- switch(part$mode, as.logical(part$value), as.integer(part$value), part$value, part$value)
    if (nzchar(part$format)) sprintf(part$format, value) else as.character(value)
  }
  paste(vapply(parts, show, ""), collapse = "")
}

failure_condition <- function(failure, is_expression, call) {
  place <- c(
    if (!is_expression) paste("at element", failure$element),
    if (!is.null(failure$code)) paste0("in ", quote_code(failure$code), describe_place(failure$place))
  )
  message <- format_message(failure$parts)
  if (length(place) > 0) message <- paste0(message, "\nRaised ", toString(place), ".")
  classes <- c(setdiff(failure$classes, c("simpleError", "error", "condition")), "clstats_error")
  new_error(classes, message, call, element = failure$element, code = failure$code)
}

# R may turn a warning into an error, which a handler in the function would have caught. By now it is too late for that.
raise_warning <- function(text, handles_errors, call) {
  if (!handles_errors || getOption("warn") < 2) return(warning(simpleWarning(text, call)))
  tryCatch(warning(simpleWarning(text, call)), simpleError = function(error) {
    reason <- paste0("with `options(warn = 2)`, its handler for errors would have to catch the warning \"", text, "\"")
    stop(refusal_condition(list(list(reason = reason)), call, "Catch that with `tryCatch(warning = )`."))
  })
}
