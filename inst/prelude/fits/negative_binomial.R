# Negative binomial regression, which fits the mean and the shape in turn (Venables and Ripley, 2002, section 7.4).

`MASS::glm.nb` <- function(formula, data = NULL, weights, subset, na.action, ..., control = list(...), model, x, y,
                           contrasts = NULL, init.theta = NULL, link = "log") {
  call <- .written_call("MASS::glm.nb")
  control <- .glm_control(control)
  na_action <- if (!missing(na.action)) list(na.action)
  frame <- .model(formula, data, .quoted(weights), .quoted(subset), NULL, na_action, contrasts)
  written <- .deparsed(link)
  link <- .known(if (isTRUE(written %in% c("log", "sqrt", "identity"))) written else link, "`link`")
  family <- .family(.in_r("count_family", link, init.theta, .otherwise = "`init.theta` must be known before the run"))
  observed <- .checked_observations(frame, family, NULL)
  fit <- .glm_fit(frame$x, observed, .offset_of(frame), NULL, family, control)
  family$kind <- "negbin"
  family$object <- .record("family", link = link)
  likelihood <- function(theta) .negative_binomial_likelihood(observed$y, fit$mu, theta, observed$weights)
  unit <- sqrt(2 * max(1, sum(observed$weights != 0) - fit$qr$rank))
  shape <- .shape_estimate(observed, fit$mu, control$maxit)
  last <- likelihood(shape$theta)
  rounds <- 0L
  repeat {
    rounds <- rounds + 1L
    family$theta <- shape$theta
    observed$start <- fit$mu
    fit <- .glm_fit(frame$x, observed, .offset_of(frame), NULL, family, control)
    shape <- .shape_estimate(observed, observed$start, control$maxit)
    before <- last
    last <- likelihood(shape$theta)
    if (rounds >= control$maxit || abs(last - before) / unit + abs(shape$theta - family$theta) <= control$epsilon) break
  }
  if (rounds >= control$maxit) warning("alternation limit reached")
  fields <- .parts(.glm_record(frame, observed, fit, family, control, call))
  fields$aic <- 2 * (fit$qr$rank + 1 - last)
  fields <- c(fields, list(theta = shape$theta, SE.theta = shape$error, twologlik = 2 * last))
  .instance("record", fields, c("negbin", "glm", "lm"))
}

# Newton's method on the score, from the estimate by moments.
.shape_estimate <- function(observed, mu, limit) {
  .before_loops(limit)
  y <- observed$y
  w <- observed$weights
  theta <- sum(w) / sum(w * (y / mu - 1)^2)
  step <- information <- 1
  steps <- 1L
  while (steps < limit && abs(step) > 2^-13) {
    steps <- steps + 1L
    theta <- abs(theta)
    information <- sum(w * (trigamma(theta) - trigamma(theta + y) - 1 / theta + 2 / (mu + theta) -
                              (y + theta) / (mu + theta)^2))
    step <- sum(w * (digamma(theta + y) - digamma(theta) + log(theta) + 1 - log(theta + mu) -
                       (y + theta) / (mu + theta))) /
      information
    theta <- theta + step
  }
  if (theta < 0) warning("estimate truncated at zero")
  if (steps == limit) warning("iteration limit reached")
  list(theta = max(theta, 0), error = sqrt(1 / information))
}

`MASS::summary.negbin` <- function(object) {
  fields <- c(.parts(summary.glm(object)), .parts(object)[c("theta", "SE.theta", "twologlik")])
  .instance("record", fields, c("summary.negbin", "summary.glm"))
}

`MASS::vcov.negbin` <- function(object) summary.glm(object)$cov.unscaled

`MASS::logLik.negbin` <- function(object) {
  .object(object$twologlik / 2, list(df = object$rank + 1L, nobs = length(object$y)), "logLik")
}

`MASS::anova.negbin` <- function(object, ..., test = "Chisq") {
  if (...length() == 0L) .refuse("anova() compares two or more fits of glm.nb() on the device")
  .omits("heading")
  fits <- list(object, ...)
  .check_comparable(fits)
  at <- order(-.of_each(fits, function(fit) df.residual(fit)))
  of_fits <- function(f) .of_each(fits, f)[at]
  df <- of_fits(function(fit) df.residual(fit))
  likelihoods <- of_fits(function(fit) fit$twologlik)
  .result_table(list(
    Model = of_fits(function(fit) .in_r("right_side_text", formula(fit), .otherwise = "the formulas must be known")),
    theta = of_fits(function(fit) fit$theta), `Resid. df` = df, `   2 x log-lik.` = likelihoods,
    Test = .test_labels(length(fits)), `   df` = .drops(df), `LR stat.` = -.drops(likelihoods),
    `Pr(Chi)` = .chisq_tail(-.drops(likelihoods), .drops(df))
  ), NULL, "Anova")
}

.test_labels <- function(count) .in_r("test_labels", count, .otherwise = "the number of fits must be known")

`MASS::simulate.negbin` <- function(object, nsim = 1) {
  count <- .known(as.integer(nsim), "`nsim`")
  size <- length(object$fitted.values) * count
  draws <- rpois(size, .bare(object$fitted.values) * rgamma(size, object$theta) / object$theta)
  .simulations(object, draws, count, names(object$fitted.values))
}
