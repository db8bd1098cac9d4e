skip_without_device()

set.seed(1)
x <- c(a = 2, b = NA, c = 1, d = 2, e = NaN, f = -Inf, g = 5, h = 1)
k <- c(3L, 1L, NA, 3L, 2L, 1L, 9L, 0L)
y <- rnorm(8)
full <- matrix(rnorm(24), 8, dimnames = list(letters[1:8], c("u", "v", "w")))
gaps <- replace(full, c(2, 21), NA)

test_that("round() and signif() pick R's digits", {
  values <- c(rnorm(300) * 10^(-7:7), 1:200 / 200 + 0.0025, 1:200 * 5, 0.15, 0.25, NA, NaN, Inf, 10^(-4:20))
  expect_like_sapply(c(-400, -5:18, 25), function(digits) {
    c(round(values, digits), signif(values, digits), round(k, digits))
  }, tolerance = 0)
})

test_that("order() takes several keys, and puts NA where it is asked to", {
  cases <- expand.grid(na.last = c(TRUE, FALSE, NA), first = c(TRUE, FALSE), second = c(TRUE, FALSE))
  expect_like_sapply(seq_len(nrow(cases)), function(i) {
    order(k, x, na.last = cases$na.last[i], decreasing = c(cases$first[i], cases$second[i]), method = "radix")
  })
  expect_refused(function(i) sort(y, partial = i), "`partial`")
})

test_that("rank() breaks ties in each of R's ways", {
  expect_like_sapply(c("average", "first", "last", "max", "min"), function(ties) {
    rank(x, ties == "max", ties)
  }, simplify = FALSE)
  expect_like_sapply(1:2, function(i) rank(x * i, "keep"))
})

test_that("findInterval() closes the ends that it is asked to", {
  expect_like_sapply(0:7, function(i) findInterval(c(x, 0, 6, 3), c(1, 2, 2, 5), i %% 2 == 1, i %% 4 > 1, i > 3))
})

test_that("match() agrees with R whether it scans or searches", {
  long <- c(NaN, sample(100, 150, TRUE), NA, -0, Inf)
  words <- sample(c(letters, NA), 154, TRUE)
  expect_like_sapply(c(0, 5, 154), function(n) {
    c(match(c(0, NA, NaN, 1:100), long[seq_len(n)]), duplicated(words[seq_len(n)], fromLast = TRUE))
  })
})

test_that("quantile() has all nine types", {
  probs <- c(0, 1, NA, 4.5 / 10, 0.95, 1:9 / 10)
  values <- c(y, y[1:2])
  expect_like_sapply(1:9, function(type) quantile(values, probs, names = FALSE, type = type))
  expect_like_sapply(1:2, function(i) quantile(k * i, 0.3, na.rm = TRUE, type = 1))
})

test_that("var(), cov() and cor() take matrices, and treat NA as `use` says", {
  flat <- cbind(gaps, one = 1)
  expect_like_sapply(c("everything", "complete", "pairwise"), function(use) cor(flat, use = use), simplify = FALSE)
  expect_like_sapply(1:2, function(i) c(var(gaps * i), cor(k, y, "complete", "kendall")))
  expect_fails_like_sapply(1:2, function(i) cov(c(1, 2, c(3, NA)[i]), 1:3, "all.obs"))
})

test_that("rows and columns are scaled, swept, differenced and located", {
  expect_like_sapply(1:2, function(i) scale(gaps * i)[, ], simplify = FALSE)
  expect_like_sapply(1:2, function(i) {
    c(sweep(full, 2, 1:3 * i), sweep(full, 1, y, "/"), diff(full, i), diff(y, 1, i), tail(full, i), mad(y, low = TRUE),
      range(x, finite = TRUE), tcrossprod(full[1, ], full), pmin(a = y, b = i, k, na.rm = TRUE))
  })
  expect_like_sapply(1:2, function(i) which(full > i / 2, arr.ind = TRUE), simplify = FALSE)
})

test_that("determinant() gives the modulus and the sign", {
  expect_like_sapply(1:4, function(i) {
    parts <- determinant(rbind(c(i, 0, i - 2), full[2:3, ]) * (i < 4))
    c(parts$modulus, parts$sign)
  })
})

test_that("summaries and selections take 3-d arrays, lists and data frames", {
  cube <- array(sqrt(1:24), 2:4, list(c("a", "b"), NULL, c("w", "x", "y", "z")))
  frame <- data.frame(k = c(1, 2, 1, 1, NA, NA), g = factor(c("p", "q", "q", "p", "p", "p")))
  numbers <- as.data.frame(full)
  expect_like_sapply(1:2, function(i) {
    list(
      rowSums(cube * i), colMeans(cube), rowMeans(cube, dims = 2), sweep(cube, 3, 1:4), pmax(cube, i), var(cube),
      which(cube > 2 * i, arr.ind = TRUE), head(cube, 1), diff(cube), rev(list(a = i, b = y)), tail(list(1, i, k), 2),
      cov(numbers), colSums(numbers), tail(frame, i)$k, duplicated(frame)
    )
  })
  expect_fails_like_sapply(1, function(i) t(cube))
  expect_refused(function(i) sd(frame$g[-i]), "a factor")
})
