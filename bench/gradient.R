# The cost of a gradient beside that of its function, both on the device and with their data there already.
# Usage: Rscript bench/gradient.R [scale of the data, 1 by default] [pattern of the workloads' names]
library(clstats)

options(cli.progress_show_after = Inf)

given <- commandArgs(trailingOnly = TRUE)
scale <- if (length(given) > 0) as.numeric(given[1]) else 1
pattern <- if (length(given) > 1) given[2] else ""
rows <- round(2e6 * scale)
starts <- round(1e5 * scale)

logistic <- function(n, p) {
  x <- cl_array(matrix(rnorm(n * p), n))
  y <- cl_array(rbinom(n, 1, 0.4))
  list(at = rep(0.1, p), f = function(beta) {
    eta <- x %*% beta
    sum(log1p(exp(eta)) - y * eta)
  })
}

garch <- function(n) {
  y <- cl_array(rnorm(n))
  list(at = c(0.1, 0.1, 0.7), f = function(p) {
    h <- 1
    total <- 0
    for (t in seq_along(y)) {
      total <- total + log(h) + y[t]^2 / h
      h <- p[1] + p[2] * y[t]^2 + p[3] * h
    }
    total / 2
  })
}

# One point each, spread over the device; or, with `starts`, many points inside cl_sapply().
workloads <- list(
  "logistic, 5 coefficients" = function() logistic(rows, 5),
  "logistic, 50 coefficients" = function() logistic(rows, 50),
  "gamma, guarded by return()" = function() {
    y <- cl_array(rgamma(rows, 2))
    list(at = c(2, 1), f = function(p) {
      if (min(p) <= 0) return(Inf)
      -sum(dgamma(y, p[1], p[2], log = TRUE))
    })
  },
  "mixture of two normals" = function() {
    y <- cl_array(rnorm(rows))
    list(at = c(0.3, -1, 1, 0.5, 2), f = function(p) {
      -sum(log(p[1] * dnorm(y, p[2], p[3]) + (1 - p[1]) * dnorm(y, p[4], p[5])))
    })
  },
  "Poisson, 200 group effects" = function() {
    group <- cl_array(sample(200L, rows, replace = TRUE))
    y <- cl_array(rpois(rows, 2))
    list(at = rnorm(200, 0.5, 0.1), f = function(u) sum(u^2) / 2 - sum(dpois(y, exp(u[group]), log = TRUE)))
  },
  "softmax, 10 by 4 weights" = function() {
    n <- rows %/% 4
    x <- cl_array(matrix(rnorm(n * 10), n))
    y <- cl_array(diag(4)[sample(4L, n, replace = TRUE), ])
    list(at = matrix(rnorm(40, 0, 0.1), 10), f = function(w) {
      eta <- x %*% w
      sum(log(rowSums(exp(eta)))) - sum(y * eta)
    })
  },
  "GARCH loop of 5,000 steps" = function() garch(5000),
  "many logistic, 1,000 by 5" = function() c(logistic(1000, 5), starts = starts),
  "many GARCH, 1,000 steps" = function() c(garch(1000), starts = starts),
  "many Cholesky, 12 by 12" = function() {
    distance <- outer(1:12, 1:12, "-")^2
    y <- rnorm(12)
    list(at = c(1, 4, 0.2), starts = starts, f = function(p) {
      u <- chol(p[1] * exp(-distance / p[2]) + diag(p[3], 12))
      sum(backsolve(u, y, transpose = TRUE)^2) / 2 + sum(log(diag(u)))
    })
  }
)

# The medians of a warm call's milliseconds: in all, and in its kernels.
milliseconds <- function(run) {
  for (warm_up in 1:2) run()
  times <- replicate(9, {
    started <- Sys.time()
    run()
    c(as.numeric(Sys.time() - started, units = "secs"), cl_last_run()$seconds[["run"]])
  })
  1000 * apply(times, 1, median)
}

measure <- function(workload) {
  f <- workload$f
  at <- workload$at
  g <- cl_gradient(f)
  if (is.null(workload$starts)) {
    run <- list(value = function() cl_eval(f(at)), gradient = function() g(at))
  } else {
    shifts <- cl_array(seq(1, 1.1, length.out = workload$starts))
    run <- list(
      value = function() cl_sapply(shifts, function(s) f(at * s)),
      gradient = function() cl_sapply(shifts, function(s) g(at * s))
    )
  }
  times <- vapply(run, milliseconds, c(call = 0, kernels = 0))
  # The slope along one direction, against base R's central difference.
  direction <- at * cos(seq_along(at))
  difference <- (f(at + 1e-5 * direction) - f(at - 1e-5 * direction)) / 2e-5
  error <- abs(sum(matrix(run$gradient(), length(at))[, 1] * direction) / difference - 1)
  c(t(cbind(times, times[, "gradient"] / times[, "value"])), error)
}

cat(sprintf("%-28s %27s %27s\n", "", "whole call, ms", "kernels, ms"))
cat(sprintf("%-28s%s %9s\n", "", strrep(sprintf(" %9s %9s %7s", "function", "gradient", "ratio"), 2), "error"))
for (name in grep(pattern, names(workloads), value = TRUE)) {
  set.seed(1)
  figures <- as.list(measure(workloads[[name]]()))
  cat(do.call(sprintf, c("%-28s %9.2f %9.2f %7.2f %9.2f %9.2f %7.2f %9.1e\n", name, unname(figures))))
}
cat("Device:", cl_last_run()$device, "\n")
