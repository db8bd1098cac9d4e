log <- function(x, base) {
  if (missing(base)) return(.log(x))
  if (.differentiating()) return(.log(x) / .log(base))
  if (.likely(length(base) == 1L)) {
    return(if (isTRUE(base == 10)) log10(x) else if (isTRUE(base == 2)) log2(x) else .log(x) / .log(base))
  }
  ratio <- .log(x) / .log(base)
  is_known <- !is.na(ratio)
  .pick(is_known & base == 10, log10(x), .pick(is_known & base == 2, log2(x), ratio)) + 0
}

logb <- log

sign <- function(x) {
  if (is.null(x)) stop("non-numeric argument to mathematical function")
  .pick(is.na(x), x + 0, (x > 0) - (x < 0) + 0) + 0
}

round <- function(x, digits = 0) if (missing(digits)) .round(x) else .library("fround", x, digits)
signif <- function(x, digits = 6) .library("fprec", x, digits)
