skip_without_device()

set.seed(4)
study <- data.frame(
  x = rnorm(40), z = runif(40), group = factor(rep(c("b", "a", "c", "a"), 10)), flag = rnorm(40) > 0,
  site = rep(c("north", "south"), each = 20), time = rep(1:4, 10)
)
study <- transform(study, y = 1 + x + rnorm(40), hit = rbinom(40, 1, plogis(x)), count = rpois(40, exp(z)))

test_that("data frames are built, changed and returned", {
  expect_like_sapply(1:2, function(i) {
    x <- c(1, 2, 3, 4) * i
    d <- data.frame(x, arm = factor(c("u", "t"), levels = c("u", "t")), label = "a")
    d$y <- with(d, x^2 + (arm == "t"))
    d$x[2] <- 0
    d[["z"]] <- rev(seq_len(nrow(d)))
    list(d, d[d$y > 4, c("x", "y")], names(d), dim(d), colMeans(d[, c("x", "z")]))
  }, simplify = FALSE)
  expect_fails_like_sapply(2:3, function(n) nrow(data.frame(a = 1:4, b = seq_len(n))), message = "differing number")
})

test_that("lm() takes R's formulas", {
  formulas <- list(y ~ x * group, y ~ 0 + site + flag:z, log(z) ~ I(x^2) + factor(time) + offset(z), y ~ ordered(time))
  for (formula in formulas) {
    without_row <- function(i) summary(lm(formula, study[-i, ]))$coefficients
    expect_like_sapply(1:2, without_row, simplify = FALSE, tolerance = 1e-9)
  }
  expect_like_sapply(c(y ~ x, y ~ z + x), function(formula) AIC(lm(formula, study)), tolerance = 1e-10)
  expect_like_sapply(1:2, function(i) coef(lm(y ~ ifelse(x > i / 4, "high", "low"), study)), tolerance = 1e-10)
  expect_like_sapply(c("x", "z"), function(name) unname(coef(lm(reformulate(name, "y"), study))), tolerance = 1e-10)
})

test_that("a linear fit has R's fields and methods", {
  expect_like_sapply(1:2, function(i) {
    study$x[i] <- NA
    fit <- lm(y ~ x + I(2 * x) + group, study, subset = z > 0.1, weights = z)
    s <- summary(fit)
    list(coef(fit), s$coefficients, s$r.squared, s$adj.r.squared, s$fstatistic, s$sigma, vcov(fit), confint(fit),
         residuals(fit), nobs(fit), BIC(fit), predict(fit, data.frame(x = 1:2, group = "c")))
  }, simplify = FALSE, tolerance = 1e-9)
  expect_refused(function(i) lm(y * i ~ x, study)$call, "this field is not computed")
  expect_fails_like_sapply(c(1, Inf), function(k) coef(lm(y ~ I(x * k), study)))
})

test_that("glm() gives R's fits for each family", {
  fields <- function(fit) c(summary(fit)$coefficients, deviance(fit), fit$null.deviance, AIC(fit), fit$iter)
  expect_like_sapply(1:3, function(i) {
    d <- study[-i, ]
    fit <- glm(hit ~ x + group, binomial, d)
    c(fields(fit), predict(fit, study[i, ], type = "response"), residuals(fit)[1:2])
  }, simplify = FALSE, tolerance = 1e-8)
  for (family in list(poisson(), quasipoisson("sqrt"), gaussian())) {
    expect_like_sapply(1:2, function(i) fields(glm(count ~ z + offset(x / 9), family, study[-i, ])), tolerance = 1e-8)
  }
  probit <- function(i) fields(glm(cbind(count, time * i) ~ x, binomial("probit"), study))
  expect_like_sapply(1:2, probit, tolerance = 1e-8)
  expect_like_sapply(1:2, function(i) fields(glm(z * i ~ x, Gamma("log"), study)), tolerance = 1e-8)
})

test_that("glm() warns and fails where R does", {
  expect_like_sapply(c(0, 1, 50, NaN), function(k) {
    tryCatch(coef(glm(x * k + y > 1 ~ x, binomial, study))[[2]], warning = function(w) -1, error = function(e) -2)
  }, tolerance = 1e-8)
  expect_fails_like_sapply(1:2, function(i) coef(glm(hit * i ~ x, binomial, study)))
})

test_that("a frame may have more columns than a kernel has arguments", {
  wide <- as.data.frame(matrix(sin(seq_len(80 * 61)^2), 80))
  expect_like_sapply(1:2, function(i) coef(lm(V1 ~ ., wide[-i, ])), tolerance = 1e-8)
})

test_that("a second call of a fit adds a call, and not a copy", {
  withr::local_options(clstats.schedule = "item")
  code_with <- function(count) {
    fits <- lapply(seq_len(count), function(k) bquote(coef(glm(hit ~ I(x + i * .(k)), binomial, study))[[1]]))
    plan <- cl_explain(1:2, eval(bquote(function(i) c(..(fits)), splice = TRUE)))
    all_of <- function(part) paste(vapply(plan$stages, `[[`, "", part), collapse = "")
    c(size = nchar(all_of("source")), loops = count_matches("while", all_of("ir")))
  }
  code <- sapply(1:3, code_with)
  expect_gt(code["loops", 1], 0)
  expect_all(code["loops", ] == code["loops", 1])
  expect_lt(code["size", 3] - code["size", 2], code["size", 1] / 4)
})

test_that("a table of intervals has its names when it becomes a data frame", {
  expect_like_sapply(1:2, function(i) as.data.frame(confint(lm(mpg * i ~ wt, mtcars))), simplify = FALSE,
                     tolerance = 1e-9)
})
