# CLSTATS_TEST_GLM=long takes more draws, and calibrates every family on every device.
is_long <- Sys.getenv("CLSTATS_TEST_GLM") == "long"

test_that("every family and link agrees with quadrature", {
  set.seed(1)
  for (family in glm_families) {
    for (columns in 1:3) {
      expect_exact(random_glm(family, 18, columns), c(201, 61, 27)[columns], draws = if (is_long) 1e6 else 20000)
    }
  }
})

test_that("any grid gives the posterior, and a finer one takes fewer candidates", {
  set.seed(2)
  model <- random_glm(binomial(), 30, 2)
  candidates <- vapply(c(1, 2, 3, 20), function(points) {
    fit <- expect_exact(model, 61, points = points)[[1]]
    expect_identical(fit$grid, rep(as.integer(points), 2))
    mean(fit$candidates)
  }, 0)
  expect_all(diff(candidates) < 0)
  expect_equal(candidates[2:3], c(1.315, 1.128)^2, tolerance = 0.08)
})

test_that("separated data and empty cells give the posterior, however vague the prior", {
  set.seed(3)
  x <- cbind(1, seq(-3, 4, length.out = 20))
  for (variance in c(4, 1e4)) {
    prior <- cl_prior_normal(c(0, 0), diag(variance, 2))
    for (link in c("logit", "probit", "cloglog")) {
      expect_exact(list(x = x, y = as.double(x[, 2] > 1), family = binomial(link), prior = prior), 161)
    }
  }
  empty <- list(x = cbind(1, rep(0:1, 4)), y = c(3, 0, 5, 0, 2, 0, 4, 0), family = poisson(), prior = prior)
  expect_exact(empty, 301)
})

test_that("a steep wall in several dimensions leaves few candidates, and the right posterior", {
  set.seed(2)
  x <- cbind(1, matrix(rnorm(200 * 4), 200))
  model <- list(x = x, y = as.double(x[, 2] > 0), family = binomial(), prior = cl_prior_normal(rep(0, 5), diag(1e4, 5)))
  fit <- do.call(cl_glm_fit, c(model, draws = 2000, points = 4, .device = "host"))
  expect_lt(mean(fit$candidates), 10)

  # Importance sampling, from a wide t distribution.
  standard <- matrix(rnorm(5e5), ncol = 5) / sqrt(rchisq(1e5, 4) / 4)
  at <- sweep(standard %*% chol(vcov(fit)), 2, coef(fit), "+")
  signs <- 2 * model$y - 1
  log_weights <- 4.5 * log1p(rowSums(standard^2) / 4) - rowSums(at^2) / 2e4
  for (i in seq_along(signs)) log_weights <- log_weights + plogis(signs[i] * drop(at %*% x[i, ]), log.p = TRUE)
  expect_posterior(as.matrix(fit), list(at = at, weights = proportions(exp(log_weights))))
})

test_that("collinear columns and n < p give the posterior", {
  set.seed(4)
  for (family in list(binomial(), poisson(), gaussian())) {
    collinear <- random_glm(family, 18, 3)
    collinear$x[, 3] <- 2 * collinear$x[, 2] - 1
    expect_exact(collinear, 27)
    expect_exact(random_glm(family, 2, 3), 35)
  }

  wide <- random_glm(binomial(), 4, 400)
  wide$x <- wide$x / 20
  wide$prior <- cl_prior_normal(rep(0, 400), diag(400))
  at <- matrix(rnorm(400 * 20000), ncol = 400)
  draws <- as.matrix(do.call(cl_glm_fit, c(wide, draws = 1000, .device = "host")))
  weights <- exp(log_posterior(wide, at) + rowSums(at^2) / 2)
  directions <- cbind(t(wide$x), diag(400)[, 1:3])
  expect_posterior(draws %*% directions, list(at = at %*% directions, weights = weights / sum(weights)))
})

test_that("badly scaled predictors give the posterior", {
  set.seed(5)
  for (family in list(binomial(), poisson(), gaussian())) {
    model <- random_glm(family, 18, 3)
    model$prior <- cl_prior_normal(c(0, 0, 0), diag(100, 3))
    model$x <- sweep(model$x, 2, c(1, 1e11, 1e-9), "*")
    expect_exact(model, 29)
  }

  # The default prior follows the predictors' units and origin.
  data <- data.frame(y = rbinom(40, 1, 0.4), x = rnorm(40))
  slopes <- function(formula) withr::with_seed(1, as.matrix(cl_glm(formula, binomial, data, .device = "host"))[, 2])
  expect_equal(slopes(y ~ I(1e-3 * x + 1e5)) * 1e-3, slopes(y ~ x), tolerance = 1e-5)
})

test_that("a normal-gamma prior gives its conjugate posterior", {
  set.seed(6)
  for (rows in c(2, 15)) {
    model <- random_glm(gaussian(), rows, 3)
    prior <- model$prior <- cl_prior_normal_gamma(model$prior$mean, model$prior$covariance, shape = 4, rate = 3)
    model$dispersion <- NULL
    y <- model$y - model$offset
    precision <- solve(prior$covariance) + crossprod(model$x, model$weights * model$x)
    mean <- drop(solve(precision, solve(prior$covariance, prior$mean) + crossprod(model$x, model$weights * y)))
    rate <- 3 + (sum(model$weights * (y - model$x %*% mean)^2) + mahalanobis(mean, prior$mean, prior$covariance)) / 2
    for (device in glm_devices()) {
      fit <- do.call(cl_glm_fit, c(model, draws = 20000, .device = device))
      expect_equal(unname(fit$mode), mean)
      expect_gt(ks.test(1 / fit$dispersion, "pgamma", 4 + rows / 2, rate)$p.value, 1e-3)
      distances <- mahalanobis(as.matrix(fit), mean, precision, inverted = TRUE) / fit$dispersion
      expect_gt(ks.test(distances, "pchisq", 3)$p.value, 1e-3)
    }
  }
})

# If the truth is drawn from the prior, its rank among exact posterior draws is uniform (Talts and others, 2018).
test_that("simulation-based calibration passes with 8 coefficients", {
  set.seed(7)
  prior <- cl_prior_normal(rep(0.1, 8), 0.2 * 0.4^abs(outer(1:8, 1:8, "-")))
  for (family in glm_families[if (is_long) c(1:3, 5, 7:8) else 1]) {
    for (device in if (is_long) glm_devices() else "host") {
      ranks <- replicate(if (is_long) 2000 else 300, {
        truth <- prior$mean + drop(rnorm(8) %*% chol(prior$covariance))
        model <- list(x = cbind(1, matrix(rnorm(40 * 7), 40)), family = family, prior = prior)
        model$y <- random_response(family, drop(model$x %*% truth), 1, 1)
        at <- rbind(truth, as.matrix(do.call(cl_glm_fit, c(model, draws = 19, dispersion = 1, .device = device))))
        apply(cbind(at, log_posterior(model, at)), 2, rank)[1, ]
      })
      p_values <- apply(ranks, 1, function(ranks) chisq.test(tabulate(ranks, 20))$p.value)
      expect_gt(min(p_values), 1e-4, label = label_of(family, device))
    }
  }
})

test_that("draws are independent, and a seed gives the same ones on every device", {
  set.seed(8)
  model <- random_glm(poisson(), 40, 4)
  draws_on <- function(device) as.matrix(do.call(cl_glm_fit, c(model, draws = 5000, .device = device)))
  first <- withr::with_seed(1, draws_on("host"))
  for (device in glm_devices()) {
    expect_equal(withr::with_seed(1, draws_on(device)), first)
    expect_identical(withr::with_seed(1, draws_on(device)), withr::with_seed(1, draws_on(device)))
  }
  expect_all(!(draws_on("host") %in% first))
  expect_lt(max(abs(cor(first[-1, ], first[-5000, ]))), 4.5 / sqrt(5000))
})

test_that("the objective is the negative log posterior, and the gradient is its derivative", {
  set.seed(9)
  for (family in glm_families) {
    model <- random_glm(family, 25, 3)
    at <- matrix(rnorm(60), 20) * seq(0.1, 12, length.out = 20)
    slopes <- sapply(1:3, function(j) {
      step <- 1e-6 * (col(at) == j)
      (log_posterior(model, at - step) - log_posterior(model, at + step)) / 2e-6
    })
    for (device in glm_devices()) {
      objective <- do.call(cl_glm_objective, c(list(at), model, .device = device))
      ratios <- (objective$value - objective$value[1]) / (log_posterior(model, at)[1] - log_posterior(model, at))
      expect_equal(ratios[-1], rep(1, 19), tolerance = 1e-12, label = label_of(family, device))
      expect_lt(max(abs(objective$gradient - slopes) / rowSums(abs(slopes))), 1e-7)
    }
  }
})

test_that("the objective takes any number of coefficients and of points", {
  set.seed(10)
  for (size in list(c(rows = 5, columns = 700, points = 3), c(4000, 2, 4500), c(5, 2, 0))) {
    x <- matrix(rnorm(size[1] * size[2]), size[1])
    y <- rnorm(size[1])
    at <- matrix(rnorm(size[3] * size[2]), ncol = size[2])
    misses <- t(tcrossprod(x, at) - y)
    for (device in glm_devices()) {
      objective <- cl_glm_objective(at, x, y, gaussian, cl_prior_normal(0, 4), .device = device)
      expect_equal(objective$value, rowSums(misses^2) / 2 + rowSums(at^2) / 8)
      expect_equal(unname(objective$gradient), misses %*% x + at / 4)
    }
  }
  expect_identical(cl_glm_objective(800, 1, 1, poisson, cl_prior_normal(0, 1), .device = "host")$value, Inf)
})
