quote_code <- function(code) {
  text <- paste(trimws(deparse(code, nlines = 20)), collapse = " ")
  paste0("`", if (nchar(text) > 120) paste0(substr(text, 1, 117), "...") else text, "`")
}

new_error <- function(class, message, call, ...) {
  structure(list(message = message, call = call, ...), class = c(class, "error", "condition"))
}

refusal_condition <- function(refusal, call) {
  message <- paste0(
    "cannot compile ", if (is.null(refusal$code)) "the call" else quote_code(refusal$code), ": ", refusal$reason, ".\n",
    "Rewrite that part, compute it before the call, or use `.device = \"host\"` to run in base R."
  )
  new_error("clstats_unsupported", message, call, code = refusal$code)
}

failure_condition <- function(failure, strings, is_expression, call) {
  show <- function(part) if (is.list(part)) as.character(in_mode(part$value, part$mode, strings)) else part
  place <- c(
    if (!is_expression) paste("at element", failure$element),
    if (!is.null(failure$code)) paste("in", quote_code(failure$code))
  )
  message <- paste(vapply(failure$parts, show, ""), collapse = "")
  if (length(place) > 0) message <- paste0(message, "\nRaised ", toString(place), ".")
  new_error("clstats_error", message, call, element = failure$element, code = failure$code)
}
