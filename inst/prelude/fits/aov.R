# Analysis of variance, as in chapter 5 of Chambers and Hastie (1992), Statistical Models in S.

aov <- function(formula, data = NULL, projections = FALSE, qr, contrasts = NULL, ..., weights, subset, na.action) {
  call <- .written_call("aov")
  if (projections || ...length() > 0L) .refuse("aov() takes only `contrasts`, `weights`, `subset` and `na.action`")
  na_action <- if (!missing(na.action)) list(na.action)
  frame <- .model(formula, data, .quoted(weights), .quoted(subset), NULL, na_action, contrasts, planner = "plan_aov")
  if (!is.null(frame$plan$error)) return(.strata_fits(frame))
  .extended(.linear_fit(frame, call), c("aov", "lm"), .variables = frame$variables)
}

coef.aov <- function(object) .where(object$coefficients, !is.na(object$coefficients))
vcov.aov <- function(object) summary.lm(object)$cov.unscaled * .residual_variance(object)

summary.aov <- function(object) {
  .omits("na.action")
  if (!.likely(object$df.residual > 0L)) .refuse("summary() of aov() needs residual degrees of freedom")
  plan <- object$.model$plan
  table <- .sequential_squares(object, seq_len(length(plan$labels) + 1L))
  # R pads the labels that are shown to one width, with that of the intercept if the fit has one.
  padded <- .in_r("padded_labels", plan, .otherwise = "the formula must be known")
  widest <- max(padded$widths[table$labels], 11L * any(object$.model$assign == 0L & !object$.qr$is_aliased))
  table$labels <- .on_demand(length(table$labels), padded$texts[table$labels, widest])
  table$columns$Df <- as.double(table$columns$Df)
  .object(list(.result_table(table$columns, table$labels, "anova")), list(), c("summary.aov", "listof"))
}

# The reflections that reduce the design of `Error()` part the rows into strata, one for each of its terms and one for
# the rest. Each has a fit of its own.
.strata_fits <- function(frame) {
  if (!is.null(frame$weights) || !is.null(frame$offset)) .refuse("aov() takes no weights or offset with `Error()`")
  n <- length(frame$kept)
  error <- .design(frame$plan$error, frame$variables, n)
  decomposition <- qr(error$x)
  if (decomposition$rank < ncol(error$x)) warning("Error() model is singular")
  labels <- .known(frame$plan$strata)
  stratum <- .pick(seq_len(n) <= decomposition$rank, error$assign[decomposition$pivot][seq_len(n)], length(labels))
  both <- qr.qty(decomposition, cbind(frame$x, .numbers(frame$response)))
  p <- ncol(frame$x)
  # With a copy of the design for each stratum, which is zero in the others, one fit makes them all.
  owner <- .recycle(seq_along(labels), p * length(labels), p)
  x <- both[, .recycle(seq_len(p), length(owner)), drop = FALSE] * outer(stratum, owner, "==")
  fit <- qr(x * .by_columns(colSums(x^2) > 1e-5, x))
  place <- .inverse(fit$pivot)
  is_aliased <- place > fit$rank
  effects <- qr.qty(fit, both[, p + 1L])
  residuals <- qr.qy(fit, effects * (seq_len(n) > fit$rank))
  effects <- .take(effects, pmin(place, n)) * !is_aliased
  fits <- .unroll(length(labels), function(k) {
    own <- (k - 1L) * p + seq_len(p)
    .record(c("aov", "lm"),
      residuals = residuals * (stratum == k), df.residual = sum(stratum == k) - sum(!.take(is_aliased, own)),
      .qr = list(effects = .take(effects, own), is_aliased = .take(is_aliased, own)), .is_stratum = TRUE,
      .model = frame[c("plan", "assign")]
    )
  })
  is_shown <- c(.recycle(TRUE, length(labels) - 1L), .known(ncol(error$x) < n, "whether any rows are within"))
  if (!.likely(all((tabulate(stratum, length(labels)) > 0L) == is_shown))) {
    .refuse("each term of `Error()` must have rows of its own on the device")
  }
  .record(c("aovlist", "listof"), .strata = setNames(fits, labels)[.known(is_shown)])
}

summary.aovlist <- function(object) {
  labels <- .in_r("paste", "Error:", names(object$.strata))
  .object(setNames(lapply(object$.strata, summary.aov), labels), list(), "summary.aovlist")
}

TukeyHSD.aov <- function(x, which = x$.model$plan$labels, ordered = FALSE, conf.level = 0.95) {
  if (ordered || !is.null(.parts(x)$weights)) .refuse("TukeyHSD() takes neither `ordered` nor weights on the device")
  which <- .known(which, "`which`")
  tables <- .unroll(length(which), function(k) {
    term <- .in_r("tukey_term", x$.model$plan, which[[k]], .otherwise = "the formula must be known")
    factors <- unname(x$.variables[term$variables])
    if (length(factors) == 0L || !all(.of_each(factors, is.factor))) {
      .refuse("TukeyHSD() compares the levels of terms made of factors; name them in `which`")
    }
    groups <- Reduce(function(a, b) {
      labels <- .on_demand(nlevels(a) * nlevels(b), .crossed_labels(levels(a), levels(b)))
      .factor(as.integer(a) + nlevels(a) * (as.integer(b) - 1L), labels)
    }, factors)
    .tukey_table(x, groups, term$margins, conf.level)
  })
  .instance("record", setNames(tables, which), c("TukeyHSD", "multicomp"))
}

`[[.TukeyHSD` <- function(x, i, exact = TRUE) .parts(x)[[i, exact = exact]]

# A level's effect is the mean, over its rows, of what the term and its margins add to the fitted values.
.tukey_table <- function(fit, groups, terms, level) {
  added <- fit$.qr
  added$effects <- added$effects * (fit$.model$assign %in% terms)
  count <- nlevels(groups)
  n <- tabulate(groups, count)
  if (!.likely(all(n > 0L))) .refuse("TukeyHSD() needs a row in each cell of an interaction on the device")
  means <- .totals_by(.combination(fit$.model$x, .coefficients(added, 0)), as.integer(groups), count) / n
  is_pair <- .bare(lower.tri(diag(1, count)))
  differences <- .bare(outer(means, means, "-"))[is_pair]
  errors <- sqrt(.residual_variance(fit) / 2 * .bare(outer(1 / n, 1 / n, "+"))[is_pair])
  reach <- .optional(qtukey(level, count, fit$df.residual)) * errors
  p <- .optional(ptukey(abs(differences) / errors, count, fit$df.residual, lower.tail = FALSE))
  names(differences) <- .on_demand(length(errors), .crossed_labels(levels(groups), levels(groups), "-")[is_pair])
  .table_by_term(differences, c("diff", "lwr", "upr", "p adj"), .bare(differences) - reach, .bare(differences) + reach,
                 p)
}
