log <- function(x, base) {
  if (missing(base)) return(.log(x))
  if (.likely(length(base) == 1L) && !.differentiating()) {
    if (isTRUE(base == 10)) return(log10(x))
    if (isTRUE(base == 2)) return(log2(x))
  }
  .log(x) / .log(base)
}

logb <- log

sign <- function(x) .pick(is.na(x), x + 0, (x > 0) - (x < 0) + 0) + 0

round <- function(x, digits = 0) if (missing(digits)) .round(x) else .library("fround", x, digits)
signif <- function(x, digits = 6) .library("fprec", x, digits)
