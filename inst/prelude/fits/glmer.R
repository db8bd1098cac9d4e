# Generalised linear mixed models, by Laplace's approximation or by adaptive quadrature with some `nodes`.

`lme4::glmer` <- function(formula, data = NULL, family = "gaussian", control = NULL, ..., nAGQ = 1L, subset, weights,
                          na.action, offset, contrasts = NULL) {
  call <- .written_call("lme4::glmer")
  if (...length() > 0L) .refuse("glmer() takes no starting values on the device")
  nodes <- .known(as.integer(nAGQ), "`nAGQ`")
  family <- .family(family)
  if (family$has_dispersion) .refuse("glmer() takes the binomial and poisson families on the device")
  na_action <- if (!missing(na.action)) list(na.action)
  fit <- function(frame) .glmer_fit(.mixed_model(frame, .checks_of(control), FALSE, call), family, nodes)
  .model(formula, data, .quoted(weights), .quoted(subset), .quoted(offset), na_action, contrasts, fit, "plan_mixed")
}

# The fixed effects are a change from those of glm(), in units of its standard errors. They are searched for with theta,
# or with no nodes are found with the random effects.
.glmer_fit <- function(model, family, nodes) {
  design <- model$design
  if (nodes > 1L && (length(design$terms) > 1L || ncol(design$z) > 1L)) {
    stop("nAGQ > 1 is only available for models with a single, scalar random-effects term")
  }
  observed <- .observations(family, model$response, model$weights)
  if (all(observed$y == observed$y[[1L]])) stop("Response is constant")
  plain <- .irls(model$x, observed, .offset_of(model), NULL, family, list(epsilon = 1e-6, maxit = 8L))
  inverse <- .inverse_triangle(plain$qr, 0)
  p <- ncol(inverse)
  k <- sum(.of_each(design$terms, function(term) length(term$places)))
  fixed <- k + seq_len(p)
  free <- if (nodes == 0L) model$x %*% inverse
  beta_of <- function(change) plain$coefficients + .combination(inverse, change)
  effects <- list(main = matrix(0, ncol(design$z), design$count), fixed = numeric(p * (nodes == 0L)),
                  dense = numeric(if (is.null(design$dense)) 0L else ncol(design$dense)))
  mode_at <- function(x) {
    beta <- if (nodes == 0L) plain$coefficients else beta_of(.take(x, fixed))
    known <- .combination(model$x, beta) + .offset_of(model)
    factors <- .factors(design, x, length(effects$fixed) + 1L)
    mode <- .conditional_mode(design, factors, known, free, observed, family, effects)
    if (nodes > 1L) mode$criterion <- .by_quadrature(design, factors, known, observed, family, mode, nodes)
    c(mode, list(factors = factors))
  }
  found <- .variance_search(design$terms, more = if (nodes > 0L) numeric(p), function(x) {
    mode <- mode_at(x)
    if (is.finite(mode$criterion)) effects <<- mode$effects
    mode$criterion
  })
  best <- .optional(mode_at(found$x))
  covariance <- .optional(if (nodes == 0L) {
    own <- length(effects$dense) + seq_len(p)
    crossprod(.substitute(best$root[own, own, drop = FALSE], t(inverse), transposed = TRUE))
  } else {
    curvature <- .central_differences(function(x) mode_at(x)$criterion, found$x, 2e-3 * found$units, 1L)$hessian *
      outer(found$units, found$units)
    2 * inverse %*% .swept_inverse(curvature)[fixed, fixed, drop = FALSE] %*% t(inverse)
  })
  # lme4 leaves this out of a likelihood by quadrature.
  saturated <- if (nodes > 1L) 0 else .optional(.minus_twice_likelihood(family, observed, plain) - plain$deviance)
  fit <- .mixed_record("glmerMod", model, found$x, best$factors, best$effects,
                       beta_of(if (nodes == 0L) best$effects$fixed else .take(found$x, fixed)), covariance, 1,
                       found$value + saturated)
  deviances <- .optional(.unit_deviances(family, observed$y, .link_inverse(family$link, .bare(fit$.eta)),
                                         observed$weights))
  .extended(fit, "glmerMod",
    .is_restricted = FALSE, .y = observed$y, .family = family, .deviances = deviances, .weights = observed$weights,
    .nodes = nodes
  )
}

# Penalised reweighted least squares, from the effects given, with steps halved until they gain. Any `free` columns get
# fixed effects too.
.conditional_mode <- function(design, factors, known, free, observed, family, effects) {
  .before_loops(factors, known, free)
  trial <- effects
  least <- Inf
  step <- 0L
  while (step < 100L) {
    step <- step + 1L
    fitted <- .random_predictor(design, factors, trial)
    if (!is.null(free)) fitted <- fitted + .combination(free, trial$fixed)
    mu <- .link_inverse(family$link, known + fitted)
    deviance <- sum(.unit_deviances(family, observed$y, mu, observed$weights)) + sum(trial$main^2) + sum(trial$dense^2)
    if (!isTRUE(deviance <= least + 1e-9 * abs(least))) {
      if (step == 1L) break
      trial <- lapply(c(main = "main", fixed = "fixed", dense = "dense"), function(k) (trial[[k]] + effects[[k]]) / 2)
      next
    }
    effects <- trial
    least <- deviance
    derivative <- .link_derivative(family$link, known + fitted)
    weights <- observed$weights * derivative^2 / .variance_function(family, mu)
    working <- .plain_matrix(fitted + (observed$y - mu) / derivative)
    products <- .cross_products(design, if (is.null(free)) working else cbind(free, working), weights)
    solution <- .eliminated(products, factors, 1 + products$whole[[length(products$whole)]])
    trial <- .solved_effects(products, factors, solution$root)[c("main", "fixed", "dense")]
    if (isTRUE(max(abs(trial$main - effects$main), abs(trial$dense - effects$dense),
                   abs(trial$fixed - effects$fixed)) < 1e-10)) {
      return(list(criterion = deviance + solution$log_determinant, effects = trial, root = solution$root,
                  curvatures = 1 + factors$main[[1L]]^2 * products$blocks[1L, ]))
    }
  }
  size <- length(effects$dense) + length(effects$fixed) + 1L
  list(criterion = Inf, effects = effects, root = diag(1, size), curvatures = .recycle(1, design$count))
}

# Each level's integral over its one effect, at nodes around the mode (Liu and Pierce, 1994, Biometrika 81, 624-629).
.by_quadrature <- function(design, factors, known, observed, family, mode, nodes) {
  rule <- .in_r("gauss_hermite", nodes)
  deviances_at <- function(z) {
    effects <- list(main = mode$effects$main + z / sqrt(mode$curvatures))
    mu <- .link_inverse(family$link, known + .random_predictor(design, factors, effects))
    .totals_by(.unit_deviances(family, observed$y, mu, observed$weights), design$codes, design$count) +
      .bare(effects$main)^2
  }
  at_mode <- deviances_at(0)
  ratios <- numeric(design$count)
  for (k in seq_along(rule$nodes)) {
    ratios <- ratios + rule$weights[[k]] * exp((at_mode + rule$nodes[[k]]^2 - deviances_at(rule$nodes[[k]])) / 2)
  }
  mode$criterion - 2 * sum(log(ratios))
}
