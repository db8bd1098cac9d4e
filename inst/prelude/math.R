log <- function(x, base) {
  if (missing(base)) return(.log(x))
  if (.likely(length(base) == 1L) && isTRUE(base == 10)) return(log10(x))
  if (.likely(length(base) == 1L) && isTRUE(base == 2)) return(log2(x))
  .log(x) / .log(base)
}

sign <- function(x) .pick(is.na(x), x + 0, (x > 0) - (x < 0) + 0)

# Of the two numbers with that many digits around x, the nearer; or the even one, if their doubles are equally near.
round <- function(x, digits = 0) {
  if (!.likely(length(digits) == 1L && !is.na(digits) && digits >= 0 && digits <= 15)) {
    .refuse("round() takes one number of digits, from 0 to 15, on the device")
  }
  if (is.integer(x)) return(x)
  if (digits == 0) return(.round(x))
  scale <- 10^floor(digits + 0.5)
  size <- abs(x)
  below <- floor(size * scale)
  down <- below / scale
  up <- ceiling(size * scale) / scale
  goes_down <- size - down < up - size | (size - down == up - size & below %% 2 == 0)
  sign(x) * .pick(is.finite(x) & size * scale < 1e15, .pick(goes_down, down, up), size)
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
