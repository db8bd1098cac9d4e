# The linear mixed models of nlme, and what is asked of them (Pinheiro and Bates, 2000).

`nlme::lme.formula` <- function(fixed, data = NULL, random, ..., subset, method = "REML", na.action = "na.fail",
                                control = NULL, contrasts = NULL) {
  call <- .written_call("nlme::lme")
  if (...length() > 0L || missing(random)) {
    .refuse("lme() needs `random`, and takes no `correlation` or `weights` on the device")
  }
  if (!.in_r("is_plain_lme_control", control, .otherwise = "`control` must be known")) {
    .refuse("lme() cannot fix `sigma`")
  }
  is_restricted <- .choice(method, "REML", "ML") == "REML"
  checks <- list(few_levels = FALSE, many_levels = FALSE, many_effects = FALSE, rank = TRUE, singular = FALSE)
  na_action <- list(na.action)
  fit <- function(frame) .lme_fit(.mixed_model(frame, checks, TRUE, call), is_restricted)
  .model(fixed, data, NULL, .quoted(subset), NULL, na_action, contrasts, fit, "plan_lme", random = random)
}

.lme_fit <- function(model, is_restricted) {
  if (!is.null(model$offset)) stop("offset() terms are not supported")
  fit <- .lmer_fit(model, is_restricted, "lme")
  df <- .optional(.nested_df(model))
  effects <- .optional(.effect_matrices(fit))
  .extended(fit, "lme",
    sigma = fit$.sigma, varFix = fit$.covariance, logLik = -fit$.criterion / 2,
    method = if (is_restricted) "REML" else "ML", coefficients = list(fixed = fit$.beta, random = effects),
    fixDF = .record(NULL, X = df), dims = .record(NULL, N = length(model$kept))
  )
}

# nlme lists the groupings from the outermost, and labels an inner group as `outer/inner`.
.outermost_first <- function(fit, f) {
  terms <- fit$.model$design$terms
  values <- .unroll(length(terms), function(k) f(terms[[length(terms) + 1L - k]], length(terms) + 1L - k))
  setNames(values, .in_r("nested_names", names(terms), .otherwise = "the groupings must be known"))
}

.nested_labels <- function(term) .level_labels(term, "/", rev(term$groups))

.effect_matrices <- function(fit) {
  .outermost_first(fit, function(term, k) {
    rows <- if (length(term$groups) > 1L) do.call(order, lapply(rev(term$groups), `[`, .first_rows(term))) else
      seq_len(term$count)
    effects <- .take_rows(fit$.effects[[k]], rows)
    .with_axes(effects, dim(effects), list(.take(.nested_labels(term), rows), term$names))
  })
}

# A column is tested at the outermost level within whose groups it does not vary (Pinheiro and Bates, 2000, section
# 2.4.2). The terms go from the innermost grouping outwards.
.nested_df <- function(model) {
  x <- model$x
  terms <- rev(unname(model$design$terms))
  varies_within <- function(codes) {
    member <- integer(max(codes))
    member[codes] <- seq_along(codes)
    colSums(x != .take_rows(x, .take(member, codes))) > 0
  }
  level <- 1L + Reduce(`+`, lapply(terms, function(term) varies_within(term$codes)), 0L)
  is_constant <- !varies_within(.recycle(1L, nrow(x)))
  df <- diff(c(0, .of_each(terms, function(term) term$count), nrow(x))) -
    tabulate(level * !is_constant, length(terms) + 1L)
  df <- df + if (any(is_constant)) -(seq_along(df) == 1L) else seq_along(df) == length(df)
  setNames(.pick(is_constant, max(df), df[level]), model$names)
}

`nlme::fixef.lme` <- function(object) object$.beta
`nlme::vcov.lme` <- function(object) object$.covariance
`nlme::sigma.lme` <- function(object) object$.sigma
`nlme::nobs.lme` <- function(object) length(object$.eta)

`nlme::logLik.lme` <- function(object) {
  n <- nobs(object)
  counts <- list(nall = n, nobs = as.double(n) - object$.is_restricted * length(object$.beta),
                 df = as.double(.parameter_count(object)))
  .object(object$logLik, counts, "logLik")
}

.sole_effects <- function(fit) {
  if (length(fit$.lambdas) > 1L) .refuse("ranef() and coef() of lme() need a single grouping on the device")
  .omits(c("effectNames", "label", "level", "standardized", "grpNames"))
  .effect_tables(fit)[[1L]]
}

`nlme::ranef.lme` <- function(object) `class<-`(.sole_effects(object), c("ranef.lme", "data.frame"))

`nlme::coef.lme` <- function(object) {
  `class<-`(.with_fixed_effects(.sole_effects(object), object), c("coef.lme", "ranef.lme", "data.frame"))
}

`nlme::coef.summary.lme` <- function(object) object$tTable

`nlme::summary.lme` <- function(object) {
  n <- nobs(object)
  errors <- sqrt(.diagonal(object$varFix) * if (object$.is_restricted) 1 else n / (n - length(object$.beta)))
  ratio <- .bare(object$.beta) / errors
  df <- .bare(object$fixDF$X)
  table <- .table_by_term(object$.beta, c("Value", "Std.Error", "DF", "t-value", "p-value"), errors, df, ratio,
                          2 * pt(-abs(ratio), df))
  .extended(object, c("summary.lme", "lme"), tTable = table, AIC = AIC(object), BIC = BIC(object))
}

`nlme::intervals.lme` <- function(object, level = 0.95, which = "all") {
  .omits("label")
  reach <- qt((1 + level) / 2, .bare(object$fixDF$X)) * sqrt(.diagonal(object$varFix))
  if (.choice(which, "all", "var-cov", "fixed") == "var-cov") .refuse("intervals() gives only `fixed` on the device")
  .record("intervals.lme", fixed = .table_by_term(object$.beta - reach, c("lower", "est.", "upper"),
                                                  .bare(object$.beta), .bare(object$.beta) + reach))
}

`nlme::formula.lme` <- function(x) x$.model$plan$formula

`nlme::getVarCov.lme` <- function(obj) {
  terms <- obj$.model$design$terms
  if (length(terms) > 1L) stop("not implemented for multiple levels of nesting")
  covariance <- .covariance_of_term(obj, 1L)
  .object(.with_axes(covariance, dim(covariance), list(terms[[1L]]$names, terms[[1L]]$names)),
          list(group.levels = names(terms)), c("random.effects", "VarCov"))
}

# A matrix of strings. R lays it out before the run, with `places` for the numbers, which it spells after the run.
`nlme::VarCorr.lme` <- function(x) {
  covariances <- unname(.outermost_first(x, function(term, k) .covariance_of_term(x, k)))
  layout <- .in_r("variance_layout", .outermost_first(x, function(term, k) term$names),
                  .in_r("right_side_text", x$.model$plan$random[[1L]]$plan$formula),
                  .otherwise = "the random effects must be known")
  variances <- c(.of_each(covariances, .diagonal), x$.sigma^2)
  correlations <- .of_each(covariances, function(each) {
    spreads <- sqrt(.diagonal(each))
    round(each / outer(spreads, spreads), 3L)[lower.tri(each)]
  })
  spelled <- function(numbers) if (length(numbers) > 0L) .deferred(length(numbers), "format", list(numbers), "numbers")
  texts <- c(layout$texts, spelled(variances), spelled(sqrt(variances)), spelled(correlations))
  .object(.with_axes(.take(texts, .bare(layout$places)), dim(layout$places), dimnames(layout$places)),
          layout$attributes, "VarCorr.lme")
}

.has_effects_at <- function(fit, level) {
  level <- .known(level, "`level`")
  if (length(level) != 1L || (level != 0 && level != length(fit$.lambdas))) {
    .refuse("`level` must be 0 or that of the innermost grouping on the device")
  }
  level != 0
}

.by_innermost_group <- function(fit, values, label) {
  term <- fit$.model$design$terms[[1L]]
  if (!is.null(fit$.model$padding)) .refuse("the rows of lme() take no `na.exclude` on the device")
  .object(setNames(.bare(values), .take(.nested_labels(term), term$codes)), list(label = label), NULL)
}

`nlme::fitted.lme` <- function(object, level = length(object$.lambdas)) {
  .by_innermost_group(object, .mixed_prediction(object, NULL, .has_effects_at(object, level)), "Fitted values")
}

`nlme::residuals.lme` <- function(object, level = length(object$.lambdas), type = "response") {
  raw <- object$.y - .mixed_prediction(object, NULL, .has_effects_at(object, level))
  switch(.known(.choice(type, "response", "pearson", "normalized"), "`type`"),
    response = .by_innermost_group(object, raw, "Residuals"),
    pearson = .by_innermost_group(object, raw / object$.sigma, "Standardized residuals"),
    .by_innermost_group(object, raw / object$.sigma, "Normalized residuals")
  )
}

`nlme::predict.lme` <- function(object, newdata, level = length(object$.lambdas)) {
  if (missing(newdata)) return(fitted(object, level))
  has_effects <- .has_effects_at(object, level)
  values <- .bare(.mixed_prediction(object, newdata, has_effects, function(is_new) NA_real_))
  if (!.likely(!anyNA(.new_design(object, newdata)$x))) .refuse("predict() of lme() needs complete data")
  if (has_effects) {
    codes <- .plan_prediction(object$.model, newdata)$variables[rev(object$.model$plan$random[[1L]]$groups) - 1L]
    names(values) <- .on_demand(length(values), {
      do.call(paste, c(lapply(unname(codes), function(code) as.character(.among(newdata, code))), list(sep = "/")))
    })
  }
  .object(values, list(label = "Predicted values"), NULL)
}

`nlme::anova.lme` <- function(object, ..., type = "sequential") {
  if (...length() > 0L) return(.compare_lme(list(object, ...), .argument_labels(object, ...)))
  model <- object$.model
  terms <- c(if (model$plan$has_intercept) 0L, seq_along(model$plan$labels))
  sums <- .sequential_statistics(object, terms)
  statistics <- if (.choice(type, "sequential", "marginal") == "sequential") sums$statistics else
    vapply(terms, function(k) {
      own <- which(model$assign == k)
      sum(object$.beta[own] * solve(.plain_matrix(object$.covariance)[own, own, drop = FALSE], object$.beta[own]))
    }, 0)
  n <- nobs(object)
  ratio <- statistics / sums$df * if (object$.is_restricted) 1 else (n - length(object$.beta)) / n
  df <- .bare(object$fixDF$X)[match(terms, model$assign)]
  columns <- list(numDF = sums$df, denDF = df, `F-value` = ratio,
                  `p-value` = .optional(pf(ratio, sums$df, df, lower.tail = FALSE)))
  .with_part(.result_table(columns, c("(Intercept)", model$plan$labels)[terms + 1L], "anova.lme"), "rt", 1L)
}

.compare_lme <- function(fits, labels) {
  if (!all(.of_each(fits, function(fit) .representation(fit) == "record" && inherits(fit, "lme")))) {
    .refuse("anova() compares a fit of lme() only with others that the function makes")
  }
  methods <- .of_each(fits, function(fit) fit$.is_restricted)
  if (any(methods != methods[[1L]])) stop("all fitted objects must have the same estimation method")
  terms <- .of_each(fits, function(fit) .in_r("sorted_terms", fit$.model$plan, .otherwise = "unknown formulas"))
  if (methods[[1L]] && any(terms != terms[[1L]])) {
    warning("fitted objects with different fixed effects. REML comparisons are not meaningful.")
  }
  sizes <- .of_each(fits, function(fit) nobs(fit))
  if (any(sizes != sizes[[1L]])) stop("all fitted objects must use the same number of observations")
  df <- as.double(.of_each(fits, .parameter_count))
  if (!.likely(all(diff(df) != 0))) .refuse("anova() needs fits of lme() that differ in their numbers of parameters")
  likelihoods <- .of_each(fits, function(fit) fit$logLik)
  ratio <- 2 * abs(.drops(likelihoods))
  columns <- list(
    call = .on_demand(length(fits), .of_each(fits, function(fit) .in_r("lme_call_text", fit$.call, formula(fit)))),
    Model = seq_along(fits), df = df, AIC = .of_each(fits, AIC), BIC = .of_each(fits, BIC), logLik = likelihoods,
    Test = .factor(seq_along(fits), .test_labels(length(fits))), L.Ratio = ratio,
    `p-value` = .chisq_tail(ratio, abs(.drops(df)))
  )
  .with_part(.with_part(.result_table(columns, labels, "anova.lme"), "rt", length(fits)), "verbose", FALSE)
}
