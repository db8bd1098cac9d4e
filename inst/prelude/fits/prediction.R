# A fit's values for new data, and the variables that remember the data that they were first made from.

predict.lm <- function(object, newdata = NULL, se.fit = FALSE, ..., interval = "none", level = 0.95,
                       type = "response") {
  if (...length() > 0L) {
    .refuse("predict() takes only `newdata`, `se.fit`, `interval`, `level` and `type` on the device")
  }
  if (.choice(type, "response", "terms") == "terms") .refuse("predict() has no `type = \"terms\"` on the device")
  interval <- .known(.choice(interval, "none", "confidence", "prediction"), "`interval`")
  new <- .prediction(object, newdata, object$fitted.values)
  fit <- new$padded(new$values)
  se.fit <- .known(se.fit, "`se.fit`")
  if (interval == "none" && !se.fit) return(fit)
  variance <- .residual_variance(object)
  if (interval != "none") {
    if (interval == "prediction") {
      if (!is.null(.parts(object)$weights)) .refuse("a weighted fit has no prediction interval on the device")
      if (is.null(newdata)) warning("predictions on current data refer to _future_ responses\n")
    }
    spread <- sqrt(new$padded(new$leverages() + (interval == "prediction")) * variance)
    reach <- .bare(spread) * qt((1 + level) / 2, object$df.residual)
    fit <- .table_by_term(fit, c("fit", "lwr", "upr"), .bare(fit) - reach, .bare(fit) + reach)
  }
  if (!se.fit) return(fit)
  errors <- new$padded(sqrt(new$leverages() * variance))
  if (is.null(newdata) && is.null(.parts(object)$weights) && is.null(object$.model$padding)) errors <- .bare(errors)
  list(fit = fit, se.fit = errors, df = object$df.residual, residual.scale = sqrt(variance))
}

predict.glm <- function(object, newdata = NULL, type = "link", se.fit = FALSE) {
  type <- .choice(type, "link", "response", "terms")
  if (type == "terms") .refuse("predict() has no `type = \"terms\"` on the device")
  is_link <- type == "link"
  new <- .prediction(object, newdata, object$linear.predictors)
  eta <- .bare(new$values)
  link <- object$.family$link
  fit <- new$padded(if (is_link) eta else if (is.null(newdata)) object$fitted.values else .link_inverse(link, eta))
  if (!.known(se.fit, "`se.fit`")) return(fit)
  scale <- sqrt(.dispersion(object))
  errors <- sqrt(new$leverages()) * scale * if (is_link) 1 else abs(.link_derivative(link, eta))
  list(fit = fit, se.fit = new$padded(errors), residual.scale = scale)
}

# The linear predictor, for new data or else the fit's `own`. `padded` gives values their rows' names.
.prediction <- function(object, data, own) {
  if (is.null(data)) {
    return(list(
      values = own, leverages = function() .leverages(object$.model$x, object$.qr),
      padded = function(values) .padded(object, setNames(.bare(values), names(own)))
    ))
  }
  new <- .new_design(object, data)
  if (ncol(new$x) != length(object$coefficients)) stop("non-conformable arguments")
  if (object$rank < ncol(new$x)) warning("prediction from a rank-deficient fit may be misleading")
  list(
    values = .combination(new$x, .or_zero(.bare(object$coefficients))) + .offset_of(new),
    leverages = function() .leverages(new$x, object$.qr), padded = function(values) setNames(.bare(values), new$rows)
  )
}

.leverages <- function(x, qr) rowSums((x %*% .inverse_triangle(qr, 0))^2)

# Missing values give missing predictions.
.new_design <- function(fit, data) {
  model <- fit$.model
  plan <- .plan_prediction(model, data)
  variables <- .new_variables(model, data, plan$variables, plan$is_fixed)
  n <- .new_height(variables, data)
  offset <- if (model$has_offset_argument) .among(data, .argument_of(fit, "offset"))
  list(
    x = .design(model$plan, variables, n)$x, offset = .total_offset(model$plan, variables, offset),
    rows = .labels_of_rows(.model_row_ids(data, NULL, n), n)
  )
}

.plan_prediction <- function(model, data) {
  has_basis <- unlist(lapply(model$bases, Negate(is.null)))
  plan <- .in_r("plan_prediction", model$plan, has_basis, names(data), .otherwise = "the fit's formula must be known")
  if (!plan$can_predict) .refuse("predict() takes poly(), scale() and splines for new data only as whole variables")
  plan
}

# The model's variables for new data, with NULL for the response and for predictors that are not wanted.
.new_variables <- function(model, data, codes, is_wanted) {
  is_wanted <- .known(is_wanted)
  c(list(NULL), setNames(.unroll(length(codes), function(k) {
    if (!is_wanted[[k]]) return(NULL)
    x <- .model_variables(setNames(list(.among(data, codes[[k]])), names(codes)[[k]]))[[1L]]
    .like_example(.in_basis(x, model$bases[[k + 1L]]), model$examples[[k + 1L]], names(codes)[[k]])
  }), names(codes)))
}

.new_height <- function(variables, data) {
  heights <- .of_each(variables, function(x) if (!is.null(x)) NROW(x))
  n <- if (is.null(heights)) nrow(data) else heights[[1L]]
  .check_heights(variables, n)
  n
}

.like_example <- function(x, example, label) {
  if (is.factor(x) != is.factor(example) || (!is.factor(x) && NCOL(x) != example)) {
    stop("variable '", label, "' was fitted with another type")
  }
  if (!is.factor(x)) return(x)
  codes <- match(x, levels(example))
  if (any(is.na(codes) & !is.na(x))) stop("factor ", label, " has new levels")
  .with_codes(example, codes)
}

# What a variable remembers. `unscaled` is the formula of its argument, if it is a call of scale().
.basis <- function(variable, unscaled, data) {
  if (inherits(variable, "poly")) return(.other_attributes(variable)[["coefs"]])
  if (inherits(variable, c("bs", "ns"))) {
    kept <- .other_attributes(variable)[c("degree", "knots", "Boundary.knots", "intercept")]
    return(c(kept, list(spline = oldClass(variable)[[1L]])))
  }
  if (is.null(unscaled)) return(NULL)
  .optional({
    x <- as.matrix(.among(data, unscaled))
    list(center = colMeans(x, TRUE), scale = .for_each_column(x, function(column) sd(column, TRUE)))
  })
}

.in_basis <- function(x, basis) {
  if (!is.null(basis$spline)) return(.contents(.spline_columns(x, basis, .known(basis$spline))))
  if (is.null(basis)) x else if (is.null(basis$alpha)) scale(x, basis$center, basis$scale) else .polynomials(x, basis)
}

# Orthogonal polynomials, by the recurrence of Forsythe (1957).
poly <- function(x, ..., degree = 1, coefs = NULL, raw = FALSE, simple = FALSE) {
  if (...length() > 0L) degree <- ..1
  if (...length() > 1L || is.matrix(x) || !.likely(length(degree) == 1L)) .refuse("poly() takes one variable")
  if (degree < 1) stop("'degree' must be at least 1")
  degrees <- seq_len(degree)
  x <- .numbers(x)
  if (.known(raw, "`raw`")) {
    coefs <- NULL
    columns <- outer(x, degrees, "^")
  } else {
    if (is.null(coefs)) coefs <- .recurrence(x, length(degrees))
    columns <- .polynomials(x, coefs)
  }
  colnames(columns) <- .on_demand(length(degrees), .row_labels(99L)[degrees])
  if (.known(simple, "`simple`")) return(columns)
  .object(columns, c(if (!is.null(coefs)) list(coefs = coefs), list(degree = degrees)), c("poly", "matrix"))
}

.recurrence <- function(x, degree) {
  if (anyNA(x)) stop("missing values are not allowed in 'poly'")
  centre <- .mean(x)
  alpha <- numeric(degree)
  norm2 <- c(1, length(x), alpha)
  before <- 0 * x
  last <- before + 1
  for (k in seq_len(degree)) {
    shift <- sum((x - centre) * last^2) / norm2[[k + 1L]]
    raised <- (x - centre - shift) * last
    following <- raised - norm2[[k + 1L]] / norm2[[k]] * before
    alpha[[k]] <- centre + shift
    norm2[[k + 2L]] <- sum(following^2)
    if (norm2[[k + 2L]] <= 1e-20 * sum(((x - centre) * last)^2)) {
      stop("'degree' must be less than number of unique points")
    }
    before <- last
    last <- following
  }
  list(alpha = alpha, norm2 = norm2)
}

.polynomials <- function(x, coefs) {
  x <- .numbers(x)
  columns <- matrix(0, length(x), length(coefs$alpha))
  before <- numeric(length(x))
  last <- before + 1
  for (k in seq_along(coefs$alpha)) {
    following <- (x - coefs$alpha[[k]]) * last - coefs$norm2[[k + 1L]] / coefs$norm2[[k]] * before
    columns[, k] <- following / sqrt(coefs$norm2[[k + 2L]])
    before <- last
    last <- following
  }
  columns
}

simulate.lm <- function(object, nsim = 1) {
  count <- .known(as.integer(nsim), "`nsim`")
  mu <- .recycle(.bare(object$fitted.values), length(object$fitted.values) * count)
  kind <- .known(if (inherits(object, "glm")) object$family$family else "gaussian", "the family")
  w <- if (inherits(object, "glm")) .bare(object$prior.weights) else .prior_weights(object)
  draws <- if (kind == "gaussian") rnorm(length(mu), mu, sqrt(deviance(object) / object$df.residual / w)) else
    .drawn_responses(kind, object$.model, mu, .recycle(w, length(mu)))
  .simulations(object, draws, count, names(object$fitted.values))
}

# The draws are those of each simulation in turn.
.simulations <- function(fit, draws, count, rows) {
  .omits("seed")
  if (!is.null(fit$.model$padding)) .refuse("simulate() does not take a fit with `na.exclude`")
  n <- length(fit$.model$kept)
  columns <- .unroll(count, function(k) .at_rows(draws, (k - 1L) * n + seq_len(n)))
  .result_table(setNames(columns, paste0("sim_", seq_len(count))), rows)
}

# In the form of the fit's own response: numbers, a factor, or successes and failures.
.drawn_responses <- function(kind, model, mu, w) {
  like <- model$examples[[1L]]
  if (kind == "poisson") return(if (.likely(all(w == 1))) rpois(length(mu), mu) else .refuse("counts take no weights"))
  if (kind != "binomial") .refuse("simulate() takes the gaussian, binomial and poisson families")
  if (any(w != round(w))) stop("cannot simulate from non-integer prior.weights")
  successes <- rbinom(length(mu), w, mu)
  if (is.factor(like)) {
    if (!.likely(all(w == 1) && nlevels(like) == 2L)) .refuse("simulate() takes a factor of two levels, unweighted")
    return(.with_codes(like, successes + 1L))
  }
  if (.known(like == 1L, "the form of the response")) return(successes / w)
  .with_axes(c(successes, w - successes), c(length(mu), 2L), list(NULL, colnames(model$origin$columns[[1L]])))
}
