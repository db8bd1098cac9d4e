skip_without_device()

test_that("a refusal quotes the user's call and line, not a package's insides, and fits a screen", {
  skip_if_not_installed("survival")
  code <- "function(i) {\n  time <- rexp(20)\n  coef(survival::survreg(survival::Surv(time) ~ 1))\n}"
  error <- expect_refused(eval(parse(text = code, keep.source = TRUE)), "`survival::survreg(survival::Surv(time) ~ 1)`")
  expect_match(conditionMessage(error), "line 3", fixed = TRUE)
  expect_lt(nchar(conditionMessage(error)), 500)

  many <- function(i) c(fft(i), lowess(i), spline(i), convolve(i, i), splinefun(i), loess(i), arima(i))
  error <- expect_refused(many, "and 2 more, which `cl_check()` lists")
  expect_lt(count_matches("\n", conditionMessage(error)), 10)
  expect_length(attr(cl_check(sapply(1:2, many)), "reasons"), 7)
})

test_that("names may be pasted together", {
  expect_like_sapply(1:3, function(i) setNames(c(i, 2), paste0("b", 1:2)))
  expect_like_r(lapply(1:3, function(i) setNames(seq_len(i), paste0("b", seq_len(i)))))
})

test_that("cl_check() answers with no device, and changes nothing", {
  output <- run_in_new_process(env = c(CLSTATS_DEVICE = "host"), quote({
    x <- numeric(5)
    set.seed(1)
    seed <- .Random.seed
    good <- cl_check(for (i in 1:5) x[i] <- rnorm(1))
    bad <- cl_check(for (i in 2:5) x[i] <- x[i - 1] + 1)
    cat(good, bad, cl_check(cl_replicate(2, runif(1))), is.null(cl_last_run()), sum(x), exists("i"),
        identical(seed, .Random.seed), attr(bad, "reasons"))
  }))
  expect_match(output, "TRUE FALSE TRUE TRUE 0 FALSE TRUE `x[i - 1]`: it reads what an earlier iteration", fixed = TRUE)
  expect_error(cl_check(1 + 1), "holds no loop")
})

test_that("with `.on_error = \"na\"`, failed elements give NA and one warning", {
  risky <- function(i) if (i %% 3 == 0) stop("no ", i) else c(a = i, b = sqrt(i - 2))
  expected <- suppressWarnings(sapply(1:7, function(i) tryCatch(risky(i), error = function(e) c(a = NA, b = NA))))
  outcome <- with_warnings(cl_sapply(1:7, risky, .on_error = "na"))
  expect_identical(outcome$value, expected)
  expect_identical(outcome$warnings[1], "NaNs produced (in 1 of 7 elements)")
  expect_match(outcome$warnings[-1], "^2 of 7 elements failed, and gave NA. The first was element 3: no 3")
  expect_identical(cl_last_run()$errors, data.frame(element = c(3L, 6L), message = c("no 3", "no 6")))
  expect_identical(suppressWarnings(cl_sapply(1:7, risky, .on_error = "na", .device = "host")), expected)
  expect_identical(suppressWarnings(cl_lapply(3:4, risky, .on_error = "na"))[[1]], NA)
  expect_identical(suppressWarnings(cl_sapply(c(3, 6), risky, .on_error = "na")), c(NA, NA))
  expect_error(cl_sapply(1:2, risky, .on_error = "skip"), "`.on_error` must be \"stop\" or \"na\"", fixed = TRUE)
})

test_that("each schedule counts the elements that warn", {
  x <- seq(-1, 1, length.out = 40)
  for (way in ways_on_this_device(c(ways_to_run(), ways_in_lanes(), ways_to_pause()))) {
    program <- list(X = 1:21, FUN = function(i) sum(sqrt(x + i %% 3 / 2) + as.integer(i * 2^27), na.rm = TRUE))
    expect_setequal(with_warnings(run_program(program, way))$warnings, c(
      "NaNs produced (in 14 of 21 elements)", "NAs introduced by coercion to integer range (in 6 of 21 elements)"
    ))
  }
})

test_that("`.fallback` runs a refused function in R, with the same streams on any workers", {
  spectrum <- function(i) Mod(fft(rnorm(4)))[1]
  draw <- function() withr::with_seed(1, cl_sapply(1:5, spectrum, .fallback = TRUE))
  expect_error(cl_sapply(1:5, spectrum), class = "clstats_unsupported")
  expect_message(alone <- draw(), "^Running in base R, since clstats cannot compile `fft")
  expect_length(unique(alone), 5)
  expect_identical(cl_last_run()$device, "host")
  expect_no_message(cl_sapply(1:2, identity, .fallback = TRUE))

  skip_if_not_installed("future")
  before <- future::plan(future::multisession, workers = 2)
  withr::defer(future::plan(before))
  expect_message(expect_identical(draw(), alone), "on 2 workers")
  seen <- 0
  expect_message(cl_sapply(1:5, function(i) seen <<- seen + i, .fallback = TRUE), "Running in base R, since")
  expect_identical(seen, 15)
})

test_that("the progress bar says when it is building, and a log gets only estimates", {
  shown <- function(show_after, fractions) {
    withr::local_options(cli.progress_show_after = show_after, cli.dynamic = FALSE)
    capture_messages(local({
      report <- progress_reporter(environment())
      for (fraction in fractions) {
        Sys.sleep(0.02)
        cli::cli_tick_reset()
        report(fraction)
      }
    }))
  }
  expect_match(shown(0, NA)[1], "building")
  expect_length(shown(0.001, c(NA, 0, 0)), 0)
  expect_match(shown(0.001, c(NA, 0, 0.25, 0.5))[1], "% | ETA: [0-9]+ s")
  expect_identical(time_left(c(119, 600, 9000)), c("ETA: 119 s", "ETA: 10 min", "ETA: 3 h"))
})
