# Tests of the fixed effects of a mixed model. Satterthwaite's degrees of freedom are those of Kuznetsova, Brockhoff and
# Christensen (2017), Journal of Statistical Software 82(13), section 2.

# By theta and sigma: the `slopes` of the fixed effects' covariance, and the inverse of the criterion's Hessian.
.variance_derivatives <- function(design, system, found, sigma, is_restricted) {
  k <- length(found$x)
  at <- function(x) {
    solution <- .linear_solution(design, system, .take(x, seq_len(k)), is_restricted)
    variance <- x[[k + 1L]]^2
    c(solution$constant + solution$df * log(variance) + solution$squares / variance, solution$unscaled * variance)
  }
  steps <- c(2e-4 * pmax(abs(found$x), 0.2), 2e-4 * sigma)
  cells <- length(system$start) * length(system$start)
  derivatives <- .central_differences(at, c(found$x, sigma), steps, cells + 1L)
  list(slopes = derivatives$slopes[seq_len(cells) + 1L, , drop = FALSE] * .recycle(steps, cells * (k + 1L), cells),
       inverse = .swept_inverse(derivatives$hessian * outer(steps, steps)))
}

# For each row of `contrasts`.
.satterthwaite <- function(fit, contrasts) {
  p <- ncol(contrasts)
  products <- contrasts[, .recycle(seq_len(p), p * p), drop = FALSE] *
    contrasts[, .recycle(seq_len(p), p * p, p), drop = FALSE]
  slopes <- products %*% fit$.derivatives$slopes
  .combination(products, .bare(fit$.covariance))^2 / rowSums(slopes %*% fit$.derivatives$inverse * slopes)
}

.coefficient_df <- function(fit) .satterthwaite(fit, diag(1, length(fit$.beta)))

.is_lme4_ddf <- function(ddf) {
  ddf <- .known(.choice(ddf, "Satterthwaite", "Kenward-Roger", "lme4"), "`ddf`")
  if (ddf == "Kenward-Roger") .refuse("`ddf` must be \"Satterthwaite\" or \"lme4\" on the device") else ddf == "lme4"
}

# The F test that `contrasts` of the fixed effects are all zero: its statistic and its two degrees of freedom.
.joint_test <- function(fit, contrasts) {
  count <- nrow(contrasts)
  parts <- eigen(contrasts %*% tcrossprod(.plain_matrix(fit$.covariance), contrasts), TRUE)
  independent <- crossprod(parts$vectors, contrasts)
  df <- .satterthwaite(fit, independent)
  expected <- sum(df / (df - 2))
  c(sum(.combination(independent, fit$.beta)^2 / parts$values) / count, count,
    if (max(df) - min(df) < 1e-8) .mean(df) else if (any(df <= 2)) 2 else 2 * expected / (expected - count))
}

# `hypotheses` has a row for each coefficient, and a term is tested by the rows of its own.
.term_tests <- function(fit, hypotheses, terms, heading) {
  .omits(c("hypotheses", "ddf"))
  model <- fit$.model
  if (!.likely(all(model$is_kept))) .refuse("the tests of terms need fixed effects of full rank on the device")
  tests <- vapply(terms, function(k) .joint_test(fit, hypotheses[model$assign == k, , drop = FALSE]), numeric(3L))
  statistic <- tests[1L, ]
  columns <- list(
    `Sum Sq` = statistic * fit$.sigma^2 * tests[2L, ], `Mean Sq` = statistic * fit$.sigma^2,
    NumDF = as.integer(tests[2L, ]), DenDF = tests[3L, ], `F value` = statistic,
    `Pr(>F)` = .optional(pf(statistic, tests[2L, ], tests[3L, ], lower.tail = FALSE))
  )
  .with_part(.result_table(columns, model$plan$labels[terms], "anova"), "heading", heading)
}

`lmerTest::anova.lmerModLmerTest` <- function(object, ..., type = "III", ddf = "Satterthwaite") {
  if (...length() > 0L || .is_lme4_ddf(ddf)) return(`lme4::anova.merMod`(object, ...))
  model <- object$.model
  is_factor <- .unroll(length(model$examples), function(k) {
    .known(is.factor(model$examples[[k]]) || is.logical(model$origin$columns[[k]]), "the type of a model's variable")
  })
  plan <- .in_r("plan_hypotheses", model$plan, unlist(is_factor), type, .otherwise = "`type` must be known")
  if (!is.null(plan$refusal)) .refuse(plan$refusal)
  root <- if (plan$is_sequential) .cholesky(crossprod(model$x))
  hypotheses <- if (plan$is_sequential) root / .diagonal(root) else .marginal_hypotheses(model, plan$pairs)
  .term_tests(object, hypotheses, seq_along(model$plan$labels), plan$heading)
}

# Those of type III (Goodnight, 1980, Communications in Statistics A9, 167-180) compare the levels of a term's factors
# with the first, and average over the levels of the factors that a term which contains it adds.
.marginal_hypotheses <- function(model, pairs) {
  hypotheses <- diag(1, ncol(model$x))
  .unroll(length(pairs), function(k) {
    pair <- pairs[[k]]
    parts <- .unroll(length(pair$variables), function(j) {
      example <- model$examples[[.known(pair$variables[[j]])]]
      if (!.known(pair$is_factor[[j]])) return(diag(1, example))
      each <- if (is.factor(example)) .with_codes(example, seq_len(nlevels(example))) else c(FALSE, TRUE)
      coded <- .coded(each, FALSE, length(each))
      if (!.likely(coded$width == length(each) - 1L)) .refuse("the tests of terms need a full set of contrasts")
      coding <- .as_columns(coded$values, length(each), coded$width)
      if (.known(pair$is_added[[j]])) t(colMeans(coding)) else
        coding[-1L, , drop = FALSE] - .recycle(coding[1L, ], ncol(coding) * ncol(coding), ncol(coding))
    })
    hypotheses[model$assign == pair$tested, model$assign == pair$other] <<-
      Reduce(function(faster, slower) kronecker(slower, faster), parts)
  })
  hypotheses
}

`lmerTest::drop1.lmerModLmerTest` <- function(object, scope = NULL, ddf = "Satterthwaite", ...) {
  if (.is_lme4_ddf(ddf)) return(`lme4::drop1.merMod`(object, scope, ...))
  heading <- c("Single term deletions using Satterthwaite's method:", .deletions_heading(object)[-1L])
  .term_tests(object, diag(1, length(object$.beta)), .droppable_terms(object, scope), heading)
}

.deletions_heading <- function(fit) .in_r("table_heading", "deletions", list(fit$.model$plan), .otherwise = "a formula")

`lme4::drop1.merMod` <- function(object, scope = NULL, ..., test = "none") {
  test <- .known(.choice(test, "none", "Chisq", "user"), "`test`")
  if (...length() > 0L || test == "user") .refuse("drop1() of a mixed model takes `scope` and `test = \"Chisq\"`")
  model <- object$.model
  if (!.likely(all(model$is_kept))) .refuse("the tests of terms need fixed effects of full rank on the device")
  model$reports_singular <- FALSE
  terms <- .droppable_terms(object, scope)
  fits <- vapply(c(-1L, terms), function(k) {
    fit <- .fit_again(object, .with_columns(model, model$assign != k), FALSE, "lmerMod")
    c(fit$.criterion, .parameter_count(fit))
  }, numeric(2L))
  df <- c(NA, fits[2L, 1L] - fits[2L, -1L])
  ratio <- c(NA, fits[1L, -1L] - fits[1L, 1L])
  columns <- list(npar = df, AIC = fits[1L, ] + 2 * fits[2L, ])
  if (test == "Chisq") columns <- c(columns, list(LRT = ratio, `Pr(Chi)` = .chisq_tail(ratio, df)))
  .with_part(.result_table(columns, c("<none>", model$plan$labels[terms]), "anova"), "heading",
             .deletions_heading(object))
}

# For each of these terms, its number of columns and what they add to the Wald statistic of those before.
.sequential_statistics <- function(fit, terms) {
  effects <- .combination(.cholesky(solve(.plain_matrix(fit$.covariance))), fit$.beta)
  assign <- fit$.model$assign
  list(df = vapply(terms, function(k) sum(assign == k), 0L),
       statistics = vapply(terms, function(k) sum(effects^2 * (assign == k)), 0))
}

`lme4::anova.merMod` <- function(object, ..., refit = TRUE, test = "Chisq") {
  if (...length() > 0L) return(.compare_mixed(list(object, ...), .argument_labels(object, ...), refit))
  if (inherits(object, "glmerMod") || !.likely(all(object$.model$is_kept))) {
    .refuse("anova() of one mixed model needs lmer(), with fixed effects of full rank")
  }
  labels <- object$.model$plan$labels
  sums <- .sequential_statistics(object, seq_along(labels))
  squares <- sums$statistics * object$.sigma^2
  columns <- list(npar = sums$df, `Sum Sq` = squares, `Mean Sq` = squares / sums$df,
                  `F value` = sums$statistics / sums$df)
  .with_part(.result_table(columns, labels, "anova"), "heading", "Analysis of Variance Table")
}

# Fits by REML are made again by maximum likelihood.
.compare_mixed <- function(fits, labels, refits) {
  .omits("heading")
  sizes <- .of_each(fits, function(fit) nobs(fit))
  if (any(sizes != sizes[[1L]])) stop("models were not all fitted to the same size of dataset")
  likelihoods <- lapply(fits, function(fit) {
    is_restricted <- !inherits(fit, "lm") && .mixed(fit)$.is_restricted
    logLik(if (refits && is_restricted) .lmer_fit(fit$.model, FALSE, "lmerMod") else fit)
  })
  counts <- as.double(.of_each(likelihoods, attr, "df"))
  at <- order(counts)
  counts <- counts[at]
  deviances <- -2 * .of_each(likelihoods, .contents)[at]
  ratio <- pmax(.drops(deviances), 0)
  df <- -.drops(counts)
  .result_table(list(
    npar = counts, AIC = deviances + 2 * counts, BIC = deviances + log(sizes[[1L]]) * counts, logLik = -deviances / 2,
    deviance = deviances, Chisq = ratio, Df = df, `Pr(>Chisq)` = .chisq_tail(ratio, .pick(df > 0, df, NA_real_) + 0)
  ), labels[at], "anova")
}
