# The statistical library under R's names. .library() recycles its numbers and passes named arguments as flags;
# .draw() makes `n` values with a generator, and .draw_paired() with one from inst/cl/kernel/draw.cl.

runif <- function(n, min = 0, max = 1) .draw_paired("draw_uniform", n, min, max)

dnorm <- function(x, mean = 0, sd = 1, log = FALSE) .library("dnorm", x, mean, sd, log = log)
pnorm <- function(q, mean = 0, sd = 1, lower.tail = TRUE, log.p = FALSE) {
  .library("pnorm", q, mean, sd, lower.tail = lower.tail, log.p = log.p)
}
rnorm <- function(n, mean = 0, sd = 1) .draw_paired("draw_normal", n, mean, sd)

dcauchy <- function(x, location = 0, scale = 1, log = FALSE) .library("dcauchy", x, location, scale, log = log)

dbinom <- function(x, size, prob, log = FALSE) .library("dbinom", x, size, prob, log = log)
rbinom <- function(n, size, prob) .as_count(.draw("rbinom", n, size, prob))

plogis <- function(q, location = 0, scale = 1, lower.tail = TRUE, log.p = FALSE) {
  .library("plogis", q, location, scale, lower.tail = lower.tail, log.p = log.p)
}

pt <- function(q, df, ncp, lower.tail = TRUE, log.p = FALSE) {
  if (missing(ncp)) {
    .library("pt", q, df, lower.tail = lower.tail, log.p = log.p)
  } else {
    .library("pnt", q, df, ncp, lower.tail = lower.tail, log.p = log.p)
  }
}

# Counts are integers, unless one is too large for that.
.as_count <- function(x) if (.likely(all(x <= 2147483647, na.rm = TRUE))) as.integer(x) else x
