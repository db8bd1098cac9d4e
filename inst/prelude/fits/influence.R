# The influence of each row on a fit (Cook and Weisberg, 1982), and the covariances that allow for unequal variances.

.influence_weights <- function(fit) {
  if (!inherits(fit, "lm") || inherits(fit, "rlm")) .refuse("this takes a fit of lm() or glm() on the device")
  w <- .bare(.prior_weights(fit))
  if (.likely(all(w > 0))) w else .refuse("the influence of rows needs weights above zero")
}

.hat <- function(fit) {
  hat <- .influence_weights(fit) * .leverages(fit$.model$x, fit$.qr)
  .pick(hat > 1 - 64 * .epsilon, 1, hat) + 0
}

.by_case <- function(fit, values) {
  .padded(fit, setNames(.pick(is.infinite(values), NaN, .bare(values)) + 0, names(fit$residuals)))
}

.case_residuals <- function(fit, type) {
  model <- fit$.model
  model["padding"] <- list(NULL)
  .bare(residuals(.with_part(fit, ".model", model), type))
}

.scale_of <- function(fit) if (inherits(fit, "glm")) .dispersion(fit) else .residual_variance(fit)

hatvalues.lm <- function(model) {
  hat <- .by_case(model, .hat(model))
  .pick(is.na(hat), 0, hat) + 0
}

rstandard.lm <- function(model, type = "sd.1") {
  is_predictive <- .choice(type, "sd.1", "predictive") == "predictive"
  left <- 1 - .hat(model)
  .by_case(model, .case_residuals(model, "pearson") / if (is_predictive) left else sqrt(.scale_of(model) * left))
}

rstandard.glm <- function(model, type = "deviance") {
  .by_case(model,
           .case_residuals(model, .choice(type, "deviance", "pearson")) / sqrt(.scale_of(model) * (1 - .hat(model))))
}

# The scale of the residuals without each row.
.deleted_scales <- function(fit, e, hat) sqrt((sum(e^2) - .pick(hat < 1, e^2 / (1 - hat), 0)) / (fit$df.residual - 1L))

rstudent.lm <- function(model) {
  e <- .case_residuals(model, "pearson")
  hat <- .hat(model)
  .by_case(model, e / (suppressWarnings(.deleted_scales(model, e, hat)) * sqrt(1 - hat)))
}

# Williams (1987), Applied Statistics 36, 181-191.
rstudent.glm <- function(model) {
  e <- .case_residuals(model, "deviance")
  hat <- .hat(model)
  values <- sign(e) * sqrt(e^2 + hat * .case_residuals(model, "pearson")^2 / (1 - hat))
  .by_case(model, if (.is_unscaled(model)) values else values / suppressWarnings(.deleted_scales(model, e, hat)))
}

cooks.distance.lm <- function(model) {
  hat <- .hat(model)
  .by_case(model, (.case_residuals(model, "pearson") / (1 - hat))^2 * hat / (.scale_of(model) * model$rank))
}

cooks.distance.glm <- cooks.distance.lm

# The sandwich of these rows of scores, without the coefficients that the fit left out.
.sandwich <- function(fit, scores) {
  covariance <- crossprod(scores %*% tcrossprod(.inverse_triangle(fit$.qr, 0)))
  covariance <- .with_axes(covariance, dim(covariance), list(names(fit$coefficients), names(fit$coefficients)))
  is_kept <- !fit$.qr$is_aliased
  if (.assumed(all(is_kept))) covariance else covariance[is_kept, is_kept, drop = FALSE]
}

.totals_by_row <- function(x, codes, count) {
  .as_columns(.bare(sapply(seq_len(ncol(x)), function(j) .totals_by(x[, j], codes, count))), count, ncol(x))
}

.score_weights <- function(fit) .influence_weights(fit) * .bare(fit$residuals)

# Zeileis (2004), Journal of Statistical Software 11(10), and Cribari-Neto and da Silva (2011).
`sandwich::vcovHC.default` <- function(x, type = "HC3") {
  e <- .score_weights(x)
  n <- length(e)
  type <- .choice(type, "HC3", "const", "HC", "HC0", "HC1", "HC2", "HC4", "HC4m", "HC5")
  hat <- .optional(.hat(x))
  relative <- n * hat / x$rank
  power <- switch(type,
    HC2 = 1, HC3 = 2, HC4 = pmin(relative, 4), HC4m = pmin(relative, 1) + pmin(relative, 1.5),
    HC5 = pmin(relative, max(4, 0.7 * max(relative))) / 2
  )
  variances <- if (type == "const") sum(e^2) / x$df.residual else if (type == "HC1") e^2 * n / x$df.residual else
    if (is.null(power)) e^2 else e^2 / (1 - hat)^power
  .sandwich(x, x$.model$x * sqrt(variances))
}

`sandwich::sandwich` <- function(x) .sandwich(x, x$.model$x * .score_weights(x))

# Zeileis, Koell and Graham (2020), Journal of Statistical Software 95(1).
`sandwich::vcovCL` <- function(x, cluster = NULL, type = if (oldClass(x)[[1L]] == "lm") "HC1" else "HC0", ...,
                               cadjust = TRUE) {
  if (.representation(x) != "record") .refuse("vcovCL() takes only a fit that the function makes")
  if (...length() > 0L || (type != "HC0" && type != "HC1")) {
    .refuse("vcovCL() takes `cadjust`, and the types HC0 and HC1")
  }
  scores <- x$.model$x * .score_weights(x)
  n <- nrow(scores)
  if (.representation(cluster) == "formula") {
    variables <- .in_r("plan_model", cluster, NULL, .otherwise = "the formula must be known")$variables
    if (is.na(x$.call["data"])) .refuse("give vcovCL() the `cluster` itself, and not a formula")
    data <- .among(NULL, .argument_of(x, "data"))
    cluster <- lapply(variables, function(variable) .among(data, variable)[x$.model$kept])
  }
  ways <- if (is.list(cluster)) unname(as.list(cluster)) else list(if (is.null(cluster)) seq_len(n) else cluster)
  if (!.known(length(ways) <= 2L) || any(.of_each(ways, is.matrix))) .refuse("vcovCL() takes one or two clusterings")
  if (!.likely(all(lengths(ways) == n))) {
    .refuse("`cluster` needs a value for each row that the fit kept; or use a formula")
  }
  if (any(.of_each(ways, anyNA))) {
    stop("cannot handle NAs in 'cluster': either refit the model without the NA observations")
  }
  by_cluster <- function(groups) {
    codes <- .dense_codes(groups)
    count <- if (is.factor(groups)) nlevels(groups) else max(codes)
    .sandwich(x, .totals_by_row(scores, codes, count)) * if (cadjust) count / (count - 1) else 1
  }
  covariance <- Reduce(`+`, lapply(ways, by_cluster))
  if (.known(length(ways) == 2L)) covariance <- covariance - by_cluster(.combined_codes(ways, n))
  covariance * if (type == "HC1") (n - 1) / x$df.residual else 1
}

# The estimates that a covariance matrix, or a function that makes one, covers.
.covered <- function(fit, covariance, ...) {
  covariance <- if (is.null(covariance)) vcov(fit) else if (is.function(covariance)) covariance(fit, ...) else
    covariance
  estimate <- coef(fit)
  if (!.likely(nrow(covariance) == length(estimate))) {
    estimate <- estimate[!is.na(estimate) | nrow(covariance) == length(estimate)]
  }
  if (!.likely(is.null(rownames(covariance)) || identical(rownames(covariance), names(estimate)))) {
    .refuse("the covariance matrix must have the fit's coefficients, in their order")
  }
  list(estimate = estimate, covariance = covariance)
}

`lmtest::coeftest.default` <- function(x, vcov. = NULL, df = NULL, ...) {
  if (!inherits(x, "lm")) .refuse("coeftest() takes a fit of lm() or glm()")
  if (is.null(df)) df <- if (inherits(x, "rlm")) 0 else x$df.residual
  is_t <- .known(is.finite(df) && df > 0, "whether `df` is finite")
  covered <- .covered(x, vcov., ...)
  table <- .wald_table(covered$estimate, sqrt(.diagonal(covered$covariance)), if (is_t) df)
  method <- if (is_t) "t test of coefficients" else "z test of coefficients"
  likelihood <- if (inherits(x, "rlm")) .omits("logLik") else .optional(logLik(x))
  .object(table, list(method = method, df = df, nobs = nobs(x), logLik = likelihood), "coeftest")
}

`lmtest::coeftest.glm` <- function(x, vcov. = NULL, df = Inf, ...) `lmtest::coeftest.default`(x, vcov., df, ...)

`lmtest::coefci.default` <- function(x, parm = NULL, level = 0.95, vcov. = NULL, df = x$df.residual, ...) {
  covered <- .covered(x, vcov., ...)
  .intervals(x, parm, level, function(p) qt(p, if (df > 0) df else Inf), covered$estimate, covered$covariance)
}

`lmtest::coefci.glm` <- function(x, parm = NULL, level = 0.95, vcov. = NULL, df = Inf, ...) {
  `lmtest::coefci.default`(x, parm, level, vcov., df, ...)
}
