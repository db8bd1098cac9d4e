# The library's digits are tested in tests/cpp/nmath. Here base R is the reference for what each R name and argument
# means. Calls are batched, since each cl_sapply() builds a program.

# Runs each call on the device and in base R, for every row of `grid`, whose columns the calls use as variables.
expect_like_base <- function(calls, grid, tolerance = 1e-11) {
  columns <- lapply(seq_along(grid), function(j) bquote(.(as.name(names(grid)[j])) <- rows[i, .(j)]))
  f <- function(i, rows) NULL
  body(f) <- as.call(c(as.name("{"), columns, as.call(c(as.name("c"), calls))))
  rows <- unname(as.matrix(grid))
  got <- suppressWarnings(cl_sapply(seq_len(nrow(rows)), f, rows))
  testthat::expect_false(cl_last_run()$device == "host")
  want <- suppressWarnings(sapply(seq_len(nrow(rows)), f, rows))
  is_close <- got == want | (is.finite(want) & abs(got - want) <= tolerance * abs(want) + 1e-15)
  agrees <- matrix(ifelse(is.na(want), is.na(got) & is.nan(got) == is.nan(want), is_close %in% TRUE), length(calls))
  for (k in seq_along(calls)) {
    label <- paste("The rows that differ in", deparse1(calls[[k]]))
    testthat::expect_identical(which(!agrees[k, ]), integer(), label = label)
  }
}

call_forms <- alist(
  d = f(x), d = f(x, log = TRUE),
  p = f(x), p = f(x, lower.tail = FALSE), p = f(x, log.p = TRUE),
  q = f(p), q = f(-p, lower.tail = FALSE, log.p = TRUE)
)

# The d, p and q calls of families, each written as `name(parameters)`, with their flags off and on.
calls_of <- function(families, kinds = c("d", "p", "q")) {
  forms <- call_forms[names(call_forms) %in% kinds]
  unlist(lapply(families, function(family) {
    unname(Map(function(kind, form) {
      as.call(c(as.name(paste0(kind, family[[1]])), form[[2]], as.list(family)[-1], as.list(form)[-(1:2)]))
    }, names(forms), forms))
  }))
}

points <- data.frame(
  x = c(0.3, 0.85, 1, 4, 0, -1, 1.5, -Inf, NA, NaN),
  p = c(0.3, 0.02, 0.6, 0.97, 0, 1, 2, -1, NA, NaN)
)
with_parameters <- function(...) merge(points, data.frame(...))

test_that("closed-form distributions match base R", {
  families <- alist(
    norm(), norm(sd = b, mean = a), lnorm(a, sdlog = b), cauchy(a, scale = b), logis(scale = b, location = a),
    unif(max = a + b), exp(rate = b), weibull(a, scale = b)
  )
  expect_like_base(calls_of(families), with_parameters(a = c(0.5, 3, 1, 1, 1, NA), b = c(2, 0.7, 1, 0, -1, 1)))
})

test_that("the gamma and beta families match base R", {
  families <- alist(gamma(a, b), gamma(a, scale = b), chisq(a), beta(a, b), t(a), f(a, b))
  expect_like_base(calls_of(families), with_parameters(a = c(1.5, 30, 1, 2, -1, NA), b = c(2, 0.7, 1, 14, 1, 1)))
})

test_that("discrete distributions match base R", {
  families <- alist(
    binom(n, prob), pois(n * prob), geom(prob), nbinom(n, prob), nbinom(n, mu = 5 * prob), hyper(n, 6, k = 5)
  )
  expect_like_base(calls_of(families), with_parameters(n = c(1, 7, 40, 3, NA), prob = c(0.25, 0.55, 0.1, 1, 0.5)))
  expect_like_base(calls_of(alist(signrank(n), wilcox(n, 4))), with_parameters(n = c(1, 6, 15, 0, NA)))
})

test_that("non-central distributions and the studentised range match base R to its own accuracy", {
  families <- alist(chisq(a, ncp = ncp), beta(a, 2, ncp), t(a, ncp), f(a, 9, ncp = ncp))
  grid <- with_parameters(a = c(2.5, 6, NA), ncp = c(0.5, 1.5, 1))
  expect_like_base(calls_of(families), grid, tolerance = 1e-5)
  expect_like_base(calls_of(alist(tukey(3, 12), tukey(4, df = 30, nranges = 2)), c("p", "q")), points, tolerance = 1e-3)
})

test_that("special functions match base R", {
  calls <- alist(
    gamma(x), lgamma(x), factorial(x), lfactorial(x), digamma(x), trigamma(x), psigamma(x), psigamma(x, deriv = 3),
    beta(x, y), lbeta(x, y), choose(x, 3), lchoose(x, 4), sinpi(x), cospi(x), tanpi(x),
    besselI(x, y), besselI(x, y, TRUE), besselK(x, y), besselK(x, y, expon.scaled = TRUE), besselJ(x, y), besselY(x, y),
    dmultinom(c(2, 0, 5), prob = c(1, 2, 3)), dmultinom(c(2, 0, 5), 7, c(1, 0, 3), log = TRUE)
  )
  expect_like_base(calls, expand.grid(x = c(0, 0.25, 0.5, 1, 7, 31.3, -2, -3.7, NA), y = c(0, 2.4, -1.3, NA)))
})

test_that("arguments are recycled and flags can vary by element", {
  f <- function(i) pgamma(1:6, c(0.5, i), rate = 1:3, lower.tail = i > 1)
  expect_equal(cl_sapply(1:3, f), sapply(1:3, f), tolerance = 1e-12)
})

test_that("invalid arguments raise R's conditions", {
  expect_warning(cl_sapply(c(1, 1.5), function(x) dpois(x, 2)), "non-integer x")
  expect_warning(cl_sapply(c(1, 1.5), function(k) choose(4, k)), "'k' must be integer")
  expect_warning(cl_sapply(c(1, -1), function(sd) qnorm(0.3, 0, sd)), "NaNs produced")
  expect_silent(cl_sapply(c(1, NA), function(sd) qnorm(0.3, 0, sd)))
  expect_warning(cl_sapply(c(1, -1), function(mean) rpois(1, mean)), "NAs produced")
  expect_error(cl_sapply(1:2, function(i) dgamma(1, 2, rate = i, scale = 3)), "'rate' or 'scale' but not both")
  expect_error(cl_sapply(1:2, function(i) dnbinom(1, 2, prob = 0.5, mu = i)), "'prob' and 'mu' both specified")
})

test_that("every generator follows base R's distribution function", {
  families <- alist(
    unif(1, 3), norm(1, 2), lnorm(1, 0.5), cauchy(1, 2), logis(1, 2), exp(3), weibull(2, 3), gamma(2, 3),
    gamma(0.5, scale = 3), chisq(3), chisq(3, 2), beta(2, 3), beta(2, 3, 4), t(4), t(4, 1), f(3, 8), f(3, 8, 2),
    binom(30, 0.4), pois(12), geom(0.2), nbinom(3, 0.3), nbinom(3, mu = 5), hyper(20, 30, 15), signrank(9), wilcox(4, 6)
  )
  with_first <- function(kind, family, first) as.call(c(as.name(paste0(kind, family[[1]])), first, as.list(family)[-1]))
  draw <- function(i) NULL
  body(draw) <- as.call(c(as.name("c"), lapply(families, with_first, kind = "r", first = 1)))
  set.seed(1)
  draws <- cl_sapply(1:20000, draw)
  for (k in seq_along(families)) {
    cuts <- unique(eval(with_first("q", families[[k]], quote(1:9 / 10))))
    expected <- diff(c(0, eval(with_first("p", families[[k]], quote(cuts))), 1))
    counts <- tabulate(findInterval(draws[k, ], cuts, left.open = TRUE) + 1, length(expected))
    expect_gt(chisq.test(counts, p = expected)$p.value, 1e-4, label = deparse1(families[[k]]))
  }
})

test_that("counts have base R's type", {
  f <- function(i) {
    c(
      is.integer(rbinom(1, 5, 0.5)), is.integer(rpois(1, 2)), is.integer(rgeom(1, 0.5)), is.integer(rhyper(1, 3, 4, 2)),
      is.integer(rnbinom(1, 2, 0.5)), is.integer(rnbinom(1, 2, mu = 1)), is.integer(rsignrank(1, 4)),
      is.integer(rwilcox(1, 2, 3))
    )
  }
  expect_identical(cl_sapply(1:2, f), sapply(1:2, f))
})

test_that("rmultinom() spreads its trials by the weights", {
  set.seed(1)
  counts <- cl_sapply(1:5000, function(i) rmultinom(2, 20, c(1, 0, 3, 6, 0)))
  expect_type(counts, "integer")
  dim(counts) <- c(5, 10000)
  expect_all(colSums(counts) == 20)
  expect_equal(rowMeans(counts), c(2, 0, 6, 12, 0), tolerance = 0.01)
})
