skip_without_device()
local_packages(c("nlme", "lme4"))

# A third of the data sets have no variance between groups, so that many fits are singular.
set.seed(5)
g <- rep(1:8, each = 6)
item <- rep(1:6, 8)
subgroup <- rep(1:16, each = 3)
xs <- by_set(function(i) replace(rnorm(48), if (i %% 4 == 0) 3, NA))
ys <- by_set(function(i) rnorm(8, sd = i %% 3)[g] + rnorm(6)[item] / 2 + rnorm(16)[subgroup] / 2 + rnorm(48))
slopes <- by_set(function(i) rnorm(8)[g] * item / 3)
hits <- 1 * (ys / 2 + rlogis(length(ys)) > 0)
counts <- by_set(function(i) rpois(48, exp(ys[, i] / 4)))
data_set <- function(i) {
  data.frame(y = 10 + ys[, i], sloped = ys[, i] + slopes[, i], hit = hits[, i], k = counts[, i], x = xs[, i], g, item,
             subgroup, arm = g %% 2)
}

# The first value is the criterion, which may be lower than R's where its optimiser stops short. If not, the other
# values must agree as far as a change of 1e-4 in the criterion allows. R's warnings are about its own optimiser.
optimum_differences <- function(actual, expected, tolerance, floor) {
  if (identical(expected$value, "failed")) return(NULL)
  gain <- expected$value[[1]] - actual$value[[1]]
  if (gain < -1e-4) return(paste("the criterion is higher by", -gain))
  if (gain < 1e-6) differences(actual$value[-1], expected$value[-1], tolerance, 1)
}

expect_same_optima <- function(FUN) expect_same_outcomes(FUN, 0.01, optimum_differences)

test_that("lmer() finds lme4's optimum", {
  expect_same_optima(function(i) {
    fit <- lmer(y ~ item + arm + (1 | g), data_set(i))
    list(REMLcrit(fit), coef(summary(fit)), sigma(fit), VarCorr(fit)$g[1], isSingular(fit, 0.01))
  })
  expect_refused(function(i) fixef(glmer(y ~ x + (1 | g), data_set(i), Gamma)), "binomial and poisson")
  expect_refused(function(i) confint(lmer(y ~ x + (1 | g), data_set(i))), "Wald")
})

test_that("VarCorr() of lme() is nlme's matrix of strings", {
  expect_same_optima(function(i) {
    fit <- lme(y ~ item, data_set(i), ~ 1 | g / subgroup)
    table <- VarCorr(fit)
    list(AIC(fit), suppressWarnings(as.numeric(table)), dimnames(table), table[c(1, 3), 1])
  })
})

skip_unless_long()

# Near a singular fit, the degrees of freedom change faster than lme4's usual optimiser can follow.
finely <- lmerControl("bobyqa", optCtrl = list(rhoend = 1e-12))

test_that("a mixed model has lme4's methods", {
  expect_same_optima(function(i) {
    fit <- lmer(y ~ x + (1 | g), data_set(i), REML = FALSE)
    list(deviance(fit), logLik(fit), BIC(fit), as.data.frame(VarCorr(fit)), ranef(fit)$g[, 1], coef(fit)$g,
         residuals(fit), confint(fit, method = "Wald"))
  })
})

test_that("lmer() takes slopes", {
  expect_same_optima(function(i) {
    fit <- lmer(sloped ~ item + (item | g), data_set(i))
    list(REMLcrit(fit), coef(summary(fit)), VarCorr(fit)$g[, ])
  })
})

test_that("lmer() takes crossed groupings", {
  expect_same_optima(function(i) {
    fit <- lmer(y ~ x + (1 | item) + (1 | g), data_set(i))
    list(REMLcrit(fit), fixef(fit), names(VarCorr(fit)), fitted(fit))
  })
})

test_that("lmer() takes nested groupings", {
  expect_same_optima(function(i) {
    fit <- lmer(y ~ arm + (1 | g / subgroup), data_set(i))
    list(REMLcrit(fit), coef(summary(fit)), as.data.frame(VarCorr(fit)))
  })
})

test_that("anova() makes fits again by maximum likelihood", {
  expect_same_optima(function(i) {
    d <- data_set(i)
    full <- lmer(sloped ~ item + (item || g), d)
    null <- lmer(sloped ~ 1 + (1 | g), d)
    table <- anova(full, null)
    list(sum(table$deviance), as.matrix(table))
  })
})

test_that("lmerTest's degrees of freedom and broom.mixed's table are theirs", {
  skip_if_not_installed("lmerTest")
  skip_if_not_installed("broom.mixed")
  loadNamespace("broom.mixed")
  expect_same_optima(function(i) {
    fit <- lmerTest::lmer(y ~ x + arm + (1 | g), data_set(i), control = finely)
    list(REMLcrit(fit), coef(summary(fit)), broom.mixed::tidy(fit, conf.int = TRUE))
  })
})

test_that("glmer() finds lme4's optimum for a binary response", {
  expect_same_optima(function(i) {
    fit <- glmer(hit ~ x + (1 | g), data_set(i), binomial)
    list(AIC(fit), coef(summary(fit)), deviance(fit))
  })
})

test_that("glmer() finds lme4's optimum for crossed counts", {
  expect_same_optima(function(i) {
    fit <- glmer(k ~ x + (1 | g) + (1 | item), data_set(i), poisson)
    list(AIC(fit), fixef(fit))
  })
})

test_that("lme() has nlme's tests", {
  expect_same_optima(function(i) {
    fit <- lme(y ~ item + arm, data_set(i), ~ 1 | g)
    list(AIC(fit), summary(fit)$tTable, fit$sigma, logLik(fit), intervals(fit, which = "fixed")$fixed[, 1])
  })
})

test_that("lme() counts the degrees of freedom of nested groupings", {
  expect_same_optima(function(i) {
    fit <- lme(y ~ item + arm + subgroup, data_set(i), ~ 1 | g / subgroup, method = "ML")
    list(AIC(fit), summary(fit)$tTable)
  })
})

test_that("a fit of lme() has nlme's methods", {
  expect_same_optima(function(i) {
    d <- data_set(i)
    fit <- lme(sloped ~ item + factor(subgroup %% 3), d, ~ item | g, method = "ML")
    list(AIC(fit), suppressWarnings(as.numeric(VarCorr(fit)[, 1:2])), getVarCov(fit), anova(fit),
         anova(fit, type = "marginal"), fitted(fit, 0), resid(fit, type = "pearson"))
  })
  expect_same_optima(function(i) {
    fit <- lme(sloped ~ item, data_set(i), ~ item | g)
    list(AIC(fit), predict(fit, data.frame(item = 1:3, g = c(2, 1, 9))))
  })
})

test_that("lme() labels nested groups, takes a subset, and compares fits", {
  expect_same_optima(function(i) {
    fit <- lme(y ~ item, data_set(i), ~ 1 | g / subgroup)
    list(AIC(fit), fit$coefficients$random, fitted(fit))
  })
  expect_same_optima(function(i) {
    fit <- lme(fixed = y ~ item, data = data_set(i), random = ~ 1 | g, subset = arm + item > 1, method = "ML")
    null <- update(fit, fixed = . ~ 1)
    list(AIC(fit) + AIC(null), anova(null, fit))
  })
})

test_that("the terms of lmer() are tested as lme4 tests them", {
  expect_same_optima(function(i) {
    fit <- lmer(y ~ item + factor(subgroup %% 3) + (1 | g), data_set(i))
    dropped <- drop1(fit, test = "Chisq")
    list(REMLcrit(fit) + sum(dropped$AIC), anova(fit), dropped, getME(fit, "theta"), summary(fit)$ngrps)
  })
})

test_that("the terms of lmer() are tested as lmerTest tests them", {
  skip_if_not_installed("lmerTest")
  expect_same_optima(function(i) {
    d <- transform(data_set(i), visit = factor(item %% 3), arm = factor(arm))[-(1:2), ]
    fit <- lmerTest::lmer(y ~ visit * arm + x * arm + (1 | g), d, control = finely)
    c(REMLcrit(fit), lapply(list(anova(fit), anova(fit, type = 1), drop1(fit)), as.matrix))
  })
  expect_same_optima(function(i) {
    d <- transform(data_set(i), visit = ordered(item %% 3), late = item > 2, site = c("a", "b", "c")[g %% 3 + 1])
    fit <- lmerTest::lmer(y ~ visit * site + late * x + (1 | g), d[-1, ], control = finely,
                          contrasts = list(site = "contr.sum"))
    list(REMLcrit(fit), as.matrix(anova(fit)))
  })
})

test_that("a mixed model predicts for new rows and groups", {
  expect_same_optima(function(i) {
    d <- data_set(i)
    fit <- lmer(sloped ~ x + item + (1 | g / subgroup), d[d$g < 8, ])
    list(REMLcrit(fit), predict(fit, d[c(1:4, 48), ], allow.new.levels = TRUE), predict(fit, d[1:2, ], re.form = NA),
         rownames(ranef(fit)[[1]]), inherits(try(predict(fit, d), TRUE), "try-error"))
  })
})

# With nodes, lme4's own Hessian is far off for about one data set in 500, so the errors are compared for just one.
test_that("glmer() has lme4's other approximations", {
  table_of <- function(i, nodes) {
    fit <- glmer(hit ~ x + (1 | g), data_set(i), binomial, nAGQ = nodes)
    list(AIC(fit), coef(summary(fit)))
  }
  expect_same_optima(function(i) table_of(i, 0))
  expect_same_optima(function(i) {
    table <- table_of(i, 7)
    list(table[[1]], table[[2]][, 1])
  })
  expect_equal(cl_lapply(2, table_of, 7), lapply(2, table_of, 7), tolerance = 1e-3)
})

test_that("a mixed model that was made before the call is simulated from and fitted again", {
  pilot <- lmer(sloped ~ item + (1 | subgroup) + (item | g), data_set(2))
  counted <- glmer(cbind(k, 3) ~ item + (1 | g), data_set(2), binomial)
  drawn <- cl_lapply(1:2, function(i) unlist(simulate(pilot, 2), use.names = FALSE))
  expect_equal(drawn[[2]], cl_replay(2), tolerance = 1e-9)
  successes <- cl_sapply(1:4000, function(i) sum(simulate(counted)[[1]][, 1]))
  in_r <- vapply(simulate(counted, 4000), function(y) sum(y[, 1]), 0)
  expect_gt(suppressWarnings(ks.test(successes, in_r))$p.value, 1e-4)
  expect_same_optima(function(i) {
    fit <- refit(pilot, ys[, i] + slopes[, i])
    list(REMLcrit(fit), fixef(fit), predict(pilot, data_set(i)[1:3, ]))
  })
  expect_same_optima(function(i) list(AIC(update(counted, data = data_set(i)))))
})

test_that("anova() compares lmer() with lm(), and lme() takes a list of groupings", {
  expect_same_optima(function(i) {
    d <- data_set(i)
    mixed <- lmer(y ~ item + (1 | g), d)
    plain <- lm(y ~ item, d)
    list(REMLcrit(mixed), as.matrix(anova(mixed, plain))[, 1:7], isREML(mixed))
  })
  expect_same_optima(function(i) list(AIC(lme(y ~ item, data_set(i), list(g = ~1, subgroup = ~1)))))
})

test_that("a logical predictor is still a factor after refit()", {
  skip_if_not_installed("lmerTest")
  d <- transform(data_set(1), late = item > 2)
  tables <- cl_lapply(2, function(i) {
    again <- refit(lmerTest::lmer(y ~ late * x + (1 | g), d), ys[, i])
    anova(again)$`F value`
  })
  expect_equal(tables[[1]], anova(lmerTest::lmer(ys[, 2] ~ late * x + (1 | g), d))$`F value`, tolerance = 1e-3)
  expect_refused(function(i) model.frame(refit(lmer(y ~ x + (1 | g), d), ys[, i]))$y, "take the model frame")
})
