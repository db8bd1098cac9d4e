skip_without_device()

x <- c(4, 9, 2, 7, 5)
named <- c(a = 1.5, b = 2.5, c = 3.5)
m <- matrix(1:12 / 2, 4, dimnames = list(NULL, c("u", "v", "w")))

test_that("a subscript can be anything, whatever the code looks like", {
  subscripts <- list(1:5, c(2, 7), c(3, NA), c(1, 0), c(2, -1, -9), c(1.9, -0.5, 1e10))
  for (each in subscripts) expect_like_sapply(each, function(i) x[i])
  expect_like_sapply(-1:7, function(i) x[-i])
  expect_like_sapply(0:6, function(i) c(x[-(1:i)], x[i:2], x[c(i, i, 9)], x[-c(i, 1)], x[seq_len(i)]))
  expect_like_sapply(c(0, 5, 10), function(i) c(x[x > i], x[c(TRUE, FALSE)], x[c(i > 1, NA)], which(x > i)))
})

test_that("names follow subscripts", {
  expect_like_sapply(1:3, function(i) named[i])
  expect_like_sapply(1:3, function(i) c(named["b"] * i, named[["c"]], total = sum(named), pair = c(i, 2), rev(named)))
  expect_like_sapply(c("c", "a"), function(name) named[[name]])
  expect_like_sapply(1:3, function(i) named[named > i])
  expect_like_sapply(1:4, function(i) m[i, ] + m[i, "v"])
  expect_like_sapply(1:3, function(i) names(which.max(named * c(3, 2, i))))
})

test_that("matrices drop dimensions as R does", {
  expect_like_sapply(1:3, function(k) m[1:k, -1], simplify = FALSE)
  expect_like_sapply(1:3, function(k) m[k, , drop = FALSE], simplify = "array")
  expect_like_sapply(1:3, function(k) c(m[k, k], m[[k, 2]], m[k + 4], m[m[, 1] > k / 2, 2], dim(t(m[, k]))))
})

test_that("assignment copies, recycles, promotes and grows", {
  expect_like_sapply(1:5, function(i) {
    y <- x
    kept <- y
    y[1:2] <- y[2:1]
    y[2:5] <- y[1:4]
    y[-i] <- y[-i] + c(10, 20)
    y[y > 20] <- 0
    y[[i]] <- -1
    c(y, kept, x)
  })
  expect_like_sapply(1:7, function(i) {
    y <- 1:3
    y[i] <- 0L
    y[length(y) + 1] <- i
    y
  })
  expect_like_sapply(1:3, function(i) {
    a <- matrix(0, 3, 4)
    a[i, ] <- 1:4
    a[, i + 1] <- a[, i + 1] + i
    a[2:3, 1:2] <- a[1:2, 2:3]
    names(named)[i] <- "z"
    named["z"] <- 0
    c(a, named)
  })
})

test_that("vectors can be made in R's usual ways", {
  expect_like_sapply(0:4, function(n) {
    c(1:n, n:2, 0.5:n, seq_len(n), seq_along(x), numeric(n), rep(x, n), rep(1:2, each = n), rep(1:2, c(n, 2)),
      rep_len(x, n), seq(0, n, by = 0.7), seq(2, n), seq(1, 9, length.out = n), head(x, n), tail(x, -n), diff(x, n + 1))
  })
  expect_like_sapply(c(1L, 4L), function(n) c(is.integer(seq(1L, 10, by = n)), is.integer(seq(n, 4L, by = 3L))))
  expect_like_sapply(1:3, function(n) c(integer(n), vector("logical", 2), tabulate(c(1, n, n), 3), n %in% c(2, 5)))
})

test_that("values are matched as in R, NA and NaN apart", {
  y <- c(2, NA, 2, NaN, 5, NA, 0)
  expect_like_sapply(1:7, function(i) {
    part <- y[i:7]
    c(match(y, part), y %in% part, duplicated(part), unique(part), setdiff(y, part), append(part, 1:2, i - 1),
      weighted.mean(y, 1:7 %% i, na.rm = TRUE), weighted.mean(x, 1:5 * i))
  })
  expect_like_sapply(c("b", "z"), function(name) match(name, names(named), 0L))
})

test_that("apply() goes over rows and columns", {
  expect_like_sapply(1:2, function(i) apply(m * i, 2, max))
  expect_like_sapply(1:2, function(i) apply(m, 1, function(row, by) row[c("w", "u")] * by, by = i), simplify = FALSE)
  expect_like_sapply(1:2, function(i) c(m[upper.tri(m, i > 1)], m[lower.tri(m)], row(m) * i - col(m)))
})

test_that("matrix products take vectors as rows or columns", {
  expect_like_sapply(1:3, function(i) m %*% m[i, ], simplify = FALSE)
  expect_like_sapply(1:3, function(i) {
    c(m[, i] %*% m, m[, i] %*% m[, 1], m[, i] %*% t(x), crossprod(m * i), tcrossprod(m, m + i), outer(x, 1:i, "-")[, i],
      rowSums(m * i), colMeans(m + i), matrix(1:6 * i, 2, byrow = TRUE), NROW(x), NCOL(m), i %*% x)
  }, USE.NAMES = FALSE)
})

test_that("large products agree with R at awkward sizes", {
  set.seed(2)
  a <- matrix(rnorm(131 * 301), 131)
  b <- matrix(rnorm(301 * 70), 301)
  withr::local_options(clstats.staging = "tuned")
  expect_equal(cl_sapply(1:70, function(j) a %*% b[, j]), a %*% b, tolerance = 1e-13)
  expect_true("the library's matrix product" %in% cl_last_run()$schedule)
  expect_like_sapply(1:69, function(j) sum(abs(t(b) %*% b[, j + 0:1])))
})

test_that("lists and data frames give their fields", {
  frame <- data.frame(size = 1:3, weight = c(2.5, 1, 4), kind = c("a", "b", "a"), when = Sys.Date())
  expect_like_sapply(seq_len(nrow(frame)), function(i) {
    state <- list(total = 0, steps = 0L)
    for (k in seq_len(frame$size[i])) state$total <- state$total + frame[["weight"]][k]
    state[["steps"]] <- nrow(frame)
    c(state$total, state$steps, sum(frame$kind == frame$kind[i]), is.null(state$other))
  })
})

test_that("seq() takes an integer start, and length<- pads names", {
  x <- c(a = 1, b = 2)
  expect_like_sapply(1:3, function(i) {
    length(x) <- i
    list(seq(i, 10, length.out = 4), seq(to = 10, by = i, length.out = 3), seq(0, i, along.with = 1:5), x)
  })
})

test_that("a logical subscript that is too long lengthens the vector, even where it is FALSE", {
  expect_like_sapply(0:3, function(n) {
    a <- b <- seq_len(n)
    a[c(TRUE, FALSE, FALSE)] <- 7L
    b[FALSE] <- 7L
    list(a, b)
  })
})

test_that("functions keep R's types and shapes for short, empty and matrix arguments", {
  odd <- list(logical(), TRUE, c(TRUE, FALSE), 3L, c(0.5, 2), NULL, matrix(1:4, 2), matrix(c(1, 5, 2), 1))
  expect_like_sapply(odd, simplify = FALSE, function(v) {
    resized <- v
    if (!is.null(v)) length(resized) <- 3L
    list(diff(v), append(v, 9L, 1), lengths(v), cumsum(v), resized, ifelse(c(TRUE, FALSE), 1L, c(v, NA)[0]))
  })
  expect_like_sapply(list(NULL, m), function(v) list(v[, 1], v[[1]]), simplify = FALSE)
  expect_like_sapply(1:2, function(i) suppressWarnings(named / matrix(i)))
  expect_like_sapply(1:2, function(i) weighted.mean(c(i, 5L), c(2000000000L, 1L)))
  expect_like_sapply(1:3, function(i) ifelse(i > 1, "many", "one"))
  expect_fails_like_sapply(1:2, function(i) seq(1:i, 5))
  expect_fails_like_sapply(1:2, function(i) x %*% i)
})

test_that("a NULL is an error where R needs a number", {
  prior <- list(mean = 0, sigma = 2)
  expect_fails_like_sapply(1:2, function(i) sum(dnorm(x, i, prior$sd)), message = "argument to mathematical function")
  for (f in list(sqrt, abs, `-`, `!`, t, matrix, order, tabulate, function(v) v %*% x)) {
    expect_fails_like_sapply(1:2, function(i) sum(f(prior$sd)))
  }
  expect_fails_like_sapply(1:3, function(i) sum(exp(if (i < 3) x)))
})

test_that("NULL is what the running R takes it for", {
  expect_like_sapply(list(NULL, 1:2), function(v) c(is.atomic(v), is.list(v), NCOL(v)))
})
