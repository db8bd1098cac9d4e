# Linear mixed models by the profiled deviance, and what they share with generalised ones.

`lme4::lmer` <- function(formula, data = NULL, REML = TRUE, ..., subset, weights, offset) {
  .lmer("lmerMod", .written_call("lme4::lmer"), formula, data, REML, .quoted(weights), .quoted(subset),
        .quoted(offset), ...)
}

`lmerTest::lmer` <- function(formula, data = NULL, REML = TRUE, ..., subset, weights, offset) {
  .lmer("lmerModLmerTest", .written_call("lmerTest::lmer"), formula, data, REML, .quoted(weights), .quoted(subset),
        .quoted(offset), ...)
}

.lmer <- function(.class, .call, .formula, .data, .reml, .weights, .subset, .offset, control = NULL, na.action,
                  contrasts = NULL, verbose = 0L) {
  force(.call)
  na_action <- if (!missing(na.action)) list(na.action)
  fit <- function(frame) .lmer_fit(.mixed_model(frame, .checks_of(control), TRUE, .call), .reml, .class)
  .model(.formula, .data, .weights, .subset, .offset, na_action, contrasts, fit, "plan_mixed")
}

.checks_of <- function(control) {
  checks <- .in_r("mixed_checks", control, .otherwise = "`control` must be known before the run")
  if (is.null(checks)) .refuse("of the checks in `control`, only \"stop\" and \"ignore\" are supported") else checks
}

# As in lme4, the columns of the fixed effects that others make up are left out.
.mixed_model <- function(frame, checks, is_linear, call) {
  n <- length(frame$kept)
  if (n == 0L) stop("0 (non-NA) cases")
  terms <- .random_terms(frame)
  lapply(terms, function(term) {
    if (checks$few_levels && term$count < 2L) stop("grouping factors must have > 1 sampled level")
    if (checks$many_levels && term$count >= n + !is_linear) {
      stop("number of levels of each grouping factor must be < number of observations")
    }
    if (checks$many_effects && term$count * ncol(term$z) >= n + !is_linear) {
      stop("number of observations (=", n, ") <= number of random effects (=", term$count * ncol(term$z), ")")
    }
  })
  if (!is.null(frame$weights) && !.likely(all(frame$weights > 0))) .refuse("a mixed model needs weights above zero")
  # With the response, these are the sums that the fit needs anyway.
  is_kept <- !.triangular_form(frame$x, if (is_linear) .shifted_response(frame) else numeric(n), 1e-7)$is_aliased
  if (!.assumed(all(is_kept))) {
    if (checks$rank) stop("Singularity in backsolve at level 0, block 1")
    frame <- .with_columns(frame, is_kept)
  }
  c(.kept_of(frame), frame[c("names", "response", "weights", "offset", "rows")],
    list(design = .random_design(terms), reports_singular = checks$singular, is_kept = is_kept, call = call))
}

.with_columns <- function(model, is_kept) {
  model$x <- model$x[, is_kept, drop = FALSE]
  model$names <- model$names[is_kept]
  model$assign <- model$assign[is_kept]
  model
}

.shifted_response <- function(model) {
  if (is.factor(model$response) || !.likely(NCOL(model$response) == 1L)) stop("response must be numeric")
  .numbers(model$response) - .offset_of(model)
}

# The fixed effects are found as a change from those of least squares, in columns that are orthonormal, so that the
# cross-products lose no digits.
.linear_system <- function(model) {
  y <- .shifted_response(model)
  weights <- if (is.null(model$weights)) .recycle(1, length(y)) else .numbers(model$weights)
  weighted <- function(values) if (is.null(model$weights)) values else values * sqrt(weights)
  ordinary <- .least_squares(weighted(model$x), weighted(y), 1e-7)
  inverse <- .inverse_triangle(ordinary$qr, 0)
  columns <- cbind(model$x %*% inverse, y - .combination(model$x, ordinary$coefficients))
  list(
    products = .cross_products(model$design, columns, weights), start = ordinary$coefficients, inverse = inverse,
    n = length(y), log_scale = -2 * sum(log(abs(.diagonal(inverse)))), log_weights = sum(log(weights))
  )
}

# At theta: the criterion without its terms in sigma, the sum of squares and its degrees of freedom, and the fixed
# effects' covariance over sigma squared.
.linear_solution <- function(design, system, theta, is_restricted) {
  p <- length(system$start)
  factors <- .factors(design, theta, p + 1L)
  solution <- .eliminated(system$products, factors)
  fixed <- system$products$penalised + seq_len(p)
  pivots <- .diagonal(solution$root)
  root <- solution$root[fixed, fixed, drop = FALSE]
  list(
    factors = factors, root = solution$root, squares = pivots[[length(pivots)]]^2, df = system$n - is_restricted * p,
    constant = solution$log_determinant - system$log_weights +
      if (is_restricted) 2 * sum(log(.take(pivots, fixed))) + system$log_scale else 0,
    unscaled = .optional(crossprod(.substitute(root, t(system$inverse), transposed = TRUE)))
  )
}

.profiled <- function(solution) solution$constant + solution$df * (1 + log(2 * pi * solution$squares / solution$df))

.lmer_fit <- function(model, is_restricted, class) {
  design <- model$design
  system <- .linear_system(model)
  found <- .variance_search(design$terms,
                            function(theta) .profiled(.linear_solution(design, system, theta, is_restricted)))
  best <- .linear_solution(design, system, found$x, is_restricted)
  effects <- .solved_effects(system$products, best$factors, best$root)
  sigma <- sqrt(best$squares / best$df)
  beta <- system$start + .combination(system$inverse, effects$fixed)
  fit <- .mixed_record(class, model, found$x, best$factors, effects, beta, best$unscaled * sigma^2, sigma,
                       .profiled(best))
  .extended(fit, class,
    .is_restricted = is_restricted, .y = .numbers(model$response),
    .derivatives = if (class == "lmerModLmerTest") {
      .optional(.variance_derivatives(design, system, found, sigma, is_restricted))
    }
  )
}

.singular_message <- "boundary (singular) fit: see help('isSingular')"

.mixed_record <- function(class, model, theta, factors, effects, beta, covariance, sigma, criterion) {
  design <- model$design
  lambdas <- lapply(design$terms, .reported_lambda, theta)
  eta <- .optional(.combination(model$x, beta) + .offset_of(model) + .random_predictor(design, factors, effects))
  is_reported <- model$reports_singular && any(.of_each(lambdas, .diagonal) < 1e-4)
  if (is_reported) message(.singular_message)
  .record(class,
    .beta = setNames(beta, model$names),
    .covariance = .with_axes(covariance, dim(covariance), list(model$names, model$names)), .sigma = sigma,
    .is_reported_singular = is_reported, .criterion = criterion, .lambdas = lambdas, .eta = setNames(eta, model$rows),
    .effects = .optional(.effects_by_term(design, factors, effects)), .model = model, .call = model$call
  )
}

# A fit of the same kind as `like`.
.fit_again <- function(like, model, is_restricted = like$.is_restricted, class = oldClass(like)) {
  if (inherits(like, "glmerMod")) .glmer_fit(model, like$.family, like$.nodes) else
    .lmer_fit(model, is_restricted, class)
}

`lme4::refit.merMod` <- function(object, newresp) {
  model <- object$.model
  response <- if (is.list(newresp) && .known(length(newresp) == 1L)) newresp[[1L]] else newresp
  if (is.list(response) || !.likely(NROW(response) == length(model$kept) && !anyNA(response))) {
    .refuse("refit() takes one response, with a value for each row that the fit kept")
  }
  model$response <- response
  model$origin$has_old_response <- TRUE
  .fit_again(object, model)
}

`lme4::refitML.merMod` <- function(x) .fit_again(x, x$.model, FALSE)

# A fit that was made before the call has the fields that its estimates give.
.as_record.lmerMod <- function(fit) {
  made <- .in_r("describe_mixed_fit", fit, .otherwise = "a fit must be made in the function, or known before the run")
  if (is.null(made)) .refuse("the `na.action` or random terms of this fit are not supported on the device")
  checks <- list(few_levels = FALSE, many_levels = FALSE, many_effects = FALSE, rank = FALSE, singular = TRUE)
  given <- function(name) if (!is.null(made$frame[[name]])) list(made$frame[[name]])
  model <- .model(made$formula, .as_evaluated(made$frame), given("(weights)"), NULL, given("(offset)"), NULL,
                  made$contrasts, function(frame) .mixed_model(frame, checks, FALSE, made$call), "plan_mixed")
  .record(oldClass(fit),
    .beta = made$beta, .sigma = made$sigma, .lambdas = made$lambdas, .effects = made$effects, .eta = made$eta,
    .is_restricted = made$is_restricted, .family = if (inherits(fit, "glmerMod")) .family(made$family),
    .weights = made$weights, .nodes = .known(made$nodes), .model = model, .call = made$call
  )
}

.as_record.lmerModLmerTest <- .as_record.lmerMod
.as_record.glmerMod <- .as_record.lmerMod
