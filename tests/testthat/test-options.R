skip_without_device()

by_month <- function(month) {
  days <- airquality[airquality$Month == month, ]
  line <- lm(Ozone ~ Wind, days)
  list(resid(line), fitted(line), predict(line), line$residuals, nobs(line))
}

test_that("the option na.action is honoured, and a change in it takes effect", {
  for (action in list("na.omit", "na.exclude", stats::na.exclude, "na.omit")) {
    withr::local_options(na.action = action)
    expect_like_sapply(5:6, by_month, simplify = FALSE, tolerance = 1e-8)
  }
  withr::local_options(na.action = "na.fail")
  expect_fails_like_sapply(5:6, function(month) nobs(lm(Ozone * month ~ Wind, airquality)))
  expect_fails_like_sapply(1:2, function(i) t.test(Ozone * i ~ Month > 6, airquality)$p.value)
  expect_like_sapply(1:2, function(i) coef(lm(Temp * i ~ Wind, airquality)), tolerance = 1e-10)
  withr::local_options(na.action = function(frame) frame[-1, ])
  expect_refused(function(i) coef(lm(Temp * i ~ Wind, airquality)), "`na.action` must be")
})

test_that("a call's na.action wins over the option, and a fit that R made keeps its own", {
  withr::local_options(na.action = "na.fail")
  expect_like_sapply(1:2, function(i) {
    counts <- glm(Ozone * i ~ Wind, poisson, airquality, na.action = na.exclude)
    c(residuals(counts, "pearson"), predict(counts))
  }, tolerance = 1e-8)
  fit <- lm(Ozone ~ Wind, airquality, na.action = na.exclude)
  expect_like_sapply(1:2, function(i) i * resid(fit) + fitted(fit))
})

test_that("the options for contrasts and for the spelling of numbers take effect", {
  named <- function(i) c(coef(lm(breaks * i ~ tension, warpbreaks)), quantile(1:5 * i, c(0.025, 0.5)))
  expect_like_sapply(1:2, named, tolerance = 1e-10)
  withr::local_options(contrasts = c("contr.sum", "contr.poly"), OutDec = ",")
  expect_like_sapply(1:2, named, tolerance = 1e-10)
})

test_that("with warn = 2 a warning is an error, and a handler that would have caught it is refused", {
  withr::local_options(warn = 2)
  guarded <- function(i) tryCatch(sqrt(i), error = function(error) 0)
  expect_error(cl_sapply(-1, function(i) sqrt(i)), "converted from warning")
  expect_refused(guarded, "`options(warn = 2)`", X = -1)
  expect_identical(cl_sapply(4, guarded), 2)
  expect_identical(suppressWarnings(cl_sapply(-1, guarded)), suppressWarnings(sapply(-1, guarded)))
})

test_that("an active binding is refused, and never read, however it is reached", {
  reads <- 0
  holder <- new.env()
  for (place in c(environment(), holder)) makeActiveBinding("tick", function() reads <<- reads + 1, place)
  nested <- list(holder = holder)
  read_tick <- function() format(tick)
  expect_refused(function(i) tick + i, "an active binding")
  expect_refused(function(i) nchar(read_tick()) + i, "an active binding")
  expect_refused(function(i) holder$tick + i, "environment")
  expect_refused(function(i) nested$holder$tick + i, "environment")
  expect_identical(reads, 0)
})
