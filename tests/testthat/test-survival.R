skip_without_device()
local_packages("survival")

# Some data sets have ties, a missing value, a constant covariate, or one that separates the events.
set.seed(4)
n <- 48
xs <- by_set(function(i) rnorm(n))
times <- by_set(function(i) ceiling(rexp(n, exp(xs[, i] / 2)) * if (i %% 3 == 0) 4 else 1e6))
events <- by_set(function(i) rbinom(n, 1, 0.7))
zs <- by_set(function(i) if (i %% 10 == 5) 1 - events[, i] else if (i %% 10 == 6) rep(1, n) else rbinom(n, 1, 0.5))
xs[3, seq_len(set_count()) %% 4 == 0] <- NA
data_set <- function(i) {
  data.frame(time = times[, i], event = events[, i], x = xs[, i], z = zs[, i], g = factor(rep(c("a", "b", "c"), n / 3)))
}

test_that("coxph() has R's estimates and warnings", {
  expect_same_outcomes(function(i) {
    fit <- coxph(Surv(time, event) ~ x + z, data_set(i))
    list(coef(fit), diag(fit$var), fit$loglik, fit$score, fit$iter)
  }, 1e-7)
  expect_refused(function(i) coef(coxph(Surv(time, event) ~ x + frailty(g), data_set(i))), "only a plain strata()")
  expect_refused(function(i) coef(coxph(Surv(time, time + 1, type = "interval2") ~ x, data_set(i))), "right-censored")
})

test_that("coxph() takes times of entry, weights and clusters", {
  expect_same_outcomes(function(i) {
    d <- transform(data_set(i), entry = floor(time * (1:n %% 4) / 5), id = 1:n %/% 2)
    fit <- coxph(Surv(entry, time, event) ~ x + strata(g) + cluster(id), d, weights = 1 + 1:n %% 3 / 2)
    list(coef(fit), fit$var, fit$naive.var, fit$loglik, residuals(fit))
  }, 1e-7)
})

skip_unless_long()

test_that("coxph() takes strata and Breslow's ties", {
  expect_same_outcomes(function(i) {
    fit <- coxph(Surv(time, event) ~ x + strata(g), data_set(i), ties = "breslow")
    list(coef(fit), vcov(fit), fit$wald.test, logLik(fit))
  }, 1e-7)
})

test_that("the summary of coxph() is R's", {
  expect_same_outcomes(function(i) {
    fit <- coxph(Surv(time, event) ~ x + g, data_set(i))
    list(summary(fit)[c("coefficients", "conf.int", "logtest", "sctest", "waldtest")], predict(fit), confint(fit),
         AIC(fit))
  }, 1e-7)
})

test_that("survdiff() is R's", {
  expect_same_outcomes(function(i) {
    survdiff(Surv(time, event) ~ g, data_set(i))[c("obs", "exp", "var", "chisq", "pvalue")]
  })
  expect_same_outcomes(function(i) survdiff(Surv(time, event) ~ z + strata(g), data_set(i), rho = 1)[2:5])
})

test_that("survfit() is R's", {
  expect_same_outcomes(function(i) {
    fit <- survfit(Surv(time, event) ~ g, data_set(i))
    at <- summary(fit, times = c(0.5, 3, 1e6))
    list(fit$time, fit$surv, fit$n.censor, fit$std.err, fit$lower, at$surv, at$std.err, at$n.risk, at$table,
         at$n.event, at$n.censor, at$strata, fit$strata, summary(fit)$n.event, quantile(fit))
  })
})

test_that("a robust Cox model has R's summary", {
  expect_same_outcomes(function(i) {
    fit <- coxph(Surv(time, event) ~ x + g, data_set(i), weights = 1 + 1:n / n)
    list(summary(fit)[c("coefficients", "waldtest", "robscore", "concordance")], fit$means, broom::tidy(fit))
  }, 1e-7)
})

test_that("a Cox model has R's concordance, residuals and tables", {
  expect_same_outcomes(function(i) {
    d <- data_set(i)
    fit <- coxph(Surv(time, event) ~ I(round(x)) + g, d)
    list(fit$concordance, residuals(fit, "deviance"), as.matrix(anova(fit)), broom::glance(fit),
         as.matrix(anova(update(fit, . ~ . - g), fit)), predict(fit, d[1:4, ], "risk"))
  }, 1e-7)
})

test_that("a Cox model has R's curves", {
  expect_same_outcomes(function(i) {
    fit <- coxph(Surv(time, event) ~ x + g, data_set(i))
    curve <- survfit(fit, data.frame(x = 1, g = "b"))
    list(basehaz(fit, centered = FALSE), curve$n.risk, curve$n.event, curve$n.censor, curve$surv, curve$std.err,
         curve$lower)
  }, 1e-7)
})

test_that("survfit() takes weights, a horizon and a subscript", {
  expect_same_outcomes(function(i) {
    fit <- survfit(formula = Surv(time, event) ~ g, data = data_set(i), subset = z >= 0 & time > 1)
    weighted <- survfit(Surv(time, event) ~ 1, data_set(i), weights = 1 + 1:n / n)
    list(summary(fit, rmean = median(times[, i]))$table, fit[2]$surv, summary(fit[3], 2, extend = TRUE)$surv,
         weighted$surv, weighted$n.risk, concordance(coxph(Surv(time, event) ~ x, data_set(i)))$var)
  }, 1e-7)
})

test_that("Surv() takes subscripts, and coxph() a control", {
  expect_same_outcomes(function(i) {
    y <- Surv(times[, i], events[, i])
    fit <- coxph(y[-3] ~ xs[-3, i] + zs[-3, i], control = coxph.control(iter.max = 4, eps = 1e-6))
    list(y[1:3, 2], fit[[1]], fit$iter, summary(fit)[[7]][, 1:2], extractAIC(fit))
  }, 1e-7)
})

test_that("coxph() centres an offset, and pads for rows that it left out", {
  expect_same_outcomes(function(i) {
    d <- data_set(i)
    padded <- coxph(Surv(time, event) ~ x + strata(g), d, na.action = na.exclude)
    list(coxph(Surv(time, event) ~ x + offset(z / 2), d)$linear.predictors, residuals(padded),
         predict(padded, reference = "sample"), padded$concordance)
  }, 1e-7)
})
