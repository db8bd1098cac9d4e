skip_without_device()

set.seed(1)
columns <- cbind(rnorm(31), rep(0.1, 31), c(NA, rnorm(30)), c(NaN, rnorm(30)), c(Inf, rnorm(30)), round(runif(31) * 4))

test_that("summaries follow R, with and without missing values", {
  expect_like_sapply(seq_len(ncol(columns)), function(j) {
    x <- columns[, j]
    c(sum(x), prod(x), min(x), max(x, 0), range(x), mean(x), median(x), median(x[-2]), var(x), sd(x), anyNA(x),
      which.min(x), which.max(x), cumsum(x), cumprod(x), cummin(x), cummax(x))
  })
  expect_like_sapply(c(1:4, 6), function(j) {
    x <- columns[, j]
    c(sum(x, na.rm = TRUE), max(x, na.rm = TRUE), mean(x, na.rm = TRUE), median(x, na.rm = TRUE),
      var(x, na.rm = TRUE), mean(x, trim = 0.2, na.rm = TRUE), mad(x, na.rm = TRUE), IQR(x, na.rm = TRUE),
      quantile(x, c(0, 0.025, 0.5, 1), na.rm = TRUE))
  })
  expect_like_sapply(c(1:3, 6), function(j) {
    x <- columns[, j]
    c(var(x, columns[, 3], na.rm = TRUE), cov(x, columns[, 6]), cor(x, columns[, 1]),
      cor(x, columns[, 6], method = "spearman"))
  })
})

test_that("sums are as accurate as R's extended precision", {
  expect_like_sapply(c(10, 1000), function(n) c(sum(rep(0.1, n)) == n / 10, mean(rep(0.1, n + 3)) == 0.1))
  withr::with_options(list(clstats.schedule = "item"), expect_like_sapply(5000, function(n) mean(rep(0.1, n)) == 0.1))
  expect_like_sapply(1:2, function(i) c(sum(c(1e16, i, -1e16)), cumsum(c(1e16, i, -1e16)), var(1e9 + 1:20 * i)))
})

test_that("summaries of integers are integers, until they are empty or overflow", {
  x <- c(5L, 3L, 9L, 1L)
  expect_like_sapply(1:3, function(i) c(sum(x, i), max(x, i), min(x > i), cumsum(x * i), cummax(x), median(x[-i])))
  expect_like_sapply(c(0L, 5L, 9L), function(i) max(x[x > i]))
  large <- .Machine$integer.max - 1L
  expect_like_sapply(1:2, function(i) sum(c(large, i)), simplify = FALSE)
  expect_like_sapply(1:2, function(i) cumsum(c(large, i, -5L)))
  expect_like_sapply(c(0, 99), function(i) c(sum(x[x > i]), mean(x[x > i]), median(x[x > i]), var(x[x > i])))
})

test_that("sorting is stable, and puts NA last", {
  expect_like_sapply(seq_len(ncol(columns)), function(j) {
    x <- columns[, j]
    c(order(x), order(x, decreasing = TRUE), order(x)[1:3], order(-x)[2], rank(x), rank(x, ties.method = "min"))
  })
  expect_like_sapply(seq_len(ncol(columns)), function(j) sort(columns[, j], decreasing = j > 3))
  expect_like_sapply(1:2, function(i) sort(c(b = 2, a = 1.5, c = i)), simplify = FALSE)
})

test_that("sorting and selection hold for every length", {
  x <- round(rnorm(300) * 10)
  expect_like_sapply(c(1:70, 127:130, 300), function(n) {
    y <- x[seq_len(n)]
    c(median(y), sum(sort(y) * seq_len(n)), sum(order(y) * seq_len(n)), median(sort(y)), order(y)[1:5])
  })
})
