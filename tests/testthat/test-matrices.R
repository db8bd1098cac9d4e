skip_without_device()

set.seed(1)
a <- matrix(rnorm(16), 4, dimnames = list(letters[1:4], LETTERS[1:4]))
y <- c(p = 1, q = -2, r = 0.5, s = 3)

test_that("cbind() and rbind() recycle, promote and name", {
  expect_like_sapply(1:2, function(i) cbind(i, y, twice = 2L * i, 1:2, a, NULL), simplify = FALSE)
  expect_like_sapply(1:3, function(i) {
    rows <- NULL
    for (k in seq_len(i)) rows <- rbind(rows, c(k, i))
    rbind(rows, TRUE)
  }, simplify = FALSE)
  expect_like_sapply(1:3, function(i) a[cbind(i, 1:4)])
  expect_fails_like_sapply(4:3, function(i) rbind(a, a[, 1:i])[1], message = "number of columns of matrices must match")
})

test_that("diag() makes, takes and replaces diagonals", {
  expect_like_sapply(2:3, function(i) diag(y * i), simplify = FALSE)
  expect_like_sapply(2:3, function(i) {
    b <- a
    diag(b) <- i
    c(diag(i), diag(1:2, i, 4), diag(b), diag(crossprod(a * i)))
  })
})

test_that("systems are solved as R solves them", {
  expect_like_sapply(1:3, function(i) solve(a + i), simplify = FALSE, tolerance = 1e-11)
  expect_like_sapply(1:3, function(i) {
    u <- chol(crossprod(a) + diag(i, 4))
    c(solve(a * i, y), solve(a, cbind(y, i)), det(a - i), u, backsolve(u, y), backsolve(u, a, transpose = TRUE),
      forwardsolve(t(u), y), chol2inv(u))
  }, tolerance = 1e-11)
  expect_fails_like_sapply(c(3, 4), function(i) solve(matrix(c(1, 2, 2, i), 2)))
  expect_fails_like_sapply(c(1, 1e-17), function(e) solve(diag(c(1, e))))
  expect_fails_like_sapply(c(5, 4), function(i) chol(matrix(c(1, 2, 2, i), 2)), message = "leading minor of order 2")
})
