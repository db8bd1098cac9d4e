skip_if_not_installed("future")
skip_on_cran()
skip_without_device()

# Starting R and OpenCL is the main cost, so the tests share three workers.
workers <- withr::with_envvar(
  c(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep)),
  parallel::makeCluster(3)
)
withr::defer(for (k in seq_along(workers)) try(parallel::stopCluster(workers[k]), silent = TRUE))

local_workers <- function(nodes, frame = parent.frame()) {
  previous <- future::plan(future::cluster, workers = nodes)
  withr::defer(future::plan(previous), frame)
}

with_seed_and_state <- function(expr) withr::with_seed(1, list(value = expr, state = .Random.seed))

test_that("draws, and R's generator after them, are identical alone and on two and three workers", {
  x <- c(2.5, 1, 7, 4, 9)
  draw <- function(i) c(i + mean(sample(x, replace = TRUE)), sum(sapply(1:3, function(k) runif(1))), rnorm(1))
  alone <- with_seed_and_state(cl_sapply(1:100, draw))
  expect_equal(anyDuplicated(alone$value[3, ]), 0)
  for (count in 2:3) {
    local_workers(workers[seq_len(count)])
    expect_identical(with_seed_and_state(cl_sapply(1:100, draw, .distribute = TRUE)), alone)
    expect_length(cl_last_run()$device, count)
    expect_gt(cl_last_run()$device_bytes, 0)
  }
  # Other offsets, and fewer elements than workers.
  expect_identical(with_seed_and_state(cl_sapply(1:50, draw, .distribute = TRUE))$value, alone$value[, 1:50])
  expect_equal(cl_last_run()$compiled, 0)
  expect_identical(with_seed_and_state(cl_sapply(1:2, draw, .distribute = TRUE))$value, alone$value[, 1:2])
  expect_identical(
    with_seed_and_state(cl_replicate(7, runif(1), .distribute = TRUE)), with_seed_and_state(cl_replicate(7, runif(1)))
  )
})

test_that("a stretch that is too small for the whole job's schedule still rounds as the whole does", {
  local_workers(workers)
  x <- withr::with_seed(1, rnorm(20000))
  total <- function(i) sum(exp(x * runif(1))) + 48
  expect_identical(
    withr::with_seed(2, cl_sapply(1:48, total, .distribute = TRUE)), withr::with_seed(2, cl_sapply(1:48, total))
  )
})

test_that("each function gives base R's result, and leaves R's generator alone", {
  local_workers(workers[1:2])
  x <- c(a = 1, b = 2, c = 3, d = 4, e = 5)
  twice <- function(x) 2 * x
  expect_identical(
    with_seed_and_state(cl_sapply(x, twice, .distribute = TRUE)), with_seed_and_state(sapply(x, twice))
  )
  expect_identical(cl_lapply(x, twice, .distribute = TRUE), lapply(x, twice))
  expect_identical(cl_vapply(x, twice, 0, .distribute = TRUE), vapply(x, twice, 0))
  expect_identical(cl_sapply(numeric(), twice, .distribute = TRUE), list())
  affine <- function(a, b, by) a + b * by
  expect_identical(
    cl_mapply(affine, x, 2, MoreArgs = list(by = 3), .distribute = TRUE), mapply(affine, x, 2, MoreArgs = list(by = 3))
  )
  m <- matrix(1:12 / 4, 3, dimnames = list(letters[1:3], NULL))
  expect_identical(cl_apply(cl_array(m), 1, sum, .distribute = TRUE), apply(m, 1, sum))
  expect_error(cl_sapply(x, twice, .distribute = NA), "`.distribute` must be TRUE or FALSE")
})

test_that("results that differ between workers are simplified as one call's are", {
  local_workers(workers[1:2])
  varied <- function(k) if (k == 1) c(a = 1L, b = 2L) else if (k == 2) c(0.5, 1) else if (k == 3) TRUE else diag(2)
  for (kinds in list(c(1, 1, 1, 1), c(1, 1, 2, 2), c(2, 2, 1, 1), c(1, 2, 3, 3), c(4, 4, 3, 3), c(4, 4, 4, 4))) {
    expect_identical(cl_sapply(kinds, varied, .distribute = TRUE), sapply(kinds, varied))
  }
  counts <- function(k) if (k > 0) c(1L, 2L) else if (k == 0) c(0.5, 1) else 3
  for (kinds in list(c(1, 1, 0, 0), c(1, 0, -1, -1), c(1, 1, -1, -1))) {
    expect_identical(cl_sapply(kinds, counts, .distribute = TRUE), sapply(kinds, counts))
  }
})

test_that("globals and helpers reach the workers in their own scopes", {
  local_workers(workers[1:2])
  withr::defer(rm("rate", "scaled", envir = globalenv()))
  evalq(envir = globalenv(), {
    rate <- 10
    scaled <- function(x, by = rate) x * by
  })
  parallel::clusterEvalQ(workers, rate <- -1)
  adder <- function(rate) function(x) x + rate
  add_two <- adder(2)
  max <- 100
  f <- function(i, name, others) max(do.call(name, list(add_two(i))), 0) + others$add(i) + max + median(c(i, 1, 2))
  others <- list(add = adder(3))
  expect_identical(cl_sapply(1:4, f, "scaled", others, .distribute = TRUE), sapply(1:4, f, "scaled", others))
})

test_that("conditions are those of one call", {
  local_workers(workers)
  f <- function(x) if (x > 100) stop("too big: ", x) else sqrt(x)
  x <- c(1, 2, 3, 4, 500, 6, 700, 8, 9)
  error <- expect_error(cl_sapply(x, f, .distribute = TRUE), "500\nRaised at element 5", class = "clstats_error")
  expect_equal(error$element, 5)
  expect_equal(capture_warnings(cl_sapply(-x, f, .distribute = TRUE)), "NaNs produced (in 9 of 9 elements)")
  expect_error(cl_sapply(x, function(x) Sys.time(), .distribute = TRUE), class = "clstats_unsupported")
})

test_that("a worker without a device is an error", {
  local_workers(workers[1:2])
  parallel::clusterEvalQ(workers[2], clstats::cl_use_device("host"))
  withr::defer(parallel::clusterEvalQ(workers[2], clstats::cl_use_device(NULL)))
  withr::local_envvar(CLSTATS_DEVICE = "")
  expect_error(
    cl_replicate(4, runif(1), .distribute = TRUE), "elements 3 to 4 has no device", class = "clstats_worker_error"
  )
})

test_that("forked workers cannot use the caller's driver, and say so", {
  skip_if_not(future::supportsMulticore())
  previous <- future::plan(future::multicore, workers = 2)
  withr::defer(future::plan(previous))
  expect_error(cl_replicate(4, runif(1), .distribute = TRUE), "fork", class = "clstats_worker_error")
})

test_that("the workers of a machine take a device each", {
  skip_if(!all(grepl("Portable", cl_devices()$platform)), "only PoCL can be asked for two devices")
  pair <- withr::with_envvar(
    c(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep), POCL_DEVICES = "basic pthread"),
    parallel::makeCluster(2)
  )
  withr::defer(parallel::stopCluster(pair))
  local_workers(pair)
  expect_identical(cl_sapply(c(1, 2, 3, 4), function(x) 2 * x, .distribute = TRUE), c(2, 4, 6, 8))
  expect_length(unique(cl_last_run()$device), 2)
})

test_that("a worker that is killed midway is an error", {
  skip_on_os("windows")
  local_workers(workers[1:2])
  # The second worker's loop never ends. It is killed when it first reports progress, from inside its run.
  parallel::clusterEvalQ(workers[2], {
    die <- function(...) tools::pskill(Sys.getpid(), tools::SIGKILL)
    utils::assignInNamespace("send_progress", die, "clstats")
  })
  spin <- function(x) {
    while (x > 2) x <- 3 + sin(x)^2
    x
  }
  error <- expect_error(cl_sapply(c(1, 2, 3, 4), spin, .distribute = TRUE), "no result", class = "clstats_worker_error")
  expect_equal(error$elements, 3:4)
})
