# A CPU's driver takes minutes to build every program in every way. Oclgrind runs them all below, so the quick run gives
# the driver a share.
is_long_run <- nzchar(Sys.getenv("CLSTATS_TEST_LONG"))

test_that("every schedule gives R's answers, and the same draws", {
  skip_without_device()
  ways <- ways_on_this_device()
  programs <- schedule_programs()
  for (k in seq_along(programs)) {
    expect_null(check_program(programs[[k]], if (is_long_run) ways else ways[k %% length(ways) + 1]))
  }
})

pausing <- c("updates", "growth", "nested", "draws", "caught", "newton", "events", "routines", "failure")

test_that("a task that pauses at every turn gives the same answers", {
  skip_without_device()
  ways <- ways_on_this_device(ways_to_pause())
  for (program in schedule_programs()[if (is_long_run) pausing else c("nested", "caught", "failure")]) {
    expect_null(check_program(program, ways))
  }
  run_program(schedule_programs()$nested, ways_to_pause()[[1]])
  expect_gt(cl_last_run()$launches, 10)
})

test_that("a long loop gets pauses, beforehand if its length is known and otherwise when it proves long", {
  skip_without_device()
  chain <- function(i, n) {
    for (k in seq_len(n)) i <- sin(i + k)
    i
  }
  expect_match(plan_of(1:4, chain, n = 1e9)[[1]]$schedule, "with pauses")
  expect_no_match(plan_of(1:4, chain, n = 1e3)[[1]]$schedule, "with pauses")
  expect_match(plan_of(1:1e6, schedule_programs()$events$FUN)[[1]]$schedule, "with refills")
  count_down <- function(n) {
    steps <- 0
    while (n > steps) steps <- steps + 1
    steps
  }
  expect_identical(cl_sapply(c(5, 2e8), count_down), c(5, 2e8))
  expect_match(cl_last_run()$schedule, "with pauses")
})

test_that("with few elements, the device shares routines, scans and the loops inside a sequential one", {
  x <- matrix(0, 1e5, 30)
  expect_true("array_order across the device" %in% roles_of(1:2, function(i) sort(rnorm(1e7))[5e6]))
  expect_true("matrix_cholesky across the device" %in% roles_of(1:2, function(i) chol(diag(i, 2000))[1]))
  expect_no_match(tail(plan_of(1:2, function(i) max(cumsum(rnorm(1e7)))), 1)[[1]]$ir, "scan")
  descend <- function(rate) {
    beta <- rep(1, 30)
    while (sum(beta^2) > 1e-9) beta <- beta - rate * drop(crossprod(x, tanh(x %*% beta)))
    beta
  }
  expect_match(roles_of(1:2, descend), "tasks per element, in a loop", all = FALSE)
})

test_that("every schedule runs clean under Oclgrind with race detection", {
  skip_if(!nzchar(Sys.which("oclgrind")), "Oclgrind is not installed")
  output <- run_in_new_process(
    bquote({
      source(.(normalizePath(test_path("helper-compare.R"))))
      source(.(normalizePath(test_path("helper-programs.R"))))
      programs <- schedule_programs()
      if (!.(is_long_run)) programs$factorizations <- NULL
      writeLines(as.character(unlist(lapply(programs, check_program))))
      writeLines(as.character(unlist(lapply(schedule_programs()[.(pausing)], check_program, ways_to_pause()))))
      writeLines(as.character(unlist(lapply(divergent_programs(), check_program, ways_in_lanes()))))
      options(clstats.lanes = 128, clstats.arena = "global")
      writeLines(as.character(check_program(schedule_programs()$searches, list(c("group", "tuned")))))
      writeLines(cl_last_run()$device)
    }),
    env = c(CLSTATS_DEVICE = "oclgrind", CLSTATS_CACHE_DIR = withr::local_tempdir()),
    # Unoptimised, it sees every access in the source. It also mistakes the vector `freeze` that the optimiser adds.
    through = c("oclgrind", "--data-races", "--uniform-writes", "--check-api", "--build-options", "-cl-opt-disable")
  )
  expect_identical(output, "Oclgrind Simulator")
})

test_that("on a GPU, many elements get a work-item each and few long ones a work-group", {
  x <- numeric(1e5)
  sum_of_waves <- function(i, x) {
    total <- 0
    for (k in 1:20) total <- total + sum(sin(x * total + i))
    total
  }
  expect_match(plan_of(1:1e6, sum_of_waves, x = x[1:50])[[1]]$schedule, "a work-item per task")
  expect_match(plan_of(1:200, sum_of_waves, x = x)[[1]]$schedule, "a work-group of")
  expect_match(plan_of(1:1e7, sum_of_waves, x = x)[[1]]$schedule, "a work-item per task.*with pauses")
})

test_that("the cost model sees lengths that a loop keeps, and costly quantiles", {
  moves <- diag(3)
  chain <- function(i, steps) {
    state <- c(1, 0, i)
    for (k in seq_len(steps)) state <- state %*% moves / sum(state)
    state[[1]]
  }
  expect_match(plan_of(1:2e4, chain, steps = 500L)[[1]]$schedule, "a work-item per task")
  shapes <- 1:50
  expect_identical(roles_of(1:1e6, function(i) sum(qbeta(0.1, shapes, 2) < i))[1], "once for all elements")
})

test_that("many elements are taken to divide the items of a filter by equality among them", {
  group <- integer(2e4)
  is_spread <- function(f) any(grepl("tasks per", roles_of(1:2e5, f)))
  expect_false(is_spread(function(i) quantile(group[group == i], c(0.25, 0.75))))
  expect_true(is_spread(function(i) quantile(group[group != i], c(0.25, 0.75))))
})

test_that("a spread loop with many totals has few pieces, each for a work-group", {
  x <- matrix(0, 1e6, 12)
  stages <- plan_of(1, function(i) crossprod(x, cos(x[, 1] * i)))
  pieces <- Filter(function(stage) stage$role == "1024 tasks per element", stages)
  expect_match(pieces[[1]]$schedule, "a work-group")
})

test_that("a costly inner loop of a few elements is spread over the device", {
  x <- numeric(8000)
  expect_identical(
    roles_of(1:4, function(h) sum(sapply(x, function(a) mean(dnorm(a, x, h))))),
    c("8000 tasks per element", "a task per element")
  )
})

test_that("work that all elements share is done once", {
  x <- numeric(5000)
  stages <- plan_of(1:1e6, function(i) sum(cos(x) * i) + median(x))
  expect_identical(stages[[1]]$role, "once for all elements")
  expect_match(stages[[1]]$ir, "cos.*array_select")
  expect_match(stages[[2]]$ir, "yield")
  expect_no_match(stages[[2]]$ir, "cos|array_select")
})

test_that("long shared work is spread over the device, and a team shares a scan", {
  x <- numeric(1e7)
  expect_match(roles_of(1:1e6, function(i) i * mean(cos(x)))[1], "once for all elements, in [0-9]+ tasks")
  expect_match(plan_of(1:100, function(i) max(cumsum(x + i)))[[1]]$source, "pass <= 1")
})

test_that("products of one large matrix become a single product", {
  a <- matrix(0, 1000, 1000)
  expect_true("one product for all elements" %in% roles_of(1:1000, function(j) a %*% a[, j]))
})

test_that("a chain from draws through a scan to a mean stores nothing", {
  stage <- plan_of(1:1e6, function(i, n) mean(exp(cumsum(rnorm(n)))), n = 250)[[1]]
  expect_match(stage$memory, "output")
  expect_no_match(stage$memory, "arena")
})

test_that("a loop updates its vector in place, and proven subscripts have no check", {
  withr::local_options(clstats.schedule = "item")
  stage <- plan_of(1:1e6, function(i, n) {
    x <- numeric(n)
    for (k in seq_along(x)) x[k] <- x[k] + sum(x) * i / 2
    sum(x)
  }, n = 100L)[[1]]
  expect_identical(count_matches("arena", stage$memory), 1L)
  expect_match(stage$ir, " for @")
  expect_no_match(sub(".* for @", "", stage$ir), "raise|guard")
})

test_that("a vector that a branch seldom rebuilds is copied only in that branch", {
  withr::local_options(clstats.schedule = "item")
  source <- plan_of(1:1e6, function(i, n) {
    found <- numeric()
    for (k in seq_len(n)) if (k %% i == 0L) found <- c(found, k)
    found[[1]] + found[[length(found)]]
  }, n = 1000L)[[1]]$source
  expect_identical(count_matches("for \\(int i = 0; i < [nv]", source), 1L)
})

test_that("the head of an order is a selection", {
  a <- matrix(0, 500, 3)
  expect_match(plan_of(1:3, function(j) order(a[, j])[1:10])[[1]]$ir, "min %[0-9]+, 10\n")
})

test_that("an explanation prints each part, and builds nothing", {
  before <- cl_last_run()
  expect_output(print(cl_explain(1:3, function(i) i + 1)), "Schedule.*IR.*Memory plan.*OpenCL C.*kernel")
  expect_identical(cl_last_run(), before)
})

test_that("simple densities become formulas, and keep the library for their edges", {
  skip_without_device()
  x <- c(seq(-40, 40, length.out = 17), NA, NaN, Inf, -Inf, 1e100, -800, 0)
  y <- rep_len(c(0, 1, 1, 0, 2, NA), length(x))
  densities <- function(s) {
    p <- plogis(x, 1, s)
    masses <- dbinom(y, 1, p / 2, log = TRUE)
    c(dnorm(x, 1, s), dnorm(x, 0, s, TRUE), dcauchy(x, 1, s), dcauchy(x, 0, s, TRUE), p, masses)
  }
  expect_match(plan_of(1:3, function(s) sum(dnorm(x, 1, s)))[[1]]$source, "= nm_gauss\\(")
  expect_like_sapply(c(1.5, 3, 1e-5, 1e50, -1, NA), densities)
})

test_that("a sum is tried with formulas alone, and made again where one does not hold", {
  skip_without_device()
  x <- withr::with_seed(1, rnorm(45))
  likelihood <- function(s, x) c(sum(dnorm(x, 1, s, log = TRUE)), mean(sqrt(dnorm(x, 0, s) - 1e-9 * s)))
  source <- plan_of(1:3, likelihood, x = x)[[1]]$source
  expect_match(source, "(?s)= nm_gauss\\([^{]*= sqrt\\(.*if .*= dnorm\\(", perl = TRUE)
  for (edge in list(NULL, NaN, Inf, 1e200)) {
    expect_like_sapply(c(1.5, 3, 1e-5, 1e50, 0, -1, NA), likelihood, x = c(x, edge, x))
  }
  # With no NaN beside it, since a sum of both may be either.
  expect_like_sapply(c(1.5, 3, NA), likelihood, x = c(x, NA, x))
})

test_that("a sum of logarithms is the logarithm of a product, and as accurate", {
  skip_without_device()
  x <- withr::with_seed(1, rnorm(5003))
  y <- as.integer(x > 1)
  likelihoods <- function(t, n) {
    i <- seq_len(n)
    p <- plogis(t + x[i])
    c(sum(dcauchy(x[i], t, 1 / pi, log = TRUE)), sum(dbinom(y[i], 1, p, log = TRUE)), mean(log(exp(x[i] * t) + 1)),
      sum(dbinom(0 * y[i], 1, p, log = TRUE)))
  }
  expect_gte(count_matches("- 1023", plan_of(1:3, likelihoods, n = 9)[[1]]$source), 4)
  # Products that would overflow or underflow, that lie a hair from 1, and that have a factor of 0 or infinity.
  for (n in c(0, 1, 7, 5003)) {
    expect_like_sapply(c(0.5, 3, -20, -30, -60, 80, 400, -800, NA), likelihoods, n = n, tolerance = 1e-14)
  }
  expect_no_match(plan_of(1:3, function(t) sum(log(abs(x) + t)))[[1]]$source, "- 1023")
})

test_that("only a sum of inexact terms of one sign is compensated by runs, and it still rounds as R's does", {
  skip_without_device()
  x <- withr::with_seed(1, rnorm(20011))
  expect_match(plan_of(1:3, function(i) sum(exp(x - i)))[[1]]$source, "plain_run")
  expect_no_match(plan_of(1:3, function(i) sum(x * exp(x - i)) + sum(abs(x - i)))[[1]]$source, "plain_run")
  expect_like_sapply(1:40 / 50, function(i) sum(exp(x * i)), tolerance = .Machine$double.eps)
})

test_that("many elements do not lead to vast arenas", {
  a <- matrix(0, 2000, 2000)
  top <- function(j, k) order(a[, j], decreasing = TRUE)[1:k]
  expect_match(plan_of(rep(1:2000, 100), top, k = 10)[[1]]$schedule, "in local memory")
})

test_that("short vectors are sorted and shuffled in local memory", {
  shuffled <- function(i, x) sum(sample(x)[1:5])
  expect_match(plan_of(1:1e6, shuffled, x = numeric(200))[[1]]$schedule, "in local memory")
  expect_no_match(plan_of(1:1e6, shuffled, x = numeric(1e5))[[1]]$schedule, "in local memory")
})

test_that("only the part of a large input that the elements read is sent, so it may exceed one buffer", {
  skip_if(!nzchar(Sys.which("oclgrind")), "Oclgrind is not installed")
  output <- run_in_new_process(
    quote({
      a <- matrix(as.double(1:6e5), 1000)
      columns <- c(500, 502, 501)
      ends <- function(j) a[1, j] + a[1000, j]
      stopifnot(identical(cl_sapply(1:600, ends), sapply(1:600, ends)), cl_last_run()$launches > 2)
      stopifnot(identical(cl_sapply(columns, ends), sapply(columns, ends)))
      writeLines(tryCatch(cl_sapply(1:2, function(i) sum(a[i, ])), error = conditionMessage))
    }),
    env = c(CLSTATS_DEVICE = "oclgrind"), through = c("oclgrind", "--global-mem-size", "2000000")
  )
  expect_match(output, "One buffer on Oclgrind Simulator holds at most")
})
