# Times three `for` loops through cl_loop() against the same jobs through cl_sapply(), as the best of ten calls.
#
# Usage: Rscript bench/loops.R [ELEMENTS]
library(clstats)
n <- as.integer(c(commandArgs(TRUE), 1e6)[[1]])

welch <- function() t.test(rnorm(50, 0.5), rnorm(50))$p.value
slope <- function() {
  d <- data.frame(x = rnorm(50))
  d$y <- d$x + rnorm(50)
  summary(lm(y ~ x, d))$coefficients[2, c(1, 2, 4)]
}
p <- numeric(n)
rows <- matrix(0, n, 3)
hits <- 0

jobs <- list(
  vector = alist(for (i in 1:n) p[i] <- welch(), p <- cl_sapply(1:n, function(i) welch())),
  matrix = alist(for (i in 1:n) rows[i, ] <- slope(), rows <- t(cl_sapply(1:n, function(i) slope()))),
  count = alist(for (i in 1:n) hits <- hits + (welch() < 0.05), hits <- sum(cl_sapply(1:n, function(i) welch() < 0.05)))
)

milliseconds <- function(code) {
  start <- Sys.time()
  eval(code, globalenv())
  1000 * as.numeric(Sys.time() - start, units = "secs")
}

for (name in names(jobs)) {
  pair <- list(call("cl_loop", jobs[[name]][[1]]), jobs[[name]][[2]])
  best <- apply(replicate(10, vapply(pair, milliseconds, 0)), 1, min)
  cat(sprintf("%-7s for %7.1f ms, cl_sapply %7.1f ms, %.2fx\n", name, best[1], best[2], best[1] / best[2]))
}
