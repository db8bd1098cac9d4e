skip_without_device()

returns <- 100 * diff(log(as.numeric(EuStockMarkets[1:400, "SMI"])))

test_that("a GARCH likelihood written as a loop matches finite differences", {
  garch <- function(p, y) {
    if (p["alpha"] + p["beta"] >= 1) return(-Inf)
    h <- numeric(length(y))
    h[1] <- var(y)
    total <- 0
    for (t in 2:length(y)) {
      h[t] <- p["omega"] + p["alpha"] * (y[t - 1] - p["mu"])^2 + p["beta"] * h[t - 1]
      total <- total + dnorm(y[t], p["mu"], sqrt(h[t]), log = TRUE)
    }
    total
  }
  expect_gradient(garch, c(mu = 0.05, omega = 0.1, alpha = 0.12, beta = 0.8), y = returns)
  outside <- cl_gradient(garch)(c(mu = 0.05, omega = 0.1, alpha = 0.3, beta = 0.8), returns)
  expect_identical(outside, c(mu = NaN, omega = NaN, alpha = NaN, beta = NaN))
})

test_that("loops may be left early, skipped, nested, and as long as the data say", {
  f <- function(p) {
    root <- p[1]
    while (abs(root^2 - p[1]) > 1e-13) root <- (root + p[1] / root) / 2
    grown <- p[2]
    repeat {
      grown <- c(grown, sin(sum(grown)) * p[3])
      if (length(grown) > 150) break
    }
    for (i in 1:20) {
      if (i %% 3 == 0) next
      for (j in seq_len(i)) {
        root <- root + cos(root * p[2]) / j
        if (i * j > 60) return(root * mean(grown))
      }
    }
    0
  }
  expect_gradient(f, c(2.5, 0.4, 0.02))
})

test_that("a Kalman filter with gaps matches finite differences", {
  flow <- replace(as.numeric(Nile) / 100, c(21:25, 70), NA)
  kalman <- function(p) {
    step <- matrix(c(1, 0, 1, p[3]), 2, 2)
    state <- c(flow[1], 0)
    spread <- diag(c(1, 0.01))
    total <- 0
    for (t in 2:length(flow)) {
      state <- step %*% state
      spread <- step %*% spread %*% t(step) + diag(c(p[1], 1e-4))
      if (is.na(flow[t])) next
      variance <- spread[1, 1] + p[2]
      total <- total + dnorm(flow[t], state[1], sqrt(variance), log = TRUE)
      gain <- spread[, 1] / variance
      state <- state + gain * (flow[t] - state[1])
      spread <- spread - outer(gain, spread[1, ])
    }
    total
  }
  expect_gradient(kalman, c(0.15, 1.5, 0.9))
})

test_that("summaries, running totals, order statistics and subscripts match finite differences", {
  group <- c(3L, 1L, 1L, 12L, 3L, 7L)
  f <- function(x) {
    x[x > 0.9] <- x[2]^2
    x[c(4, 6)] <- x[c(6, 4)]
    sum(x[group]^2, x[-1] * x[-12], rev(x) * 1:12) + prod(x + 2) / 1e3 + max(x) * min(x) + sd(x) + median(x) +
      sum(cumsum(x)^2, cumprod(x + 1), cummax(x), cummin(x), sort(x) * 1:12) + quantile(x, 0.3) + mean(x[x < 0])
  }
  expect_gradient(f, sin(1:12 * 1.7))
})

test_that("a product with zeros, and tied extremes, give each slope once", {
  f <- function(x) prod(x[1:12]) + max(x[13:24]) + median(x[13:24])
  expect_identical(cl_gradient(f)(c(2, 0, rep(1, 10), rep(5, 12))), c(0, 2, rep(0, 10), 1.5, rep(0, 10), 0.5))
})

test_that("matrix products match finite differences in both factors, and keep dimensions", {
  x <- matrix(sin(1:60), 20)
  network <- function(w) sum(log(rowSums(exp(tanh(x %*% w) %*% t(w))))) + sum(diag(crossprod(w)))
  expect_gradient(network, matrix(cos(1:12), 3, dimnames = list(c("a", "b", "c"), NULL)))
})

test_that("solve, chol and backsolve match finite differences", {
  at <- c(0.1, 0.9, 1.4, 2.8, 3.1, 4.5)
  kernel <- function(p) p[1] * exp(-outer(at, at, "-")^2 / p[2]) + diag(p[3], length(at))
  evidence <- function(p) {
    u <- chol(kernel(p))
    sum(backsolve(u, sin(at) - p[4], transpose = TRUE)^2) / 2 + sum(log(diag(u)))
  }
  expect_gradient(evidence, c(1.3, 2, 0.1, 0.2))
  expect_gradient(function(a) sum(solve(a, a[1, ]^2)^2), matrix(c(0.1, 2, -1, 1.5, 0.3, 0.8, 1, -2, 0.6), 3))
})

test_that("what a condition or `na.rm` leaves out cannot spoil the gradient", {
  y <- c(1.5, NA, -2, 0, 3)
  f <- function(p) sum(ifelse(y > 0, sqrt(y * p[1]), p[1]), y * p[2]^2, cbind(y, 1) %*% p, na.rm = TRUE)
  expect_warning(slope <- cl_gradient(f)(c(0.7, 1.1)), "NaNs produced")
  expect_equal(slope, suppressWarnings(finite_differences(f, c(0.7, 1.1))), tolerance = 1e-9)
  expect_all(is.na(cl_gradient(function(p) sum(exp(p[1] + y)) + p[2])(c(0.7, 1.1))))
})

test_that("generated programs match finite differences", {
  seeds <- seq_len(as.integer(Sys.getenv("CLSTATS_TEST_PROGRAMS", "2")))
  expect_null(unlist(lapply(seeds, check_random_objective)))
})
