skip_without_device()
local_packages(c("broom", "lmtest", "MASS", "sandwich"))

# Some data sets have a missing value, an aliased column or an absent level.
set.seed(2)
n <- 40
xs <- by_set(function(i) rnorm(n))
zs <- by_set(function(i) if (i %% 5 == 0) 2 * xs[, i] else runif(n))
ws <- by_set(function(i) runif(n, 0.5, 1.5))
levels_drawn <- by_set(function(i) sample(rep_len(if (i %% 4 == 0) c(1, 3) else 1:3, n)))
ys <- 1 + xs + rnorm(length(xs))
hits <- 1 * (xs + rlogis(length(xs)) > 0)
counts <- by_set(function(i) rnbinom(n, mu = exp(1 + xs[, i] / 2), size = 2))
xs[3, seq_len(set_count()) %% 3 == 0] <- NA
data_set <- function(i) {
  data.frame(x = xs[, i], z = zs[, i], w = ws[, i], g = factor(levels_drawn[, i], 1:3, c("a", "b", "c")), y = ys[, i],
             h = factor(rep(c("u", "v"), n / 2)), id = rep(1:8, n / 8), hit = hits[, i], k = counts[, i])
}
new <- data.frame(x = c(0, 1), g = c("a", "c"))

test_that("anova() and drop1() give R's tables", {
  expect_same_outcomes(function(i) anova(lm(y ~ w * h, data_set(i))))
  skip_unless_long()
  expect_same_outcomes(function(i) {
    d <- data_set(i)
    fit <- lm(y ~ x + z + h, d)
    list(anova(fit), anova(update(fit, . ~ . - h), fit), drop1(fit, test = "F"))
  })
})

test_that("what a fit cannot do is refused", {
  expect_refused(function(i) summary(aov(y ~ h + Error(g), data_set(i), weights = w)), "`Error()`")
  expect_refused(function(i) lapply(list(data_set(i)), function(...) coef(update(lm(y ~ x, ...), . ~ z))),
                 "update() needs `data` written in a call")
  # A choice that R has is never an error, which tryCatch() would turn into a missing result.
  expect_refused(function(i) try(predict(lm(y ~ x, data_set(i)), type = "terms")), "terms")
  expect_refused(function(i) try(residuals(glm(hit ~ x, binomial, data_set(i)), "partial")), "partial residuals")
  embedded <- do.call("lm", list(y ~ g, data_set(1)))
  expect_refused(function(i) coef(update(embedded, subset = -i)), "update() needs `data` written in a call")
  expect_refused(function(i) drop1(rlm(y ~ x, data_set(i))), "no fit of rlm()")
  expect_refused(function(i) vcovCL(lm(y ~ x, data_set(i)), ~id, "HC3"), "the types HC0 and HC1")
})

skip_unless_long()

test_that("aov() has R's summary and comparisons", {
  expect_same_outcomes(function(i) {
    fit <- aov(y ~ g * h, data_set(i))
    list(summary(fit), coef(fit), TukeyHSD(fit, "g")$g)
  }, 1e-7)
})

test_that("the deviance is analysed as in R", {
  expect_same_outcomes(function(i) {
    fit <- glm(hit ~ x + z + h, binomial, data_set(i))
    list(anova(fit, test = "Chisq"), anova(update(fit, . ~ . - h), fit, test = "LRT"), drop1(fit, test = "Chisq"))
  }, 1e-7)
})

test_that("a dispersion that is estimated enters tests and predictions", {
  expect_same_outcomes(function(i) {
    fit <- glm(k ~ x + g, quasipoisson, data_set(i))
    list(anova(fit, test = "F"), drop1(fit, test = "F"), predict(fit, new, "response", se.fit = TRUE))
  }, 1e-7)
})

test_that("confint() of glm() profiles as R's does", {
  expect_same_outcomes(function(i) confint(glm(hit ~ x + z, binomial, data_set(i))), 1e-7)
})

test_that("predict() remembers poly() and scale()", {
  expect_same_outcomes(function(i) {
    d <- data_set(i)
    fit <- lm(y ~ x + poly(w, 2) + scale(id), d)
    list(coef(fit), predict(fit, d[1:4, ], interval = "prediction"),
         predict(fit, se.fit = TRUE, interval = "confidence"))
  })
})

test_that("model.matrix() and contrasts are R's", {
  expect_same_outcomes(function(i) {
    d <- data_set(i)
    list(model.matrix(~ x * g, d)[1:4, ], coef(lm(y ~ h * x, d, contrasts = list(h = "contr.sum"))))
  })
})

test_that("R's contrasts serve levels that only the device knows", {
  expect_same_outcomes(function(i) {
    d <- transform(data_set(i), dose = ordered(pmin(k, 4)), arm = factor(hit + (y > 1)))
    coef(lm(y ~ dose + arm * h + g, d, contrasts = list(arm = contr.helmert, g = "contr.sum")))
  })
})

test_that("the influence of rows is R's", {
  influence_of <- function(fit) list(hatvalues(fit), rstandard(fit), rstudent(fit), cooks.distance(fit))
  expect_same_outcomes(function(i) influence_of(lm(y ~ x + z + g, data_set(i), weights = w)))
  expect_same_outcomes(function(i) influence_of(glm(hit ~ x, binomial, data_set(i), na.action = na.exclude)), 1e-7)
})

test_that("sandwich covariances and their tests are the packages'", {
  expect_same_outcomes(function(i) {
    d <- data_set(i)
    fit <- lm(y ~ x + z, d)
    list(vcovHC(fit), vcovHC(fit, "HC4"), vcovCL(lm(y ~ z, d), d$id), vcovCL(lm(y ~ x, d), ~id), coeftest(fit)[, ],
         coefci(fit, vcov. = vcovHC(fit)))
  })
  expect_same_outcomes(function(i) coeftest(glm(k ~ x, poisson, data_set(i)), vcovHC, type = "HC1")[, ], 1e-7)
  expect_same_outcomes(function(i) {
    d <- na.omit(data_set(i))
    unlist(lrtest(glm(k ~ 1, poisson, d), glm(k ~ x, poisson, d)), use.names = FALSE)
  }, 1e-7)
})

test_that("tidy() and glance() are broom's", {
  expect_same_outcomes(function(i) {
    d <- data_set(i)
    fit <- lm(y ~ x + z, d)
    list(tidy(fit, conf.int = TRUE), glance(fit), tidy(t.test(d$x, d$y)), tidy(aov(y ~ h, d)))
  })
  expect_same_outcomes(function(i) {
    fit <- glm(k ~ x, poisson, data_set(i))
    list(tidy(fit, exponentiate = TRUE), glance(fit))
  }, 1e-7)
})

test_that("glm.nb() is MASS's", {
  expect_same_outcomes(function(i) {
    fit <- glm.nb(k ~ x + h, data_set(i))
    list(summary(fit)$coefficients, 1 / fit$theta, AIC(fit), rstudent(fit))
  }, 1e-6)
})

test_that("rlm() and nls() stop where R's do", {
  expect_same_outcomes(function(i) summary(rlm(y ~ x + h, data_set(i)))$coefficients, 1e-7)
  expect_same_outcomes(function(i) deviance(nls(k ~ a * exp(b * y), data_set(i), list(a = 1, b = 0.1))), 1e-7)
})

test_that("glm() has all of R's families", {
  fields <- function(fit) c(summary(fit)$coefficients, fit$aic, fit$null.deviance)
  expect_same_outcomes(function(i) {
    d <- data_set(i)
    list(fields(glm(w ~ x, inverse.gaussian, d)), fields(glm(k ~ x, negative.binomial(2), d)),
         fields(glm(k ~ x, quasi("log", "mu"), d)),
         glm.fit(cbind(1, d$w), d$hit, family = binomial("cauchit"))$coefficients)
  }, 1e-7)
})

test_that("a fit that was made before the call is an input", {
  first <- data_set(1)
  linear <- lm(y ~ poly(x, 2) + g, first)
  logistic <- glm(hit ~ x + h, binomial, first)
  expect_same_outcomes(function(i) {
    d <- data_set(i)
    list(predict(linear, d, interval = "confidence"), predict(logistic, d, "response"),
         coef(update(logistic, data = d)))
  }, 1e-7)
  means <- rowMeans(cl_sapply(1:4000, function(i) simulate(linear)$sim_1))
  expect_lt(max(abs(means - fitted(linear))), 5 * sigma(linear) / sqrt(4000))
})

test_that("aov() parts the rows into strata", {
  expect_same_outcomes(function(i) {
    d <- transform(data_set(i), id = factor(id), visit = gl(5, 8))
    list(summary(aov(y ~ h * visit + Error(id / visit), d)), tidy(aov(y ~ w + visit + Error(id), d)))
  })
})

test_that("TukeyHSD() compares the cells of an interaction", {
  expect_same_outcomes(function(i) {
    TukeyHSD(aov(y ~ h * visit, transform(data_set(i), visit = gl(3, 3, n))))$`h:visit`
  }, 1e-7)
})

test_that("update() keeps and changes the other arguments", {
  expect_same_outcomes(function(i) {
    d <- data_set(i)
    fit <- glm(k ~ x, poisson, d, weights = w, offset = log(w))
    list(coef(update(update(fit, . ~ . + h), subset = id > 1)), predict(fit, d[1:4, ]),
         coef(update(fit, family = quasipoisson, weights = NULL)), AIC(fit, update(fit, . ~ 1)))
  }, 1e-7)
})

test_that("score tests are R's", {
  expect_same_outcomes(function(i) {
    fit <- glm(hit ~ w + h, binomial, data_set(i))
    list(anova(fit, test = "Rao"), anova(update(fit, . ~ w), fit, test = "Rao"), drop1(fit, test = "Rao"))
  }, 1e-7)
})

test_that("a family's functions are R's", {
  eta <- c(a = -40, b = -1, c = 0.3, d = 35)
  for (family in list(binomial(), binomial("probit"), binomial("cloglog"), poisson(), Gamma())) {
    expect_like_sapply(1:2, function(i) c(family$linkinv(eta * i), family$mu.eta(eta * i), family$linkfun(0.3 / i)))
  }
})

test_that("rlm() has Tukey's weights, and nls() a likelihood", {
  expect_same_outcomes(function(i) coef(summary(rlm(y ~ x, data_set(i), psi = psi.bisquare, maxit = 50))), 1e-7)
  expect_same_outcomes(function(i) logLik(nls(k ~ a * exp(b * y), data_set(i), c(a = 1, b = 0.1), weights = w)), 1e-7)
})

test_that("splines are R's, and predict past their ends", {
  expect_same_outcomes(function(i) {
    d <- data_set(i)
    fit <- lm(y ~ splines::ns(x, 3) + splines::bs(w, df = 4, degree = 2), d)
    list(coef(fit), predict(fit, data.frame(x = c(-9, 0, 9), w = c(0.4, 1, 1.6))), splines::bs(d$z, knots = mean(d$z)))
  }, 1e-7)
})

test_that("contrasts may be assigned, and levels given to model.matrix()", {
  expect_same_outcomes(function(i) {
    d <- transform(data_set(i), visit = gl(4, 10))
    contrasts(d$visit) <- cbind(trend = c(-3, -1, 1, 3))
    fit <- lm(y ~ w + h, d)
    list(coef(lm(y ~ visit, d)), summary(aov(y ~ h + w, d))[[1]][c("w", "Resid"), "Sum Sq"],
         model.matrix(delete.response(terms(fit)), data.frame(w = 1:2 * i, h = "v"), xlev = fit$xlevels)[, ])
  })
})

test_that("vcovCL() takes two clusterings", {
  expect_same_outcomes(function(i) vcovCL(lm(y ~ x + factor(hit), data_set(i)), ~ id + h))
  expect_same_outcomes(function(i) vcovCL(aov(y ~ x, data_set(i)), ~id))
  expect_same_outcomes(function(i) coeftest(lm(y ~ x + factor(hit), data_set(i)), vcovCL, cluster = ~id)[, 1:2])
})

test_that("glm() and glm.nb() take starting values", {
  expect_same_outcomes(function(i) {
    fit <- glm(k ~ x, poisson, data_set(i), mustart = w)
    list(coef(fit), fit$iter, coef(glm.nb(k ~ h, data_set(i), link = sqrt, init.theta = 2)))
  }, 1e-7)
  expect_refused(function(i) try(glm(k ~ x, poisson, data_set(i), singular.ok = FALSE)$iter), "further arguments")
})

test_that("nls() takes bounds, and may only warn", {
  expect_same_outcomes(function(i) {
    d <- data_set(i)
    deviance(nls(k ~ a * exp(b * y), d, list(a = 1, b = 0.1), algorithm = "port", lower = 0, upper = c(2, 0.25)))
  }, 1e-4)
  expect_same_outcomes(function(i) {
    fit <- nls(k ~ a * exp(b * y), data_set(i), list(a = 1, b = 0.1), list(maxiter = 6, warnOnly = TRUE))
    list(deviance(fit), fit$convInfo$isConv)
  }, 1e-7)
})

test_that("the fits of a cross-validation share their code", {
  errors <- function(i, folds) {
    d <- na.omit(data_set(i))
    fold <- seq_len(nrow(d)) %% folds + 1
    unlist(lapply(seq_len(folds), function(k) predict(glm(hit ~ x, binomial, d[fold != k, ]), d[fold == k, ])))
  }
  expect_same_outcomes(function(i) errors(i, 5), 1e-7)
  size_of <- function(FUN) sum(nchar(vapply(plan_of(1:2, FUN), `[[`, "", "source")))
  expect_lt(size_of(function(i) sum(errors(i, 8))), 1.2 * size_of(function(i) sum(errors(i, 5))))
})

test_that("fields may be taken by position", {
  expect_same_outcomes(function(i) {
    d <- data_set(i)
    fit <- lm(y ~ x, d)
    weighted <- lm(y ~ x, d, weights = w)
    list(fit[[1]], fit[4:5], summary(fit)[[4]], summary(fit)[[8]], weighted[[3]], summary(weighted)[[5]],
         summary(glm(hit ~ w, binomial, d))[[12]], extractAIC(weighted))
  }, 1e-7)
  expect_refused(function(i) lm(y ~ x, data_set(i))[[9]], "by name")
})

test_that("lm.wfit() and rlm() take a design matrix", {
  expect_same_outcomes(function(i) {
    d <- data_set(i)
    x <- cbind(1, d$z)
    list(lm.wfit(x, d$y, d$w * d$hit)[c("coefficients", "residuals", "df.residual")], coef(rlm(x, d$y)),
         coeftest(rlm(y ~ z, d))[, ])
  }, 1e-7)
})

test_that("other fits that were made before the call are inputs", {
  local_packages(c("survival", "nlme"))
  first <- data_set(1)
  cox <- coxph(Surv(w, hit) ~ poly(z, 2) + h, first)
  curve <- nls(k ~ a * exp(b * y), first, list(a = 1, b = 0.1))
  mixed <- lme(y ~ z, first, ~ 1 | id)
  expect_same_outcomes(function(i) {
    d <- data_set(i)
    list(predict(cox, d), coef(update(cox, data = d)), predict(curve, d), deviance(update(curve, data = d)),
         AIC(update(mixed, data = d)))
  }, 1e-6)
  counted <- glm.nb(k ~ z, first)
  draws <- cl_sapply(1:2000, function(i) simulate(counted)[1, 1])
  expect_gt(suppressWarnings(ks.test(draws, unlist(simulate(counted, 2000)[1, ])))$p.value, 1e-4)
})
