# Each row is the advice of a refusal, code that gets it, and that code after taking the advice.
skip_without_device()

x <- c(3, 1, 4, 1, 5, 9, 2, 6)
g <- factor(rep(c("a", "b"), 4))
d <- data.frame(x, g, z = sin(1:8))
m <- matrix(c(2, 1, 1, 3), 2)

expect_advice <- function(advice, refused, advised) {
  as_function <- function(code) eval(bquote(function(i) .(code)), environment(expect_advice))
  expect_error(cl_sapply(1:2, as_function(substitute(refused))), advice, fixed = TRUE, class = "clstats_unsupported")
  # A plan also tries the speculations, and builds nothing.
  expect_no_error(plan_of(1:2, as_function(substitute(advised))))
}

test_that("each substitute for a function compiles", {
  trials <- alist(
    "ar() for an autoregression" = ar(x * i, FALSE, 1)$ar,
    "lm() with poly()" = fitted(lm(x * i ~ poly(z, 2), d)),
    "lme(), or lm() on whitened data" = nlme::fixef(nlme::lme(x ~ z, transform(d, x = x * i), ~ 1 | g)),
    "lm() or glm(), with sandwich::vcovHC()" = sandwich::vcovHC(lm(x * i ~ z, d)),
    "glm()" = coef(glm(x > i ~ z, binomial, d)),
    "coxph()" = coef(survival::coxph(survival::Surv(x, x > i) ~ z, d)),
    "optim() on the likelihood" = optim(c(1, 1), function(p) -sum(dnorm(x * i, p[1], exp(p[2]), TRUE)))$par,
    "glmer()" = lme4::fixef(lme4::glmer(x > i ~ z + (1 | g), d, binomial)),
    "solve() on crossprod()" = solve(crossprod(m) + diag(i, 2), crossprod(m, x[1:2])),
    "prcomp()" = prcomp(m * i)$sdev,
    "a for loop of Runge-Kutta steps" = Reduce(function(y, k) y - 0.1 * (y - 0.05 * y), 1:9, i),
    "approx()" = approx(1:8, x * i, 2.5)$y,
    "a product with sin() and cos()" = cos(outer(0:7, 0:7) * pi / 4) %*% (x * i),
    "stats::filter()" = c(stats::filter(x * i, c(0.5, 0.5))),
    "t.test() or wilcox.test(), with p.adjust()" = p.adjust(c(t.test(x * i)$p.value, wilcox.test(x - i)$p.value)),
    "anova() or AIC() of two fits" = anova(lm(x * i ~ 1, d), lm(x * i ~ z, d))[2, 6] + AIC(lm(x * i ~ z, d)),
    "rgamma() over its sum" = prop.table(rgamma(3, i)),
    "a list" = list(a = i)$a
  )
  expect_setequal(names(trials), substitutes)
  for (package in c("nlme", "sandwich", "survival", "lme4")) skip_if_not_installed(package)
  for (code in trials) expect_identical(eval(bquote(cl_check(sapply(1:2, function(i) .(code))))), TRUE)
  for (name in intersect(names(substitutes), c(names(baseenv()), getNamespaceExports("stats")))) {
    expect_refused(eval(bquote(function(i) .(as.name(name))(x * i))), paste("; use", substitutes[[name]]))
  }
})

test_that("advice on effects and calls leads to code that compiles", {
  expect_advice("return the value instead", x <<- i, i)
  expect_advice("return the value instead", assign("y", i, globalenv()), i)
  expect_advice("return the values, and do that afterwards", saveRDS(i, "f"), i)
  expect_advice("return the values, and do that afterwards", cat(i, file = "f"), i)
  expect_advice("leave it out", c(set.seed(NULL), runif(1)), runif(1))
  expect_advice("use length()", runif(x[seq_len(i)]), runif(length(x[seq_len(i)])))
  expect_advice("use `[`", x[1:2][[-i]], x[1:2][-i])
  expect_advice("use `[<-`", `[[<-`(if (i > 1) 2, i, 1), `[<-`(if (i > 1) 2, i, 1))
  expect_advice("use lapply()", simplify2array(lapply(1:i, list)), lapply(1:i, list))
  expect_advice("take its fields with `$`", MASS::rlm(x * i ~ z, d), MASS::rlm(x * i ~ z, d)$coefficients)
  expect_advice("use inherits()", is(x * i, "vector"), inherits(x * i, "vector"))
  expect_advice("use as.numeric() or its kin", `class<-`(i, "numeric"), as.numeric(i))
  expect_advice("use its constructor", `class<-`(i, "factor"), factor(i))
})

test_that("advice on vectors and statistics leads to code that compiles", {
  expect_advice("leave out `LAPACK`", qr(m * i, LAPACK = TRUE)$rank, qr(m * i)$rank)
  expect_advice("use `names = FALSE`", quantile(x, runif(1)), quantile(x, runif(1), names = FALSE))
  expect_advice("leave it out", sort.int(x * i, partial = 2), sort.int(x * i))
  expect_advice("use unlist()", anyNA(list(i)), anyNA(unlist(list(i))))
  expect_advice("use unlist()", factor(list(i)), factor(unlist(list(i))))
  expect_advice("use unlist()", as.character(list(i)), as.character(unlist(list(i))))
  expect_advice("give `plot = FALSE`", acf(x * i)$acf, acf(x * i, plot = FALSE)$acf)
  expect_advice("use c()", table(x > i) + 1:4, c(table(x > i)) + 1:4)
  expect_advice("use c() or matrix()", `dim<-`(table(x > i), 2:1), matrix(table(x > i), 2))
  expect_advice("use c()", `[<-`(table(x > i), 5, 1L), `[<-`(c(table(x > i)), 5, 1L))
  expect_advice("leave out `hybrid`", fisher.test(cbind(m, i), hybrid = TRUE)$p.value, fisher.test(cbind(m, i))$p.value)
  expect_advice("leave out `exact`", mantelhaen.test(array(x * i, c(2, 2, 2)), exact = TRUE)$p.value,
                mantelhaen.test(array(x * i, c(2, 2, 2)))$p.value)
  expect_advice("give `symmetric`", eigen(m + c(0, i - 1, 0, 0))$values, eigen(m + c(0, i - 1, 0, 0), TRUE)$values)
  expect_advice("use table()", summary(factor(1:200 * i)), table(factor(1:200 * i)))
  expect_advice("make it NA", factor(c(i, 0 / (i - 1))), factor(c(i, if (i == 1) NA else 0)))
  expect_advice("use as.numeric()", ts(x * i) + ts(x, 2), as.numeric(ts(x * i)) + as.numeric(ts(x, 2)))
  expect_advice("name them in `which`", TukeyHSD(aov(x * i ~ g + z, d))$g, TukeyHSD(aov(x * i ~ g + z, d), "g")$g)
})

test_that("advice on data frames leads to code that compiles", {
  expect_advice("use factor()", rbind(d, d[i, ], stringsAsFactors = TRUE), factor(rbind(d, d[i, ])$g))
  expect_advice("make it a data frame", rbind(data.frame(), c(i, 2)), rbind(data.frame(), data.frame(i, b = 2)))
  expect_advice("use cbind()", `[[<-`(d, "e", d[i]), cbind(d, d[3] * i))
  expect_advice("use as.matrix()", sweep(d[-2], 2, c(i, 2)), sweep(as.matrix(d[-2]), 2, c(i, 2)))
  expect_advice("use split()", tapply(x * i, list(g, x > 2), range), lapply(split(x * i, list(g, x > 2)), range))
  expect_advice("give it a data frame and `by`", aggregate(x * i ~ g, d, mean, na.action = na.pass),
                aggregate(d["x"] * i, d["g"], mean))
  expect_advice("use `[` to pick them", stack(d[1:i + 1, ]), stack(d[1:i + 1, c("x", "z")]))
  expect_advice("use as.list()", as.vector(d[i, ]), as.list(d[i, ]))

  skip_if_not_installed("dplyr")
  withr::local_package("dplyr")
  expect_advice("name the column in the call", mutate(d, "y" := x * i), mutate(d, y = x * i))
  expect_advice("write `function(x) x %>% ...`", (. %>% log(i))(2), (function(x) x %>% log(i))(2))
  expect_advice("put it around the pipeline", i %>% sqrt() %>% return(), return(i %>% sqrt()))
  expect_advice("use everything()", mutate(d[i, -2], across(.fns = abs)), mutate(d[i, -2], across(everything(), abs)))
  expect_advice("use `>=` and `<=`", between(x, x - i, 5), x >= x - i & x <= 5)
  expect_advice("leave its name out", mutate(d, y = data.frame(w = x * i)), mutate(d, data.frame(w = x * i)))
  expect_advice("use as.data.frame()", `rownames<-`(tibble(i), "a"), `rownames<-`(as.data.frame(tibble(i)), "a"))
})
