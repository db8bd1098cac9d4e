skip_without_device()

expect_like_r <- function(expr) {
  code <- substitute(expr)
  expected <- with_warnings(eval.parent(code))
  actual <- with_warnings(eval.parent(bquote(cl_eval(.(code)))))
  expect_identical(differences(actual$value, expected$value), character())
  expect_identical(actual$warnings, expected$warnings)
}

set.seed(1)
x <- runif(1000, 0, 5)
m <- matrix(1:12, 4, dimnames = list(letters[1:4], NULL))

test_that("an expression gives R's value, attributes and warnings", {
  shapes <- c(0.5, 2, 7)
  named <- c(a = 1, b = NA)
  expect_like_r(pgamma(x * 2, shapes, log.p = TRUE))
  expect_like_r(x + shapes)
  expect_like_r(log(x - 1))
  expect_like_r(m * 2L > 7)
  expect_like_r(pnorm(named))
  expect_like_r(ifelse(x > 2, sqrt(x), 0L))
  expect_like_r((x - mean(x)) / sd(x))
  expect_like_r(sum(dnorm(x, log = TRUE)))
  expect_like_r(cumsum(sort(x[x > 1])))
  expect_like_r(x[0] + 1)
  expect_like_r(1 + 2)
})

test_that("an expression's failure is R's error", {
  expect_error(cl_eval(sapply(x, function(v) m[[v + 1, 1]])), "subscript out of bounds", class = "clstats_error")
  expect_error(cl_eval(x + plot(1)), "`plot()` does input", fixed = TRUE, class = "clstats_unsupported")
})

test_that("an expression's draws are those of a first element", {
  set.seed(1)
  spread <- cl_eval(rnorm(1000) + rgamma(1000, 2))
  set.seed(1)
  expect_identical(spread, cl_replicate(1, rnorm(1000) + rgamma(1000, 2))[, 1])
})

test_that("arrays on the device are ordinary vectors that need no transfer", {
  on_device <- cl_array(x)
  expect_identical(on_device, x)
  expect_identical(as.matrix(cl_array(m)), m)

  doubled <- cl_eval(on_device * 2)
  large <- cl_eval(doubled > 5)
  expect_identical(cl_last_run()$seconds[c("upload", "download")], c(upload = 0, download = 0))
  expect_identical(cl_sapply(on_device, function(v) sum(large) + v), sum(x * 2 > 5) + x)
  expect_identical(cl_last_run()$seconds[["upload"]], 0)
  expect_identical(unserialize(serialize(doubled, NULL)), x * 2)
  expect_identical(as.vector(large), x * 2 > 5)

  matrix_on_device <- cl_array(unname(m))
  shifted <- cl_eval(matrix_on_device + 1L)
  expect_identical(cl_eval(shifted * 2L), (unname(m) + 1L) * 2L)
  expect_identical(cl_last_run()$seconds[["upload"]], 0)
})

test_that("changing either side leaves the other as it was, and later calls see the change", {
  original <- c(1, 2, 3)
  on_device <- cl_array(original)
  original[1] <- 10
  expect_identical(cl_eval(on_device + 0), c(1, 2, 3))
  result <- cl_eval(on_device + 1)
  result[2] <- 0
  on_device[3] <- 30
  expect_identical(cl_eval(on_device + result), c(3, 2, 34))
})

test_that("results that R has dropped give their device memory back", {
  skip_if_not(file.exists("/proc/self/status") && all(cl_devices()$type == "cpu"))
  # R's own heap stays small, so only the pressure on the device can start a collection.
  output <- run_in_new_process(quote({
    x <- cl_array(numeric(2^21))
    collected <- FALSE
    for (k in seq_len(cl_devices()$memory[1] / 2^24 / 8)) {
      if (k == 2) reg.finalizer(new.env(), function(e) collected <<- TRUE)
      y <- cl_eval(x + k)
    }
    cat(collected, y[1] == k)
  }), c(POCL_MEMORY_LIMIT = "1"))
  expect_identical(output, "TRUE TRUE")
})

test_that("cl_array() says what it takes", {
  expect_error(cl_array(factor("a")), "not of class factor")
  expect_identical(cl_array(x, .device = "host"), x)
})

test_that("a loop over one array frees the dead ones by itself", {
  skip_without_device()
  a <- cl_array(numeric(2e6))
  for (i in 1:100) a <- cl_eval(a + 1)
  expect_identical(a[[1]], 100)
  expect_lt(cl_last_run()$device_bytes, 100 * 16e6 / 2)
})

test_that("a missing expression, or a flag that is NA, is named", {
  expect_error(cl_eval(), "`expr` is missing")
  expect_error(cl_replicate(2), "`expr` is missing")
  expect_error(cl_vapply(1:2, sqrt, 0, USE.NAMES = NA), "`USE.NAMES` must be TRUE or FALSE")
})
