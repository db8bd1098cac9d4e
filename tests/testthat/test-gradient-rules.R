skip_without_device()

test_that("arithmetic and the elementary functions agree with finite differences", {
  expect_slopes(expression(
    0.3 + 1.2, 0.3 - 1.2, -0.7, 0.3 * 1.2, 0.3 / 1.2, 1.3^0.7, 1^2.5, 1.5^2, 1.5^0, 5.3 %% 1.2, 5.3 %/% 1.2, abs(0.4),
    sqrt(0.4), exp(0.4), expm1(0.4), log(0.4), log(0.4, 3), log1p(0.4), log2(0.4), log10(0.4), sin(0.4), cos(0.4),
    tan(0.4), asin(0.4), acos(0.4), atan(0.4), atan2(0.4, 1.3), sinh(0.4), cosh(0.4), tanh(0.4), asinh(0.4), acosh(1.4),
    atanh(0.4), floor(1.4), ceiling(1.4), trunc(1.4), round(1.4), sign(1.4), pmin(0.2, 0.9), pmax(0.2, 0.9),
    ifelse(TRUE, 0.2, 0.9), log(0.4, 10), round(1.44, 1L), signif(1.44, 2L)
  ))
})

test_that("special functions agree with finite differences", {
  expect_slopes(expression(
    gamma(2.3), lgamma(2.3), factorial(2.3), lfactorial(2.3), digamma(2.3), trigamma(2.3), psigamma(2.3, 2L),
    beta(2.3, 0.7), lbeta(2.3, 0.7), choose(7.5, 3L), lchoose(7.5, 3L), choose(1.5, 4L), sinpi(0.3), cospi(0.3),
    tanpi(0.3), besselI(1.7, 1L), besselI(1.7, 0L, TRUE), besselK(1.7, 2L), besselK(1.7, 1L, TRUE), besselJ(1.7, 1L),
    besselY(1.7, 2L)
  ))
})

densities <- expression(
  dunif(0.4, 0.1, 1.5), dnorm(0.4, 1.1, 1.5), dlnorm(0.4, 0.2, 1.5), dcauchy(0.4, 1.1, 1.5), dlogis(0.4, 1.1, 1.5),
  dexp(0.4, 1.5), dweibull(0.4, 1.7, 1.5), dgamma(0.4, 1.7, 1.5), dchisq(1.4, 3.3), dbeta(0.4, 1.7, 2.5), dt(1.4, 3.3),
  df(1.4, 3.3, 5.2), dbinom(3L, 7L, 0.3), dpois(3L, 1.7), dgeom(3L, 0.3), dnbinom(3L, 2.5, 0.3),
  dnbinom(3L, 2.5, mu = 1.7)
)

with_arguments <- function(calls, ...) lapply(calls, function(call) as.call(c(as.list(call), ...)))

test_that("densities agree with finite differences in all their continuous parameters", {
  expect_slopes(with_arguments(densities, log = quote(way)), 0:1)
})

test_that("noncentral densities do too", {
  # R's own are too rough to difference, so these are the Poisson mixtures and the integral that define them.
  mixture <- function(ncp, density) sum(dpois(0:80, ncp / 2) * density(0:80))
  oracle <- function(p) {
    chisq <- mixture(p[3], function(j) dchisq(p[1], p[2] + 2 * j))
    beta <- mixture(p[7], function(j) dbeta(p[4], p[5] + j, p[6]))
    share <- function(j) p[9] / (p[9] + 2 * j)
    fisher <- mixture(p[11], function(j) df(p[8] * share(j), p[9] + 2 * j, p[10]) * share(j))
    v <- exp(seq(-30, 6, by = 0.02))
    student <- 0.02 * sum(v * dchisq(v, p[13]) * sqrt(v / p[13]) * dnorm(p[12] * sqrt(v / p[13]) - p[14]))
    log(chisq * beta * fisher * student)
  }
  f <- function(p) {
    dchisq(p[1], p[2], p[3], log = TRUE) + dbeta(p[4], p[5], p[6], p[7], log = TRUE) +
      df(p[8], p[9], p[10], p[11], log = TRUE) + dt(p[12], p[13], p[14], log = TRUE)
  }
  p <- c(2.4, 3.3, 1.6, 0.4, 1.7, 2.5, 2.2, 1.4, 3.3, 5.2, 1.9, 1.4, 4.3, 0.8)
  expect_identical(slope_errors(cl_gradient(f)(p), finite_differences(oracle, p), oracle(p)), character())
})

test_that("distribution functions and quantiles agree with finite differences, in each tail and on each scale", {
  probabilities <- expression(
    punif(0.4, 0.1, 1.5), pnorm(0.4, 1.1, 1.5), plnorm(0.4, 0.2, 1.5), pcauchy(0.4, 1.1, 1.5), plogis(0.4, 1.1, 1.5),
    pexp(0.4, 1.5), pweibull(0.4, 1.7, 1.5), pgamma(0.4, 2L, 1.5), pchisq(1.4, 3L), pbeta(0.4, 2L, 3L), pt(1.4, 3L),
    pf(1.4, 3L, 5L), ppois(1.4, 2L), pchisq(1.4, 3L, 2L)
  )
  quantiles <- expression(qnorm(0.4, 1.1, 1.5), qweibull(0.4, 1.7, 1.5), qunif(0.4, 0.1, 1.5), qlogis(0.3), qt(0.3, 3L))
  expect_slopes(c(
    with_arguments(probabilities, lower.tail = quote(way %% 2L), log.p = quote(way %/% 2L)),
    with_arguments(quantiles, lower.tail = quote(way %% 2L))
  ), 0:3)
})

test_that("derivatives hold at the edges: no counts, no mass, far tails and powers of zero", {
  f <- function(p) {
    dpois(0, p[1], log = TRUE) + dbinom(4, 4, p[2], log = TRUE) + dgamma(-1, p[3]) + pnorm(p[4], log.p = TRUE) +
      p[5]^3 + 0^p[6] + pweibull(0, p[7]) + dt(p[8], Inf, log = TRUE) + abs(p[9]) + qnorm(p[10], log.p = TRUE)
  }
  mills <- exp(dnorm(-50, log = TRUE) - pnorm(-50, log.p = TRUE))
  expected <- c(-1, 4, 0, mills, 0, 0, 0, -1.5, -1, exp(-2) / dnorm(qnorm(-2, log.p = TRUE)))
  expect_equal(cl_gradient(f)(c(0, 1, 2, -50, 0, 2, 1, 1.5, -3, -2)), expected, tolerance = 1e-12)
})

test_that("every rule is within 1e-9 of its high-precision value, near limits and in far tails too", {
  # From `python3 tools/accuracy/derivatives.py 1 12`. A larger file can be given instead.
  errors <- derivative_errors(Sys.getenv("CLSTATS_DERIVATIVES", test_path("derivatives.csv")))
  expect_gt(nrow(errors), 90)
  expect_identical(rownames(errors)[rowSums(errors > 1e-9, na.rm = TRUE) > 0], character())
})

test_that("a term that is zero, or a distance of zero, leaves the gradient finite", {
  points <- c(0.3, 1.1, 2.6)
  distances <- function(p) sum(sqrt(outer(p, p, "-")^2))
  expect_equal(cl_gradient(distances)(points), c(-4, 0, 4))
  from_first <- function(p, k) sqrt(sum((c(p[[1]], points[[1]]) - c(p[[k]], points[[k]]))^2))
  expect_gradient(function(p) from_first(p, 1) + from_first(p, 3) + sd(p[c(2, 2, 2)]), points)
  y <- c(0, 1, 3, 900)
  inflated <- function(p) sum(log(p[1] * dpois(y, 0) + p[2] * dnorm(y, p[3]) + (1 - p[1]) * dgeom(y, p[4])))
  expect_gradient(inflated, c(0.2, 0.1, 1, 0.3))
  expect_gradient(function(p) sum(log(dunif(y, -p[1], p[2]) + dgamma(y - 0.5, p[3]) + dcauchy(y))), c(1, 2, 2.5))
})

test_that("a density that starts from zero has its derivative there", {
  f <- function(p) {
    dpois(1, p[1]) + dbinom(1, 6, p[2]) + dbinom(5, 6, p[3]) + dgamma(p[4], 2, 3) + dbeta(p[5], 2, 4) +
      dnbinom(1, 4, mu = p[6]) + dweibull(p[7], 3) + besselJ(p[8], 1) + choose(p[9], 3)
  }
  expect_equal(cl_gradient(f)(c(0, 0, 1, 0, 0, 0, 0, 0, 1)), c(1, 6, -6, 9, 20, 1, 0, 0.5, -1 / 6))
})

test_that("infinite parameters give the derivatives of the limit", {
  f <- function(p) {
    dt(p[1], p[2], log = TRUE) + dnbinom(3, p[3], mu = p[4], log = TRUE) + df(p[5], 6, p[6], log = TRUE) +
      pnorm(p[7], p[8]) + plogis(p[9], log.p = TRUE)
  }
  expected <- c(-1.5, 0, 0, 0.5, 2 / 0.5 - 3, 0, 0, 0, 0)
  expect_equal(cl_gradient(f)(c(1.5, Inf, Inf, 2, 0.5, Inf, Inf, 1, Inf)), expected)
})

test_that("draws move with their location and scale", {
  f <- function(p) sum(rnorm(3, p[1], p[2])^2, runif(3, p[3], p[4])^2, rexp(3, p[5]), rweibull(3, p[6], p[7]))
  with_draws <- function(p) withr::with_seed(1, cl_gradient(f, value = TRUE)(p))
  p <- c(0.3, 1.2, 0.1, 0.9, 1.5, 2.2, 0.7)
  expect_equal(with_draws(p)$gradient, finite_differences(function(p) with_draws(p)$value, p), tolerance = 1e-8)
})

test_that("a missing derivative is refused by function and argument, but only if the gradient needs it", {
  refuses <- function(f, name, argument) {
    message <- paste0("`", name, "()` has no derivative in its argument `", argument, "`")
    expect_error(cl_gradient(f)(2), message, fixed = TRUE, class = "clstats_unsupported")
  }
  refuses(function(a) pgamma(1, a), "pgamma", "shape")
  refuses(function(a) pt(1, a, ncp = 1), "pt", "df")
  refuses(function(a) dpois(a, 1), "dpois", "x")
  refuses(function(a) dbinom(1, a, 0.5), "dbinom", "size")
  refuses(function(a) besselK(1, a), "besselK", "nu")
  refuses(function(a) rpois(1, a) * 1, "rpois", "lambda")
  refuses(function(a) qbinom(1 / a, 5, 0.5), "qbinom", "p")
  refuses(function(a) ptukey(a, 3, 10), "ptukey", "q")
  refuses(function(a) uniroot(function(x) x^3 - a, c(0, 9))$root, "uniroot", "f")
  refuses(function(a) optimize(function(x) (x - a)^2, c(0, 9))$minimum, "optimize", "f")
  expect_identical(cl_gradient(function(a) if (dpois(a, 1) > 0.1) a^2 else a)(2), 4)
})
