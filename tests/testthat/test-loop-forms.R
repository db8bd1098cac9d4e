skip_without_device()

twice <- function(x, by = 2) x * by

test_that("the apply family gives what it would", {
  expect_like_r(sapply(c(a = 1, b = 2), twice))
  expect_like_r(lapply(c(a = 1, b = 2), twice))
  expect_like_r(base::vapply(c(1, 2), twice, 0, by = 3))
  expect_like_r(mapply(twice, c(a = 1, b = 2), c(3, 4)))
  expect_like_r(Map(twice, c(a = 1, b = 2), c(3, 4)))
  expect_like_r(apply(matrix(1:6, 2), 2, range))
  expect_like_r(replicate(3, twice(1:2)))
  expect_like_r(tapply(mtcars$mpg, mtcars[c("cyl", "am")], mean))
  expect_like_r(by(mtcars[c("mpg", "wt")], mtcars$cyl, function(d) max(d$mpg / d$wt)))
})

test_that("code around a loop runs in R, and a pipe may end in cl_loop()", {
  expect_like_r(rows <- do.call(rbind, lapply(c(1, 2), twice)))
  expect_identical(c(1, 2) |> sapply(twice) |> rev() |> cl_loop(), c(4, 2))
  skip_if_not_installed("magrittr")
  `%>%` <- magrittr::`%>%`
  cl_sapply(1, identity, .device = "host")
  expect_identical(c(1, 2) %>% sapply(twice) %>% rev() %>% cl_loop(), c(4, 2))
  expect_false(cl_last_run()$device == "host")
})

test_that("code with no loop is an error, and so is a function that only has a loop's name", {
  expect_error(cl_loop(twice(1)), "`twice(1)` holds no loop", fixed = TRUE)
  expect_error(cl_loop(), "`expr` is missing")
  sapply <- function(...) 1
  expect_error(cl_loop(sapply(1:2, twice)), "holds no loop")
})

test_that("the parallel forms give what they would", {
  expect_like_r(parallel::mclapply(c(a = 1, b = 2), twice, mc.cores = 1))
  expect_like_r(parallel::mcmapply(twice, c(1, 2), c(3, 4), mc.cores = 1))
  expect_identical(cl_loop(parallel::parSapply(stop("unused"), c(1, 2), twice)), c(2, 4))
  skip_if_not_installed("future.apply")
  expect_like_r(future.apply::future_sapply(c(a = 1, b = 2), twice, future.seed = TRUE))
  expect_like_r(future.apply::future_Map(twice, c(1, 2), c(3, 4)))
  draw <- function() cl_loop(future.apply::future_replicate(3, runif(1), future.seed = 4))
  expect_identical(draw(), draw())
  skip_if_not_installed("pbapply")
  expect_like_r(pbapply::pblapply(c(a = 1, b = 2), twice, cl = NULL))
  expect_like_r(pbapply::pbreplicate(3, twice(1:2)))
})

test_that("purrr's maps give what they would", {
  skip_if_not_installed("purrr")
  skip_if_not_installed("dplyr")
  x <- c(a = 1, b = 2)
  expect_like_r(purrr::map(x, twice))
  expect_like_r(purrr::map_dbl(x, ~ .x + 1))
  expect_like_r(purrr::map_int(x, ~ . * 2))
  expect_like_r(purrr::map_lgl(x, function(v, k) v > k, k = 1))
  expect_like_r(purrr::map_chr(1:2, ~ if (.x > 1) "high" else "low"))
  expect_like_r(purrr::map2_dbl(x, 3, ~ .x * .y))
  expect_like_r(purrr::imap(c(5, 6), ~ c(.x, .y)))
  expect_like_r(purrr::map_dfr(x, ~ data.frame(v = .x, w = .x^2), .id = "name"))
  expect_like_r(purrr::map_dfr(1:2, ~ list(v = .x)))
  expect_like_r(purrr::map_dfc(x, ~ c(.x, 1)))
  grid <- expand.grid(by = c(2, 3), x = 1:2)
  expect_like_r(purrr::pmap_dbl(grid, twice))
  expect_like_r(purrr::pmap(grid, ~ ..1 + ..2))
  expect_like_r(dplyr::mutate(grid, y = purrr::map2_dbl(x, by, twice)))
  expect_error(cl_loop(purrr::map_dbl(x, ~ c(.x, .x))), "length 1")
  skip_if_not_installed("furrr")
  expect_like_r(furrr::future_map_dbl(x, twice, .options = furrr::furrr_options(seed = TRUE)))
})

test_that("foreach gives what it would", {
  skip_if_not_installed("foreach")
  withr::local_package("foreach")
  # %do% leaves its own variables behind, and %dopar% none.
  expect_same <- function(loop) {
    code <- substitute(loop)
    expect_equal(eval(call("cl_loop", code), new.env()), suppressWarnings(eval(code, new.env())))
    expect_false(cl_last_run()$device == "host")
  }
  expect_same(foreach(i = 1:3) %do% twice(i))
  for (count in c(1, 2, 101, 205)) {
    for (combine in list(c, rbind, "cbind", "+", list, function(a, b) a - b)) {
      expect_same(foreach(i = seq_len(count), .combine = combine) %do% c(a = i, b = 2))
    }
  }
  expect_same(foreach(i = 1:5, .combine = list, .multicombine = TRUE, .maxcombine = 3, .init = 0) %do% twice(i))
  expect_same(foreach(i = 1:3, by = c(4, 5, 6, 7), .combine = c, .final = sum) %dopar% twice(i, by))
  expect_same(foreach(i = 1:2, .combine = rbind) %do% data.frame(i, y = twice(i)))
  expect_same(foreach(i = 1:3, .combine = cbind) %:% foreach(by = 1:2, .combine = c) %do% twice(i, by))
  expect_same(foreach(i = 1:6, .combine = c) %:% when(i %% 2 == 0) %do% twice(i))
  expect_same(foreach(i = iterators::icount(3), .combine = c) %do% twice(i))
  expect_same(foreach(i = 1:3, .combine = c, .errorhandling = "remove") %do% if (i == 2) stop("no") else i)
  total <- 0
  expect_error(cl_loop(foreach(i = 1:3) %do% (total <- total + i)), "`total`", class = "clstats_unsupported")
})

test_that("boot() gives the same object, so its other functions work", {
  skip_if_not_installed("boot")
  ratio <- function(d, i, power = 1) c(mean(d$u[i]^power) / mean(d$x[i]), median(d$u[i]))
  expect_same <- function(loop) {
    expected <- withr::with_seed(1, loop)
    actual <- withr::with_seed(1, eval.parent(call("cl_loop", substitute(loop))))
    expect_equal(actual, expected)
    expect_false(cl_last_run()$device == "host")
    list(actual, expected)
  }
  fits <- expect_same(boot::boot(boot::bigcity, ratio, R = 199))
  intervals <- lapply(fits, function(fit) boot::boot.ci(fit, type = c("norm", "perc", "bca"))[-3])
  expect_equal(intervals[[1]], intervals[[2]])
  expect_same(boot::boot(boot::bigcity, ratio, 20, strata = rep(1:2, c(20, 29)), power = 2))
  expect_same(boot::boot(boot::bigcity, ratio, 20, sim = "permutation"))
  expect_same(boot::boot(boot::city, function(d, w) sum(d$x * w) / sum(d$u * w), 20, stype = "w"))

  fit <- cl_loop(boot::boot(c(1, 3), mean, 4000, sim = "parametric", ran.gen = function(d, mle) rnorm(4, mle), mle = 2))
  expect_gt(ks.test(fit$t[, 1], pnorm, 2, 0.5)$p.value, 1e-4)
})
