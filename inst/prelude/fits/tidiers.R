# broom's tables of a fit or a test.

.tidy_table <- function(columns) .result_table(columns, NULL, c("tbl_df", "tbl"))

# `table` has a row for each term, with its estimate, standard error, statistic and p-value.
.tidy_terms <- function(table, interval, exponentiate) {
  shown <- function(values) if (exponentiate) exp(.bare(values)) else .bare(values)
  columns <- list(
    term = rownames(table), estimate = shown(table[, 1L]), std.error = .bare(table[, 2L]),
    statistic = .bare(table[, 3L]), p.value = .bare(table[, 4L])
  )
  if (is.null(interval)) return(.tidy_table(columns))
  ends <- .as_columns(.bare(interval), nrow(table), 2L)
  .tidy_table(c(columns, list(conf.low = shown(ends[, 1L]), conf.high = shown(ends[, 2L]))))
}

`broom::tidy.lm` <- function(x, conf.int = FALSE, conf.level = 0.95, exponentiate = FALSE) {
  is_t <- !inherits(x, "glm") || x$.family$has_dispersion
  summary(x) # For its warnings.
  table <- .wald_table(x$coefficients, sqrt(.diagonal(vcov(x))), if (is_t) x$df.residual)
  .tidy_terms(table, if (.known(conf.int, "`conf.int`")) confint(x, level = conf.level), exponentiate)
}

`broom::tidy.glm` <- `broom::tidy.lm`

`broom::tidy.coxph` <- function(x, exponentiate = FALSE, conf.int = FALSE, conf.level = 0.95) {
  table <- .wald_table(x$coefficients, sqrt(.diagonal(x$var)), NULL)
  tidied <- .tidy_terms(table, if (.known(conf.int, "`conf.int`")) confint.default(x, level = conf.level), exponentiate)
  if (!.is_robust(x)) return(tidied)
  columns <- .columns(tidied)
  .tidy_table(c(columns[1:2], list(std.error = sqrt(.diagonal(x$naive.var)), robust.se = columns$std.error),
                columns[-(1:3)]))
}

`broom::glance.coxph` <- function(x) {
  s <- .parts(summary(x))
  test <- function(name, values) {
    if (is.null(values)) values <- .recycle(NA_real_, 3L)
    setNames(list(values[1L], values[3L]), paste0(c("statistic.", "p.value."), name))
  }
  .tidy_table(c(
    s[c("n", "nevent")], test("log", s$logtest), test("sc", s$sctest), test("wald", s$waldtest),
    test("robust", s$robscore),
    list(r.squared = s$rsq[1L], r.squared.max = s$rsq[2L], concordance = s$concordance[1L],
         std.error.concordance = s$concordance[2L], logLik = x$loglik[[2L]], AIC = AIC(x), BIC = BIC(x), nobs = x$n)
  ))
}

`broom::tidy.aov` <- function(x) {
  table <- .sequential_squares(x, c(x$.model$plan$labels, "Residuals"))
  table$columns$Df <- as.double(table$columns$Df)
  .tidy_table(c(list(term = table$labels), setNames(table$columns, c("df", "sumsq", "meansq", "statistic", "p.value"))))
}

`broom::tidy.aovlist` <- function(x) {
  tables <- lapply(x$.strata, `broom::tidy.aov`)
  strata <- .unroll(length(tables), function(k) .recycle(names(tables)[[k]], nrow(tables[[k]])))
  .tidy_table(c(list(stratum = unlist(strata)), .columns(do.call(rbind, unname(tables)))))
}

`broom::tidy.nls` <- function(x) .tidy_terms(summary(x)$coefficients, NULL, FALSE)

.glanced <- function(fit) {
  list(logLik = .contents(logLik(fit)), AIC = AIC(fit), BIC = BIC(fit), deviance = deviance(fit),
       df.residual = fit$df.residual, nobs = nobs(fit))
}

`broom::glance.lm` <- function(x) {
  s <- .parts(summary(x))
  f <- if (is.null(s$fstatistic)) .recycle(NA_real_, 3L) else s$fstatistic
  p <- .optional(pf(f[1L], f[[2L]], f[[3L]], lower.tail = FALSE))
  .tidy_table(c(s[c("r.squared", "adj.r.squared", "sigma")], list(statistic = f[1L], p.value = p, df = f[2L]),
                .glanced(x)))
}

`broom::glance.glm` <- function(x) .tidy_table(c(.parts(x)[c("null.deviance", "df.null")], .glanced(x)))

`broom::tidy.htest` <- function(x) {
  count <- .known(length(x$estimate), "the number of estimates")
  estimates <- .unroll(count, function(k) x$estimate[[k]])
  columns <- if (count == 1L) list(estimate = x$estimate) else
    if (count > 1L) setNames(estimates, paste0("estimate", seq_len(count)))
  if (count == 2L && !is.null(.parts(x)$stderr)) {
    columns <- c(list(estimate = estimates[[1L]] - estimates[[2L]]), columns)
  }
  if (.known(length(x$parameter) > 1L)) .refuse("tidy() takes a test with at most one parameter")
  fields <- list(statistic = x$statistic, p.value = x$p.value, parameter = x$parameter, conf.low = x$conf.int[1L],
                 conf.high = x$conf.int[2L], method = x$method, alternative = x$alternative)
  .unroll(length(fields), function(k) {
    if (.known(!is.null(fields[[k]]), "which fields a test has")) columns <<- c(columns, fields[k])
  })
  columns$method <- .on_demand(1L, .in_r("trimws", x$method, .otherwise = "unknown `method`"))
  .tidy_table(columns)
}

`broom::glance.htest` <- `broom::tidy.htest`

`broom.mixed::tidy.merMod` <- function(x, effects = c("ran_pars", "fixed"), ..., conf.int = FALSE, conf.level = 0.95) {
  parts <- .in_r("tidy_effects", effects, .otherwise = "`effects` must be known before the run")
  if (...length() > 0L || is.null(parts)) {
    .refuse("tidy() of a mixed model takes `conf.int`, and the effects \"fixed\" and \"ran_pars\"")
  }
  table <- summary(x)$coefficients
  p <- nrow(table)
  columns <- list(effect = .recycle("fixed", p), group = .recycle(NA_character_, p), term = rownames(table),
                  estimate = .bare(x$.beta), std.error = .bare(table[, 2L]), statistic = .bare(x$.beta / table[, 2L]))
  has_df <- inherits(x, "lmerModLmerTest")
  if (has_df) columns$df <- .bare(table[, 3L])
  if (has_df || inherits(x, "glmerMod")) columns$p.value <- .bare(table[, ncol(table)])
  if (.known(conf.int, "`conf.int`")) {
    reach <- columns$std.error * if (has_df) qt((1 + conf.level) / 2, columns$df) else qnorm((1 + conf.level) / 2)
    columns <- c(columns, list(conf.low = columns$estimate - reach, conf.high = columns$estimate + reach))
  }
  if (!parts$has_variances) return(.tidy_table(columns[-2L]))
  rows <- as.data.frame(`lme4::VarCorr.merMod`(x))
  count <- nrow(rows)
  terms <- .on_demand(count, .pick(is.na(rows$var1), "sd__Observation",
                                   .pick(is.na(rows$var2), paste0("sd__", rows$var1),
                                         paste0("cor__", rows$var1, ".", rows$var2))))
  below <- list(effect = .recycle("ran_pars", count), group = rows$grp, term = terms, estimate = rows$sdcor)
  .tidy_table(setNames(.unroll(length(columns), function(k) {
    c(columns[[k]], if (k <= length(below)) below[[k]] else .recycle(NA_real_, count))
  }), names(columns)))
}
