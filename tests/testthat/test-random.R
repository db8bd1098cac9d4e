skip_without_device()

expect_distribution <- function(draws, ...) expect_gt(ks.test(draws, ...)$p.value, 1e-4)
expect_counts <- function(draws, p) expect_gt(chisq.test(tabulate(draws, length(p)), p = p)$p.value, 1e-4)

test_that("draws follow set.seed(), and move R's generator on", {
  draw <- function(n = 50) cl_replicate(n, c(runif(2), rnorm(1)))
  set.seed(1)
  first <- draw()
  expect_all(draw() != first)
  set.seed(1)
  expect_identical(draw(), first)
  set.seed(1)
  expect_identical(draw(20000)[, 1:50], first)

  before <- .Random.seed
  cl_sapply(1:3, sqrt)
  expect_identical(.Random.seed, before)
})

test_that("uniform and normal draws have their distributions, and are independent", {
  set.seed(2)
  draws <- cl_replicate(20000, {
    once <- rnorm(1)
    walk <- 0
    for (k in 1:2) walk <- c(walk[length(walk)], rnorm(1))
    c(rnorm(3), once, walk, sapply(1:2, function(k) rnorm(1)), (rnorm(2, c(5, -5), 2) - c(5, -5)) / 2)
  })
  for (row in seq_len(nrow(draws))) expect_distribution(draws[row, ], "pnorm")
  expect_distribution(colSums(draws^2), "pchisq", nrow(draws))
  expect_lt(max(abs(cor(t(draws)) - diag(nrow(draws)))), 0.035)
  expect_lt(abs(cor(draws[1, -1], draws[1, -20000])), 0.035)
  expect_distribution(cl_replicate(20000, runif(1, -1, 3)), "punif", -1, 3)
})

test_that("a draw that is used twice is drawn once", {
  twice <- function(x) x - x
  expect_identical(cl_replicate(10, c(twice(runif(1)), sum(twice(rnorm(40))))), matrix(0, 2, 10))
})

test_that("invalid parameters give NaN and a warning", {
  draw <- function() c(rnorm(1, 0, -1), runif(1, 2, 1), rnorm(1, 3, 0), runif(1, 2, 2))
  expect_warning(draws <- cl_replicate(2, draw()), "NAs produced")
  expect_identical(draws[, 1], c(NaN, NaN, 3, 2))
})

test_that("sample() draws every arrangement equally often", {
  set.seed(3)
  draws <- cl_replicate(12000, c(sample(3), sample(c(10L, 20L, 30L), 2, replace = TRUE) %/% 10L, sample(40, 2)))
  expect_all(colSums(draws[1:3, ]) == 6 & draws[1, ] != draws[2, ] & draws[6, ] != draws[7, ])
  expect_counts(as.integer(factor(draws[1, ] * 3 + draws[2, ])), rep(1 / 6, 6))
  expect_counts((draws[4, ] - 1) * 3 + draws[5, ], rep(1 / 9, 9))
  expect_counts(draws[7, ], rep(1 / 40, 40))
})

test_that("sample() honours probabilities", {
  set.seed(4)
  p <- c(0.5, 0.3, 0.2)
  draws <- cl_replicate(12000, c(sample(4, 1, TRUE, prob = c(0, p) * 7) - 1L, sample(3, 2, prob = p)))
  expect_counts(draws[1, ], p)
  expect_counts(draws[2, ], p)
  expect_counts(draws[3, ], sapply(1:3, function(k) sum((p * p[k] / (1 - p))[-k])))
})
