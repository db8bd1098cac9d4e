skip_without_device()

m <- matrix(c(2, 1, 1, 3), 2)
checked_root <- function(x) if (x < 0) stop("no root of ", x) else sqrt(x)

test_that("tryCatch() catches our own errors, the user's, and those of whole vectors", {
  expect_like_sapply(c(2, 0, 4), function(d) tryCatch(solve(m * d)[1, 1], error = function(e) NA_real_))
  expect_like_sapply(1:5, function(i) tryCatch(c(4, 5, 6)[[i]], error = function(e) -1))
  expect_like_sapply(1:5, function(i) tryCatch(sum(sapply(3:9 - i, checked_root)), error = function(e) NA))
  expect_like_sapply(1:3, function(i) tryCatch(if (c(TRUE, NA, FALSE)[i]) 1 else 2, error = function(e) 3))
  expect_like_sapply(1:3, function(i) tryCatch(stopifnot(i < 2), error = function(e) i), simplify = FALSE)
})

test_that("variables are as they were when the condition was raised", {
  expect_like_sapply(1:6, function(i) {
    done <- 0
    x <- numeric(4)
    failed <- tryCatch({
      for (k in 1:4) {
        x[k] <- checked_root(i - k)
        done <- done + 1
      }
      FALSE
    }, error = function(e) TRUE)
    c(x, done, failed)
  })
  expect_like_sapply(1:4, function(i) {
    failures <- 0
    for (k in 1:5) {
      value <- tryCatch(checked_root(k - i), error = function(e) {
        failures <<- failures + 1
        NULL
      })
      if (is.null(value)) next
      if (value > 1) break
    }
    c(k, failures)
  })
})

test_that("a warning leaves tryCatch(), and the nearest handler of its class is chosen", {
  expect_like_sapply(-1:2, function(i) {
    tryCatch(log(i) + c(1, 2)[[i + 1]], warning = function(w) -1, error = function(e) -2)
  })
  expect_like_sapply(1:3, function(i) {
    tryCatch(sum(sqrt(1:40 - i)), warning = function(w) conditionMessage(w) == "NaNs produced")
  })
  expect_like_sapply(1:3, function(i) tryCatch(sqrt(1 - i), error = function(e) 0))
  expect_like_sapply(1:3, function(i) {
    tryCatch(tryCatch(checked_root(2 - i), warning = function(w) -1), condition = function(e) -2)
  })
  expect_fails_like_sapply(1:3, function(i) tryCatch(checked_root(1 - i), error = function(e) stop("again")))
  expect_fails_like_sapply(1:3, function(i) tryCatch(checked_root(1 - i), error = function(e) stop(e)))
  expect_fails_like_sapply(1:3, function(i) tryCatch(checked_root(1 - i), warning = function(w) 0))
})

test_that("a failed speculation is no error that a handler could see", {
  x <- c(5, 6, 7)
  expect_like_sapply(c(1, -1, 0, 2), function(i) tryCatch(sum(x[i] + c(1, 2)[seq_len(i + 1)]), error = function(e) -1))
})

test_that("messages are R's", {
  expect_like_sapply(1:3, function(i) tryCatch(c("a", "b")[[i]], error = function(e) conditionMessage(e)))
  expect_like_sapply(1:3, function(i) tryCatch(checked_root(-i / 2), error = function(e) e$message))
  expect_like_sapply(0:2, function(i) {
    tryCatch(solve(m * i)[[i * 3]] > 0, error = function(e) grepl("singular", conditionMessage(e)))
  })
  expect_fails_like_sapply(1:3, function(i) if (i > 1) stop(sprintf("bad %d of %.2f", i, i / 3)) else i)
  expect_fails_like_sapply(1:3, function(i) if (i > 1) stop(paste("bad", i / 4, "here")) else i)
})

test_that("try() gives a try-error", {
  expect_like_sapply(-1:2, function(i) {
    root <- try(checked_root(i), silent = TRUE)
    if (inherits(root, "try-error")) NA else root + 1
  })
  expect_like_sapply(-1:2, function(i) {
    root <- try(checked_root(i), silent = TRUE)
    if (class(root) == "try-error") NA else root
  })
  expect_like_sapply(0:1, function(i) {
    inverse <- try(solve(m * i), TRUE)
    c(is(inverse, "try-error"), "try-error" %in% class(inverse), class(inverse)[1] != "try-error", is.matrix(inverse))
  })
  results <- cl_lapply(c(4, -1), function(x) try(checked_root(x), silent = TRUE))
  expect_identical(results[[1]], 2)
  expect_s3_class(results[[2]], "try-error")
  expect_identical(conditionMessage(attr(results[[2]], "condition")), "no root of -1")
})

test_that("conditions may have classes and fields of their own", {
  too_big <- function(x) stop(errorCondition("too big", class = "too_big", value = x))
  expect_like_sapply(1:4, function(i) {
    tryCatch(if (i > 3) too_big(i) else checked_root(i - 2), too_big = function(e) e$value, error = function(e) -1)
  })
  expect_like_sapply(1:3, function(i) {
    caught <- tryCatch(checked_root(i - 2), error = identity)
    c(inherits(caught, "error"), inherits(caught, "warning"))
  })
  expect_error(cl_sapply(1:2, too_big), "too big", class = "too_big")
})

test_that("calling handlers see each warning, and can muffle it", {
  expect_like_sapply(1:4, function(i) {
    seen <- 0
    value <- withCallingHandlers(sum(sqrt(1:9 - i), na.rm = TRUE) + log(3 - i), warning = function(w) {
      seen <<- seen + 1
      invokeRestart("muffleWarning")
    })
    c(value, seen)
  })
  expect_like_sapply(1:3, function(i) {
    last <- ""
    withCallingHandlers(if (i == 2) warning("two"), warning = function(w) last <<- conditionMessage(w))
    last
  })
  expect_warning(cl_sapply(1:2, function(i) is.null(warning("step ", i, " is slow"))), "step ... is slow", fixed = TRUE)
  expect_like_sapply(1:3, function(i) suppressWarnings(suppressMessages(sqrt(2 - i))))
  expect_like_sapply(1:2, function(i) tryCatch(if (i > 1) message("note") else 1, message = function(m) 2))
})

test_that("`finally` and on.exit() run however their code is left", {
  expect_like_sapply(1:4, function(i) {
    trace <- 0
    note <- function(k) trace <<- trace * 10 + k
    step <- function() {
      on.exit(note(1))
      on.exit(note(2), add = TRUE)
      if (i == 1) return(0)
      tryCatch(checked_root(3 - i), finally = note(3))
    }
    c(tryCatch(step(), error = function(e) note(4), finally = note(5)), trace)
  })
})

test_that("an error that one iteration of a short apply is certain to raise reaches its handler", {
  positive <- function(z) if (z > 0) z else stop("not positive")
  expect_like_sapply(1:3, function(n) tryCatch(sum(sapply(c(5, -6, 2), positive)), error = function(e) n))
  expect_like_sapply(1:3, function(n) tryCatch(sum(sapply(c(n, -1), sqrt)), warning = function(w) -n))
})

test_that("under a calling handler, an apply that cannot signal is the same code as elsewhere", {
  m <- matrix(1:6, 2)
  plain <- function(i) sum(apply(m + 0.5 * i, 1, sum))
  handled <- function(i) withCallingHandlers(plain(i), message = function(message) NULL)
  loops_in <- function(f) count_matches(" for @", cl_explain(1:3, f)$stages[[1]]$ir)
  expect_identical(loops_in(handled), loops_in(plain))
  expect_like_sapply(1:3, function(i) withCallingHandlers(apply(m * i, 1, max), warning = function(w) NULL))
})
