# Linear models. A fit is a record; its hidden `.qr` is what .triangular_form() gave, and `.model` what predict() needs.

lm <- function(formula, data = NULL, subset, weights, na.action, method = "qr", model, x = FALSE, y = FALSE, qr,
               singular.ok = TRUE, contrasts = NULL, offset) {
  call <- .written_call("lm")
  if (method != "qr") .refuse("lm() has only the method \"qr\"")
  na_action <- if (!missing(na.action)) list(na.action)
  frame <- .model(formula, data, .quoted(weights), .quoted(subset), .quoted(offset), na_action, contrasts)
  if (!.assumed(NCOL(frame$response) == 1L)) return(.fit_of_responses(frame))
  fit <- .linear_fit(frame, call)
  if (!singular.ok && anyNA(fit$coefficients)) stop("singular fit encountered")
  if (.known(x, "`x`")) fit$x <- model.matrix(fit)
  if (.known(y, "`y`")) fit$y <- setNames(frame$response, frame$rows)
  fit
}

# A column of coefficients for each column of the response. It has no hidden fields, so other methods refuse it.
.fit_of_responses <- function(frame) {
  is_plain <- is.null(frame$weights) && is.null(frame$offset) && is.null(frame$padding)
  if (!is_plain || !.likely(NCOL(frame$response) > 1L)) {
    .refuse("a fit of several responses takes no weights, offset or `na.exclude` on the device")
  }
  y <- `rownames<-`(frame$response, frame$rows)
  fit <- lm.fit(`colnames<-`(frame$x, frame$names), y)
  .instance("record", .parts(fit)[c("coefficients", "residuals", "rank", "fitted.values", "df.residual")],
            c("mlm", "lm"))
}

.linear_fit <- function(frame, call) {
  if (is.factor(frame$response) || !.likely(NCOL(frame$response) == 1L)) {
    .refuse("the response of lm() must be a numeric vector")
  }
  observed <- .numbers(frame$response)
  w <- frame$weights
  if (!is.null(w) && any(w < 0)) stop("missing or negative weights not allowed")
  if (length(observed) == 0L) stop("0 (non-NA) cases")
  target <- if (is.null(frame$offset)) observed else observed - frame$offset
  scaled <- function(values) if (is.null(w)) values else values * sqrt(.numbers(w))
  fit <- .least_squares(scaled(frame$x), scaled(target), 1e-7)
  residuals <- .optional(target - .combination(frame$x, .or_zero(fit$coefficients)))
  .record("lm",
    coefficients = setNames(fit$coefficients, frame$names), residuals = setNames(residuals, frame$rows),
    rank = fit$qr$rank, fitted.values = setNames(observed - residuals, frame$rows), weights = w, offset = frame$offset,
    df.residual = (if (is.null(w)) length(observed) else sum(w != 0)) - fit$qr$rank,
    assign = frame$assign, .qr = fit$qr, .model = .kept_of(frame), .call = call
  )
}

.extended <- function(.fit, .classes, ...) .instance("record", c(.parts(.fit), list(...)), .classes)

.least_squares <- function(x, y, tol) {
  qr <- .triangular_form(x, y, tol)
  list(coefficients = .bare(.coefficients(qr, NA_real_)), qr = qr[c("triangle", "effects", "is_aliased", "rank")])
}

.or_zero <- function(coefficients) .pick(is.na(coefficients), 0, coefficients) + 0
.combination <- function(x, coefficients) .bare(x %*% .as_columns(coefficients, ncol(x), 1L))

# The inverse of X'X, with NA for the coefficients that the fit left out.
.unscaled_covariance <- function(qr) tcrossprod(.inverse_triangle(qr, NA_real_))

.inverse_triangle <- function(qr, aliased) {
  qr$effects <- diag(1, length(qr$is_aliased)) * !qr$is_aliased
  .coefficients(qr, aliased)
}

.covariance_of <- function(estimate, qr) {
  covariance <- .unscaled_covariance(qr)
  .with_axes(covariance, dim(covariance), list(names(estimate), names(estimate)))
}

.prior_weights <- function(object) if (is.null(.parts(object)$weights)) 1 else .numbers(.parts(object)$weights)

# The table of a summary, and the covariance, without the coefficients that the fit left out. `df` is NULL for z tests.
.inference <- function(estimate, qr, dispersion, df) {
  unscaled <- .covariance_of(estimate, qr)
  if (!.assumed(qr$rank == length(estimate))) {
    kept <- which(!is.na(estimate))
    unscaled <- unscaled[kept, kept, drop = FALSE]
    estimate <- estimate[kept]
  }
  list(table = .wald_table(estimate, sqrt(.diagonal(unscaled) * dispersion), df), unscaled = unscaled)
}

.diagonal <- function(x) .take(.bare(x), (seq_len(nrow(x)) - 1L) * (nrow(x) + 1L) + 1L)

.wald_table <- function(estimate, error, df) {
  statistic <- .bare(estimate) / error
  probability <- .optional(2 * if (is.null(df)) pnorm(-abs(statistic)) else pt(-abs(statistic), df))
  columns <- c("Estimate", "Std. Error", if (is.null(df)) c("z value", "Pr(>|z|)") else c("t value", "Pr(>|t|)"))
  .table_by_term(estimate, columns, error, statistic, probability)
}

.table_by_term <- function(estimate, columns, ...) {
  .with_axes(c(.bare(estimate), ...), c(length(estimate), length(columns)), list(names(estimate), columns))
}

.residual_variance <- function(object) if (object$df.residual > 0L) deviance(object) / object$df.residual else NaN

summary.lm <- function(object) {
  w <- .prior_weights(object)
  df <- object$df.residual
  variance <- .residual_variance(object)
  fitted <- .bare(object$fitted.values)
  if (isTRUE(variance < (mean(fitted)^2 + var(fitted)) * 1e-30)) {
    warning("essentially perfect fit: summary may be unreliable")
  }
  inference <- .optional(.inference(object$coefficients, object$.qr, variance, df))
  intercept <- as.integer(object$.model$plan$has_intercept)
  centre <- if (intercept == 1L) sum(w * fitted) / sum(.recycle(w, length(fitted))) else 0
  explained <- sum(w * (fitted - centre)^2)
  has_terms <- object$rank != intercept
  r_squared <- if (has_terms) explained / (explained + deviance(object)) else 0
  if (!is.null(.parts(object)$offset)) r_squared <- explained <- .unknown_number("R's versions differ over this")
  .record("summary.lm",
    coefficients = inference$table, cov.unscaled = inference$unscaled, sigma = .optional(sqrt(variance)),
    df = c(object$rank, df, length(object$coefficients)), residuals = .optional(object$residuals * sqrt(w)),
    aliased = is.na(object$coefficients), r.squared = r_squared,
    adj.r.squared = if (has_terms) 1 - (1 - r_squared) * ((as.double(df) + object$rank - intercept) / df) else 0,
    .fit = object, fstatistic = if (has_terms) {
      numdf <- object$rank - intercept
      c(value = explained / numdf / variance, numdf = numdf, dendf = df)
    }
  )
}

coef <- function(object) object$coefficients
coefficients <- function(object) coef(object)
residuals <- function(object) .padded(object, object$residuals)
resid <- function(object, ...) residuals(object, ...)
fitted <- function(object) .padded(object, object$fitted.values)
fitted.values <- function(object) fitted(object)

residuals.lm <- function(object, type = "working") {
  type <- .choice(type, "working", "response", "deviance", "pearson", "partial")
  if (type == "partial") .refuse("partial residuals are not supported on the device")
  is_raw <- type == "working" || type == "response"
  .padded(object, if (is_raw) object$residuals else object$residuals * sqrt(.prior_weights(object)))
}

deviance.lm <- function(object) sum(.prior_weights(object) * .bare(object$residuals)^2)
df.residual.lm <- function(object) object$df.residual
nobs.lm <- function(object) if (inherits(object, "rlm")) length(object$residuals) else object$df.residual + object$rank
sigma.lm <- function(object) sqrt(deviance(object) / object$df.residual)
vcov.lm <- function(object) .covariance_of(object$coefficients, object$.qr) * .residual_variance(object)

logLik.lm <- function(object) {
  w <- .prior_weights(object)
  n <- nobs(object)
  value <- 0.5 * (sum(log(w + (w == 0))) - n * (log(2 * pi) + 1 - log(n) + log(deviance(object))))
  .object(value, list(nall = n, nobs = n, df = object$rank + 1), "logLik")
}

AIC <- function(object, ..., k = 2) .criteria("AIC", function(n) k, object, ...)
BIC <- function(object, ...) .criteria("BIC", log, object, ...)

.criteria <- function(.name, .penalty, ...) {
  likelihoods <- lapply(unname(list(...)), function(fit) logLik(fit))
  df <- .of_each(likelihoods, function(each) as.double(attr(each, "df")))
  values <- -2 * .of_each(likelihoods, .contents) + df * .penalty(.of_each(likelihoods, attr, "nobs"))
  if (...length() == 1L) return(values)
  sizes <- .of_each(likelihoods, attr, "nobs")
  if (any(sizes != sizes[[1L]])) warning("models are not all fitted to the same number of observations")
  .result_table(setNames(list(df, values), c("df", .name)), .argument_labels(...))
}

.argument_labels <- function(...) {
  written <- unname(.code_texts(.quoted_arguments(...)))
  .on_demand(...length(), if (anyNA(written)) .refuse("rows are named only for fits in the call") else written)
}

extractAIC.lm <- function(fit, k = 2) {
  n <- length(fit$residuals)
  c(n - fit$df.residual, n * log(deviance(fit) / n) + k * (n - fit$df.residual))
}

extractAIC.glm <- function(fit, k = 2) c(fit$rank, fit$aic + (k - 2) * fit$rank)

formula.lm <- function(x) x$.model$plan$whole
formula.glm <- formula.lm

weights.lm <- function(object) if (!is.null(.parts(object)$weights)) unname(.padded(object, object$weights))

confint.lm <- function(object, parm, level = 0.95) {
  .intervals(object, if (!missing(parm)) parm, level, function(p) qt(p, object$df.residual))
}

confint <- function(object, ...) confint.default(object, ...)
confint.default <- function(object, parm, level = 0.95) .intervals(object, if (!missing(parm)) parm, level, qnorm)

.intervals <- function(object, parm, level, quantile, estimate = coef(object), covariance = vcov(object)) {
  error <- setNames(sqrt(.diagonal(covariance)), names(estimate))
  if (!is.null(parm)) {
    estimate <- estimate[parm]
    error <- error[parm]
  }
  tail <- (1 - level) / 2
  columns <- .interval_names(level)
  ends <- c(.bare(estimate) + error * quantile(tail), .bare(estimate) + error * quantile(1 - tail))
  .with_axes(ends, c(length(estimate), 2L), list(if (is.character(parm)) parm else names(estimate), columns))
}

.interval_names <- function(level) {
  .on_demand(2L, .in_r("interval_names", level, .otherwise = "`level` must be known; or use unname()"))
}

# Dispatch turns a fit that was made before the call into one of ours.
.as_record.lm <- function(fit) {
  described <- .in_r("describe_fit", fit, .otherwise = "a fit must be made in the function, or be known before the run")
  if (!described$is_plain) .refuse("the family or `na.action` of this fit is not supported on the device")
  .instance("record", described$fields, oldClass(fit))
}

.as_record.glm <- .as_record.lm
.as_record.negbin <- .as_record.lm
