skip_without_device()

reals <- c(-7.5, -2, -1, -0, 0, 0.1, 0.5, 1, 2, 3, 1e10, Inf, -Inf, NaN, NA)
integers <- c(-7L, -1L, 0L, 1L, 2L, 46341L, .Machine$integer.max, -.Machine$integer.max, NA)

test_that("operators on doubles follow R at the edges", {
  for (y in list(head(reals, -2), NaN)) {
    x <- if (anyNA(y)) head(reals, -1) else reals
    expect_like_sapply(x, function(x, y) c(x + y, x - y, x * y, x / y, x^y, y^x, x^2, -x), y = y)
  }
  expect_like_sapply(reals, function(x) c(x == reals, x != reals, x < reals, x <= reals, x > reals, x >= reals))
  y <- c(-7.5, -2, -1, 0, 0.5, 1, 2, 3, Inf, -Inf)
  expect_like_sapply(c(y, 1e10, NaN), function(x) c(x %% y, x %/% y))
  expect_like_sapply(c(1, 0.3, -1e-20, 2^53), function(x) c(x %% 0.25, x %% 7, x %/% 0.25, x %/% 7))
})

test_that("integers overflow to NA with a warning, and stay integers", {
  expect_like_sapply(integers, function(x) c(x + integers, x - integers, x * integers, -x, abs(x), x + TRUE))
  expect_like_sapply(integers, function(x) c(x %% integers, x %/% integers, x %% 3L, x %/% 3L))
  expect_like_sapply(integers, function(x) c(x / 2L, x^2L, x + 0.5))
  expect_like_sapply(c(2.7, -2.7, 3e9, -2147483648, NaN, NA), as.integer)
})

test_that("logic has three values", {
  truths <- c(TRUE, FALSE, NA)
  expect_like_sapply(truths, function(a) {
    c(a & truths, a | truths, !a, xor(a, truths), a && NA, a || NA, NA && a, NA || a, FALSE && stop("unreached"),
      isTRUE(a), isFALSE(a), any(a, FALSE), all(a, TRUE), any(a, na.rm = TRUE), all(a, na.rm = TRUE), a %in% NA)
  })
})

test_that("math functions keep NA apart from NaN, and warn", {
  x <- c(-2, -1, -0.3, 0, 0.5, 1, 2.5, 3.5, 40, Inf, -Inf, NaN, NA)
  expect_like_sapply(x, function(x) {
    c(sqrt(x), exp(x), expm1(x), log(x), log1p(x), log2(x), log10(x), log(x, 3), floor(x), ceiling(x), trunc(x),
      round(x), sign(x), abs(x), sin(x), cos(x), tan(x), asin(x), acos(x), atan(x), atan2(x, 2), sinh(x), cosh(x),
      tanh(x), asinh(x), acosh(x), atanh(x))
  })
  expect_like_sapply(x, function(x) c(is.na(x), is.nan(x), is.finite(x), is.infinite(x), as.logical(x)))
  expect_like_sapply(x, function(x) c(pmin(x, c(0, 1)), pmax(c(0, 1), x, 0.5), pmin(x, 1, na.rm = TRUE)))
  expect_like_sapply(x, function(x) ifelse(c(a = x > 0, b = TRUE), x, -1L))
})

test_that("round() picks the digits that R picks", {
  set.seed(1)
  x <- c(0.15, 0.25, 0.35, 2.675, -1.005, 1e15 + 0.3, 1e300, Inf, NaN, NA, (1:400) / 200, rnorm(400) * 10^(-3:4))
  expect_like_sapply(c(0:4, 8), function(digits) round(x, digits), tolerance = 0)
})

test_that("operands recycle, and pass on names and dimensions", {
  m <- matrix(1:6, 2, dimnames = list(c("a", "b"), NULL))
  expect_like_sapply(0:6, function(n) seq_len(n) + 1:6)
  expect_like_sapply(1:2, function(i) c(i, 2) * m + sqrt(m), simplify = FALSE)
  expect_like_sapply(1:2, function(i) 1:3 * c(u = 1, v = 2, w = i))
})

test_that("a variable's type can depend on the path taken", {
  expect_like_sapply(1:4, function(i) {
    v <- 1:3
    if (i > 2) v[2] <- 0.5
    s <- 0L
    for (k in seq_len(i - 1)) s <- s + 0.5
    big <- if (i %% 2L == 0L) .Machine$integer.max else 2147483647
    c(is.integer(v), is.integer(s), is.na(big + 1L), is.integer(sum(v)))
  })
  for (x in list(1:2, 3:4, 1:4, 5:6)) expect_like_sapply(x, function(i) if (i < 3) 1L else if (i < 5) 2.5 else NA)
})
