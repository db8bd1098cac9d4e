skip_without_device()

cube <- array(sqrt(1:24), 2:4, list(c("a", "b"), NULL, c("w", "x", "y", "z")))

test_that("3-d arrays are indexed, and drop dimensions as in R", {
  expect_like_sapply(1:2, function(i) {
    list(
      cube[i, , ], cube[, 2, i], cube[i, 2, 3], cube[, 1:i, -1], cube[i, 1, 1, drop = FALSE], cube[[i, 3, "x"]],
      cube[cbind(i, 1:2, 4)], dim(cube), dimnames(cube), exp(-cube) * i, dnorm(cube, i), is.matrix(cube), is.array(cube)
    )
  })
  expect_fails_like_sapply(3:5, function(i) cube[1, 1, i])
  expect_fails_like_sapply(1, function(i) cube[1, 1])
})

test_that("3-d arrays are made and changed", {
  expect_like_sapply(1:2, function(i) {
    a <- array(0, c(2, i + 1, 3))
    for (k in 1:3) a[, , k] <- k * i
    a[1, 2, ] <- 7:9
    a[[2, 1, 1]] <- -1
    m <- matrix(1:4, 2, dimnames = list(NULL, c("u", "v")))
    list(
      a, aperm(cube, c(2, 3, 1)), m %o% c(p = 1, q = i), drop(a[, 1, , drop = FALSE]), replicate(2, m * i), unname(cube)
    )
  })
})

test_that("apply() takes any margins", {
  expect_like_sapply(1:2, function(i) {
    rows <- apply(cube, 1, function(m) m[i, ])
    list(rows, apply(cube, 3, sum), apply(cube, c(1, 3), max), apply(cube[, , i], 1:2, exp))
  })
})
