skip_without_device()

test_that("a failing element gives R's message, the expression and the lowest index", {
  m <- matrix(1:12, 6)
  error <- expect_fails_like_sapply(c(1:5, 9, 7), function(i) m[i, 1] + 1)
  expect_identical(error$code, quote(m[i, 1]))
  expect_match(conditionMessage(error), "at element 6, in `m[i, 1]`", fixed = TRUE)

  x <- c(1, 2, NA, 4, NA)
  expect_fails_like_sapply(1:5, function(i) if (x[i] > 1) 1 else 0)
  expect_fails_like_sapply(1:5, function(i) if (x[seq_len(i)] > 0) 1 else 0)
  expect_fails_like_sapply(1:9, function(i) x[[i]])
  expect_fails_like_sapply(1:3, function(i) x[c(-1, i - 1)])
  expect_fails_like_sapply(2:3, function(i) m %*% seq_len(i))
  expect_fails_like_sapply(1:2, function(i) m + t(m))
  expect_fails_like_sapply(4:6, function(i) sample(x, i))
  expect_fails_like_sapply(1:2, function(i) if (i > 1) no_such_variable else 0)
  expect_fails_like_sapply(1:2, function(i, needed) if (i > 1) needed else 0)
  expect_fails_like_sapply(1:3, function(i) {
    m[i, i] <- 0L
    sum(m)
  })
})

test_that("stop() shows its values, from any depth and any launch", {
  check <- function(x) if (x > 149999) stop("value ", x, " is over by ", x / 4 - 37499, ": ", TRUE) else x
  expect_fails_like_sapply(1:200000, function(i) 2 * check(i))
  expect_fails_like_sapply(1:2, function(i) stop(paste("always", i)))
})

test_that("the first failure of an element is the one reported, however the work is staged", {
  x <- 1:30
  f <- function(i) {
    if (i == 1) stop("first")
    sum(sapply(x, function(k) if (k > 20) stop("second") else k))
  }
  for (staging in c("tuned", "spread")) {
    withr::local_options(clstats.staging = staging)
    expect_fails_like_sapply(1:3, f)
  }
  expect_fails_like_sapply(1:2, function(i) {
    unused <- sapply(x, function(k) if (k > i) stop("earlier") else k)
    if (i > 0) stop("later")
    sum(unused)
  })
})

test_that("warnings are raised once, even from values that are not used", {
  outcome <- with_warnings(cl_sapply(-5:5, function(i) {
    unused <- sqrt(i + 0:20)
    if (i > 3) warning("large")
    i
  }))
  expect_setequal(without_counts(outcome$warnings), c("NaNs produced", "large"))
})

test_that("R that cannot be compiled is refused before it runs, with the expression", {
  before <- cl_last_run()
  error <- expect_refused(function(i) if (i > 2) plot(i) else i, "`plot()` does input or output")
  expect_identical(error$code, quote(plot(i)))
  count <- 0
  expect_refused(function(i) count <<- count + i, "none can assign to `count` outside")
  now <- Sys.time()
  expect_refused(function(i) now + i, "for the class POSIXt")
  expect_refused(function(i) sort(c(i, 1), index.return = TRUE), "the argument `index.return`")
  expect_refused(function(i) list(i, sum), "must return data")
  expect_refused(identity, "X must be a vector", X = now)
  named <- c(a = 1, b = 2, c = 3)
  expect_refused(function(i) c(outer = c(inner = named[i])), "use unname()")
  deep <- function(i) NULL
  body(deep) <- Reduce(function(code, k) call("+", code, 1), 1:2000, quote(i))
  expect_refused(deep, "nested more than")
  expect_identical(cl_last_run(), before)
})

test_that("bad arguments say what is wrong", {
  expect_error(cl_sapply(1:2, identity, .device = "no such device"), "no such device")
  expect_error(cl_sapply(1:2, identity, .device = 1), "a device is one string")
  expect_error(cl_replicate(-1, 1), "`n` must be one non-negative number, not `-1`")
  withr::local_options(clstats.schedule = "fast")
  expect_error(cl_sapply(1:2, identity), "option `clstats.schedule` must be")
})

test_that("vectors too long for the device are an error, and the next call works", {
  expect_error(cl_sapply(1:2, function(i, n) sum(outer(1:n, 1:n)), n = 1e5), "at most 2\\^31 - 1|invalid 'length'")
  expect_identical(cl_sapply(1:2, function(i) if (i > 2) median(runif(2e9)) else 0), c(0, 0))
})

test_that("errors, refusals and results are whole when R collects garbage at every allocation", {
  outcomes <- function(torture) {
    parts <- list(a = 1:2, b = c(x = 0.5), c = 3)
    failing <- function(i) stop("one ", i, " two ", i / 2, " three ", i > 1, " four")
    refused <- function(i) c(print(i), readline(), Sys.time())
    lapply(list(failing, refused, function(i) list(k = i, part = parts[[i]])), function(f) {
      task <- new_task(list(1:3), f, list(), environment(), simplify = FALSE)
      on.exit(gctorture(FALSE))
      gctorture(torture)
      outcome <- .Call(C_run_task, task, device_request(NULL), ignore_progress)
      gctorture(FALSE)
      outcome[intersect(names(outcome), c("failure", "refusal", "listed"))]
    })
  }
  expected <- outcomes(FALSE)
  expect_identical(lapply(expected, names), list("failure", "refusal", "listed"))
  expect_identical(outcomes(TRUE), expected)
})
