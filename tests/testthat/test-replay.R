skip_without_device()

test_that("a replay has the draws of every generator", {
  expect_replays(function(i) {
    list(runif(3, 1, 4), rnorm(5, i), rexp(2), rgamma(2, 0.5, 2), rbeta(2, 2, i), rt(2, 3), rchisq(2, i), rlnorm(2),
         rpois(3, c(1, 40, 900)), rbinom(3, c(1, 30, 900), 0.3), rlogis(1), rweibull(1, 2), rgeom(2, 0.2))
  })
  expect_replays(function(i) {
    list(rcauchy(2), rf(2, 3, 4), rhyper(2, 9, 8, 7), rnbinom(2, 3, mu = 2), rnbinom(2, 3, 0.5), rsignrank(1, 6),
         rwilcox(1, 3, 4), rchisq(1, 2, 1), rt(1, 3, 1), rmultinom(2, 9, c(1, 2, 3)), rWishart(1, 3, diag(2)))
  })
  expect_replays(function(i) {
    list(sample(9), sample(1e6, 3), sample(c("a", "b"), 4, TRUE), sample(5, 3, prob = 1:5), sample(4, 6, TRUE, 4:1),
         sample.int(20, 4), rank(c(1, 1, 1), ties.method = "random"), c(arima.sim(list(ar = 0.5), 5)))
  })
  skip_if_not_installed("MASS")
  expect_replays(function(i) MASS::mvrnorm(2, c(0, i), matrix(c(2, 1, 1, 3), 2)))
})

test_that("a replay follows loops, helpers, caught errors and R's order of evaluation", {
  noise <- function(n, sd = runif(1)) rnorm(n) * sd
  second_first <- function(a, b) b - a
  expect_replays(function(i) {
    steps <- 0
    while (runif(1) > 0.2) steps <- steps + sum(noise(2))
    inner <- replicate(3, mean(sapply(1:4, function(k) rexp(k)[1])))
    caught <- tryCatch(if (runif(1) < 0.5) stop("unlucky") else rnorm(1), error = function(e) runif(1))
    c(steps, inner, caught, second_first(rnorm(1), rnorm(1)))
  })
  expect_replays(function(i) {
    set.seed(i)
    rnorm(2)
  })
})

test_that("a replay of boot() has the resamples that boot.ci() draws again", {
  skip_if_not_installed("boot")
  expect_replays(function(i) {
    x <- rexp(8)
    fit <- boot::boot(x, function(d, j) mean(d[j]), R = 99)
    c(boot::boot.ci(fit, 0.8, "bca")$bca, runif(1))
  })
})

test_that("a replay sees the variables as they were, prints, and leaves R's generator alone", {
  shift <- 10
  results <- suppressMessages(cl_sapply(1:3, function(i) {
    cat("element", i, "\n")
    shift + runif(1)
  }))
  shift <- 20
  state <- .Random.seed
  expect_output(expect_equal(cl_replay(2), results[2]), "element 2")
  expect_identical(.Random.seed, state)
  expect_equal(cl_replay(2, function(i) -runif(1)), 10 - results[2])
})

test_that("an element's error points to its replay, which raises it in R", {
  set.seed(1)
  error <- expect_error(cl_sapply(1:99, function(i) if (runif(1) > 0.9) stop("too high") else 0), "cl_replay")
  expect_error(cl_replay(error$element), "^too high$")
  expect_error(cl_replay(100), "one of the last call's 99 elements")
})

test_that("calls that ran in base R replay too", {
  set.seed(1)
  expect_replays(function(i) rnorm(i), .device = "host")
  suppressMessages(expect_replays(function(i) fft(rnorm(i)), .fallback = TRUE))
})

test_that("a replay says when it cannot have the device's draws", {
  cl_sapply(1:2, function(i) chisq.test(matrix(c(3, 1, 1, i), 2), simulate.p.value = TRUE, B = 20)$p.value)
  expect_warning(cl_replay(1), class = "clstats_other_draws")
})
