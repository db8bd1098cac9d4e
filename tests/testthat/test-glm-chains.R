is_long <- Sys.getenv("CLSTATS_TEST_GLM") == "long"

test_that("Hamiltonian chains agree with quadrature for every family and link", {
  set.seed(1)
  for (family in c(glm_families[c(1:3, 5, 7:8)], list(cl_negative_binomial(1.5)))) {
    for (columns in if (is_long) 1:3 else 3) {
      devices <- if (is_long || family$link == "logit") glm_devices() else "host"
      expect_exact(random_glm(family, 18, columns), c(201, 61, 27)[columns], devices = devices, method = "hmc")
    }
  }
  expect_exact(random_glm(binomial(), 2, 3), 35, devices = "host", method = "hmc")
})

test_that("the chains pass simulation-based calibration with 40 coefficients", {
  set.seed(2)
  prior <- cl_prior_normal(rep(0.05, 40), 0.1 * 0.4^abs(outer(1:40, 1:40, "-")))
  ranks <- replicate(if (is_long) 1000 else 100, {
    truth <- prior$mean + drop(rnorm(40) %*% chol(prior$covariance))
    model <- list(x = cbind(1, matrix(rnorm(100 * 39), 100)), family = binomial(), prior = prior)
    model$y <- random_response(binomial(), drop(model$x %*% truth), 1, 1)
    # One draw from each of 19 chains.
    fit <- suppressWarnings(do.call(cl_glm_fit, c(model, draws = 19, method = "hmc", .device = "host")))
    at <- rbind(truth, as.matrix(fit))
    apply(cbind(at, log_posterior(model, at)), 2, rank)[1, ]
  })
  expect_gt(min(apply(ranks, 1, function(ranks) chisq.test(tabulate(ranks, 20))$p.value)), 1e-5)
  expect_gt(chisq.test(tabulate(ranks, 20))$p.value, 1e-4)
})

test_that("each chain's draws have their own deviances, and the same on every device", {
  set.seed(9)
  model <- random_glm(binomial("probit"), 333, 67)
  model$prior <- cl_prior_normal(0, 0.1)
  fits <- lapply(glm_devices(), function(device) {
    withr::with_seed(1, do.call(cl_glm_fit, c(model, draws = 1600, method = "hmc", .device = device)))
  })
  for (fit in fits) {
    means <- predict(fit, type = "response", draws = TRUE)
    expect_equal(deviance(fit), apply(means, 1, function(mean) sum(fit$family$dev.resids(fit$y, mean, model$weights))))
    expect_equal(as.matrix(fit), as.matrix(fits[[1]]), tolerance = 1e-6)
  }
})

test_that("the diagnostics are the posterior package's, and poor ones give a warning", {
  skip_if_not_installed("posterior")
  set.seed(3)
  fit <- cl_glm(carb ~ wt + hp, poisson, mtcars, method = "hmc", .device = "host")
  draws <- posterior::as_draws_array(fit)
  expect_identical(dim(draws), c(100L, 40L, 3L))
  folded_rhat <- function(x) max(posterior::rhat_basic(x), posterior::rhat_basic(abs(x - mean(x))))
  expect_equal(fit$chains$rhat, apply(draws, 3, folded_rhat))
  expect_equal(fit$chains$ess, apply(draws, 3, posterior::ess_basic), tolerance = 0.01)
  expect_output(print(summary(fit)), "by HMC in 40 chains.*0 divergences.*R-hat +ESS")

  x <- cbind(1, seq(-3, 4, length.out = 20))
  expect_warning(
    cl_glm_fit(x, x[, 2] > 1, binomial("cloglog"), cl_prior_normal(0, 1e8), 100, method = "hmc", .device = "host"),
    "may not represent the posterior: R-hat reaches.*effective size is only"
  )
})

test_that("the default takes exact draws where it can, and otherwise says so", {
  set.seed(4)
  x <- matrix(rnorm(400 * 260), 400)
  y <- rbinom(400, 1, 0.5)
  fit <- function(columns, ...) {
    withr::with_seed(1, cl_glm_fit(x[, 1:columns], y, binomial, cl_prior_normal(0, 0.01), 101, .device = "host", ...))
  }
  expect_identical(as.matrix(expect_silent(fit(5))), as.matrix(fit(5, method = "exact")))
  for (columns in c(120L, 260L)) {
    expect_message(chains <- fit(columns), "Hamiltonian")
    expect_identical(dim(as.matrix(chains)), c(101L, columns))
  }
  expect_error(fit(120, max_seconds = 1e-4), "chains' predicted time", class = "clstats_unsupported")
  expect_error(fit(5, method = "nuts"), "`method` must be")
  expect_error(fit(5, method = "hmc", points = 3), "`points` is for exact draws")
})

test_that("a tall model has glm()'s mode and errors, and the same draws on every device", {
  set.seed(5)
  model <- random_glm(binomial(), 70000, 4)
  model$prior <- cl_prior_normal(0, 1e8)
  peer <- glm(model$y ~ 0 + model$x, binomial, weights = model$weights, offset = model$offset)
  fits <- lapply(glm_devices(), function(device) {
    withr::with_seed(1, do.call(cl_glm_fit, c(model, draws = 200, .device = device)))
  })
  for (fit in fits) {
    expect_equal(fit$mode, coef(peer), ignore_attr = TRUE)
    expect_equal(as.matrix(fit), as.matrix(fits[[1]]))
    expect_gt(ks.test(mahalanobis(as.matrix(fit), coef(peer), vcov(peer)), "pchisq", 4)$p.value, 1e-3)
  }

  # Nearly equal columns leave the Hessian too few digits.
  model$x[, 4] <- model$x[, 3] + 1e-6 * model$x[, 4]
  model$prior <- cl_prior_normal(0, 1e20)
  peer <- update(peer)
  expect_equal(do.call(cl_glm_fit, c(model, draws = 1))$mode, coef(peer), tolerance = 1e-6, ignore_attr = TRUE)
})

test_that("exact negative binomial draws agree with quadrature, and theta is estimated as by MASS", {
  set.seed(6)
  for (theta in c(0.3, 4, 1e6)) expect_exact(random_glm(cl_negative_binomial(theta), 18, 2), 61)
  skip_if_not_installed("MASS")
  peer <- MASS::glm.nb(breaks ~ wool + tension, warpbreaks)
  for (family in list(cl_negative_binomial, MASS::negative.binomial(peer$theta))) {
    fit <- cl_glm(breaks ~ wool + tension, family, warpbreaks, cl_prior_normal(0, 1e8), .device = "host")
    expect_equal(fit$family$theta, peer$theta, tolerance = 1e-5)
    expect_equal(fit$mode, coef(peer), tolerance = 1e-5)
    expect_equal(c(logLik(fit)), c(logLik(peer)), tolerance = 1e-4)
    expect_equal(summary(fit)$pD, 4, tolerance = 0.1)
  }
})

test_that("a theta that is drawn agrees with quadrature", {
  set.seed(10)
  for (theta in c(0.7, 1e9)) {
    model <- random_glm(cl_negative_binomial(theta), 18, 2)
    prior <- model$prior <- cl_prior_independent_normal_gamma(model$prior$mean, model$prior$covariance, 2, 1 / theta)
    model[c("family", "dispersion")] <- list(cl_negative_binomial(), NULL)
    fit <- do.call(cl_glm_fit, c(model, draws = 20000, method = "hmc", .device = if (theta > 1) "host"))
    draws <- cbind(as.matrix(fit), log(fit$theta))
    truth <- quadrature(model, draws, 31, function(model, at) {
      means <- exp(tcrossprod(model$x, at[, 1:2]) + model$offset)
      terms <- matrix(dnbinom(model$y, rep(exp(at[, 3]), each = 18), mu = means, log = TRUE), 18)
      colSums(model$weights * terms) + dgamma(exp(at[, 3]), 2, 1 / theta, log = TRUE) + at[, 3] -
        mahalanobis(at[, 1:2], prior$mean, prior$covariance) / 2
    })
    expect_posterior(draws, truth, paste("theta", theta), effective_size(fit))
  }
  fit <- function(family, ...) cl_glm(carb ~ wt, family, mtcars, ..., .device = "host")
  expect_message(drawn <- fit("negative_binomial"), "theta is unknown")
  expect_named(drawn$chains$ess, c("(Intercept)", "wt", "theta"))
  expect_error(fit(cl_negative_binomial, method = "exact"), "Exact draws need a known theta")
  expect_error(fit(cl_negative_binomial(2), cl_prior_gamma(1, 1)), "makes theta unknown")
})

test_that("a family of one's own agrees with quadrature", {
  skip_if_not(any(cl_devices()$usable))
  set.seed(7)
  model <- random_glm(poisson(), 18, 2)
  loglik <- function(y, eta) y * eta - exp(eta) - lgamma(y + 1)
  family <- cl_family(loglik, "log", function(eta) rpois(length(eta), exp(eta)))
  for (method in c("hmc", "auto")) {
    fit <- do.call(cl_glm_fit, c(replace(model, "family", list(family)), method = method))
    expect_posterior(as.matrix(fit), quadrature(model, as.matrix(fit), 61), method, effective_size(fit))
  }
  expect_null(fit$chains)
  means <- predict(fit, type = "response", draws = TRUE)
  expect_equal(fit$deviances[5], -2 * sum(model$weights * dpois(model$y, means[5, ], log = TRUE)))
  expect_equal(summary(fit)$pD, 2, tolerance = 0.15)
  expect_equal(rowMeans(simulate(fit, 2000)), colMeans(means), tolerance = 0.05, ignore_attr = TRUE)
  cliff <- cl_family(function(y, eta) if (eta < 1.1) -(y - eta)^2 else NaN)
  expect_warning(cl_glm_fit(1, -0.1, cliff, cl_prior_normal(-1, 1), method = "hmc"), "trajectories diverged")
  expect_error(cl_glm_fit(1, -0.1, cliff, cl_prior_normal(-1, 1)), "is NaN for the response -0.1.*Make it -Inf")
  robust <- cl_family(function(y, eta) -2.5 * log1p(((y - eta) / 3)^2 / 4))
  expect_error(cl_glm(mpg ~ wt, robust, mtcars, method = "exact"), "need a log-likelihood that is concave")
  expect_message(cl_glm(mpg ~ wt, robust, mtcars), "the log-likelihood is not concave")
  expect_error(cl_family(exp), "`loglik` must be")
  expect_error(cl_family(function(eta, y) y * eta), "the response first")
  expect_error(cl_glm(carb ~ wt, family, mtcars, .device = "host"), "needs an OpenCL device")
})

test_that("a prior on the dispersion gives the joint posterior", {
  set.seed(8)
  for (family in list(gaussian(), Gamma("log"))) {
    model <- random_glm(family, 12, 2)
    prior <- model$prior <- cl_prior_independent_normal_gamma(model$prior$mean, model$prior$covariance, 3, 2)
    model$dispersion <- NULL
    fit <- do.call(cl_glm_fit, c(model, draws = 20000, method = "hmc", .device = "host"))
    draws <- cbind(as.matrix(fit), -log(fit$dispersion))
    truth <- quadrature(model, draws, 41, function(model, at) {
      eta <- tcrossprod(model$x, at[, 1:2]) + model$offset
      shape <- outer(model$weights, exp(at[, 3]))
      terms <- switch(family$family,
        gaussian = dnorm(model$y, eta, shape^-0.5, log = TRUE),
        Gamma = dgamma(model$y, shape, shape / exp(eta), log = TRUE)
      )
      colSums(terms) + 3 * at[, 3] - 2 * exp(at[, 3]) - mahalanobis(at[, 1:2], prior$mean, prior$covariance) / 2
    })
    expect_posterior(draws, truth, family$family, effective_size(fit))
  }
  for (rows in list(1:2, 1:32)) {
    draws <- lapply(c("hmc", "exact"), function(method) {
      prior <- cl_prior_normal_gamma(0, 1e-3, 20, 1e4)
      fit <- cl_glm(disp ~ wt + hp, gaussian, mtcars[rows, ], prior, 20000, method = method)
      cbind(as.matrix(fit), fit$dispersion)[seq(1, 20000, 7), ]
    })
    for (j in 1:4) expect_gt(ks.test(unique(draws[[1]][, j]), draws[[2]][, j])$p.value, 1e-3)
  }
  expect_message(fit <- cl_glm(mpg ~ wt, Gamma("log"), mtcars, cl_prior_gamma(1, 0.01)), "Hamiltonian")
  expect_lt(abs(summary(fit)$DIC - AIC(glm(mpg ~ wt, Gamma("log"), mtcars))), 0.6)
  expect_error(cl_glm(carb ~ wt, poisson, mtcars, cl_prior_gamma(1, 1)), "gaussian and Gamma")
  expect_error(cl_glm(mpg ~ wt, gaussian, mtcars, cl_prior_gamma(1, 1), method = "exact"), "Exact draws need")
})
