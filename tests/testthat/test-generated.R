# For a longer run, set CLSTATS_TEST_PROGRAMS to the number of programs.
test_that("random programs give R's results", {
  skip_without_device()
  ways <- ways_on_this_device(c(ways_to_run(), ways_to_pause(), list(c("gang", "tuned"))))
  for (seed in seq_len(as.integer(Sys.getenv("CLSTATS_TEST_PROGRAMS", "12")))) {
    expect_null(check_random_program(seed, ways[[seed %% length(ways) + 1]]))
  }
})

test_that("random programs that draw give the results of their replays", {
  skip_without_device()
  ways <- ways_on_this_device(c(ways_to_run(), ways_in_lanes()))
  for (seed in seq_len(as.integer(Sys.getenv("CLSTATS_TEST_PROGRAMS", "3")))) {
    expect_null(check_random_program(seed, ways[[seed %% length(ways) + 1]], draws = TRUE))
  }
})

test_that("random programs on data frames give R's results", {
  skip_without_device()
  ways <- ways_on_this_device()
  for (seed in seq_len(as.integer(Sys.getenv("CLSTATS_TEST_PROGRAMS", "2")))) {
    expect_null(check_random_data_program(seed, ways[[seed %% length(ways) + 1]]))
  }
})

test_that("random loops give R's variables, or are refused", {
  skip_without_device()
  verdicts <- vapply(seq_len(as.integer(Sys.getenv("CLSTATS_TEST_PROGRAMS", "24"))), check_random_loop, "")
  expect_setequal(verdicts, c("right", "refused"))
})
