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

format_message <- function(parts) {
  show <- function(part) {
    if (!is.list(part)) return(part)
    value <- switch(part$mode, as.logical(part$value), as.integer(part$value), part$value, part$value)
    if (nzchar(part$format)) sprintf(part$format, value) else as.character(value)
  }
  paste(vapply(parts, show, ""), collapse = "")
}

# A loop's body is rewritten for the device, and is quoted as the user wrote it.
original_code <- function(task, code) {
  for (pair in task$rewritten) if (identical(pair[[1]], code)) return(pair[[2]])
  code
}

failure_condition <- function(task, failure, call) {
  has_elements <- length(task$mapped) > 0
  code <- original_code(task, failure$code)
  indices <- vapply(task$indices, function(name) {
    quote_code(call("=", as.name(name), task$mapped[[name]][[failure$element]]))
  }, "")
  aside <- if (length(indices) > 0) paste0(" (", toString(indices), ")")
  place <- c(
    if (has_elements) paste0("at element ", failure$element, aside),
    if (!is.null(code)) paste0("in ", quote_code(code), describe_place(failure$place))
  )
  message <- paste0(
    format_message(failure$parts), if (length(place) > 0) paste0("\nRaised ", toString(place), "."),
    if (has_elements) paste0("\n`cl_replay(", failure$element, ")` runs that element in base R, with the same draws.")
  )
  classes <- c(setdiff(failure$classes, c("simpleError", "error", "condition")), "clstats_error")
  new_error(classes, message, call, element = failure$element, code = code)
}

counted_warning <- function(text, raised, count, call) {
  condition <- simpleWarning(if (count > 1) sprintf("%s (in %d of %d elements)", text, raised, count) else text, call)
  condition$count <- min(raised, count)
  condition
}

failures_warning <- function(errors, count, call) {
  first <- errors$element[1]
  simpleWarning(paste0(
    nrow(errors), " of ", count, " elements failed, and gave NA. The first was element ", first, ": ",
    errors$message[1], "\nSee `cl_last_run()$errors`, and `cl_replay(", first, ")`."
  ), call)
}

# R may turn a warning into an error, which a handler in the function would have caught. By now it is too late for that.
raise_warning <- function(condition, handles_errors) {
  if (!handles_errors || getOption("warn") < 2) return(warning(condition))
  tryCatch(warning(condition), simpleError = function(error) {
    text <- conditionMessage(condition)
    reason <- paste0("with `options(warn = 2)`, its handler for errors would have to catch the warning \"", text, "\"")
    stop(refusal_condition(list(list(reason = reason)), condition$call, "Catch that with `tryCatch(warning = )`."))
  })
}
