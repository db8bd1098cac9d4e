# The distributions and links of glm(). Means and derivatives are kept from their limits just as R keeps them.

.epsilon <- 2^-52

# The response as numbers, its prior weights, the trials behind a proportion, and the means to start from.
.observations <- function(kind, is_quasi, response, weights) {
  n <- NROW(response)
  weights <- if (is.null(weights)) .recycle(1, n) else .numbers(weights)
  if (kind == "binomial") return(.proportions(is_quasi, response, weights))
  if (is.factor(response) || !.likely(NCOL(response) == 1L)) .refuse("this family needs a numeric vector as response")
  y <- .numbers(response)
  if (kind == "poisson" && any(y < 0)) {
    stop("negative values not allowed for the '", if (is_quasi) "quasiPoisson" else "Poisson", "' family")
  }
  if (kind == "Gamma" && any(y <= 0)) stop("non-positive values not allowed for the 'Gamma' family")
  list(y = y, weights = weights, trials = 1, start = if (kind == "poisson") y + 0.1 else y)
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

.variance_function <- function(kind, mu) switch(kind, gaussian = 1, binomial = mu * (1 - mu), poisson = mu, mu^2)

.unit_deviances <- function(kind, y, mu, weights) {
  log_ratio <- function(a, b) log(.pick(a == 0, 1, a / b) + 0)
  switch(kind,
    gaussian = weights * (y - mu)^2,
    binomial = suppressWarnings(2 * weights * (y * log_ratio(y, mu) + (1 - y) * log_ratio(1 - y, 1 - mu))),
    poisson = 2 * weights * (y * log_ratio(y, mu) - (y - mu)),
    -2 * weights * (log_ratio(y, mu) - (y - mu) / mu)
  )
}

# With 2 more where there is a dispersion to estimate.
.minus_twice_likelihood <- function(kind, observed, fit) {
  y <- observed$y
  w <- observed$weights
  switch(kind,
    gaussian = length(y) * (log(fit$deviance / length(y) * 2 * pi) + 1) + 2 - sum(log(w)),
    poisson = -2 * sum(dpois(y, fit$mu, log = TRUE) * w),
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

.is_in_range <- function(kind, link, eta, mu) {
  is_mean <- switch(kind, gaussian = TRUE, binomial = mu > 0 & mu < 1, mu > 0)
  is_predictor <- switch(link, inverse = eta != 0, sqrt = eta > 0, TRUE)
  all(is.finite(eta) & is.finite(mu) & is_mean & is_predictor)
}

.link <- function(link, mu) {
  switch(link,
    logit = log(mu / (1 - mu)), probit = qnorm(mu), cloglog = log(-log(1 - mu)), log = suppressWarnings(log(mu)),
    sqrt = sqrt(mu), inverse = 1 / mu, mu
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
    log = pmax(exp(eta), .epsilon), sqrt = eta^2, inverse = 1 / eta, eta
  )
}

.lowest_probit <- stats::qnorm(.epsilon)

.link_derivative <- function(link, eta) {
  switch(link,
    logit = .pick(abs(eta) > 30, .epsilon, exp(eta) / (1 + exp(eta))^2) + 0,
    probit = pmax(dnorm(eta), .epsilon),
    cloglog = pmax(exp(pmin(eta, 700)) * exp(-exp(pmin(eta, 700))), .epsilon),
    log = pmax(exp(eta), .epsilon), sqrt = 2 * eta, inverse = -1 / eta^2, .recycle(1, length(eta))
  )
}
