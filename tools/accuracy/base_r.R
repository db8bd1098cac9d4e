# Base R's worst relative error for each function in a file from truth.py: Rscript tools/accuracy/base_r.R FILE

with_ncp <- function(f) {
  function(...) {
    arguments <- list(...)
    names(arguments)[sum(names(arguments) == "")] <- "ncp"
    do.call(f, arguments)
  }
}

# The R function that takes the library's arguments, or NULL where R has none.
in_r <- function(name) {
  kind <- substr(name, 1, 1)
  family <- substring(name, 2)
  if (family %in% c("nchisq", "nbeta", "nf", "nt")) return(with_ncp(match.fun(paste0(kind, substring(family, 2)))))
  if (kind %in% c("d", "p", "q") && family %in% c("exp", "gamma", "nbinom_mu", "tukey")) {
    f <- match.fun(sub("_mu", "", name))
    return(switch(family,
      exp = function(x, scale, ...) f(x, 1 / scale, ...),
      gamma = function(x, shape, scale, ...) f(x, shape, scale = scale, ...),
      nbinom_mu = function(x, size, mu, ...) f(x, size, mu = mu, ...),
      tukey = function(x, ranges, means, df, ...) f(x, means, df, ranges, ...)
    ))
  }
  switch(name,
    gammafn = gamma,
    lgammafn = lgamma,
    bessel_i = function(x, nu, expo) besselI(x, nu, expo == 2),
    bessel_k = function(x, nu, expo) besselK(x, nu, expo == 2),
    bessel_j = besselJ,
    bessel_y = besselY,
    get0(name, mode = "function")
  )
}

row_error <- function(row) {
  is_distribution <- grepl("^[dpq]", row$fn) && !row$fn %in% c("digamma", "psigamma")
  is_density <- is_distribution && startsWith(row$fn, "d")
  flags <- if (is_density) list(log = row$log == 1) else list(lower.tail = row$lower == 1, log.p = row$log == 1)
  numbers <- Filter(Negate(is.na), list(row$x, row$a, row$b, row$c))
  value <- suppressWarnings(do.call(in_r(row$fn), c(numbers, if (is_distribution) flags)))
  error <- abs(value - row$truth) / max(abs(row$truth), is_density && row$log == 1)
  if (is.na(error)) Inf else error
}

rows <- read.csv(commandArgs(TRUE)[1], colClasses = c("character", rep("numeric", 7)))
for (own in split(rows, rows$fn)) {
  if (is.null(in_r(own$fn[1]))) next
  errors <- vapply(split(own, seq_len(nrow(own))), row_error, numeric(1))
  limit <- if (startsWith(own$fn[1], "q")) 1e-11 else 1e-12
  cat(sprintf("%s %.1e, over the limit in %d of %d\n", own$fn[1], max(errors), sum(errors > limit), length(errors)))
}
