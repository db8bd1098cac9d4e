test_that("every schedule gives R's answers, and the same draws", {
  skip_without_device()
  for (program in schedule_programs()) expect_null(check_program(program, ways_on_this_device()))
})

test_that("every schedule runs clean under Oclgrind with race detection", {
  skip_if(!nzchar(Sys.which("oclgrind")), "Oclgrind is not installed")
  output <- run_in_new_process(
    bquote({
      source(.(normalizePath(test_path("helper-compare.R"))))
      source(.(normalizePath(test_path("helper-programs.R"))))
      writeLines(as.character(unlist(lapply(schedule_programs(), check_program))))
      writeLines(cl_last_run()$device)
    }),
    env = c(CLSTATS_DEVICE = "oclgrind", CLSTATS_CACHE_DIR = withr::local_tempdir()),
    # Unoptimised, it sees every access in the source. It also mistakes the vector `freeze` that the optimiser adds.
    through = c("oclgrind", "--data-races", "--uniform-writes", "--check-api", "--build-options", "-cl-opt-disable")
  )
  expect_identical(output, "Oclgrind Simulator")
})

plan_of <- function(...) suppressMessages(cl_explain(..., .device = "host"))$stages
roles_of <- function(...) vapply(plan_of(...), `[[`, "", "role")

test_that("on a GPU, many elements get a work-item each and few long ones a work-group", {
  x <- numeric(1e5)
  sum_of_waves <- function(i, x) {
    total <- 0
    for (k in 1:20) total <- total + sum(sin(x * total + i))
    total
  }
  expect_match(plan_of(1:1e6, sum_of_waves, x = x[1:50])[[1]]$schedule, "a work-item per task")
  expect_match(plan_of(1:200, sum_of_waves, x = x)[[1]]$schedule, "a work-group of")
  # A work-item each would be as quick, but its launches would be long.
  expect_match(plan_of(1:1e7, sum_of_waves, x = x)[[1]]$schedule, "a work-group of")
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
  expect_false(grepl("cos|array_select", stages[[2]]$ir))
})

test_that("products of one large matrix become a single product", {
  a <- matrix(0, 1000, 1000)
  expect_true("one product for all elements" %in% roles_of(1:1000, function(j) a %*% a[, j]))
})

test_that("a chain from draws through a scan to a mean stores nothing", {
  stage <- plan_of(1:1e6, function(i, n) mean(exp(cumsum(rnorm(n)))), n = 250)[[1]]
  expect_false(grepl("arena", stage$memory))
})

test_that("a loop updates its vector in place, and proven subscripts have no check", {
  stage <- plan_of(1:1e6, function(i, n) {
    x <- numeric(n)
    for (k in seq_along(x)) x[k] <- x[k] + k * i / 2
    sum(x)
  }, n = 100L)[[1]]
  expect_length(gregexpr("arena", stage$memory)[[1]], 1)
  expect_false(grepl("check", sub(".* for @", "", stage$ir)))
})

test_that("the head of an order is a selection", {
  a <- matrix(0, 500, 3)
  expect_match(plan_of(1:3, function(j) order(a[, j])[1:10])[[1]]$ir, "min %[0-9]+, 10\n")
})

test_that("CPU devices get explicit vectors", {
  withr::local_options(clstats.schedule = "vector")
  x <- numeric(100)
  expect_match(plan_of(1:3, function(i) sum(exp(x - i)))[[1]]$source, "vload8")
})

test_that("an explanation prints each part, and builds nothing", {
  before <- cl_last_run()
  expect_output(print(cl_explain(1:3, function(i) i + 1)), "Schedule.*IR.*Memory plan.*OpenCL C.*kernel")
  expect_identical(cl_last_run(), before)
})
