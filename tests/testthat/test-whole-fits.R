skip_without_device()

set.seed(6)
n <- 24
xs <- matrix(rnorm(n * 4), n)
xs[3, c(2, 4)] <- NA
ys <- matrix(rpois(n * 4, 3), n)
data_set <- function(i) {
  data.frame(y = ys[, i], x = xs[, i], z = sin(seq_len(n) * i), w = seq_len(n) / n, g = rep(c("a", "b", "c"), n / 3))
}

# The function's own environment is gone when it has returned.
expect_same_objects <- function(FUN) {
  expect_equal(cl_lapply(1:4, FUN), lapply(1:4, FUN), tolerance = 1e-9, ignore_formula_env = TRUE,
               ignore_function_env = TRUE)
}

test_that("a fit of lm() may be the result", {
  expect_same_objects(function(i) lm(y ~ x + g, data_set(i)))
  expect_same_objects(function(i) summary(lm(y ~ x, data_set(i), weights = w, na.action = na.exclude)))
})

test_that("a fit that was returned predicts, and does not take a global for the function's variable", {
  fit_of <- function(i, shift = i) lm(y ~ poly(z, 2) + scale(w) + I(z > shift / 9), data_set(i))
  shift <- 100
  fit <- cl_lapply(1:2, fit_of)[[2]]
  expect_equal(predict(fit, cbind(data_set(1), shift = 2)[1:5, ]), predict(fit_of(2), data_set(1)[1:5, ]))
  expect_error(predict(fit, data_set(1)), "`shift` was a variable of the function that ran on the device")
})

test_that("model.frame() is R's", {
  expect_same_objects(function(i) {
    frame <- model.frame(y ~ log(w) + x + g, data_set(i), subset = c(1:9, 2), weights = w)
    list(frame, model.response(frame), model.weights(frame), model.matrix(attr(frame, "terms"), frame)[, ])
  })
  expect_refused(function(i) model.matrix(terms(lm(y ~ poly(z, 2), data_set(i))), data_set(1))[1], "use predict()")
})

test_that("names from a list and from its results are joined as unlist() joins them", {
  expect_like_sapply(1:3, function(i) sapply(split(data_set(i), ~g), function(d) coef(lm(y ~ z, d))[2]),
                     tolerance = 1e-9)
  expect_like_sapply(1:3, function(i) unlist(lapply(split(xs[1:9, 1], 1:9 %% (i + 4)), identity)))
})

test_that("xtabs() takes a matrix of responses", {
  expect_like_sapply(1:2, function(i) xtabs(cbind(y, 1 - z) ~ g, data_set(i))[2, ])
})

skip_unless_long()

test_that("fits of glm() and aov() may be the result", {
  expect_same_objects(function(i) glm(y ~ x + g + offset(w), poisson, data_set(i)))
  expect_same_objects(function(i) summary(glm(cbind(y, 4) ~ x + z + I(2 * z), quasibinomial("probit"), data_set(i))))
  expect_same_objects(function(i) aov(y ~ g * I(w > 0.5), data_set(i)))
  expect_same_objects(function(i) update(lm(y ~ x, data_set(i), x = TRUE, y = TRUE), . ~ . + factor(g), subset = -1))
})

test_that("a for loop may fill a list with fits", {
  fill <- quote({
    fits <- list()
    for (i in 1:4) fits[[i]] <- lm(y ~ x, data_set(i))
    fits
  })
  expect_equal(eval(bquote(cl_loop(.(fill)))), eval(fill), ignore_formula_env = TRUE)
})

test_that("the fields that are made when they are read are R's", {
  expect_same_objects(function(i) {
    fit <- lm(y ~ x + factor(g), data_set(i))
    list(fit$effects, fit$qr$qraux, fit$model, fit$na.action, fit$xlevels, fit$weights, attr(fit$terms, "term.labels"))
  })
  expect_same_objects(function(i) {
    frame <- model.frame(cbind(y, z) ~ x + offset(w), data_set(i), na.action = na.pass)
    list(frame, model.response(frame), model.offset(frame))
  })
})

test_that("lm() takes several responses", {
  expect_same_objects(function(i) {
    fit <- lm(cbind(y, z) ~ x + g, data_set(i))
    list(coef(fit), residuals(fit), fitted(fit))
  })
  expect_refused(function(i) confint(lm(cbind(y, z) ~ x, data_set(i))), "does not run on the device")
})
