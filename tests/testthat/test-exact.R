skip_without_device()

# In scalar code, in vector code, and spread over the device.
expect_identical_everywhere <- function(f, x, y = x) {
  expected <- f(x, y)
  testthat::expect_identical(cl_mapply(f, x, y), expected)
  testthat::expect_identical(cl_eval(f(x, y)), expected)
  withr::local_options(clstats.schedule = "vector", clstats.staging = "plain")
  testthat::expect_identical(cl_sapply(0:1, function(k) f(x + k * 0, y))[, 2], expected)
}

test_that("powers and roots are exact wherever the true value is a double", {
  grid <- expand.grid(base = c(-300:300, 1:40 / 8), exponent = 0:33)
  grid <- grid[(8 * abs(grid$base))^grid$exponent < 2^53, ]
  expect_identical_everywhere(function(x, y) x^y, grid$base, grid$exponent + 0)
  expect_identical_everywhere(function(x, y) x^y, rep(c(2, 10, 0.25), c(2098, 23, 41)), c(-1074:1023, 0:22, -20:20 / 2))
  roots <- c(1:3000, 1:200 / 16)
  expect_identical_everywhere(function(x, y) x^y, c(roots^2, roots^4, roots^4), rep(c(0.5, 0.25, 0.75), each = 3200))
  expect_identical_everywhere(function(x, y) sqrt(x) + x^0.5 + y^3, roots^2, roots)
})

test_that("logarithms are R's at the powers of their base", {
  expect_identical_everywhere(function(x, y) log2(x) + log(x, 2), 2^(-1074:1023))
  expect_identical_everywhere(function(x, y) log10(x) + log(x, 10), 10^(0:22))
  grid <- expand.grid(base = 2:60 + 0, exponent = 0:8)
  expect_identical_everywhere(function(x, y) log(x, y) + log(x) / log(y), grid$base^grid$exponent, grid$base)
})

test_that("the other elementary functions give R's values at their special points", {
  special <- function(one, zero) {
    exp(zero) + expm1(zero) + log1p(zero) + cos(zero) + cosh(zero) + sin(zero) + tan(zero) + acos(one) + acosh(one)
  }
  expect_identical_everywhere(special, c(1, 1), c(0, 0))
  values <- function(one) {
    c(4 * atan(one), 2 * asin(one), acos(-one), atan2(0, -one), 4 * atan2(one, one), 2 * atan(one / 0), tanh(20 * one),
      sin(pi / 2 * one), cos(pi * one), log(exp(one)), sinpi(one * -4:4 / 2), cospi(one * -4:4 / 2),
      tanpi(one * c(1, 3) / 4), factorial(one * 0:22), gamma(one * 1:20), choose(50 * one, 0:50), lgamma(one * 1:2),
      plogis(one - 1), pnorm(one - 1),
      round(one * 1234.5678, -3:4), signif(one * 1234.5678, 1:8), (7^(one * 1:15)) %% 10, (one * 10^(1:15)) %/% 10)
  }
  expect_identical(cl_sapply(c(1, 1), values), sapply(c(1, 1), values))
})

test_that("a correlation does not depend on the units", {
  x <- c(1, 3, 7, 4)
  y <- c(2, 1, 9, 9)
  scales <- c(1, 1e-310, 1e-170, 1e-160, 1e155, 1e170, 1e307)
  correlations <- function(s) c(cor(x * s, y), cor(x * s, -y * s), cor(cbind(x * s, y)), cor.test(y, x * s)$p.value)
  expect_equal(cl_sapply(scales, correlations), replicate(length(scales), correlations(1)), tolerance = 1e-12)
})

test_that("only the ratios of sampling weights matter", {
  draw <- function(i, w) c(sample(3, 2, prob = w), sample(3, 2, TRUE, w), rmultinom(1, 20, w))
  draws_with <- function(scale) withr::with_seed(1, cl_sapply(1:500, draw, w = c(1, 2, 4) * scale))
  for (scale in c(2^-1074, 2^-1030, 2^1021)) expect_identical(draws_with(scale), draws_with(1))
  expect_identical(cl_sapply(1:20, function(i) sample(3, prob = c(1e-320, 1, 1e-160))), replicate(20, c(2L, 3L, 1L)))
})

test_that("distributions reach their limits at vast and tiny shapes", {
  expect_identical(cl_sapply(c(1e-269, 1e-300, 1e-310), function(a) qbeta(0.95, a, 20)), c(0, 0, 0))
  expect_identical(cl_sapply(c(1e-269, 1e-300), function(b) qbeta(0.05, 20, b)), c(1, 1))
  limits <- function(vast) {
    c(df(1e-10, 5, vast), pf(1e10, vast, 3), qf(0.95, 0.3, vast), qf(0.2, vast, 4), dnbinom(2, vast, mu = 1e-20),
      pnbinom(1, vast, mu = 5))
  }
  expect_equal(cl_sapply(c(1e300, 1.7e308), limits) / limits(Inf), matrix(1, 6, 2), tolerance = 1e-12)
  vast <- c(1e280, 1e300, 1.7e308)
  expect_equal(cl_sapply(vast, function(b) qbeta(0.3, 2, b)) * vast, rep(qgamma(0.3, 2), 3), tolerance = 1e-11)
})
