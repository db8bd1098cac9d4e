# What is asked of a mixed model. Those of lme4 are S4 objects in R, so all their fields are hidden.

`lme4::fixef.merMod` <- function(object) object$.beta
`lme4::sigma.merMod` <- function(object) object$.sigma
`lme4::nobs.merMod` <- function(object) length(object$.eta)
`lme4::vcov.merMod` <- function(object) object$.covariance
`lme4::df.residual.merMod` <- function(object) nobs(object) - .parameter_count(object)

.parameter_count <- function(fit) {
  length(fit$.beta) + sum(.of_each(fit$.model$design$terms, function(term) length(term$places))) +
    !inherits(fit, "glmerMod")
}

`lme4::logLik.merMod` <- function(object) {
  .object(-object$.criterion / 2, list(nobs = nobs(object), nall = nobs(object), df = .parameter_count(object)),
          "logLik")
}

`lme4::deviance.merMod` <- function(object) {
  if (inherits(object, "glmerMod")) return(sum(object$.deviances))
  if (!.likely(!object$.is_restricted)) .refuse("use REMLcrit() for a fit by REML")
  object$.criterion
}

`lme4::REMLcrit` <- function(object) {
  if (.likely(.mixed(object)$.is_restricted)) object$.criterion else
    .refuse("use deviance() for a fit that is not by REML")
}

.mixed <- function(fit) {
  if (.representation(fit) == "record" && inherits(fit, "merMod")) fit else
    .refuse("this takes a fit that lmer() or glmer() makes in the function")
}

`lme4::isREML.merMod` <- function(x) x$.is_restricted
`lme4::isSingular` <- function(x, tol = 1e-4) any(.of_each(.mixed(x)$.lambdas, .diagonal) < tol)

`lme4::fitted.merMod` <- function(object) .padded(object, .mixed_means(object))

.mixed_means <- function(fit) {
  if (inherits(fit, "glmerMod")) setNames(.link_inverse(fit$.family$link, .bare(fit$.eta)), names(fit$.eta)) else
    fit$.eta
}


`lme4::residuals.merMod` <- function(object, type = if (inherits(object, "glmerMod")) "deviance" else "response") {
  mu <- .mixed_means(object)
  raw <- object$.y - mu
  type <- .choice(type, "response", "deviance", "pearson", "working", "partial")
  if (type == "working" || type == "partial") .refuse("a mixed model has response, deviance and pearson residuals")
  if (type == "response") return(.padded(object, raw))
  if (!inherits(object, "glmerMod")) {
    return(.padded(object, raw * sqrt(if (is.null(object$.model$weights)) 1 else object$.model$weights)))
  }
  .padded(object, if (type == "pearson") raw * sqrt(object$.weights / .variance_function(object$.family, mu)) else
    sign(raw) * sqrt(pmax(object$.deviances, 0)))
}

.has_repeats <- function(names) .known(.in_r("anyDuplicated", names) > 0L, "the groupings")

# lme4 puts the terms with most levels first.
.in_lme4_order <- function(fit, values) {
  counts <- .of_each(fit$.model$design$terms, function(term) term$count)
  values <- setNames(values, names(fit$.lambdas))
  if (length(values) == 2L && .assumed(counts[[1L]] >= counts[[2L]])) return(values)
  if (length(values) == 2L && .assumed(counts[[1L]] < counts[[2L]])) return(values[c(2L, 1L)])
  if (length(values) == 1L || .assumed(all(diff(counts) <= 0L))) return(values)
  if (.has_repeats(names(values))) .refuse("write the random terms in order of falling numbers of levels")
  values[if (all(diff(counts) <= 0L)) seq_along(counts) else rev(order(counts))]
}

.covariance_of_term <- function(fit, k) tcrossprod(fit$.lambdas[[k]]) * fit$.sigma^2

`lme4::VarCorr.merMod` <- function(x) {
  terms <- x$.model$design$terms
  covariances <- .in_lme4_order(x, .unroll(length(terms), function(k) {
    labelled <- function(cells) .with_axes(cells, dim(cells), list(terms[[k]]$names, terms[[k]]$names))
    covariance <- .covariance_of_term(x, k)
    spreads <- sqrt(.diagonal(covariance))
    correlation <- .pick(row(covariance) == col(covariance), 1, covariance / outer(spreads, spreads))
    .object(labelled(covariance),
            list(stddev = setNames(spreads, terms[[k]]$names), correlation = labelled(correlation)), NULL)
  }))
  if (.has_repeats(names(covariances))) {
    names(covariances) <- .in_r("make.names", names(covariances), unique = TRUE, .otherwise = "unknown groupings")
  }
  .object(covariances, list(sc = x$.sigma, useSc = !inherits(x, "glmerMod")), "VarCorr.merMod")
}

# Its methods take it as it is, whether we or lme4 made it.
.as_record.VarCorr.merMod <- identity

`lme4::as.data.frame.VarCorr.merMod` <- function(x) {
  covariances <- .contents(x)
  rows <- .unroll(length(covariances), function(k) {
    covariance <- .contents(covariances[[k]])
    spreads <- attr(covariances[[k]], "stddev")
    is_pair <- .bare(lower.tri(covariance))
    first <- c(seq_along(spreads), .bare(col(covariance))[is_pair])
    list(
      grp = .recycle(names(covariances)[[k]], length(first)), var1 = names(spreads)[first],
      var2 = names(spreads)[c(.recycle(NA_integer_, length(spreads)), .bare(row(covariance))[is_pair])],
      vcov = c(.diagonal(covariance), .bare(covariance)[is_pair]),
      sdcor = c(.bare(spreads), .bare(attr(covariances[[k]], "correlation"))[is_pair])
    )
  })
  if (.known(attr(x, "useSc"))) {
    rows <- c(rows, list(list(grp = "Residual", var1 = NA_character_, var2 = NA_character_, vcov = attr(x, "sc")^2,
                              sdcor = attr(x, "sc"))))
  }
  columns <- list(grp = "grp", var1 = "var1", var2 = "var2", vcov = "vcov", sdcor = "sdcor")
  .result_table(lapply(columns, function(name) .of_each(rows, function(row) row[[name]])))
}

# A data frame for each term.
.effect_tables <- function(fit) {
  terms <- fit$.model$design$terms
  if (.has_repeats(names(terms))) .refuse("ranef() and coef() need one term for each grouping on the device")
  .omits("postVar")
  .unroll(length(terms), function(k) {
    term <- terms[[k]]
    columns <- .unroll(ncol(term$z), function(j) fit$.effects[[k]][, j])
    .result_table(setNames(columns, .known(term$names, "the names of the random effects")), .level_labels(term))
  })
}

`lme4::ranef.merMod` <- function(object, condVar = FALSE) {
  .object(.in_lme4_order(object, .effect_tables(object)), list(), "ranef.mer")
}

.with_fixed_effects <- function(effects, fit) {
  labels <- .known(names(fit$.beta), "the names of the fixed effects")
  if (!.likely(all(names(effects) %in% labels))) .refuse("coef() needs a fixed effect for each random one")
  columns <- .unroll(length(labels), function(j) {
    .recycle(fit$.beta[[j]], nrow(effects)) + if (is.null(effects[[labels[[j]]]])) 0 else effects[[labels[[j]]]]
  })
  .result_table(setNames(columns, labels), rownames(effects))
}

`lme4::coef.merMod` <- function(object) {
  .object(.in_lme4_order(object, lapply(.effect_tables(object), .with_fixed_effects, object)), list(), "coef.mer")
}

`lme4::ngrps.merMod` <- function(object) {
  counts <- unlist(.in_lme4_order(object, lapply(object$.model$design$terms, function(term) as.double(term$count))))
  counts[!duplicated(names(counts))]
}

`lme4::formula.merMod` <- function(x, fixed.only = FALSE) if (fixed.only) x$.model$plan$formula else x$.model$plan$whole
`lme4::model.matrix.merMod` <- function(object) .labelled_design(object$.model, object$.model$rows, names(object$.beta))

`lme4::model.frame.merMod` <- function(formula) {
  .omits(c("terms", "formula"))
  frame <- .frame_of(formula$.model, TRUE)
  columns <- lapply(.columns(frame), function(x) if (.holds_strings(x)) factor(x) else x)
  .frame_like(frame, columns, attributes = .other_attributes(frame)["na.action"])
}

# The lower triangles of the lambdas, by columns.
.theta <- function(fit) {
  terms <- fit$.model$design$terms
  do.call(c, unname(.in_lme4_order(fit, .unroll(length(terms), function(k) {
    cells <- fit$.lambdas[[k]][lower.tri(fit$.lambdas[[k]], TRUE)]
    setNames(cells, .in_r("theta_names", names(terms)[[k]], terms[[k]]$names, .otherwise = "unknown random effects"))
  }))))
}

`lme4::getME.merMod` <- function(object, name) {
  switch(.known(name, "`name`"),
    theta = .theta(object), beta = .bare(object$.beta), fixef = object$.beta, sigma = object$.sigma,
    X = model.matrix(object), y = object$.y, mu = .bare(.mixed_means(object)), N = , n = nobs(object),
    p = length(object$.beta),
    .refuse("getME() gives only theta, beta, fixef, sigma, X, y, mu, N, n and p on the device")
  )
}

# `@`. Of lme4's checks of convergence, only that for a singular fit is made.
.slot <- function(fit, name) {
  switch(name,
    beta = .bare(.mixed(fit)$.beta), theta = .bare(.theta(.mixed(fit))), optinfo = .optimiser_report(.mixed(fit)),
    .refuse("`@` takes only `beta`, `theta` and `optinfo` of a mixed model on the device")
  )
}

.optimiser_report <- function(fit) {
  checks <- if (fit$.is_reported_singular) list(messages = .singular_message) else list()
  .record(NULL, conv = list(opt = 0, lme4 = checks), warnings = list())
}

`lme4::summary.merMod` <- function(object, correlation) {
  errors <- sqrt(.diagonal(object$.covariance))
  table <- .wald_table(object$.beta, errors, if (!inherits(object, "glmerMod")) Inf)
  .record("summary.merMod",
    coefficients = if (inherits(object, "glmerMod")) table else table[, 1:3, drop = FALSE], sigma = object$.sigma,
    vcov = object$.covariance, varcor = .optional(`lme4::VarCorr.merMod`(object)), logLik = logLik(object),
    ngrps = .optional(`lme4::ngrps.merMod`(object)), optinfo = .optimiser_report(object),
    residuals = .optional(residuals(object, "pearson") / object$.sigma),
    AICtab = if (object$.is_restricted) c(REML = object$.criterion) else
      c(AIC = AIC(object), BIC = BIC(object), logLik = -object$.criterion / 2, deviance = object$.criterion,
        df.resid = df.residual(object))
  )
}

`lmerTest::summary.lmerModLmerTest` <- function(object, ddf = "Satterthwaite", correlation) {
  if (.is_lme4_ddf(ddf)) return(`lme4::summary.merMod`(object))
  df <- .optional(.coefficient_df(object))
  table <- .wald_table(object$.beta, sqrt(.diagonal(object$.covariance)), df)
  summary <- `lme4::summary.merMod`(object)
  summary$coefficients <- .table_by_term(object$.beta, c("Estimate", "Std. Error", "df", "t value", "Pr(>|t|)"),
                                         .bare(table[, 2L]), df, .bare(table[, 3:4]))
  summary
}

`lme4::confint.merMod` <- function(object, parm = NULL, level = 0.95, method = "profile", quiet) {
  if (method != "Wald") .refuse("confint() of a mixed model has only `method = \"Wald\"` on the device")
  count <- .known(.parameter_count(object) - length(object$.beta), "the number of variance parameters")
  labels <- .in_r("variance_labels", count, !inherits(object, "glmerMod"), .otherwise = "unknown parameters")
  if (is.character(parm) && identical(parm, "beta_")) parm <- names(object$.beta)
  estimate <- c(setNames(.recycle(NA_real_, count), labels), object$.beta)
  if (!.likely(is.null(parm) || isTRUE(all(diff(.numbered_like(estimate)[parm]) > 0L)))) {
    .refuse("`parm` must name parameters in the order of the fit, or be \"beta_\"")
  }
  variances <- c(.recycle(NA_real_, count), .diagonal(object$.covariance))
  .intervals(object, parm, level, qnorm, estimate, diag(variances, length(variances)))
}
