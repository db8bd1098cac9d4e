skip_without_device()

test_that("loops break, skip, return and leave their variables behind", {
  expect_like_sapply(0:12, function(n) {
    total <- 0
    for (i in seq_len(n)) {
      if (i %% 2 == 0) next
      for (j in 1:i) {
        if (j > 3) break
        if (total > 25) return(-total)
        total <- total + j
      }
    }
    total
  })
  expect_like_sapply(1:30, function(n) {
    steps <- 0L
    while (n != 1) {
      n <- if (n %% 2 == 0) n / 2 else 3 * n + 1
      steps <- steps + 1L
    }
    repeat {
      last <- steps
      steps <- steps - 7L
      if (steps < 0) break
    }
    c(steps, last)
  })
  expect_like_sapply(0:2, function(n) {
    for (i in seq_len(n)) n <- n + 1L
    c(n, i)
  })
})

test_that("a while loop may outlast a launch's allowance of turns", {
  expect_like_sapply(c(10, 6e5), function(n) {
    k <- 0
    while (k < n) k <- k + 1
    k
  })
})

test_that("closures, defaults and dots behave as in R", {
  make_scaler <- function(by) function(x) x * by
  triple <- make_scaler(3)
  lazy <- function(a, b = a * 2) {
    a <- a + 1
    b
  }
  pass_on <- function(f, ...) f(...)
  either <- function(use_first, first, second) if (use_first) first else second
  expect_like_sapply(1:4, function(i, offset = 0.5) {
    calls <- 0
    tick <- function() calls <<- calls + 1
    c <- tick() * 10 + tick()
    counted <- sapply(1:3, function(k) tick())
    c(c, counted, calls, triple(i), make_scaler(i)(2), lazy(i), lazy(b = 0, i), pass_on(mean, c(i, NA), na.rm = TRUE),
      either(i > 0, offset, stop("unreached")), stats::sd(1:i * pi), switch(i, 10, 20, 30, 40))
  })
  expect_like_sapply(c("a", "b", "z"), function(key) switch(key, a = , b = 1, 2))
})

test_that("an argument is evaluated once, when it is first needed", {
  expect_like_sapply(0:3, function(n) {
    evaluations <- 0
    repeatedly <- function(value) {
      total <- 0
      for (k in seq_len(n)) total <- total + value
      total
    }
    c(repeatedly(evaluations <- evaluations + 1), evaluations)
  })
})

test_that("a variable that was not set on this path is the global one", {
  level <- 100
  expect_like_sapply(1:3, function(i) {
    if (i == 2) level <- 1
    level
  })
})

test_that("a user's function wins over R's, and edits take effect", {
  median <- function(x) 42
  f <- function(i) median(i) + shift
  shift <- 1
  expect_like_sapply(1:2, f)
  shift <- 2
  expect_like_sapply(1:2, f)
  median <- function(x) x
  expect_like_sapply(1:2, f)
  total <- sum
  expect_like_sapply(1:2, function(i) total(i, 1:3))
  expect_like_sapply(c(1, 4), "sqrt")
})

test_that("names that C reserves or that differ by a dot stay apart", {
  expect_like_sapply(1:2, function(kernel) {
    n.obs <- kernel + 1
    n_obs <- kernel + 2
    `*/ #error` <- 3 # nolint: object_name_linter.
    c(n.obs, n_obs, `*/ #error`)
  })
})

test_that("applies nest", {
  x <- c(a = 1, b = 4, c = 9)
  expect_like_sapply(1:3, function(i) sapply(x, function(v, power) v^power, power = i))
  expect_like_sapply(1:3, function(i) sapply(x, function(v) c(low = v - i, high = v + i)), simplify = FALSE)
  expect_like_sapply(1:2, function(i) sapply(1:3, function(k) x[c(k, i)]), simplify = FALSE)
  expect_like_sapply(1:12, function(i) sum(sapply(1:i, function(j) max(vapply(1:j, function(k) k %% 5L, 0)))))
  expect_like_sapply(1:3, function(i) c(sapply(1:20, function(k) if (k > i) NA else k), replicate(2, i)))
})

test_that("results simplify as sapply()'s do", {
  named <- c(first = 1, second = 2)
  expect_like_sapply(named, function(v) v)
  expect_like_sapply(named, function(v) v, USE.NAMES = FALSE)
  expect_like_sapply(named, function(v) c(inner = v))
  expect_like_sapply(named, function(v) c(low = v, 2))
  expect_like_sapply(named, function(v) v > 1, simplify = FALSE)
  expect_like_sapply(0:3, function(i) if (i > 0) seq_len(i))
  expect_like_sapply(1:2, function(i) if (i > 1) c(a = 1) else 2)
  expect_like_sapply(1:2, function(i) NULL)
  expect_like_sapply(matrix(1:4, 2), function(i) matrix(i, 2, 2))
  expect_like_sapply(5, function(i) c(i, i))
  expect_like_sapply(c(3, 200), function(n) numeric(n))
  expect_like_sapply(integer(), function(i) i)
})

test_that("the prelude's functions take their arguments in R's positions", {
  for (name in Filter(exists, grep("^\\[", ls(prelude()), invert = TRUE, value = TRUE))) {
    ours <- names(formals(prelude()[[name]]))
    theirs <- names(formals(args(get0(paste0(name, ".default"), asNamespace("stats"), ifnotfound = get(name)))))
    positional <- head(ours, min(match("...", c(theirs, "...")), match("...", c(ours, "..."))) - 1)
    expect_identical(positional, head(theirs, length(positional)), label = name)
  }
})

test_that("code that the arguments rule out need not compile", {
  verbose <- 0
  y <- c(4, 5)
  expect_like_sapply(1:2, function(i) {
    if (verbose > 0) plot(i)
    for (k in seq_len(0)) i <- y[[-k]]
    if (verbose > 3) y[[verbose - 3]] else solve(matrix(i))
  })
})
