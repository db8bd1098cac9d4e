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

failure_condition <- function(failure, strings, call) {
  show <- function(part) if (is.list(part)) as.character(in_mode(part$value, part$mode, strings)) else part
  message <- paste0(
    paste(vapply(failure$parts, show, ""), collapse = ""), "\n",
    "At element ", format(failure$element, scientific = FALSE),
    if (!is.null(failure$code)) paste0(", in ", quote_code(failure$code)), "."
  )
  new_error("clstats_error", message, call, element = failure$element, code = failure$code)
}
