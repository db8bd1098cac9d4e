# The distributions and links of glm(). Means and derivatives are kept from their limits just as R keeps them.

.epsilon <- 2^-52

# The response as numbers, its prior weights, the trials behind a proportion, and the means to start from.
.observations <- function(family, response, weights) {
  kind <- family$kind
  n <- NROW(response)
  weights <- if (is.null(weights)) .recycle(1, n) else .numbers(weights)
  if (kind == "binomial" && !family$is_bare) return(.proportions(family$is_quasi, response, weights))
  if (is.factor(response) || !.likely(NCOL(response) == 1L)) .refuse("this family needs a numeric vector as response")
  y <- .numbers(response)
  if (family$is_bare) {
    is_valid <- switch(kind, gaussian = TRUE, binomial = y >= 0 & y <= 1, poisson = y >= 0, y > 0)
    if (!.likely(all(is_valid))) .refuse("the response must be in the range that the variance of quasi() calls for")
    start <- switch(kind, binomial = pmax(pmin(y, 0.999), 0.001), poisson = y + 0.1 * (y == 0), y)
    return(list(y = y, weights = weights, trials = 1, start = start))
  }
  if (kind == "poisson" && any(y < 0)) {
    stop("negative values not allowed for the '", if (family$is_quasi) "quasiPoisson" else "Poisson", "' family")
  }
  if (kind == "negbin" && any(y < 0)) stop("negative values not allowed for the negative binomial family")
  if (kind == "Gamma" && any(y <= 0)) stop("non-positive values not allowed for the 'Gamma' family")
  if (kind == "inverse.gaussian" && any(y <= 0)) {
    stop("positive values only are allowed for the 'inverse.gaussian' family")
  }
  list(y = y, weights = weights, trials = 1, start = switch(kind, poisson = y + 0.1, negbin = y + (y == 0) / 6, y))
}

.proportions <- function(is_quasi, response, weights) {
  is_fractional <- function(counts) !is_quasi && any(abs(counts - round(counts)) > 1e-3)
  if (.known(NCOL(response) == 1L, "the form of the response")) {
    y <- if (is.factor(response)) as.double(as.integer(response) != 1L) else .numbers(response)
    y <- .pick(weights == 0, 0, y) + 0
    if (any(y < 0 | y > 1)) stop("y values must be 0 <= y <= 1")
    if (is_fractional(weights * y)) warning("non-integer #successes in a binomial glm!")
    return(list(y = y, weights = weights, trials = 1, start = (weights * y + 0.5) / (weights + 1)))
  }
  if (ncol(response) != 2L) stop("for the 'binomial' family, y must be a vector of 0 and 1's or a 2 column matrix")
  if (is_fractional(.numbers(response))) warning("non-integer counts in a binomial glm!")
  trials <- .numbers(response[, 1L]) + .numbers(response[, 2L])
  y <- .pick(trials == 0, 0, .numbers(response[, 1L]) / trials) + 0
  list(y = y, weights = weights * trials, trials = trials, start = (trials * y + 0.5) / (trials + 1))
}

.variance_function <- function(family, mu) {
  switch(family$kind,
    gaussian = 1, binomial = mu * (1 - mu), poisson = mu, negbin = mu + mu^2 / family$theta, Gamma = mu^2, mu^3
  )
}

.unit_deviances <- function(family, y, mu, weights) {
  log_ratio <- function(a, b) log(.pick(a == 0, 1, a / b) + 0)
  switch(family$kind,
    gaussian = weights * (y - mu)^2,
    binomial = suppressWarnings(2 * weights * (y * log_ratio(y, mu) + (1 - y) * log_ratio(1 - y, 1 - mu))),
    poisson = 2 * weights * (y * log_ratio(y, mu) - (y - mu)),
    negbin = 2 * weights *
      (y * log(pmax(y, 1) / mu) - (y + family$theta) * log((y + family$theta) / (mu + family$theta))),
    Gamma = -2 * weights * (log_ratio(y, mu) - (y - mu) / mu),
    weights * (y - mu)^2 / (y * mu^2)
  )
}

# A function of the means. Of a binary response, each row needs one logarithm and not two.
.deviance_function <- function(family, y, weights) {
  is_binary <- family$kind == "binomial" && all(y == 0 | y == 1)
  function(mu) {
    if (.usually(is_binary)) {
      -2 * sum(weights * suppressWarnings(log(.pick(y == 1, mu, 1 - mu) + 0)))
    } else {
      sum(.unit_deviances(family, y, mu, weights))
    }
  }
}

# With 2 more where there is a dispersion to estimate.
.minus_twice_likelihood <- function(family, observed, fit) {
  y <- observed$y
  w <- observed$weights
  switch(family$kind,
    gaussian = length(y) * (log(fit$deviance / length(y) * 2 * pi) + 1) + 2 - sum(log(w)),
    poisson = -2 * sum(dpois(y, fit$mu, log = TRUE) * w),
    negbin = -2 * .negative_binomial_likelihood(y, fit$mu, family$theta, w),
    inverse.gaussian = sum(w) * (1 + log(fit$deviance / sum(w) * 2 * pi)) + 3 * sum(log(y) * w) + 2,
    binomial = {
      trials <- if (any(observed$trials > 1)) .recycle(observed$trials, length(y)) else w
      -2 * sum(.pick(trials > 0, w / trials, 0) * dbinom(round(trials * y), round(trials), fit$mu, log = TRUE))
    },
    {
      dispersion <- fit$deviance / sum(w)
      -2 * sum(dgamma(y, 1 / dispersion, scale = fit$mu * dispersion, log = TRUE) * w) + 2
    }
  )
}

.negative_binomial_likelihood <- function(y, mu, theta, w) {
  sum(w * (lgamma(theta + y) - lgamma(theta) - lgamma(y + 1) + theta * log(theta) + y * log(mu + (y == 0)) -
    (theta + y) * log(theta + mu)))
}

.is_in_range <- function(family, eta, mu) {
  is_mean <- switch(family$kind, gaussian = , inverse.gaussian = TRUE, binomial = mu > 0 & mu < 1, mu > 0)
  is_predictor <- switch(family$link, inverse = eta != 0, sqrt = , `1/mu^2` = eta > 0, TRUE)
  all(is.finite(eta) & is.finite(mu) & is_mean & is_predictor)
}

.link <- function(link, mu) {
  switch(link,
    logit = log(mu / (1 - mu)), probit = qnorm(mu), cloglog = log(-log(1 - mu)), log = suppressWarnings(log(mu)),
    cauchit = qcauchy(mu), sqrt = sqrt(mu), inverse = 1 / mu, `1/mu^2` = 1 / mu^2, mu
  )
}

.link_inverse <- function(link, eta) {
  switch(link,
    logit = {
      odds <- .pick(eta < -30, .epsilon, .pick(eta > 30, 1 / .epsilon, exp(eta))) + 0
      odds / (1 + odds)
    },
    probit = pnorm(pmin(pmax(eta, .lowest_probit), -.lowest_probit)),
    cloglog = pmax(pmin(-expm1(-exp(eta)), 1 - .epsilon), .epsilon),
    cauchit = pcauchy(pmin(pmax(eta, .lowest_cauchit), -.lowest_cauchit)),
    log = pmax(exp(eta), .epsilon), sqrt = eta^2, inverse = 1 / eta, `1/mu^2` = 1 / sqrt(eta), eta
  )
}

.lowest_probit <- stats::qnorm(.epsilon)
.lowest_cauchit <- stats::qcauchy(.epsilon)

.link_derivative <- function(link, eta) {
  switch(link,
    logit = .pick(abs(eta) > 30, .epsilon, exp(eta) / (1 + exp(eta))^2) + 0,
    probit = pmax(dnorm(eta), .epsilon), cauchit = pmax(dcauchy(eta), .epsilon), `1/mu^2` = -1 / (2 * eta^1.5),
    cloglog = pmax(exp(pmin(eta, 700)) * exp(-exp(pmin(eta, 700))), .epsilon),
    log = pmax(exp(eta), .epsilon), sqrt = 2 * eta, inverse = -1 / eta^2, .recycle(1, length(eta))
  )
}

# A family's own functions, such as `binomial()$linkinv`, under the names that R/host.R gives them.
for (.name in clstats:::standard_links) {
  assign(paste0(".", .name, "$linkfun"), eval(bquote(function(mu) .link(.(.name), mu))))
  assign(paste0(".", .name, "$linkinv"), eval(bquote(function(eta) .link_inverse(.(.name), eta))))
  assign(paste0(".", .name, "$mu.eta"), eval(bquote(function(eta) .link_derivative(.(.name), eta))))
}
