previous_device <- cl_use_device("host")
withr::defer(cl_use_device(previous_device))

test_that("fits stored in format 1 give the answers that they gave, and take the newer methods", {
  for (stored in readRDS(test_path("glm-format-1.rds"))) {
    fit <- stored$fit
    expect_identical(fit$format, 1L)
    expect_identical(deviance(fit), fit$deviances)
    expect_equal(stored$answers, list(
      coef = coef(fit), vcov = vcov(fit), confint = confint(fit), nobs = nobs(fit), fitted = fitted(fit),
      predict = predict(fit), residuals = residuals(fit), simulate = simulate(fit, 2, seed = 1),
      summary = summary(fit)[-1], printed = capture.output(summary(fit))
    ))
    expect_all(is.finite(c(logLik(fit), sigma(fit), cooks.distance(fit), coef(cl_prior_draws(fit)))))
    withr::with_pdf(NULL, expect_identical(plot(fit), fit))
  }
})

test_that("fits stored in format 2 give the answers that they gave", {
  for (stored in readRDS(test_path("glm-format-2.rds"))) {
    fit <- stored$fit
    expect_identical(fit$format, 2L)
    expect_equal(stored$answers, list(
      summary = summary(fit)[-1], printed = capture.output(summary(fit)), logLik = logLik(fit),
      simulate = simulate(fit, 2, seed = 1)
    ))
  }
})

test_that("a seed gives the exact draws that it gave in format 1", {
  stored <- readRDS(test_path("glm-format-1.rds"))
  set.seed(1)
  # The others use the C++ library's gamma generator, or come after it.
  expect_equal(as.matrix(eval(stored$shares$fit$call)), as.matrix(stored$shares$fit))
})

test_that("with a flat prior and every draw at the mode, accessors and influence measures are glm()'s", {
  data <- transform(warpbreaks, w = rep(1:3, 18), hours = replace(seq(1, 3, length.out = 54), 4, NA))
  calls <- expression(
    f(breaks ~ wool + hours, poisson, data, weights = w, na.action = na.exclude),
    f(cbind(breaks, 80 - breaks) ~ tension, binomial("probit"), data, weights = w),
    f(breaks ~ tension + hours, Gamma("log"), data),
    f(breaks ~ wool + hours, gaussian, data, weights = w)
  )
  for (call in calls) {
    fit <- eval(as.call(c(quote(cl_glm), as.list(call)[-1], prior = quote(cl_prior_normal(0, 1e10)))))
    peer <- eval(as.call(c(quote(glm), as.list(call)[-1], control = quote(list(epsilon = 1e-14)))))
    fit$draws <- rbind(fit$mode)
    for (method in c(weights, df.residual, model.matrix, variable.names)) {
      expect_equal(method(fit), method(peer), tolerance = 1e-6)
    }
    expect_equal(deviance_at_mean(fit), deviance(peer), tolerance = 1e-6)
    expect_equal(weights(fit, "working"), weights(peer, "working"), tolerance = 1e-5)
    expect_equal(sigma(fit)^2, summary(peer)$dispersion, tolerance = 1e-4)
    if (fit$dispersion_is == "fixed") expect_equal(AIC(fit), AIC(peer))
    used <- !is.na(residuals(peer))
    for (method in c(hatvalues, cooks.distance, dfbeta, dfbetas, rstandard, rstudent)) {
      expect_equal(cbind(method(fit))[used, ], cbind(method(peer))[used, ], tolerance = 1e-4)
    }
    expect_equal(dffits(fit, influence(fit))[used], dffits(peer)[used], tolerance = 1e-4)
  }
})

test_that("a Poisson rate with its exposure as weights is the model of the counts with an offset", {
  data <- data.frame(x = 1:8 / 8, exposure = 1:8 * 13000, events = c(2, 5, 4, 12, 11, 20, 31, 33))
  prior <- cl_prior_normal(0, 100)
  rates <- withr::with_seed(1, expect_silent(cl_glm(events / exposure ~ x, poisson, data, prior, weights = exposure)))
  counts <- withr::with_seed(1, cl_glm(events ~ x + offset(log(exposure)), poisson, data, prior))
  expect_equal(summary(rates)$DIC, summary(counts)$DIC, tolerance = 1e-6)
  for (new in list(NULL, data[2:3, c("x", "exposure")])) {
    exposure <- if (is.null(new)) data$exposure else new$exposure
    expect_equal(
      as.matrix(simulate(rates, 5, 1, newdata = new)) * exposure, as.matrix(simulate(counts, 5, 1, newdata = new))
    )
  }
})

test_that("log_lik() is base R's density, for the fitted rows and for new ones", {
  skip_if_not_installed("rstantools")
  set.seed(1)
  data <- transform(mtcars, w = gear - 2)
  check <- function(fit, density) {
    means <- predict(fit, type = "response", draws = TRUE)
    expected <- t(sapply(1:5, function(draw) density(means[draw, ], fit$dispersion[draw])))
    expect_equal(rstantools::log_lik(fit), expected, ignore_attr = TRUE)
    expect_equal(rstantools::log_lik(fit, data[3:4, ]), expected[, 3:4], ignore_attr = TRUE)
  }
  fit <- function(formula, family, ...) suppressMessages(cl_glm(formula, family, data, draws = 5, ...))
  with(data, {
    check(fit(cbind(carb, cyl) ~ wt, binomial), function(mean, phi) dbinom(carb, carb + cyl, mean, TRUE))
    check(fit(factor(am) ~ wt, binomial), function(mean, phi) dbinom(am, 1, mean, TRUE))
    check(fit(carb ~ wt, cl_negative_binomial(2)), function(mean, phi) dnbinom(carb, 2, mu = mean, log = TRUE))
    check(fit(mpg ~ wt, Gamma("log"), cl_prior_gamma(1, 1)), function(mean, phi) {
      dgamma(mpg, 1 / phi, scale = mean * phi, log = TRUE)
    })
    check(cl_glm(mpg ~ wt, gaussian, data, draws = 5, weights = w), function(mean, phi) {
      dnorm(mpg, mean, sqrt(phi / w), TRUE)
    })
    check(cl_glm(carb ~ wt, poisson, data, draws = 5, weights = w), function(mean, phi) w * dpois(carb, mean, TRUE))
  })
  expect_error(rstantools::log_lik(fit(carb ~ wt, quasipoisson)), "quasi-likelihood")
  expect_error(rstantools::log_lik(fit(carb ~ wt, poisson), data["wt"]), "must give the response")
})

test_that("the methods use each draw's own theta", {
  skip_if_not_installed("rstantools")
  set.seed(7)
  data <- warpbreaks[seq(1, 54, 5), ]
  fit <- suppressMessages(cl_glm(breaks ~ wool, cl_negative_binomial(), data))
  means <- predict(fit, type = "response", draws = TRUE)
  y <- rep(data$breaks, each = 4000)
  terms <- matrix(dnbinom(y, fit$theta, mu = means, log = TRUE), 4000)
  expect_equal(rstantools::log_lik(fit), terms, ignore_attr = TRUE)
  expect_equal(deviance(fit), 2 * rowSums(dnbinom(y, fit$theta, mu = y, log = TRUE) - terms))
  at_mean <- sum(dnbinom(data$breaks, mean(fit$theta), mu = exp(predict(fit)), log = TRUE))
  expect_equal(summary(fit)$pD, 2 * (at_mean - mean(rowSums(terms))))
  expect_identical(attr(logLik(fit), "df"), 3L)
  expect_output(print(fit), "Theta: drawn under that gamma prior")
  expect_identical(as.data.frame(fit)$theta, fit$theta)
  expect_identical(as.array(fit)[, 2, "theta"], fit$theta[seq(2, 4000, 40)])
  expect_equal(rstantools::posterior_interval(fit, 0.5)["theta", ], quantile(fit$theta, c(0.25, 0.75)))
  expect_equal(rstantools::posterior_epred(fit, data[2:3, ]), exp(rstantools::posterior_linpred(fit))[, 2:3])
  upper <- rstantools::predictive_interval(fit, 0.5, data[1, ], seed = 1)[, 2]
  expect_equal(mean(pnbinom(upper, fit$theta, mu = means[, 1])), 0.75, tolerance = 0.05)

  fit$theta <- rep(c(0.5, 1e6), 2000)
  errors <- (rstantools::posterior_predict(fit) - means)^2 / (means + means^2 / fit$theta)
  expect_equal(as.vector(tapply(rowMeans(errors), fit$theta, mean)), c(1, 1), tolerance = 0.1)
  expect_gt(ks.test(cl_prior_draws(fit, 500)$theta, "pgamma", 0.5, 0.05 / mean(data$breaks))$p.value, 1e-3)
})

test_that("loo() agrees with leaving each observation out", {
  skip_if_not_installed("loo")
  set.seed(2)
  prior <- cl_prior_normal(0, 4)
  left_out <- vapply(1:32, function(i) {
    fit <- cl_glm(carb ~ wt, poisson, mtcars[-i, ], prior)
    log(mean(dpois(mtcars$carb[i], predict(fit, mtcars[i, ], "response", draws = TRUE))))
  }, 0)
  for (method in c("exact", "hmc")) {
    fit <- cl_glm(carb ~ wt, poisson, mtcars, prior, method = method)
    expect_lt(abs(loo::loo(fit)$estimates["elpd_loo", 1] - sum(left_out)), 0.15)
  }
  expect_lt(abs(suppressWarnings(loo::waic(fit))$estimates["elpd_waic", 1] - sum(left_out)), 0.3)
})

test_that("prediction intervals are lm()'s, and new responses have the fitted means", {
  set.seed(3)
  new <- data.frame(mag = c(4, NA, 6))
  fit <- cl_glm(stations ~ mag, data = quakes, draws = 40000)
  expected <- predict(lm(stations ~ mag, quakes), new, interval = "prediction")
  expect_equal(predict(fit, new, interval = "prediction"), expected, tolerance = 0.01)

  skip_if_not_installed("rstantools")
  shares <- cl_glm(cbind(carb, cyl) ~ wt, binomial, mtcars)
  new <- data.frame(wt = c(2, NA, 5), carb = 0, cyl = c(10, 10, 200))
  counts <- rstantools::posterior_predict(shares, new)
  expect_equal(colMeans(counts), predict(shares, new, "response") * new$cyl, tolerance = 0.02)
  expect_identical(dim(rstantools::posterior_predict(shares, draws = 7)), c(7L, 32L))
  skip_if_not_installed("bayesplot")
  expect_s3_class(bayesplot::pp_check(shares), "ggplot")
  expect_error(bayesplot::pp_check(shares, "nothing"), "`plotfun` must be")
})

test_that("tables compare and describe fits", {
  set.seed(4)
  fit <- cl_glm(breaks ~ wool + tension, poisson, warpbreaks)
  aic <- vapply(c(breaks ~ 1, breaks ~ wool, formula(fit)), function(f) AIC(glm(f, poisson, warpbreaks)), 0)
  table <- anova(fit)
  expect_identical(rownames(table), c("NULL", "wool", "tension"))
  expect_lt(max(abs(table$DIC - aic)), 0.4)
  expect_lt(abs(anova(update(fit, . ~ wool), fit)[2, "DIC change"] - diff(aic)[2]), 0.4)
  expect_equal(extractAIC(fit), c(summary(fit)$pD, summary(fit)$DIC))
  expect_error(anova(fit, update(fit, subset = breaks > 20)), "different responses")
  skip_if_not_installed("generics")
  expect_equal(generics::tidy(fit, TRUE, 0.9, TRUE)$conf.high, unname(exp(confint(fit, level = 0.9)[, 2])))
  expect_equal(generics::glance(fit)[c("DIC", "nobs")], data.frame(DIC = table$DIC[3], nobs = 54))
})

test_that("a beta prior gives its conjugate posterior", {
  set.seed(5)
  for (link in c("identity", "logit", "probit")) {
    fit <- cl_glm(cbind(c(3, 1), c(9, 4)) ~ 1, binomial(link), prior = cl_prior_beta(2, 5))
    expect_gt(ks.test(fit$family$linkinv(as.matrix(fit)), "pbeta", 6, 18)$p.value, 1e-3)
    expect_gt(ks.test(fit$family$linkinv(as.matrix(cl_prior_draws(fit))), "pbeta", 2, 5)$p.value, 1e-3)
    if (link == "identity") expect_equal(unname(fit$mode), 5 / 22, tolerance = 1e-6)
  }
  expect_output(print(summary(fit)), "beta with shapes 2 and 5")
  expect_error(cl_glm(am ~ wt, binomial, mtcars, cl_prior_beta(1, 1)), "only an intercept")
})

test_that("a prior can be drawn from, and checked against the data", {
  set.seed(6)
  covariance <- rbind(c(4, 1), c(1, 2))
  alone <- cl_prior_draws(cl_glm(mpg ~ wt, gaussian, mtcars, cl_prior_normal_gamma(1:2, covariance, 3, 5)))
  expect_gt(ks.test(1 / alone$dispersion, "pgamma", 3, 5)$p.value, 1e-3)
  expect_gt(ks.test(mahalanobis(as.matrix(alone), 1:2, covariance) / alone$dispersion, "pchisq", 2)$p.value, 1e-3)
  expect_output(print(alone), "from the prior alone")

  peer <- summary(glm(carb ~ wt, poisson, mtcars))$coefficients
  check <- cl_prior_check(cl_glm(carb ~ wt, poisson, mtcars, cl_prior_normal(c(0, -1), 0.04), draws = 1))
  expect_equal(check$z, unname((peer[, 1] - c(0, -1)) / sqrt(0.04 + peer[, 2]^2)), tolerance = 1e-5)
})
