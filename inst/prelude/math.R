log <- function(x, base) {
  if (missing(base)) return(.log(x))
  if (.likely(length(base) == 1L) && isTRUE(base == 10)) return(log10(x))
  if (.likely(length(base) == 1L) && isTRUE(base == 2)) return(log2(x))
  .log(x) / .log(base)
}

sign <- function(x) .pick(is.na(x), x + 0, (x > 0) - (x < 0) + 0)

round <- function(x, digits = 0) {
  if (!.likely(digits == 0)) .refuse("round() takes no digits on the device; round the result of the call instead")
  if (is.integer(x)) x else .round(x)
}

pmin <- function(x, y, ..., na.rm = FALSE) {
  if (missing(y)) x else .fold(.pmin, na.rm, x, y, ...)
}

pmax <- function(x, y, ..., na.rm = FALSE) {
  if (missing(y)) x else .fold(.pmax, na.rm, x, y, ...)
}

.fold <- function(.f, .na_rm, .a, .b, ...) {
  if (missing(.b)) .a else .fold(.f, .na_rm, .f(.a, .b, .na_rm), ...)
}
